"""Any value as exact text, for a CSV cell or a Parquet column that no other type can hold."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Any

from admin_gui.sdk import encode_json

_MAY_HIDE_A_NUMBER = re.compile(rb"null|NaN|Infinity")


def as_text(value: Any) -> str:
    """As in our event format, less the quotes around a single value."""
    if isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        return format(value, "f") if abs(value.adjusted()) < 100 else str(value)
    text = encode_json(value)
    if _MAY_HIDE_A_NUMBER.search(text):
        text = encode_json(_spelt_out(value))
    return text.decode().strip('"')


def _spelt_out(value: Any) -> Any:
    """JSON has no word for an infinite number, or for one that is none."""
    if isinstance(value, dict):
        return {name: _spelt_out(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_spelt_out, value))
    return str(Decimal(value)) if isinstance(value, float | Decimal) and not Decimal(value).is_finite() else value
