"""Writes the changes of a batch, and then its position, in one transaction."""

from __future__ import annotations

import contextlib
import pickle
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import IO

from admin_gui.builtin.database.changes.change_types import (
    Clearing,
    ClearingKind,
    Portion,
    RecordChange,
)
from admin_gui.builtin.database.connecting.connection import DatabaseConnection
from admin_gui.builtin.database.key_changes.carry_log import CarryLog
from admin_gui.builtin.database.rows.row_writes import RowsRefused
from admin_gui.builtin.database.settings import DatabaseSettings
from admin_gui.builtin.database.tables.bookkeeping import Bookkeeping
from admin_gui.builtin.database.tables.catalog import Catalog
from admin_gui.builtin.database.tables.table_ownership import ContestedTable, TableOwnership
from admin_gui.builtin.database.writing.applying import ChangeApplier
from admin_gui.builtin.database.writing.clearing import Clearer
from admin_gui.builtin.database.writing.pre_post_sql import RunScripts
from admin_gui.builtin.database.writing.reloading import Reload
from admin_gui.sdk import AbstractTarget, Load, LoadKind

#: After so many seconds a write tells the adapter that it is still working.
_QUIET_SECONDS = 5


class BatchWriter:
    """Writes batches.

    Where DDL commits, no row is written before the batch is whole and its DDL is done. Early
    portions then wait in a file.
    """

    def __init__(
        self, target: AbstractTarget, settings: DatabaseSettings, database: DatabaseConnection
    ) -> None:
        self._target = target
        self._settings = settings
        self._database = database
        self._dialect = database.dialect
        self._catalog = Catalog(database, settings.schema)
        self._waiting = _PortionFile(target.environment_folder)
        self._is_registered = False
        self._is_in_transaction = False
        self._has_committed = False
        self._quiet_until = 0.0
        #: The load of the latest batch, and what is known of it if it is a reload.
        self._load: Load | None = None
        self._reload: Reload | None = None

    # These need the database, which may not answer yet when the writer is made.

    @cached_property
    def _bookkeeping(self) -> Bookkeeping:
        target = self._target
        is_real = not target.trying
        return Bookkeeping(self._catalog, target.name, target.position_owner, is_real=is_real)

    @cached_property
    def _ownership(self) -> TableOwnership:
        return TableOwnership(self._catalog, self._bookkeeping, self._settings, self._target)

    @cached_property
    def _carry_log(self) -> CarryLog:
        return CarryLog(self._ownership)

    @cached_property
    def _applier(self) -> ChangeApplier:
        return ChangeApplier(
            self._ownership, self._settings, self._target, self._carry_log, self._still_working
        )

    @cached_property
    def _clearer(self) -> Clearer:
        return Clearer(self._ownership, self._carry_log)

    @cached_property
    def _scripts(self) -> RunScripts:
        # preSql could empty what a repair, or a reload of some files, has written before any run.
        is_unwritten = self._start_position is None and not self._has_committed
        is_first_run = is_unwritten or self._target.starts_from_beginning
        return self._new_scripts(is_first_run=is_first_run)

    def _new_scripts(self, *, is_first_run: bool) -> RunScripts:
        return RunScripts(
            self._database, self._bookkeeping, self._settings, is_first_run=is_first_run
        )

    @cached_property
    def _start_position(self) -> str | None:
        """The position from which the events come."""
        if self._settings.shares_tables:
            return self._bookkeeping.stored_position(None)
        return self._bookkeeping.stored_position(self._settings.table)

    def stored_position(self) -> str | None:
        """Returns the position that the database has for this target."""
        with self._database.reading():
            if self._target.checking or self._target.trying or self._is_registered:
                return self._bookkeeping.stored_position(None)
            position = self._start_position
        if self._bookkeeping.is_ours(position):
            # A rename must be known before another target takes the former name.
            with self._database.explaining_errors():
                self._begin_writing()
                self._database.release()
        return position

    def write(self, portion: Portion) -> None:
        """Takes a portion before the end of the batch."""
        with self._transaction():
            if self._reload and not isinstance(portion, Clearing):
                self._reload.count(portion)
            if self._dialect.commits_on_ddl:
                self._prepare_and_postpone(portion)
            elif isinstance(portion, Clearing):
                self._clear(portion)
            else:
                self._applier.apply(portion)

    def commit(self, changes: list[RecordChange], position: str) -> None:
        """Takes the batch's last changes, and makes all durable together with the position."""
        with self._transaction():
            if self._dialect.commits_on_ddl:
                self._write_after_ddl(changes)
            elif changes:
                self._applier.apply(changes)
            if self._reload:
                self._reload.count(changes)
                self._reload.end_batch(is_replica=self._settings.is_replica)
            dropped = self._clearer.mark_dropped()
            if not self._target.trying:
                self._carry_log.erase_old_copies()
                self._bookkeeping.advance(position, is_of_run=_is_of_run(self._load))
            self._applier.end_batch()
            self._database.commit()
            self._catalog.is_frozen = False
            self._is_in_transaction = False
            self._has_committed = True
            self._clearer.finish_drops(dropped)
            self._database.release()

    def end_run(self) -> None:
        """Runs postSql, if a run is under way."""
        self._run_post_sql(RunScripts.end_run)

    def end_load(self) -> None:
        """Runs postSql, if the load was a reload of all files."""
        load = self._target.load
        if load and load.kind is LoadKind.RELOAD and load.is_of_all_files:
            self._run_post_sql(RunScripts.end_reload)
        self._load = None
        self._reload = None

    def _run_post_sql(self, end: Callable[[RunScripts], bool]) -> None:
        if not self._is_registered or self._target.trying:
            return
        with self._database.explaining_errors():
            self._database.begin_writing()
            # Afterwards a table that is gone would pass for one that the script has dropped.
            self._report_lost_tables()
            if end(self._scripts):
                self._ownership.forget()
            self._database.release()

    def look_for_lost_tables(self) -> None:
        """Tells the adapter of each table that someone has dropped, unless a batch is begun."""
        if not self._is_registered or self._target.trying or self._is_in_transaction:
            return
        with self._database.reading():
            has_lost_any = self._ownership.lost_tables.has_any()
        if has_lost_any:
            try:
                with self._database.explaining_errors():
                    self._database.begin_writing()
                    self._report_lost_tables()
            finally:
                self._ownership.forget()
                self._database.release()

    def _report_lost_tables(self) -> None:
        if self._ownership.lost_tables.has_any():
            self._ownership.forget()
            self._ownership.lost_tables.report_all()
            self._database.commit()

    def is_in_transaction(self) -> bool:
        """Tells whether a batch is begun and not yet committed."""
        return self._is_in_transaction

    def close(self) -> None:
        """Removes the file in which portions wait."""
        self._waiting.clear()

    def _begin_writing(self) -> None:
        self._database.begin_writing()
        if self._is_registered:
            return
        start_position = self._start_position
        self._bookkeeping.make_tables()
        if not self._target.trying:
            self._bookkeeping.register(start_position)
            self._finish_interrupted_ddl()
            self._report_lost_tables()
        self._database.commit()
        self._is_registered = True

    def _finish_interrupted_ddl(self) -> None:
        claims = self._bookkeeping.claims.own()
        tables = {table.name for claim in claims for table in claim.tables if table.made_columns}
        self._dialect.finish_widenings(self._database.connection, self._catalog.schema, tables)
        self._clearer.finish_drops([claim for claim in claims if claim.is_dropped])

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        """Begins the batch's transaction, or goes on with it."""
        self._quiet_until = time.monotonic() + _QUIET_SECONDS
        with self._database.explaining_errors():
            if not self._is_in_transaction:
                self._begin_writing()
                if self._target.load != self._load:
                    self._begin_load(self._target.load)
                is_of_run = not self._target.trying and _is_of_run(self._load)
                if is_of_run and self._scripts.begin_run():
                    self._ownership.forget()
                self._ownership.begin_transaction()
                self._is_in_transaction = True
            try:
                yield
            except ContestedTable as contested:
                # The next start finds this position, and so asks the operator.
                self._database.release()
                if not self._target.trying:
                    self._bookkeeping.update_own_row(position=contested.position)
                    self._database.commit()
                raise

    def _begin_load(self, load: Load | None) -> None:
        self._load = load
        self._reload = None
        self._report_lost_tables()
        if load is None or load.kind is not LoadKind.RELOAD:
            return
        self._reload = Reload(self._ownership, self._carry_log, self._target)
        if load.is_of_all_files:
            self._scripts = self._new_scripts(is_first_run=not load.is_resumed)

    def _clear(self, clearing: Clearing) -> None:
        if self._reload and clearing.kind is ClearingKind.REFRESH:
            self._reload.refresh(clearing.file)
        else:
            self._clearer.clear(clearing)

    def _still_working(self) -> None:
        # Only in a long write: the call also gives way to a Stop, which should get its last batch.
        if time.monotonic() > self._quiet_until:
            self._target.still_working()

    # Where DDL commits

    def _prepare_and_postpone(self, portion: Portion) -> None:
        if not isinstance(portion, Clearing):
            # A refusal comes again when the portion is written, and is dealt with then.
            with contextlib.suppress(RowsRefused):
                self._applier.prepare(portion)
        elif self._reload and portion.kind is ClearingKind.REFRESH:
            self._reload.expect_refresh(portion.file)
        self._waiting.append(portion)

    def _write_after_ddl(self, changes: list[RecordChange]) -> None:
        state = self._applier.key_changes.state.copy()
        try:
            self._write_collapsed(changes)
        except RowsRefused as refusal:
            # The versions that collapsing passed over may need DDL too, which must come first.
            self._database.connection.rollback()
            self._catalog.is_frozen = False
            self._ownership.forget()
            self._clearer.dropped.clear()
            self._applier.key_changes.state = state
            self._applier.learn_from(refusal)
            self._write_in_halves(changes)
        self._waiting.clear()

    def _write_collapsed(self, changes: list[RecordChange]) -> None:
        prepared = self._applier.prepare(changes)
        self._catalog.is_frozen = True
        for portion in self._waiting.read():
            if isinstance(portion, Clearing):
                self._clear(portion)
            else:
                self._clearer.keep_tables_of(portion)
                self._applier.apply_collapsed(portion)
        self._clearer.keep_tables_of(changes)
        self._applier.apply_prepared(prepared)

    def _write_in_halves(self, changes: list[RecordChange]) -> None:
        for portion in self._all_portions(changes):
            if not isinstance(portion, Clearing):
                self._applier.prepare_every_version(portion)
        self._catalog.is_frozen = True
        for portion in self._all_portions(changes):
            if isinstance(portion, Clearing):
                self._clear(portion)
            else:
                self._clearer.keep_tables_of(portion)
                self._applier.apply(portion)

    def _all_portions(self, last: Portion) -> Iterator[Portion]:
        yield from self._waiting.read()
        yield last


def _is_of_run(load: Load | None) -> bool:
    """Tells whether a batch of this load, or of none, lies between preSql and postSql."""
    return load is None or load.kind is LoadKind.FIRST or load.is_of_all_files


class _PortionFile:
    """Keeps portions in a temporary file, which only this process can read."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file: IO[bytes] | None = None
        self._count = 0

    def append(self, portion: Portion) -> None:
        """Adds a portion at the end."""
        if self._file is None:
            self._file = self._open()
        pickle.dump(portion, self._file, pickle.HIGHEST_PROTOCOL)
        self._count += 1

    def _open(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self._folder)

    def read(self) -> Iterator[Portion]:
        """Yields the portions in their order."""
        if self._file is None:
            return
        self._file.seek(0)
        for _ in range(self._count):
            yield pickle.load(self._file)

    def clear(self) -> None:
        """Removes the file."""
        if self._file:
            self._file.close()
        self._file = None
        self._count = 0
