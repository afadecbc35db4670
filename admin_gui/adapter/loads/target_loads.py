"""A running target's side of its loads: what it is to do next, and what it tells of its data."""

from __future__ import annotations

import math

from msgspec.structs import replace

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.shared_counters import FlushMark, Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import load_state, marks, needs, orders
from admin_gui.adapter.loads.load_state import Given, LoadOrder, LoadState, Task
from admin_gui.adapter.loads.marks import NO_LOAD, LoadMark
from admin_gui.adapter.search import delivery_log
from admin_gui.adapter.search.delivery_log import SpanKind
from admin_gui.adapter.workers import positions
from admin_gui.adapter.workers.messages import TargetJob
from admin_gui.adapter.workers.worker_base import log
from admin_gui.model.loads import LoadNeed, NeedCause
from admin_gui.sdk.errors import Permanent, SettingNeeded
from admin_gui.sdk.event_format import Line
from admin_gui.sdk.load import LoadKind


class TargetLoads:
    """Keeps one target's `LoadState` for its worker."""

    def __init__(self, journal: Journal, job: TargetJob, counters: memoryview) -> None:
        self._journal = journal
        self._target = job.member
        self._counters = counters
        self._given = job.given
        self._only_order = job.only_order
        #: The order that is being carried out.
        self.order: LoadOrder | None = None
        #: The position at which a postponed order is due.
        self.next_due = math.inf
        #: The files of which the target may lack records.
        self.lacking_files: set[str] = set()

    # The start

    def resume(self, stored_text: str | None, *, stores_position: bool) -> tuple[int, LoadMark]:
        """Returns where the target goes on, and how far its loads have come."""
        try:
            position = self._position(stored_text, stores_position)
        except positions.UntrustedPosition:
            with load_state.changing(self._journal, self._target) as state:
                state.has_lost_position = True
            raise
        mark = self._mark(stored_text, stores_position)
        forget_proof_unless_like(self._journal, self._target, self._given)
        with load_state.changing(self._journal, self._target) as state:
            state.has_lost_position = False
            state.accepts_new_store = False
            needs.follow_settings(state, self._journal, self._given, position)
            if positions.is_beginning(self._journal, self._target, position):
                needs.remove(state, None, [NeedCause.REPORTED])  # it is about to get every event
            if stores_position and mark < state.finished:
                files = tuple(needs.selected_files(self._journal, self._given).parts)
                reason = "Its data is from before its last load. Is that from a backup?"
                needs.add(
                    state, LoadNeed(NeedCause.MISSED_EVENTS, reason, files, may_lack_deletes=True)
                )
                state.finished = mark
        self._refuse_other_mask_key()
        self.read_lacking_files()
        return position, mark

    def _refuse_other_mask_key(self) -> None:
        state = load_state.read(self._journal, self._target)
        if all(need.cause != NeedCause.MASK_KEY for need in state.needs):
            return
        for need in needs.unmet(state, self._journal, self._target):
            if need.cause == NeedCause.MASK_KEY:
                raise SettingNeeded(
                    f"{need.text} The same value would get another mask than it has had. "
                    "Enter the earlier key again, or reload the target."
                )

    def _position(self, stored_text: str | None, stores_position: bool) -> int:
        journal = self._journal
        target = self._target
        counters = self._counters

        def resume() -> int:
            return positions.resume(
                journal, target, counters, stored_text, stores_position=stores_position
            )

        try:
            return resume()
        except positions.UntrustedPosition:
            state = load_state.read(journal, target)
            # Another target's position means another's data. Only choosing a position accepts that.
            is_own = not stored_text or positions.is_own(journal, target, stored_text)
            if not state.accepts_new_store or not is_own:
                raise
        counters[Slot.FLUSHED] = FlushMark.CHOSEN
        counters[Slot.HAS_CREATES] = False
        with load_state.changing(journal, target) as state:
            state.finished = NO_LOAD
            if not stored_text:
                _rule_out_same_data(state)
        try:
            return resume()
        except positions.UntrustedPosition:
            if not (self._given.mirrors and any(each.is_of_all_files for each in state.orders)):
                raise
        # The reload makes up for every event, so any position will do.
        with journal.transaction():
            old = min(counters[Slot.POSITION], journal.head)
            delivery_log.note_jump(journal, target, SpanKind.MOVED_PAST, old, journal.head)
            counters[Slot.POSITION] = journal.head
            counters[Slot.JOURNAL_STAMP] = journal.stamp
        return resume()

    def _mark(self, stored_text: str | None, stores_position: bool) -> LoadMark:
        counters = self._counters
        if not stores_position:
            return LoadMark(counters[Slot.LOAD_ATTEMPT], counters[Slot.LOAD_STEPS_DURABLE])
        if positions.number_of(self._journal, self._target, stored_text) is None:
            return NO_LOAD
        return marks.split((stored_text or "").strip())[1]

    # Orders

    def next_order(self, position: int) -> LoadOrder | None:
        """Returns the order that is to be carried out now, if there is one."""
        # The journal's lock makes it wait for an order that is announced, but not yet committed.
        with load_state.changing(self._journal, self._target) as state:
            waiting = [order for order in state.orders if self._only_order in (None, order.number)]
            has_other_begun = any(each.attempt for each in state.orders if each not in waiting)
            if self._only_order and has_other_begun:
                raise Permanent("It has an unfinished load, which comes first.")
        postponed = [order.due_at for order in waiting if order.due_at > position]
        self.next_due = min(postponed, default=math.inf)
        return next(iter(orders.due(state, position, self._only_order)), None)

    def awaits_load_of_all(self) -> bool:
        """Tells whether the target is still to get the records of the events that are gone."""
        state = load_state.read(self._journal, self._target)
        return any(order.is_of_all_files for order in state.orders)

    # What the target holds

    def read_lacking_files(self) -> None:
        """Renews `lacking_files`."""
        state = load_state.read(self._journal, self._target)
        needed = {file for need in state.needs for file in need.files}
        self.lacking_files = needed | state.changes_only_files.keys()

    def is_former_name(self, given_name: str) -> bool:
        """Tells whether the mapping has taken a name from a file, and given it to no other."""
        if given_name not in load_state.read(self._journal, self._target).former_names:
            return False
        return not needs.selected_files(self._journal, self._given).gives_as(given_name)

    def note_gone(self, file_name: str, reason: str) -> None:
        """Takes in the target's word that what it had written of a file is gone."""
        if self._is_about_to_load(file_name):
            return
        log.warning("%s: %s", file_name, reason)
        with load_state.changing(self._journal, self._target) as state:
            needs.add(state, LoadNeed(NeedCause.REPORTED, str(reason), (file_name,)))
        self.lacking_files.add(file_name)

    def _is_about_to_load(self, file_name: str) -> bool:
        """Tells whether the present load has yet to make any record of a file durable."""
        order = self.order
        if order is None or order.attempt is None or order.task != Task.LOAD_FILES:
            return False
        first_step = order.attempt.first_record_steps.get(file_name)
        return first_step is not None and self._counters[Slot.LOAD_STEPS_DURABLE] <= first_step

    def note_left_over(self, file_name: str, count: int | None) -> None:
        """Takes in the target's count of the old records that a reload has not met."""
        if self.order is None or self.order.kind != LoadKind.RELOAD:
            return
        with load_state.changing(self._journal, self._target) as state:
            state.left_over.pop(file_name, None)
            if count is None and file_name not in state.uncounted_files:
                state.uncounted_files.append(file_name)
            if count:
                state.left_over[file_name] = int(count)

    def note_uncleared_name(self, former_name: str) -> None:
        """Takes in the target's word that a reload has left records under a former name."""
        with load_state.changing(self._journal, self._target) as state:
            if former_name not in state.uncleared_names:
                state.uncleared_names.append(former_name)

    def note_refresh(self, file_name: str) -> None:
        """Takes in a source's own `refresh`, after which the target gets all of that file."""
        if file_name not in self.lacking_files:
            return
        parts = needs.selected_files(self._journal, self._given).parts.get(file_name, ())
        if len(parts) != 1 or "populate" in self._given.choices.refused:
            return
        with load_state.changing(self._journal, self._target) as state:
            needs.remove(state, [file_name], needs.OF_PRESENT_NAME)
            state.changes_only_files.pop(file_name, None)
        self.lacking_files.discard(file_name)


def _rule_out_same_data(state: LoadState) -> None:
    """Takes in that a new destination has proved empty, so that its data was not moved there."""
    for index, need in enumerate(state.needs):
        if need.cause == NeedCause.DESTINATION:
            state.needs[index] = LoadNeed(NeedCause.MISSED_EVENTS, need.reason, need.files)
        elif need.cause == NeedCause.FORMER_NAME:
            state.needs[index] = replace(need, is_of_earlier_destination=True)


def forget_proof_unless_like(journal: Journal, target: Member, given: Given) -> None:
    """Ends what Verify has proved of a target, if it goes on with other settings than it had."""
    old = load_state.read(journal, target).given
    if old and not given.is_like(old):
        # Only a change needs it, and a worker starts sooner without it.
        from admin_gui.adapter.verification.results import forget_proof

        forget_proof(journal, target)


def gap_command(source: Member) -> Line:
    """Logs that some of a source's events are gone, and returns the command that says so."""
    count = f"{source.trimmed:,}"
    log.warning("%s earlier events of %s are no longer in the journal.", count, source.name)
    return Line("command", command="gap", value=str(source.trimmed))
