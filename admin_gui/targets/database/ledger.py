"""What must outlast a restart, in two tables beside the data: each target's position, and its claims on tables."""

from __future__ import annotations

import hashlib
from typing import Any

import msgspec
import sqlalchemy as sa

from admin_gui.sdk import AdminError
from admin_gui.targets.database.catalog import Catalog
from admin_gui.targets.database.rooms import Room
from admin_gui.targets.database.sheets import Path

POSITIONS, CLAIMS = "target_adapter_positions", "target_adapter_tables"
_NAME, _TEXT = Room("string", 200), Room("string", 10**6)
_COLUMNS = {
    POSITIONS: {"owner": _NAME, "target": _NAME, "position": _NAME, "phase": _NAME, "statements": Room("integer")},
    CLAIMS: {"id": _NAME, "claim": _TEXT},
}


class Placed(msgspec.Struct):
    """The table of one sheet."""

    path: Path
    name: str
    #: Whether this target created it.
    is_made: bool = False
    columns: list[tuple[Path, str]] = []
    #: The columns that it created, and so may widen.
    made_columns: list[str] = []
    #: For the text columns in which equal numbers have one spelling, the least digits after the point.
    number_scales: dict[str, int] = {}
    #: The timestamp columns that have no zone, and have been given values with one.
    zoned_columns: list[str] = []


class Claim(msgspec.Struct):
    """The tables to which one target writes one file of one source."""

    id: str
    owner: str
    #: Empty until a real source has written.
    source: str
    file: str
    #: What the names of the tables begin with.
    stem: str
    tables: list[Placed] = []
    #: Its tables are emptied, and wait for a DROP that could not be part of the transaction.
    is_dropped: bool = False


def journal_of(owner: str) -> str:
    return owner.partition(":")[0]


class Ledger:
    def __init__(self, catalog: Catalog, target: str, owner: str = "", *, is_real: bool = False) -> None:
        """Try, Test and the preview stand in for the target of that name, or for one that is yet to start."""
        self._catalog, self._link, self._target = catalog, catalog.link, target[:200]
        self._stand_in = f"?{self._target[:199]}"
        names = catalog.names()
        self.missing = [name for name in _COLUMNS if not catalog.match(name, names)]
        self._positions, self._claims = (self._table(name, names) for name in _COLUMNS)
        if not (owner and (is_real or self.row(owner))):
            owner = next((each.owner for each in self._namesakes()), self._stand_in)
        self.owner: str = owner
        self._position: str | None = None

    def _table(self, name: str, names: list[str]) -> sa.Table:
        catalog = self._catalog
        columns = (
            sa.Column(catalog.legal(key), sa.Text() if room is _TEXT else None, key=key, quote=True)
            for key, room in _COLUMNS[name].items()
        )
        name = catalog.match(name, names) or catalog.legal(name)
        return sa.Table(name, sa.MetaData(), *columns, schema=catalog.schema, quote=True)

    def make(self) -> None:
        catalog = self._catalog
        if self.missing:
            catalog.make_schema()
        for name in self.missing:
            columns = [
                catalog.vendor.column(catalog.legal(key), room, is_exact=room is _NAME, is_key=key in ("owner", "id"))
                for key, room in _COLUMNS[name].items()
            ]
            catalog.create(catalog.legal(name), columns, [columns[0].name])
        if catalog.script is None:
            self.missing = []

    def _rows(self) -> list[Any]:
        if POSITIONS in self.missing:
            return []
        query = sa.select(*(each.label(each.key) for each in self._positions.c))
        return list(self._link.connection.execute(query))

    def _namesakes(self) -> list[Any]:
        return [each for each in self._rows() if each.target.casefold() == self._target.casefold()]

    def row(self, owner: str | None = None) -> Any:
        return next((each for each in self._rows() if each.owner == (owner or self.owner)), None)

    def note(self, **values: object) -> None:
        self._link.connection.execute(self._positions.update().filter_by(owner=self.owner).values(**values))

    # The position

    def stored_position(self, table: str | None) -> str | None:
        """Our own, or else that of whoever wrote under our name or, from another journal, to our table."""
        if (row := self.row()) and row.position:
            return str(row.position)
        others = [each.owner for each in self._namesakes() if each.owner != self.owner]
        others += [
            each.owner
            for each in (self.claims() if table else ())
            if each.stem.casefold() == str(table).casefold() and self.is_of_another_journal(each)
        ]
        return next((self.position_of(each) for each in others), None)

    def position_of(self, owner: str) -> str:
        row = self.row(owner)
        return str(row.position) if row and row.position else f"{owner}:0"

    def is_of_another_journal(self, claim: Claim) -> bool:
        return journal_of(claim.owner) != journal_of(self.owner) and "?" not in (claim.owner[0], self.owner[0])

    def register(self, stored: str | None) -> None:
        """Events follow a foreign position only once the operator has chosen a start. Its tables then become ours."""
        former = {self._stand_in}
        if is_foreign := bool(stored and not self.is_ours(stored)):
            former |= {str(stored).rpartition(":")[0], *(each.owner for each in self._namesakes())}
        former.discard(self.owner)
        for claim in self.claims():
            if claim.owner in former:
                claim.owner = self.owner
                claim.source = ""
                self.save(claim)
        connection, positions = self._link.connection, self._positions
        connection.execute(positions.delete().where(positions.c.owner.in_(sorted(former))))
        if (row := self.row()) is None:
            connection.execute(positions.insert().values(owner=self.owner, target=self._target, statements=0))
        elif row.target != self._target:
            self.note(target=self._target)
        self._position = (row.position if row else None) if is_foreign else stored

    def is_ours(self, position: str | None) -> bool:
        return bool(position and position.startswith(f"{self.owner}:"))

    @property
    def has_position(self) -> bool:
        return self.is_ours(self._position)

    def advance(self, position: str) -> None:
        """Fails if the database went back to a backup or a standby, or if another process writes as this target."""
        update = self._positions.update().filter_by(owner=self.owner, position=self._position)
        if self._link.connection.execute(update.values(position=position)).rowcount != 1:
            raise AdminError("The position in the database is not the one last written. It is read again.")
        self._position = position

    # Claims

    def claims(self) -> list[Claim]:
        if CLAIMS in self.missing:
            return []
        try:
            texts = self._link.connection.scalars(sa.select(self._claims.c.claim))
            return [msgspec.json.decode(text, type=Claim) for text in texts]
        except (msgspec.DecodeError, TypeError) as error:
            raise AdminError(f"A row of {self._claims.name} cannot be read ({error}). Restore or delete it.") from None

    def new_claim(self, source: str, file: str, stem: str) -> Claim:
        taken, number = {each.id for each in self.claims()}, ""
        while not number or number in taken:
            number = hashlib.sha256(repr((self.owner, source, file, stem, number)).encode()).hexdigest()[:32]
        return Claim(number, self.owner, source, file, stem)

    def save(self, claim: Claim) -> None:
        """One with no tables is removed."""
        if self._catalog.script is None:
            self._link.connection.execute(self._claims.delete().filter_by(id=claim.id))
            if claim.tables:
                text = msgspec.json.encode(claim).decode()
                self._link.connection.execute(self._claims.insert().values(id=claim.id, claim=text))

    def forget_lost_tables(self) -> None:
        """A table that was dropped or renamed is no longer ours, whatever takes its name later."""
        names = self._catalog.names()
        for claim in self.claims():
            if len(kept := [each for each in claim.tables if each.name in names]) < len(claim.tables):
                claim.tables = kept
                self.save(claim)
