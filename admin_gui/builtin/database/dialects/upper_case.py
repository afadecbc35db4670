"""What DB2 and Oracle have in common: names in upper case, and columns that are widened by a copy."""

from __future__ import annotations

import sqlalchemy as sa

from admin_gui.builtin.database.dialects.base import Column, Dialect, Shape

#: The column into which one that cannot be altered is copied.
SPARE = "TARGET_ADAPTER_SPARE"


def roomy(length: int, is_exact: bool, most: int) -> int:
    return length if is_exact else min(max(128, 2 * length), most)


class UpperCaseVendor(Dialect):
    first_row = "SELECT 1 FROM {} FETCH FIRST 1 ROWS ONLY"

    def fold(self, name: str) -> str:
        return "".join(each.upper() if len(each.upper()) == 1 else each for each in name)

    def _copying(self, table: Shape, old: Column, new: Column) -> list[str]:
        alter, name = f"ALTER TABLE {table.sql}", self.quote(old.name)
        return [
            f"{alter} ADD {SPARE} {self.type_name(new)}",
            f"UPDATE {table.sql} SET {SPARE} = {name if old.room.kind == 'string' else f'TO_CHAR({name})'}",
            f"{alter} DROP COLUMN {name}",
            f"{alter} RENAME COLUMN {SPARE} TO {name}",
        ]

    def refusal(self, connection: sa.Connection, schema: str | None, table: str) -> str:
        names = connection.execute(
            sa.text(self.fractions_query), {"schema": schema, "name": table}
        ).scalars()
        if SPARE not in names:
            return ""
        return (
            f"the copy of a column into {SPARE} was interrupted. Drop {SPARE} if that column is still there, "
            "and otherwise give it that column's name"
        )
