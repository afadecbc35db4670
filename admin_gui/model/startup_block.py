"""The block that tells how a target came up, in sqlrep.log and in the Startup view."""

from __future__ import annotations

from admin_gui.model.problems import licence_days_left
from admin_gui.model.startup import Startup

_LICENCE_LABELS = {
    "serial_number": "Serial Number",
    "license_key": "License Key",
    "customer_id": "Customer ID",
    "customer_name": "Customer Name",
    "operating_system": "Operating System",
    "product_name": "Product Name",
    "product_code": "Product Code",
    "product_version": "Product Version",
}


def block_fields(startup: Startup) -> list[tuple[str, str | None]]:
    """Returns the block's labels and values. A heading has no value."""
    version = startup.version
    if startup.build_date:
        version += f" [{startup.build_date}]"
    fields: list[tuple[str, str | None]] = [
        ("Type", startup.type),
        ("Name", startup.name),
        ("Description", startup.description),
        ("Version", version.strip()),
    ]
    if startup.license:
        fields.append(("License Details", None))
        fields.extend(_licence_fields(startup))
    fields.append(("State", startup.state))
    if startup.reason:
        fields.append(("Reason", startup.reason))
    return fields


def _licence_fields(startup: Startup) -> list[tuple[str, str]]:
    licence = startup.license
    fields = [(label, licence[key]) for key, label in _LICENCE_LABELS.items() if licence.get(key)]
    days = licence_days_left(startup)
    if days is not None:
        last_day = licence["expiration_date"].replace("-", "/")
        left = f"{days} days remaining" if days >= 0 else f"expired {-days} days ago"
        fields.append(("Expiration Date", f"{last_day} ({left})"))
    return fields
