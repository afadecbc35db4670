"""Says in one line how an environment stands."""

from __future__ import annotations

from admin_gui.gui.views.urgency import Urgency, is_troubled, urgency
from admin_gui.gui.widgets import text
from admin_gui.model.entries import Kind
from admin_gui.model.readings import Overview
from admin_gui.sdk.plurals import counted


def summary(overview: Overview, causes: list[str]) -> str:
    """Returns what the operator should know first, or the next step in a new environment.

    The causes are all that is amiss, the gravest first.
    """
    status = overview.status
    readings = overview.readings.values()
    # A source or target in trouble has a bar of its own. Nothing else on the page tells the rest.
    if causes and not any(map(is_troubled, readings)):
        return causes[0]
    if {reading.entry.kind for reading in readings} != {Kind.SOURCE, Kind.TARGET}:
        return "Events flow once it has a source and a target."
    if not status.started:
        return "It has not run yet. Press Start, and watch the events flow."
    if not status.is_running:
        return f"No events flow. It was last started {text.when(status.started)}."
    unwell = [reading.entry.name for reading in readings if urgency(reading) > Urgency.NONE]
    if len(unwell) == 1:
        return f"{unwell[0]} needs a look."
    if unwell:
        return f"{len(unwell):,} of {len(readings):,} sources and targets need a look."
    rate = sum(reading.rate for reading in readings if reading.entry.kind == Kind.SOURCE)
    pace = f"{counted(rate, 'event')} a second" if rate else "Waiting for events"
    return f"{pace}. Started {text.when(status.started)}."
