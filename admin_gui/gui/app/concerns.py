"""Names what keeps a target from holding all that it should, alike in every part of the window."""

from __future__ import annotations

from enum import StrEnum

from admin_gui.model.entries import Kind
from admin_gui.model.readings import Reading
from admin_gui.model.status import WorkerState

#: These states would let a source or target look well, so a concern takes their place.
_WELL_STATES = ("", WorkerState.ACTIVE, WorkerState.ENDED)
#: The word for a target that is Active, but further behind than `alertLag` allows.
LAGGING = "Lagging"


class Concern(StrEnum):
    """What is amiss with a target's data, the gravest first. The values are the badges' words."""

    NEEDS_LOAD = "Needs a load"
    DIFFERS = "Data differs"
    LEFT_OVER = "Rows left over"
    SET_ASIDE = "Set aside"
    PARTLY_LOADED = "Partly loaded"


def concerns_of(reading: Reading | None) -> dict[Concern, str]:
    """Returns each concern about a source or target with its explanation, the gravest first."""
    if reading is None or reading.worker.state == WorkerState.DISABLED:
        return {}
    holdings = reading.holdings
    found = {}
    if holdings.needs_load:
        found[Concern.NEEDS_LOAD] = holdings.failure
    if reading.verification.failure:
        found[Concern.DIFFERS] = reading.verification.failure
    if holdings.left_over and not holdings.needs_load:
        found[Concern.LEFT_OVER] = holdings.failure
    if reading.set_aside:
        found[Concern.SET_ASIDE] = reading.set_aside.text(Kind(reading.entry.kind))
    if holdings.is_partly_loaded:
        found[Concern.PARTLY_LOADED] = holdings.why
    return found


def gravest_concern(reading: Reading | None) -> Concern | None:
    """Returns the concern that is to be dealt with first, if there is any."""
    return next(iter(concerns_of(reading)), None)


def state_or_concern(state: str, reading: Reading | None) -> str:
    """Returns the word for a source or target: its state, unless that would hide a trouble."""
    if state not in _WELL_STATES:
        return state
    concern = gravest_concern(reading)
    if concern:
        return concern
    if state == WorkerState.ACTIVE and reading and reading.is_lagging:
        return LAGGING
    return state
