"""Commands that check, start, stop and steer the adapter."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from admin_gui.gui.app.activity import Transition
from admin_gui.gui.app.trial_tips import CHECK_TIP
from admin_gui.gui.app.window_controls import ViewName
from admin_gui.gui.commands import conditions
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.commands.set_aside import show_set_aside
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.widgets import text
from admin_gui.model.hosts import HostPath
from admin_gui.model.status import NotAnswering
from admin_gui.sdk.errors import AdminError
from admin_gui.service import EnvironmentService

if TYPE_CHECKING:
    from admin_gui.gui.pages.events_page import EventsPage

Work = Callable[[EnvironmentService], object]

_ERROR_LENGTH = 600


@command(
    "&Check",
    when=[conditions.is_readable, conditions.is_not_checking],
    key="F7",
    icon="check",
    tip=CHECK_TIP,
)
def check(context: CommandContext) -> None:
    """Brings each source and target up once, and sends no events."""
    begin_check(context)


def begin_check(context: CommandContext, names: Sequence[str] = ()) -> None:
    """Offers to save first, and then checks some sources and targets, or all."""
    folder = context.folder
    pages = context.tabs.pages(folder)
    if context.tabs.settle(pages, "the Check, which uses what is saved", "Check Without Saving"):
        context.show_view(ViewName.STARTUP)
        context.activity.check(folder, names)


@command(
    "&Start",
    when=[conditions.is_readable, conditions.adapter_is_stopped],
    key="F5",
    icon="start",
    icon_colour="good",
    tip="Run the adapter, and watch it",
)
def start(context: CommandContext) -> None:
    """Starts all that is enabled, and opens the Overview."""
    begin_start(context, Transition.STARTING, lambda service: service.running.start())
    if context.folder in context.activity.busy:
        context.window.show_overview(focus=False)


@command(
    "St&op",
    when=[conditions.is_readable, conditions.adapter_can_be_stopped],
    key="Shift+F5",
    icon="stop",
    icon_colour="error",
)
def stop(context: CommandContext) -> None:
    """Stops the whole adapter."""
    begin_steering(
        context, context.folder, Transition.STOPPING, lambda service: service.running.stop()
    )


@command(
    "&Restart",
    when=[conditions.is_readable, conditions.adapter_is_running],
    key="Ctrl+Shift+F5",
    icon="restart",
)
def restart(context: CommandContext) -> None:
    """Starts all again with the saved settings."""
    begin_start(context, Transition.RESTARTING, lambda service: service.running.restart())


@command(
    "Start This One",
    when=[conditions.is_entry, conditions.is_enabled, conditions.is_at_rest],
    icon="start",
)
def start_one(context: CommandContext) -> None:
    """Starts the selected source or target."""
    name = context.entry.name
    begin_start(context, Transition.STARTING, lambda service: service.running.start(name))


@command("Stop This One", when=[conditions.adapter_is_running, conditions.is_live], icon="stop")
def stop_one(context: CommandContext) -> None:
    """Stops the selected source or target."""
    name = context.entry.name
    begin_steering(
        context, context.folder, Transition.RUNNING, lambda service: service.running.stop(name)
    )


@command(
    "Restart This One", when=[conditions.adapter_is_running, conditions.is_live], icon="restart"
)
def restart_one(context: CommandContext) -> None:
    """Starts the selected source or target again with the saved settings."""
    names = [context.entry.name]
    begin_start(context, Transition.RUNNING, lambda service: service.running.restart(names))


@command(
    "Restart What Has C&hanged", when=[conditions.adapter_is_running, conditions.needs_restart]
)
def restart_changed(context: CommandContext) -> None:
    """Restarts those that run with other settings than the saved ones."""
    names = context.activity.run_states[context.folder].to_restart
    if names:
        begin_start(context, Transition.RUNNING, lambda service: service.running.restart(names))


@command("Retry &Now", when=[conditions.adapter_is_running, conditions.is_failing])
def retry(context: CommandContext) -> None:
    """Tries the selected source or target again, without waiting for its pause to end."""
    name = context.entry.name
    begin_steering(
        context, context.folder, Transition.RUNNING, lambda service: service.running.retry(name)
    )


@command("Show Last &Failure…", when=[conditions.has_failed], icon="error")
def show_failure(context: CommandContext) -> None:
    """Shows the selected source's or target's last error, with its traceback and event."""
    name = context.entry.name
    run_state = context.activity.run_states.get(context.folder)
    if run_state is None or name not in run_state.overview.readings:
        raise AdminError(f"{name} has not been started.")
    worker = run_state.overview.readings[name].worker
    sections = []
    if worker.traceback.strip():
        sections.append(worker.traceback.strip())
    if worker.event:
        sections.append(f"The event:\n{worker.event}")
    details = "\n\n".join(sections) or worker.error
    error = text.shortened(worker.error, _ERROR_LENGTH)
    prompts.show_text(context.parent, f"Failure of {name}", details, cause=error)


@command("Set &Aside…", when=[conditions.can_set_aside])
def set_aside(context: CommandContext) -> None:
    """Moves the selected source or target past what it is stuck on, and shows that on its list."""
    name = context.entry.name
    context.call(
        context.folder, "Setting it aside", lambda service: service.running.set_aside(name)
    )
    show_set_aside.run(context)


@command("Choose &Where to Start…", when=[conditions.has_position])
def choose_position(context: CommandContext) -> None:
    """Has the selected source or target go on from another place."""
    name = context.entry.name
    context.call(
        context.folder, "Moving the position", lambda service: service.running.choose_position(name)
    )


@command("&Events and Records", when=[conditions.is_readable], key="Ctrl+Shift+L", icon="eye")
def show_events(context: CommandContext) -> None:
    """Opens the tab that shows the newest events, and finds events and records."""
    _events_page(context, context.folder)


def show_record(
    context: CommandContext, folder: HostPath, file: str, key: Mapping[str, object]
) -> None:
    """Opens that tab on one record. `key` has the value of each of its key's fields."""
    _events_page(context, folder).show_record(file, key)


def _events_page(context: CommandContext, folder: HostPath) -> EventsPage:
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.pages.events_page import EventsPage

    return context.tabs.show_page(EventsPage, folder, lambda: EventsPage(context, folder))


def begin_start(context: CommandContext, transition: Transition, work: Work) -> None:
    """Offers to save first, and then shows the Monitor while the call is under way."""
    folder = context.folder
    pages = context.tabs.pages(folder)
    if context.tabs.settle(pages, "the start, which uses what is saved", "Start Without Saving"):
        context.show_view(ViewName.MONITOR)
        begin_steering(context, folder, transition, work)


def begin_steering(
    context: CommandContext, folder: HostPath, transition: Transition, work: Work
) -> None:
    """Begins a call. If the adapter does not answer it, ending the adapter by force is offered."""

    def on_error(error: Exception) -> None:
        if not isinstance(error, NotAnswering):
            context.activity.failed.emit(error)
            return
        reason = error.finding
        context.steer(
            folder, Transition.STOPPING, lambda service: service.running.force_stop(reason)
        )

    context.steer(folder, transition, work, on_error)
