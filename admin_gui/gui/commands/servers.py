"""Commands for the environments on servers: adding one, and its connection.

Their dialog and all that connects are imported on first use, to keep the window's start quick.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QDialogButtonBox

from admin_gui.gui.app import calling
from admin_gui.gui.commands import conditions, environments
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.widgets import inputs
from admin_gui.model.errors import Cancelled
from admin_gui.model.hosts import HostPath, Server, ServerPath
from admin_gui.sdk.errors import AdminError
from admin_gui.service.user_list import UserList

if TYPE_CHECKING:
    from admin_gui.gui.dialogs.server_dialog import ServerDialog


@command("On a &Server…", icon="environment", tip="Add an environment on another machine")
def add(context: CommandContext) -> None:
    """Adds an environment that lies on a server to the list, or creates one there."""
    dialog = _dialog(context, "Add an environment on a server", "Add")

    def create_there() -> None:
        server = dialog.connect_to_server()
        folder = None
        if dialog.folder.text().strip():
            folder, _ = dialog.chosen_folder()
        _create(context, server, folder)
        dialog.done(dialog.DialogCode.Accepted)

    create = inputs.button("Create One There…", partial(dialog.attempt, create_there))
    dialog.buttons.addButton(create, QDialogButtonBox.ButtonRole.ResetRole)
    dialog.act = partial(_add_chosen, context, dialog)
    _ask(context, dialog)


@command("Edit Connection…", when=[conditions.is_on_server], tip="Change its host or folder")
def edit_connection(context: CommandContext) -> None:
    """Changes how the selected environment is reached, and its name in the list."""
    old = context.folder
    name = context.workspace.environments[old].name
    dialog = _dialog(context, f"Connection of {name}", "Save")
    dialog.show_folder(next(each for each in dialog.listed if each == old))
    dialog.name.setText(name)
    new: HostPath = old

    def change() -> None:
        nonlocal new
        folder, is_environment = dialog.chosen_folder()
        if not is_environment:
            raise AdminError(_no_environment(folder))
        new = environments.add_folder(context, folder, dialog.name.text().strip(), in_place_of=old)

    dialog.act = change
    _ask(context, dialog)
    if new != old:
        context.window.move_edits(old, new)


@command("Reconnect", when=[conditions.is_on_server], icon="restart", tip="Log in to its server")
def reconnect(context: CommandContext) -> None:
    """Connects to the selected environment's server now, also after a cancelled login."""
    from admin_gui.gui.dialogs import server_dialog

    folder = context.folder
    assert isinstance(folder, ServerPath)
    try:
        server_dialog.reconnect(context.parent, folder.server)
    finally:
        context.workspace.retry(folder.server)
    context.say(f"Connected to {folder.server}.")


def _dialog(context: CommandContext, title: str, verb: str) -> ServerDialog:
    from admin_gui.gui.dialogs.server_dialog import ServerDialog

    return ServerDialog(context.parent, title, verb, _listed_on_servers(context))


def _listed_on_servers(context: CommandContext) -> list[ServerPath]:
    listed = calling.call_host(
        context.parent, "Reading the list", lambda host: UserList(host).listed()
    )
    return [each.folder for each in listed if isinstance(each.folder, ServerPath)]


def _ask(context: CommandContext, dialog: ServerDialog) -> None:
    """Shows the dialog. Afterwards each server is reached as the list says."""
    dialog.exec()
    for server in dialog.end_other_connections(_listed_on_servers(context)):
        context.workspace.retry(server)
    dialog.deleteLater()


def _add_chosen(context: CommandContext, dialog: ServerDialog) -> None:
    folder, is_environment = dialog.chosen_folder()
    if is_environment:
        environments.add_folder(context, folder, dialog.name.text().strip())
    elif prompts.choose(dialog, "No environment", _no_environment(folder), ["Create One There…"]):
        _create(context, folder.server, folder)
    else:
        raise Cancelled


def _create(context: CommandContext, server: Server, folder: ServerPath | None = None) -> None:
    if not environments.create_on(context, [server], folder):
        raise Cancelled


def _no_environment(folder: ServerPath) -> str:
    return f"There is no environment in {folder.text} on {folder.server}."
