"""What a protected environment asks before something that runs is stopped or restarted."""

from __future__ import annotations

from pathlib import Path

from admin_gui.actions.protection import protected_environment
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status import monitor
from admin_gui.model.consent import Consent, Question
from admin_gui.model.differences import Difference, DifferenceKind
from admin_gui.model.entries import folded
from admin_gui.model.readings import Overview, Reading, RestartCause
from admin_gui.model.status import LIVE
from admin_gui.sdk.errors import AdminError


def load_if_protected(folder: Path) -> LoadedEnvironment | None:
    """Returns a protected environment without scanning its packages, and None for any other."""
    environment = protected_environment(folder)
    if environment is None:
        return None
    return LoadedEnvironment(environment)


def stopped_by_all(loaded: LoadedEnvironment) -> list[Difference]:
    """Returns what is running, for a question about stopping all of it."""
    return [_difference(reading, "Stopped") for reading in _running(_overview(loaded), None)]


def before_stopping(folder: Path, names: list[str] | None, consent: Consent) -> None:
    """Asks before these are stopped, or all, with what is running and what waits for it."""
    loaded = load_if_protected(folder)
    if loaded is None:
        return
    overview = _overview(loaded)
    differences = [_difference(reading, "Stopped") for reading in _running(overview, names)]
    _ask(loaded, overview, "Stop", differences, consent)


def before_restarting(folder: Path, names: list[str] | None, consent: Consent) -> None:
    """Asks before these are restarted, or all. Refuses if one would not come up again."""
    loaded = load_if_protected(folder)
    if loaded is None:
        return
    overview = _overview(loaded)
    differences = []
    for reading in _running(overview, names):
        if loaded.view.withheld_from(reading.entry):
            cause = loaded.view.why_missing(reading.entry)
            raise AdminError(f"{reading.entry.name} would not come up again. {cause}")
        afterwards = "Restarted"
        if reading.restart_cause == RestartCause.DISABLED:
            afterwards = "Stopped, since it is disabled"
        elif reading.restart_cause:
            afterwards += f", with a change to: {', '.join(reading.changed_since_start)}"
        differences.append(_difference(reading, afterwards))
    _ask(loaded, overview, "Restart", differences, consent)


def _overview(loaded: LoadedEnvironment) -> Overview:
    try:
        return monitor.overview(loaded)
    except AdminError:
        # A journal that cannot be read must keep no adapter from stopping.
        return monitor.overview(loaded, with_figures=False)


def _running(overview: Overview, names: list[str] | None) -> list[Reading]:
    running = [reading for reading in overview.readings.values() if reading.worker.state in LIVE]
    if names is None:
        return running
    wanted = {folded(name) for name in names}
    return [reading for reading in running if folded(reading.entry.name) in wanted]


def _difference(reading: Reading, afterwards: str) -> Difference:
    name = reading.entry.name
    now = str(reading.worker.state)
    if reading.lag_events:
        now += f", {reading.lag_events:,} events waiting"
    return Difference(DifferenceKind.ADAPTER, name, "", name, now, afterwards)


def _ask(
    loaded: LoadedEnvironment,
    overview: Overview,
    verb: str,
    differences: list[Difference],
    consent: Consent,
) -> None:
    if not differences:
        return
    text = f"{loaded.name} is protected. This will {verb.lower()} the following."
    # The counts grow while the user reads them, and are no reason to ask again.
    outcomes = [(difference.name, difference.right) for difference in differences]
    basis = [loaded.folder, overview.status.started, loaded.environment.context, outcomes]
    consent.require(Question(text, [verb], differences), basis)
