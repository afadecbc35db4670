"""The Help menu."""

from __future__ import annotations

import platform

from PySide6.QtCore import qVersion

from admin_gui import __version__
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts


@command("&About")
def about(context: CommandContext) -> None:
    message = (
        f"Target Adapter Administration {__version__}\n\n"
        "Sets up, starts and watches the targets of replicated Adabas data.\n\n"
        f"Python {platform.python_version()}, Qt {qVersion()}"
    )
    prompts.tell(context.parent, "About", message, "application")
