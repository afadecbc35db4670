"""Commands that show and settle what has been set aside."""

from __future__ import annotations

from admin_gui.gui.commands import conditions
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.sdk.plurals import counted


@command("What Is Set Asi&de", when=[conditions.is_readable], icon="aside")
def show_set_aside(context: CommandContext) -> None:
    """Opens the tab with the list, at the selected source's or target's first item."""
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.pages.set_aside_page import SetAsidePage

    folder = context.folder
    name = context.node.name
    page = context.tabs.show_page(SetAsidePage, folder, lambda: SetAsidePage(context, folder))
    page.go_to(name)


@command("Resend…", when=[conditions.has_items_waiting])
def resend(context: CommandContext) -> None:
    """Resends all that waits on the list of the selected source or target."""
    name = context.entry.name
    events = context.call(
        context.folder, "Resending", lambda service: service.set_aside.resend(name)
    )
    context.say(f"{name}: {counted(events, 'event')} will be resent.")
