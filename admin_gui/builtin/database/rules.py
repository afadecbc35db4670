"""Checks the Database target's parameters together, without connecting."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from admin_gui.builtin.connections.rules import Faults, faults_of
from admin_gui.builtin.database import sql_script
from admin_gui.builtin.database.column_list import chosen_columns
from admin_gui.sdk import AdminError

#: URLs that are surely right. Only for others is SQLAlchemy imported, which is slow to load.
PLAIN_URL = re.compile(
    r"""
      sqlite:///[\w/][\w./-]*\.\w+
    | (postgresql|postgres|mysql|mariadb|db2|oracle|mssql|sqlserver)://
      (\w+@)? [\w.-]+ (:([1-5]\d{4}|[1-9]\d{0,3}))? /[\w.-]+
      (\?\w+=[\w./-]+ (&(?!host=)\w+=[\w./-]+)*)?
    """,
    re.VERBOSE | re.ASCII,
)


def faults(parameters: Mapping[str, Any], folder: Path) -> Faults:
    """Yields what is wrong with the URL, the columns, and the SQL in that database's grammar."""
    yield from faults_of("column", partial(chosen_columns, parameters["column"] or ""))
    has_sql = parameters["preSql"] or parameters["postSql"]
    if not has_sql and PLAIN_URL.fullmatch(parameters["url"] or ""):
        return
    from admin_gui.builtin.database.connecting import url

    try:
        address = url.parse(parameters["url"], None, None, folder)
    except AdminError as error:
        yield "url", str(error)
        return
    backend = address.url.get_backend_name()
    for key in ("preSql", "postSql"):
        yield from faults_of(key, partial(sql_script.statements, parameters[key], backend, key))
