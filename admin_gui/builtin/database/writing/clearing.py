"""Carries out `refresh` and `drop`, on the tables that the target may clear."""

from __future__ import annotations

from admin_gui.builtin.database.changes.change_types import (
    Clearing,
    ClearingKind,
    FileId,
    RecordChange,
)
from admin_gui.builtin.database.dialects.sql_table import SqlTable
from admin_gui.builtin.database.key_changes.carry_log import CarryLog
from admin_gui.builtin.database.tables.claims import Claim, ClaimedTable
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.sdk import Permanent


class Clearer:
    """Empties and removes tables.

    Where DDL commits, a dropped table is emptied within the transaction and removed after it.
    """

    def __init__(self, ownership: TableOwnership, carry_log: CarryLog) -> None:
        self._ownership = ownership
        self._carry_log = carry_log
        self._database = ownership.catalog.database
        self._dialect = ownership.catalog.dialect
        #: The files whose tables are emptied, and wait for the end of the transaction.
        self.dropped: set[FileId] = set()

    def clear(self, clearing: Clearing) -> None:
        """Clears a file. It raises `Permanent` before it touches a row that is not the file's."""
        for file in self._files(clearing):
            self._clear_file(file, clearing.kind)

    def _files(self, clearing: Clearing) -> list[FileId]:
        file = clearing.file
        if file.name:
            return [file]
        files = self._ownership.files_at(file.source, file.origin or "")
        if not files:
            raise Permanent(
                f"A {clearing.kind} names its file only as {file.origin}, and no event so far has "
                "given that file's name. Clear its tables by hand if this target has any, and set "
                "this transaction aside."
            )
        return files

    def _clear_file(self, file: FileId, kind: ClearingKind) -> None:
        claim = self._ownership.claim(file)
        tables = self._ownership.existing_tables(claim)
        for claimed, table in tables:
            self._clear_table(claim, claimed, table, kind)
        self._carry_log.forget(claim)
        if claim.overwritten:
            claim.overwritten = {}
            self._ownership.claims.save(claim)
        if kind is not ClearingKind.DROP:
            return
        claim.tables = [claimed for claimed, _ in tables]
        if self._dialect.commits_on_ddl:
            self._ownership.claims.save(claim)
            self.dropped.add(file)
        else:
            self._ownership.drop_tables(claim)

    def _clear_table(
        self, claim: Claim, claimed: ClaimedTable, table: SqlTable, kind: ClearingKind
    ) -> None:
        is_drop = kind is ClearingKind.DROP
        objection = self._ownership.objection_to_clearing(claim, claimed)
        if not objection:
            if not is_drop or self._dialect.commits_on_ddl:
                # TRUNCATE would show through the transaction.
                self._database.run(f"DELETE FROM {table.sql}")
        elif is_drop or self._dialect.has_rows(self._database.connection, table):
            raise Permanent(
                f"{claim.file}: {kind} would {kind.verb} the table {table.name}, but {objection}. "
                'To allow it, turn on "Refresh and drop may clear any table" (clearExisting). '
                "Otherwise delete by hand the rows that should go, and set this transaction aside."
            )

    def keep_tables_of(self, changes: list[RecordChange]) -> None:
        """Lets a file that comes back in the transaction of its `drop` keep its emptied tables."""
        if not self.dropped:
            return
        files = {change.file.id for change in changes}
        claim_ids = {self._ownership.claim(file).id for file in files}
        self.dropped = {
            file for file in self.dropped if self._ownership.claim(file).id not in claim_ids
        }

    def mark_dropped(self) -> list[Claim]:
        """Notes, within the transaction, which tables are to go after it. Returns their claims."""
        claims = [self._ownership.claim(file) for file in self.dropped]
        for claim in claims:
            claim.is_dropped = True
            self._ownership.claims.save(claim)
        self.dropped = set()
        return claims

    def finish_drops(self, claims: list[Claim]) -> None:
        """Removes the tables that were marked, and commits."""
        for claim in claims:
            self._ownership.drop_tables(claim)
            self._database.commit()
