"""Lists the dialects, and finds the one that a URL names."""

from __future__ import annotations

import itertools

from admin_gui.builtin.database.dialects import db2, mysql, oracle, postgresql, sqlite, sqlserver
from admin_gui.builtin.database.dialects.base import Dialect
from admin_gui.sdk import AdminError

#: Each dialect, with the schemes of its URLs.
DIALECTS: dict[type[Dialect], tuple[str, ...]] = {
    sqlite.Sqlite: ("sqlite",),
    postgresql.Postgresql: ("postgresql", "postgres"),
    mysql.Mysql: ("mysql", "mariadb"),
    db2.Db2: ("db2", "ibm_db_sa"),
    oracle.Oracle: ("oracle",),
    sqlserver.SqlServer: ("mssql", "sqlserver"),
}


def dialect_for(scheme: str) -> type[Dialect]:
    """Returns the dialect of URLs that begin with the scheme."""
    for dialect, schemes in DIALECTS.items():
        if scheme in schemes:
            return dialect
    *others, last = itertools.chain.from_iterable(DIALECTS.values())
    raise AdminError(f'The URL names "{scheme}". Use {", ".join(others)} or {last}.')
