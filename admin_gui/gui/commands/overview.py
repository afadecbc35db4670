"""The command that opens an environment's Overview, and opening it unasked."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt

from admin_gui.gui.commands import conditions
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext


def has_overview(context: CommandContext) -> bool:
    """Holds if the selected environment could be opened, or is unreachable."""
    if not conditions.has_environment(context):
        return False
    return conditions.is_readable(context) or not conditions.is_reachable(context)


@command(
    "O&verview",
    when=[has_overview],
    key="Ctrl+Shift+V",
    icon="overview",
    tip="See the flow, the trends and what needs you",
)
def show_overview(context: CommandContext) -> None:
    """Opens the tab that shows the selected environment at a glance."""
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.pages.overview.overview_page import OverviewPage

    folder = context.folder
    context.tabs.show_page(OverviewPage, folder, partial(OverviewPage, context, folder))


def show_quietly(context: CommandContext) -> None:
    """Opens that tab and leaves the focus alone. It stays behind a page that is being typed in."""
    if not has_overview(context):
        return
    from admin_gui.gui.pages.overview.overview_page import OverviewPage

    folder = context.folder
    page = context.tabs.ensure_page(OverviewPage, folder, partial(OverviewPage, context, folder))
    if not _is_typing_in_a_page(context):
        context.tabs.setCurrentWidget(page)


def _is_typing_in_a_page(context: CommandContext) -> bool:
    focused = context.tabs.window().focusWidget()
    if focused is None or not context.tabs.isAncestorOf(focused):
        return False
    return focused.testAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
