"""Turns a column of MariaDB or MySQL into text, whose old values read as `as_text` spells them.

No one statement does that, and each ALTER commits. So the text is first written to a spare column.
Its name tells how far the work has come, and its comment names the column that it is for. A later
start can then finish the work.
"""

from __future__ import annotations

from collections.abc import Collection

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from admin_gui.builtin.database.dialects.base import Dialect
from admin_gui.builtin.database.dialects.sql_table import SqlColumn, SqlTable
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind

_UNFILLED = "target_adapter_unfilled"
_FILLED = "target_adapter_filled"
#: The server's own text is right for these.
PLAIN_KINDS = (ValueKind.STRING, ValueKind.INTEGER, ValueKind.DATE)
_SPARE_COLUMNS = f"""SELECT table_name, column_name, column_type, column_comment
    FROM information_schema.columns
    WHERE table_schema = COALESCE(%s, DATABASE()) AND column_name IN ('{_UNFILLED}', '{_FILLED}')"""
_IS_NULLABLE = """SELECT is_nullable = 'YES' FROM information_schema.columns
    WHERE table_schema = COALESCE(%s, DATABASE()) AND table_name = %s AND column_name = %s"""


def statements(dialect: Dialect, table: SqlTable, old: SqlColumn, new: SqlColumn) -> list[str]:
    """Returns the statements that make the column text."""
    name = dialect.quote(old.name)
    text_type = dialect.type_name(new)
    interim = dialect.definition(_interim_column(old, new))
    comment = old.name.encode().hex()
    if old.capacity.kind is ValueKind.FLOAT:
        # An assignment keeps all digits, which MySQL's CAST does not.
        filling = f"{_UNFILLED} = {name}, {_UNFILLED} = {_float_text(name, _UNFILLED)}"
    else:
        filling = f"{_UNFILLED} = {_text_expression(name, old.capacity)}"
    return [
        f"ALTER TABLE {table.sql} ADD {_UNFILLED} {text_type}",
        f"UPDATE {table.sql} SET {filling}",
        f"ALTER TABLE {table.sql} MODIFY {name} {interim},"
        f" CHANGE {_UNFILLED} {_FILLED} {text_type} COMMENT '{comment}'",
        *_last_statements(table.sql, name, dialect.definition(new)),
    ]


def _interim_column(old: SqlColumn, new: SqlColumn) -> SqlColumn:
    """Keeps bytes as bytes until their base64 has replaced them, since they are no valid text."""
    if old.capacity.kind is not ValueKind.BYTES:
        return new
    if new.capacity.size:
        return new._replace(type=sa.VARBINARY(new.capacity.size))
    return new._replace(type=mysql.LONGBLOB())


def finish(
    dialect: Dialect, connection: sa.Connection, schema: str | None, tables: Collection[str]
) -> None:
    """Completes the work where the text is all there, and otherwise takes the spare column away."""
    spare_columns = connection.exec_driver_sql(_SPARE_COLUMNS, (schema,)).all()
    for table, spare, definition, comment in spare_columns:
        if table not in tables:
            continue
        table_sql = dialect.qualified(schema, table)
        if spare == _UNFILLED:
            dialect.run(connection, f"ALTER TABLE {table_sql} DROP {_UNFILLED}")
            continue
        name = bytes.fromhex(comment).decode()
        if not connection.exec_driver_sql(_IS_NULLABLE, (schema, table, name)).scalar():
            definition += " NOT NULL"
        for statement in _last_statements(table_sql, dialect.quote(name), definition):
            dialect.run(connection, statement)


def _last_statements(table: str, name: str, definition: str) -> list[str]:
    return [
        f"UPDATE {table} SET {name} = {_FILLED} WHERE {_FILLED} IS NOT NULL",
        f"ALTER TABLE {table} MODIFY {name} {definition}, DROP {_FILLED}",
    ]


def _text_expression(name: str, capacity: Capacity) -> str:
    text = f"CAST({name} AS CHAR)"
    if capacity.kind is ValueKind.BOOLEAN:
        return f"CASE {name} WHEN 0 THEN 'false' WHEN 1 THEN 'true' ELSE {text} END"
    if capacity.kind is ValueKind.BYTES:
        return f"REPLACE(TO_BASE64({name}), '\\n', '')"
    if capacity.kind is ValueKind.DECIMAL:
        return _decimal_text(text, capacity.scale or 0)
    text = f"REPLACE({text}, '.000000', '')"
    if capacity.is_zoned:
        return f"CONCAT({text}, '+00:00')"
    return text


def _decimal_text(text: str, scale: int) -> str:
    """Returns SQL that leaves a number's text no more trailing zeros than the scale asks for."""
    whole = f"SUBSTRING_INDEX({text}, '.', 1)"
    point = f"LOCATE('.', CONCAT({text}, '.'))"
    fraction = f"TRIM(TRAILING '0' FROM SUBSTRING({text}, {point} + 1))"
    padding = f"REPEAT('0', GREATEST({scale} - CHAR_LENGTH({fraction}), 0))"
    return f"TRIM(TRAILING '.' FROM CONCAT({whole}, '.', {fraction}, {padding}))"


def _float_text(number: str, text: str) -> str:
    """Returns SQL that gives the server's text of a float Python's `.0` and form of exponent."""
    before_exponent = f"SUBSTRING_INDEX({text}, 'e', 1)"
    digits = f"TRIM(BOTH '0' FROM REPLACE(REPLACE({before_exponent}, '.', ''), '-', ''))"
    mantissa = f"TRIM(TRAILING '.' FROM CONCAT(LEFT({digits}, 1), '.', SUBSTRING({digits}, 2)))"
    exponent = f"CAST(ROUND(LOG10(ABS({number})) - LOG10({mantissa})) AS SIGNED)"
    sign = f"IF({number} < 0, '-', '')"
    exponent_sign = f"IF({exponent} < 0, 'e-', 'e+')"
    exponent_padding = f"IF(ABS({exponent}) < 10, '0', '')"
    scientific = f"CONCAT({sign}, {mantissa}, {exponent_sign}, {exponent_padding}, ABS({exponent}))"
    fixed = _decimal_text(f"CAST(CAST({text} AS DECIMAL(60, 30)) AS CHAR)", 1)
    is_fixed = f"{number} = 0 OR (ABS({number}) >= 1e-4 AND ABS({number}) < 1e16)"
    return f"IF({is_fixed}, {fixed}, {scientific})"
