"""Commands that check, start, stop and steer the adapter."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from admin_gui.actions import protection, running
from admin_gui.adapter.monitor import Reading
from admin_gui.gui import dialogs
from admin_gui.gui.bench import Bench
from admin_gui.gui.events_page import EventsPage
from admin_gui.gui.work import wait_for
from admin_gui.sdk.errors import AdminError


def check(bench: Bench) -> None:
    folder = bench.setup.folder
    if bench.tabs.settle(bench.tabs.pages(folder), "the Check, which uses what is saved", "Check Without Saving"):
        bench.show_view("Startup")
        bench.activity.check(folder)


def _start(bench: Bench, doing: str, work: Callable[[], object]) -> None:
    folder = bench.setup.folder
    if bench.tabs.settle(bench.tabs.pages(folder), "the start, which uses what is saved", "Start Without Saving"):
        bench.show_view("Monitor")
        bench.activity.steer(folder, doing, work)


def _restart(bench: Bench, names: list[str] | None) -> None:
    setup = bench.setup
    wait_for(bench.parent, "Looking at the adapter", lambda: protection.before_stopping(setup, names, restarting=True))
    _start(bench, "Running" if names else "Restarting", partial(running.restart, setup.folder, names))


def _stop(bench: Bench, name: str | None) -> None:
    setup = bench.setup
    wait_for(
        bench.parent, "Looking at the adapter", lambda: protection.before_stopping(setup, [name] if name else None)
    )
    bench.activity.steer(setup.folder, "Running" if name else "Stopping", partial(running.stop, setup.folder, name))


def start(bench: Bench) -> None:
    _start(bench, "Starting", partial(running.start, bench.folder))


def stop(bench: Bench) -> None:
    _stop(bench, None)


def restart(bench: Bench) -> None:
    _restart(bench, None)


def start_one(bench: Bench) -> None:
    _start(bench, "Starting", partial(running.start, bench.folder, bench.entry.name))


def stop_one(bench: Bench) -> None:
    _stop(bench, bench.entry.name)


def restart_one(bench: Bench) -> None:
    _restart(bench, [bench.entry.name])


def restart_changed(bench: Bench) -> None:
    if names := bench.activity.pulses[bench.folder].to_restart:
        _restart(bench, names)


def retry(bench: Bench) -> None:
    bench.activity.steer(bench.folder, "Running", partial(running.retry, bench.folder, bench.entry.name))


def _reading(bench: Bench) -> Reading:
    pulse = bench.activity.pulses.get(bench.folder)
    if pulse is None or bench.entry.name not in pulse.overview.readings:
        raise AdminError(f"{bench.entry.name} has not been started.")
    return pulse.overview.readings[bench.entry.name]


def show_failure(bench: Bench) -> None:
    worker = _reading(bench).worker
    sections = [worker.traceback.strip(), worker.event and f"The event:\n{worker.event}"]
    dialogs.show_text(
        bench.parent,
        f"Failure of {worker.name}",
        "\n\n".join(filter(None, sections)) or worker.error,
        worker.error[:600],
    )


def set_aside(bench: Bench) -> None:
    folder, worker = bench.folder, _reading(bench).worker
    found = re.search(r'"tx":\s*"([^"]{1,40})"', worker.event)
    what = f"all of transaction {found[1]}" if found else "the one event that it fails on"
    question = (
        f"{worker.name} will go on without {what if worker.kind == 'target' else 'the message that it cannot read'}."
    )
    if dialogs.choose(bench.parent, "Set aside", f"{question} That is kept in a file.", ["Set Aside"], risky=True):
        path = wait_for(bench.parent, "Setting it aside", lambda: running.set_aside(folder, worker.name))
        dialog = dialogs.Dialog(
            bench.parent, "Set aside", "", "To feed it in again, mend it and add an Event File source for it."
        )
        dialog.add_line("Kept in", str(path)).setReadOnly(True)
        dialog.setMinimumWidth(640)
        dialog.ask()


def choose_position(bench: Bench) -> None:
    folder, name = bench.folder, bench.entry.name
    answers = {"From the Oldest Event": "oldest", "From Now": "now"}
    question = (
        f"Where should {name} go on from?\n\nFrom the oldest event kept, it gets again what it has had. "
        "From now, it never gets what is waiting for it."
    )
    if answer := dialogs.choose(bench.parent, f"Position of {name}", question, list(answers), risky=True):
        wait_for(bench.parent, "Moving the position", lambda: running.choose_position(folder, name, answers[answer]))


def show_events(bench: Bench) -> None:
    bench.tabs.show_page(EventsPage, bench.folder, lambda: EventsPage(bench, bench.folder))
