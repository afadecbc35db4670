"""The commands for a target's author: a new package, and Try."""

from __future__ import annotations

from admin_gui.gui.commands import conditions, packages
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs.new_package_dialog import NewPackageDialog, show_next_steps
from admin_gui.sdk.parameters import Stored


@command("New Target &Package…", icon="code")
def new_package(context: CommandContext) -> None:
    """Writes a target package that works, and offers to register it."""
    environment = context.workspace.current
    view = environment.view if environment else None
    dialog = NewPackageDialog(context.parent, view.name if view else None)
    if not dialog.ask() or dialog.written is None:
        return
    if view and dialog.is_to_be_registered:
        packages.register_path(context, view.folder, dialog.written.code)
    show_next_steps(context.parent, dialog.written)


@command("Tr&y…", when=[conditions.is_target], key="Ctrl+Shift+T")
def try_events(context: CommandContext) -> None:
    """Opens the dialog that sends a few events to the selected target."""
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.dialogs.try_dialog import TryDialog

    TryDialog(context.parent, context.view, context.entry.name, shown_settings(context)).ask()


def shown_settings(context: CommandContext) -> dict[str, Stored] | None:
    """Returns the values in the selected target's editor, or None if that is not open."""
    editor = context.tabs.editor_of(context.folder, context.node.name)
    if editor is None:
        return None
    editor.form.commit()
    return editor.draft.settings()
