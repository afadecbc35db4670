"""Finds the sources that a full journal pauses until the operator acts."""

from __future__ import annotations

from admin_gui.model.entries import Kind, folded
from admin_gui.model.readings import Reading
from admin_gui.model.status import FAILING, Status, WorkerState

#: A target in one of these states makes room in the journal without the operator's help.
_MAKING_ROOM = (WorkerState.STARTING, WorkerState.ACTIVE, WorkerState.LOADING, WorkerState.STOPPING)


def add_blockages(readings: list[Reading], status: Status) -> None:
    """Marks each such source, the target that fills the journal, and those that get nothing."""
    targets = [reading for reading in readings if reading.entry.kind == Kind.TARGET]
    for reading in readings:
        if reading.worker.state == WorkerState.PAUSED:
            _add_blockage(reading, targets, status)


def _add_blockage(source: Reading, targets: list[Reading], status: Status) -> None:
    readers = [target for target in targets if _reads(target, source)]
    holder_name = source.worker.holder
    if holder_name is not None:
        suspects = [each for each in targets if folded(each.entry.name) == folded(holder_name)]
    elif status.awaits_upgrade:
        suspects = readers  # an older adapter names the target only in its note
    else:
        return
    holders = [target for target in suspects if target.worker.state not in _MAKING_ROOM]
    if holders:
        holders[0].fills_journal = True
        way_on = _way_to_room(holders[0])
    elif suspects:
        return
    else:
        way_on = "Start a target that reads them, or raise Journal size."
    source.blockage = f"{source.worker.note} {way_on}"
    for target in readers:
        target.blocked_sources.append(source.entry.name)


def _reads(target: Reading, source: Reading) -> bool:
    return folded(target.entry.attribute("source")) in ("", folded(source.entry.name))


def _way_to_room(holder: Reading) -> str:
    if holder.worker.state in FAILING:
        step = "Mend"
    elif holder.worker.state == WorkerState.DISABLED:
        step = "Enable and start"
    else:
        step = "Start"
    return f"{step} {holder.entry.name}, remove it, or raise Journal size."
