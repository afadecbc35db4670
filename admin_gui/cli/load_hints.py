"""Tells, after a command has changed settings, which targets now need a load."""

from __future__ import annotations

import click

from admin_gui.cli import arguments, calling
from admin_gui.model.hosts import HostPath
from admin_gui.sdk.shell import command_line


def print_needed_loads(folder: HostPath) -> None:
    """Prints why each such target needs one, and the command that settles it."""
    needs = calling.call(folder, lambda service: service.settings.needed_loads())
    for name, why in needs.items():
        command = f"target-admin reload DIR {command_line(name)} [--changes-only]"
        hint = arguments.with_command(f"{name} needs a load. {why}", command)
        click.echo(arguments.printable(hint), err=True)
