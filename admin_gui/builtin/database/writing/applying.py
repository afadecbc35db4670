"""Applies changes to the tables: collapsed, and where a table refuses that, nearer and nearer the source's order."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from admin_gui.builtin.database.changes.change_types import FileId, RecordChange, SourceFile
from admin_gui.builtin.database.changes.collapsed_changes import CollapsedChanges
from admin_gui.builtin.database.changes.collapsing import (
    Collapser,
    Round,
    SingleChange,
    every_version,
)
from admin_gui.builtin.database.key_changes.moving import KeyChanges, forget_overwritten
from admin_gui.builtin.database.rows import row_writes
from admin_gui.builtin.database.rows.chosen_columns import ChosenColumns
from admin_gui.builtin.database.rows.planning import WritePlanner
from admin_gui.builtin.database.rows.row_writes import RowsRefused, RowWrite
from admin_gui.builtin.database.settings import DatabaseSettings
from admin_gui.builtin.database.tables.table_ownership import TableOwnership

#: The slices whose writes are kept from the pass that does the DDL. Any more are planned twice.
_KEPT_PLANS = 100


class _Slice(NamedTuple):
    """Records or deletes of one file, few enough to be planned at once."""

    part: CollapsedChanges
    is_of_deletes: bool
    #: Its writes, if they were planned ahead.
    planned: list[RowWrite] | None = None


class Prepared(NamedTuple):
    """The steps of some changes, for which the tables are ready."""

    steps: list[_Slice | SingleChange]
    #: The catalog's count when their writes were planned.
    widenings: int


class ChangeApplier:
    """`beat` is called often during long work."""

    def __init__(
        self,
        ownership: TableOwnership,
        settings: DatabaseSettings,
        chosen: ChosenColumns,
        beat: Callable[[], None],
    ) -> None:
        self._ownership = ownership
        self._catalog = ownership.catalog
        self._database = ownership.catalog.database
        self._settings = settings
        self._chosen = chosen
        self._beat = beat
        self.key_changes = KeyChanges(self._planner)
        #: Files whose rows were refused get a rank, by which their records come later or their deletes do.
        #: So the order that foreign keys ask for is learnt.
        self._ranks: dict[FileId, int] = {}
        self._refusals = itertools.count(1)

    def _planner(self, file: SourceFile) -> WritePlanner:
        self._beat()
        return WritePlanner(self._ownership, self._settings, self._chosen, file)

    # Where DDL commits, it is all done before the first row is written.

    def prepare(self, changes: list[RecordChange]) -> Prepared:
        """Makes the tables ready for the collapsed changes."""
        widenings = self._catalog.widenings
        steps = list(self._steps(changes, is_after_refusal=False))
        for number, step in enumerate(steps):
            if not isinstance(step, _Slice):
                self.prepare_every_version([step])
                continue
            planned = self._planner(step.part.file).writes(step.part)
            if number < _KEPT_PLANS:
                steps[number] = step._replace(planned=planned)
        return Prepared(steps, widenings)

    def prepare_every_version(self, changes: list[RecordChange]) -> None:
        """Makes the tables ready for the changes, however they are collapsed."""
        for part in every_version(changes):
            for piece in (*part.record_slices(), *part.delete_slices()):
                self._planner(part.file).writes(piece)

    def apply_prepared(self, prepared: Prepared) -> None:
        """Raises `Refusal`, after which the transaction must be rolled back."""
        for step in prepared.steps:
            if isinstance(step, _Slice) and prepared.widenings != self._catalog.widenings:
                step = step._replace(planned=None)
            self._make(step)
        self._finish()

    def apply_collapsed(
        self, changes: list[RecordChange], *, is_after_refusal: bool = False
    ) -> None:
        """Raises `Refusal`, after which the transaction must be rolled back."""
        for step in self._steps(changes, is_after_refusal):
            self._make(step)
        self._finish()

    def apply(self, changes: list[RecordChange], *, is_after_refusal: bool = False) -> None:
        """Halves what is refused. Raises `Refusal` for the first change that a table does not take even alone."""
        refusal = self._attempt(changes, is_after_refusal)
        if refusal is None:
            return
        if len(changes) == 1 and is_after_refusal:
            raise refusal
        self.learn_from(refusal)
        # Releasing this one releases those that refusals have left within it, of which a database keeps only so many.
        savepoint = self._database.connection.begin_nested()
        middle = len(changes) // 2
        for half in filter(None, (changes[:middle], changes[middle:])):
            self.apply(half, is_after_refusal=True)
        savepoint.commit()

    def learn_from(self, refusal: RowsRefused) -> None:
        """Changes the order of files so that the same refusal is less likely."""
        if refusal.file:
            rank = next(self._refusals)
            self._ranks[refusal.file] = -rank if refusal.is_of_deletes else rank

    def _attempt(self, changes: list[RecordChange], is_after_refusal: bool) -> RowsRefused | None:
        """Applies all of the changes, or none."""
        held = self.key_changes.held.copy()
        edits = (self._ownership.bookkeeping.edits, self._catalog.widenings)
        savepoint = self._database.connection.begin_nested()
        try:
            self.apply_collapsed(changes, is_after_refusal=is_after_refusal)
        except RowsRefused as refusal:
            with contextlib.suppress(RowsRefused):
                self._wait()
            try:
                savepoint.rollback()
            except self._database.errors:
                raise self._database.failure(
                    refusal, "write to"
                ) from None  # the whole transaction is gone
            self.key_changes.held = held
            if edits != (self._ownership.bookkeeping.edits, self._catalog.widenings):
                self._ownership.forget()
            return refusal
        savepoint.commit()
        return None

    def _steps(
        self, changes: list[RecordChange], is_after_refusal: bool
    ) -> Iterator[_Slice | SingleChange]:
        def may_replace_rows(file: SourceFile) -> bool:
            # A foreign key may point at even a table of the target's making.
            return not is_after_refusal and self._planner(file).is_wholly_made()

        def has_only_source_columns(file: SourceFile) -> bool:
            return self._planner(file).has_only_source_columns()

        for each in Collapser(self._settings, may_replace_rows, has_only_source_columns).rounds(
            changes
        ):
            yield from self._slices(each)
            yield from each.single_changes

    def _slices(self, collapsed: Round) -> Iterator[_Slice]:
        parts = sorted(collapsed.parts, key=lambda part: self._ranks.get(part.file.id, 0))
        for part in parts:
            planner = self._planner(part.file)
            planner.find_columns_of_replaced(part)
            if planner.has_equal_keys(list(part.lines)):
                raise RowsRefused(
                    f"{part.file.id.name}: two keys of this batch are one in the table."
                )
            for piece in part.record_slices():
                yield _Slice(piece, is_of_deletes=False)
        for part in reversed(parts):
            for piece in part.delete_slices():
                yield _Slice(piece, is_of_deletes=True)

    def _make(self, step: _Slice | SingleChange) -> None:
        if not isinstance(step, _Slice):
            self.key_changes.make(step)
            return
        planner = self._planner(step.part.file)
        planned = planner.writes(step.part) if step.planned is None else step.planned
        forget_overwritten(planner, step.part)
        row_writes.run(self._database, planned, step.part.file.id, are_deletes=step.is_of_deletes)

    def _finish(self) -> None:
        self._wait()
        self._ownership.bookkeeping.save_postponed()

    def _wait(self) -> None:
        """Waits for the writes in the background, and raises for them."""
        _ = self._database.connection
