"""Writes the preview: the tables to which some events would go, and the DDL that makes them."""

from __future__ import annotations

from collections.abc import Iterator

from admin_gui.builtin.database.changes.change_builder import ChangeBuilder
from admin_gui.builtin.database.changes.change_types import Clearing, FileId, Portion
from admin_gui.builtin.database.changes.collapsing import every_version
from admin_gui.builtin.database.connecting.connection import DatabaseConnection
from admin_gui.builtin.database.key_changes.carry_log import CarryLog
from admin_gui.builtin.database.rows.chosen_columns import ChosenColumns
from admin_gui.builtin.database.rows.planning import WritePlanner
from admin_gui.builtin.database.settings import DatabaseSettings
from admin_gui.builtin.database.tables.bookkeeping import Bookkeeping
from admin_gui.builtin.database.tables.catalog import Catalog
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.builtin.database.values.flatten import names_in
from admin_gui.sdk import AbstractTarget, AdminError, Event, UnconnectedPreview


class _DryRun:
    """Plans events as the target would, and collects the DDL without running it."""

    def __init__(
        self,
        database: DatabaseConnection,
        settings: DatabaseSettings,
        target: AbstractTarget,
        is_connected: bool,
    ) -> None:
        self.script: list[str] = []
        self.files: dict[FileId, None] = {}
        self.problems: list[str] = []
        self._settings = settings
        self._catalog = Catalog(database, settings.schema, self.script, is_connected)
        self._bookkeeping = Bookkeeping(self._catalog, target.name)
        self._ownership = TableOwnership(self._catalog, self._bookkeeping, settings, target)
        self._chosen = ChosenColumns(settings.columns, target)

    def plan_own_tables(self) -> list[str]:
        """Returns the DDL of the target's own tables. That of the schema stays in the script."""
        self._bookkeeping.make_tables()
        start = len(self.script) - len(self._bookkeeping.missing_tables)
        if self._settings.is_replica:
            # Whoever runs this script may not let the target create tables later.
            CarryLog(self._ownership).make_table()
        statements = self.script[start:]
        del self.script[start:]
        return statements

    def plan_events(self, events: list[Event]) -> None:
        """Adds the DDL that the events need to the script."""
        builder = ChangeBuilder(self._settings, self._plan)
        for event in events:
            try:
                if event.operation == "create":
                    builder.declare(event)
                else:
                    builder.add(event)
            except AdminError as error:
                self.problems.append(str(error))
        self._plan(builder.take())

    def _plan(self, portion: Portion) -> None:
        if isinstance(portion, Clearing):
            return
        for versions in every_version(portion):
            self.files[versions.file.id] = None
            try:
                planner = WritePlanner(self._ownership, self._settings, self._chosen, versions.file)
                planner.writes(versions)
            except AdminError as error:
                self.problems.append(str(error))

    def destinations(self) -> Iterator[str]:
        """Says of each file and list to which table it goes."""
        for file in self.files:
            for claimed in self._ownership.claim(file).tables:
                name = ".".join([file.name, *names_in(claimed.path)])
                yield f"{name} goes to {claimed.name}"


def preview(
    database: DatabaseConnection,
    settings: DatabaseSettings,
    target: AbstractTarget,
    events: list[Event],
) -> str:
    """Returns a script that runs as it is. Without a connection it is for an empty database."""
    notes = []
    file = database.address.file
    with database.reading():
        is_connected = not file or file.exists()
        failure = database.connection_failure() if is_connected else None
        if failure:
            is_connected = False
            notes.append(f"Not connected, so this is for an empty database. {failure}")
        dry_run = _DryRun(database, settings, target, is_connected)
        own_tables = dry_run.plan_own_tables()
        dry_run.plan_events(events)
        notes += dict.fromkeys(dry_run.destinations())
    notes += [f"Problem: {problem}" for problem in dict.fromkeys(dry_run.problems)]
    if settings.pre_sql:
        notes.append("preSql runs first, and may change which tables exist.")
    if not dry_run.script and not dry_run.problems:
        if dry_run.files:
            notes.append("The tables exist, and need no change.")
        else:
            notes.append("The source has given no file yet.")
    script = _script_text(notes, dry_run.script, own_tables)
    if failure:
        return UnconnectedPreview(script)
    return script


def _script_text(notes: list[str], statements: list[str], own_tables: list[str]) -> str:
    comments = [f"-- {' '.join(note.split())}" for note in notes]
    blocks = ["\n".join(comments)]
    blocks += [f"{statement};" for statement in statements]
    if own_tables:
        blocks.append("-- The adapter's own records: the position, and which tables it made.")
        blocks += [f"{statement};" for statement in own_tables]
    return "\n\n".join(filter(None, blocks)) + "\n"
