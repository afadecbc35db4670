"""Makes the buttons, boxes and lists that take the user's clicks and keys."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QToolButton,
    QWidget,
)

from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import labels, text


def is_enter(event: QKeyEvent) -> bool:
    """Tells whether the key is Enter, on the main keyboard or the keypad."""
    return event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)


def on_key(widget: QWidget, key: str, pressed: Callable[[], object]) -> None:
    """Calls `pressed` for a key, only while that very widget has the focus."""
    shortcut = QShortcut(QKeySequence(key), widget)
    shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
    shortcut.activated.connect(pressed)


class _Button(QPushButton):
    """Enter presses it while it has the focus, though it never becomes its dialog's default."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Takes Enter as a click."""
        if is_enter(event):
            self.click()
        else:
            super().keyPressEvent(event)


def button(title: str, clicked: Callable[[], object] | None = None, role: str = "") -> QPushButton:
    """Makes a button that shows its title as typed."""
    widget = _Button(text.no_mnemonic(title))
    widget.setAutoDefault(False)
    widget.setProperty("role", role)
    if clicked:
        # The lambda keeps Qt's argument `checked` from the function.
        widget.clicked.connect(lambda: clicked())
    return widget


def tool_button(title: str, icon: str, clicked: Callable[[], object] | None = None) -> QToolButton:
    """Makes a flat button with an icon beside its title."""
    widget = labels.named(QToolButton(), title, text=title, icon=icons.icon(icon))
    widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    if clicked:
        widget.clicked.connect(lambda: clicked())
    return widget


def search_box(title: str) -> QLineEdit:
    """Makes a line for search words, with a button that clears it."""
    box = labels.named(QLineEdit(), title, placeholderText=f"{title}…")
    box.addAction(icons.icon("search"), QLineEdit.ActionPosition.LeadingPosition)
    clear = box.addAction(icons.icon("close"), QLineEdit.ActionPosition.TrailingPosition)
    clear.setText("Clear")
    clear.setVisible(False)
    clear.triggered.connect(box.clear)
    box.textChanged.connect(lambda typed: clear.setVisible(bool(typed)))
    return box


def text_view(title: str, content: str = "", role: str = "") -> QPlainTextEdit:
    """Makes a box of read-only text in a fixed font, which can be selected and copied."""
    view = labels.named(QPlainTextEdit(), title, readOnly=True)
    view.setProperty("role", role)
    view.setFont(style.fixed_font())
    view.setTextInteractionFlags(
        Qt.TextInteractionFlag.TextSelectableByMouse
        | Qt.TextInteractionFlag.TextSelectableByKeyboard
    )
    view.setPlainText(content)
    return view


def choice(title: str, characters: int = 10) -> QComboBox:
    """Makes a drop-down list that shrinks to this width in a small window, whatever it holds."""
    box = labels.named(QComboBox(), title, minimumContentsLength=characters)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    text_width = box.fontMetrics().averageCharWidth() * characters
    box.setMinimumWidth(text_width + style.WIDE + style.LARGE)
    return box
