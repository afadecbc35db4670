"""Commands that check, start, stop and steer the adapter."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from admin_gui.actions.environments import protection
from admin_gui.actions.running import steering
from admin_gui.adapter.supervisor.control_client import NotAnswering
from admin_gui.gui.app.background import wait_for
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.pages.events_page import EventsPage
from admin_gui.model.readings import Reading
from admin_gui.sdk.errors import AdminError


def check(bench: CommandContext) -> None:
    folder = bench.setup.folder
    if bench.tabs.settle(
        bench.tabs.pages(folder), "the Check, which uses what is saved", "Check Without Saving"
    ):
        bench.show_view("Startup")
        bench.activity.check(folder)


def _steer(bench: CommandContext, folder: Path, doing: str, work: Callable[[], object]) -> None:
    def on_error(error: Exception) -> None:
        if isinstance(error, NotAnswering):
            _offer_force(bench, folder, error)
        else:
            bench.activity.failed.emit(error)

    bench.activity.steer(folder, doing, work, on_error)


def _offer_force(bench: CommandContext, folder: Path, error: NotAnswering) -> None:
    question = (
        f"{error.finding}\n\nIt can be ended by force. No event is lost, "
        "but a target may get its last transactions again at the next start."
    )
    if prompts.choose(
        bench.parent, "The adapter does not answer", question, ["End It by Force"], risky=True
    ):
        with prompts.reporting(bench.parent, "Cannot end the adapter"):
            wait_for(bench.parent, "Ending the adapter", partial(steering.force_stop, folder))


def _start(bench: CommandContext, doing: str, work: Callable[[], object]) -> None:
    folder = bench.setup.folder
    if bench.tabs.settle(
        bench.tabs.pages(folder), "the start, which uses what is saved", "Start Without Saving"
    ):
        bench.show_view("Monitor")
        _steer(bench, folder, doing, work)


def _restart(bench: CommandContext, names: list[str] | None) -> None:
    setup = bench.setup
    wait_for(
        bench.parent,
        "Looking at the adapter",
        lambda: protection.before_stopping(setup, names, restarting=True),
    )
    _start(
        bench, "Running" if names else "Restarting", partial(steering.restart, setup.folder, names)
    )


def _stop(bench: CommandContext, name: str | None) -> None:
    setup = bench.setup
    wait_for(
        bench.parent,
        "Looking at the adapter",
        lambda: protection.before_stopping(setup, [name] if name else None),
    )
    _steer(
        bench,
        setup.folder,
        "Running" if name else "Stopping",
        partial(steering.stop, setup.folder, name),
    )


def start(bench: CommandContext) -> None:
    _start(bench, "Starting", partial(steering.start, bench.folder))


def stop(bench: CommandContext) -> None:
    _stop(bench, None)


def restart(bench: CommandContext) -> None:
    _restart(bench, None)


def start_one(bench: CommandContext) -> None:
    _start(bench, "Starting", partial(steering.start, bench.folder, bench.entry.name))


def stop_one(bench: CommandContext) -> None:
    _stop(bench, bench.entry.name)


def restart_one(bench: CommandContext) -> None:
    _restart(bench, [bench.entry.name])


def restart_changed(bench: CommandContext) -> None:
    if names := bench.activity.run_states[bench.folder].to_restart:
        _restart(bench, names)


def retry(bench: CommandContext) -> None:
    setup = bench.setup
    name = bench.entry.name
    work = steering.retry
    if news := steering.saved_since_failing(_reading(bench)):
        answers = {
            "With the Saved Settings": steering.retry_with_saved,
            "With the Old Ones": steering.retry,
        }
        answer = prompts.choose(
            bench.parent, "Retry now", f"{news}\n\nHow should it be tried again?", list(answers)
        )
        if answer is None:
            return
        work = answers[answer]
    if work is steering.retry_with_saved:
        ask = partial(protection.before_stopping, setup, [name], restarting=True)
        wait_for(bench.parent, "Looking at the adapter", ask)
    _steer(bench, setup.folder, "Running", partial(work, setup.folder, name))


def _reading(bench: CommandContext) -> Reading:
    run_state = bench.activity.run_states.get(bench.folder)
    if run_state is None or bench.entry.name not in run_state.overview.readings:
        raise AdminError(f"{bench.entry.name} has not been started.")
    return run_state.overview.readings[bench.entry.name]


def show_failure(bench: CommandContext) -> None:
    worker = _reading(bench).worker
    sections = [worker.traceback.strip(), worker.event and f"The event:\n{worker.event}"]
    prompts.show_text(
        bench.parent,
        f"Failure of {worker.name}",
        "\n\n".join(filter(None, sections)) or worker.error,
        worker.error[:600],
    )


def set_aside(bench: CommandContext) -> None:
    folder = bench.folder
    worker = _reading(bench).worker
    question = wait_for(
        bench.parent, "Counting the events", partial(steering.set_aside_question, folder, worker)
    )
    if prompts.choose(bench.parent, "Set aside", question, ["Set Aside"], risky=True):
        work = partial(steering.set_aside, folder, worker.name, worker.stuck_at)
        path = wait_for(bench.parent, "Setting it aside", work)
        dialog = prompts.Dialog(
            bench.parent,
            "Set aside",
            "",
            "To feed it in again, mend it and add an Event File source for it.",
        )
        dialog.add_line("Kept in", str(path)).setReadOnly(True)
        dialog.setMinimumWidth(640)
        dialog.ask()


def choose_position(bench: CommandContext) -> None:
    folder = bench.folder
    entry = bench.entry
    answers = {"From the Oldest Event": "oldest", "From Now": "now"}
    question = (
        f"Where should {entry.name} go on from?\n\n"
        f"From the oldest event, it will {steering.position_effect(entry, 'oldest')}.\n\n"
        f"From now, it will {steering.position_effect(entry, 'now')}."
    )
    if answer := prompts.choose(
        bench.parent, f"Position of {entry.name}", question, list(answers), risky=True
    ):
        work = partial(steering.choose_position, folder, entry.name, answers[answer])
        wait_for(bench.parent, "Moving the position", work)


def show_events(bench: CommandContext) -> None:
    bench.tabs.show_page(EventsPage, bench.folder, lambda: EventsPage(bench, bench.folder))
