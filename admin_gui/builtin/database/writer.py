"""Writes the changes of a batch, and then its position, in one transaction."""

from __future__ import annotations

import contextlib
import pickle
import tempfile
import time
from collections.abc import Iterator
from functools import cached_property
from typing import IO

from admin_gui.builtin.database.applying import Applier
from admin_gui.builtin.database.bookkeeping_tables import Ledger
from admin_gui.builtin.database.catalog import Catalog
from admin_gui.builtin.database.changes import Change, Clearing, FileId, RepeatCheck
from admin_gui.builtin.database.chosen_columns import ChosenColumns
from admin_gui.builtin.database.clearing import Clearer
from admin_gui.builtin.database.connection import Link
from admin_gui.builtin.database.pre_post_sql import Load
from admin_gui.builtin.database.settings import Settings
from admin_gui.builtin.database.table_ownership import Contested, Placing
from admin_gui.builtin.database.writes import Refusal
from admin_gui.sdk import AbstractTarget

#: What the writer gets of a batch at a time.
Portion = list[Change] | Clearing
#: The seconds that a write may take before it tells the adapter that it is still working.
_PATIENCE = 5


class Writer:
    """Where DDL commits, no row is written before the batch is whole and its DDL done.

    Early portions then wait in a file.
    """

    def __init__(self, target: AbstractTarget, settings: Settings, link: Link) -> None:
        self._target = target
        self._settings = settings
        self._link = link
        self._vendor = link.vendor
        self._catalog = Catalog(link, settings.schema)
        self._is_registered = False
        self._is_open = False
        self._spool: IO[bytes] | None = None
        self._spooled_count = 0

    @cached_property
    def _ledger(self) -> Ledger:
        target = self._target
        return Ledger(self._catalog, target.name, target.position_owner, is_real=not target.trying)

    @cached_property
    def _placing(self) -> Placing:
        return Placing(self._catalog, self._ledger, self._settings, self._target)

    @cached_property
    def _applier(self) -> Applier:
        chosen = ChosenColumns(self._settings.columns, self._target)
        return Applier(self._placing, self._settings, chosen, self._beat)

    @cached_property
    def _clearer(self) -> Clearer:
        return Clearer(self._placing)

    @cached_property
    def _load(self) -> Load:
        is_first_run = self._stored is None or self._target.starts_from_beginning
        return Load(self._link, self._ledger, self._settings, is_first_run=is_first_run)

    @cached_property
    def _stored(self) -> str | None:
        """The position from which the events come. Each batch checks that it is still the database's."""
        return self._ledger.stored_position(
            None if self._settings.shares_tables else self._settings.table
        )

    def stored_position(self) -> str | None:
        """Returns the position that the database has for this target."""
        with self._link.reading():
            if self._target.checking or self._target.trying or self._is_registered:
                return self._ledger.stored_position(None)
            position = self._stored
        if self._ledger.is_ours(position):
            with self._link.explained():
                self._register()  # so that a rename is known before another target takes the name
                self._link.end()
        return position

    def _register(self) -> None:
        self._link.begin_writing()
        if self._is_registered:
            return
        ledger = self._ledger
        stored = self._stored
        ledger.make()
        if not self._target.trying:
            ledger.register(stored)
            own = [claim for claim in ledger.claims() if claim.owner == ledger.owner]
            made = {table.name for claim in own for table in claim.tables if table.made_columns}
            self._vendor.finish_widenings(self._link.connection, self._catalog.schema, made)
            self._clearer.finish_drops([claim for claim in own if claim.is_dropped])
        self._link.commit()
        self._is_registered = True

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        self._patient_until = time.monotonic() + _PATIENCE
        with self._link.explained():
            if not self._is_open:
                self._register()
                if not self._target.trying and self._load.begin():
                    self._placing.forget()
                self._placing.begin()
                self._is_open = True
            try:
                yield
            except Contested as contested:
                # The next start finds this position, and so asks the operator.
                self._link.end()
                if not self._target.trying:
                    self._ledger.note(position=contested.position)
                    self._link.commit()
                raise

    def _beat(self) -> None:
        """Only in a long write: `still_working` also gives way to a Stop, which should get its last batch."""
        if time.monotonic() > self._patient_until:
            self._target.still_working()

    def write(self, portion: Portion) -> None:
        """Takes a portion before the end of the batch."""
        with self._transaction():
            if self._vendor.commits_on_ddl:
                self._add_to_spool(portion)
            elif isinstance(portion, Clearing):
                self._clearer.clear(portion)
            else:
                self._applier.apply(portion)

    def commit(self, changes: list[Change], position: str) -> None:
        """Takes the batch's last changes, and makes all durable together with the position."""
        with self._transaction():
            if self._vendor.commits_on_ddl:
                self._write_after_ddl(changes)
            elif changes:
                self._applier.apply(changes)
            dropped = self._clearer.mark_dropped()
            if not self._target.trying:
                self._ledger.advance(position)
            self._link.commit()
            self._catalog.is_frozen = False
            self._is_open = False
            self._applier.key_changes.end_batch()
            self._clearer.finish_drops(dropped)
            self._link.end()

    def _write_after_ddl(self, changes: list[Change]) -> None:
        held = self._applier.key_changes.held.copy()
        try:
            self._write_collapsed(changes)
        except Refusal as refusal:
            # The versions that collapsing passed over may need DDL too, which must come before any row.
            self._link.connection.rollback()
            self._catalog.is_frozen = False
            self._placing.forget()
            self._clearer.dropped.clear()
            self._applier.key_changes.held = held
            self._applier.learn_from(refusal)
            self._write_in_halves(changes)
        self.close()

    def _write_collapsed(self, changes: list[Change]) -> None:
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

    def _write_in_halves(self, changes: list[Change]) -> None:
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
            with contextlib.suppress(Refusal):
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
        with self._link.explained():
            if self._is_registered and not self._target.trying:
                self._link.begin_writing()
                if self._load.end():
                    self._placing.forget()
                self._link.end()

    def is_in_transaction(self) -> bool:
        """Tells whether a batch is begun and not yet committed."""
        return self._is_open

    def close(self) -> None:
        """Removes the file in which portions wait."""
        if self._spool:
            self._spool.close()
            self._spool = None
            self._spooled_count = 0


def _files_of(changes: list[Change]) -> Iterator[FileId]:
    return (change.file.id for change in changes if not isinstance(change, RepeatCheck))
