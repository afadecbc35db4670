"""Writes the changes of a batch, and then its position, in one transaction."""

from __future__ import annotations

import contextlib
import pickle
import tempfile
import time
from collections.abc import Iterator
from functools import cached_property
from typing import IO

from admin_gui.builtin.database.changes.change_types import (
    Clearing,
    FileId,
    RecordChange,
    RepeatCheck,
)
from admin_gui.builtin.database.connecting.connection import DatabaseConnection
from admin_gui.builtin.database.rows.chosen_columns import ChosenColumns
from admin_gui.builtin.database.rows.row_writes import RowsRefused
from admin_gui.builtin.database.settings import DatabaseSettings
from admin_gui.builtin.database.tables.bookkeeping import Bookkeeping
from admin_gui.builtin.database.tables.catalog import Catalog
from admin_gui.builtin.database.tables.table_ownership import ContestedTable, TableOwnership
from admin_gui.builtin.database.writing.applying import ChangeApplier
from admin_gui.builtin.database.writing.clearing import Clearer
from admin_gui.builtin.database.writing.pre_post_sql import RunScripts
from admin_gui.sdk import AbstractTarget

#: What the writer gets of a batch at a time.
Portion = list[RecordChange] | Clearing
#: The seconds that a write may take before it tells the adapter that it is still working.
_PATIENCE = 5


class BatchWriter:
    """Where DDL commits, no row is written before the batch is whole and its DDL done.

    Early portions then wait in a file.
    """

    def __init__(
        self, target: AbstractTarget, settings: DatabaseSettings, database: DatabaseConnection
    ) -> None:
        self._target = target
        self._settings = settings
        self._database = database
        self._dialect = database.dialect
        self._catalog = Catalog(database, settings.schema)
        self._is_registered = False
        self._is_open = False
        self._spool: IO[bytes] | None = None
        self._spooled_count = 0

    @cached_property
    def _bookkeeping(self) -> Bookkeeping:
        target = self._target
        return Bookkeeping(
            self._catalog, target.name, target.position_owner, is_real=not target.trying
        )

    @cached_property
    def _ownership(self) -> TableOwnership:
        return TableOwnership(self._catalog, self._bookkeeping, self._settings, self._target)

    @cached_property
    def _applier(self) -> ChangeApplier:
        chosen = ChosenColumns(self._settings.columns, self._target)
        return ChangeApplier(self._ownership, self._settings, chosen, self._beat)

    @cached_property
    def _clearer(self) -> Clearer:
        return Clearer(self._ownership)

    @cached_property
    def _load(self) -> RunScripts:
        is_first_run = self._stored is None or self._target.starts_from_beginning
        return RunScripts(
            self._database, self._bookkeeping, self._settings, is_first_run=is_first_run
        )

    @cached_property
    def _stored(self) -> str | None:
        """The position from which the events come. Each batch checks that it is still the database's."""
        return self._bookkeeping.stored_position(
            None if self._settings.shares_tables else self._settings.table
        )

    def stored_position(self) -> str | None:
        """Returns the position that the database has for this target."""
        with self._database.reading():
            if self._target.checking or self._target.trying or self._is_registered:
                return self._bookkeeping.stored_position(None)
            position = self._stored
        if self._bookkeeping.is_ours(position):
            with self._database.explained():
                self._register()  # so that a rename is known before another target takes the name
                self._database.end()
        return position

    def _register(self) -> None:
        self._database.begin_writing()
        if self._is_registered:
            return
        bookkeeping = self._bookkeeping
        stored = self._stored
        bookkeeping.make()
        if not self._target.trying:
            bookkeeping.register(stored)
            own = [claim for claim in bookkeeping.claims() if claim.owner == bookkeeping.owner]
            made = {table.name for claim in own for table in claim.tables if table.made_columns}
            self._dialect.finish_widenings(self._database.connection, self._catalog.schema, made)
            self._clearer.finish_drops([claim for claim in own if claim.is_dropped])
        self._database.commit()
        self._is_registered = True

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        self._patient_until = time.monotonic() + _PATIENCE
        with self._database.explained():
            if not self._is_open:
                self._register()
                if not self._target.trying and self._load.begin():
                    self._ownership.forget()
                self._ownership.begin()
                self._is_open = True
            try:
                yield
            except ContestedTable as contested:
                # The next start finds this position, and so asks the operator.
                self._database.end()
                if not self._target.trying:
                    self._bookkeeping.note(position=contested.position)
                    self._database.commit()
                raise

    def _beat(self) -> None:
        """Only in a long write: `still_working` also gives way to a Stop, which should get its last batch."""
        if time.monotonic() > self._patient_until:
            self._target.still_working()

    def write(self, portion: Portion) -> None:
        """Takes a portion before the end of the batch."""
        with self._transaction():
            if self._dialect.commits_on_ddl:
                self._add_to_spool(portion)
            elif isinstance(portion, Clearing):
                self._clearer.clear(portion)
            else:
                self._applier.apply(portion)

    def commit(self, changes: list[RecordChange], position: str) -> None:
        """Takes the batch's last changes, and makes all durable together with the position."""
        with self._transaction():
            if self._dialect.commits_on_ddl:
                self._write_after_ddl(changes)
            elif changes:
                self._applier.apply(changes)
            dropped = self._clearer.mark_dropped()
            if not self._target.trying:
                self._bookkeeping.advance(position)
            self._database.commit()
            self._catalog.is_frozen = False
            self._is_open = False
            self._applier.key_changes.end_batch()
            self._clearer.finish_drops(dropped)
            self._database.end()

    def _write_after_ddl(self, changes: list[RecordChange]) -> None:
        held = self._applier.key_changes.held.copy()
        try:
            self._write_collapsed(changes)
        except RowsRefused as refusal:
            # The versions that collapsing passed over may need DDL too, which must come before any row.
            self._database.connection.rollback()
            self._catalog.is_frozen = False
            self._ownership.forget()
            self._clearer.dropped.clear()
            self._applier.key_changes.held = held
            self._applier.learn_from(refusal)
            self._write_in_halves(changes)
        self.close()

    def _write_collapsed(self, changes: list[RecordChange]) -> None:
        prepared = self._applier.prepare(changes)
        self._catalog.is_frozen = True
        for portion in self._spooled():
            if isinstance(portion, Clearing):
                self._clearer.clear(portion)
            else:
                self._clearer.keep_tables(_files_of(portion))
                self._applier.apply_collapsed(portion)
        self._clearer.keep_tables(_files_of(changes))
        self._applier.apply_prepared(prepared)

    def _write_in_halves(self, changes: list[RecordChange]) -> None:
        for portion in self._spooled(changes):
            if not isinstance(portion, Clearing):
                self._applier.prepare_every_version(portion)
        self._catalog.is_frozen = True
        for portion in self._spooled(changes):
            if isinstance(portion, Clearing):
                self._clearer.clear(portion)
            else:
                self._clearer.keep_tables(_files_of(portion))
                self._applier.apply(portion)

    def _add_to_spool(self, portion: Portion) -> None:
        if not isinstance(portion, Clearing):
            # A refusal comes again when the portion is written, and is dealt with then.
            with contextlib.suppress(RowsRefused):
                self._applier.prepare(portion)
        if self._spool is None:
            self._spool = tempfile.TemporaryFile(dir=self._target.environment_folder)  # noqa: SIM115
        pickle.dump(portion, self._spool, pickle.HIGHEST_PROTOCOL)
        self._spooled_count += 1

    def _spooled(self, *later: Portion) -> Iterator[Portion]:
        """Yields the portions that wait in the file, and then the later ones."""
        if self._spool:
            self._spool.seek(0)
            for _ in range(self._spooled_count):
                yield pickle.load(self._spool)
        yield from later

    def end_load(self) -> None:
        """Runs postSql, if a run is under way."""
        with self._database.explained():
            if self._is_registered and not self._target.trying:
                self._database.begin_writing()
                if self._load.end():
                    self._ownership.forget()
                self._database.end()

    def is_in_transaction(self) -> bool:
        """Tells whether a batch is begun and not yet committed."""
        return self._is_open

    def close(self) -> None:
        """Removes the file in which portions wait."""
        if self._spool:
            self._spool.close()
            self._spool = None
            self._spooled_count = 0


def _files_of(changes: list[RecordChange]) -> Iterator[FileId]:
    return (change.file.id for change in changes if not isinstance(change, RepeatCheck))
