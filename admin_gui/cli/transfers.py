"""Commands that carry settings and packages from one place to another."""

from __future__ import annotations

from pathlib import Path

import click

from admin_gui.actions import consent
from admin_gui.actions.environments import archives, protection
from admin_gui.actions.environments.promoting import Promotion
from admin_gui.actions.packages import registering
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.cli import arguments, differences
from admin_gui.model.entries import folded
from admin_gui.sdk.errors import AdminError


@click.command("promote")
@click.argument("source", metavar="FROM", type=arguments.ENVIRONMENT)
@click.argument("destination", metavar="TO", type=arguments.ENVIRONMENT)
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option(
    "--leave-out",
    "keys",
    metavar="KEY",
    multiple=True,
    help="A key, NAME.KEY or a package that stays as it is.",
)
def promote(source: Path, destination: Path, names: tuple[str, ...], keys: tuple[str, ...]) -> None:
    """Bring targets or sources into another environment, with copies of their packages."""
    promotion = Promotion(
        LoadedEnvironment.load(source), LoadedEnvironment.load(destination), names
    )
    left_out = []
    for key in keys:
        matching = [
            each
            for each in promotion.differences
            if folded(key)
            in map(
                folded, (each.key.lstrip("@"), f"{each.name}.{each.key.lstrip('@')}", each.label)
            )
        ]
        if not matching:
            raise AdminError(f'"{key}" is not among the differences, so it cannot be left out.')
        left_out += matching
    if not (chosen := [each for each in promotion.differences if each not in left_out]):
        click.echo("There is nothing to promote.")
        return
    for warning in promotion.warnings:
        click.echo(arguments.printable(warning))
    consent.ask(consent.Question(f"This changes {promotion.destination.name}.", "Promote", chosen))
    promotion.carry_out(left_out)
    click.echo(f"Promoted to {promotion.destination.name}.")


@click.command("export")
@arguments.environment
@click.argument("archive", type=click.Path(dir_okay=False, path_type=Path))
@arguments.yes
def export(folder: Path, archive: Path, yes: bool) -> None:
    """Write an environment to a zip file, with its packages and without its secrets."""
    setup = LoadedEnvironment.load(folder)
    if archive.exists():
        consent.ask(consent.Question(f"{archive} will be replaced.", "Replace"))
    plan = archives.export_plan(setup)
    arguments.confirm_listed(plan.describe(setup), f"This exports {setup.name}.", yes)
    archives.export(setup, archive, plan)
    click.echo(f"Exported {setup.name} to {archive}.")


@click.command("import")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("archive", type=click.Path(path_type=Path))
@click.option("--name", help="Its name, if not the one in the archive.")
@click.option("--hold-packages", is_flag=True, help="Run none of its packages until `accept`.")
def import_archive(folder: Path, archive: Path, name: str | None, hold_packages: bool) -> None:
    """Make a new environment in DIR from an exported one, all disabled, and list the secrets to enter."""
    setup = LoadedEnvironment.load(
        archives.import_archive(archive, folder, name, trust=not hold_packages)
    )
    click.echo(f'Imported "{setup.name}" into {setup.folder}.')
    if setup.environment.entries():
        click.echo(f"Its sources and targets are disabled. {arguments.HOW_TO_ENABLE}")
    differences.print_secrets_to_enter(archives.secrets_to_enter(setup))


@click.command("accept")
@arguments.environment
@click.argument("location", metavar="[PACKAGE]", required=False)
def accept(folder: Path, location: str | None) -> None:
    """Let changed or imported packages run."""
    setup = LoadedEnvironment.load(folder)
    wanted = registering.registered(setup, location) if location else None
    if packages := [each for each in protection.withheld(setup) if wanted in (None, each)]:
        protection.accept(setup, packages)
    click.echo(
        f"Accepted {', '.join(each.title for each in packages)}."
        if packages
        else "No package waits to be accepted."
    )
