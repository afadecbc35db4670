"""The built-in target that writes to SQL databases.

An event takes this way through the folders:

1. `changes`: the `ChangeBuilder` turns it into a change.
2. `writing`: the `BatchWriter` opens a transaction, and the `ChangeApplier` collapses the changes
   to the last state of each key. It leaves changes of key to `key_changes`.
3. `rows`: the `WritePlanner` flattens the records (`values`), has each table made or widened to
   fit (`tables`), and gives the writes.
4. `dialects`: the database's `Dialect` runs them, on the connection from `connecting`.

For Verify, `reading_back` compares the tables with the records that they should hold.

All of those import SQLAlchemy, which is slow to load. So this module imports them only when the
target runs, and not for listing its parameters.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from admin_gui.builtin.connections.plain_login import guard_plain_login
from admin_gui.builtin.connections.rules import Faults
from admin_gui.builtin.connections.steps import attempt
from admin_gui.builtin.database.changes.change_types import ClearingKind
from admin_gui.builtin.database.parameters import DURATION, FORM
from admin_gui.sdk import AbstractTarget, AdminError, Command, Event, Layout, Permanent, Step

if TYPE_CHECKING:
    from admin_gui.builtin.database.changes.change_builder import ChangeBuilder
    from admin_gui.builtin.database.connecting.connection import DatabaseConnection
    from admin_gui.builtin.database.reading_back.file_comparison import Difference
    from admin_gui.builtin.database.reading_back.table_reader import TableReader
    from admin_gui.builtin.database.writing.batch_writer import BatchWriter

_UNITS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6}
_INSERT_MODE_BATCH_SIZE = 1_000


class Database(AbstractTarget):
    """Keeps SQL tables equal to the source's files."""

    # Altering a large table, or a statement of preSql, may take minutes.
    call_time_limit = 900
    mirrors = MappingProxyType({"writeMode": "replicate"})
    rule_keys = ("url", "column", "preSql", "postSql")

    def getMetadata(self) -> Layout:
        """Returns the parameters."""
        return FORM

    def broken_rules(self, parameters: Mapping[str, Any]) -> Faults:
        """Refuses a URL, a list of columns or SQL that cannot be read."""
        from admin_gui.builtin.database import rules

        return rules.faults(parameters, self.environment_folder)

    def list_choices(self, key: str) -> list[str]:
        """Returns the server's databases, schemas or tables."""
        from admin_gui.builtin.database.choices import choices

        guard = partial(guard_plain_login, self)
        return choices(key, self.parameters, self.environment_folder, guard)

    def setParameter(self, name: str, parameters: Mapping[str, Any]) -> None:
        """Reads the parameters, and sets the limits of a batch."""
        from admin_gui.builtin.database.changes.change_builder import PORTION_BYTES
        from admin_gui.builtin.database.settings import DatabaseSettings

        super().setParameter(name, parameters)
        self._settings = DatabaseSettings(parameters, self.environment_folder)
        self.batch_size = parameters.get("batchSize") or None
        if self.batch_size is None and not self._settings.is_replica:
            self.batch_size = _INSERT_MODE_BATCH_SIZE
        timeout = re.fullmatch(DURATION, parameters.get("batchTimeout") or "")
        if timeout:
            self.batch_timeout = float(timeout[1]) / _UNITS_PER_SECOND[timeout[2]]
        # Only a huge transaction is then written in several portions.
        self.batch_bytes = PORTION_BYTES * 2 // 3

    @cached_property
    def _database(self) -> DatabaseConnection:
        from admin_gui.builtin.database.connecting.connection import DatabaseConnection

        address = self._settings.address
        if address.file and not self.checking:
            folder = address.file.parent
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise AdminError(f"Cannot make the folder {folder}: {error.strerror}.") from None
        guard = partial(guard_plain_login, self)
        return DatabaseConnection(address, checking=self.checking, guard=guard)

    @cached_property
    def _writer(self) -> BatchWriter:
        from admin_gui.builtin.database.writing.batch_writer import BatchWriter

        return BatchWriter(self, self._settings, self._database)

    @cached_property
    def _builder(self) -> ChangeBuilder:
        from admin_gui.builtin.database.changes.change_builder import ChangeBuilder

        return ChangeBuilder(self._settings, self._writer.write, has_sources=not self.trying)

    @cached_property
    def _reader(self) -> TableReader:
        from admin_gui.builtin.database.reading_back.table_reader import TableReader

        return TableReader(self._database, self._settings, self)

    def verify(self) -> Iterator[Step]:
        """Yields the steps of Test."""
        from admin_gui.builtin.database import checking

        driver = attempt("Load the driver", self._settings.address.load_driver)
        yield driver
        if driver.is_okay:
            yield from checking.steps(self._database, self._settings, self.name)

    def preview(self, events: list[Event]) -> str:
        """Returns the script that makes the tables for these events."""
        from admin_gui.builtin.database.previewing import preview

        return preview(self._database, self._settings, self, events)

    def _is_checking_missing_file(self) -> bool:
        """Tells whether to leave the database alone, since connecting would make an SQLite file."""
        file = self._settings.address.file
        return self.checking and file is not None and not file.exists()

    def isServiceOkay(self) -> bool:
        """Raises unless the database can be reached."""
        # A running target is asked too, in the middle of a batch.
        if self._is_checking_missing_file() or self._writer.is_in_transaction():
            return True
        with self._database.reading():
            failure = self._database.connection_failure()
        if failure:
            raise failure
        return True

    def look_for_losses(self) -> None:
        """Tells the adapter of each table that someone has dropped. It is called while idle."""
        # An outage does no harm until there is something to write, and is reported then.
        with contextlib.suppress(AdminError):
            self._writer.look_for_lost_tables()

    def stored_position(self) -> str | None:
        """Returns the position that was committed with the last batch."""
        if self._is_checking_missing_file():
            return None
        return self._writer.stored_position()

    def create(self, event: Event) -> None:
        """Adds the making of a file's tables to the batch."""
        self._builder.declare(event)

    def insert(self, event: Event) -> None:
        """Adds a change of a record to the batch."""
        self._builder.add(event)

    update = delete = insert

    def populate(self, event: Event) -> None:
        """Adds a record of an initial state, or of a load, to the batch."""
        builder = self._builder
        builder.is_loading = self.load is not None
        builder.add(event)

    def commit(self, transaction_id: str | None) -> bool:
        """Notes that a source's transaction is whole."""
        self._builder.end_transaction()
        if self.load and self._builder.has_nearly_a_load_portion:
            self.flush_due = True
        return True

    def command(self, command: Command) -> None:
        """Adds a `refresh` or a `drop` to the batch, and ignores any other command."""
        try:
            kind = ClearingKind(command.name)
        except ValueError:
            return
        if not command.file_name and not command.origin:
            raise Permanent(
                f"A {kind} names no file, so it is not known which tables to {kind.verb}. "
                f"{kind.verb.capitalize()} them by hand if any should be, "
                "and set this transaction aside."
            )
        self._builder.clear(command, kind)
        if kind is ClearingKind.DROP:
            self.flush_due = True

    def flush(self, position: str) -> None:
        """Writes the batch and its position in one transaction."""
        self._writer.commit(self._builder.take(), position)

    def compare(self, description: Event, records: Iterable[Event]) -> Iterator[Difference]:
        """Yields each record that a file's tables do not have as these events do."""
        return self._reader.compare(description, records)

    def read_back(self, description: Event) -> Iterator[Mapping[str, Any]]:
        """Yields every record in a file's tables, with flat names such as `INCOME[2].SALARY`."""
        return self._reader.read_back(description)

    def as_stored(self, event: Event) -> Mapping[str, Any]:
        """Returns a record as `read_back` would."""
        return self._reader.as_stored(event)

    def is_shared(self, description: Event) -> bool:
        """Tells whether another file or another target writes to a file's tables."""
        return self._reader.is_shared(description)

    def load_finished(self) -> None:
        """Ends a load. After a reload of all files, that runs postSql."""
        self._builder.is_loading = False
        self._writer.end_load()

    def all_delivered(self) -> None:
        """Ends the run, with postSql."""
        self._writer.end_run()

    def close(self) -> None:
        """Rolls back what is not committed, and disconnects."""
        if "_writer" in vars(self):
            self._writer.close()
        if "_database" in vars(self):
            self._database.close()
