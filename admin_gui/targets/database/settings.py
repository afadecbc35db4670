"""The parameters as the writer uses them."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from admin_gui.sdk import AdminError
from admin_gui.targets.database import address
from admin_gui.targets.database.script import statements


class Settings:
    def __init__(self, parameters: Mapping[str, Any], folder: Path) -> None:
        given = parameters.get
        self.address = address.parse(parameters["url"], given("username"), given("password"), folder)
        self.schema: str | None = (given("schema") or "").strip() or None
        self.table: str | None = (given("table") or "").strip() or None
        self.is_replica = given("writeMode") != "insert"
        self.shares_tables, self.clears_existing = bool(given("shareTables")), bool(given("clearExisting"))
        self.strips_nul = bool(given("stripNul"))
        dialect = self.address.url.get_backend_name()
        self.pre_sql, self.post_sql = (statements(given(key), dialect, key) for key in ("preSql", "postSql"))
        names = [name.strip() for name in (given("column") or "").split(",") if name.strip()]
        if "*" in names and len(names) > 1:
            raise AdminError("Columns: write either * or a list of fields.")
        #: The place of each chosen name, in lower case. Empty for all.
        self.columns = {name.casefold(): place for place, name in enumerate(names) if name != "*"}
