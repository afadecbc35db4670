"""The `check` command."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click
import msgspec

from admin_gui.cli import arguments, calling
from admin_gui.model.startup import Startup, StartupState
from admin_gui.sdk.errors import AdminError


@click.command("check")
@arguments.environment
@click.argument("name", required=False)
@arguments.as_json
@click.option(
    "--traceback", "with_traceback", is_flag=True, help="Print the traceback of each failure."
)
def check(folder: Path, name: str | None, as_json: bool, with_traceback: bool) -> None:
    """Start the targets and sources with no events, and print how each came up."""

    def print_startup(startup: Startup) -> None:
        click.echo(arguments.printable(_as_line(startup)))
        if with_traceback and startup.traceback:
            click.echo(startup.traceback)

    on_progress = None if as_json else print_startup
    startups = calling.call(folder, lambda service: service.trials.check(name), on_progress)
    if as_json:
        arguments.print_json([_as_json(startup) for startup in startups])
    fine_states = (StartupState.ACTIVE, StartupState.DISABLED)
    failed = [each.name for each in startups if each.state not in fine_states]
    if failed:
        raise AdminError(f"Not active: {', '.join(failed)}.")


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
