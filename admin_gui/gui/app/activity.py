"""Tells how each environment runs, and carries out long calls on it in the background."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import NamedTuple, TypeVar, cast

from PySide6.QtCore import QObject, Signal

from admin_gui.gui.app.concerns import LAGGING, Concern, state_or_concern
from admin_gui.gui.app.workspace import Workspace
from admin_gui.model.connection import CallCutOff
from admin_gui.model.contact import ContactState
from admin_gui.model.hosts import HostPath
from admin_gui.model.readings import Reading
from admin_gui.model.run_state import RunState
from admin_gui.model.startup import Startup, StartupState
from admin_gui.model.status import AdapterState, WorkerState
from admin_gui.model.verification import VerifyProgress
from admin_gui.service import Host, Request

T = TypeVar("T")

#: From each state to its icon and colour, so that no state is told by colour alone.
LOOKS: dict[str, tuple[str, str]] = {
    WorkerState.ACTIVE: ("good", "good"),
    WorkerState.ENDED: ("good", "muted"),
    WorkerState.LOADING: ("load", "accent"),
    WorkerState.PAUSED: ("paused", "warning"),
    WorkerState.RETRYING: ("restart", "error"),
    WorkerState.FAILED: ("error", "error"),
    WorkerState.DISABLED: ("disabled", "muted"),
    WorkerState.STOPPED: ("stopped", "muted"),
    AdapterState.RUNNING: ("start", "good"),
    AdapterState.DIED: ("error", "error"),
    AdapterState.UNKNOWN: ("error", "error"),
    StartupState.NOT_ACTIVE: ("warning", "warning"),
    ContactState.UNREACHABLE: ("error", "error"),
    LAGGING: ("waiting", "warning"),
    Concern.NEEDS_LOAD: ("error", "error"),
    Concern.DIFFERS: ("error", "error"),
    Concern.LEFT_OVER: ("error", "error"),
    Concern.SET_ASIDE: ("warning", "warning"),
    Concern.PARTLY_LOADED: ("warning", "warning"),
}


def look(state: str) -> tuple[str, str]:
    """Returns the names of a state's icon and colour."""
    return LOOKS.get(state, ("waiting", "muted"))


class Transition(StrEnum):
    """What the window has asked of an adapter, and still waits for."""

    STARTING = "Starting"
    STOPPING = "Stopping"
    RESTARTING = "Restarting"
    #: The adapter goes on, while some of its sources or targets are stopped or restarted.
    RUNNING = "Running"


class CheckUnderWay(NamedTuple):
    """Holds what a Check has found so far, and what cancels it."""

    startups: dict[str, Startup]
    cancel: threading.Event


@dataclass
class VerifyUnderWay:
    """Holds how far a Verify or a Repair has come, and what cancels it."""

    progress: VerifyProgress
    cancel: threading.Event


class Activity(QObject):
    """Joins the run states with what this window has set going."""

    #: A state or a report has changed, or an environment that they are about.
    changed = Signal()
    #: A figure may have changed, which happens far more often.
    counted = Signal()
    #: A Verify or a Repair has come further.
    verify_advanced = Signal()
    #: Something that was set going has raised this error.
    failed = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.checks: dict[HostPath, CheckUnderWay] = {}
        #: By the environment's folder and the target's name.
        self.verifies: dict[tuple[HostPath, str], VerifyUnderWay] = {}
        self.busy: dict[HostPath, Transition] = {}
        self._derived: dict[tuple[HostPath, object], tuple[RunState, object]] = {}
        workspace.run_states_changed.connect(self.changed)
        workspace.figures_changed.connect(self.counted)

    @property
    def run_states(self) -> dict[HostPath, RunState]:
        """By folder. An environment has none until it was first read."""
        return self._workspace.run_states

    def derived(self, run_state: RunState, derive: Callable[[RunState], T]) -> T:
        """Returns what a function makes of a run state. It is asked once for each new state."""
        key = (run_state.folder, derive)
        earlier_state, result = self._derived.get(key, (None, None))
        if earlier_state is not run_state:
            result = derive(run_state)
            self._derived[key] = (run_state, result)
        return cast("T", result)

    @property
    def wants_figures(self) -> bool:
        """Whether counts and rates are read. The first view that shows any sets it."""
        return self._workspace.wants_figures

    @wants_figures.setter
    def wants_figures(self, wanted: bool) -> None:
        self._workspace.wants_figures = wanted

    def adapter_state(self, folder: HostPath) -> str:
        """Returns the word for an adapter, or nothing while it is not known."""
        outage = self._workspace.outage(folder)
        if outage:
            return outage.state
        if folder in self.busy:
            return self.busy[folder]
        run_state = self.run_states.get(folder)
        return run_state.overview.status.state if run_state else ""

    def state(self, folder: HostPath, name: str) -> str:
        """Returns the word for a source or target, or nothing where none would be true."""
        run_state = self.run_states.get(folder)
        is_running = run_state is not None and run_state.overview.status.is_running
        if folder in self.checks and not is_running:
            startup = self.checks[folder].startups.get(name)
            return startup.state if startup else StartupState.CHECKING
        return run_state.state(name) if run_state else ""

    def reading(self, folder: HostPath, name: str) -> Reading | None:
        """Returns a source's or target's reading, once there is one."""
        run_state = self.run_states.get(folder)
        return run_state.overview.readings.get(name) if run_state else None

    def verify_progress(self, folder: HostPath, name: str) -> VerifyProgress | None:
        """Returns how far a target's Verify has come, whoever has begun it, or None."""
        under_way = self.verifies.get((folder, name))
        if under_way:
            return under_way.progress
        reading = self.reading(folder, name)
        return reading.verification.progress if reading else None

    def standing(self, folder: HostPath, name: str) -> str:
        """Returns what `state` does, unless that would hide a concern about its data."""
        return state_or_concern(self.state(folder, name), self.reading(folder, name))

    def check(self, folder: HostPath, names: Sequence[str] = ()) -> None:
        """Begins a Check of some sources and targets, or of all."""
        check = CheckUnderWay({}, threading.Event())
        self.checks[folder] = check

        def show(startup: Startup) -> None:
            check.startups[startup.name] = startup
            self.changed.emit()

        def on_progress(startup: Startup) -> None:
            self._workspace.background.post(partial(show, startup))

        def work() -> None:
            request = Request(cancel=check.cancel, on_progress=on_progress)
            Host(request).environment(folder).trials.check_several(list(names))

        finish = partial(self.checks.pop, folder, None)
        self._carry_out(folder, "Checking", work, finish, self.failed.emit)

    def cancel_checks(self) -> None:
        """Cancels the Checks that are under way."""
        for check in self.checks.values():
            check.cancel.set()

    def verify(
        self,
        folder: HostPath,
        name: str,
        work: Callable[[threading.Event, Callable[[VerifyProgress], None]], object],
        on_error: Callable[[Exception], object],
    ) -> None:
        """Begins a Verify or a Repair. `work` gets what cancels it, and where to tell progress."""
        under_way = VerifyUnderWay(VerifyProgress(), threading.Event())
        self.verifies[folder, name] = under_way

        def show(progress: VerifyProgress) -> None:
            under_way.progress = progress
            self.verify_advanced.emit()

        def on_progress(progress: VerifyProgress) -> None:
            self._workspace.background.post(partial(show, progress))

        finish = partial(self.verifies.pop, (folder, name), None)
        call = partial(work, under_way.cancel, on_progress)
        self._carry_out(folder, f"Verifying or repairing {name}", call, finish, on_error)

    def cancel_verify(self, folder: HostPath, name: str) -> None:
        """Cancels a target's Verify or Repair."""
        under_way = self.verifies.get((folder, name))
        if under_way:
            under_way.cancel.set()

    def cancel_all(self) -> None:
        """Cancels each Check, Verify and Repair, as the window closes."""
        self.cancel_checks()
        for under_way in self.verifies.values():
            under_way.cancel.set()

    def steer(
        self,
        folder: HostPath,
        transition: Transition,
        work: Callable[[], object],
        on_error: Callable[[Exception], object],
    ) -> None:
        """Begins work on an adapter. Meanwhile `transition` stands for its state."""
        self.busy[folder] = transition
        doing = "Steering the adapter" if transition == Transition.RUNNING else transition
        self._carry_out(folder, doing, work, lambda: self.busy.pop(folder, None), on_error)

    def _carry_out(
        self,
        folder: HostPath,
        doing: str,
        work: Callable[[], object],
        finish: Callable[[], object],
        on_error: Callable[[Exception], object],
    ) -> None:
        def shown(outcome: object) -> None:
            finish()
            self.changed.emit()
            if isinstance(outcome, Exception):
                on_error(outcome)

        def ended(outcome: object) -> None:
            if isinstance(outcome, CallCutOff):
                outcome = self._workspace.unsettled.report_later(outcome, doing)
            # Finished only once the outcome is read, or the old state would show for a moment.
            self._workspace.catch_up_then(folder, partial(shown, outcome))

        self.changed.emit()
        self._workspace.background.run(work, ended, ended)
