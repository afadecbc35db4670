"""The command that installs a package's requirements."""

from __future__ import annotations

from pathlib import Path

import click

from admin_gui.actions.packages import registering, requirements
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.cli import arguments
from admin_gui.environment.folder import Environment
from admin_gui.model.packages import Scan
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError


@click.command("install")
@arguments.environment
@click.argument("location", metavar="PACKAGE", type=click.Path())
@arguments.yes
def install(folder: Path, location: str, yes: bool) -> None:
    """Install the libraries that a package requires, for that package alone."""
    setup = LoadedEnvironment(Environment.load(folder))
    try:
        package = registering.registered(setup, location)
    except AdminError:
        if not Path(location).exists():
            raise
        package = catalog.package_at(location)
    scan = registering.look_into(setup, package)
    if reason := requirements.why_nothing_to_install(scan):
        click.echo(arguments.printable(reason))
        return
    arguments.confirm(requirements.question(scan), yes)
    if not (scan := install_now(setup, scan)).types:
        raise AdminError(f"{package.title} still has no types. {registering.why_empty(scan)}")


def install_now(setup: LoadedEnvironment, scan: Scan) -> Scan:
    scan = requirements.install(
        setup, scan, lambda line: click.echo(f"  {arguments.printable(line)}")
    )
    click.echo(arguments.printable(f"Installed the requirements of {scan.package.title}."))
    return scan
