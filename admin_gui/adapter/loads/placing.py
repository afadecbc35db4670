"""What it means for a target's contents that it is given a place in the journal."""

from __future__ import annotations

from admin_gui.adapter.journal import known_names
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import load_state, needs, orders
from admin_gui.adapter.loads.load_state import LoadOrder, LoadState, Task
from admin_gui.adapter.loads.marks import NO_LOAD
from admin_gui.adapter.workers.positions import is_beginning
from admin_gui.model.loads import LoadNeed, NeedCause
from admin_gui.sdk.load import LoadKind
from admin_gui.sdk.reader import Resume


def note_first_place(journal: Journal, target: Member, where: Resume) -> None:
    """Has a new target get the records of the events before its place, or need them."""
    with load_state.changing(journal, target) as state:
        state.needs = []
        if is_beginning(journal, target, journal.position(target)):
            return
        if where == Resume.NOW:
            _add_missed(state, journal, target, "It began without the earlier events.")
            return
        orders.add(state, LoadOrder(LoadKind.FIRST, Task.LOAD_FILES))
    orders.announce(journal, target)


def note_chosen_place(journal: Journal, target: Member, where: Resume, position: int) -> None:
    """Takes in that the operator is about to move a target to a position."""
    old = journal.position(target)
    with load_state.changing(journal, target) as state:
        is_lost = state.has_lost_position
        is_lost = is_lost or journal.counter(target, Slot.JOURNAL_STAMP) != journal.stamp
        state.has_lost_position = False
        state.finished = NO_LOAD
        has_given_up_load = where == Resume.NOW and bool(orders.withdraw_loads(state))
        passes_events = position > old and journal.lag(target, old).events > 0
        if is_beginning(journal, target, position):
            orders.withdraw_loads(state)
            _start_afresh(state)
        elif is_lost:
            _add_missed(state, journal, target, "It had lost its position.", has_records=True)
        elif passes_events or has_given_up_load:
            _add_missed(state, journal, target, "It was moved past events.", has_records=old > 0)


def _start_afresh(state: LoadState) -> None:
    """Forgets all that a target has lacked, since it is about to get every event again."""
    needs.remove(state, None)
    state.earlier = None
    state.changes_only_files = {}


def _add_missed(
    state: LoadState, journal: Journal, target: Member, reason: str, *, has_records: bool = False
) -> None:
    owners = [known_names.owner_name(source) for source in journal.sources_of(target)]
    files = tuple(known_names.read(journal.folder, owners).files)
    needs.add(state, LoadNeed(NeedCause.MISSED_EVENTS, reason, files, may_lack_deletes=has_records))
