"""The bar that offers the page's commands for just the selected files."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtWidgets import QFrame, QToolButton

from admin_gui.gui.commands.command import WindowCommand
from admin_gui.gui.theme import style
from admin_gui.gui.widgets import inputs, labels, layouts
from admin_gui.model.loads import file_list


def flat_button(command: WindowCommand, action: Callable[[], object]) -> QToolButton:
    """Makes a button with a command's icon and words. Its tooltip serves where it has no room."""
    button = inputs.tool_button(command.label, command.icon, action)
    button.setToolTip(f"{command.title}: {command.tip}")
    return button


class SelectionBar(QFrame):
    """Names the selected files, beside a button for each command. It hides while there are none."""

    def __init__(
        self, actions: Mapping[WindowCommand, Callable[[], object]], clear: Callable[[], object]
    ) -> None:
        super().__init__()
        self.setProperty("role", "calm")
        self.caption = labels.ElidedLabel()
        self.caption.give_way()
        self.buttons = {each: flat_button(each, action) for each, action in actions.items()}
        clear_button = inputs.tool_button("", "close", clear)
        labels.named(clear_button, "Select no file", toolTip="Select no file")
        parts = (self.caption, *self.buttons.values(), clear_button)
        self.setLayout(layouts.row(*parts, margins=(style.SMALL, 2), grow=self.caption))
        self.hide()

    def show_selection(self, files: Sequence[str]) -> None:
        """Shows the bar for these files."""
        self.caption.set(f"Only {file_list(files)}:")
        self.setVisible(bool(files))
