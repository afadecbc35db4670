"""Ranks sources and targets by how much they need the operator."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum

from admin_gui.gui.app.concerns import gravest_concern
from admin_gui.model.readings import Reading
from admin_gui.model.status import FAILING, WorkerState

#: A lag above this stands out among the figures. It is a trouble only from `alertLag` on.
WORRYING_LAG_SECONDS = 10


class Urgency(IntEnum):
    """How much a source or target needs the operator. A failure ranks above the pause it causes."""

    DISABLED = 0
    NONE = 1
    STOPPED = 2
    WARNING = 3
    LAGGING = 4
    PAUSED = 5
    CONCERN = 6
    WRONG_DATA = 7
    BLOCKED = 8
    FAILING = 9


def urgency(reading: Reading) -> Urgency:
    """Returns the rank of the worst that is true of a source or target."""
    state = reading.worker.state
    if state == WorkerState.DISABLED:
        return Urgency.DISABLED
    if state in FAILING:
        return Urgency.FAILING
    if reading.blockage:
        return Urgency.BLOCKED
    if gravest_concern(reading):
        return Urgency.WRONG_DATA if reading.failure else Urgency.CONCERN
    if state == WorkerState.PAUSED:
        return Urgency.PAUSED
    if state == WorkerState.STOPPED:
        return Urgency.STOPPED
    if reading.is_lagging:
        return Urgency.LAGGING
    if reading.has_warning or reading.restart_cause:
        return Urgency.WARNING
    return Urgency.NONE


def is_behind(reading: Reading) -> bool:
    """Tells whether a target is further behind than is usual."""
    return reading.is_lagging or reading.lag_seconds > WORRYING_LAG_SECONDS


def is_troubled(reading: Reading) -> bool:
    """Tells whether a source or target waits for a remedy."""
    return urgency(reading) >= Urgency.CONCERN


def worst_first(readings: Iterable[Reading]) -> list[Reading]:
    """Sorts by urgency. Equals keep their order, so that nothing jumps as figures change."""
    return sorted(readings, key=urgency, reverse=True)
