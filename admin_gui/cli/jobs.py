"""The `import-job` and `preview` commands."""

from __future__ import annotations

import click

from admin_gui.cli import arguments, calling
from admin_gui.model.hosts import HostPath
from admin_gui.sdk.errors import AdminError
from admin_gui.service.caller_files import CallerFiles


@click.command("import-job")
@arguments.environment
@click.argument("file", type=arguments.PathOrUrl())
@arguments.asks_first
def import_job(folder: HostPath, file: HostPath) -> None:
    """Add each SQL writer of a go-etl job as a disabled Database target.

    Nothing is connected to or run.
    """
    imported = calling.call(folder, lambda service: CallerFiles(service).import_job(file))
    for name in imported.names:
        click.echo(arguments.printable(f'Added the disabled target "{name}".'))
    if imported.notes:
        click.echo("Not carried over, or changed:")
    for note in imported.notes:
        click.echo(arguments.printable(f"  {note.where}: {note.what}"))


@click.command("preview")
@arguments.environment
@click.argument("name")
def preview(folder: HostPath, name: str) -> None:
    """Print what a target would make of its sources' files, such as a database's tables.

    Nothing is written.
    """
    shown = calling.call(folder, lambda service: service.trials.preview(name))
    if shown.reason:
        raise AdminError(shown.reason)
    for line in shown.text.splitlines():
        click.echo(arguments.printable(line.expandtabs()))
    for gap in shown.gaps:
        click.echo(arguments.printable(f"Not all is shown. {gap}"), err=True)
    for fault in shown.name_faults:
        click.echo(arguments.printable(fault), err=True)
