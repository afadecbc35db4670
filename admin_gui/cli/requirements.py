"""The command that installs a package's requirements."""

from __future__ import annotations

import click

from admin_gui.cli import arguments, calling
from admin_gui.model.hosts import HostPath
from admin_gui.model.registration import InstallOutcome, InstallProgress, PipLine, why_empty
from admin_gui.sdk.errors import AdminError
from admin_gui.service import EnvironmentService
from admin_gui.service.caller_files import CallerFiles


@click.command("install")
@arguments.environment
@click.argument("location", metavar="PACKAGE", type=click.Path())
@arguments.asks_first
def install(folder: HostPath, location: str) -> None:
    """Install the libraries that a package requires, for that package alone."""

    def find_and_install(service: EnvironmentService) -> InstallOutcome:
        package = service.packages.registered_or_on_disk(CallerFiles(service).location_of(location))
        return service.packages.install_requirements(package)

    outcome = calling.call(folder, find_and_install, print_progress)
    scan = outcome.scan
    if outcome.why_nothing_to_install:
        click.echo(arguments.printable(outcome.why_nothing_to_install))
    elif not scan.types:
        raise AdminError(f"{scan.package.title} still has no types. {why_empty(scan)}")


def print_progress(progress: InstallProgress) -> None:
    """Prints a line of pip's, or that it is done."""
    if isinstance(progress, PipLine):
        line = f"  {progress.text}"
    else:
        line = f"Installed the requirements of {progress.package.title}."
    click.echo(arguments.printable(line))
