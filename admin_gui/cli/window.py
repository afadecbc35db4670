"""The command that opens the window."""

from __future__ import annotations

import click

from admin_gui import process_tuning
from admin_gui.cli import arguments
from admin_gui.model.hosts import HostPath, server_of
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host
from admin_gui.service.user_list import UserList


@click.command("open")
@click.argument("folder", metavar="[DIR]", type=arguments.ENVIRONMENT_OF_WINDOW, required=False)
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


def main() -> None:
    """Runs `target-admin-window`, which has no console in which to print an error."""
    process_tuning.tune_command_process()
    try:
        open_window(
            prog_name="target-admin-window", standalone_mode=False, windows_expand_args=False
        )
    except click.ClickException as error:
        _end_with(error.format_message())
    except (AdminError, OSError) as error:
        _end_with(str(error))


def _end_with(message: str) -> None:
    from admin_gui.gui.app.start import show_error

    show_error(message)
    raise SystemExit(1)
