"""Notices when a target needs a load, and when it no longer does."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import load_state
from admin_gui.adapter.loads.load_state import EarlierState, Given, LoadOrder, LoadState, Task
from admin_gui.model.loads import LoadNeed, NeedCause

if TYPE_CHECKING:
    from admin_gui.adapter.loads.changes import SelectedFiles

_ANY = frozenset(NeedCause)
#: Only a reload that has emptied a file meets these.
MET_BY_EMPTYING = (NeedCause.MISSED_DELETES, NeedCause.FORMER_NAME)
#: The causes that concern what a target holds under a file's present name.
OF_PRESENT_NAME = _ANY - {NeedCause.FORMER_NAME}
_MISSED_DELETES = (
    "It may hold records that the source has deleted, and a reload cannot tell which. "
    "Delete them yourself and choose Changes Only, or have the source send a refresh."
)


def add(state: LoadState, need: LoadNeed) -> None:
    """Adds a need, or its files to an earlier one with the same reason."""
    state.earlier = None
    state.needs = _merged([*state.needs, need])


def remove(
    state: LoadState, files: Collection[str] | None, causes: Collection[NeedCause] = _ANY
) -> None:
    """Ends the needs of some files, or of all."""
    _keep_only(state, _without(state.needs, files, causes))


def begin_load(state: LoadState, files: Collection[str] | None) -> None:
    """Ends the needs of some files, or of all. One for missed deletes stays until they are made."""
    doubted = [need for need in state.needs if need.may_lack_deletes]
    remove(state, files, OF_PRESENT_NAME)
    state.uncleared_names = []
    if not (state.given and state.given.mirrors):
        return
    for need in doubted:
        loaded = tuple(file for file in need.files if files is None or file in files)
        if loaded:
            add(
                state,
                LoadNeed(NeedCause.MISSED_DELETES, _MISSED_DELETES, loaded, may_lack_deletes=True),
            )


def end_load(state: LoadState, loaded_files: Collection[str], emptied_files: list[str]) -> None:
    """Ends the needs that stay until a load is done, as far as it has met them."""
    kept = []
    for need in state.needs:
        if need.former_name in state.uncleared_names:
            kept.append(need)
        elif need.is_of_earlier_destination:
            kept += _without([need], loaded_files)
        else:
            kept += _without([need], emptied_files, MET_BY_EMPTYING)
    _keep_only(state, kept)


def follow_settings(state: LoadState, journal: Journal, given: Given, position: int) -> None:
    """Takes in that a target goes on from a position with these settings."""
    old = state.given
    if old and not given.mask_key_digest and any(row.is_mask for row in given.choices.mappings):
        # The key is missing, and the next one must be compared with the last.
        given = replace(given, mask_key_digest=old.mask_key_digest)
    state.given = replace(given, changed_since_upgrade=())
    if old is None and given.changed_since_upgrade:
        reason = f"{', '.join(given.changed_since_upgrade)} changed."
        add(state, LoadNeed(NeedCause.DESTINATION, reason, ()))
    if old is None or given.is_like(old):
        return
    # Only a change needs these, and `status` is quicker without them.
    from admin_gui.adapter.loads.changes import consequences

    if state.earlier is None or state.earlier.position != position:
        state.earlier = EarlierState(old, position, state.needs, state.dropped_files)
    earlier = state.earlier
    state.needs = earlier.needs
    state.dropped_files = earlier.dropped_files
    if given.is_like(earlier.given) or position == 0:
        return
    found = consequences(journal, earlier.given, given, earlier.dropped_files)
    state.needs = _merged([*earlier.needs, *found.needs])
    former_names = {need.former_name for need in found.needs if need.former_name}
    state.former_names = sorted(former_names.union(state.former_names))
    dropped = dict.fromkeys(sorted(found.dropped_files), time.time()) | earlier.dropped_files
    state.dropped_files = {
        file: at for file, at in dropped.items() if file not in found.given_files
    }


def unmet(state: LoadState, journal: Journal, target: Member) -> list[LoadNeed]:
    """Returns the needs of the files that a target is given, but for those of an ordered load."""
    found = state.needs
    for order in state.orders:
        if order.task != Task.LOAD_FILES:
            continue
        found = _without(found, order.files, MET_BY_EMPTYING)
        if not has_durable_part(order, journal, target):
            found = _without(found, order.files)
    if not found or state.given is None:
        return found
    if not state.given.mirrors:  # its history begins where the operator has had it begin
        found = _without(found, None, [NeedCause.MISSED_EVENTS])
    selected = selected_files(journal, state.given)
    found = [need for need in found if not selected.gives_as(need.former_name)]
    not_given = selected.known.files.keys() - selected.parts.keys()
    not_given |= {file for need in found for file in need.files if file in state.dropped_files}
    return _without(found, not_given)


def selected_files(journal: Journal, given: Given) -> SelectedFiles:
    """Returns the known files that these settings give a target."""
    from admin_gui.adapter.loads.changes import SelectedFiles

    return SelectedFiles(journal, given)


def former_names(journal: Journal, target: Member, file: str) -> list[str]:
    """Returns the names, now given to no file, under which a target holds a file's records."""
    state = load_state.read(journal, target)
    names = [need.former_name for need in state.needs if need.former_name and file in need.files]
    if not names or state.given is None:
        return []
    selected = selected_files(journal, state.given)
    return [name for name in names if not selected.gives_as(name)]


def listed_names(journal: Journal, target: Member, source_name: str) -> list[str]:
    """Returns the names under which loads and Verify Data list one of a source's files."""
    given = load_state.read(journal, target).given
    if given is None or not given.choices.mappings:
        return [source_name]
    return selected_files(journal, given).listed_names(source_name) or [source_name]


def has_durable_part(order: LoadOrder, journal: Journal, target: Member) -> bool:
    """Tells whether an order goes on where it was. If not, it begins with the settings of then."""
    if order.attempt is None or journal.counter(target, Slot.LOAD_ATTEMPT) != order.attempt.number:
        return False
    return journal.counter(target, Slot.LOAD_STEPS_DURABLE) > 0


def note_proved_equal(
    journal: Journal,
    target: Member,
    files: Collection[str],
    doubtful_files: Collection[str],
    earlier_needs: Collection[LoadNeed],
) -> None:
    """Takes in that a target's records of these files have been found equal to the kept ones.

    Of `doubtful_files` it may hold more records. Only the needs from before the comparison end.
    """
    certain_files = [file for file in files if file not in doubtful_files]
    with load_state.changing(journal, target) as state:
        kept = []
        for need in state.needs:
            is_unproved = need.cause in (NeedCause.BROKEN_FILE, NeedCause.FORMER_NAME)
            if is_unproved or need not in earlier_needs:
                kept.append(need)
            elif need.may_lack_deletes:
                kept += _without([need], certain_files)
            else:
                kept += _without([need], files)
        _keep_only(state, kept)
        forget_remarks(state, files)


def forget_remarks(state: LoadState, files: Iterable[str]) -> None:
    """Forgets that these files have had changes only, or have rows left over."""
    for file in files:
        state.changes_only_files.pop(file, None)
        state.left_over.pop(file, None)
        if file in state.uncounted_files:
            state.uncounted_files.remove(file)


def _keep_only(state: LoadState, needs: list[LoadNeed]) -> None:
    """Replaces the needs. Once they differ, undoing a change of settings no longer restores any."""
    if needs != state.needs:
        state.earlier = None
        state.needs = needs


def _without(
    needs: Iterable[LoadNeed], files: Collection[str] | None, causes: Collection[NeedCause] = _ANY
) -> list[LoadNeed]:
    kept = []
    for need in needs:
        if need.cause not in causes:
            kept.append(need)
        elif files is not None:
            others = tuple(file for file in need.files if file not in files)
            if others or not need.files:
                kept.append(replace(need, files=others))
    return kept


def _merged(needs: Iterable[LoadNeed]) -> list[LoadNeed]:
    by_reason: dict[str, LoadNeed] = {}
    for need in needs:
        same = by_reason.get(need.reason, need)
        files: tuple[str, ...] = ()
        if same.files and need.files:
            files = tuple(dict.fromkeys([*same.files, *need.files]))
        may_lack_deletes = same.may_lack_deletes or need.may_lack_deletes
        by_reason[need.reason] = replace(need, files=files, may_lack_deletes=may_lack_deletes)
    return list(by_reason.values())
