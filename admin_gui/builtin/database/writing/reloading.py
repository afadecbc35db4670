"""Empties the tables that a reload may empty, and counts the rows left over in the others."""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from admin_gui.builtin.database.changes.change_types import FileId, RecordChange, Store
from admin_gui.builtin.database.dialects.sql_table import SqlColumn, SqlTable
from admin_gui.builtin.database.key_changes.carry_log import CarryLog
from admin_gui.builtin.database.tables.claims import ClaimedTable
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.builtin.database.values.column_capacity import ValueKind
from admin_gui.sdk import AbstractTarget


class Reload:
    """Stands for one reload, of which each file's `refresh` and records are one transaction."""

    def __init__(
        self, ownership: TableOwnership, carry_log: CarryLog, target: AbstractTarget
    ) -> None:
        self._ownership = ownership
        self._carry_log = carry_log
        self._target = target
        self._database = ownership.catalog.database
        #: The files of this batch whose `refresh` has left their tables as they were.
        self._not_emptied: set[FileId] = set()
        self._record_counts: Counter[FileId] = Counter()

    def expect_refresh(self, file: FileId) -> None:
        """Notes a `refresh` that has to wait for the DDL, which need not keep the old rows then."""
        if self._target.is_former_name(file.name):
            return
        claim = self._ownership.claim(file)
        tables = self._ownership.existing_tables(claim)
        are_ours = all(self._holds_only_ours(claimed, table) for claimed, table in tables)
        if are_ours and not self._ownership.is_shared(claim):
            self._ownership.claims_to_empty.add(claim.id)

    def refresh(self, file: FileId) -> None:
        """Empties a file's tables if all that they hold is the file's, whatever the settings."""
        if self._target.is_former_name(file.name) and not self._is_in_use_under(file.name):
            return
        claim = self._ownership.claim(file)
        tables = self._ownership.existing_tables(claim)
        if self._ownership.is_shared(claim):
            self._target.report_left_over(file.name, None)
            return
        if not all(self._holds_only_ours(claimed, table) for claimed, table in tables):
            self._not_emptied.add(file)
            return
        for _, table in tables:
            # TRUNCATE would show through the transaction, or hold up readers until its end.
            self._database.run(f"DELETE FROM {table.sql}")
        self._carry_log.forget(claim)

    def _is_in_use_under(self, former_name: str) -> bool:
        """Tells whether today's settings lead to tables that were written under a former name.

        If they do not, it reports the rows in the tables of earlier settings.
        """
        claims = self._ownership.claims.own_for_file(former_name)
        if any(map(self._ownership.is_written, claims)):
            return True
        dialect = self._database.dialect
        for claim in claims:
            for _, table in self._ownership.existing_tables(claim):
                if dialect.has_rows(self._database.connection, table):
                    self._target.report_left_over(former_name, None)
        return False

    def _holds_only_ours(self, claimed: ClaimedTable, table: SqlTable) -> bool:
        """Tells whether the target made a table, and no one has tied data to its rows since."""
        if not claimed.is_made or table.name.lower() in self._referred_to:
            return False
        stored = {name for name, column in table.columns.items() if not column.is_generated}
        return stored.issubset([*claimed.made_columns, *dict(claimed.columns).values()])

    @cached_property
    def _referred_to(self) -> set[str]:
        return self._ownership.catalog.tables_with_dependents()

    def count(self, changes: list[RecordChange]) -> None:
        """Notes the records among some changes of the batch."""
        self._record_counts.update(change.file.id for change in changes if type(change) is Store)

    def end_batch(self, *, is_replica: bool) -> None:
        """Reports the rows that are left over, within the transaction that has written the rest."""
        for file in self._record_counts:
            # Its copies of records may hold fields that are now left out.
            self._carry_log.forget(self._ownership.claim(file))
        if is_replica:
            for file in self._not_emptied:
                self._target.report_left_over(file.name, self._left_over(file))
        self._not_emptied.clear()
        self._record_counts.clear()

    def _left_over(self, file: FileId) -> int:
        claim = self._ownership.claim(file)
        claimed, table = self._ownership.table(claim, ())
        if table is None:
            return 0
        rows = self._database.dialect.count_rows(self._database.connection, table)
        written = sum(
            count for each, count in self._record_counts.items() if each.name == file.name
        )
        count = max(rows - written, 0)
        for claimed_child, child in self._ownership.existing_tables(claim):
            if claimed_child.path:
                count += self._orphans(claimed, table, claimed_child, child)
        return count

    def _orphans(
        self, claimed: ClaimedTable, table: SqlTable, claimed_child: ClaimedTable, child: SqlTable
    ) -> int:
        """Counts the rows of a child table whose record has no row of its own."""
        dialect = self._database.dialect
        child_names = dict(claimed_child.columns)
        terms = []
        # The two tables have no fields in common but those of the key.
        for path, name in claimed.columns:
            column = table.columns.get(name)
            child_column = child.columns.get(child_names.get(path, ""))
            if column is None or child_column is None:
                continue
            are_ours = (
                name in claimed.made_columns and child_column.name in claimed_child.made_columns
            )
            if not _can_be_joined(column, child_column, are_ours=are_ours):
                return 0
            terms.append(
                f"p.{dialect.quote(name)} = {child.sql}.{dialect.quote(child_column.name)}"
            )
        if not terms:
            return 0
        condition = f"NOT EXISTS (SELECT 1 FROM {table.sql} p WHERE {' AND '.join(terms)})"
        return dialect.count_rows(self._database.connection, child, condition)


def _can_be_joined(one: SqlColumn, other: SqlColumn, *, are_ours: bool) -> bool:
    """Tells whether any database compares two columns. Others' texts may differ in collation."""
    kind = one.capacity.kind
    if kind is not other.capacity.kind:
        return False
    return are_ours or kind in (ValueKind.INTEGER, ValueKind.DECIMAL)
