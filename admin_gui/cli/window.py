"""The command that opens the window."""

from __future__ import annotations

import click

from admin_gui.cli import arguments
from admin_gui.model.hosts import HostPath


@click.command("open")
@click.argument("folder", metavar="[DIR]", type=arguments.ENVIRONMENT, required=False)
@arguments.debug
@click.pass_context
def open_window(
    context: click.Context, folder: HostPath | None = None, debug: bool = False
) -> None:
    """Open the window, on DIR if it is given."""
    # Imported here, since --help imports every command's module.
    from admin_gui.gui.app.start import run

    # It may also stand before the command's name.
    debug = debug or context.find_root().params.get("debug", False)
    raise SystemExit(run(folder, debug=debug))
