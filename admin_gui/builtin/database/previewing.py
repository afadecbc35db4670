"""The editor's preview: which tables some events would go to, and the DDL that makes them. It changes nothing."""

from __future__ import annotations

from collections.abc import Iterator

from admin_gui.builtin.database.changes.change_builder import ChangeBuilder
from admin_gui.builtin.database.changes.change_types import Clearing, FileId, RecordChange
from admin_gui.builtin.database.changes.collapsing import every_version
from admin_gui.builtin.database.connecting.connection import DatabaseConnection
from admin_gui.builtin.database.rows.chosen_columns import ChosenColumns
from admin_gui.builtin.database.rows.planning import WritePlanner
from admin_gui.builtin.database.settings import DatabaseSettings
from admin_gui.builtin.database.tables.bookkeeping import Bookkeeping
from admin_gui.builtin.database.tables.catalog import Catalog
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.builtin.database.values.flatten import names_in
from admin_gui.sdk import AbstractTarget, AdminError, Event


class _Preview:
    def __init__(
        self, catalog: Catalog, settings: DatabaseSettings, target: AbstractTarget
    ) -> None:
        self.bookkeeping = Bookkeeping(catalog, target.name)
        self.files: dict[FileId, None] = {}
        self.problems: list[str] = []
        self._settings = settings
        self._ownership = TableOwnership(catalog, self.bookkeeping, settings, target)
        self._chosen = ChosenColumns(settings.columns, target)

    def plan_events(self, events: list[Event]) -> None:
        batch = ChangeBuilder(self._settings, self._plan)
        for event in events:
            take = batch.declare if event.operation == "create" else batch.add
            try:
                take(event)
            except AdminError as error:
                self.problems.append(str(error))
        self._plan(batch.take())

    def _plan(self, portion: list[RecordChange] | Clearing) -> None:
        if isinstance(portion, Clearing):
            return
        for part in every_version(portion):
            self.files[part.file.id] = None
            try:
                WritePlanner(self._ownership, self._settings, self._chosen, part.file).writes(part)
            except AdminError as error:
                self.problems.append(str(error))

    def tables(self) -> Iterator[str]:
        for file in self.files:
            for claimed in self._ownership.claim(file).tables:
                yield f"{'.'.join([file.name, *names_in(claimed.path)])} goes to {claimed.name}"


def preview(
    database: DatabaseConnection,
    settings: DatabaseSettings,
    target: AbstractTarget,
    events: list[Event],
) -> str:
    """Returns a script that can be run as it is. Without a connection, it is the one for an empty database."""
    script: list[str] = []
    notes = []
    file = database.address.file
    with database.reading():
        is_connected = not file or file.exists()
        if is_connected and (failure := database.why_unreachable()):
            is_connected = False
            notes.append(f"Not connected, so this is for an empty database. {failure}")
        found = _Preview(Catalog(database, settings.schema, script, is_connected), settings, target)
        found.bookkeeping.make()
        first_own = len(script) - len(found.bookkeeping.missing)
        own_tables = script[first_own:]
        del script[first_own:]
        found.plan_events(events)
        notes += dict.fromkeys(found.tables())
        notes += [f"Problem: {each}" for each in dict.fromkeys(found.problems)]
    if settings.pre_sql:
        notes.append("preSql runs first, and may change which tables exist.")
    if not script and not found.problems:
        notes.append(
            "The tables exist, and need no change."
            if found.files
            else "The source has given no file yet."
        )
    blocks = [
        "\n".join(f"-- {' '.join(each.split())}" for each in notes),
        *(f"{each};" for each in script),
    ]
    if own_tables:
        blocks += ["-- The adapter's own records: the position, and which tables it made."]
        blocks += [f"{each};" for each in own_tables]
    return "\n\n".join(filter(None, blocks)) + "\n"
