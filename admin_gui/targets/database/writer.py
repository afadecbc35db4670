"""Writes the parts of a batch, and then its position, in one transaction."""

from __future__ import annotations

import contextlib
import pickle
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import IO

import sqlalchemy as sa

from admin_gui.sdk import AbstractTarget, AdminError, Permanent
from admin_gui.targets.database.catalog import Catalog
from admin_gui.targets.database.ledger import Claim, Ledger
from admin_gui.targets.database.link import Link
from admin_gui.targets.database.load import Load
from admin_gui.targets.database.parts import Clearing, Part
from admin_gui.targets.database.placing import Contested, Placing
from admin_gui.targets.database.planning import Planner, Write
from admin_gui.targets.database.settings import Settings

Step = Part | Clearing
#: The slices whose writes are kept from the pass that does the DDL. Any more are planned twice.
_PLANS = 100
_PATIENCE = 5


class Writer:
    """Where DDL commits, no row is written before the batch is whole and its DDL done: early parts wait in a file."""

    def __init__(self, target: AbstractTarget, settings: Settings, link: Link) -> None:
        self._target, self._settings, self._link, self._vendor = target, settings, link, link.vendor
        self._catalog = Catalog(link, settings.schema)
        self._is_registered = self._is_open = False
        self._spool: IO[bytes] | None = None
        self._dropped: dict[str, Claim] = {}

    @cached_property
    def _ledger(self) -> Ledger:
        target = self._target
        return Ledger(self._catalog, target.name, target.position_owner, is_real=not target.trying)

    @cached_property
    def _placing(self) -> Placing:
        sources = self._target.source_names
        return Placing(self._catalog, self._ledger, self._settings, sources, self._target.log)

    @cached_property
    def _load(self) -> Load:
        return Load(self._link, self._ledger, self._settings)

    @cached_property
    def _stored(self) -> str | None:
        """The position from which the events come. Each batch checks that it is still the database's."""
        return self._ledger.stored_position(None if self._settings.shares_tables else self._settings.table)

    def stored_position(self) -> str | None:
        with self._link.reading():
            if self._target.checking or self._target.trying or self._is_registered:
                return self._ledger.stored_position(None)
            position = self._stored
        if self._ledger.is_ours(position):
            with self._link.explained():
                self._register()  # so that a rename is known before another target takes the name
                self._link.end()
        return position

    def _register(self) -> None:
        self._link.begin_writing()
        if not self._is_registered:
            ledger, stored = self._ledger, self._stored
            ledger.make()
            if not self._target.trying:
                ledger.register(stored)
                self._finish_drops([each for each in ledger.claims() if each.is_dropped and each.owner == ledger.owner])
            self._link.commit()
            self._is_registered = True

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        self._patient_until = time.monotonic() + _PATIENCE
        with self._link.explained():
            if not self._is_open:
                self._register()
                if not self._target.trying and self._load.begin():
                    self._placing.forget()
                self._catalog.begin()
                self._is_open = True
            try:
                yield
            except Contested as contested:
                # The next start finds this position, and so asks the operator.
                self._link.end()
                if not self._target.trying:
                    self._ledger.note(position=contested.position)
                    self._link.commit()
                raise

    def write(self, steps: Sequence[Step]) -> None:
        with self._transaction():
            for step in steps:
                if not self._vendor.commits_on_ddl:
                    self._apply(step)
                    continue
                for piece in step.slices() if isinstance(step, Part) else ():
                    self._plan(piece)
                if self._spool is None:
                    self._spool = tempfile.TemporaryFile(dir=self._target.environment_folder)  # noqa: SIM115
                pickle.dump(step, self._spool, pickle.HIGHEST_PROTOCOL)

    def commit(self, parts: Sequence[Part], position: str) -> None:
        with self._transaction():
            if self._vendor.commits_on_ddl:
                self._write_without_ddl(parts)
            else:
                self.write(parts)
            for claim in self._dropped.values():
                claim.is_dropped = True
                self._ledger.save(claim)
            if not self._target.trying:
                self._ledger.advance(position)
            self._link.commit()
            self._catalog.is_frozen = self._is_open = False
            self._finish_drops(list(self._dropped.values()))
            self._link.end()

    def _write_without_ddl(self, parts: Sequence[Part]) -> None:
        widenings, pieces = self._catalog.widenings, [piece for part in parts for piece in part.slices()]
        plans = [writes if number < _PLANS else None for number, writes in enumerate(map(self._plan, pieces))]
        self._catalog.is_frozen = True
        for step in self._spooled():
            self._apply(step)
        for piece, writes in zip(pieces, plans, strict=True):
            self._claim_again(piece)
            self._beat()
            self._run(writes if writes is not None and widenings == self._catalog.widenings else self._plan(piece))

    def _spooled(self) -> Iterator[Step]:
        if self._spool:
            end = self._spool.tell()
            self._spool.seek(0)
            while self._spool.tell() < end:
                yield pickle.load(self._spool)
            self.close()

    def _beat(self) -> None:
        """Only in a long write: `still_working` also gives way to a Stop, which should get its last batch."""
        if time.monotonic() > self._patient_until:
            self._target.still_working()

    def _plan(self, part: Part) -> list[Write]:
        self._beat()
        return Planner(self._placing, self._settings, part).writes()

    def _claim_again(self, part: Part) -> None:
        """A file that comes back in the transaction of its `drop` keeps its emptied tables."""
        if self._dropped:
            self._dropped.pop(self._placing.claim(part.source, part.file).id, None)

    def _apply(self, step: Step) -> None:
        if isinstance(step, Part):
            self._claim_again(step)
            for piece in step.slices():
                self._run(self._plan(piece))
        else:
            self._clear(step)

    def _run(self, writes: list[Write]) -> None:
        for number, write in enumerate(writes):
            if write.action in ("insert", "upsert"):
                writes[number] = write._replace(rows=write.rows._replace(encoded=self._vendor.encode(write.rows)))
        self._link.meanwhile(partial(self._execute, writes))

    def _execute(self, writes: list[Write], connection: sa.Connection) -> None:
        for write in writes:
            if write.is_foreign:
                self._execute_or_blame(write, connection)
                continue
            try:
                getattr(self._vendor, write.action)(connection, write.rows)
            except self._link.errors as error:
                raise self._refusal(write, error, 0, write.rows.size) from None

    def _execute_or_blame(self, write: Write, connection: sa.Connection) -> None:
        """Halves the rows until it has the one that a rule of the table refuses."""
        vendor, (mark, undo) = self._vendor, self._vendor.savepoint
        start, end, failure = 0, write.rows.size, None
        while failure is None or end - start > 1:
            middle = end if failure is None else (start + end) // 2
            rows = write.rows if failure is None else write.rows.part(start, middle)
            vendor.run(connection, mark)
            try:
                getattr(vendor, write.action)(connection, rows)
            except self._link.errors as error:
                end, failure = middle, error
                try:
                    vendor.run(connection, undo)
                except self._link.errors:
                    break
            else:
                if failure is None:
                    return
                start = middle
        raise self._refusal(write, failure, start, end)

    def _refusal(self, write: Write, error: Exception, start: int, end: int) -> AdminError:
        if (failure := self._link.failure(error, "write to")).cause:
            return failure
        others = f" or one of the next {end - start - 1:,} rows" if end - start > 1 else ""
        table = write.rows.table.name
        return AdminError(f"{write.label(start)}{others}: the write to {table} failed: {self._link.words(error)}")

    def _clear(self, clearing: Clearing) -> None:
        placing, is_drop = self._placing, clearing.command == "drop"
        claim = placing.claim(clearing.source, clearing.file)
        paths = sorted({(), *(each.path for each in claim.tables)}, key=len, reverse=True)
        tables = [(placed, shape) for placed, shape in (placing.table(claim, path) for path in paths) if shape]
        for placed, shape in tables:
            if objection := placing.objection(claim, placed):
                if is_drop or self._vendor.has_rows(self._link.connection, shape):
                    raise Permanent(
                        f"{clearing.file}: {clearing.command} would {'remove' if is_drop else 'empty'} the table "
                        f'{shape.name}, but {objection}. To allow it, turn on "Refresh and drop may clear any table" '
                        "(clearExisting)."
                    )
            elif not is_drop or self._vendor.commits_on_ddl:
                self._link.run(f"DELETE FROM {shape.sql}")  # TRUNCATE would show through the transaction
        if is_drop:
            claim.tables = [placed for placed, _ in tables]
            if self._vendor.commits_on_ddl:
                self._dropped[claim.id] = claim
            else:
                self._drop(claim)

    def _finish_drops(self, claims: list[Claim]) -> None:
        for claim in claims:
            self._drop(claim)
            self._link.commit()
        self._dropped.clear()

    def _drop(self, claim: Claim) -> None:
        names = self._catalog.names()
        for placed in sorted(claim.tables, key=lambda each: -len(each.path)):
            if placed.name in names:
                self._catalog.drop(placed.name)
        claim.tables, claim.is_dropped = [], False
        self._ledger.save(claim)

    def end_load(self) -> None:
        with self._link.explained():
            if self._is_registered and not self._target.trying:
                self._link.begin_writing()
                if self._load.end():
                    self._placing.forget()
                self._link.end()

    def is_in_transaction(self) -> bool:
        return self._is_open

    def close(self) -> None:
        if self._spool:
            self._spool.close()
            self._spool = None
