"""Commands that run and steer the adapter."""

from __future__ import annotations

import signal
import sys
import time
from pathlib import Path

import click

from admin_gui.actions.running import steering
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status import monitor
from admin_gui.cli import arguments
from admin_gui.cli.status import print_readings
from admin_gui.environment.folder import Environment
from admin_gui.model.status import FAILING, Status, WorkerState
from admin_gui.sdk.errors import AdminError

_name = click.argument("name", required=False)


def _refuse_failure(status: Status, name: str | None = None, after: str = "") -> None:
    failing = [each for each in status.workers.values() if each.state in FAILING]
    causes = [
        f"{each.name}: {each.error}"
        for each in failing
        if name is None or each.name.casefold() == name.casefold()
    ]
    if status.message or causes:
        raise AdminError(" ".join(filter(None, [status.message, *causes, after])))


class _Progress:
    """One line on a terminal, written over each second."""

    def __init__(self, folder: Path) -> None:
        self._setup, self._due = LoadedEnvironment.load(folder), 0.0

    def __call__(self) -> None:
        import shutil

        if time.monotonic() > self._due:
            self._due = time.monotonic() + 0.5
            words = []
            for name, reading in monitor.overview(self._setup).readings.items():
                if (state := reading.worker.state) != "Disabled":
                    figure = f"{sum(reading.counts.values()):,}" + (
                        f" ({reading.progress:.0%})" if reading.progress else ""
                    )
                    words.append(
                        f"{arguments.printable(name)} {figure if state in ('Active', 'Ended') else state.lower()}"
                    )
            click.echo(
                f"\r{' | '.join(words)[: shutil.get_terminal_size().columns - 1]}\x1b[K",
                nl=False,
                err=True,
            )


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
def run(folder: Path, until_idle: bool, only: str | None, kept_stopped: tuple[str, ...]) -> None:
    """Run the adapter in the foreground. Ctrl+C stops it cleanly."""
    from admin_gui.adapter.supervisor.main_loop import Supervisor

    supervisor = Supervisor(folder, until_idle=until_idle)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name) and (
            name != "SIGHUP" or signal.getsignal(getattr(signal, name)) != signal.SIG_IGN
        ):
            signal.signal(getattr(signal, name), lambda *_: supervisor.ask_to_stop())
    is_watched = sys.stderr.isatty()
    if is_watched:
        status = supervisor.run(only, _Progress(folder), kept_stopped)
        click.echo("\r\x1b[K", nl=False, err=True)
    else:
        status = supervisor.run(only, kept_stopped=kept_stopped)
    if not status.message:
        print_readings(monitor.overview(supervisor.setup))
    if until_idle or status.message:
        _refuse_failure(status)


def _report_start(folder: Path, name: str | None) -> None:
    status = steering.settled(folder)
    outlooks = {}
    if any(
        each.state == WorkerState.STOPPED or each.stopped_by for each in status.workers.values()
    ):
        readings = monitor.overview(LoadedEnvironment.load(folder)).readings
        outlooks = {name: each.outlook for name, each in readings.items() if each.is_awaited}
    arguments.print_table(
        [(each.name, each.state, outlooks.get(each.name, "")) for each in status.workers.values()]
    )
    _refuse_failure(status, name, "The adapter is running." if status.is_running else "")


@click.command("start")
@arguments.environment
@_name
def start(folder: Path, name: str | None) -> None:
    """Start the adapter in the background, or one source or target in it."""
    steering.start(folder, name)
    _report_start(folder, name)


def _ask_if_protected(folder: Path, name: str | None, *, restarting: bool) -> None:
    from admin_gui.actions.environments import protection

    try:
        setup = LoadedEnvironment(Environment.load(folder))
    except AdminError:
        return  # a slip in context.xml must not keep an adapter from being stopped
    protection.before_stopping(setup, [name] if name else None, restarting=restarting)


@click.command("stop")
@arguments.environment
@_name
@click.option(
    "--force", is_flag=True, help="Kill an adapter that does not answer. No event is lost."
)
def stop(folder: Path, name: str | None, force: bool) -> None:
    """Stop the adapter, or one source or target, between two transactions."""
    if force and name:
        raise click.UsageError("--force ends the whole adapter, so it takes no NAME.")
    _ask_if_protected(folder, name, restarting=False)
    was_running = steering.force_stop(folder) if force else steering.stop(folder, name)
    click.echo("Stopped." if was_running else "The adapter is not running.")


@click.command("restart")
@arguments.environment
@_name
def restart(folder: Path, name: str | None) -> None:
    """Start all, or one source or target, again with the saved settings."""
    _ask_if_protected(folder, name, restarting=True)
    steering.restart(folder, [name] if name else None)
    _report_start(folder, name)


@click.command("retry")
@arguments.environment
@click.argument("name")
@click.option(
    "--saved/--as-started",
    default=None,
    help="With the settings that are saved now, or with its old ones.",
)
def retry(folder: Path, name: str, saved: bool | None) -> None:
    """Try a failing source or target again now."""
    if saved is None:
        saved = _offer_saved_settings(folder, name)
    if saved:
        _ask_if_protected(folder, name, restarting=True)
        steering.retry_with_saved(folder, name)
    else:
        steering.retry(folder, name)


def _offer_saved_settings(folder: Path, name: str) -> bool:
    setup = LoadedEnvironment.load(folder)
    name = setup.environment.source_or_target(name).name
    reading = monitor.overview(setup, with_figures=False).readings[name]
    news = steering.saved_since_failing(reading)
    if not news:
        return False
    if sys.stdin.isatty():
        return click.confirm(f"{news} Try again with the saved settings?", default=True, err=True)
    if reading.worker.is_login_refused:
        raise AdminError(
            f"{news} Add --saved to log in with the saved settings, or --as-started for the old ones."
        )
    click.echo(
        arguments.printable(
            f"{news} It is tried with its old settings; --saved takes the saved ones."
        )
    )
    return False


@click.command("set-aside")
@arguments.environment
@click.argument("name")
def set_aside(folder: Path, name: str) -> None:
    """Move what a target or source is stuck on into a file, and go on."""
    click.echo(f"Set aside in {steering.set_aside(folder, name)}")


@click.command("position")
@arguments.environment
@click.argument("name")
@click.argument("where", type=click.Choice(["oldest", "now"], case_sensitive=False))
@arguments.yes
def position(folder: Path, name: str, where: str, yes: bool) -> None:
    """Have a target, or a source that is unsure what it has read, go on from the oldest event or from now."""
    entry = Environment.load(folder).source_or_target(name)
    arguments.confirm(f"{entry.name} will {steering.position_effect(entry, where)}.", yes)
    steering.choose_position(folder, name, where)
