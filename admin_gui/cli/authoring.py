"""The commands for a target's author: `new-target` and `try`."""

from __future__ import annotations

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from admin_gui.cli import arguments
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from admin_gui.actions.running.trying import Call


@click.command("new-target")
@click.argument("name", type=click.Path())
def new_target(name: str) -> None:
    """Write a target package that works, with an icon and tests, into the new folder NAME."""
    from admin_gui.actions.packages.scaffolding import Scaffold, command_line

    scaffold = Scaffold(Path(name).parent, Path(name).name)
    scaffold.write()
    click.echo(
        f"Wrote the target {scaffold.type_name} to {scaffold.code}.\n\nTo put the SDK beside it and test it:"
    )
    for line in (command_line("cd", str(scaffold.folder)), *scaffold.test_commands()):
        click.echo(f"  {line}")
    click.echo("\nTo use it, in Demo or any other environment:")
    for line in scaffold.use_commands():
        click.echo(f"  {line}")


@click.command("try")
@arguments.environment
@click.argument("name")
@click.argument("events", type=click.Path())
@click.option(
    "--debug",
    is_flag=True,
    help="Run in the foreground with no time limit, so that breakpoint() works.",
)
@arguments.yes
def try_events(folder: Path, name: str, events: str, debug: bool, yes: bool) -> None:
    """Send a few events to one target, and print each call.

    EVENTS is a file of events, "sample" or "latest". The target really writes them, but no position moves.
    """
    from admin_gui.actions import consent
    from admin_gui.actions.environments import protection
    from admin_gui.actions.running import trying
    from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment

    setup = LoadedEnvironment.load(folder)
    entry = setup.environment.entry(name)
    trial, warning = trying.Trial(setup, entry, events), trying.warning(setup, entry)
    arguments.confirm(warning, yes)
    if yes:
        click.echo(warning)
    # Taken now, since --debug puts another stream in its place.
    out = sys.stdout

    def show(call: Call) -> None:
        lines = [f"{call.name} {call.subject}".strip()]
        if call.is_over:
            raised = f"{call.traceback}{call.reason}" if call.reason else ""
            lines = [f"  | {line}" for line in call.printed.splitlines()]
            lines += [f"  ! {line}" for line in raised.splitlines()]
        for line in lines:
            click.echo(arguments.printable(line.expandtabs()), out)

    # The warning above has named a protected environment as such.
    with consent.given() if protection.is_protected(setup) else contextlib.nullcontext():
        calls = trial.debug(show) if debug else trial.run(show)
    if failed := trying.failure(calls):
        raise AdminError(f"{entry.name}: {failed.reason}")
    click.echo(f"{entry.name} took {trial.count:,} event{'s' * (trial.count != 1)}.")
