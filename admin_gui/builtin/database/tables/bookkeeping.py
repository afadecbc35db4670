"""What must outlast a restart, in two tables beside the data: each target's position, and its claims on tables."""

from __future__ import annotations

import hashlib
import itertools
from collections import defaultdict
from typing import Any

import msgspec
import sqlalchemy as sa

from admin_gui.builtin.database.changes.change_types import FileId
from admin_gui.builtin.database.tables.catalog import Catalog
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.builtin.database.values.flatten import FieldPath
from admin_gui.sdk import AdminError

POSITIONS, CLAIMS = "target_adapter_positions", "target_adapter_tables"
_NAME, _TEXT = Capacity(ValueKind.STRING, 200), Capacity(ValueKind.STRING, 10**6)
_COLUMNS = {
    POSITIONS: {
        "owner": _NAME,
        "target": _NAME,
        "position": _NAME,
        "phase": _NAME,
        "statements": Capacity(ValueKind.INTEGER),
    },
    CLAIMS: {"id": _NAME, "claim": _TEXT},
}

#: The format of a claim. Version 1 has no origin, and remembers nothing of keys.
CLAIM_VERSION = 2


class KeyLengths(msgspec.Struct):
    """The lengths of the keys so far, in a column that drops their padding."""

    shortest: int
    #: Zero if none had any padding.
    longest_padded: int


class Carried(msgspec.Struct, array_like=True):
    """Unchanged fields that a change of key has carried to a record."""

    #: The digest of the transaction that did.
    transaction: str
    fields: list[str]


class ClaimedTable(msgspec.Struct):
    """The table of one sheet."""

    path: FieldPath
    name: str
    #: Whether this target created it.
    is_made: bool = False
    columns: list[tuple[FieldPath, str]] = []
    #: The columns that it created, and so may widen.
    made_columns: list[str] = []
    #: For the text columns in which equal numbers have one spelling, the least digits after the point.
    number_scales: dict[str, int] = {}
    #: The timestamp columns that have no zone, and have been given values with one.
    zoned_columns: list[str] = []
    key_lengths: dict[str, KeyLengths] = {}

    def learn_from(self, other: ClaimedTable) -> None:
        """Takes over what another claim on the same table knows of its columns."""
        self.made_columns = sorted({*self.made_columns, *other.made_columns})
        self.zoned_columns = sorted({*self.zoned_columns, *other.zoned_columns})
        self.number_scales = self.number_scales | other.number_scales


class Claim(msgspec.Struct):
    """The tables to which one target writes one file of one source and origin."""

    id: str
    owner: str
    #: Empty until a real source has written.
    source: str
    file: str
    #: What the names of the tables begin with.
    stem: str
    tables: list[ClaimedTable] = []
    #: Its tables are emptied, and wait for a DROP that could not be part of the transaction.
    is_dropped: bool = False
    #: None until an event has told it.
    origin: str | None = None
    #: By key, as JSON, and the latest last. It tells a repeated change of key from a new one.
    carried: dict[str, Carried] = {}
    version: int = 1


class _ClaimIndex:
    """Finds claims without a look at each."""

    def __init__(self) -> None:
        self.by_id: dict[str, Claim] = {}
        self.by_file: defaultdict[str, dict[str, Claim]] = defaultdict(dict)
        #: It may also list a claim that has since given the table up.
        self.by_table: defaultdict[str, dict[str, Claim]] = defaultdict(dict)

    def add(self, claim: Claim) -> None:
        self.by_id[claim.id] = claim
        self.by_file[claim.file][claim.id] = claim
        for table in claim.tables:
            self.by_table[table.name][claim.id] = claim


def journal_of(owner: str) -> str:
    return owner.partition(":")[0]


class Bookkeeping:
    def __init__(
        self, catalog: Catalog, target: str, owner: str = "", *, is_real: bool = False
    ) -> None:
        """Try, Test and the preview stand in for the target of that name, or for one that is yet to start."""
        self._catalog, self._database, self._target = catalog, catalog.database, target[:200]
        self._stand_in = f"?{self._target[:199]}"
        names = catalog.names()
        self.missing = [name for name in _COLUMNS if not catalog.match(name, names)]
        self._positions, self._claims = (self._table(name, names) for name in _COLUMNS)
        if not (owner and (is_real or self.row(owner))):
            owner = next((each.owner for each in self._namesakes()), self._stand_in)
        self.owner: str = owner
        self._position: str | None = None
        #: Counts the changes to claims, which a rollback would undo.
        self.edits = 0
        self._index = _ClaimIndex()
        self._is_index_current = False
        self._saved_ids: set[str] = set()
        self._postponed: dict[str, Claim] = {}

    def _table(self, name: str, names: list[str]) -> sa.Table:
        catalog = self._catalog
        columns = (
            sa.Column(
                catalog.legal(key), sa.Text() if capacity is _TEXT else None, key=key, quote=True
            )
            for key, capacity in _COLUMNS[name].items()
        )
        name = catalog.match(name, names) or catalog.legal(name)
        return sa.Table(name, sa.MetaData(), *columns, schema=catalog.schema, quote=True)

    def make(self) -> None:
        catalog = self._catalog
        if self.missing:
            catalog.make_schema()
        for name in self.missing:
            columns = [
                catalog.dialect.column(
                    catalog.legal(key),
                    capacity,
                    is_exact=capacity is _NAME,
                    is_key=key in ("owner", "id"),
                )
                for key, capacity in _COLUMNS[name].items()
            ]
            catalog.create(catalog.legal(name), columns, [columns[0].name])
        if catalog.script is None:
            self.missing = []

    def _rows(self) -> list[Any]:
        if POSITIONS in self.missing:
            return []
        query = sa.select(*(each.label(each.key) for each in self._positions.c))
        return list(self._database.connection.execute(query))

    def _namesakes(self) -> list[Any]:
        return [each for each in self._rows() if each.target.casefold() == self._target.casefold()]

    def row(self, owner: str | None = None) -> Any:
        return next((each for each in self._rows() if each.owner == (owner or self.owner)), None)

    def note(self, **values: object) -> None:
        self._database.connection.execute(
            self._positions.update().filter_by(owner=self.owner).values(**values)
        )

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
        return journal_of(claim.owner) != journal_of(self.owner) and "?" not in (
            claim.owner[0],
            self.owner[0],
        )

    def register(self, stored: str | None) -> None:
        """Events follow a foreign position only once the operator has chosen a start. Its tables then become ours."""
        self.begin()
        former = {self._stand_in}
        if is_foreign := bool(stored and not self.is_ours(stored)):
            former |= {*self._owners_of(str(stored)), *(each.owner for each in self._namesakes())}
        former.discard(self.owner)
        for claim in self.claims():
            if claim.owner in former:
                claim.owner = self.owner
                claim.source = ""
                self.save(claim)
        connection, positions = self._database.connection, self._positions
        connection.execute(positions.delete().where(positions.c.owner.in_(sorted(former))))
        if (row := self.row()) is None:
            connection.execute(
                positions.insert().values(owner=self.owner, target=self._target, statements=0)
            )
        elif row.target != self._target:
            self.note(target=self._target)
        self._position = (row.position if row else None) if is_foreign else stored

    def _owners_of(self, position: str) -> list[str]:
        owners = {*(each.owner for each in self._rows()), *(each.owner for each in self.claims())}
        return [owner for owner in owners if position.startswith(f"{owner}:")]

    def is_ours(self, position: str | None) -> bool:
        return bool(position and position.startswith(f"{self.owner}:"))

    @property
    def has_position(self) -> bool:
        return self.is_ours(self._position)

    def advance(self, position: str) -> None:
        """Fails if the database went back to a backup or a standby, or if another process writes as this target."""
        update = self._positions.update().filter_by(owner=self.owner, position=self._position)
        if self._database.connection.execute(update.values(position=position)).rowcount != 1:
            raise AdminError(
                "The position in the database is not the one last written. It is read again."
            )
        self._position = position

    # Claims

    def begin(self) -> None:
        """A transaction begins, before which other targets may have made claims."""
        self._is_index_current = False

    def forget(self) -> None:
        """Drops what is known of claims, also of our own, as after a rollback."""
        self._index = _ClaimIndex()
        self._is_index_current = False
        self._saved_ids.clear()
        self._postponed.clear()

    def _current_index(self) -> _ClaimIndex:
        """Our own claims stay the same objects, since no one else changes them."""
        if not self._is_index_current:
            own = {
                id_: claim for id_, claim in self._index.by_id.items() if claim.owner == self.owner
            }
            stored = {claim.id: claim for claim in self._read_claims() if claim.id not in own}
            self._saved_ids = self._saved_ids.intersection(own).union(stored)
            self._index = _ClaimIndex()
            for claim in (own | stored).values():
                self._index.add(claim)
            self._is_index_current = True
        return self._index

    def _read_claims(self) -> list[Claim]:
        if CLAIMS in self.missing:
            return []
        try:
            texts = self._database.connection.scalars(sa.select(self._claims.c.claim))
            claims = [msgspec.json.decode(text, type=Claim) for text in texts]
        except (msgspec.DecodeError, TypeError) as error:
            raise AdminError(
                f"A row of {self._claims.name} cannot be read ({error}). Restore or delete it."
            ) from None
        if any(claim.version > CLAIM_VERSION for claim in claims):
            raise AdminError(
                f"A newer version of this program has written to {self._claims.name}. Upgrade this one."
            )
        return claims

    def claims(self) -> list[Claim]:
        """Returns every target's claims that have a table."""
        return [claim for claim in self._current_index().by_id.values() if claim.tables]

    def own_claims(self, file: str) -> list[Claim]:
        """Returns this target's claims for files of that name, also those with no table yet."""
        return [
            claim
            for claim in self._current_index().by_file[file].values()
            if claim.owner == self.owner
        ]

    def claims_on(self, table: str) -> list[tuple[Claim, ClaimedTable]]:
        """Returns every target's claims on a table."""
        self._current_index()
        return self.known_claims_on(table)

    def known_claims_on(self, table: str) -> list[tuple[Claim, ClaimedTable]]:
        """Returns the same without a query, so other targets' claims are as they were last read."""
        claims = self._index.by_table[table].values()
        return [
            (claim, claimed)
            for claim in claims
            for claimed in claim.tables
            if claimed.name == table
        ]

    def new_claim(self, file: FileId, stem: str) -> Claim:
        """Two targets that claim one table at the same moment get the same id, so only one of them can save it."""
        index = self._current_index()
        seeds = (repr((stem.casefold(), number)).encode() for number in itertools.count())
        ids = (hashlib.sha256(seed).hexdigest()[:32] for seed in seeds)
        free_id = next(each for each in ids if each not in index.by_id)
        claim = Claim(free_id, self.owner, file.source, file.name, stem, origin=file.origin)
        index.add(claim)
        return claim

    def save(self, claim: Claim) -> None:
        """One with no tables is removed."""
        self.edits += 1
        self._index.add(claim)
        self._postponed.pop(claim.id, None)
        if self._catalog.script is not None:
            return
        connection = self._database.connection
        if claim.id in self._saved_ids:
            connection.execute(self._claims.delete().filter_by(id=claim.id))
            self._saved_ids.remove(claim.id)
        if claim.tables:
            claim.version = CLAIM_VERSION
            connection.execute(
                self._claims.insert(),
                {"id": claim.id, "claim": msgspec.json.encode(claim).decode()},
            )
            self._saved_ids.add(claim.id)

    def save_later(self, claim: Claim) -> None:
        """Leaves a claim that changes with many rows to `save_postponed`."""
        self.edits += 1
        self._postponed[claim.id] = claim

    def save_postponed(self) -> None:
        """Saves each claim that was left for later."""
        for claim in list(self._postponed.values()):
            self.save(claim)

    def forget_lost_tables(self) -> None:
        """A table that was dropped or renamed is no longer ours, whatever takes its name later."""
        names = set(self._catalog.names())
        self.begin()
        for claim in self.claims():
            if len(kept := [each for each in claim.tables if each.name in names]) < len(
                claim.tables
            ):
                claim.tables = kept
                self.save(claim)
