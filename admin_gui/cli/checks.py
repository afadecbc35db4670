"""The `check` command."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from admin_gui.actions.running import checking
from admin_gui.cli import arguments
from admin_gui.model.startup import Startup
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

    def print_result(startup: Startup) -> None:
        line = (
            f"{startup.state:<10}  {startup.name} ({f'{startup.type} {startup.version}'.strip()})"
        )
        click.echo(arguments.printable(f"{line}: {startup.reason}" if startup.reason else line))
        if with_traceback and startup.traceback:
            click.echo(startup.traceback)

    startups = (
        checking.check(folder, name) if as_json else checking.check(folder, name, print_result)
    )
    if as_json:
        arguments.print_json(
            [
                {k: v for k, v in asdict(each).items() if k not in ("traceback", "output")}
                for each in startups
            ]
        )
    if failed := [each.name for each in startups if each.state not in ("Active", "Disabled")]:
        raise AdminError(f"Not active: {', '.join(failed)}.")
