"""The part of a run state that changes with every event, in a form that is cheap to send."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import asdict, replace

from admin_gui.model.readings import OPERATIONS, Reading
from admin_gui.model.run_state import RunState


class Figures(msgspec.Struct, array_like=True):
    """Holds the fields of a `Reading` that have these names."""

    #: In the order of `OPERATIONS`.
    counts: list[int]
    rates: Sequence[int]
    lag_events: int
    lag_seconds: float
    progress: float | None
    open_transactions: dict[str, int]
    journal_seconds: float | None

    @classmethod
    def of(cls, reading: Reading) -> Figures:
        """Returns a reading's figures."""
        return cls(
            [reading.counts.get(operation, 0) for operation in OPERATIONS],
            reading.rates,
            reading.lag_events,
            reading.lag_seconds,
            reading.progress,
            reading.open_transactions,
            reading.journal_seconds,
        )

    def put_into(self, reading: Reading) -> Reading:
        """Returns a reading with these figures in place of its own."""
        fields = asdict(self)
        fields["counts"] = dict(zip(OPERATIONS, self.counts, strict=False))
        return replace(reading, **fields)


def changed_figures(earlier: RunState, later: RunState) -> dict[str, Figures] | None:
    """Returns by name the figures that differ, or None if more than figures does."""
    changed = {}
    for name, reading in later.overview.readings.items():
        if reading != earlier.overview.readings.get(name):
            changed[name] = Figures.of(reading)
    if with_figures(earlier, changed) != later:
        return None
    return changed


def with_figures(run_state: RunState, figures: Mapping[str, Figures]) -> RunState:
    """Returns a run state in which some sources and targets have other figures."""
    readings = dict(run_state.overview.readings)
    for name in readings.keys() & figures.keys():
        readings[name] = figures[name].put_into(readings[name])
    return replace(run_state, overview=replace(run_state.overview, readings=readings))
