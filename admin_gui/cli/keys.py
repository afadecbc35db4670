"""The commands for an environment's keys: that of its masks, and that of its secrets."""

from __future__ import annotations

import click

from admin_gui.cli import arguments, calling
from admin_gui.model.hosts import HostPath


@click.command("make-mask-key")
@arguments.environment
@arguments.asks_first
@arguments.takes_reason
def make_mask_key(folder: HostPath) -> None:
    """Make the random secret under which mappings mask fields, unless there is one."""
    calling.call(folder, lambda service: service.settings.make_mask_key())
    click.echo("Made the mask key. It is stored encrypted, and a backup on its machine holds it.")


@click.command("replace-key")
@arguments.environment
@arguments.asks_first
def replace_key(folder: HostPath) -> None:
    """Give up a lost key of the secrets. They must then be entered again."""
    key_file = calling.call(folder, lambda service: service.settings.replace_lost_key())
    click.echo(
        f"The key is now {arguments.printable(key_file)}. `problems` lists the secrets to enter."
    )
