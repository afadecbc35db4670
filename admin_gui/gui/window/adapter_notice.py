"""The bar above the tabs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from admin_gui.gui.commands import running, transfers
from admin_gui.gui.commands.command import WindowCommand
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.widgets.notice_bar import NoticeBar
from admin_gui.model.readings import Reading, RestartCause
from admin_gui.model.run_state import RunState
from admin_gui.model.status import UPGRADE_ADVICE

_MAX_NAMES = 4
#: What is said of one source or target, and of several.
_FINDINGS = {
    RestartCause.CHANGED: ("needs a restart for: {}", "need a restart for: {}"),
    RestartCause.NEW: ("has not been started yet", "have not been started yet"),
    RestartCause.DISABLED: ("is disabled, but still runs", "are disabled, but still run"),
}


class AdapterNotice(NoticeBar):
    """Says what the selected environment's adapter needs of the operator, the most urgent first."""

    def __init__(self, context: CommandContext) -> None:
        super().__init__()
        self._context = context
        context.activity.changed.connect(self._refresh)
        context.workspace.selection_changed.connect(self._refresh)

    def _refresh(self) -> None:
        activity = self._context.activity
        environment = self._context.workspace.current
        run_state = activity.run_states.get(environment.folder) if environment else None
        if environment is None or run_state is None or environment.folder in activity.busy:
            self.hide()
            return
        if self._context.workspace.outage(environment.folder):
            self.hide()
            return
        name = run_state.name
        status = run_state.overview.status
        # An adapter runs on, though its context.xml can no longer be read.
        withheld = environment.view.withheld_packages if environment.view else []
        if status.message and run_state.may_be_running:
            self.say("error", f"{name}: {status.message}")
        elif status.message:
            self._offer("error", f"{name}: {status.message}", "Start", running.start)
        elif withheld:
            titles = _listed([package.title for package in withheld])
            message = f"In {name}, nothing starts from {titles} until you accept its code."
            self._offer("warning", message, "Accept…", transfers.accept)
        elif status.awaits_upgrade:
            self._offer("warning", f"{name}: {UPGRADE_ADVICE}", "Restart", running.restart)
        elif run_state.to_restart:
            self._offer_restart(run_state)
        else:
            self.hide()

    def _offer(self, icon: str, message: str, title: str, command: WindowCommand) -> None:
        self.say(icon, message, {title: partial(command.run, self._context)})

    def _offer_restart(self, run_state: RunState) -> None:
        readings = [run_state.overview.readings[name] for name in run_state.to_restart]
        findings = []
        for cause in RestartCause:
            alike = [reading for reading in readings if reading.restart_cause == cause]
            if alike:
                findings.append(_finding(cause, alike))
        remedy = "Start" if run_state.needs_only_start else "Restart"
        pronoun = "It" if len(readings) == 1 else "These"
        message = f"In {run_state.name}, {'; '.join(findings)}."
        self._offer("warning", message, f"{remedy} {pronoun}", running.restart_changed)


def _finding(cause: RestartCause, readings: Sequence[Reading]) -> str:
    changes = dict.fromkeys(label for each in readings for label in each.changed_since_start)
    of_one, of_several = _FINDINGS[cause]
    finding = of_one if len(readings) == 1 else of_several
    names = _listed([reading.entry.name for reading in readings])
    return f"{names} {finding.format(_listed(list(changes)))}"


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(names[:_MAX_NAMES])
    if len(names) <= _MAX_NAMES:
        return shown
    return f"{shown} and {len(names) - _MAX_NAMES:,} more"
