"""Tells how far a target's load has come, and whether it needs one."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import dropwhile

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.shared_counters import RATES, Slot, read
from admin_gui.adapter.journal.store import Journal, journal_path
from admin_gui.adapter.loads import load_state, needs
from admin_gui.adapter.loads.given import given_of
from admin_gui.adapter.loads.load_state import LoadOrder, LoadState
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.entries import Entry, Kind, folded
from admin_gui.model.loads import FileProgress, Holdings, LoadProgress, file_list
from admin_gui.model.readings import Reading
from admin_gui.model.status import WorkerState
from admin_gui.sdk.errors import AdminError

#: The time that is left follows from the pace of so many seconds.
_PACE_SECONDS = 20


def add_holdings(loaded: LoadedEnvironment, readings: Mapping[str, Reading]) -> None:
    """Fills in the holdings of each enabled target. Raises `AdminError` over the journal."""
    if not journal_path(loaded.folder).exists():
        return
    with Journal(loaded.folder) as journal:
        members = {folded(member.name): member for member in journal.members(Kind.TARGET)}
        for entry in loaded.environment.entries(Kind.TARGET):
            reading = readings[entry.name]
            target = members.get(folded(entry.name))
            if target and reading.worker.state != WorkerState.DISABLED:
                is_loading = reading.worker.state == WorkerState.LOADING
                reading.holdings = _holdings(loaded, entry, journal, target, is_loading)


def state_as_saved(
    loaded: LoadedEnvironment, entry: Entry, journal: Journal, target: Member
) -> LoadState:
    """Returns a target's state as it would be after a start with its saved settings."""
    state = load_state.read(journal, target)
    if loaded.view.type_of(entry) is None:
        return state
    try:
        given = given_of(loaded, entry, journal, target)
    except AdminError:
        return state  # Problems names a properties file that cannot be read
    needs.follow_settings(state, journal, given, journal.position(target))
    return state


def _holdings(
    loaded: LoadedEnvironment, entry: Entry, journal: Journal, target: Member, is_loading: bool
) -> Holdings:
    state = state_as_saved(loaded, entry, journal, target)
    mirrors = state.given is not None and state.given.mirrors
    load = None
    if state.orders:
        load = _progress(state.orders[0], read(journal.counters_path(target)), is_loading)
    return Holdings(
        mirrors,
        load,
        needs.unmet(state, journal, target),
        list(_remarks(state, mirrors)),
        state.left_over,
    )


def _remarks(state: LoadState, mirrors: bool) -> Iterator[str]:
    for day, files in _by_day(state.changes_only_files).items():
        yield f"Changes only since {day} ({file_list(files)})."
    if mirrors:
        for day, files in _by_day(state.dropped_files).items():
            yield f"Not kept up to date since {day}: {file_list(files)}."


def _by_day(times: Mapping[str, float]) -> dict[str, list[str]]:
    files: dict[str, list[str]] = {}
    for file, moment in times.items():
        files.setdefault(time.strftime("%Y-%m-%d", time.localtime(moment)), []).append(file)
    return files


def _progress(order: LoadOrder, counters: Sequence[int], is_loading: bool) -> LoadProgress:
    attempt = order.attempt
    if attempt is None or counters[Slot.LOAD_ATTEMPT] != attempt.number:
        return LoadProgress(order.kind, has_begun=is_loading)
    steps = counters[Slot.LOAD_STEPS_TAKEN if is_loading else Slot.LOAD_STEPS_DURABLE]
    files = []
    for file, first_step in attempt.first_record_steps.items():
        total = attempt.totals[file]
        files.append(FileProgress(file, min(total, max(0, steps - first_step)), total))
    records_left = sum(file.total - file.done for file in files)
    rates = _rates_since(attempt.began, counters[RATES])
    seconds_left = None
    if is_loading and any(rates):
        seconds_left = records_left * len(rates) / sum(rates)
    return LoadProgress(order.kind, files, has_begun=True, seconds_left=seconds_left)


def _rates_since(began: float, rates: Sequence[int]) -> list[int]:
    """Returns the rates of the latest seconds that a load has filled from beginning to end."""
    seconds = min(int(time.time() - began), _PACE_SECONDS)
    if seconds < 1:
        return []
    busy = list(dropwhile(lambda rate: not rate, rates[-seconds:]))
    return busy[1:]
