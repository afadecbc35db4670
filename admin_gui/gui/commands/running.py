"""Commands that check, start, stop and steer the adapter."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from admin_gui.actions.environments import protection
from admin_gui.actions.running import steering
from admin_gui.gui.app.background import wait_for
from admin_gui.gui.app.window_controls import ViewName
from admin_gui.gui.commands import conditions
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.model.readings import Reading
from admin_gui.model.status import NotAnswering
from admin_gui.sdk.errors import AdminError


@command(
    "&Check",
    when=[conditions.is_readable, conditions.is_not_checking],
    key="F7",
    icon="check",
    tip="See whether each target comes up",
)
def check(context: CommandContext) -> None:
    folder = context.setup.folder
    if context.tabs.settle(
        context.tabs.pages(folder), "the Check, which uses what is saved", "Check Without Saving"
    ):
        context.show_view(ViewName.STARTUP)
        context.activity.check(folder)


def _steer(context: CommandContext, folder: Path, doing: str, work: Callable[[], object]) -> None:
    def on_error(error: Exception) -> None:
        if isinstance(error, NotAnswering):
            _offer_force(context, folder, error)
        else:
            context.activity.failed.emit(error)

    context.activity.steer(folder, doing, work, on_error)


def _offer_force(context: CommandContext, folder: Path, error: NotAnswering) -> None:
    question = (
        f"{error.finding}\n\nIt can be ended by force. No event is lost, "
        "but a target may get its last transactions again at the next start."
    )
    if prompts.choose(
        context.parent, "The adapter does not answer", question, ["End It by Force"], risky=True
    ):
        with prompts.reporting(context.parent, "Cannot end the adapter"):
            wait_for(context.parent, "Ending the adapter", partial(steering.force_stop, folder))


def _start(context: CommandContext, doing: str, work: Callable[[], object]) -> None:
    folder = context.setup.folder
    if context.tabs.settle(
        context.tabs.pages(folder), "the start, which uses what is saved", "Start Without Saving"
    ):
        context.show_view(ViewName.MONITOR)
        _steer(context, folder, doing, work)


def _restart(context: CommandContext, names: list[str] | None) -> None:
    setup = context.setup
    wait_for(
        context.parent,
        "Looking at the adapter",
        lambda: protection.before_stopping(setup, names, restarting=True),
    )
    _start(
        context,
        "Running" if names else "Restarting",
        partial(steering.restart, setup.folder, names),
    )


def _stop(context: CommandContext, name: str | None) -> None:
    setup = context.setup
    wait_for(
        context.parent,
        "Looking at the adapter",
        lambda: protection.before_stopping(setup, [name] if name else None),
    )
    _steer(
        context,
        setup.folder,
        "Running" if name else "Stopping",
        partial(steering.stop, setup.folder, name),
    )


@command(
    "&Start",
    when=[conditions.is_readable, conditions.adapter_is_stopped],
    key="F5",
    icon="start",
    icon_colour="good",
    tip="Run the adapter, and watch it",
)
def start(context: CommandContext) -> None:
    _start(context, "Starting", partial(steering.start, context.folder))


@command(
    "St&op",
    when=[conditions.is_readable, conditions.adapter_can_be_stopped],
    key="Shift+F5",
    icon="stop",
    icon_colour="error",
)
def stop(context: CommandContext) -> None:
    _stop(context, None)


@command(
    "&Restart",
    when=[conditions.is_readable, conditions.adapter_is_running],
    key="Ctrl+Shift+F5",
    icon="restart",
)
def restart(context: CommandContext) -> None:
    _restart(context, None)


@command(
    "Start This One",
    when=[conditions.is_entry, conditions.is_enabled, conditions.is_at_rest],
    icon="start",
)
def start_one(context: CommandContext) -> None:
    _start(context, "Starting", partial(steering.start, context.folder, context.entry.name))


@command("Stop This One", when=[conditions.adapter_is_running, conditions.is_live], icon="stop")
def stop_one(context: CommandContext) -> None:
    _stop(context, context.entry.name)


@command(
    "Restart This One", when=[conditions.adapter_is_running, conditions.is_live], icon="restart"
)
def restart_one(context: CommandContext) -> None:
    _restart(context, [context.entry.name])


@command(
    "Restart What Has C&hanged", when=[conditions.adapter_is_running, conditions.needs_restart]
)
def restart_changed(context: CommandContext) -> None:
    if names := context.activity.run_states[context.folder].to_restart:
        _restart(context, names)


@command("Retry &Now", when=[conditions.adapter_is_running, conditions.is_failing])
def retry(context: CommandContext) -> None:
    setup = context.setup
    name = context.entry.name
    work = steering.retry
    if news := steering.saved_since_failing(_reading(context)):
        answers = {
            "With the Saved Settings": steering.retry_with_saved,
            "With the Old Ones": steering.retry,
        }
        answer = prompts.choose(
            context.parent, "Retry now", f"{news}\n\nHow should it be tried again?", list(answers)
        )
        if answer is None:
            return
        work = answers[answer]
    if work is steering.retry_with_saved:
        ask = partial(protection.before_stopping, setup, [name], restarting=True)
        wait_for(context.parent, "Looking at the adapter", ask)
    _steer(context, setup.folder, "Running", partial(work, setup.folder, name))


def _reading(context: CommandContext) -> Reading:
    run_state = context.activity.run_states.get(context.folder)
    if run_state is None or context.entry.name not in run_state.overview.readings:
        raise AdminError(f"{context.entry.name} has not been started.")
    return run_state.overview.readings[context.entry.name]


@command("Show Last &Failure…", when=[conditions.has_failed], icon="error")
def show_failure(context: CommandContext) -> None:
    worker = _reading(context).worker
    sections = [worker.traceback.strip(), worker.event and f"The event:\n{worker.event}"]
    prompts.show_text(
        context.parent,
        f"Failure of {worker.name}",
        "\n\n".join(filter(None, sections)) or worker.error,
        worker.error[:600],
    )


@command("Set &Aside…", when=[conditions.can_set_aside])
def set_aside(context: CommandContext) -> None:
    folder = context.folder
    worker = _reading(context).worker
    question = wait_for(
        context.parent, "Counting the events", partial(steering.set_aside_question, folder, worker)
    )
    if prompts.choose(context.parent, "Set aside", question, ["Set Aside"], risky=True):
        work = partial(steering.set_aside, folder, worker.name, worker.stuck_at)
        path = wait_for(context.parent, "Setting it aside", work)
        dialog = prompts.Dialog(
            context.parent,
            "Set aside",
            "",
            "To feed it in again, mend it and add an Event File source for it.",
        )
        dialog.add_line("Kept in", str(path)).setReadOnly(True)
        dialog.setMinimumWidth(640)
        dialog.ask()


@command("Choose &Where to Start…", when=[conditions.has_position])
def choose_position(context: CommandContext) -> None:
    folder = context.folder
    entry = context.entry
    answers = {"From the Oldest Event": "oldest", "From Now": "now"}
    question = (
        f"Where should {entry.name} go on from?\n\n"
        f"From the oldest event, it will {steering.position_effect(entry, 'oldest')}.\n\n"
        f"From now, it will {steering.position_effect(entry, 'now')}."
    )
    if answer := prompts.choose(
        context.parent, f"Position of {entry.name}", question, list(answers), risky=True
    ):
        work = partial(steering.choose_position, folder, entry.name, answers[answer])
        wait_for(context.parent, "Moving the position", work)


@command("Latest &Events", when=[conditions.is_readable], key="Ctrl+Shift+L", icon="eye")
def show_events(context: CommandContext) -> None:
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.pages.events_page import EventsPage

    context.tabs.show_page(EventsPage, context.folder, lambda: EventsPage(context, context.folder))
