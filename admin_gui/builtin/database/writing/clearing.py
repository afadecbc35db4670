"""Carries out `refresh` and `drop`, on the tables that the target may clear."""

from __future__ import annotations

from collections.abc import Iterable

from admin_gui.builtin.database.changes.change_types import Clearing, ClearingKind, FileId
from admin_gui.builtin.database.tables.bookkeeping import Claim
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.sdk import Permanent


class Clearer:
    """Where DDL commits, a dropped table is emptied within the transaction and removed after it."""

    def __init__(self, ownership: TableOwnership) -> None:
        self._ownership = ownership
        self._database = ownership.catalog.database
        self._dialect = ownership.catalog.dialect
        #: The files whose tables are emptied, and wait for the end of the transaction.
        self.dropped: set[FileId] = set()

    def clear(self, clearing: Clearing) -> None:
        """Raises `Permanent` before it touches a row that is not the file's own."""
        for file in self._files(clearing):
            self._clear_file(file, clearing.kind)

    def _files(self, clearing: Clearing) -> list[FileId]:
        source, origin, name = clearing.file
        if name:
            return [clearing.file]
        if files := self._ownership.files_at(source, origin or ""):
            return files
        raise Permanent(
            f"A {clearing.kind} names its file only as {origin}, and no event so far has given that file's name. "
            "Clear its tables by hand if this target has any, and set this transaction aside."
        )

    def _clear_file(self, file: FileId, kind: ClearingKind) -> None:
        ownership = self._ownership
        is_drop = kind is ClearingKind.DROP
        claim = ownership.claim(file)
        paths = sorted({(), *(each.path for each in claim.tables)}, key=len, reverse=True)
        tables = [
            (claimed, shape)
            for claimed, shape in (ownership.table(claim, path) for path in paths)
            if shape
        ]
        for claimed, shape in tables:
            objection = ownership.objection(claim, claimed)
            if objection and (is_drop or self._dialect.has_rows(self._database.connection, shape)):
                raise Permanent(
                    f"{file.name}: {kind} would {'remove' if is_drop else 'empty'} the table {shape.name}, but "
                    f'{objection}. To allow it, turn on "Refresh and drop may clear any table" (clearExisting).'
                )
            if not objection and (not is_drop or self._dialect.commits_on_ddl):
                self._database.run(
                    f"DELETE FROM {shape.sql}"
                )  # TRUNCATE would show through the transaction
        if claim.carried:
            claim.carried = {}
            ownership.bookkeeping.save(claim)
        if not is_drop:
            return
        claim.tables = [claimed for claimed, _ in tables]
        if self._dialect.commits_on_ddl:
            ownership.bookkeeping.save(claim)
            self.dropped.add(file)
        else:
            ownership.drop_tables(claim)

    def keep_tables(self, files: Iterable[FileId]) -> None:
        """A file that comes back in the transaction of its `drop` keeps its emptied tables."""
        if self.dropped:
            ids = {self._ownership.claim(file).id for file in set(files)}
            self.dropped = {
                file for file in self.dropped if self._ownership.claim(file).id not in ids
            }

    def mark_dropped(self) -> list[Claim]:
        """Notes, within the transaction, which tables are to go after it. Returns their claims."""
        claims = [self._ownership.claim(file) for file in self.dropped]
        for claim in claims:
            claim.is_dropped = True
            self._ownership.bookkeeping.save(claim)
        self.dropped = set()
        return claims

    def finish_drops(self, claims: list[Claim]) -> None:
        """Removes the tables that were marked, and commits."""
        for claim in claims:
            self._ownership.drop_tables(claim)
            self._database.commit()
