"""The parameters as the writer uses them."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from admin_gui.builtin.database.connecting import url as address
from admin_gui.builtin.database.sql_script import statements
from admin_gui.sdk import AdminError
from admin_gui.sdk.name_lists import split_names


class PreSqlRuns(enum.StrEnum):
    """Before which runs `preSql` is due."""

    ASK = "ask"
    FIRST = "first"
    EVERY = "every"


class DatabaseSettings:
    """Raises `AdminError` for parameters that contradict each other."""

    def __init__(self, parameters: Mapping[str, Any], folder: Path) -> None:
        given = parameters.get
        self.address = address.parse(
            parameters["url"], given("username"), given("password"), folder
        )
        self.schema: str | None = (given("schema") or "").strip() or None
        self.table: str | None = (given("table") or "").strip() or None
        self.is_replica = given("writeMode") != "insert"
        self.shares_tables, self.clears_existing = (
            bool(given("shareTables")),
            bool(given("clearExisting")),
        )
        self.strips_nul = bool(given("stripNul"))
        dialect = self.address.url.get_backend_name()
        self.pre_sql, self.post_sql = (
            statements(given(key), dialect, key) for key in ("preSql", "postSql")
        )
        self.pre_sql_runs = PreSqlRuns(given("preSqlRuns") or PreSqlRuns.ASK)
        names = split_names(given("column") or "")
        if "*" in names and len(names) > 1:
            raise AdminError("Columns: write either * or a list of fields.")
        #: The names of the fields to write. Empty for all.
        self.columns = ", ".join(name for name in names if name != "*")
