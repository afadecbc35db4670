"""A bar with a message, and the buttons that deal with it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QPushButton, QSizePolicy

from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import inputs, labels, layouts, text

#: From each button's title to what it does.
Buttons = Mapping[str, Callable[[], object]]

#: The style sheet's role for a bar with this icon. Any other bar is calm.
_ROLES = {"error": "alert", "warning": "notice"}
#: These icons have the theme's colour of the same name.
_COLOURED_ICONS = ("good", "warning", "error")
#: The room that the message needs beside the buttons, with the icon and the margins.
_LEAST_CHARACTERS = 45


class NoticeBar(QFrame):
    """Shows a message and buttons. It is hidden while it has nothing to say."""

    def __init__(self) -> None:
        super().__init__()
        self._icon_label = labels.IconLabel()
        self.message = labels.label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        words = layouts.row(self._icon_label, self.message, grow=self.message)
        self._button_row = layouts.row()
        self._box = layouts.row(
            words, self._button_row, margins=(style.LARGE, style.SMALL), grow=words
        )
        self._icon = ""
        self._buttons: list[QPushButton] = []
        self._actions: Buttons = {}
        self.setLayout(self._box)
        self.hide()

    def say(self, icon: str, message: str, buttons: Buttons | None = None) -> None:
        """Shows the bar with this icon, message and buttons."""
        old_titles = list(self._actions)
        self._actions = dict(buttons or {})
        self.message.setText(text.shortened(message, 600))
        self.show()
        if icon != self._icon:
            self._show_icon(icon)
        # The buttons stay if they can, so that one that is being pressed is not swept away.
        if list(self._actions) != old_titles:
            self._replace_buttons()

    def _show_icon(self, icon: str) -> None:
        self._icon = icon
        style.set_role(self, _ROLES.get(icon, "calm"))
        colour = icon if icon in _COLOURED_ICONS else "muted"
        self._icon_label.set_icon(icons.icon(icon, colour))

    def _replace_buttons(self) -> None:
        for button in self._buttons:
            button.hide()
            button.deleteLater()
        self._buttons = []
        for title in self._actions:
            button = inputs.button(title, partial(self._press, title))
            # A click leaves the keyboard where it is, since the button is about to go.
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self._buttons.append(button)
            self._button_row.addWidget(button)
            button.show()
        self._place_buttons()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fits the buttons to the new width."""
        self._place_buttons()

    def _place_buttons(self) -> None:
        """Puts them below the message, if beside it they would leave it too little room."""
        room = self.width() - sum(button.sizeHint().width() for button in self._buttons)
        direction = QBoxLayout.Direction.LeftToRight
        if self._buttons and room < _LEAST_CHARACTERS * self.fontMetrics().averageCharWidth():
            direction = QBoxLayout.Direction.TopToBottom
        self._box.setDirection(direction)

    def _press(self, title: str) -> None:
        self._actions[title]()
