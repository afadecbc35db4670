"""The bar above the tabs that says what the selected environment's adapter needs of the operator."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from admin_gui.gui.commands import running, transfers
from admin_gui.gui.commands.command import Command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.widgets.notice_bar import NoticeBar
from admin_gui.model.status import UPGRADE_ADVICE

if TYPE_CHECKING:
    from admin_gui.model.run_state import RunState


class AdapterNotice(NoticeBar):
    def __init__(self, context: CommandContext) -> None:
        super().__init__()
        self._context = context
        context.activity.changed.connect(self._refresh)
        context.workspace.selection_changed.connect(self._refresh)

    def _offer(self, icon: str, message: str, title: str, command: Command) -> None:
        self.say(icon, message, {title: partial(command.run, self._context)})

    def _refresh(self) -> None:
        activity, selected = self._context.activity, self._context.workspace.selected
        run_state = activity.run_states.get(selected.folder) if selected else None
        if run_state is None or run_state.folder in activity.busy:
            self.hide()
        elif run_state.overview.status.message and run_state.may_be_running:
            self.say("error", f"{run_state.name}: {run_state.overview.status.message}")
        elif message := run_state.overview.status.message:
            self._offer("error", f"{run_state.name}: {message}", "Start", running.start)
        elif held := [
            each.title for each in self._context.workspace.view(run_state.folder).withheld_packages
        ]:
            message = f"In {run_state.name}, nothing starts from {_listed(held)} until you accept its code."
            self._offer("warning", message, "Accept…", transfers.accept)
        elif run_state.overview.status.awaits_upgrade:
            self._offer(
                "warning", f"{run_state.name}: {UPGRADE_ADVICE}", "Restart", running.restart
            )
        elif run_state.to_restart:
            self._offer_restart(run_state)
        else:
            self.hide()

    def _offer_restart(self, run_state: RunState) -> None:
        readings = [run_state.overview.readings[name] for name in run_state.to_restart]
        needs, has, them = (
            ("needs", "has", "It") if len(readings) == 1 else ("need", "have", "These")
        )
        causes = dict.fromkeys(cause for each in readings for cause in each.restart_for)
        verb, words = "Restart", f"{needs} a restart for: {_listed(list(causes))}"
        if not any(each.worker.started_with for each in readings):
            verb, words = "Start", f"{has} not been started yet"
        message = f"In {run_state.name}, {_listed(run_state.to_restart)} {words}."
        self._offer("warning", message, f"{verb} {them}", running.restart_changed)


def _listed(names: list[str]) -> str:
    return ", ".join(names[:4]) + f" and {len(names) - 4:,} more" * (len(names) > 4)
