"""Follows how each environment runs, and carries out Checks, starts and stops without holding up the window."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from admin_gui.gui.app.workspace import Workspace
from admin_gui.model import run_state as model
from admin_gui.model.startup import Startup

if TYPE_CHECKING:
    from admin_gui.actions.running.run_state import RunState

#: From each state to its icon and colour, so that no state is told by colour alone.
LOOKS = {
    "Active": ("good", "good"),
    "Running": ("start", "good"),
    "Ended": ("good", "muted"),
    "Not active": ("warning", "warning"),
    "Paused": ("paused", "warning"),
    "Retrying": ("restart", "error"),
    "Failed": ("error", "error"),
    "Died": ("error", "error"),
    "Unknown": ("error", "error"),
    "Disabled": ("disabled", "muted"),
    "Stopped": ("stopped", "muted"),
}
POLL_MS = 400
#: How often an adapter that is not on show is asked whether it still lives.
_GLANCE_SECONDS = 5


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


def look(state: str) -> tuple[str, str]:
    return LOOKS.get(state, ("waiting", "muted"))


class Activity(QObject):
    #: A state or a report has changed; and, far more often, a figure.
    changed = Signal()
    counted = Signal()
    failed = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._pulses: dict[Path, RunState] = {}
        self.run_states: dict[Path, model.RunState] = {}
        #: The Checks under way: what has come so far, and what cancels each.
        self.checks: dict[Path, CheckUnderWay] = {}
        #: What this window has asked of an adapter and still waits for, such as Starting.
        self.busy: dict[Path, str] = {}
        #: Set by the first view that shows counts. Until then the journal is not opened.
        self.wants_figures = False
        self._glanced: dict[Path, float] = {}
        self._figured: Path | None = None
        self._is_polling = False
        self._then: list[Callable[[], object]] = []
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._poll)

    def start(self) -> None:
        self._workspace.changed.connect(self._poll_soon)
        self._workspace.selection_changed.connect(self._poll_soon)
        self._poll()

    def adapter_state(self, folder: Path) -> str:
        pulse = self._pulses.get(folder)
        return self.busy.get(folder) or (pulse.overview.status.state if pulse else "")

    def state(self, folder: Path, name: str) -> str:
        pulse = self._pulses.get(folder)
        if folder in self.checks and not (pulse and pulse.overview.status.is_running):
            return came.state if (came := self.checks[folder][0].get(name)) else "Checking"
        return pulse.state(name) if pulse else ""

    def check(self, folder: Path) -> None:
        from admin_gui.actions.running import checking

        background = self._workspace.background
        startups, cancel = self.checks[folder] = CheckUnderWay({}, threading.Event())

        def came(startup: Startup) -> None:
            startups[startup.name] = startup
            self.changed.emit()

        def work() -> None:
            checking.check(
                folder, None, lambda startup: background.post(lambda: came(startup)), cancel
            )

        self._carry_out(folder, work, lambda: self.checks.pop(folder), self.failed.emit)

    def cancel_checks(self) -> None:
        for _, cancel in self.checks.values():
            cancel.set()

    def steer(
        self,
        folder: Path,
        doing: str,
        work: Callable[[], object],
        on_error: Callable[[Exception], object],
    ) -> None:
        """`doing` stands for the adapter's state meanwhile."""
        self.busy[folder] = doing
        self._carry_out(folder, work, lambda: self.busy.pop(folder, None), on_error)

    def _carry_out(
        self,
        folder: Path,
        work: Callable[[], object],
        finish: Callable[[], object],
        on_error: Callable[[Exception], object],
    ) -> None:
        def ended(outcome: object) -> None:
            # Finished only once the result has been read, or the old state would show for a moment.
            self._then += [finish]
            if isinstance(outcome, Exception):
                self._then.pop()()
            self._glanced.pop(folder, None)
            self._poll_soon()
            if isinstance(outcome, Exception):
                on_error(outcome)

        self.changed.emit()
        self._workspace.background.run(work, ended, ended)

    def _poll_soon(self) -> None:
        if not self._is_polling:
            self._timer.start(0)

    def _poll(self) -> None:
        workspace, earlier = self._workspace, dict(self._pulses)
        setups = [picture.setup for picture in workspace._pictures.values() if picture.setup]
        shown = workspace.selected.folder if workspace.selected else None
        with_figures = self.wants_figures
        then, self._then, self._is_polling = self._then, [], True

        def work() -> list[RunState]:
            from admin_gui.actions.running import run_state

            taken = []
            for setup in setups:
                folder, old = setup.folder, earlier.get(setup.folder)
                is_stale = (
                    old is None
                    or old.setup is not setup
                    or old.stamps != run_state.stamps_of(folder)
                )
                is_running = old is not None and old.may_be_running
                if folder == shown:
                    is_stale |= (
                        is_running or (with_figures and self._figured != folder) or bool(then)
                    )
                if is_stale or (
                    is_running and time.monotonic() > self._glanced.get(folder, 0) + _GLANCE_SECONDS
                ):
                    self._glanced[folder] = time.monotonic()
                    taken.append(
                        run_state.take(setup, old, with_figures=with_figures and folder == shown)
                    )
            self._figured = shown if with_figures else None
            return taken

        def done(taken: list[RunState]) -> None:
            self._is_polling = False
            self._timer.start(0 if self._then else POLL_MS)
            self._pulses = {
                folder: each
                for folder, each in self._pulses.items()
                if folder in workspace._pictures
            }
            self._pulses |= {each.setup.folder: each for each in taken}
            self.run_states = {folder: each.plain() for folder, each in self._pulses.items()}
            for call in then:
                call()
            has_changed = bool(then)
            for each in taken:
                old = earlier.get(each.setup.folder)
                has_changed |= old is None or old.outline() != each.outline()
                workspace.show_adapter_problems(each.setup.folder, each.problems)
                if old and old.stamps[1:] != each.stamps[1:]:
                    workspace.examine_again(
                        each.setup.folder
                    )  # a licence may end soon, or a name match nothing
            if has_changed:
                self.changed.emit()
            if taken:
                self.counted.emit()

        workspace.background.run(work, done, lambda error: done([]))
