"""Reads and writes the table of claims, which all targets of a schema share."""

from __future__ import annotations

import hashlib
import itertools
from collections import defaultdict

import msgspec
import sqlalchemy as sa

from admin_gui.builtin.database.changes.change_types import FileId
from admin_gui.builtin.database.tables.catalog import Catalog
from admin_gui.builtin.database.tables.claims import CLAIM_VERSION, Claim, ClaimedTable
from admin_gui.sdk import AdminError


class _ClaimIndex:
    """Finds claims without a look at each."""

    def __init__(self) -> None:
        self.by_id: dict[str, Claim] = {}
        self.by_file: defaultdict[str, dict[str, Claim]] = defaultdict(dict)
        #: It may also list a claim that has since given the table up.
        self.by_table: defaultdict[str, dict[str, Claim]] = defaultdict(dict)

    def add(self, claim: Claim) -> None:
        """Lists a claim, or lists it anew."""
        self.by_id[claim.id] = claim
        self.by_file[claim.file][claim.id] = claim
        for table in claim.tables:
            self.by_table[table.name][claim.id] = claim


class ClaimStore:
    """Holds the claims as one target, the `owner`, sees them."""

    def __init__(self, catalog: Catalog, table: sa.Table, owner: str, *, has_table: bool) -> None:
        self._catalog = catalog
        self._database = catalog.database
        self._table = table
        self._owner = owner
        self.has_table = has_table
        #: Counts the changes to claims, which a rollback would undo.
        self.edits = 0
        self._index = _ClaimIndex()
        self._is_index_current = False
        self._saved_ids: set[str] = set()
        self._postponed: dict[str, Claim] = {}

    def begin_transaction(self) -> None:
        """Notes that other targets may have changed their claims since they were read."""
        self._is_index_current = False

    def forget(self) -> None:
        """Drops what is known of claims, also of our own, as after a rollback."""
        self._index = _ClaimIndex()
        self._is_index_current = False
        self._saved_ids.clear()
        self._postponed.clear()

    # Reading

    def all(self) -> list[Claim]:
        """Returns every target's claims that have a table."""
        return [claim for claim in self._current_index().by_id.values() if claim.tables]

    def own(self) -> list[Claim]:
        """Returns this target's claims that have a table."""
        return [claim for claim in self.all() if self.is_own(claim)]

    def is_own(self, claim: Claim) -> bool:
        """Tells whether a claim is this target's."""
        return claim.owner == self._owner

    def own_with_lost(self) -> list[Claim]:
        """Returns this target's claims, also those that have lost every table."""
        return list(filter(self.is_own, self._current_index().by_id.values()))

    def own_as_stored(self) -> list[Claim]:
        """Returns copies of this target's claims, with what others have noted in them."""
        return list(filter(self.is_own, self._read()))

    def own_for_file(self, file: str) -> list[Claim]:
        """Returns this target's claims for files of that name, also those with no table yet."""
        claims = self._current_index().by_file[file].values()
        return [claim for claim in claims if self.is_own(claim)]

    def on_table(self, name: str) -> list[tuple[Claim, ClaimedTable]]:
        """Returns every target's claims on a table."""
        self._current_index()
        return self.known_on_table(name)

    def known_on_table(self, name: str) -> list[tuple[Claim, ClaimedTable]]:
        """Returns the same without a query, so other targets' claims are as they were last read."""
        claims = self._index.by_table[name].values()
        return [(claim, table) for claim in claims for table in claim.tables if table.name == name]

    def _current_index(self) -> _ClaimIndex:
        if self._is_index_current:
            return self._index
        # Our own claims stay the same objects, since no one else changes them.
        known = self._index.by_id.values()
        own = {claim.id: claim for claim in known if self.is_own(claim)}
        stored = {claim.id: claim for claim in self._read() if claim.id not in own}
        self._saved_ids = self._saved_ids.intersection(own).union(stored)
        self._index = _ClaimIndex()
        for claim in (own | stored).values():
            self._index.add(claim)
        self._is_index_current = True
        return self._index

    def _read(self) -> list[Claim]:
        if not self.has_table:
            return []
        name = self._table.name
        try:
            texts = self._database.connection.scalars(sa.select(self._table.c.claim))
            claims = [msgspec.json.decode(text, type=Claim) for text in texts]
        except (msgspec.DecodeError, TypeError) as error:
            message = f"A row of {name} cannot be read ({error}). Restore or delete it."
            raise AdminError(message) from None
        if any(claim.version > CLAIM_VERSION for claim in claims):
            raise AdminError(
                f"A newer version of this program has written to {name}. Upgrade this one."
            )
        return claims

    # Writing

    def new_claim(self, file: FileId, stem: str) -> Claim:
        """Returns a claim that is not saved yet.

        Two targets that claim one table at the same moment get the same id, so only one can save.
        """
        index = self._current_index()
        ids = (_claim_id(stem, number) for number in itertools.count())
        free_id = next(claim_id for claim_id in ids if claim_id not in index.by_id)
        claim = Claim(free_id, self._owner, file.source, file.name, stem, origin=file.origin)
        index.add(claim)
        return claim

    def save(self, claim: Claim) -> None:
        """Writes a claim. One with no tables, and nothing else to remember, is removed."""
        self.edits += 1
        self._index.add(claim)
        self._postponed.pop(claim.id, None)
        if self._catalog.script is not None:
            return
        connection = self._database.connection
        if claim.id in self._saved_ids:
            connection.execute(self._table.delete().filter_by(id=claim.id))
            self._saved_ids.remove(claim.id)
        if claim.tables or claim.lost_tables or claim.last_delete:
            claim.version = CLAIM_VERSION
            row = {"id": claim.id, "claim": msgspec.json.encode(claim).decode()}
            connection.execute(self._table.insert(), row)
            self._saved_ids.add(claim.id)

    def rename_file(self, claim: Claim, file_name: str) -> None:
        """Saves a claim under its file's new name."""
        del self._index.by_file[claim.file][claim.id]
        claim.file = file_name
        self.save(claim)

    def save_later(self, claim: Claim) -> None:
        """Leaves a claim that changes with many rows to `save_postponed`."""
        self.edits += 1
        self._postponed[claim.id] = claim

    def save_postponed(self) -> None:
        """Saves each claim that was left for later."""
        for claim in list(self._postponed.values()):
            self.save(claim)

    def forget_lost_tables(self) -> None:
        """Gives up the tables that a script dropped or renamed, whatever takes their names later.

        The script is this target's, so its own tables are not missed. Another target's table is
        noted as lost, for that target to report.
        """
        names = set(self._catalog.table_names())
        self.begin_transaction()
        for claim in self.all():
            gone = [table for table in claim.tables if table.name not in names]
            for table in gone:
                if self.is_own(claim):
                    claim.tables.remove(table)
                else:
                    claim.lose(table)
            if gone:
                self.save(claim)


def _claim_id(stem: str, number: int) -> str:
    seed = repr((stem.casefold(), number)).encode()
    return hashlib.sha256(seed).hexdigest()[:32]
