"""Works around the habits of `ibm_db`, IBM's driver for DB2.

The driver never frees some of the values that it binds, so each kind goes to it in a form that it
does free. Its modules are imported late, since they may be missing until Test has said so.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import sqlalchemy as sa

from admin_gui.builtin.database.dialects.row_statements import PLACEHOLDER
from admin_gui.builtin.database.dialects.sql_table import SqlColumn
from admin_gui.builtin.database.values.column_capacity import ValueKind
from admin_gui.builtin.database.values.value_conversion import as_text, mapped
from admin_gui.sdk import AdminError
from admin_gui.sdk.shell import PYTHON

_KINDS_BOUND_AS_TEXT = (
    ValueKind.INTEGER,
    ValueKind.DECIMAL,
    ValueKind.DATE,
    ValueKind.TIME,
    ValueKind.TIMESTAMP,
)
#: The most bytes whose hexadecimal digits fit a VARCHAR.
_LONGEST_HEXADECIMAL = 16_336
#: Earlier releases of `ibm_db_sa` split a key's column at a hyphen, as in PERSONNEL-ID.
_OLDEST_IBM_DB_SA = (0, 5)
#: Earlier releases of `ibm_db` cut one character off a text for each emoji or the like in it.
_OLDEST_IBM_DB = (3, 3)


def check_releases() -> None:
    """Refuses the releases of the driver that get keys or texts wrong."""
    import ibm_db
    import ibm_db_sa

    _require_release(ibm_db_sa, _OLDEST_IBM_DB_SA, "misreads the keys of DB2's tables")
    _require_release(ibm_db, _OLDEST_IBM_DB, "cuts the end off some texts")


def _require_release(module: ModuleType, oldest: tuple[int, int], fault: str) -> None:
    name = module.__name__
    version = module.__version__
    release = tuple(map(int, version.split(".")[:2]))
    if release < oldest:
        advice = f"Upgrade {name} with pip, for the Python at {PYTHON}."
        raise AdminError(f"{name} {version} {fault}. {advice}")


def ignoring_warnings(connection_string: str) -> str:
    """Makes the client take a warning for success, or `executemany` raises for "no row found"."""
    if "=" not in connection_string:
        # It names a database that is catalogued in the client.
        connection_string = f"DSN={connection_string};"
    # Of two settings with one name, the first counts.
    return f"IGNOREWARNINGS=1;{connection_string}"


def bound(column: SqlColumn, values: list[Any]) -> list[Any]:
    """Returns a column's values as they are given to the driver."""
    if column.capacity.kind is ValueKind.BOOLEAN:
        return mapped(int, values)
    if column.capacity.kind in _KINDS_BOUND_AS_TEXT:
        return mapped(as_text, values)
    if _is_bound_in_hexadecimal(column):
        return mapped(bytes.hex, values)
    return values


def expression(column: SqlColumn) -> str:
    """Returns the SQL that makes a column's value of what `bound` gives."""
    if _is_bound_in_hexadecimal(column):
        return f"HEXTORAW(CAST({PLACEHOLDER} AS VARCHAR({2 * _LONGEST_HEXADECIMAL})))"
    return PLACEHOLDER


def _is_bound_in_hexadecimal(column: SqlColumn) -> bool:
    if not isinstance(column.type, sa.BINARY | sa.VARBINARY):
        return False
    return 0 < (column.type.length or 0) <= _LONGEST_HEXADECIMAL


def is_blob(column: SqlColumn) -> bool:
    """Tells whether the column is a large object of bytes."""
    return isinstance(column.type, sa.LargeBinary)


def run_with_blobs(
    connection: sa.Connection,
    statement: str,
    columns: list[SqlColumn],
    rows: Iterable[Sequence[Any]],
) -> int:
    """Runs the statement for each row, and returns the count of rows that it changed.

    The driver keeps each `bytes` that it binds for good, so it gets a BLOB as the name of a file.
    """
    count = 0
    with tempfile.TemporaryDirectory(prefix="target-adapter-") as folder:
        for row in rows:
            parameters = list(row)
            for index, column in enumerate(columns):
                # The driver takes no other names of files than those in ASCII.
                if is_blob(column) and row[index] and folder.isascii():
                    parameters[index] = Path(folder, str(index))
                    parameters[index].write_bytes(row[index])
            count += _run_with_files(connection, statement, parameters)
    return count


def _run_with_files(connection: sa.Connection, statement: str, parameters: list[Any]) -> int:
    """Goes past the driver's cursor, which cannot bind a file."""
    import ibm_db
    import ibm_db_dbi

    try:
        prepared = ibm_db.prepare(connection.connection.conn_handler, statement)
        try:
            for number, value in enumerate(parameters, 1):
                if isinstance(value, Path):
                    ibm_db.bind_param(prepared, number, str(value), ibm_db.PARAM_FILE)
                else:
                    ibm_db.bind_param(prepared, number, value)
            if not ibm_db.execute(prepared):
                raise ibm_db_dbi.Error(ibm_db.stmt_errormsg(prepared))
            return int(ibm_db.num_rows(prepared))
        finally:
            ibm_db.free_stmt(prepared)
    except Exception as error:  # at this level the driver raises plain Exception
        raise ibm_db_dbi.Error(str(error)) from error


def plain_row(row: Sequence[Any]) -> tuple[Any, ...]:
    """Returns a row that was read, with `bytes` where the driver gives a BLOB as a memoryview."""
    return tuple(bytes(value) if isinstance(value, memoryview) else value for value in row)
