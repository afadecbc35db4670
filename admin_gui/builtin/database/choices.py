"""Lists a server's databases, schemas and tables for the editor. It changes nothing."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from admin_gui.builtin.database.connecting import url
from admin_gui.builtin.database.connecting.connection import DatabaseConnection, DatabaseFailure
from admin_gui.builtin.database.connecting.url import DatabaseAddress
from admin_gui.builtin.database.dialects.base import Cause, PlainLoginGuard
from admin_gui.builtin.database.tables.bookkeeping import OWN_TABLES
from admin_gui.builtin.database.tables.catalog import Catalog
from admin_gui.sdk import AdminError


def choices(
    key: str, parameters: Mapping[str, Any], folder: Path, guard: PlainLoginGuard
) -> list[str]:
    """Returns the databases for `url`, the schemas for `schema`, and the tables for `table`."""
    if not parameters["url"]:
        raise AdminError("Enter the URL first.")
    address = url.parse(parameters["url"], parameters["username"], parameters["password"], folder)
    if key == "url":
        names = _databases(address, guard)
    elif key == "schema":
        names = _schemas(address, guard)
    else:
        names = _tables(address, guard, (parameters["schema"] or "").strip())
    return sorted(names, key=str.casefold)


def _databases(address: DatabaseAddress, guard: PlainLoginGuard) -> list[str]:
    dialect = address.dialect
    if not dialect.databases_query:
        raise AdminError(f"{dialect.title} has no list of databases. Type the name.")
    # A user may be let into one database only, so the one that is named comes first. Where a wrong
    # name reads like a wrong password, a second login would count towards locking the account.
    if address.url.database and not dialect.hides_database:
        try:
            return _query_databases(address, guard)
        except DatabaseFailure as failure:
            if failure.cause not in (Cause.DATABASE, Cause.RIGHT):
                raise
    common = address.url.set(database=dialect.common_database)
    return _query_databases(address._replace(url=common), guard)


def _query_databases(address: DatabaseAddress, guard: PlainLoginGuard) -> list[str]:
    database = DatabaseConnection(address, checking=True, guard=guard)
    with contextlib.closing(database), database.reading():
        return list(database.connection.scalars(sa.text(address.dialect.databases_query)))


def _schemas(address: DatabaseAddress, guard: PlainLoginGuard) -> list[str]:
    if address.file:
        raise AdminError("SQLite has no schemas. Leave this empty.")
    database = DatabaseConnection(address, checking=True, guard=guard)
    with contextlib.closing(database), database.reading():
        names = Catalog(database, None).schema_names()
    return [name for name in names if name.lower() != "information_schema"]


def _tables(address: DatabaseAddress, guard: PlainLoginGuard, schema: str) -> list[str]:
    if address.file and not address.file.exists():
        return []  # connecting would make the file
    database = DatabaseConnection(address, checking=True, guard=guard)
    with contextlib.closing(database), database.reading():
        catalog = Catalog(database, schema or None)
        if not catalog.schema_in_use:
            raise AdminError("Name a database in the URL, or a schema, first.")
        if not catalog.has_schema():
            raise AdminError(f'There is no schema "{schema}" yet, and so no table in it.')
        names = catalog.table_names()
    return [name for name in names if name.lower() not in OWN_TABLES]
