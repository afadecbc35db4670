"""The commands for a package's author: `new-target`, `new-source` and `try`."""

from __future__ import annotations

import contextlib
import sys
from pathlib import Path

import click

from admin_gui.cli import arguments, calling
from admin_gui.model.entries import Kind
from admin_gui.model.hosts import HostPath, server_of
from admin_gui.model.trials import TargetCall, TryBegun, TryEvents, TryOutcome, TryProgress
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.plurals import counted
from admin_gui.service import EnvironmentService
from admin_gui.service.caller_files import CallerFiles


@click.command("new-target")
@click.argument("name", type=arguments.LocalPath())
def new_target(name: Path) -> None:
    """Write a target package that works, with an icon and tests, into the new folder NAME."""
    _write_package(name, Kind.TARGET)


@click.command("new-source")
@click.argument("name", type=arguments.LocalPath())
def new_source(name: Path) -> None:
    """Write a source package that works, with an icon and tests, into the new folder NAME."""
    _write_package(name, Kind.SOURCE)


def _write_package(path: Path, kind: Kind) -> None:
    package = calling.call_host(
        lambda host: host.system.write_package(path.parent, path.name, kind)
    )
    click.echo(f"Wrote the {kind} {package.type_name} to {package.code}.")
    _print_commands("To put the SDK beside it and test it:", package.test_commands)
    _print_commands("To use it, in Demo or any other environment:", package.use_commands)


def _print_commands(heading: str, commands: list[str]) -> None:
    click.echo(f"\n{heading}")
    for command in commands:
        click.echo(f"  {command}")


@click.command("try")
@arguments.environment
@click.argument("name")
@click.argument("events", type=click.Path(), required=False)
@click.option(
    "--debug",
    is_flag=True,
    help="Run in the foreground with no time limit, so that breakpoint() works.",
)
@arguments.asks_first
@arguments.takes_reason
def try_events(folder: HostPath, name: str, events: str | None, debug: bool) -> None:
    """Send a few events to a target and print each call, or print a source's first events.

    For a target, EVENTS is a file of events, "sample" or "latest". The target really writes them,
    but no position moves. A source takes no EVENTS, and does not move.
    """
    if events is None:
        if debug:
            raise click.UsageError("--debug is for a target, with the EVENTS to send it.")
        _try_source(folder, name)
        return
    if debug and server_of(folder):
        raise click.UsageError("--debug needs the target's terminal. Use it on the server itself.")
    chosen_events = TryEvents.named(events)
    has_seen_warning = not arguments.has_said_yes()
    # Taken now, since --debug puts another stream in its place.
    stdout = sys.stdout

    def print_progress(progress: TryProgress) -> None:
        lines = []
        if isinstance(progress, TargetCall):
            lines = _lines_of(progress)
        elif isinstance(progress, TryBegun) and not has_seen_warning:
            lines = progress.warning.splitlines()
        # The Try goes on to its end even if nobody reads on, as with `| head`.
        with contextlib.suppress(BrokenPipeError):
            for line in lines:
                click.echo(arguments.printable(line.expandtabs()), stdout)

    def send(service: EnvironmentService) -> TryOutcome:
        if debug:
            return service.trials.debug_events(name, chosen_events)
        return CallerFiles(service).try_events(name, chosen_events)

    outcome = calling.call(folder, send, print_progress)
    if outcome.failure:
        raise AdminError(f"{outcome.target_name}: {outcome.failure.reason}")
    click.echo(f"{outcome.target_name} took {counted(outcome.event_count, 'event')}.")


def _try_source(folder: HostPath, name: str) -> None:
    found = calling.call(folder, lambda service: service.trials.first_events(name))
    lines = []
    for event in found.events:
        lines.append(f"{event.operation} {event.subject}".strip())
        lines += [f"  {line}" for line in event.content.splitlines()]
    lines += [f"  | {line}" for line in found.printed.splitlines()]
    lines += [f"  ! {line}" for line in found.traceback.splitlines()]
    for line in lines:
        click.echo(arguments.printable(line.expandtabs()))
    if found.reason:
        raise AdminError(f"{found.source_name}: {found.reason}")
    click.echo(found.summary)


def _lines_of(call: TargetCall) -> list[str]:
    """Returns a call's heading as it begins, and what it printed and raised when it is over."""
    if not call.is_over:
        return [f"{call.name} {call.subject}".strip()]
    lines = [f"  | {line}" for line in call.printed.splitlines()]
    if call.reason:
        raised = call.traceback + call.reason
        lines += [f"  ! {line}" for line in raised.splitlines()]
    return lines
