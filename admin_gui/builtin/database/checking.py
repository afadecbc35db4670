"""The steps of Test, none of which changes anything."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from admin_gui.builtin.database.connecting.connection import DatabaseConnection, DatabaseFailure
from admin_gui.builtin.database.dialects.base import Cause
from admin_gui.builtin.database.settings import DatabaseSettings
from admin_gui.builtin.database.tables.bookkeeping import CLAIMS, POSITIONS, Bookkeeping
from admin_gui.builtin.database.tables.catalog import Catalog
from admin_gui.sdk import Step

_SERVER_STEPS: dict[str, str] = {
    Cause.HOST: "Reach the host",
    Cause.TLS: "Secure the connection",
    Cause.PASSWORD: "Log in",
    Cause.DATABASE: "Open the database",
    Cause.RIGHT: "Check the rights",
}
_FILE_STEPS: dict[str, str] = {Cause.DATABASE: "Open the file", Cause.RIGHT: "Check the rights"}


def file_problem(path: Path) -> str:
    """Why an SQLite file could not be made or opened."""
    nearest = next(each for each in (path, *path.parents) if os.path.exists(each))
    if nearest.is_dir() == (nearest == path):
        return f"Cannot use the SQLite file {path}: {nearest} is {'a folder' if nearest == path else 'not a folder'}."
    return (
        "" if os.access(nearest, os.W_OK) else f"A right is missing: {nearest} cannot be written."
    )


def steps(database: DatabaseConnection, settings: DatabaseSettings, name: str) -> Iterator[Step]:
    """Those after the driver has loaded."""
    file = database.address.file
    titles = _FILE_STEPS if file else _SERVER_STEPS
    if file and ((problem := file_problem(file)) or not file.exists()):
        yield Step(
            titles[Cause.DATABASE], not problem, problem or f"{file} is made at the first start."
        )
        return
    cause: str = Cause.RIGHT
    try:
        with database.reading():
            problem = _missing_right(Catalog(database, settings.schema, []), settings, name)
    except DatabaseFailure as failure:
        if failure.cause not in titles:
            yield Step("Connect", False, str(failure))
            return
        problem, cause = str(failure), failure.cause
        if (
            cause == Cause.PASSWORD
            and database.dialect.hides_database
            and _logs_in_elsewhere(database)
        ):
            cause = Cause.DATABASE
            missing = database.address.url.database
            problem = f'The login works, but not to the database "{missing}". Check its name, and the user\'s access.'
    for each, title in titles.items():
        if each == cause:
            yield Step(title, not problem, problem)
            return
        if each != Cause.TLS:  # a connection that works need not be secure
            yield Step(title, True)


def _logs_in_elsewhere(database: DatabaseConnection) -> bool:
    address = database.address._replace(url=database.address.url.set(database=""))
    with contextlib.closing(
        DatabaseConnection(address, checking=True, guard=database.guard)
    ) as other:
        return not other.why_unreachable()


def _missing_right(catalog: Catalog, settings: DatabaseSettings, name: str) -> str:
    dialect, connection, schema = (
        catalog.dialect,
        catalog.database.connection,
        catalog.schema_in_use,
    )
    if not schema:
        return "The user has no default schema or database. Name one in the URL or in Schema."
    names, user = (
        catalog.names(),
        f'A right is missing: the user "{catalog.database.address.url.username or ""}"',
    )
    needed = [POSITIONS, CLAIMS, *filter(None, [settings.table])]
    absent = [each for each in needed if not catalog.match(catalog.legal(each), names)]
    if absent and not dialect.may_create(connection, schema, catalog.has_schema()):
        return f"{user} may not create and fill tables in {schema}. Have that granted, or create {', '.join(absent)}."
    bookkeeping = Bookkeeping(catalog, name)
    needed += [
        each.name
        for claim in bookkeeping.claims()
        if claim.owner == bookkeeping.owner
        for each in claim.tables
    ]
    for table in dict.fromkeys(
        filter(None, (catalog.match(catalog.legal(each), names) for each in needed))
    ):
        shape = catalog.read(table)
        is_changed = settings.is_replica or table.lower() in (POSITIONS, CLAIMS)
        for right in ("INSERT", "UPDATE", "DELETE") if is_changed else ("INSERT",):
            if not dialect.may_write(connection, shape, right):
                return f"{user} lacks {right} on the table {table}. Have it granted."
    return ""
