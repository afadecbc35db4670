"""Logs the values that each change of key has carried, in a table beside the data.

A change of key that leaves fields unchanged takes them from the old key's row. When events come
again, that row is gone or is another record's, and a repeated earlier event may have destroyed the
new key's row too. The log then has the only copy.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from admin_gui.builtin.database.changes.change_builder import DIGEST_LENGTH
from admin_gui.builtin.database.changes.change_types import CarryId
from admin_gui.builtin.database.dialects.row_statements import PLACEHOLDER
from admin_gui.builtin.database.dialects.sql_table import SqlColumn, SqlTable, TableRows
from admin_gui.builtin.database.key_changes import record_text
from admin_gui.builtin.database.rows.stored_records import StoredRecord
from admin_gui.builtin.database.tables.bookkeeping import CARRY_LOG
from admin_gui.builtin.database.tables.claims import Claim
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.sdk.key_change_rules import COPY_KEPT_DAYS, today

_DIGEST = Capacity(ValueKind.STRING, DIGEST_LENGTH)
_COLUMNS = {
    "claim": _DIGEST,
    "place": _DIGEST,
    "content": _DIGEST,
    "values_digest": _DIGEST,
    "logged_day": Capacity(ValueKind.INTEGER),
    "record_copy": Capacity(ValueKind.STRING, 10**6),
}
_KEY = ["claim", "place", "content"]


class LoggedCarry(NamedTuple):
    """Describes what a change of key did when it first came."""

    #: The digest of the fields that it left unchanged.
    values_digest: str
    #: The record as it stored it. None once the copy is erased.
    record: StoredRecord | None


class CarryLog:
    """Reads and writes the log. Its table is made when the first change needs it."""

    def __init__(self, ownership: TableOwnership) -> None:
        self._ownership = ownership
        self._catalog = ownership.catalog
        self._database = ownership.catalog.database
        self._dialect = ownership.catalog.dialect
        self._day_of_erasing: int | None = None

    def make_table(self) -> SqlTable:
        """Returns the log's table, which it creates if need be."""
        table = self._ownership.find_table(CARRY_LOG)
        if table:
            return table
        legal = self._catalog.legal_name
        columns = [
            self._dialect.column(
                legal(name), capacity, is_exact=capacity is _DIGEST, is_key=name in _KEY
            )
            for name, capacity in _COLUMNS.items()
        ]
        return self._catalog.create(legal(CARRY_LOG), columns, list(map(legal, _KEY)))

    def find(self, claim: Claim, carry_id: CarryId) -> LoggedCarry | None:
        """Returns what a change with this id did before, if one has come."""
        table = self.make_table()
        selected = self._dialect.listed(self._columns(table, ["values_digest", "record_copy"]))
        key = self._columns(table, _KEY)
        condition = self._dialect.matching(key)
        statement = f"SELECT {selected} FROM {table.sql} WHERE {condition}"
        rows = self._query(statement, key, claim, carry_id)
        if not rows:
            return None
        values_digest, text = rows[0]
        record = record_text.decode(text) if text else None
        return LoggedCarry(values_digest, record)

    def is_transaction_id_reused(self, claim: Claim, carry_id: CarryId) -> bool:
        """Tells whether a transaction with the same id has carried something else."""
        table = self.make_table()
        key = self._columns(table, _KEY)
        same_place = self._dialect.matching(key[:-1])
        other_content = self._dialect.listed(key[-1:], f"{{}} <> {PLACEHOLDER}")
        rows = f"{table.sql} WHERE {same_place} AND {other_content}"
        return bool(self._query(self._dialect.first_row_query.format(rows), key, claim, carry_id))

    def add(
        self, claim: Claim, carry_id: CarryId, values_digest: str, record: StoredRecord
    ) -> None:
        """Logs a change, in the place of any earlier one with its id."""
        table = self.make_table()
        key = [claim.id, carry_id.place, carry_id.content]
        row = [*key, values_digest, today(), record_text.encode(record)]
        columns = self._columns(table, list(_COLUMNS))
        rows = TableRows(table, columns, [[value] for value in row], len(key))
        self._dialect.upsert(self._database.connection, rows)

    def forget(self, claim: Claim) -> None:
        """Removes all that is logged for a file, whose tables have been emptied."""
        table = self._ownership.find_table(CARRY_LOG)
        if table:
            rows = TableRows(table, self._columns(table, ["claim"]), [[claim.id]], 1)
            self._dialect.delete(self._database.connection, rows)

    def erase_old_copies(self) -> None:
        """Erases the copies that are older than `COPY_KEPT_DAYS`. It looks once a day.

        The digests stay, and so a later repeat is still known.
        """
        if self._day_of_erasing == today():
            return
        self._day_of_erasing = today()
        table = self._ownership.find_table(CARRY_LOG)
        if table is None:
            return
        day = self._dialect.listed(self._columns(table, ["logged_day"]))
        copy = self._dialect.listed(self._columns(table, ["record_copy"]))
        self._database.run(
            f"UPDATE {table.sql} SET {copy} = NULL "
            f"WHERE {day} < {today() - COPY_KEPT_DAYS} AND {copy} IS NOT NULL"
        )

    def _columns(self, table: SqlTable, names: list[str]) -> list[SqlColumn]:
        return [table.columns[self._catalog.legal_name(name)] for name in names]

    def _query(
        self, statement: str, key: list[SqlColumn], claim: Claim, carry_id: CarryId
    ) -> list[Any]:
        values = [claim.id, carry_id.place, carry_id.content]
        return self._dialect.query(self._database.connection, statement, key, values)
