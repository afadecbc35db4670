"""The commands that open the manual."""

from __future__ import annotations

from admin_gui.gui.app.background import wait_for
from admin_gui.gui.app.node import NodeKind
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.manual import topics
from admin_gui.gui.pages.page import Page


@command("&Help for What Is Shown", key="F1", icon="info")
def show_help(context: CommandContext) -> None:
    """Opens the manual at the view that has the keyboard, or else at the tab in front."""
    _show_topic(context, _topic(context))


@command("&Manual")
def show_manual(context: CommandContext) -> None:
    """Opens the manual at its first page."""
    _show_topic(context, topics.FIRST_PAGE)


def _topic(context: CommandContext) -> str:
    view_name = context.window.focused_view()
    if view_name:
        return topics.OF_VIEWS[view_name]
    selected = context.workspace.selected
    if selected and selected.kind in (NodeKind.PACKAGES, NodeKind.PACKAGE):
        return topics.PACKAGES
    editor = context.tabs.editor
    if editor:
        return topics.of_type(editor.draft.type)
    page = context.tabs.currentWidget()
    if isinstance(page, Page):
        return topics.OF_PAGES.get(page.KIND, topics.WINDOW)
    return topics.WINDOW


def _show_topic(context: CommandContext, topic: str) -> None:
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.manual import pages
    from admin_gui.gui.manual.window import ManualWindow

    main_window = context.tabs.window()
    window = main_window.findChild(ManualWindow)
    if window is None:
        manual = wait_for(context.parent, "Reading the manual", pages.read)
        window = ManualWindow(main_window, manual)
    window.show_topic(topic)
