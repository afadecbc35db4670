"""Decides which tables hold a file, and whether this target may use or clear them."""

from __future__ import annotations

import itertools
from collections import defaultdict

from admin_gui.builtin.database.changes.change_types import FileId
from admin_gui.builtin.database.dialects.sql_table import SqlTable
from admin_gui.builtin.database.settings import DatabaseSettings
from admin_gui.builtin.database.tables.bookkeeping import OWN_TABLES, Bookkeeping, is_stand_in
from admin_gui.builtin.database.tables.catalog import Catalog
from admin_gui.builtin.database.tables.claims import Claim, ClaimedTable
from admin_gui.builtin.database.tables.lost_tables import LostTables
from admin_gui.builtin.database.values.flatten import EACH, FieldPath, names_in
from admin_gui.sdk import AbstractTarget, AdminError, SettingNeeded
from admin_gui.sdk.origins import may_be_same


class ContestedTable(AdminError):
    """Says that a target with no position yet has met a table of another journal's target."""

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
        self.claims = bookkeeping.claims
        self.lost_tables = LostTables(catalog, self.claims, settings, target)
        self._bookkeeping = bookkeeping
        self._settings = settings
        self._target = target
        #: Where DDL commits, the ids of the claims whose tables this batch is yet to empty.
        self.claims_to_empty: set[str] = set()
        self._claim_of_file: dict[FileId, Claim] = {}
        #: The schema's tables when this transaction first asked, by their names in lower case.
        self._listed: defaultdict[str, list[str]] | None = None
        #: The names chosen for new tables since then, also by their lower case.
        self._given_out: dict[str, str] = {}

    def begin_transaction(self) -> None:
        """Notes that others may have changed the tables and the claims since they were read."""
        self.catalog.begin_transaction()
        self.claims.begin_transaction()
        self.claims_to_empty.clear()
        self._listed = None

    def forget(self) -> None:
        """Drops all that is known, as after a rollback or a script."""
        self._claim_of_file.clear()
        self._listed = None
        self.catalog.forget()
        self.claims.forget()

    # Which tables exist

    def _tables_like(self, name: str) -> list[str]:
        """Returns the tables that have a name, in any letter case."""
        if self._listed is None:
            self._listed = defaultdict(list)
            self._given_out = {}
            for existing in self.catalog.table_names():
                self._listed[existing.lower()].append(existing)
        listed = self._listed[name.lower()]
        given_out = self._given_out.get(name.lower())
        if given_out and self.catalog.known(given_out):
            return [given_out, *listed]
        return listed

    def _existing_name(self, name: str) -> str | None:
        """Returns the table that a name means. If there is none, the caller may create it."""
        found = self.catalog.match(name, self._tables_like(name))
        if found is None:
            self._given_out[name.lower()] = name
        return found

    def find_table(self, name: str) -> SqlTable | None:
        """Returns a table that no file claims, if it exists."""
        found = self._existing_name(self.catalog.legal_name(name))
        if found is None:
            return None
        return self.catalog.known(found) or self.catalog.read(found)

    def drop_tables(self, claim: Claim) -> None:
        """Removes a claim, and its tables with it."""
        for claimed in sorted(claim.tables, key=lambda table: len(table.path), reverse=True):
            name = claimed.name
            if name not in self._tables_like(name):
                continue
            self.catalog.drop(name)
            if self._listed and name in self._listed[name.lower()]:
                self._listed[name.lower()].remove(name)
        claim.tables = []
        claim.overwritten = {}
        claim.last_delete = ""
        claim.last_delete_time = None
        claim.is_dropped = False
        self.claims.save(claim)

    # Which claim is a file's

    def claim(self, file: FileId) -> Claim:
        """Returns the claim under which a file is written. It is saved once it has a table."""
        if file not in self._claim_of_file:
            stem = self._settings.table or file.name
            claim = self._earlier_claim(file, stem) or self._claim_under_former_name(file)
            if claim:
                self._note_source_and_origin(claim, file)
            else:
                claim = self.claims.new_claim(file, stem)
            self._claim_of_file[file] = claim
        return self._claim_of_file[file]

    def _earlier_claim(self, file: FileId, stem: str) -> Claim | None:
        candidates = [
            claim
            for claim in self.claims.own_for_file(file.name)
            if claim.stem.casefold() == stem.casefold() and self._has_origin_of(claim, file)
        ]
        for claim in candidates:
            if claim.source == file.source or not file.source:
                return claim
        return next(filter(self._has_lost_its_source, candidates), None)

    def _claim_under_former_name(self, file: FileId) -> Claim | None:
        """Hands a named table on to a file that the mapping has renamed."""
        if not self._settings.table or self._settings.shares_tables:
            return None
        for claim in self.claims.own():
            is_same_file = claim.source == file.source and self._has_origin_of(claim, file)
            if is_same_file and self.is_written(claim) and self._target.is_former_name(claim.file):
                self.claims.rename_file(claim, file.name)
                return claim
        return None

    def is_written(self, claim: Claim) -> bool:
        """Tells whether a claim's tables are those of today's settings, and not of earlier ones."""
        return claim.is_written_with(self._settings.table)

    def _note_source_and_origin(self, claim: Claim, file: FileId) -> None:
        source = file.source or claim.source
        # The longer of two origins that may be the same tells more.
        origin = max(claim.origin, file.origin, key=lambda text: len(text or ""))
        if source != claim.source or origin != claim.origin:
            claim.source = source
            claim.origin = origin
            self.claims.save(claim)

    def _has_origin_of(self, claim: Claim, file: FileId) -> bool:
        # An unknown origin joins any. Not so in a shared file, where such rows may be anyone's.
        is_one_unknown = (claim.origin is None) != (file.origin is None)
        if is_one_unknown and claim.source and file.source and self._target.shares(file.name):
            return False
        return may_be_same(claim.origin, file.origin)

    def _has_lost_its_source(self, claim: Claim) -> bool:
        """Tells whether its source was renamed or replaced, or it never had one."""
        if not claim.source:
            return True
        sources = self._target.source_names
        return bool(sources) and claim.source not in sources

    def files_at(self, source: str, origin: str) -> list[FileId]:
        """Returns the files that this target has from one origin of a source."""
        names = set()
        for claim in self.claims.own():
            is_of_source = claim.source == source or self._has_lost_its_source(claim)
            if is_of_source and claim.origin == origin:
                names.add(claim.file)
        return [FileId(source, origin, name) for name in sorted(names)]

    # Which table holds a path

    def table(self, claim: Claim, path: FieldPath) -> tuple[ClaimedTable, SqlTable | None]:
        """Returns a table as it is claimed and, unless it is yet to be created, as it is.

        A new `ClaimedTable` is not in the claim yet.
        """
        claimed = claim.table_at(path)
        if claimed is None:
            return self._unclaimed_table(claim, path)
        for other, theirs in self.claims.known_on_table(claimed.name):
            if other is not claim:
                claimed.learn_from(theirs)
        table = self.catalog.known(claimed.name)
        if table:
            return claimed, table
        if claimed.name in self._tables_like(claimed.name):
            return claimed, self.catalog.read(claimed.name)
        self.lost_tables.give_up(claim, claimed)
        return self._unclaimed_table(claim, path)

    def existing_tables(self, claim: Claim) -> list[tuple[ClaimedTable, SqlTable]]:
        """Returns a file's tables, the innermost first."""
        paths = {(), *(claimed.path for claimed in claim.tables)}
        tables = []
        for path in sorted(paths, key=len, reverse=True):
            claimed, table = self.table(claim, path)
            if table:
                tables.append((claimed, table))
        return tables

    def _unclaimed_table(
        self, claim: Claim, path: FieldPath
    ) -> tuple[ClaimedTable, SqlTable | None]:
        wanted = self._table_name(claim, path)
        found = self._existing_name(wanted)
        if found is None:
            for other, theirs in self._other_claims(claim, wanted):
                self.lost_tables.give_up(other, theirs)
            return ClaimedTable(path, wanted), None
        claimed = ClaimedTable(path, found)
        for other, theirs in self._other_claims(claim, found):
            self._require_sharing(claim, claimed, other, theirs)
            claimed.learn_from(theirs)
        return claimed, self.catalog.known(found) or self.catalog.read(found)

    def _table_name(self, claim: Claim, path: FieldPath) -> str:
        """Names a table after the lists on its path, or if that is taken, after the groups too."""
        steps = itertools.pairwise(path)
        lists = [str(name) for name, step in steps if step == EACH and name != EACH]
        short = "_".join([claim.stem, *lists])
        long = "_".join([claim.stem, *names_in(path)])
        if short.lower() in OWN_TABLES:
            raise SettingNeeded(
                f"{claim.file}: the adapter keeps its own records in {short}. Name another table."
            )
        taken = {claimed.name.lower() for claimed in claim.tables}
        legal_name = self.catalog.legal_name
        names = (legal_name(short), legal_name(long), legal_name(long, salt=path))
        return next(name for name in names if name.lower() not in taken)

    # Tables that others claim too

    def _other_claims(self, claim: Claim, name: str) -> list[tuple[Claim, ClaimedTable]]:
        """Returns the other claims on a table, but for those that Try has left."""
        return [
            (other, theirs)
            for other, theirs in self.claims.on_table(name)
            if other.id != claim.id and not _is_left_by_try(other, claim)
        ]

    def _require_sharing(
        self, claim: Claim, claimed: ClaimedTable, other: Claim, theirs: ClaimedTable
    ) -> None:
        """Raises unless both claims may write to one table."""
        bookkeeping = self._bookkeeping
        is_same_depth = theirs.path.count(EACH) == claimed.path.count(EACH)
        if is_same_depth and self._may_share(claim, other):
            return
        if bookkeeping.is_of_another_journal(other) and not bookkeeping.has_position:
            raise ContestedTable(claimed.name, bookkeeping.position_of(other.owner))
        other_title = _title(other)
        row = bookkeeping.row_of(other.owner)
        if row and other.owner != claim.owner:
            other_title += f" through the target {row.target}"
        message = (
            f"The table {claimed.name} would get both {_title(claim)} and {other_title}. "
            "Give each its own target with another table or schema, "
            'or turn on "Several files may write to one table" (shareTables).'
        )
        is_same_name = claim.owner == other.owner and claim.file == other.file
        if is_same_name and not may_be_same(claim.origin, other.origin):
            message += (
                " If the file has only moved, say so in the environment's settings "
                f'(sameOrigins="{other.origin} = {claim.origin}").'
            )
        raise SettingNeeded(message)

    def _may_share(self, claim: Claim, other: Claim) -> bool:
        settings = self._settings
        is_ours = other.owner == claim.owner
        if settings.shares_tables:
            return True
        if not is_ours and (is_stand_in(claim.owner) or is_stand_in(other.owner)):
            return True
        is_same_name = is_ours and other.file.casefold() == claim.file.casefold()
        if is_same_name and self._target.shares(claim.file):
            return True
        if not settings.table or self._bookkeeping.is_of_another_journal(other):
            return False
        # Naming a table says as much, unless the keys of different files would meet in it.
        if not settings.is_replica:
            return True
        return is_ours and other.file == claim.file and may_be_same(claim.origin, other.origin)

    def is_shared(self, claim: Claim) -> bool:
        """Tells whether another file or another target writes to one of a claim's tables."""
        own_table, _ = self.table(claim, ())
        return any(self._other_claims(claim, table.name) for table in (own_table, *claim.tables))

    def objection_to_clearing(self, claim: Claim, claimed: ClaimedTable) -> str | None:
        """Says why a table may not be emptied or dropped, if so."""
        if self._settings.clears_existing:
            return None
        for other, _ in self._other_claims(claim, claimed.name):
            return f"{_title(other)} writes to it too"
        if not claimed.is_made:
            return "this target did not create it"
        return None


def _is_left_by_try(other: Claim, claim: Claim) -> bool:
    """Tells whether another claim is what Try made for the same file of the same target."""
    is_same_file = other.owner == claim.owner and other.file == claim.file
    return is_same_file and not other.source and other.origin is None


def _title(claim: Claim) -> str:
    name = f"{claim.origin}:{claim.file}" if claim.origin else claim.file
    if claim.source:
        return f"the file {name} of {claim.source}"
    return f"the file {name}"
