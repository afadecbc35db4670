"""Runs the steps of Test, none of which changes anything."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from admin_gui.builtin.database.connecting.connection import DatabaseConnection, DatabaseFailure
from admin_gui.builtin.database.dialects.base import Cause, Encryption, Right
from admin_gui.builtin.database.settings import DatabaseSettings
from admin_gui.builtin.database.tables.bookkeeping import (
    CARRY_LOG,
    CLAIMS,
    OWN_TABLES,
    POSITIONS,
    Bookkeeping,
)
from admin_gui.builtin.database.tables.catalog import Catalog
from admin_gui.sdk import Step

#: The steps in their order, each by the cause for which it fails.
_SERVER_STEPS = {
    Cause.HOST: "Reach the host",
    Cause.TLS: "Secure the connection",
    Cause.PASSWORD: "Log in",
    Cause.DATABASE: "Open the database",
    Cause.RIGHT: "Check the rights",
}
#: What stands in the place of "Secure the connection", once the connection is made.
_ENCRYPTION_STEPS = {
    Encryption.ON: "Connect, encrypted with TLS",
    Encryption.OFF: "Connect, not encrypted",
    Encryption.UNKNOWN: "Connect (the server does not tell whether it is encrypted)",
}
_FILE_STEPS = {Cause.DATABASE: "Open the file", Cause.RIGHT: "Check the rights"}


def steps(database: DatabaseConnection, settings: DatabaseSettings, target: str) -> Iterator[Step]:
    """Yields the steps after the driver has loaded, up to the first that fails."""
    file = database.address.file
    titles = _FILE_STEPS if file else _SERVER_STEPS
    if file:
        problem = _file_problem(file)
        if problem:
            yield Step(titles[Cause.DATABASE], False, problem)
            return
        if not file.exists():
            yield Step(titles[Cause.DATABASE], True, f"{file} is made at the first start.")
            return
    last_step, problem = _first_problem(database, settings, target)
    if last_step not in titles:
        yield Step("Connect", False, problem)
        return
    for cause, title in titles.items():
        if cause is last_step:
            yield Step(title, not problem, problem)
            return
        if cause is not Cause.TLS:
            yield Step(title, True)
        elif last_step is Cause.RIGHT:  # only an open connection can be asked
            yield Step(_ENCRYPTION_STEPS[_encryption(database)], True)


def _encryption(database: DatabaseConnection) -> Encryption:
    try:
        with database.reading():
            return database.dialect.encryption(database.connection)
    except DatabaseFailure:
        return Encryption.UNKNOWN


def _file_problem(file: Path) -> str:
    """Says why an SQLite file could not be made or opened, if so."""
    nearest = next(path for path in (file, *file.parents) if os.path.exists(path))
    if nearest == file and nearest.is_dir():
        return f"Cannot use the SQLite file {file}: {nearest} is a folder."
    if nearest != file and not nearest.is_dir():
        return f"Cannot use the SQLite file {file}: {nearest} is not a folder."
    if not os.access(nearest, os.W_OK):
        return f"A right is missing: {nearest} cannot be written."
    return ""


def _first_problem(
    database: DatabaseConnection, settings: DatabaseSettings, target: str
) -> tuple[Cause | None, str]:
    """Returns how far the steps come, and what is wrong there. That text is empty if all pass."""
    try:
        with database.reading():
            catalog = Catalog(database, settings.schema, script=[])
            return Cause.RIGHT, _missing_right(catalog, settings, target)
    except DatabaseFailure as failure:
        may_be_database = failure.cause is Cause.PASSWORD and database.dialect.hides_database
        if may_be_database and _logs_in_without_database(database):
            return Cause.DATABASE, (
                f'The login works, but not to the database "{database.address.url.database}". '
                "Check its name, and the user's access."
            )
        return failure.cause, str(failure)


def _logs_in_without_database(database: DatabaseConnection) -> bool:
    address = database.address._replace(url=database.address.url.set(database=""))
    other = DatabaseConnection(address, checking=True, guard=database.guard)
    with contextlib.closing(other):
        return other.connection_failure() is None


def _missing_right(catalog: Catalog, settings: DatabaseSettings, target: str) -> str:
    dialect = catalog.dialect
    connection = catalog.database.connection
    schema = catalog.schema_in_use
    if not schema:
        return "The user has no default schema or database. Name one in the URL or in Schema."
    user = f'A right is missing: the user "{catalog.database.address.url.username or ""}"'
    existing = catalog.table_names()

    def find(name: str) -> str | None:
        return catalog.match(catalog.legal_name(name), existing)

    needed = [POSITIONS, CLAIMS]
    if settings.table:
        needed.append(settings.table)
    absent = [name for name in needed if not find(name)]
    if absent and not dialect.may_create(connection, schema, catalog.has_schema()):
        return (
            f"{user} may not create and fill tables in {schema}. "
            f"Have that granted, or create {', '.join(absent)}."
        )
    claims = Bookkeeping(catalog, target).claims.own()
    needed += [claimed.name for claim in claims for claimed in claim.tables]
    needed.append(CARRY_LOG)
    for name in dict.fromkeys(filter(None, map(find, needed))):
        table = catalog.read(name)
        rights = [Right.INSERT]
        if settings.is_replica or name.lower() in OWN_TABLES:
            rights += [Right.UPDATE, Right.DELETE]
        for right in rights:
            if not dialect.may_write(connection, table, right):
                return f"{user} lacks {right} on the table {name}. Have it granted."
    return ""
