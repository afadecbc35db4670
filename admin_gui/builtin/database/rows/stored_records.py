"""Reads, removes and puts back the rows of one record, as they are stored."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from admin_gui.builtin.database.changes.change_builder import digest
from admin_gui.builtin.database.changes.change_types import Key
from admin_gui.builtin.database.dialects.sql_table import TableRows
from admin_gui.builtin.database.rows import distinct_keys, row_writes
from admin_gui.builtin.database.rows.planning import WritePlanner
from admin_gui.builtin.database.rows.row_writes import RowWrite, WriteAction
from admin_gui.builtin.database.values.column_capacity import ValueKind
from admin_gui.builtin.database.values.flatten import FieldPath
from admin_gui.builtin.database.values.value_conversion import as_text, mapped

#: Only these come back from every driver as they went in.
_COMPARABLE_TYPES = {ValueKind.STRING: str, ValueKind.INTEGER: int}


class StoredColumn(NamedTuple):
    """Holds one column of a record's rows."""

    #: The kind of the column when it was read.
    kind: ValueKind
    values: list[Any]


@dataclass
class StoredRecord:
    """Holds the rows of one record, in the driver's own values."""

    #: The key as the table spells it.
    key: tuple[Any, ...]
    #: For each table that has rows of it, each column but those of the key.
    tables: dict[FieldPath, dict[str, StoredColumn]]


class StoredRecords:
    """Works on the records of one file in its tables."""

    def __init__(self, planner: WritePlanner) -> None:
        self._planner = planner
        self._file = planner.file
        self._database = planner.database
        self._dialect = planner.database.dialect

    # Reading

    def read(self, key: Key) -> StoredRecord | None:
        """Returns the record that the table finds under a key, if any."""
        record = StoredRecord((), {})
        for path in [(), *self._planner.child_paths()]:
            key_rows = self._key_rows(path, key)
            columns = self._select(key_rows) if key_rows else {}
            if key_rows and columns:
                stored_key = [columns.pop(column.name) for column in key_rows.columns]
                record.tables[path] = columns
                if not path:
                    record.key = tuple(column.values[0] for column in stored_key)
            elif not path:
                return None
        return record

    def read_all(self, keys: list[Key]) -> dict[Key, StoredRecord]:
        """Returns the records of those keys that have one. It is quick where few do."""
        if not keys:
            return {}
        key_rows = self._planner.key_rows((), self._file.key_columns(keys))
        if key_rows is None:
            return {}
        if not distinct_keys.has_any(self._dialect, self._database.connection, key_rows):
            return {}
        if len(keys) > 1:
            middle = len(keys) // 2
            return self.read_all(keys[:middle]) | self.read_all(keys[middle:])
        record = self.read(keys[0])
        return {keys[0]: record} if record else {}

    def _select(self, key_rows: TableRows) -> dict[str, StoredColumn]:
        dialect = self._dialect
        table = key_rows.table
        columns = [
            column
            for column in table.columns.values()
            if not column.is_generated or column in key_rows.columns
        ]
        selected = ", ".join(dialect.for_copying(column)[0] for column in columns)
        condition = dialect.matching(key_rows.columns)
        statement = f"SELECT {selected} FROM {table.sql} WHERE {condition}"
        key = [values[0] for values in key_rows.values]
        rows = dialect.query(self._database.connection, statement, key_rows.columns, key)
        if not rows:
            return {}
        values_by_column = zip(*rows, strict=True)
        return {
            column.name: StoredColumn(column.capacity.kind, list(values))
            for column, values in zip(columns, values_by_column, strict=True)
        }

    # Comparing

    def differs(self, record: StoredRecord, fields: dict[str, Any]) -> bool:
        """Tells whether a stored record surely has other values than these."""
        claimed, _ = self._planner.table(())
        column_names = dict(claimed.columns)
        for name, value in fields.items():
            stored = record.tables[()].get(column_names.get((name,), ""))
            if stored is None or type(value) is not _COMPARABLE_TYPES.get(stored.kind):
                continue
            if str(stored.values[0]).rstrip() != str(value).rstrip():
                return True
        return False

    def digest_of(self, record: StoredRecord, fields: Collection[str]) -> str:
        """Returns a digest of some fields. Row order and columns of nulls do not change it."""
        cells = []
        for path, columns in record.tables.items():
            if not path:
                names = self._column_names(fields)
                columns = {name: column for name, column in columns.items() if name in names}
            elif path[0] not in fields:
                continue
            for row in zip(*(column.values for column in columns.values()), strict=True):
                named = zip(columns, row, strict=True)
                present = [(name, as_text(value)) for name, value in named if value is not None]
                if present:
                    cells.append(repr((path, sorted(present))))
        return digest(repr(sorted(cells)).encode())

    def _column_names(self, fields: Collection[str]) -> list[str]:
        """Returns the columns of the file's own table that hold these fields."""
        claimed, _ = self._planner.table(())
        return [name for path, name in claimed.columns if path[0] in fields]

    def check_key(self, key: Key) -> None:
        """Raises if the key finds the row of another."""
        rows = self._key_rows((), key)
        if rows:
            self._run(self._planner.key_checks((), rows, self._file.key_columns([key])))

    # Writing

    def delete(self, key: Key) -> None:
        """Removes a record with its child rows."""
        paths = [*self._planner.child_paths(), ()]
        self._run(list(self._planner.deletes(self._file.key_columns([key]), paths)))

    def rename(self, record: StoredRecord, old_key: Key, key: Key) -> None:
        """Changes a row's key by an update, so that foreign keys and other columns follow."""
        planner = self._planner
        both = planner.key_rows((), self._file.key_columns([old_key, key]))
        if both is None or any(column.is_fixed for column in both.columns):
            self.delete(old_key)
            self.put(record, key)
            return
        # The child rows step aside, since a foreign key may tie them to the old key.
        deletes = planner.deletes(self._file.key_columns([old_key]), planner.child_paths())
        writes = [write for write in deletes if write.action is WriteAction.DELETE]
        old_values = both.part(0, 1).values
        new_values = both.part(1, 2).values
        rows = both._replace(columns=both.columns * 2, values=old_values + new_values)
        writes.append(self._write(WriteAction.MOVE, rows, key))
        writes += self._child_writes(record, key, planner.child_paths())
        self._run(writes)

    def put(self, record: StoredRecord, key: Key) -> None:
        """Stores a whole record under a key."""
        self._put(record, key, record.tables[()], self._planner.child_paths())

    def put_fields(self, record: StoredRecord, key: Key, fields: Collection[str]) -> None:
        """Stores some fields of a record in the rows that a key has."""
        child_paths = [path for path in self._planner.child_paths() if path[0] in fields]
        self._put(record, key, self._column_names(fields), child_paths)

    def _put(
        self, record: StoredRecord, key: Key, names: Collection[str], child_paths: list[FieldPath]
    ) -> None:
        writes = []
        rows = self._rows(record, (), key, names)
        if rows:
            writes = self._planner.upserts(rows, lambda _: self._file.label_of_key(key))
        writes += self._child_writes(record, key, child_paths)
        self._run(writes)

    def _child_writes(
        self, record: StoredRecord, key: Key, paths: list[FieldPath]
    ) -> Iterator[RowWrite]:
        """Yields the writes that replace a key's rows in some child tables by the record's."""
        yield from self._planner.deletes(self._file.key_columns([key]), paths)
        for path in reversed(paths):
            if path not in record.tables:
                continue
            rows = self._rows(record, path, key, record.tables[path])
            if rows:
                yield self._write(WriteAction.INSERT, rows, key)

    def _rows(
        self, record: StoredRecord, path: FieldPath, key: Key, names: Collection[str]
    ) -> TableRows | None:
        """Returns some columns of the record's rows in one table, under a key."""
        key_rows = self._key_rows(path, key)
        if key_rows is None:
            return None
        columns = []
        values = []
        for column in key_rows.table.columns.values():
            if column.name not in names or column.is_generated or column in key_rows.columns:
                continue
            kind = column.capacity.kind
            # The column may have been added, or have become text, since the record was read.
            stored = record.tables[path].get(column.name, StoredColumn(kind, [None]))
            if kind is ValueKind.STRING and stored.kind is not ValueKind.STRING:
                values.append(mapped(as_text, stored.values))
            else:
                values.append(stored.values)
            columns.append(self._dialect.for_copying(column)[1])
        row_count = len(values[0]) if values else 1
        key_values = [key_value * row_count for key_value in key_rows.values]
        return key_rows._replace(columns=key_rows.columns + columns, values=key_values + values)

    def _key_rows(self, path: FieldPath, key: Key) -> TableRows | None:
        return self._planner.key_rows(path, self._file.key_columns([key]))

    def _write(self, action: WriteAction, rows: TableRows, key: Key) -> RowWrite:
        return RowWrite(action, rows, lambda _: self._file.label_of_key(key))

    def _run(self, writes: list[RowWrite]) -> None:
        row_writes.run(self._database, writes, self._file.id)
