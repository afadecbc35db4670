"""The commands of the Help menu."""

from __future__ import annotations

import platform

from PySide6.QtCore import qVersion

from admin_gui import __version__
from admin_gui.gui.app import window_log
from admin_gui.gui.app.window_controls import TITLE
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts


@command("&About")
def about(context: CommandContext) -> None:
    """Shows the versions, and where the window's log is."""
    paragraphs = [
        f"{TITLE} {__version__}",
        "Sets up, starts and watches the targets of replicated Adabas data.",
        f"Python {platform.python_version()}, Qt {qVersion()}",
    ]
    log_file = window_log.current_file()
    if log_file is not None:
        paragraphs.append(f"The window's log is {log_file}.")
    prompts.tell(context.parent, "About", "\n\n".join(paragraphs), "application")
