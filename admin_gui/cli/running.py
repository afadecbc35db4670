"""Commands that run and steer the adapter."""

from __future__ import annotations

import signal
import sys
import time
from pathlib import Path

import click

from admin_gui.actions import running
from admin_gui.adapter import monitor
from admin_gui.adapter.setup import Setup
from admin_gui.adapter.status import FAILING, Status
from admin_gui.cli import arguments
from admin_gui.cli.status import print_readings
from admin_gui.sdk.errors import AdminError

_name = click.argument("name", required=False)


def _refuse_failure(status: Status, name: str | None = None, after: str = "") -> None:
    failing = [each for each in status.workers.values() if each.state in FAILING]
    causes = [
        f"{each.name}: {each.error}" for each in failing if name is None or each.name.casefold() == name.casefold()
    ]
    if status.message or causes:
        raise AdminError(" ".join(filter(None, [status.message, *causes, after])))


class _Progress:
    """One line on a terminal, written over each second."""

    def __init__(self, folder: Path) -> None:
        self._setup, self._due = Setup.load(folder), 0.0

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
            click.echo(f"\r{' | '.join(words)[: shutil.get_terminal_size().columns - 1]}\x1b[K", nl=False, err=True)


@click.command("run")
@arguments.environment
@click.option("--until-idle", is_flag=True, help="End once all that the sources hold is delivered.")
@click.option("--only", metavar="NAME", help="Start just this source, or this target and its sources.")
def run(folder: Path, until_idle: bool, only: str | None) -> None:
    """Run the adapter in the foreground. Ctrl+C stops it cleanly."""
    from admin_gui.adapter.supervisor import Supervisor

    supervisor = Supervisor(folder, until_idle=until_idle)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name) and (name != "SIGHUP" or signal.getsignal(getattr(signal, name)) != signal.SIG_IGN):
            signal.signal(getattr(signal, name), lambda *_: supervisor.ask_to_stop())
    is_watched = sys.stderr.isatty()
    status = supervisor.run(only, _Progress(folder)) if is_watched else supervisor.run(only)
    if is_watched:
        click.echo("\r\x1b[K", nl=False, err=True)
    if not status.message:
        print_readings(monitor.overview(supervisor.setup))
    if until_idle or status.message:
        _refuse_failure(status)


def _report_start(folder: Path, name: str | None) -> None:
    status = running.settled(folder)
    arguments.print_table([(each.name, each.state) for each in status.workers.values()])
    _refuse_failure(status, name, "The adapter is running." if status.is_running else "")


@click.command("start")
@arguments.environment
@_name
def start(folder: Path, name: str | None) -> None:
    """Start the adapter in the background, or one source or target in it."""
    running.start(folder, name)
    _report_start(folder, name)


def _ask_if_protected(folder: Path, name: str | None, *, restarting: bool) -> None:
    from admin_gui.actions import protection
    from admin_gui.environment.folder import Environment

    try:
        setup = Setup(Environment.load(folder))
    except AdminError:
        return  # a slip in context.xml must not keep an adapter from being stopped
    protection.before_stopping(setup, [name] if name else None, restarting=restarting)


@click.command("stop")
@arguments.environment
@_name
def stop(folder: Path, name: str | None) -> None:
    """Stop the adapter, or one source or target, between two transactions."""
    _ask_if_protected(folder, name, restarting=False)
    click.echo("Stopped." if running.stop(folder, name) else "The adapter is not running.")


@click.command("restart")
@arguments.environment
@_name
def restart(folder: Path, name: str | None) -> None:
    """Start all, or one source or target, again with the saved settings."""
    _ask_if_protected(folder, name, restarting=True)
    running.restart(folder, [name] if name else None)
    _report_start(folder, name)


@click.command("retry")
@arguments.environment
@click.argument("name")
def retry(folder: Path, name: str) -> None:
    """Try a failing source or target again now."""
    running.retry(folder, name)


@click.command("set-aside")
@arguments.environment
@click.argument("name")
def set_aside(folder: Path, name: str) -> None:
    """Move what a target or source is stuck on into a file, and go on."""
    click.echo(f"Set aside in {running.set_aside(folder, name)}")


@click.command("position")
@arguments.environment
@click.argument("name")
@click.argument("where", type=click.Choice(["oldest", "now"], case_sensitive=False))
@arguments.yes
def position(folder: Path, name: str, where: str, yes: bool) -> None:
    """Have a target go on from the oldest event kept, or from now."""
    arguments.confirm(
        f"{name} will {'never get what waits for it' if where == 'now' else 'get all kept events again'}.", yes
    )
    running.choose_position(folder, name, where)
