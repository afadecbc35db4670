"""Carries out `refresh` and `drop`, on the tables that the target may clear."""

from __future__ import annotations

from collections.abc import Iterable

from admin_gui.builtin.database.bookkeeping_tables import Claim
from admin_gui.builtin.database.changes import Clearing, ClearingKind, FileId
from admin_gui.builtin.database.table_ownership import Placing
from admin_gui.sdk import Permanent


class Clearer:
    """Where DDL commits, a dropped table is emptied within the transaction and removed after it."""

    def __init__(self, placing: Placing) -> None:
        self._placing = placing
        self._link = placing.catalog.link
        self._vendor = placing.catalog.vendor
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
        if files := self._placing.files_at(source, origin or ""):
            return files
        raise Permanent(
            f"A {clearing.kind} names its file only as {origin}, and no event so far has given that file's name. "
            "Clear its tables by hand if this target has any, and set this transaction aside."
        )

    def _clear_file(self, file: FileId, kind: ClearingKind) -> None:
        placing = self._placing
        is_drop = kind is ClearingKind.DROP
        claim = placing.claim(file)
        paths = sorted({(), *(each.path for each in claim.tables)}, key=len, reverse=True)
        tables = [
            (placed, shape)
            for placed, shape in (placing.table(claim, path) for path in paths)
            if shape
        ]
        for placed, shape in tables:
            objection = placing.objection(claim, placed)
            if objection and (is_drop or self._vendor.has_rows(self._link.connection, shape)):
                raise Permanent(
                    f"{file.name}: {kind} would {'remove' if is_drop else 'empty'} the table {shape.name}, but "
                    f'{objection}. To allow it, turn on "Refresh and drop may clear any table" (clearExisting).'
                )
            if not objection and (not is_drop or self._vendor.commits_on_ddl):
                self._link.run(
                    f"DELETE FROM {shape.sql}"
                )  # TRUNCATE would show through the transaction
        if claim.carried:
            claim.carried = {}
            placing.ledger.save(claim)
        if not is_drop:
            return
        claim.tables = [placed for placed, _ in tables]
        if self._vendor.commits_on_ddl:
            placing.ledger.save(claim)
            self.dropped.add(file)
        else:
            placing.drop_tables(claim)

    def keep_tables(self, files: Iterable[FileId]) -> None:
        """A file that comes back in the transaction of its `drop` keeps its emptied tables."""
        if self.dropped:
            ids = {self._placing.claim(file).id for file in set(files)}
            self.dropped = {
                file for file in self.dropped if self._placing.claim(file).id not in ids
            }

    def mark_dropped(self) -> list[Claim]:
        """Notes, within the transaction, which tables are to go after it. Returns their claims."""
        claims = [self._placing.claim(file) for file in self.dropped]
        for claim in claims:
            claim.is_dropped = True
            self._placing.ledger.save(claim)
        self.dropped = set()
        return claims

    def finish_drops(self, claims: list[Claim]) -> None:
        """Removes the tables that were marked, and commits."""
        for claim in claims:
            self._placing.drop_tables(claim)
            self._link.commit()
