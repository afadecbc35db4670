"""Commands on whole environments."""

from __future__ import annotations

import click

from admin_gui.cli import arguments, differences
from admin_gui.cli.calling import call_host
from admin_gui.model.hosts import HostPath, ServerPath
from admin_gui.service.user_list import UserList, refuse_other_host

#: For the commands that leave an environment's sources and targets disabled.
HOW_TO_ENABLE = "Check their addresses, and then enable them with: target-admin enable-all DIR"


@click.command("init")
@click.argument("folder", metavar="DIR", type=arguments.PathOrUrl())
@click.option("--demo", is_flag=True, help="Fill it with the examples.")
@click.option("--name", help="Its name, if not the folder's.")
@arguments.program
def init(folder: HostPath, demo: bool, name: str | None, program: str) -> None:
    """Create an environment and add it to your list."""
    folder = arguments.with_program(folder, program)
    made = call_host(lambda host: UserList(host).create(folder, name, demo))
    click.echo(f'Created "{made.name}" in {made.folder}.')


@click.command("connect")
@click.argument("url")
@click.option("--name", help="The name to list it under, if not its own.")
@arguments.program
def connect(url: str, name: str | None, program: str) -> None:
    """Add an environment on a server to your list.

    URL is ssh://[user@]host[:port]/absolute/folder.
    """
    folder = ServerPath.from_url(url, program)
    listed = call_host(lambda host: UserList(host).connect(folder, name))
    click.echo(f'Listed {listed.folder} as "{listed.name}".')


@click.command("list")
@arguments.as_json
def list_environments(as_json: bool) -> None:
    """Print your list of environments."""
    listed = call_host(lambda host: UserList(host).listed())
    if as_json:
        arguments.print_json([{"name": each.name, "folder": str(each.folder)} for each in listed])
    else:
        arguments.print_table([[each.name, str(each.folder)] for each in listed])


@click.command("clone")
@arguments.environment
@click.argument("new_folder", type=arguments.PathOrUrl())
@click.option("--name", help="The clone's name, if not its folder's.")
@arguments.asks_first
def clone(folder: HostPath, new_folder: HostPath, name: str | None) -> None:
    """Copy an environment, with no state or secrets and all disabled."""
    refuse_other_host(folder, new_folder)
    preview = call_host(lambda host: host.at(folder).environments.preview_clone(folder))
    differences.print_files(preview.lines())
    made = call_host(lambda host: UserList(host).clone(folder, new_folder, name, preview))
    click.echo(
        f"Cloned to {made}. Its sources and targets are disabled, and its secrets must be entered."
    )
    click.echo(HOW_TO_ENABLE)


@click.command("enable-all")
@arguments.environment
@arguments.asks_first
@arguments.takes_reason
def enable_all(folder: HostPath) -> None:
    """Enable every source and target, as after a clone, an import or a copy."""
    names = call_host(lambda host: host.at(folder).environments.enable_all(folder))
    if names:
        click.echo(arguments.printable(f"Enabled {', '.join(names)}."))
    else:
        click.echo("Nothing is disabled.")


@click.command("rename-environment")
@arguments.environment
@click.argument("name")
@arguments.asks_first
@arguments.takes_reason
def rename_environment(folder: HostPath, name: str) -> None:
    """Rename an environment, or name a copied folder and add it to your list."""
    disabled = call_host(lambda host: UserList(host).rename(folder, name))
    if disabled:
        click.echo(f"It counts as a copy, so its sources and targets are disabled. {HOW_TO_ENABLE}")


@click.command("forget")
@click.argument("folder_or_name", metavar="DIR")
def forget(folder_or_name: str) -> None:
    """Take an environment off your list. Its files stay."""
    call_host(lambda host: UserList(host).forget(folder_or_name))
