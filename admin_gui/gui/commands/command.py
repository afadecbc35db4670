"""Declares a command of the window."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtGui import QKeySequence

from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts

StandardKey = QKeySequence.StandardKey
Condition = Callable[[CommandContext], bool]
CommandFunction = Callable[[CommandContext], None]

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class WindowCommand:
    """Holds a function together with what menus and buttons show for it."""

    function: CommandFunction
    text: str
    when: Sequence[Condition]
    key: str | QKeySequence.StandardKey
    icon: str
    icon_colour: str
    tip: str

    @property
    def label(self) -> str:
        """Returns the text without its mnemonic, as a button shows it."""
        return self.text.replace("&", "")

    @property
    def title(self) -> str:
        """Returns the text without its mnemonic and its ellipsis."""
        return self.label.rstrip("…")

    def run(self, context: CommandContext) -> None:
        """Carries the command out, and shows any error that the user can mend."""
        log.debug("Command: %s", self.title)
        with prompts.reporting(context.parent, self.title):
            self.function(context)


def command(
    text: str,
    *,
    when: Sequence[Condition] = (),
    key: str | QKeySequence.StandardKey = "",
    icon: str = "",
    icon_colour: str = "muted",
    tip: str = "",
) -> Callable[[CommandFunction], WindowCommand]:
    """Makes a `WindowCommand` of a function. `gui/window/menus.py` gives it its place in the menus.

    Args:
        text: What a menu shows. `&` marks the mnemonic, and `…` says that a dialog follows.
        when: The functions of `conditions` that must all hold, or the command is greyed out.
        key: Its shortcut.
        icon: The name of one of the theme's icons.
        icon_colour: The name of one of the theme's colours.
        tip: What the status bar and the toolbar's tooltip say.
    """

    def declare(function: CommandFunction) -> WindowCommand:
        return WindowCommand(function, text, when, key, icon, icon_colour, tip)

    return declare
