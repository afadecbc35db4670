"""Any value as exact text, for a CSV cell or a Parquet column that no other type can hold."""

from __future__ import annotations

from decimal import Decimal
from typing import Any

from admin_gui.sdk import encode_json


def as_text(value: Any) -> str:
    """As in our event format, less the quotes around a single value."""
    if isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        return format(value, "f") if abs(value.adjusted()) < 100 else str(value)
    return encode_json(value).decode().strip('"')
