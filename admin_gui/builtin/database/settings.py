"""Reads the Database target's parameters into the form in which the code uses them."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from admin_gui.builtin.database import sql_script
from admin_gui.builtin.database.column_list import chosen_columns
from admin_gui.builtin.database.connecting import url


class PreSqlRuns(enum.StrEnum):
    """Before which runs `preSql` is due."""

    ASK = "ask"
    FIRST = "first"
    EVERY = "every"


class DatabaseSettings:
    """Holds the parameters' values. It raises `AdminError` for those that cannot be used."""

    def __init__(self, parameters: Mapping[str, Any], folder: Path) -> None:
        self.address = url.parse(
            parameters["url"], parameters.get("username"), parameters.get("password"), folder
        )
        self.schema = _name_or_none(parameters.get("schema"))
        self.table = _name_or_none(parameters.get("table"))
        self.is_replica = parameters.get("writeMode") != "insert"
        self.shares_tables = bool(parameters.get("shareTables"))
        self.clears_existing = bool(parameters.get("clearExisting"))
        self.strips_nul = bool(parameters.get("stripNul"))
        backend = self.address.url.get_backend_name()
        self.pre_sql = sql_script.statements(parameters.get("preSql"), backend, "preSql")
        self.post_sql = sql_script.statements(parameters.get("postSql"), backend, "postSql")
        self.pre_sql_runs = PreSqlRuns(parameters.get("preSqlRuns") or PreSqlRuns.ASK)
        #: The names of the fields to write. Empty for all.
        self.columns = chosen_columns(parameters.get("column") or "")


def _name_or_none(text: str | None) -> str | None:
    return (text or "").strip() or None
