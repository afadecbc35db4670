"""Keeps what must outlast a restart in tables beside the data: each target's position and claims.

An *owner* is one target of one journal, written `journal:target`. Its positions begin with that.
Try, Test and the preview act as the owner of their target's name, or else as a *stand-in*.
"""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa

from admin_gui.builtin.database.tables.catalog import Catalog
from admin_gui.builtin.database.tables.claim_store import ClaimStore
from admin_gui.builtin.database.tables.claims import Claim
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.sdk import AdminError

POSITIONS = "target_adapter_positions"
CLAIMS = "target_adapter_tables"
#: `key_changes.carry_log` makes this one, and only when it is needed.
CARRY_LOG = "target_adapter_key_changes"
OWN_TABLES = (POSITIONS, CLAIMS, CARRY_LOG)

_NAME_LENGTH = 200
_NAME = Capacity(ValueKind.STRING, _NAME_LENGTH)
_TEXT = Capacity(ValueKind.STRING, 10**6)
#: The first column of each is its key.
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
_STAND_IN_MARK = "?"


def is_stand_in(owner: str) -> bool:
    """Tells whether an owner only stands in for a target that is yet to start."""
    return owner.startswith(_STAND_IN_MARK)


def _journal_of(owner: str) -> str:
    return owner.partition(":")[0]


class Bookkeeping:
    """Reads and writes one target's position, and holds the `claims`."""

    def __init__(
        self, catalog: Catalog, target: str, owner: str = "", *, is_real: bool = False
    ) -> None:
        self._catalog = catalog
        self._database = catalog.database
        self._target = target[:_NAME_LENGTH]
        self._stand_in = f"{_STAND_IN_MARK}{target}"[:_NAME_LENGTH]
        self._position: str | None = None
        existing = catalog.table_names()
        self.missing_tables = [name for name in _COLUMNS if not catalog.match(name, existing)]
        self._positions = self._table(POSITIONS, existing)
        self.owner = self._acting_owner(owner, is_real)
        has_claims = CLAIMS not in self.missing_tables
        claims_table = self._table(CLAIMS, existing)
        self.claims = ClaimStore(catalog, claims_table, self.owner, has_table=has_claims)

    def _acting_owner(self, owner: str, is_real: bool) -> str:
        if owner and (is_real or self.row_of(owner)):
            return owner
        return next(iter(self._owners_with_our_name()), self._stand_in)

    def _table(self, name: str, existing: list[str]) -> sa.Table:
        catalog = self._catalog
        columns: list[sa.Column[Any]] = []
        for key, capacity in _COLUMNS[name].items():
            column_type = sa.Text() if capacity is _TEXT else None
            columns.append(sa.Column(catalog.legal_name(key), column_type, key=key, quote=True))
        name = catalog.match(name, existing) or catalog.legal_name(name)
        return sa.Table(name, sa.MetaData(), *columns, schema=catalog.schema, quote=True)

    def make_tables(self) -> None:
        """Creates the schema and the tables of positions and claims, where they are missing."""
        catalog = self._catalog
        if self.missing_tables:
            catalog.make_schema()
        for table in self.missing_tables:
            columns = []
            for place, (name, capacity) in enumerate(_COLUMNS[table].items()):
                column = catalog.dialect.column(
                    catalog.legal_name(name), capacity, is_exact=capacity is _NAME, is_key=not place
                )
                columns.append(column)
            catalog.create(catalog.legal_name(table), columns, [columns[0].name])
        if catalog.script is None:
            self.missing_tables = []
            self.claims.has_table = True

    # The rows of the table of positions

    def _rows(self) -> list[Any]:
        if POSITIONS in self.missing_tables:
            return []
        query = sa.select(*(column.label(column.key) for column in self._positions.c))
        return list(self._database.connection.execute(query))

    def _owners_with_our_name(self) -> list[str]:
        name = self._target.casefold()
        return [row.owner for row in self._rows() if row.target.casefold() == name]

    def row_of(self, owner: str) -> Any:
        """Returns an owner's row, or None."""
        return next((row for row in self._rows() if row.owner == owner), None)

    def update_own_row(self, **values: object) -> None:
        """Sets columns of this target's row."""
        update = self._positions.update().filter_by(owner=self.owner)
        self._database.connection.execute(update.values(**values))

    # The position

    def stored_position(self, table: str | None) -> str | None:
        """Returns our own position.

        Without one, it is that of whoever wrote under our name or, from another journal, to the
        given table.
        """
        row = self.row_of(self.owner)
        if row and row.position:
            return str(row.position)
        for owner in self._owners_with_our_name():
            if owner != self.owner:
                return self.position_of(owner)
        if not table:
            return None
        for claim in self.claims.all():
            if claim.stem.casefold() == table.casefold() and self.is_of_another_journal(claim):
                return self.position_of(claim.owner)
        return None

    def position_of(self, owner: str) -> str:
        """Returns an owner's position, or the one before its first event."""
        row = self.row_of(owner)
        if row and row.position:
            return str(row.position)
        return f"{owner}:0"

    def is_of_another_journal(self, claim: Claim) -> bool:
        """Tells whether a claim is that of a target which reads another journal."""
        if is_stand_in(claim.owner) or is_stand_in(self.owner):
            return False
        return _journal_of(claim.owner) != _journal_of(self.owner)

    def is_ours(self, position: str | None) -> bool:
        """Tells whether a position is one of this target's."""
        return position is not None and position.startswith(f"{self.owner}:")

    @property
    def has_position(self) -> bool:
        """Tells whether this target has committed a batch."""
        return self.is_ours(self._position)

    def register(self, start_position: str | None) -> None:
        """Gives this target its row, and the claims of those whose place it takes.

        Events follow another's position only once the operator has chosen a start.
        """
        self.claims.begin_transaction()
        former_owners = {self._stand_in}
        is_takeover = bool(start_position) and not self.is_ours(start_position)
        if is_takeover:
            former_owners.update(self._owners_of(str(start_position)))
            former_owners.update(self._owners_with_our_name())
        former_owners.discard(self.owner)
        self._take_over(former_owners)
        row = self.row_of(self.owner)
        if row is None:
            values = {"owner": self.owner, "target": self._target, "statements": 0}
            self._database.connection.execute(self._positions.insert().values(**values))
        elif row.target != self._target:
            self.update_own_row(target=self._target)
        if not is_takeover:
            self._position = start_position
        elif row:
            self._position = row.position

    def _take_over(self, owners: set[str]) -> None:
        for claim in self.claims.all():
            if claim.owner in owners:
                claim.owner = self.owner
                claim.source = ""
                self.claims.save(claim)
        is_theirs = self._positions.c.owner.in_(sorted(owners))
        self._database.connection.execute(self._positions.delete().where(is_theirs))

    def _owners_of(self, position: str) -> list[str]:
        owners = {row.owner for row in self._rows()}
        owners.update(claim.owner for claim in self.claims.all())
        return [owner for owner in owners if position.startswith(f"{owner}:")]

    def advance(self, position: str, *, is_of_run: bool) -> None:
        """Stores the next position.

        It fails if the database went back to a backup, or if another process writes as this target.
        """
        update = self._positions.update().filter_by(owner=self.owner, position=self._position)
        update = update.values(position=position)
        if is_of_run:
            # Once a batch is written, a later start from the beginning must run all preSql again.
            update = update.values(statements=0)
        result = self._database.connection.execute(update)
        if result.rowcount != 1:
            raise AdminError(
                "The position in the database is not the one last written. It is read again."
            )
        self._position = position
