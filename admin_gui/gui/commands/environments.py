"""Commands on whole environments."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog

from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands import conditions
from admin_gui.gui.commands.command import StandardKey, command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import host_files, prompts
from admin_gui.gui.dialogs.place_dialog import PlaceDialog, show_files
from admin_gui.model.environment_list import CopiedFolder, ListedFolder
from admin_gui.model.errors import Cancelled
from admin_gui.model.hosts import HostPath, Server, server_of
from admin_gui.service.user_list import UserList

HOW_TO_ENABLE = "Check their addresses, and then choose Environment > Enable All."


@command(
    "New &Environment…",
    key="Ctrl+Shift+N",
    icon="environment",
    tip="Keep test and production apart",
)
def new(context: CommandContext) -> None:
    """Creates an environment, empty or with the examples."""
    create_on(context, known_hosts(context))


@command("Clone…", when=[conditions.is_readable], icon="copy")
def clone(context: CommandContext) -> None:
    """Clones the selected environment, having listed the files that go along."""
    original = context.folder
    server = server_of(original)
    preview = context.call_host(
        server,
        "Listing the files",
        lambda host: host.at(server).environments.preview_clone(original),
    )
    advice = (
        "The clone has no state and no secrets. "
        "Its sources and targets are disabled, so it takes no one's events."
    )
    title = f"Clone {preview.environment_name}"
    wanted_name = f"{preview.environment_name} copy"
    dialog = place_dialog(context, title, "Clone", advice, wanted_name, [server])
    show_files(dialog, preview)

    def make_clone(folder: HostPath, name: str) -> HostPath:
        return context.call_list(
            server,
            f"Creating {name}",
            lambda user_list: user_list.clone(original, folder, name, preview),
        )

    made_folder = dialog.ask_and_make(make_clone)
    if made_folder:
        select(context, made_folder)
        context.say(f"The clone's sources and targets are disabled. {HOW_TO_ENABLE}")


@command("Enable A&ll…", when=[conditions.has_disabled_entries], icon="good")
def enable_all(context: CommandContext) -> None:
    """Enables every source and target of the selected environment."""
    view = context.view
    folder = view.folder
    context.call_host(
        server_of(folder), "Enabling", lambda host: host.at(folder).environments.enable_all(folder)
    )
    context.say(f"All sources and targets of {view.name} are enabled.")


@command("Make a Mask Ke&y", when=[conditions.is_readable])
def make_mask_key(context: CommandContext) -> None:
    """Makes the random secret under which the selected environment's mappings mask fields."""
    context.call(context.folder, "Making a key", lambda service: service.settings.make_mask_key())
    context.say(f"{context.view.name} has a mask key now. It is encrypted, and a backup holds it.")


@command("Replace Lost Key…", when=[conditions.is_readable])
def replace_lost_key(context: CommandContext) -> None:
    """Gives up a key of the secrets that cannot be found, so that they can be entered again."""
    key_file = context.call(
        context.folder, "Replacing the key", lambda service: service.settings.replace_lost_key()
    )
    context.say(f"The key is now {key_file}. Problems lists the secrets to enter again.")


@command("On This &Computer…", key=StandardKey.Open, icon="computer")
def add_existing(context: CommandContext) -> None:
    """Adds a folder that the user picks to the list."""
    chosen = QFileDialog.getExistingDirectory(context.parent, "Choose a folder with a context.xml")
    if chosen:
        add_folder(context, Path(chosen))


@command("Re&move from List…", when=[conditions.has_environment])
def forget(context: CommandContext) -> None:
    """Takes the selected environment off the list, and closes its tabs."""
    folder = context.folder
    pages = context.tabs.pages(folder)
    if not context.tabs.settle(pages, "the environment is removed from the list"):
        return
    context.call_list(None, "Removing", lambda user_list: user_list.forget(str(folder)))
    for page in pages:
        context.tabs.discard(page)


@command("Se&ttings", when=[conditions.is_readable], icon="settings")
def settings(context: CommandContext) -> None:
    """Opens the selected environment's own settings."""
    context.tabs.edit(context.folder, "")


@command("Open &Folder", when=[conditions.has_environment], icon="folder")
def show_folder(context: CommandContext) -> None:
    """Shows the selected environment's folder, in the system's file manager or on its server."""
    name = context.workspace.environments[context.folder].name
    host_files.show_folder(context.parent, f"The folder of {name}", context.folder)


def rename(context: CommandContext) -> None:
    """Asks for a new name for the selected environment."""
    name = context.workspace.environments[context.folder].name
    advice = "The folder keeps its name. The property tables follow."
    _ask_name(context, context.folder, f"Rename {name}", name, advice)


def add_folder(
    context: CommandContext, folder: HostPath, name: str = "", in_place_of: HostPath | None = None
) -> HostPath:
    """Adds a folder to the list, selects it, and returns it as listed. A copy is named first.

    A `name` is the one under which a server's environment is listed.
    """

    def connect(user_list: UserList) -> ListedFolder:
        return user_list.connect(folder, name or None, in_place_of)

    server = server_of(folder)
    try:
        added = context.call_list(server, "Adding", connect)
    except CopiedFolder:
        if not _name_copy(context, folder):
            raise Cancelled from None
        added = context.call_list(server, "Adding", connect)
    select(context, added.folder)
    return added.folder


def create_on(
    context: CommandContext, servers: Sequence[Server | None], proposed: HostPath | None = None
) -> bool:
    """Asks for a new environment on one of these hosts. Returns whether it was created."""
    advice = "An environment is a folder with its own packages, sources, targets and log."
    wanted_name = proposed.name if proposed and proposed.name else "Test"
    dialog = place_dialog(context, "New environment", "Create", advice, wanted_name, servers)
    if proposed:
        dialog.set_folder(proposed)
    examples = QCheckBox("Fill it with the examples")
    dialog.fields.addRow("", examples)

    def create(folder: HostPath, name: str) -> ListedFolder:
        demo = examples.isChecked()
        return context.call_list(
            server_of(folder),
            f"Creating {name}",
            lambda user_list: user_list.create(folder, name, demo),
        )

    made = dialog.ask_and_make(create)
    if made:
        select(context, made.folder)
    return made is not None


def known_hosts(context: CommandContext) -> list[Server | None]:
    """Returns None for this machine, and then each server in the list."""
    servers = map(server_of, context.workspace.environments)
    return list(dict.fromkeys([None, *servers]))


def place_dialog(
    context: CommandContext,
    title: str,
    verb: str,
    advice: str,
    wanted_name: str,
    servers: Sequence[Server | None],
) -> PlaceDialog:
    """Returns the dialog for a new environment, filled with a free name and its folder."""

    def suggest(server: Server | None) -> ListedFolder:
        return context.call_list(
            server, title, lambda user_list: user_list.suggest(wanted_name, server)
        )

    return PlaceDialog(context.parent, title, verb, advice, servers, suggest)


def select(context: CommandContext, folder: HostPath) -> None:
    """Selects an environment, and unfolds its row."""
    context.workspace.select(Node(NodeKind.TARGETS, folder))
    context.workspace.select(Node(NodeKind.ENVIRONMENT, folder))


def _name_copy(context: CommandContext, folder: HostPath) -> bool:
    title = "Name the copy"
    server = server_of(folder)
    suggested = context.call_list(
        server, title, lambda user_list: user_list.suggest(folder.name, server)
    )
    advice = (
        "It is a copy of an environment in your list, and needs a name of its own. "
        "All in it will be disabled."
    )
    return _ask_name(context, folder, title, suggested.name, advice)


def _ask_name(
    context: CommandContext, folder: HostPath, title: str, initial: str, advice: str
) -> bool:
    """Returns whether the environment has been renamed."""

    def give_name(name: str) -> None:
        disabled = context.call_list(
            server_of(folder), "Renaming", lambda user_list: user_list.rename(folder, name)
        )
        if disabled:
            context.say(f"The copy's sources and targets are disabled. {HOW_TO_ENABLE}")

    return bool(prompts.ask_name(context.parent, title, "Rename", initial, give_name, advice))
