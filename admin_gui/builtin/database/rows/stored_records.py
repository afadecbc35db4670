"""Reads, removes and puts back the rows of one record, as they are stored."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from admin_gui.builtin.database.changes.change_types import Key
from admin_gui.builtin.database.dialects.base import TableRows
from admin_gui.builtin.database.rows import row_writes
from admin_gui.builtin.database.rows.planning import WritePlanner
from admin_gui.builtin.database.rows.row_writes import RowWrite, WriteAction
from admin_gui.builtin.database.values.flatten import FieldPath
from admin_gui.builtin.database.values.value_conversion import as_text, mapped


class _Values(NamedTuple):
    """One column of a record's rows."""

    #: The kind of the column when it was read.
    kind: str
    rows: list[Any]


@dataclass
class StoredRecord:
    """The rows of one record, in the driver's own values."""

    #: The key as the table spells it.
    key: tuple[Any, ...]
    #: For each table that has rows of it, each column but those of the key.
    tables: dict[FieldPath, dict[str, _Values]]


class StoredRecords:
    """The records of one file in its tables."""

    def __init__(self, planner: WritePlanner) -> None:
        self._planner = planner
        self._file = planner.file
        self._database = planner.ownership.catalog.database
        self._dialect = self._database.dialect

    def _key_rows(self, path: FieldPath, key: Key) -> TableRows | None:
        return self._planner.key_rows(path, self._file.key_columns([key]))

    def _write(self, action: WriteAction, rows: TableRows, key: Key) -> RowWrite:
        label = self._planner.labeller(self._file.key_columns([key]))
        return RowWrite(action, rows, lambda _: label(0))

    def _run(self, planned: list[RowWrite]) -> None:
        row_writes.run(self._database, planned, self._file.id)

    def read(self, key: Key) -> StoredRecord | None:
        """Returns the record that the table finds under a key, if any."""
        record = StoredRecord((), {})
        for path in [(), *self._planner.children()]:
            key_rows = self._key_rows(path, key)
            found = self._select(key_rows) if key_rows else {}
            if key_rows and found:
                stored_key = [found.pop(column.name) for column in key_rows.columns]
                record.tables[path] = found
                record.key = record.key or tuple(values.rows[0] for values in stored_key)
            elif not path:
                return None
        return record

    def _select(self, key_rows: TableRows) -> dict[str, _Values]:
        dialect = self._dialect
        table = key_rows.table
        columns = [
            each
            for each in table.columns.values()
            if not each.is_generated or each in key_rows.columns
        ]
        selected = ", ".join(dialect.for_copying(column)[0] for column in columns)
        condition = dialect.listed(key_rows.columns, "{} = \0", " AND ")
        statement = f"SELECT {selected} FROM {table.sql} WHERE {condition}"
        key = [values[0] for values in key_rows.values]
        rows = dialect.query(self._database.connection, statement, key_rows.columns, key)
        if not rows:
            return {}
        return {
            column.name: _Values(column.capacity.kind, list(values))
            for column, values in zip(columns, zip(*rows, strict=True), strict=True)
        }

    def differs(self, record: StoredRecord, fields: dict[str, Any]) -> bool:
        """Tells whether a stored record surely has other values than these. Only text and integers are compared."""
        claimed, _ = self._planner.ownership.table(self._planner.claim, ())
        names = dict(claimed.columns)
        for name, value in fields.items():
            stored = record.tables[()].get(names.get((name,), ""))
            if stored is None or (stored.kind, type(value)) not in (
                ("string", str),
                ("integer", int),
            ):
                continue
            if str(stored.rows[0]).rstrip() != str(value).rstrip():
                return True
        return False

    def delete(self, key: Key) -> None:
        """Removes a record with its child rows."""
        planner = self._planner
        self._run(list(planner.deletes(self._file.key_columns([key]), [*planner.children(), ()])))

    def check_key(self, key: Key) -> None:
        """Raises if the key finds the row of another."""
        if rows := self._key_rows((), key):
            self._run(self._planner.key_checks((), rows, self._file.key_columns([key])))

    def rename(self, record: StoredRecord, old_key: Key, key: Key) -> None:
        """Gives a record's row a new key by an update, so that foreign keys and the operator's columns follow."""
        planner = self._planner
        both = planner.key_rows((), self._file.key_columns([old_key, key]))
        if both is None or any(column.is_fixed for column in both.columns):
            self.delete(old_key)
            self.put(record, key)
            return
        # The child rows step aside, since a foreign key may tie them to the old key.
        deletes = planner.deletes(self._file.key_columns([old_key]), planner.children())
        planned = [write for write in deletes if write.action is WriteAction.DELETE]
        values = both.part(0, 1).values + both.part(1, 2).values
        planned.append(
            self._write(
                WriteAction.MOVE, both._replace(columns=both.columns * 2, values=values), key
            )
        )
        self._run(planned + list(self._replace_children(record, key, None)))

    def put(self, record: StoredRecord, key: Key, fields: Collection[str] | None = None) -> None:
        """Stores a record under a key: whole, or only some fields into the row that is there."""
        names: Collection[str] = record.tables[()]
        if fields is not None:
            claimed, _ = self._planner.ownership.table(self._planner.claim, ())
            names = [name for path, name in claimed.columns if path[0] in fields and name in names]
        planned = []
        if rows := self._rows(record, (), key, names):
            planned = self._planner.upserts(rows, self._write(WriteAction.UPSERT, rows, key).label)
        self._run(planned + list(self._replace_children(record, key, fields)))

    def _replace_children(
        self, record: StoredRecord, key: Key, fields: Collection[str] | None
    ) -> Iterator[RowWrite]:
        paths = [path for path in self._planner.children() if fields is None or path[0] in fields]
        yield from self._planner.deletes(self._file.key_columns([key]), paths)
        for path in reversed(paths):
            if path in record.tables and (
                rows := self._rows(record, path, key, record.tables[path])
            ):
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
            if column.name in names:
                stored = record.tables[path][column.name]
                has_become_text = column.capacity.kind == "string" and stored.kind != "string"
                columns.append(self._dialect.for_copying(column)[1])
                values.append(mapped(as_text, stored.rows) if has_become_text else stored.rows)
        count = len(values[0]) if values else 1
        key_values = [each * count for each in key_rows.values]
        return key_rows._replace(columns=key_rows.columns + columns, values=key_values + values)
