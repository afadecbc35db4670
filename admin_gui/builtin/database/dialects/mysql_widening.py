"""Turns a column of MariaDB or MySQL into text, whose old values read as `fitting.as_text` spells them.

No one statement does that, and each ALTER commits. So the text is first written to a spare column, whose name tells
how far the work has come, and whose comment names the column that it is for. A later start can then finish it.
"""

from __future__ import annotations

from collections.abc import Collection

import sqlalchemy as sa

from admin_gui.builtin.database.dialects.base import Dialect, SqlColumn, SqlTable
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind

_UNFILLED = "target_adapter_unfilled"
_FILLED = "target_adapter_filled"
#: The server's own text is right for these.
PLAIN_KINDS = (ValueKind.STRING, ValueKind.INTEGER, ValueKind.DATE)
_SPARE_COLUMNS = f"""SELECT table_name, column_name, column_type, column_comment FROM information_schema.columns
    WHERE table_schema = COALESCE(%s, DATABASE()) AND column_name IN ('{_UNFILLED}', '{_FILLED}')"""


def statements(dialect: Dialect, table: SqlTable, old: SqlColumn, new: SqlColumn) -> list[str]:
    """Returns all that makes the column text."""
    name = dialect.quote(old.name)
    text_type = dialect.type_name(new)
    null = "" if old.is_nullable else " NOT NULL"
    # Bytes are no valid text, so they stay bytes until their base64 has replaced them.
    interim_type = text_type
    if old.capacity.kind == ValueKind.BYTES:
        interim_type = f"VARBINARY({new.capacity.size})" if new.capacity.size else "LONGBLOB"
    comment = old.name.encode().hex()
    if old.capacity.kind == ValueKind.FLOAT:
        # An assignment keeps all digits, which MySQL's CAST does not.
        filling = f"{_UNFILLED} = {name}, {_UNFILLED} = {_float_text(name, _UNFILLED)}"
    else:
        filling = f"{_UNFILLED} = {_text_expression(name, old.capacity)}"
    return [
        f"ALTER TABLE {table.sql} ADD {_UNFILLED} {text_type}",
        f"UPDATE {table.sql} SET {filling}",
        f"ALTER TABLE {table.sql} MODIFY {name} {interim_type}{null},"
        f" CHANGE {_UNFILLED} {_FILLED} {text_type} COMMENT '{comment}'",
        *_last_statements(table.sql, name, text_type + null),
    ]


def finish(
    dialect: Dialect, connection: sa.Connection, schema: str | None, tables: Collection[str]
) -> None:
    """Completes the work where the text is all there, and otherwise takes the spare column away."""
    if not tables:
        return
    for table, spare, text_type, comment in connection.exec_driver_sql(
        _SPARE_COLUMNS, (schema,)
    ).all():
        if table not in tables:
            continue
        table_sql = ".".join(dialect.quote(part) for part in (schema, table) if part)
        if spare == _UNFILLED:
            remaining = [f"ALTER TABLE {table_sql} DROP {_UNFILLED}"]
        else:
            name = bytes.fromhex(comment).decode()
            null = "" if _is_nullable(connection, schema, table, name) else " NOT NULL"
            remaining = _last_statements(table_sql, dialect.quote(name), text_type + null)
        for statement in remaining:
            dialect.run(connection, statement)


def _is_nullable(connection: sa.Connection, schema: str | None, table: str, name: str) -> bool:
    query = """SELECT is_nullable = 'YES' FROM information_schema.columns
        WHERE table_schema = COALESCE(%s, DATABASE()) AND table_name = %s AND column_name = %s"""
    return bool(connection.exec_driver_sql(query, (schema, table, name)).scalar())


def _last_statements(table: str, name: str, definition: str) -> list[str]:
    return [
        f"UPDATE {table} SET {name} = {_FILLED} WHERE {_FILLED} IS NOT NULL",
        f"ALTER TABLE {table} MODIFY {name} {definition}, DROP {_FILLED}",
    ]


def _text_expression(name: str, capacity: Capacity) -> str:
    text = f"CAST({name} AS CHAR)"
    if capacity.kind == ValueKind.BOOLEAN:
        return f"CASE {name} WHEN 0 THEN 'false' WHEN 1 THEN 'true' ELSE {text} END"
    if capacity.kind == ValueKind.BYTES:
        return f"REPLACE(TO_BASE64({name}), '\\n', '')"
    if capacity.kind == ValueKind.DECIMAL:
        return _decimal_text(text, capacity.scale or 0)
    zone = "+00:00" if capacity.is_zoned else ""
    return f"CONCAT(REPLACE({text}, '.000000', ''), '{zone}')"


def _decimal_text(text: str, scale: int) -> str:
    fraction = f"TRIM(TRAILING '0' FROM SUBSTRING({text}, LOCATE('.', CONCAT({text}, '.')) + 1))"
    padding = f"REPEAT('0', GREATEST({scale} - CHAR_LENGTH({fraction}), 0))"
    return f"TRIM(TRAILING '.' FROM CONCAT(SUBSTRING_INDEX({text}, '.', 1), '.', {fraction}, {padding}))"


def _float_text(number: str, text: str) -> str:
    """The server's `text` has Python's digits, but not its `.0`, its form of an exponent or its limits for one."""
    digits = (
        f"TRIM(BOTH '0' FROM REPLACE(REPLACE(SUBSTRING_INDEX({text}, 'e', 1), '.', ''), '-', ''))"
    )
    mantissa = f"TRIM(TRAILING '.' FROM CONCAT(LEFT({digits}, 1), '.', SUBSTRING({digits}, 2)))"
    exponent = f"CAST(ROUND(LOG10(ABS({number})) - LOG10({mantissa})) AS SIGNED)"
    sign = f"IF({number} < 0, '-', '')"
    exponent_sign = f"IF({exponent} < 0, 'e-', 'e+')"
    exponent_padding = f"IF(ABS({exponent}) < 10, '0', '')"
    scientific = f"CONCAT({sign}, {mantissa}, {exponent_sign}, {exponent_padding}, ABS({exponent}))"
    fixed = _decimal_text(f"CAST(CAST({text} AS DECIMAL(60, 30)) AS CHAR)", 1)
    is_fixed = f"{number} = 0 OR (ABS({number}) >= 1e-4 AND ABS({number}) < 1e16)"
    return f"IF({is_fixed}, {fixed}, {scientific})"
