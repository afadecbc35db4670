"""The commands for a package's author: a new package, and Try."""

from __future__ import annotations

from admin_gui.gui.app.trial_tips import TRY_TIP
from admin_gui.gui.commands import conditions, packages
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs.new_package_dialog import NewPackageDialog, show_next_steps
from admin_gui.model.entries import Kind
from admin_gui.sdk.parameters import Stored


@command("New Target &Package…", icon="code")
def new_package(context: CommandContext) -> None:
    """Writes a target package that works, and offers to register it."""
    _write_package(context, Kind.TARGET)


@command("New Sou&rce Package…", icon="code")
def new_source_package(context: CommandContext) -> None:
    """Writes a source package that works, and offers to register it."""
    _write_package(context, Kind.SOURCE)


def _write_package(context: CommandContext, kind: Kind) -> None:
    environment = context.workspace.current
    view = environment.view if environment else None
    dialog = NewPackageDialog(context.parent, kind, view.name if view else None)
    if not dialog.ask() or dialog.written is None:
        return
    is_uploaded = False
    if view and dialog.is_to_be_registered:
        packages.register_path(context, view.folder, dialog.written.code)
        is_uploaded = conditions.is_on_server(context)
    show_next_steps(context.parent, dialog.written, is_uploaded=is_uploaded)


@command("Tr&y…", when=[conditions.is_entry], key="Ctrl+Shift+T", tip=TRY_TIP)
def try_events(context: CommandContext) -> None:
    """Opens the dialog that sends events to the selected target, or shows a source's first."""
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.dialogs.source_try_dialog import SourceTryDialog
    from admin_gui.gui.dialogs.try_dialog import TryDialog

    dialog_type = SourceTryDialog if context.entry.kind == Kind.SOURCE else TryDialog
    dialog_type(context.parent, context.view, context.entry.name, shown_settings(context)).ask()


def shown_settings(context: CommandContext) -> dict[str, Stored] | None:
    """Returns the values in the selected entry's editor, or None if that is not open."""
    editor = context.tabs.editor_of(context.folder, context.node.name)
    if editor is None:
        return None
    editor.form.commit()
    return editor.draft.settings()
