"""Commands that carry settings and packages from one place to another."""

from __future__ import annotations

from pathlib import Path

import click

from admin_gui.cli import arguments, differences
from admin_gui.cli.calling import call, call_host
from admin_gui.cli.environments import HOW_TO_ENABLE
from admin_gui.model.differences import Difference
from admin_gui.model.entries import folded
from admin_gui.model.hosts import HostPath
from admin_gui.model.naming import written_key
from admin_gui.sdk.errors import AdminError


@click.command("promote")
@click.argument("origin", metavar="FROM", type=arguments.ENVIRONMENT)
@click.argument("destination", metavar="TO", type=arguments.ENVIRONMENT)
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option(
    "--leave-out",
    "keys",
    metavar="KEY",
    multiple=True,
    help="A key, NAME.KEY or a package that stays as it is.",
)
@arguments.asks_first
@arguments.takes_reason
def promote(
    origin: HostPath, destination: HostPath, names: tuple[str, ...], keys: tuple[str, ...]
) -> None:
    """Bring targets or sources into another environment, with copies of their packages."""
    bundle = call(origin, lambda service: service.transfers.pack(list(names)))
    preview = call(destination, lambda service: service.transfers.preview_promotion(bundle))
    left_out = [each for key in keys for each in _named(key, preview.differences)]
    if all(each in left_out for each in preview.differences):
        click.echo("There is nothing to promote.")
        return
    for warning in preview.warnings:
        click.echo(arguments.printable(warning))
    call(destination, lambda service: service.transfers.promote(bundle, left_out))
    click.echo(f"Promoted to {preview.destination_name}.")


@click.command("export")
@arguments.environment
@click.argument("archive", type=click.Path(dir_okay=False, path_type=Path))
@arguments.asks_first
def export(folder: HostPath, archive: Path) -> None:
    """Write an environment to a zip file, with its packages and without its secrets."""
    preview = call(folder, lambda service: service.transfers.preview_export())
    differences.print_files(preview.lines())
    call(folder, lambda service: service.transfers.export(archive, preview))
    click.echo(f"Exported {preview.environment_name} to {archive}.")


@click.command("import")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("archive", type=click.Path(path_type=Path))
@click.option("--name", help="Its name, if not the one in the archive.")
@click.option("--hold-packages", is_flag=True, help="Run none of its packages until `accept`.")
@arguments.asks_first
def import_archive(folder: HostPath, archive: Path, name: str | None, hold_packages: bool) -> None:
    """Make a disabled environment in DIR from an exported one, and list the secrets to enter."""
    imported = call_host(
        lambda host: host.environments.import_archive(archive, folder, name, hold_packages)
    )
    click.echo(f'Imported "{imported.name}" into {imported.folder}.')
    if imported.has_entries:
        click.echo(f"Its sources and targets are disabled. {HOW_TO_ENABLE}")
    differences.print_secrets_to_enter(imported.secrets_to_enter)


@click.command("backup")
@arguments.environment
@click.argument("archive", type=click.Path(dir_okay=False, path_type=Path))
@arguments.asks_first
def backup(folder: HostPath, archive: Path) -> None:
    """Write an environment to a zip file with its state and secrets, also while it runs."""
    written = call(folder, lambda service: service.transfers.back_up(archive))
    click.echo(f"Backed up {written.environment_name} to {archive}.")
    for sentence in written.advice:
        click.echo(arguments.printable(sentence))


@click.command("accept")
@arguments.environment
@click.argument("location", metavar="[PACKAGE]", required=False)
@arguments.asks_first
def accept(folder: HostPath, location: str | None) -> None:
    """Let changed or imported packages run."""
    packages = call(folder, lambda service: service.transfers.accept(location))
    if packages:
        click.echo(f"Accepted {', '.join(package.title for package in packages)}.")
    else:
        click.echo("No package waits to be accepted.")


def _named(wanted: str, among: list[Difference]) -> list[Difference]:
    """Finds differences by their key, by NAME.KEY or by their label. Raises `AdminError`."""
    found = []
    for difference in among:
        key = written_key(difference.key)
        names = (key, f"{difference.name}.{key}", difference.label)
        if folded(wanted) in map(folded, names):
            found.append(difference)
    if not found:
        raise AdminError(f'"{wanted}" is not among the differences, so it cannot be left out.')
    return found
