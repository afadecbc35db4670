"""Verifies what a type's `license_details` returns, and turns it into text."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date, datetime

from admin_gui.sdk.component import LicenseDetails
from admin_gui.sdk.errors import AdminError


def license_texts(details: object) -> dict[str, str]:
    """Returns the fields that are set, with the date in ISO form. Raises `AdminError`."""
    if details is None:
        return {}
    if isinstance(details, LicenseDetails):
        details = details._asdict()
    if not isinstance(details, Mapping):
        raise AdminError(
            "license_details must return LicenseDetails, a dict or None, "
            f"not {type(details).__name__}."
        )
    texts = {}
    for key, value in details.items():
        if value is None or value == "":
            continue
        if key not in LicenseDetails._fields:
            known = ", ".join(LicenseDetails._fields)
            raise AdminError(f'license_details: "{key}" is not one of {known}.')
        if key == "expiration_date":
            texts[key] = _last_day(value).isoformat()
        else:
            texts[key] = str(value)
    return texts


def _last_day(value: object) -> date:
    if isinstance(value, datetime):
        return value.date()
    try:
        return date.fromisoformat(str(value).replace("/", "-"))
    except ValueError:
        raise AdminError(
            f"license_details: the expiration_date {value!r:.60} is not a date."
        ) from None
