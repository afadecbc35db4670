"""The built-in target that writes to SQL databases.

A `Batch` turns events into changes. The `Writer` gives them to the `Applier` within one transaction, which collapses
them into parts that hold the last state of each key. The `Planner` spreads a part over sheets, has the `Tailor` make
each table fit, and gives the writes that run through the database's `Vendor`.
All of those stand on SQLAlchemy, and so are imported only when the target runs.
"""

from __future__ import annotations

import gc
import re
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from admin_gui.builtin.connections.plain_login import guard_plain_login
from admin_gui.builtin.connections.steps import attempt
from admin_gui.builtin.database.parameters import DURATION, FORM
from admin_gui.sdk import AbstractTarget, AdminError, Command, Event, Layout, Permanent, Step

if TYPE_CHECKING:
    from admin_gui.builtin.database.changes.change_builder import ChangeBuilder
    from admin_gui.builtin.database.connecting.connection import DatabaseConnection
    from admin_gui.builtin.database.writing.batch_writer import BatchWriter

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6}


class Database(AbstractTarget):
    """Keeps SQL tables equal to the source's files."""

    # Altering a large table, or a statement of preSql, may take minutes.
    call_time_limit = 900

    def getMetadata(self) -> Layout:
        return FORM

    def setParameter(self, name: str, parameters: Mapping[str, Any]) -> None:
        from admin_gui.builtin.database.changes.change_builder import PART_BYTES
        from admin_gui.builtin.database.settings import DatabaseSettings

        super().setParameter(name, parameters)
        self._settings = settings = DatabaseSettings(parameters, self.environment_folder)
        self.batch_size = parameters.get("batchSize") or (None if settings.is_replica else 1_000)
        if found := re.fullmatch(DURATION, parameters.get("batchTimeout") or ""):
            self.batch_timeout = float(found[1]) / _PER_SECOND[found[2]]
        self.batch_bytes = (
            PART_BYTES * 2 // 3
        )  # so that only a huge transaction is written in several parts

    @cached_property
    def _database(self) -> DatabaseConnection:
        from admin_gui.builtin.database.connecting.connection import DatabaseConnection

        if (file := self._settings.address.file) and not self.checking:
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise AdminError(
                    f"Cannot make the folder {file.parent}: {error.strerror}."
                ) from None
        return DatabaseConnection(
            self._settings.address, checking=self.checking, guard=partial(guard_plain_login, self)
        )

    @cached_property
    def _writer(self) -> BatchWriter:
        from admin_gui.builtin.database.writing.batch_writer import BatchWriter

        return BatchWriter(self, self._settings, self._database)

    @cached_property
    def _batch(self) -> ChangeBuilder:
        from admin_gui.builtin.database.changes.change_builder import ChangeBuilder

        # Records form no cycles, yet the collector would walk through those of a slice again and again.
        self._thresholds = gc.get_threshold()
        gc.set_threshold(200_000)
        return ChangeBuilder(self._settings, self._writer.write, has_sources=not self.trying)

    def verify(self) -> Iterator[Step]:
        from admin_gui.builtin.database import checking

        yield (driver := attempt("Load the driver", self._settings.address.load_driver))
        if driver.is_okay:
            yield from checking.steps(self._database, self._settings, self.name)

    def preview(self, events: list[Event]) -> str:
        from admin_gui.builtin.database.previewing import preview

        return preview(self._database, self._settings, self, events)

    def _is_unmade(self) -> bool:
        return (
            self.checking
            and (file := self._settings.address.file) is not None
            and not file.exists()
        )

    def isServiceOkay(self) -> bool:
        # A running target is asked too, in the middle of a batch.
        if not self._is_unmade() and not self._writer.is_in_transaction():
            with self._database.reading():
                if failure := self._database.why_unreachable():
                    raise failure
        return True

    def stored_position(self) -> str | None:
        return None if self._is_unmade() else self._writer.stored_position()

    def create(self, event: Event) -> None:
        self._batch.declare(event)

    def insert(self, event: Event) -> None:
        self._batch.add(event)

    populate = update = delete = insert

    def commit(self, transaction_id: str | None) -> bool:
        self._batch.end_transaction()
        return True

    def command(self, command: Command) -> None:
        from admin_gui.builtin.database.changes.change_types import ClearingKind

        name = command.name.lower()
        if name not in list(ClearingKind):
            return
        kind = ClearingKind(name)
        if command.file_name or command.origin:
            self._batch.clear(command, kind)
            self.flush_due |= kind is ClearingKind.DROP
        elif kind is ClearingKind.DROP:
            self.log.warning("A drop names no file, so no table is removed.")
        else:
            raise Permanent(
                "A refresh names no file, so it is not known which tables to empty. "
                "Empty them by hand if any should be, and set this transaction aside."
            )

    def flush(self, position: str) -> None:
        self._writer.commit(self._batch.take(), position)

    def all_delivered(self) -> None:
        self._writer.end_load()

    def close(self) -> None:
        if "_batch" in vars(self):
            gc.set_threshold(*self._thresholds)
        for name in ("_writer", "_database"):
            if name in vars(self):
                getattr(self, name).close()
