"""The `import-job` and `preview` commands."""

from __future__ import annotations

from pathlib import Path

import click

from admin_gui.cli import arguments


@click.command("import-job")
@arguments.environment
@click.argument("file", type=click.Path(path_type=Path))
def import_job(folder: Path, file: Path) -> None:
    """Add each SQL writer of a go-etl job as a disabled Database target. Nothing is connected to or run."""
    from admin_gui.actions.go_etl import job_import
    from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment

    imported = job_import.import_job(LoadedEnvironment.load(folder), file)
    for name in imported.names:
        click.echo(arguments.printable(f'Added the disabled target "{name}".'))
    if imported.notes:
        click.echo("Not carried over, or changed:")
    for note in imported.notes:
        click.echo(arguments.printable(f"  {note.where}: {note.what}"))


@click.command("preview")
@arguments.environment
@click.argument("name")
def preview(folder: Path, name: str) -> None:
    """Print what a target would make of its sources' files, such as a database's tables. Nothing is written."""
    from admin_gui.actions.running import previewing
    from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment

    setup = LoadedEnvironment.load(folder)
    shown = previewing.preview(setup, setup.environment.entry(name))
    for line in shown.text.splitlines():
        click.echo(arguments.printable(line.expandtabs()))
    for gap in shown.gaps:
        click.echo(arguments.printable(f"Not all is shown. {gap}"), err=True)
