"""Works around the habits of `ibm_db`, IBM's driver for DB2."""

from __future__ import annotations

import contextlib
import ctypes
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from admin_gui.builtin.database.values.column_capacity import ValueKind
from admin_gui.builtin.database.values.value_conversion import as_text, mapped
from admin_gui.sdk import AdminError

#: The driver leaks memory for each value of these kinds that it binds, and none for the same value as text.
_KINDS_BOUND_AS_TEXT = (
    ValueKind.INTEGER,
    ValueKind.DECIMAL,
    ValueKind.DATE,
    ValueKind.TIME,
    ValueKind.TIMESTAMP,
)
#: The newest release that is known to keep each `bytes` that it binds.
_LAST_RELEASE_THAT_KEEPS_BYTES = (3, 4)
#: Earlier releases of the dialect split the name of a key's column at a hyphen, as in PERSONNEL-ID.
_OLDEST_DIALECT = (0, 5)


def check_dialect() -> None:
    """Refuses a release of `ibm_db_sa` that reads keys wrongly."""
    import ibm_db_sa

    if _release(ibm_db_sa.__version__) < _OLDEST_DIALECT:
        raise AdminError(
            f"ibm_db_sa {ibm_db_sa.__version__} misreads the keys of DB2's tables. "
            f'Upgrade it with: "{sys.executable}" -m pip install --upgrade ibm_db_sa'
        )


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")[:2]))


def ignoring_warnings(connection_string: str) -> str:
    """Makes the client take a warning for success. Otherwise `executemany` raises even for "no row was found"."""
    if "=" not in connection_string:
        connection_string = (
            f"DSN={connection_string};"  # a database that is catalogued in the client
        )
    # Of two settings with one name, the first counts.
    return f"IGNOREWARNINGS=1;{connection_string}"


def bound(kind: str, values: list[Any]) -> list[Any]:
    """Returns a column's values as they are given to the driver."""
    if kind == ValueKind.BOOLEAN:
        return mapped(int, values)
    if kind in _KINDS_BOUND_AS_TEXT:
        return mapped(as_text, values)
    return values


@contextlib.contextmanager
def releasing_bytes(values: Iterable[bytes | None]) -> Iterator[None]:
    """Gives back the references that the driver takes to these values while the block runs, and never drops.

    It accepts binary data in no other form, so every BLOB would stay in memory for good. After an error nothing is
    given back, since the traceback then holds references too.
    """
    import ibm_db

    if _release(ibm_db.__version__) > _LAST_RELEASE_THAT_KEEPS_BYTES:
        yield
        return
    # Python shares each value of one byte or none, so other threads may change their counts.
    distinct = list(
        {id(each): each for each in values if each is not None and len(each) > 1}.values()
    )
    counts_before = list(map(sys.getrefcount, distinct))
    yield
    counts_after = list(map(sys.getrefcount, distinct))
    for value, before, after in zip(distinct, counts_before, counts_after, strict=True):
        for _ in range(after - before):
            ctypes.pythonapi.Py_DecRef(ctypes.py_object(value))
