"""Answers Verify's questions about the tables. It changes nothing in the database."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from admin_gui.builtin.database.changes.change_builder import file_id_of
from admin_gui.builtin.database.changes.change_types import DescribedFile, FileId
from admin_gui.builtin.database.changes.event_lines import Record
from admin_gui.builtin.database.connecting.connection import DatabaseConnection
from admin_gui.builtin.database.reading_back.file_comparison import Difference, FileComparer
from admin_gui.builtin.database.reading_back.flat_records import ROW_COUNT
from admin_gui.builtin.database.settings import DatabaseSettings
from admin_gui.builtin.database.tables.bookkeeping import Bookkeeping
from admin_gui.builtin.database.tables.catalog import Catalog
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.sdk import AbstractTarget, AdminError, Event


class TableReader:
    """Reads files back as flat records. Each reading looks at the tables anew."""

    def __init__(
        self, database: DatabaseConnection, settings: DatabaseSettings, target: AbstractTarget
    ) -> None:
        self._database = database
        self._settings = settings
        self._target = target
        self._latest: dict[FileId, FileComparer] = {}

    def compare(self, description: Event, records: Iterable[Event]) -> Iterator[Difference]:
        """Yields each record that differs. In a shared table no row counts as extra."""
        is_shared = self.is_shared(description)
        for expected, stored in self._comparison(description).differences(records):
            if is_shared and stored is not None:
                stored.pop(ROW_COUNT, None)
                if expected is None or expected == stored:
                    continue
            yield expected, stored

    def read_back(self, description: Event) -> Iterator[Record]:
        """Yields every record in a file's tables."""
        for _, stored in self._comparison(description).differences(()):
            if stored is not None:
                yield stored

    def as_stored(self, event: Event) -> Record:
        """Returns a record as `read_back` would."""
        comparison = self._latest.get(file_id_of(event)) or self._comparison(event)
        return comparison.as_stored(event)

    def is_shared(self, description: Event) -> bool:
        """Tells whether another file or another target writes to one of a file's tables."""
        with self._database.reading():
            ownership = self._ownership()
            return ownership.is_shared(ownership.claim(file_id_of(description)))

    def _comparison(self, description: Event) -> FileComparer:
        if not self._settings.is_replica:
            raise AdminError("In insert mode the tables are a history, which cannot be compared.")
        file = DescribedFile(
            file_id_of(description), description.fields, description.key, description.mapped_fields
        )
        with self._database.reading():
            ownership = self._ownership()
        self._latest[file.id] = FileComparer(ownership, self._settings, self._target, file)
        return self._latest[file.id]

    def _ownership(self) -> TableOwnership:
        # Connecting would make an SQLite file that is missing.
        file = self._database.address.file
        is_connected = file is None or file.exists()
        catalog = Catalog(self._database, self._settings.schema, [], is_connected)
        bookkeeping = Bookkeeping(catalog, self._target.name, self._target.position_owner)
        return TableOwnership(catalog, bookkeeping, self._settings, self._target)
