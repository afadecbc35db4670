"""The `records` command."""

from __future__ import annotations

import click
import msgspec

from admin_gui.cli import arguments
from admin_gui.cli.calling import call
from admin_gui.model.hosts import HostPath
from admin_gui.model.records import KeptFileSummary


@click.command("records")
@arguments.environment
@click.option(
    "--confirm",
    "to_confirm",
    nargs=2,
    metavar="SOURCE FILE",
    help="First make a broken file whole, since its latest initial state is complete.",
)
@arguments.as_json
@arguments.asks_first
def records(folder: HostPath, to_confirm: tuple[str, str] | None, as_json: bool) -> None:
    """List the files whose records are kept, and whether each is whole, unbroken or broken."""
    if to_confirm:
        source, file = to_confirm
        call(folder, lambda service: service.records.confirm_initial_state(source, file))
    kept = call(folder, lambda service: service.records.kept_files())
    if as_json:
        arguments.print_json(msgspec.to_builtins(kept))
        return
    if kept.files:
        heading = ["Source", "File", "Subscription", "Origin", "Records", "MB", "State"]
        arguments.print_table([heading, *map(_row, kept.files)])
    if kept.limit:
        click.echo(
            f"The kept records take {_megabytes(kept.bytes)} of {_megabytes(kept.limit)} MB."
        )
    else:
        click.echo("No records are kept.")


def _megabytes(size: int) -> str:
    return f"{size / 2**20:,.1f}"


def _row(file: KeptFileSummary) -> list[str]:
    state = str(file.completeness)
    if file.reason:
        state += f", because {file.reason}"
    if file.can_confirm:
        state += "; an initial state can be confirmed"
    where = [file.source, file.name, file.subscription or "", file.origin or ""]
    return [*where, f"{file.records:,}", _megabytes(file.bytes), state]
