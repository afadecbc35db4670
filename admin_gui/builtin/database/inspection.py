"""The steps of Test, none of which changes anything."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from admin_gui.builtin.database.bookkeeping_tables import CLAIMS, POSITIONS, Ledger
from admin_gui.builtin.database.catalog import Catalog
from admin_gui.builtin.database.connection import Failure, Link
from admin_gui.builtin.database.dialects.base import Cause
from admin_gui.builtin.database.settings import Settings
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


def steps(link: Link, settings: Settings, name: str) -> Iterator[Step]:
    """Those after the driver has loaded."""
    file = link.address.file
    titles = _FILE_STEPS if file else _SERVER_STEPS
    if file and ((problem := file_problem(file)) or not file.exists()):
        yield Step(
            titles[Cause.DATABASE], not problem, problem or f"{file} is made at the first start."
        )
        return
    cause: str = Cause.RIGHT
    try:
        with link.reading():
            problem = _missing_right(Catalog(link, settings.schema, []), settings, name)
    except Failure as failure:
        if failure.cause not in titles:
            yield Step("Connect", False, str(failure))
            return
        problem, cause = str(failure), failure.cause
        if cause == Cause.PASSWORD and link.vendor.hides_database and _logs_in_elsewhere(link):
            cause = Cause.DATABASE
            database = link.address.url.database
            problem = f'The login works, but not to the database "{database}". Check its name, and the user\'s access.'
    for each, title in titles.items():
        if each == cause:
            yield Step(title, not problem, problem)
            return
        if each != Cause.TLS:  # a connection that works need not be secure
            yield Step(title, True)


def _logs_in_elsewhere(link: Link) -> bool:
    address = link.address._replace(url=link.address.url.set(database=""))
    with contextlib.closing(Link(address, checking=True, guard=link.guard)) as other:
        return not other.why_unreachable()


def _missing_right(catalog: Catalog, settings: Settings, name: str) -> str:
    vendor, connection, schema = catalog.vendor, catalog.link.connection, catalog.schema_in_use
    if not schema:
        return "The user has no default schema or database. Name one in the URL or in Schema."
    names, user = (
        catalog.names(),
        f'A right is missing: the user "{catalog.link.address.url.username or ""}"',
    )
    needed = [POSITIONS, CLAIMS, *filter(None, [settings.table])]
    absent = [each for each in needed if not catalog.match(catalog.legal(each), names)]
    if absent and not vendor.may_create(connection, schema, catalog.has_schema()):
        return f"{user} may not create and fill tables in {schema}. Have that granted, or create {', '.join(absent)}."
    ledger = Ledger(catalog, name)
    needed += [
        each.name
        for claim in ledger.claims()
        if claim.owner == ledger.owner
        for each in claim.tables
    ]
    for table in dict.fromkeys(
        filter(None, (catalog.match(catalog.legal(each), names) for each in needed))
    ):
        shape = catalog.read(table)
        is_changed = settings.is_replica or table.lower() in (POSITIONS, CLAIMS)
        for right in ("INSERT", "UPDATE", "DELETE") if is_changed else ("INSERT",):
            if not vendor.may_write(connection, shape, right):
                return f"{user} lacks {right} on the table {table}. Have it granted."
    return ""
