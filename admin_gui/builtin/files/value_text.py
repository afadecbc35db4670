"""Any value as exact text, for a CSV cell or a Parquet column that no other type can hold."""

from __future__ import annotations

from decimal import Decimal
from typing import Any

from admin_gui.sdk import encode_json
from admin_gui.sdk.field_types import decimal_text


def as_text(value: Any) -> str:
    """Returns a value as our event format spells it, less the quotes around a single value."""
    if isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        return decimal_text(value)
    return encode_json(value).decode().strip('"')
