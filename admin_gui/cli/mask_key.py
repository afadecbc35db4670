"""The command that makes an environment's mask key."""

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
    click.echo("Made the mask key. It is stored encrypted, and a backup holds it.")
