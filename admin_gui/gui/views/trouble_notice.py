"""The bar that tells of a failure and offers its remedies, in the Monitor and the Overview."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from admin_gui.gui.app.activity import look
from admin_gui.gui.app.concerns import Concern, concerns_of, gravest_concern
from admin_gui.gui.app.installing import INSTALL
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands import (
    contents,
    environments,
    navigation,
    packages,
    running,
    target_data,
)
from admin_gui.gui.commands.command import WindowCommand
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.commands.remedies import remedy_for
from admin_gui.gui.views.urgency import is_troubled, urgency
from admin_gui.gui.widgets import text
from admin_gui.gui.widgets.notice_bar import NoticeBar
from admin_gui.model.entries import Kind
from admin_gui.model.hosts import HostPath
from admin_gui.model.readings import Reading, duration
from admin_gui.model.sentences import sentence
from admin_gui.model.status import FAILING, AdapterState, WorkerState

#: Enough for a cause and its ways on, which come last. Details has all of a longer error.
_ERROR_LENGTH = 520


class TroubleNotice(NoticeBar):
    """Shows the most pressing trouble of one environment's sources and targets."""

    def __init__(self, context: CommandContext) -> None:
        super().__init__()
        self._context = context

    def show_worst(
        self, folder: HostPath, readings: Sequence[Reading], chosen: Reading | None = None
    ) -> None:
        """Tells of the chosen one if that is in trouble, or else of the worst, or hides."""
        reading = max(filter(is_troubled, readings), key=urgency, default=None)
        if chosen and is_troubled(chosen):
            reading = chosen
        if reading is None or self._context.workspace.outage(folder):
            self.hide()
            return
        concern = gravest_concern(reading)
        if reading.worker.state in FAILING:
            self._show_failure(folder, reading)
        elif reading.blockage:
            self._show_blockage(folder, reading, readings)
        elif concern:
            self._show_concern(folder, reading, concern)

    def _show_blockage(
        self, folder: HostPath, source: Reading, readings: Sequence[Reading]
    ) -> None:
        run = partial(run_on, self._context, folder)
        buttons: dict[str, Callable[[], object]] = {}
        for reading in readings:
            name = reading.entry.name
            if name == source.worker.holder and reading.worker.state == WorkerState.STOPPED:
                buttons["Start the Target"] = partial(run, name, running.start_one)
        buttons["Settings"] = partial(run, source.entry.name, environments.settings)
        self.say("error", f"{source.entry.name} is paused. {source.blockage}", buttons)

    def _show_concern(self, folder: HostPath, reading: Reading, concern: Concern) -> None:
        name = reading.entry.name
        commands = []
        if reading.entry.kind == Kind.TARGET:
            commands.append(contents.show_contents)
        progress = self._context.activity.verify_progress(folder, name)
        if progress:
            message = f"{name}: {progress.text}…"
        else:
            message = f"{name}: {concerns_of(reading)[concern]}"
            commands.append(remedy_for(concern, reading))
        icon, _ = look(concern)
        self._offer(icon, message, folder, name, [(each.label, each) for each in commands])

    def _show_failure(self, folder: HostPath, reading: Reading) -> None:
        name = reading.entry.name
        worker = reading.worker
        commands = {"Details…": running.show_failure}
        if worker.libraries_to_install:
            commands[INSTALL] = packages.install_missing
        if not worker.needs_position:
            commands["Edit"] = navigation.open_selected
        if self._context.activity.adapter_state(folder) == AdapterState.RUNNING:
            commands["Retry Now"] = running.retry
        if worker.needs_position and reading.holdings.mirrors:
            commands["Reload…"] = target_data.reload
        if worker.needs_position:
            commands["Choose Where to Start…"] = running.choose_position
        if worker.can_set_aside:
            commands["Set Aside…"] = running.set_aside
        error = text.shortened(worker.error, _ERROR_LENGTH)
        message = f"{name}: {sentence(error)}"
        wait = worker.retry_time - self._context.workspace.now(folder)
        if worker.state == WorkerState.RETRYING and wait > 1:
            message += f" Next try in {duration(wait)}."
        self._offer("error", message, folder, name, commands.items())

    def _offer(
        self,
        icon: str,
        message: str,
        folder: HostPath,
        name: str,
        commands: Iterable[tuple[str, WindowCommand]],
    ) -> None:
        run = partial(run_on, self._context, folder, name)
        self.say(icon, message, {title: partial(run, command) for title, command in commands})


def run_on(context: CommandContext, folder: HostPath, name: str, command: WindowCommand) -> None:
    """Selects a source or target, and runs a command on it."""
    context.workspace.select(Node(NodeKind.ENTRY, folder, name))
    command.run(context)


def go_to(context: CommandContext, folder: HostPath, reading: Reading) -> None:
    """Opens a target's page Contents if its data needs a look, and else the editor."""
    command = navigation.open_selected
    is_about_data = reading.holdings.load or gravest_concern(reading)
    if is_about_data and reading.entry.kind == Kind.TARGET:
        command = contents.show_contents
    run_on(context, folder, reading.entry.name, command)
