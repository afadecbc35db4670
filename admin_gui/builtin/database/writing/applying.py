"""Applies changes to the tables.

It tries them collapsed. Where a table refuses that, it halves them, and so comes nearer and nearer
to the source's order.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from admin_gui.builtin.database.changes.change_types import (
    DescribedFile,
    FileId,
    Key,
    Move,
    RecordChange,
    Reinsert,
    SingleChange,
)
from admin_gui.builtin.database.changes.collapsed_changes import CollapsedChanges
from admin_gui.builtin.database.changes.collapsing import Collapser, Round, every_version
from admin_gui.builtin.database.key_changes.carry_log import CarryLog
from admin_gui.builtin.database.key_changes.moving import KeyChanges
from admin_gui.builtin.database.key_changes.paired_inserts import PairedInserts
from admin_gui.builtin.database.rows import row_writes
from admin_gui.builtin.database.rows.chosen_columns import ChosenColumns
from admin_gui.builtin.database.rows.planning import WritePlanner
from admin_gui.builtin.database.rows.row_writes import RowsRefused, RowWrite
from admin_gui.builtin.database.settings import DatabaseSettings
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.sdk import AbstractTarget
from admin_gui.sdk.errors import InvalidValue

#: So many slices keep their writes from the pass that does the DDL. Any more are planned twice.
_KEPT_PLANS = 100


class _Slice(NamedTuple):
    """Holds records or deletes of one file, few enough to be planned at once."""

    collapsed: CollapsedChanges
    #: All the changes that it is a part of.
    whole: CollapsedChanges
    is_of_deletes: bool
    #: Its writes, if they were planned ahead.
    planned: list[RowWrite] | None = None


class PreparedChanges(NamedTuple):
    """Holds the steps of some changes, for which the tables are ready."""

    steps: list[_Slice | SingleChange]
    #: The catalog's count when their writes were planned.
    widenings: int


class _CurrentTableFacts(NamedTuple):
    """Answers the collapser's questions from the tables as they are now."""

    planner_of: Callable[[DescribedFile], WritePlanner]
    paired_inserts: PairedInserts
    is_after_refusal: bool

    def may_replace_rows(self, file: DescribedFile) -> bool:
        """Tells whether a delete and an insert do as well as an update of the key."""
        # A foreign key may point at even a table of the target's making.
        return not self.is_after_refusal and self.planner_of(file).is_wholly_made()

    def has_only_source_columns(self, file: DescribedFile) -> bool:
        """Tells whether an update does as well as a delete and an insert."""
        return self.planner_of(file).has_only_source_columns()

    def is_overwritten(self, file: DescribedFile, key: Key) -> bool:
        """Tells whether a record has lost its row to another, and its delete is yet to come."""
        return self.paired_inserts.is_overwritten(file, key)


class ChangeApplier:
    """Writes changes within an open transaction. It calls `still_working` often."""

    def __init__(
        self,
        ownership: TableOwnership,
        settings: DatabaseSettings,
        target: AbstractTarget,
        carry_log: CarryLog,
        still_working: Callable[[], None],
    ) -> None:
        self._ownership = ownership
        self._catalog = ownership.catalog
        self._database = ownership.catalog.database
        self._settings = settings
        self._target = target
        self._chosen = ChosenColumns(settings.columns, target)
        self._carry_log = carry_log
        self._still_working = still_working
        self._paired_inserts = PairedInserts(ownership, target)
        self.key_changes = KeyChanges(self._planner, carry_log, self._paired_inserts, target)
        #: A file whose rows were refused gets a rank, by which its records or deletes come later.
        #: So the order that foreign keys ask for is learnt.
        self._ranks: dict[FileId, int] = {}
        self._next_rank = itertools.count(1)

    def _planner(self, file: DescribedFile) -> WritePlanner:
        self._still_working()
        return WritePlanner(self._ownership, self._settings, self._chosen, file, self._target.load)

    def end_batch(self) -> None:
        """Lets go of the records that no later change can ask for."""
        self.key_changes.end_batch()
        self._paired_inserts.end_batch()

    # Where DDL commits, it is all done before the first row is written.

    def prepare(self, changes: list[RecordChange]) -> PreparedChanges:
        """Makes the tables ready for the collapsed changes."""
        widenings = self._catalog.widenings
        steps = list(self._steps(changes, is_after_refusal=False))
        for number, step in enumerate(steps):
            if not isinstance(step, _Slice):
                self.prepare_every_version([step])
                continue
            lookups = self._catalog.spelling_lookups
            planned = self._planner(step.collapsed.file).writes(step.collapsed)
            # Spellings that were looked up may change with the steps before this one.
            if number < _KEPT_PLANS and lookups == self._catalog.spelling_lookups:
                steps[number] = step._replace(planned=planned)
        return PreparedChanges(steps, widenings)

    def prepare_every_version(self, changes: list[RecordChange]) -> None:
        """Makes the tables ready for the changes, however they are collapsed."""
        for versions in every_version(changes):
            for piece in (*versions.record_slices(), *versions.delete_slices()):
                self._planner(versions.file).writes(piece)
        if any(isinstance(change, Move | Reinsert) and change.carry_id for change in changes):
            self._carry_log.make_table()

    def apply_prepared(self, prepared: PreparedChanges) -> None:
        """Writes prepared changes. After a `RowsRefused` the transaction must be rolled back."""
        for step in prepared.steps:
            if isinstance(step, _Slice) and prepared.widenings != self._catalog.widenings:
                step = step._replace(planned=None)
            self._apply_step(step)
        self._finish()

    def apply_collapsed(
        self, changes: list[RecordChange], *, is_after_refusal: bool = False
    ) -> None:
        """Writes changes collapsed. After a `RowsRefused` the transaction must be rolled back."""
        for step in self._steps(changes, is_after_refusal):
            self._apply_step(step)
        self._finish()

    def apply(self, changes: list[RecordChange], *, is_after_refusal: bool = False) -> None:
        """Writes changes, and halves what is refused. It raises for one that is refused alone."""
        refusal = self._attempt(changes, is_after_refusal)
        if refusal is None:
            return
        if len(changes) == 1 and is_after_refusal:
            if refusal.is_about_values:
                raise InvalidValue(str(refusal)).about(*refusal.first_record)
            raise refusal
        self.learn_from(refusal)
        # A database keeps only so many savepoints. Releasing this one releases those within it.
        savepoint = self._database.connection.begin_nested()
        middle = len(changes) // 2
        for half in (changes[:middle], changes[middle:]):
            if half:
                self.apply(half, is_after_refusal=True)
        savepoint.commit()

    def learn_from(self, refusal: RowsRefused) -> None:
        """Changes the order of files so that the same refusal is less likely."""
        if refusal.file is None:
            return
        rank = next(self._next_rank)
        self._ranks[refusal.file] = -rank if refusal.is_of_deletes else rank

    def _attempt(self, changes: list[RecordChange], is_after_refusal: bool) -> RowsRefused | None:
        """Applies all of the changes, or none."""
        state = self.key_changes.state.copy()
        edit_counts = self._edit_counts()
        savepoint = self._database.connection.begin_nested()
        try:
            self.apply_collapsed(changes, is_after_refusal=is_after_refusal)
        except RowsRefused as refusal:
            with contextlib.suppress(RowsRefused):
                self._database.wait()
            try:
                savepoint.rollback()
            except self._database.errors:
                # The whole transaction is gone.
                raise self._database.failure(refusal) from None
            self.key_changes.state = state
            if edit_counts != self._edit_counts():
                self._ownership.forget()
            return refusal
        savepoint.commit()
        return None

    def _edit_counts(self) -> tuple[int, int]:
        """Returns numbers that grow with each change of a claim or a table."""
        return self._ownership.claims.edits, self._catalog.ddl_count

    def _steps(
        self, changes: list[RecordChange], is_after_refusal: bool
    ) -> Iterator[_Slice | SingleChange]:
        facts = _CurrentTableFacts(self._planner, self._paired_inserts, is_after_refusal)
        for next_round in Collapser(self._settings, facts).rounds(changes):
            yield from self._slices(next_round)
            yield from next_round.single_changes

    def _slices(self, one_round: Round) -> Iterator[_Slice]:
        files = sorted(one_round.files, key=self._rank)
        for collapsed in files:
            planner = self._planner(collapsed.file)
            planner.match_columns_of_replaced(collapsed)
            if planner.has_equal_keys(list(collapsed.lines)):
                name = collapsed.file.id.name
                raise RowsRefused(f"{name}: two keys of this batch are one in the table.")
            for piece in collapsed.record_slices():
                yield _Slice(piece, collapsed, is_of_deletes=False)
        for collapsed in reversed(files):
            for piece in collapsed.delete_slices():
                yield _Slice(piece, collapsed, is_of_deletes=True)

    def _rank(self, collapsed: CollapsedChanges) -> int:
        return self._ranks.get(collapsed.file.id, 0)

    def _apply_step(self, step: _Slice | SingleChange) -> None:
        if not isinstance(step, _Slice):
            self.key_changes.apply(step)
            return
        file = step.collapsed.file
        planner = self._planner(file)
        writes = step.planned
        if writes is None:
            writes = planner.writes(step.collapsed)
        with self._paired_inserts.watching(planner, step.collapsed):
            row_writes.run(
                self._database, writes, file.id, are_deletes=step.is_of_deletes, slice_of=step.whole
            )

    def _finish(self) -> None:
        self._database.wait()
        self._ownership.claims.save_postponed()
