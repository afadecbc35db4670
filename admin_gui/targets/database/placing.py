"""Decides which table holds a file's sheet, and whether this target may use or clear it."""

from __future__ import annotations

import itertools
import logging
from collections.abc import Collection

from admin_gui.sdk import AdminError, Permanent
from admin_gui.targets.database.catalog import Catalog
from admin_gui.targets.database.ledger import CLAIMS, POSITIONS, Claim, Ledger, Placed
from admin_gui.targets.database.settings import Settings
from admin_gui.targets.database.sheets import EACH, Path, names_in
from admin_gui.targets.database.vendor import Shape


class Contested(AdminError):
    """A table that another journal's target wrote, met before this one has a position."""

    def __init__(self, table: str, position: str) -> None:
        super().__init__(f"The table {table} was written from another journal. Choose where this target starts.")
        self.position = position


class Placing:
    """`sources` are the names that the target's sources have now, if they are known."""

    def __init__(
        self, catalog: Catalog, ledger: Ledger, settings: Settings, sources: Collection[str], log: logging.Logger
    ) -> None:
        self.catalog, self.ledger, self._settings, self._sources, self.log = catalog, ledger, settings, sources, log
        self._claims: dict[tuple[str, str], Claim] = {}

    def forget(self) -> None:
        self._claims.clear()
        self.catalog.forget()

    def claim(self, source: str, file: str) -> Claim:
        if (source, file) not in self._claims:
            stem = self._settings.table or file
            ours = (self.ledger.owner, file, stem.casefold())
            found = [each for each in self.ledger.claims() if (each.owner, each.file, each.stem.casefold()) == ours]
            claim = next((each for each in found if each.source == source or not source), None)
            if claim is None and (claim := next(filter(self._is_vacant, found), None)):
                claim.source = source
                self.ledger.save(claim)
            self._claims[source, file] = claim or self.ledger.new_claim(source, file, stem)
        return self._claims[source, file]

    def _is_vacant(self, claim: Claim) -> bool:
        """Its source was renamed or replaced."""
        return not claim.source or bool(self._sources and claim.source not in self._sources)

    def table(self, claim: Claim, path: Path) -> tuple[Placed, Shape | None]:
        """With no shape, the table is yet to be created. A new `Placed` is not in the claim yet."""
        placed = next((each for each in claim.tables if each.path == path), None)
        if placed and (shape := self.catalog.known(placed.name)):
            return placed, shape
        names = self.catalog.names()
        if placed and placed.name in names:
            return placed, self.catalog.read(placed.name)
        if placed:
            self.log.warning("The table %s is gone, and with it the rows written so far.", placed.name)
            claim.tables.remove(placed)
            self.ledger.save(claim)
        wanted = self._name(claim, path)
        found = self.catalog.match(wanted, names)
        placed = Placed(path, found or wanted)
        for other, theirs in self._rivals(claim, placed.name):
            if found:
                self._allow_sharing(claim, placed, other, theirs)
                placed.made_columns = sorted({*placed.made_columns, *theirs.made_columns})
                placed.number_scales |= theirs.number_scales
            else:
                other.tables.remove(theirs)
                self.ledger.save(other)
        return placed, self.catalog.known(found) or self.catalog.read(found) if found else None

    def _name(self, claim: Claim, path: Path) -> str:
        repeated = [str(name) for name, step in itertools.pairwise(path) if step == EACH and name != EACH]
        short, long = ("_".join([claim.stem, *names]) for names in (repeated, names_in(path)))
        if short.lower() in (POSITIONS, CLAIMS):
            raise Permanent(f"{claim.file}: the adapter keeps its own records in {short}. Name another table.")
        taken = {each.name.lower() for each in claim.tables}
        names = (self.catalog.legal(short), self.catalog.legal(long), self.catalog.legal(long, path))
        return next(name for name in names if name.lower() not in taken)

    def _rivals(self, claim: Claim, name: str) -> list[tuple[Claim, Placed]]:
        claims = {each.id: each for each in (*self.ledger.claims(), *self._claims.values()) if each.id != claim.id}
        ours = ("", claim.owner, claim.file)  # left by Try
        others = (each for each in claims.values() if (each.source, each.owner, each.file) != ours)
        return [(other, each) for other in others for each in other.tables if each.name == name]

    def _allow_sharing(self, claim: Claim, placed: Placed, other: Claim, theirs: Placed) -> None:
        settings, is_ours = self._settings, other.owner == claim.owner
        # Naming a table says as much, unless the keys of different files would overwrite each other in it.
        is_named = settings.table and (not settings.is_replica or (is_ours and other.file == claim.file))
        is_try = "?" in (claim.owner[0], other.owner[0]) and not is_ours
        is_stranger = self.ledger.is_of_another_journal(other)
        is_alike = theirs.path.count(EACH) == placed.path.count(EACH)
        if is_alike and (settings.shares_tables or is_try or (is_named and not is_stranger)):
            return
        if is_stranger and not self.ledger.has_position:
            raise Contested(placed.name, self.ledger.position_of(other.owner))
        row = None if is_ours else self.ledger.row(other.owner)
        raise Permanent(
            f"The table {placed.name} would get both {_title(claim)} and {_title(other)}"
            f"{f' through the target {row.target}' if row else ''}. Give each its own target with another table or "
            'schema, or turn on "Several files may write to one table" (shareTables).'
        )

    def objection(self, claim: Claim, placed: Placed) -> str:
        """Why the table may not be emptied or dropped, if so."""
        if self._settings.clears_existing:
            return ""
        if rivals := self._rivals(claim, placed.name):
            return f"{_title(rivals[0][0])} writes to it too"
        return "" if placed.is_made else "this target did not create it"


def _title(claim: Claim) -> str:
    return f"the file {claim.file}" + (f" of {claim.source}" if claim.source else "")
