"""Checks the Database target's parameters together, without connecting."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from admin_gui.builtin.connections.rules import Faults, faults_of
from admin_gui.builtin.database import sql_script
from admin_gui.builtin.database.connecting import url
from admin_gui.builtin.database.settings import chosen_columns
from admin_gui.sdk import AdminError


def faults(parameters: Mapping[str, Any], folder: Path) -> Faults:
    """Yields what is wrong with the URL, the columns, and the SQL in that database's grammar."""
    yield from faults_of("column", partial(chosen_columns, parameters["column"] or ""))
    try:
        address = url.parse(parameters["url"], None, None, folder)
    except AdminError as error:
        yield "url", str(error)
        return
    backend = address.url.get_backend_name()
    for key in ("preSql", "postSql"):
        yield from faults_of(key, partial(sql_script.statements, parameters[key], backend, key))
