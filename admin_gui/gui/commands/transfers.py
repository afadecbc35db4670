"""Commands that carry settings and packages from one place to another."""

from __future__ import annotations

import threading
from datetime import date

from admin_gui.gui.app.load_question import ask_about_loads
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.app.window_controls import ViewName
from admin_gui.gui.commands import conditions, environments
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.dialogs.file_picker import FilePicker
from admin_gui.gui.dialogs.place_dialog import show_files
from admin_gui.gui.tree import tree_rows
from admin_gui.model.differences import Difference, DifferenceKind
from admin_gui.model.entries import Kind
from admin_gui.model.hosts import HostPath, server_of
from admin_gui.model.naming import file_name
from admin_gui.model.transfers import Imported, Promoted
from admin_gui.sdk.errors import AdminError
from admin_gui.service.user_list import UserList

_ARCHIVES = FilePicker("Exported environments (*.zip);;All files (*)", "archiveFolder")
_BACKUPS = FilePicker("Backups (*.zip);;All files (*)", "backupFolder")
_BACKUP_ADVICE = (
    "This is a backup. An import leaves out its journal, kept records, secrets and history. "
    'To get these back too, follow "Restoring a backup" in the manual.'
)


@command("P&romote…", when=[conditions.is_readable], key="Ctrl+Shift+P", icon="promote")
def promote(context: CommandContext) -> None:
    """Promotes what is selected to an environment that the user picks."""
    promote_to(context, None)


def promote_to(context: CommandContext, destination: HostPath | None) -> None:
    """Previews the promotion of what is selected, at first to this destination."""
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.dialogs.promote_dialog import PromoteDialog

    workspace = context.workspace
    others = [each for each in workspace.environments.values() if each.folder != context.folder]
    if not any(each.view or workspace.outage(each.folder) for each in others):
        raise AdminError(
            "There is no other environment to promote to. Create one with File > New Environment."
        )
    if not _settle_edits(context, "promoting", "Promote Without Saving"):
        return
    dialog = PromoteDialog(context, _selected_names(context), destination)
    if dialog.ask():
        context.workspace.select(_arrived_node(dialog.destination, dialog.promoted))
        name = context.workspace.environments[dialog.destination].name
        context.say(f"Promoted to {name}. Its History can undo that.")
        _tell_what_is_left(context, f"Promoted to {name}", dialog.left_to_do)
        ask_about_loads(context.workspace, context.parent, dialog.destination)


def _tell_what_is_left(context: CommandContext, title: str, promoted: Promoted) -> None:
    message = "\n\n".join(promoted.advice)
    if promoted.held_packages:
        if prompts.choose(context.parent, title, message, [accept.label], refusal="Later"):
            accept.run(context)
    elif message:
        prompts.tell(context.parent, title, message, "info")


@command("E&xport Environment…", when=[conditions.is_readable])
def export(context: CommandContext) -> None:
    """Writes the selected environment to an archive, having listed the files that go along."""
    folder = context.folder
    name = context.view.name
    if not _settle_edits(context, "the export", "Export Without Saving"):
        return
    title = f"Export {name}"
    chosen = _ARCHIVES.to_save(context.parent, title, f"{file_name(name)}.zip")
    if chosen is None:
        return
    preview = context.call(
        folder, "Listing the files", lambda service: service.transfers.preview_export()
    )
    advice = (
        "Whoever gets the archive can read these files. "
        "Secrets, state, logs and history are never in it."
    )
    dialog = prompts.Dialog(context.parent, title, "Export", advice)
    show_files(dialog, preview)
    # Qt's file dialog has asked about a file that is in the way.
    dialog.act = lambda: context.call_with_files(
        folder, f"Exporting {name}", lambda files: files.export(chosen, preview, may_replace=True)
    )
    if dialog.ask():
        context.say(f"Exported {name} to {chosen}, with its packages and without its secrets.")


@command("&Back Up…", when=[conditions.is_readable])
def back_up(context: CommandContext) -> None:
    """Writes the selected environment to an archive, with its state and its secrets."""
    folder = context.folder
    name = context.view.name
    if not _settle_edits(context, "the backup", "Back Up Without Saving"):
        return
    suggested = f"{file_name(name)}-backup-{date.today()}.zip"
    chosen = _BACKUPS.to_save(context.parent, f"Back up {name}", suggested)
    if chosen is None:
        return
    # Qt's file dialog has asked about a file that is in the way.
    written = context.call_with_files(
        folder, f"Backing up {name}", lambda files: files.back_up(chosen, may_replace=True)
    )
    done = f"Backed up {name} to {chosen}, with its journal and its kept records."
    context.say(done)
    if written.advice:
        prompts.tell(context.parent, "Backed up", "\n\n".join([done, *written.advice]), "info")


@command("&Import Environment…")
def import_archive(context: CommandContext) -> None:
    """Makes a new environment from an archive, and lists the secrets to enter."""
    archive = _ARCHIVES.to_open(context.parent, "Import an environment")
    if archive is None:
        return
    preview = context.call_host(
        None, f"Reading {archive.name}", lambda host: host.environments.preview_import(archive)
    )
    advice = (
        "Its sources and targets arrive disabled. Its packages are programs. "
        "They run, with all the rights of your account, only once you have accepted them."
    )
    if preview.is_backup:
        advice = f"{_BACKUP_ADVICE}\n\n{advice}"
    title = f"Import {archive.name}"
    hosts = environments.known_hosts(context)
    dialog = environments.place_dialog(context, title, "Import", advice, archive.stem, hosts)

    def make(folder: HostPath, name: str) -> Imported:
        return context.call_host(
            server_of(folder),
            f"Creating {name}",
            lambda host: UserList(host).import_archive(archive, folder, name),
            threading.Event(),
        )

    imported = dialog.ask_and_make(make)
    if imported is None:
        return
    environments.select(context, imported.folder)
    context.say(
        f"Imported {imported.name}, with its sources and targets disabled. "
        f"{environments.HOW_TO_ENABLE}"
    )
    if imported.secrets_to_enter:
        context.show_view(ViewName.PROBLEMS)
        secrets = "\n".join(imported.secrets_to_enter)
        message = f"An archive holds no secrets. Enter these:\n\n{secrets}"
        prompts.tell(context.parent, "Secrets to enter", message, "info")


@command("&Accept Changed Code…", when=[conditions.has_code_to_accept], icon="lock")
def accept(context: CommandContext) -> None:
    """Lets the selected package run, or else all that are held back."""
    package = context.node.package
    location = None
    if package and package in context.view.withheld_packages:
        location = package.location
    context.call(context.folder, "Accepting", lambda service: service.transfers.accept(location))


def _settle_edits(context: CommandContext, step: str, without_saving: str) -> bool:
    pages = context.tabs.pages(context.folder)
    return context.tabs.settle(pages, f"{step}, which takes what is saved", without_saving)


def _selected_names(context: CommandContext) -> list[str]:
    """Returns the selected source or target, or the targets of the selected type."""
    node = context.node
    if node.kind == NodeKind.ENTRY:
        return [node.name]
    view = context.view
    targets = view.entries(Kind.TARGET)
    return [target.name for target in targets if tree_rows.type_node(view, target) == node]


def _arrived_node(destination: HostPath, promoted: list[Difference]) -> Node:
    for difference in promoted:
        if difference.kind != DifferenceKind.PACKAGE:
            return Node(NodeKind.ENTRY, destination, difference.name)
    return Node(NodeKind.PACKAGES, destination)
