"""Commands on whole environments."""

from __future__ import annotations

from pathlib import Path

import click

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.settings import entries
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.cli import arguments
from admin_gui.environment import registry
from admin_gui.model.entries import folded


@click.command("init")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--demo", is_flag=True, help="Fill it with the examples.")
@click.option("--name", help="Its name, if not the folder's.")
def init(folder: Path, demo: bool, name: str | None) -> None:
    """Create an environment and add it to your list."""
    folder = lifecycle.create(folder, name, demo=demo)
    click.echo(f'Created "{registry.listed()[folder]}" in {folder}.')


@click.command("list")
@arguments.as_json
def list_environments(as_json: bool) -> None:
    """Print your list of environments."""
    rows = [(name, str(folder)) for folder, name in registry.listed().items()]
    if as_json:
        arguments.print_json([{"name": name, "folder": folder} for name, folder in rows])
    else:
        arguments.print_table(rows)


@click.command("clone")
@arguments.environment
@click.argument("new_folder", type=click.Path(path_type=Path))
@click.option("--name", help="The clone's name, if not its folder's.")
@arguments.yes
def clone(folder: Path, new_folder: Path, name: str | None, yes: bool) -> None:
    """Copy an environment, with no state or secrets and all disabled."""
    setup = LoadedEnvironment.load(folder)
    plan = lifecycle.clone_plan(setup)
    arguments.confirm_listed(plan.describe(setup), f"This clones {setup.name}.", yes)
    made = lifecycle.clone(folder, new_folder, name or registry.real(new_folder).name, plan)
    click.echo(
        f"Cloned to {made}. Its sources and targets are disabled, and its secrets must be entered."
    )
    click.echo(arguments.HOW_TO_ENABLE)


@click.command("enable-all")
@arguments.environment
def enable_all(folder: Path) -> None:
    """Enable every source and target, as after a clone, an import or a copy."""
    setup = LoadedEnvironment.load(folder)
    names = setup.view.disabled_names
    if not names:
        click.echo("Nothing is disabled.")
        return
    entries.set_enabled(setup, names, True)
    click.echo(arguments.printable(f"Enabled {', '.join(names)}."))


@click.command("rename-environment")
@arguments.environment
@click.argument("name")
def rename_environment(folder: Path, name: str) -> None:
    """Rename an environment, or name a copied folder and add it to your list."""
    if lifecycle.rename(folder, name):
        click.echo(
            f"It counts as a copy, so its sources and targets are disabled. {arguments.HOW_TO_ENABLE}"
        )


@click.command("forget")
@click.argument("wanted", metavar="DIR")
def forget(wanted: str) -> None:
    """Take an environment off your list. Its files stay."""
    gone = [
        folder
        for folder, name in registry.listed().items()
        if folded(wanted) == folded(name) or registry.real(wanted) == folder
    ]
    lifecycle.forget(gone[0] if gone else registry.locate(wanted))
