"""Commands that carry settings and packages from one place to another."""

from __future__ import annotations

import click

from admin_gui.cli import arguments, differences
from admin_gui.cli.calling import call, call_host
from admin_gui.cli.environments import HOW_TO_ENABLE
from admin_gui.cli.load_hints import print_needed_loads
from admin_gui.model.differences import Difference
from admin_gui.model.entries import folded
from admin_gui.model.hosts import HostPath
from admin_gui.model.naming import written_key
from admin_gui.model.packages import Package
from admin_gui.sdk.errors import AdminError
from admin_gui.service import EnvironmentService
from admin_gui.service.caller_files import CallerFiles
from admin_gui.service.promotions import Promotions
from admin_gui.service.user_list import UserList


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
    bundle = call(origin, lambda service: Promotions(service).pack(list(names)))
    preview = call(destination, lambda service: Promotions(service).preview(bundle))
    left_out = [each for key in keys for each in _named(key, preview.differences)]
    if all(each in left_out for each in preview.differences):
        click.echo("There is nothing to promote.")
        return
    for warning in preview.warnings:
        click.echo(arguments.printable(warning))
    promoted = call(destination, lambda service: Promotions(service).promote(bundle, left_out))
    click.echo(arguments.printable(f"Promoted to {preview.destination_name}."))
    print_needed_loads(destination)
    if promoted.held_packages:
        click.echo("To let its packages run, use: target-admin accept DIR")
    differences.print_secrets_to_enter(promoted.secrets_to_enter)


@click.command("export")
@arguments.environment
@click.argument("archive", type=arguments.PathOrUrl(dir_okay=False))
@arguments.asks_first
def export(folder: HostPath, archive: HostPath) -> None:
    """Write an environment to a zip file, with its packages and without its secrets."""
    preview = call(folder, lambda service: service.transfers.preview_export())
    differences.print_files(preview.lines())
    call(folder, lambda service: CallerFiles(service).export(archive, preview))
    click.echo(f"Exported {preview.environment_name} to {archive}.")


@click.command("import")
@click.argument("folder", metavar="DIR", type=arguments.PathOrUrl())
@click.argument("archive", type=arguments.PathOrUrl())
@click.option("--name", help="Its name, if not the one in the archive.")
@click.option("--hold-packages", is_flag=True, help="Run none of its packages until `accept`.")
@arguments.program
@arguments.asks_first
def import_archive(
    folder: HostPath, archive: HostPath, name: str | None, hold_packages: bool, program: str
) -> None:
    """Make a disabled environment in DIR from an exported one, and list the secrets to enter."""
    folder = arguments.with_program(folder, program)
    imported = call_host(
        lambda host: UserList(host).import_archive(archive, folder, name, hold_packages)
    )
    click.echo(f'Imported "{imported.name}" into {imported.folder}.')
    if imported.has_entries:
        click.echo(f"Its sources and targets are disabled. {HOW_TO_ENABLE}")
    differences.print_secrets_to_enter(imported.secrets_to_enter)


@click.command("backup")
@arguments.environment
@click.argument("archive", type=arguments.PathOrUrl(dir_okay=False))
@arguments.asks_first
def backup(folder: HostPath, archive: HostPath) -> None:
    """Write an environment to a zip file with its state and secrets, also while it runs.

    The secrets of an environment on a server are in it only if ARCHIVE is a URL on that server.
    """
    written = call(folder, lambda service: CallerFiles(service).back_up(archive))
    click.echo(f"Backed up {written.environment_name} to {archive}.")
    for sentence in written.advice:
        click.echo(arguments.printable(sentence))


@click.command("accept")
@arguments.environment
@click.argument("location", metavar="[PACKAGE]", required=False)
@arguments.asks_first
def accept(folder: HostPath, location: str | None) -> None:
    """Let changed or imported packages run."""

    def find_and_accept(service: EnvironmentService) -> list[Package]:
        if location is None:
            return service.transfers.accept()
        return service.transfers.accept(CallerFiles(service).location_of(location))

    packages = call(folder, find_and_accept)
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
