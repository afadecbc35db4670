"""What DB2 and Oracle have in common: names in upper case, and text columns of a stated length."""

from __future__ import annotations

from admin_gui.builtin.database.dialects.spare_column import SpareColumnDialect


def roomy(length: int, is_exact: bool, most: int) -> int:
    """Returns the characters for a text column. Unless `is_exact`, it leaves capacity for longer values."""
    if is_exact:
        return length
    return min(max(128, 2 * length), most)


class UpperCaseDialect(SpareColumnDialect):
    """A database that turns a name without quotes to upper case."""

    first_row = "SELECT 1 FROM {} FETCH FIRST 1 ROWS ONLY"

    def fold(self, name: str) -> str:
        return "".join(each.upper() if len(each.upper()) == 1 else each for each in name)
