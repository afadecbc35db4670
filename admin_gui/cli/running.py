"""Commands that run and steer the adapter."""

from __future__ import annotations

import shutil
import signal
import sys
import threading

import click

from admin_gui.cli import arguments, calling, streams
from admin_gui.cli.problems import commands_that_mend
from admin_gui.cli.status import print_readings
from admin_gui.model.entries import folded
from admin_gui.model.hosts import HostPath
from admin_gui.model.readings import Overview, Reading
from admin_gui.model.sentences import sentence
from admin_gui.model.status import FAILING, Status, WorkerState
from admin_gui.model.steering import RetrySettings
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.reader import Resume
from admin_gui.service import Host, Request

DELIVERED_BUT_INCOMPLETE = "The events are delivered, but not all is well."
_names = click.argument("names", metavar="[NAME]...", nargs=-1)
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
#: Has a terminal clear the rest of the line.
_CLEAR = "\x1b[K"


@click.command("run")
@arguments.environment
@click.option("--until-idle", is_flag=True, help="End once all that the sources hold is delivered.")
@click.option(
    "--only", metavar="NAME", help="Start just this source, or this target and its sources."
)
@click.option(
    "--except",
    "kept_stopped",
    metavar="NAME",
    multiple=True,
    help="Leave this source or target stopped.",
)
@arguments.takes_reason
def run(
    folder: HostPath, until_idle: bool, only: str | None, kept_stopped: tuple[str, ...]
) -> None:
    """Run the adapter in the foreground. Ctrl+C stops it cleanly."""
    request = Request(calling.first_consent(), _set_by_stop_signals(), _print_progress)
    service = Host(request).environment(folder)
    is_watched = streams.is_terminal(sys.stderr)
    overview = service.running.run(only, kept_stopped, until_idle, with_progress=is_watched)
    if is_watched:
        click.echo(f"\r{_CLEAR}", nl=False, err=True)
    if not overview.status.message:
        print_readings(overview)
    if until_idle or overview.status.message:
        _refuse_failure(folder, overview.status)
    if until_idle:
        _refuse_incomplete_data(overview, only, kept_stopped)


def _refuse_incomplete_data(
    overview: Overview, only: str | None, kept_stopped: tuple[str, ...]
) -> None:
    """Ends the command with an error if one that has run does not hold all that it should."""
    failures = []
    for name, reading in overview.readings.items():
        is_chosen = only is None or folded(name) == folded(only)
        if is_chosen and folded(name) not in map(folded, kept_stopped):
            failures += reading.data_failures
    if failures:
        raise AdminError(" ".join([DELIVERED_BUT_INCOMPLETE, *failures]))


def _set_by_stop_signals() -> threading.Event:
    event = threading.Event()
    for name in _STOP_SIGNALS:
        number = getattr(signal, name, None)
        if number is None:
            continue
        is_under_nohup = name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
        if not is_under_nohup:
            signal.signal(number, lambda *_: event.set())
    return event


def _print_progress(overview: Overview) -> None:
    """Writes over one line of a terminal."""
    parts = [
        f"{arguments.printable(name)} {_progress_of(reading)}"
        for name, reading in overview.readings.items()
        if reading.worker.state != WorkerState.DISABLED
    ]
    width = shutil.get_terminal_size().columns - 1
    line = " | ".join(parts)[:width]
    click.echo(f"\r{line}{_CLEAR}", nl=False, err=True)


def _progress_of(reading: Reading) -> str:
    state = reading.worker.state
    load = reading.holdings.load
    if state == WorkerState.LOADING and load:
        return f"loading {load.done:,} of {load.total:,}"
    if state not in (WorkerState.ACTIVE, WorkerState.ENDED):
        return state.lower()
    figure = f"{sum(reading.counts.values()):,}"
    if reading.progress:
        figure += f" ({reading.progress:.0%})"
    return figure


@click.command("start")
@arguments.environment
@_names
@arguments.takes_reason
def start(folder: HostPath, names: tuple[str, ...]) -> None:
    """Start the adapter in the background, or some sources and targets in it."""
    if len(names) > 1:
        calling.call(folder, lambda service: service.running.start_several(list(names)))
    else:
        calling.call(folder, lambda service: service.running.start(*names))
    _report_start(folder, names)


@click.command("stop")
@arguments.environment
@_names
@click.option(
    "--force", is_flag=True, help="Kill an adapter that does not answer. No event is lost."
)
@arguments.asks_first
@arguments.takes_reason
def stop(folder: HostPath, names: tuple[str, ...], force: bool) -> None:
    """Stop the adapter, or some sources and targets, between two transactions."""
    if force and names:
        raise click.UsageError("--force ends the whole adapter, so it takes no NAME.")
    if force:
        was_running = calling.call(folder, lambda service: service.running.force_stop())
    elif names:
        chosen = list(names)
        was_running = calling.call(folder, lambda service: service.running.stop_several(chosen))
    else:
        was_running = calling.call(folder, lambda service: service.running.stop())
    click.echo("Stopped." if was_running else "The adapter is not running.")


@click.command("restart")
@arguments.environment
@_names
@arguments.asks_first
@arguments.takes_reason
def restart(folder: HostPath, names: tuple[str, ...]) -> None:
    """Start all, or some sources and targets, again with the saved settings."""
    calling.call(folder, lambda service: service.running.restart(list(names) or None))
    _report_start(folder, names)


@click.command("retry")
@arguments.environment
@click.argument("name")
@click.option(
    "--saved/--as-started",
    default=None,
    help="With the settings that are saved now, or with its old ones.",
)
@arguments.asks_first
@arguments.takes_reason
def retry(folder: HostPath, name: str, saved: bool | None) -> None:
    """Try a failing source or target again now."""
    if saved is None:
        settings = _offer_saved_settings(folder, name)
    elif saved:
        settings = RetrySettings.SAVED
    else:
        settings = RetrySettings.AS_STARTED
    calling.call(folder, lambda service: service.running.retry(name, settings))


def _offer_saved_settings(folder: HostPath, name: str) -> RetrySettings:
    choice = calling.call(folder, lambda service: service.running.retry_choice(name))
    if choice is None:
        return RetrySettings.AS_STARTED
    news = arguments.printable(choice.text)
    if streams.is_terminal(sys.stdin):
        if click.confirm(f"{news} Try again with the saved settings?", default=True, err=True):
            return RetrySettings.SAVED
        return RetrySettings.AS_STARTED
    if choice.is_required:
        raise AdminError(
            f"{news} Add --saved to log in with the saved settings, "
            "or --as-started for the old ones."
        )
    click.echo(f"{news} It is tried with its old settings; --saved takes the saved ones.")
    return RetrySettings.AS_STARTED


@click.command("position")
@arguments.environment
@click.argument("name")
@click.argument("where", type=click.Choice([each.value for each in Resume], case_sensitive=False))
@arguments.asks_first
@arguments.takes_reason
def position(folder: HostPath, name: str, where: str) -> None:
    """Have a target, or a source that has lost its place, go on from the oldest event or now."""
    calling.call(folder, lambda service: service.running.choose_position(name, Resume(where)))


def _report_start(folder: HostPath, names: tuple[str, ...]) -> None:
    overview = calling.call(folder, lambda service: service.running.wait_until_settled())
    status = overview.status
    rows = []
    for worker in status.workers.values():
        reading = overview.readings.get(worker.name)
        outlook = ""
        if reading and reading.is_awaited:
            outlook = reading.outlook
        rows.append((worker.name, worker.state, outlook))
    arguments.print_table(rows)
    for name in names or [None]:
        _refuse_failure(folder, status, name)


def _refuse_failure(folder: HostPath, status: Status, name: str | None = None) -> None:
    """Ends the command with an error if the adapter is failing, or any in it, or the one named."""
    causes = []
    if status.message:
        causes.append(status.message)
    for worker in status.workers.values():
        is_meant = name is None or folded(worker.name) == folded(name)
        if is_meant and worker.state in FAILING:
            causes.append(sentence(f"{worker.name}: {worker.error}"))
            if worker.needs_position:
                causes.append("To choose, use: target-admin position DIR NAME oldest|now")
    if not causes:
        return
    if status.is_running:
        causes.append("The adapter is running.")
    raise AdminError(" ".join(causes)).with_command(commands_that_mend(folder))
