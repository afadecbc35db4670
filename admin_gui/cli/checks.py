"""The commands that ask a source or target itself: `check` and `choices`."""

from __future__ import annotations

from typing import Any

import click
import msgspec

from admin_gui.cli import arguments, calling
from admin_gui.cli.problems import commands_that_mend
from admin_gui.model.hosts import HostPath
from admin_gui.model.startup import Startup, StartupState
from admin_gui.sdk.errors import AdminError


@click.command("check")
@arguments.environment
@click.argument("names", metavar="[NAME]...", nargs=-1)
@arguments.as_json
@click.option(
    "--traceback", "with_traceback", is_flag=True, help="Print the traceback of each failure."
)
@click.option("--steps", "with_steps", is_flag=True, help="Print each step that has passed.")
def check(
    folder: HostPath, names: tuple[str, ...], as_json: bool, with_traceback: bool, with_steps: bool
) -> None:
    """Start the targets and sources with no events, and print how each came up."""

    def print_startup(startup: Startup) -> None:
        click.echo(arguments.printable(_as_line(startup)))
        if with_steps:
            for step in startup.steps:
                if step.is_okay:
                    click.echo(arguments.printable(f"  passed: {step.name}"))
        if with_traceback and startup.traceback:
            click.echo(startup.traceback)

    on_progress = None if as_json else print_startup
    startups = calling.call(
        folder, lambda service: service.trials.check_several(list(names)), on_progress
    )
    if as_json:
        arguments.print_json([_as_json(startup) for startup in startups])
    fine_states = (StartupState.ACTIVE, StartupState.DISABLED)
    failed = [each.name for each in startups if each.state not in fine_states]
    if failed:
        error = AdminError(f"Not active: {', '.join(failed)}.")
        commands = [each.install_command for each in startups if each.install_command]
        raise error.with_command(commands_that_mend(folder) or "; ".join(dict.fromkeys(commands)))


@click.command("choices")
@arguments.environment
@click.argument("name")
@click.argument("key")
@arguments.as_json
def choices(folder: HostPath, name: str, key: str, as_json: bool) -> None:
    """Print the values that the server of a target or a source has for a parameter."""
    offer = calling.call(folder, lambda service: service.trials.choices(name, key))
    if offer.libraries_to_install:
        raise AdminError(offer.remark)
    if as_json:
        arguments.print_json(offer.values)
    else:
        for value in offer.values:
            click.echo(arguments.printable(value))
    if offer.remark:
        click.echo(offer.remark, err=True)
    elif not offer.values and not as_json:
        click.echo("The server has none.", err=True)


def _as_line(startup: Startup) -> str:
    type_and_version = f"{startup.type} {startup.version}".strip()
    line = f"{startup.state:<10}  {startup.name} ({type_and_version})"
    if startup.reason:
        return f"{line}: {startup.reason}"
    return line


def _as_json(startup: Startup) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(startup)
    del fields["traceback"]
    del fields["output"]
    return fields
