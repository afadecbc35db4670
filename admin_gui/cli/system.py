"""The commands that tie the program into the desktop, systemd and the shell."""

from __future__ import annotations

import click
from click.shell_completion import get_completion_class

from admin_gui.cli import arguments, calling
from admin_gui.model.hosts import HostPath


@click.command("desktop-entry")
@click.option("--remove", is_flag=True, help="Take it out again.")
def desktop_entry(remove: bool) -> None:
    """Put the program into your desktop's menu (Linux)."""
    if remove:
        calling.call_host(lambda host: host.system.remove_desktop_entry())
    else:
        entry = calling.call_host(lambda host: host.system.install_desktop_entry())
        click.echo(f"Installed {entry}.")


@click.command("service-unit")
@arguments.environment
def service_unit(folder: HostPath) -> None:
    """Print a systemd unit that runs an environment's adapter as this account."""
    unit = calling.call_host(lambda host: host.at(folder).system.service_unit(folder))
    click.echo(unit, nl=False)


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands and names in a shell."""
    completion_class = get_completion_class(shell)
    assert completion_class is not None
    all_commands = click.get_current_context().find_root().command
    completer = completion_class(all_commands, {}, "target-admin", "_TARGET_ADMIN_COMPLETE")
    click.echo(completer.source())
