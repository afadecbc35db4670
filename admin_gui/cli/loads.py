"""The `reload` command."""

from __future__ import annotations

import click

from admin_gui.cli import arguments, calling
from admin_gui.model.hosts import HostPath
from admin_gui.model.loads import LoadChoice

_SETTLED = {
    LoadChoice.CHANGES_ONLY: "goes on with changes only.",
    LoadChoice.SAME_DATA: "goes on at its new address.",
    None: "needs no load.",
}


@click.command("reload")
@arguments.environment
@click.argument("name")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option("--changes-only", is_flag=True, help="Load nothing, and accept what it lacks.")
@click.option("--same-data", is_flag=True, help="Load nothing: its data is at the new address.")
@click.option(
    "--refresh", is_flag=True, help="Send a target that appends a refresh before each whole file."
)
@arguments.asks_first
@arguments.takes_reason
def reload(
    folder: HostPath,
    name: str,
    files: tuple[str, ...],
    changes_only: bool,
    same_data: bool,
    refresh: bool,
) -> None:
    """Load a target from the kept records, and go on."""
    if changes_only + same_data + refresh > 1:
        raise click.UsageError("Give only one of --changes-only, --same-data and --refresh.")
    if changes_only or same_data:
        choice = LoadChoice.CHANGES_ONLY if changes_only else LoadChoice.SAME_DATA
        chosen = calling.call(folder, lambda service: service.loads.settle(name, choice, files))
        click.echo(f"{arguments.printable(name)} {_SETTLED[chosen]}")
    elif calling.call(folder, lambda service: service.loads.reload(name, files, refresh)):
        click.echo(f"{arguments.printable(name)} is being reloaded.")
    else:
        click.echo(f"{arguments.printable(name)} will be reloaded at its next start.")
