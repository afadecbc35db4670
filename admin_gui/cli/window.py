"""The command that opens the window."""

from __future__ import annotations

import click

from admin_gui.cli import arguments
from admin_gui.model.hosts import HostPath, server_of
from admin_gui.service import Host
from admin_gui.service.user_list import UserList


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

    if folder and server_of(folder):
        user_list = UserList(Host())
        if all(listed.folder != folder for listed in user_list.listed()):
            user_list.connect(folder)
    # It may also stand before the command's name.
    debug = debug or context.find_root().params.get("debug", False)
    raise SystemExit(run(folder, debug=debug))
