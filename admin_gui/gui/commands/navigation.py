"""Commands that move about the window."""

from __future__ import annotations

from admin_gui.gui.app.node import NodeKind
from admin_gui.gui.app.window_controls import ViewName
from admin_gui.gui.commands import conditions, entries
from admin_gui.gui.commands.command import StandardKey, command
from admin_gui.gui.commands.command_context import CommandContext


@command("&Open", when=[conditions.is_entry], icon="edit")
def open_selected(context: CommandContext) -> None:
    """Does what Enter or a double click means on the selected row."""
    kind = context.node.kind
    if kind == NodeKind.ENTRY:
        context.tabs.edit(context.folder, context.node.name)
    elif context.workspace.outage(context.folder) or _is_readable_environment(context):
        context.window.show_overview(focus=True)
    elif kind in (NodeKind.NOTE, NodeKind.ENVIRONMENT):
        entries.show_context.run(context)
    elif kind in (NodeKind.PACKAGE, NodeKind.PACKAGES):
        preferences.run(context)
    else:
        entries.add_under_selection(context)


def _is_readable_environment(context: CommandContext) -> bool:
    return context.node.kind == NodeKind.ENVIRONMENT and conditions.is_readable(context)


@command("&Preferences…", key="Ctrl+,", icon="settings")
def preferences(context: CommandContext) -> None:
    """Opens the dialog of environments, packages and appearance."""
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.dialogs.preferences import Preferences

    dialog = Preferences(context)
    dialog.exec()
    dialog.deleteLater()


@command("&Filter", key=StandardKey.Find, icon="search")
def focus_filter(context: CommandContext) -> None:
    """Gives the keyboard to the tree's filter box."""
    context.window.focus_filter()


@command("&Tree", key="Ctrl+0")
def focus_tree(context: CommandContext) -> None:
    """Gives the keyboard to the tree."""
    context.window.focus_tree()


@command("&Startup", key="Ctrl+1")
def show_startup(context: CommandContext) -> None:
    """Goes to the Startup view."""
    context.window.show_view(ViewName.STARTUP, focus=True)


@command("&Monitor", key="Ctrl+2")
def show_monitor(context: CommandContext) -> None:
    """Goes to the Monitor view."""
    context.window.show_view(ViewName.MONITOR, focus=True)


@command("&Log", key="Ctrl+3")
def show_log(context: CommandContext) -> None:
    """Goes to the Log view."""
    context.window.show_view(ViewName.LOG, focus=True)


@command("Pro&blems", key="Ctrl+4")
def show_problems(context: CommandContext) -> None:
    """Goes to the Problems view."""
    context.window.show_view(ViewName.PROBLEMS, focus=True)


@command("&Hide or Show the Views", key="Ctrl+J")
def toggle_views(context: CommandContext) -> None:
    """Hides the views below the tabs, or shows them again."""
    context.window.toggle_views()


@command("&Next Tab", when=[conditions.has_tabs], key="Ctrl+PgDown")
def next_tab(context: CommandContext) -> None:
    """Brings the tab on the right to the front."""
    context.tabs.step(1)


@command("Pre&vious Tab", when=[conditions.has_tabs], key="Ctrl+PgUp")
def previous_tab(context: CommandContext) -> None:
    """Brings the tab on the left to the front."""
    context.tabs.step(-1)


@command("&Quit", key="Ctrl+Q")
def close_window(context: CommandContext) -> None:
    """Closes the window. Adapters go on running."""
    context.window.close()
