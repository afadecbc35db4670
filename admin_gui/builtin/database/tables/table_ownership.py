"""Decides which table holds a file's sheet, and whether this target may use or clear it."""

from __future__ import annotations

import itertools
from collections import defaultdict

from admin_gui.builtin.database.changes.change_types import FileId
from admin_gui.builtin.database.dialects.base import SqlTable
from admin_gui.builtin.database.settings import DatabaseSettings
from admin_gui.builtin.database.tables.bookkeeping import (
    CLAIMS,
    POSITIONS,
    Bookkeeping,
    Claim,
    ClaimedTable,
)
from admin_gui.builtin.database.tables.catalog import Catalog
from admin_gui.builtin.database.values.flatten import EACH, FieldPath, names_in
from admin_gui.sdk import AbstractTarget, AdminError, Permanent
from admin_gui.sdk.origins import may_be_same


class ContestedTable(AdminError):
    """A table that another journal's target wrote, met before this one has a position."""

    def __init__(self, table: str, position: str) -> None:
        super().__init__(
            f"The table {table} was written from another journal. Choose where this target starts."
        )
        self.position = position


class TableOwnership:
    """Keeps each file's claim, and knows which tables exist."""

    def __init__(
        self,
        catalog: Catalog,
        bookkeeping: Bookkeeping,
        settings: DatabaseSettings,
        target: AbstractTarget,
    ) -> None:
        self.catalog = catalog
        self.bookkeeping = bookkeeping
        self.log = target.log
        self._settings = settings
        self._target = target
        self._claims: dict[FileId, Claim] = {}
        #: The schema's tables by their names in lower case, as they were when the transaction first asked.
        self._listed: defaultdict[str, list[str]] | None = None
        #: Likewise the names that were given out since.
        self._planned: dict[str, str] = {}

    def begin(self) -> None:
        """A transaction begins, before which others may have changed the tables and the claims."""
        self.catalog.begin()
        self.bookkeeping.begin()
        self._listed = None

    def forget(self) -> None:
        """Drops all that is known, as after a rollback or a script."""
        self._claims.clear()
        self._listed = None
        self.catalog.forget()
        self.bookkeeping.forget()

    def _tables_like(self, name: str) -> list[str]:
        """Returns the tables that have a name, in any letter case."""
        if self._listed is None:
            self._listed = defaultdict(list)
            self._planned = {}
            for each in self.catalog.names():
                self._listed[each.lower()].append(each)
        planned = self._planned.get(name.lower())
        if planned and self.catalog.known(planned):
            return [planned, *self._listed[name.lower()]]
        return self._listed[name.lower()]

    def drop_tables(self, claim: Claim) -> None:
        """Removes a claim, and its tables with it."""
        for claimed in sorted(claim.tables, key=lambda each: -len(each.path)):
            if claimed.name in self._tables_like(claimed.name):
                self.catalog.drop(claimed.name)
                if self._listed and claimed.name in self._listed[claimed.name.lower()]:
                    self._listed[claimed.name.lower()].remove(claimed.name)
        claim.tables = []
        claim.carried = {}
        claim.is_dropped = False
        self.bookkeeping.save(claim)

    def claim(self, file: FileId) -> Claim:
        """Returns the claim under which a file is written. It is saved once it has a table."""
        if file not in self._claims:
            stem = self._settings.table or file.name
            self._claims[file] = self._earlier_claim(file, stem) or self.bookkeeping.new_claim(
                file, stem
            )
        return self._claims[file]

    def _earlier_claim(self, file: FileId, stem: str) -> Claim | None:
        claims = [
            claim
            for claim in self.bookkeeping.own_claims(file.name)
            if claim.stem.casefold() == stem.casefold() and self._has_origin_of(claim, file)
        ]
        claim = next(
            (each for each in claims if each.source == file.source or not file.source), None
        )
        claim = claim or next(filter(self._is_vacant, claims), None)
        if claim is None:
            return None
        source = file.source or claim.source
        origin = max(claim.origin, file.origin, key=lambda each: len(each or ""))
        if (source, origin) != (claim.source, claim.origin):
            claim.source = source
            claim.origin = origin
            self.bookkeeping.save(claim)
        return claim

    def _has_origin_of(self, claim: Claim, file: FileId) -> bool:
        """An origin that is not known joins any. Not so in a shared file, where such rows may be anyone's."""
        is_one_unknown = (claim.origin is None) != (file.origin is None)
        if is_one_unknown and claim.source and file.source and self._target.shares(file.name):
            return False
        return may_be_same(claim.origin, file.origin)

    def files_at(self, source: str, origin: str) -> list[FileId]:
        """Returns the files that this target has from one origin of a source."""
        claims = [
            claim
            for claim in self.bookkeeping.claims()
            if (claim.owner, claim.origin) == (self.bookkeeping.owner, origin)
        ]
        names = {claim.file for claim in claims if claim.source == source or self._is_vacant(claim)}
        return [FileId(source, origin, name) for name in sorted(names)]

    def _is_vacant(self, claim: Claim) -> bool:
        """Its source was renamed or replaced."""
        sources = self._target.source_names
        return not claim.source or bool(sources and claim.source not in sources)

    def table(self, claim: Claim, path: FieldPath) -> tuple[ClaimedTable, SqlTable | None]:
        """With no shape, the table is yet to be created. A new `Placed` is not in the claim yet."""
        claimed = next((each for each in claim.tables if each.path == path), None)
        if claimed:
            for other, theirs in self.bookkeeping.known_claims_on(claimed.name):
                if other is not claim:
                    claimed.learn_from(theirs)
        if claimed and (shape := self.catalog.known(claimed.name)):
            return claimed, shape
        if claimed and claimed.name in self._tables_like(claimed.name):
            return claimed, self.catalog.read(claimed.name)
        if claimed:
            self.log.warning(
                "The table %s is gone, and with it the rows written so far.", claimed.name
            )
            claim.tables.remove(claimed)
            self.bookkeeping.save(claim)
        wanted = self._name(claim, path)
        found = self.catalog.match(wanted, self._tables_like(wanted))
        if not found:
            self._planned[wanted.lower()] = wanted
        claimed = ClaimedTable(path, found or wanted)
        for other, theirs in self._rivals(claim, claimed.name):
            if found:
                self._allow_sharing(claim, claimed, other, theirs)
                claimed.learn_from(theirs)
            else:
                other.tables.remove(theirs)
                self.bookkeeping.save(other)
        if not found:
            return claimed, None
        return claimed, self.catalog.known(found) or self.catalog.read(found)

    def _name(self, claim: Claim, path: FieldPath) -> str:
        repeated = [
            str(name) for name, step in itertools.pairwise(path) if step == EACH and name != EACH
        ]
        short, long = ("_".join([claim.stem, *names]) for names in (repeated, names_in(path)))
        if short.lower() in (POSITIONS, CLAIMS):
            raise Permanent(
                f"{claim.file}: the adapter keeps its own records in {short}. Name another table."
            )
        taken = {each.name.lower() for each in claim.tables}
        names = (
            self.catalog.legal(short),
            self.catalog.legal(long),
            self.catalog.legal(long, path),
        )
        return next(name for name in names if name.lower() not in taken)

    def _rivals(self, claim: Claim, name: str) -> list[tuple[Claim, ClaimedTable]]:
        """Returns the other claims on a table, but for what Try left of the same file."""
        left_by_try = ("", None, claim.owner, claim.file)
        return [
            (other, theirs)
            for other, theirs in self.bookkeeping.claims_on(name)
            if other.id != claim.id
            and (other.source, other.origin, other.owner, other.file) != left_by_try
        ]

    def _allow_sharing(
        self, claim: Claim, claimed: ClaimedTable, other: Claim, theirs: ClaimedTable
    ) -> None:
        is_stranger = self.bookkeeping.is_of_another_journal(other)
        is_alike = theirs.path.count(EACH) == claimed.path.count(EACH)
        if is_alike and self._may_share(claim, other, is_stranger):
            return
        if is_stranger and not self.bookkeeping.has_position:
            raise ContestedTable(claimed.name, self.bookkeeping.position_of(other.owner))
        row = None if other.owner == claim.owner else self.bookkeeping.row(other.owner)
        through = f" through the target {row.target}" if row else ""
        message = (
            f"The table {claimed.name} would get both {_title(claim)} and {_title(other)}{through}. Give each its own "
            'target with another table or schema, or turn on "Several files may write to one table" (shareTables).'
        )
        if (claim.owner, claim.file) == (other.owner, other.file) and not may_be_same(
            claim.origin, other.origin
        ):
            message += (
                " If the file has only moved, say so in the environment's settings "
                f'(sameOrigins="{other.origin} = {claim.origin}").'
            )
        raise Permanent(message)

    def _may_share(self, claim: Claim, other: Claim, is_stranger: bool) -> bool:
        settings = self._settings
        is_ours = other.owner == claim.owner
        is_try = "?" in (claim.owner[0], other.owner[0]) and not is_ours
        is_same_name = is_ours and other.file.casefold() == claim.file.casefold()
        if settings.shares_tables or is_try or (is_same_name and self._target.shares(claim.file)):
            return True
        if not settings.table or is_stranger:
            return False
        # Naming a table says as much, unless the keys of different files would overwrite each other in it.
        is_same_file = (
            is_ours and other.file == claim.file and may_be_same(claim.origin, other.origin)
        )
        return is_same_file or not settings.is_replica

    def objection(self, claim: Claim, claimed: ClaimedTable) -> str:
        """Why the table may not be emptied or dropped, if so."""
        if self._settings.clears_existing:
            return ""
        if rivals := self._rivals(claim, claimed.name):
            return f"{_title(rivals[0][0])} writes to it too"
        return "" if claimed.is_made else "this target did not create it"


def _title(claim: Claim) -> str:
    name = f"{claim.origin}:{claim.file}" if claim.origin else claim.file
    return f"the file {name}" + (f" of {claim.source}" if claim.source else "")
