"""The layouts, buttons and inputs that every view is made of."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import text

#: In a row or a column, the place that takes up the spare room.
STRETCH = None
Part = QWidget | QLayout | None
W = TypeVar("W", bound=QWidget)


def _fill(
    box: QBoxLayout, parts: tuple[Part, ...], margins: int | tuple[int, int], gap: int, grow: Part
) -> None:
    across, down = margins if isinstance(margins, tuple) else (margins, margins)
    box.setContentsMargins(across, down, across, down)
    box.setSpacing(gap)
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part, int(part is grow))
        else:
            box.addWidget(part, int(part is grow))


def row(
    *parts: Part, margins: int | tuple[int, int] = 0, gap: int = style.SMALL, grow: Part = None
) -> QHBoxLayout:
    _fill(box := QHBoxLayout(), parts, margins, gap, grow)
    return box


def column(
    *parts: Part, margins: int | tuple[int, int] = 0, gap: int = style.SMALL, grow: Part = None
) -> QVBoxLayout:
    _fill(box := QVBoxLayout(), parts, margins, gap, grow)
    return box


def named(widget: W, title: str, **properties: object) -> W:
    """Give a widget the name that a screen reader says, and Qt properties."""
    widget.setAccessibleName(title)
    for name, value in properties.items():
        widget.setProperty(name, value)
    return widget


def frame(layout: QLayout, role: str = "page") -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    made.setLayout(layout)
    return made


def bar(*parts: Part, grow: Part = None, role: str = "header") -> QFrame:
    """The row of words and buttons at the top of a view."""
    return frame(row(*parts, margins=(style.SMALL, 3 if role else 0), grow=grow), role)


def fit_to_screen(window: QWidget) -> None:
    """On a small screen it is better to crowd a window than to put its buttons out of reach."""
    room = window.screen().availableSize() - QSize(style.LARGE, 2 * style.WIDE)
    least = window.minimumSizeHint().expandedTo(window.minimumSize())
    if least.width() > room.width() or least.height() > room.height():
        window.setMinimumSize(least.boundedTo(room))
    window.resize(window.size().boundedTo(room))


def on_key(widget: QWidget, key: str, pressed: Callable[[], object]) -> None:
    """Only while that very widget has the focus."""
    shortcut = QShortcut(QKeySequence(key), widget)
    shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
    shortcut.activated.connect(pressed)


class _Button(QPushButton):
    """Enter presses it while it has the focus, though it never becomes its dialog's default."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


def button(title: str, clicked: Callable[[], object] | None = None, role: str = "") -> QPushButton:
    made = _Button(text.no_mnemonic(title))
    made.setAutoDefault(False)
    made.setProperty("role", role)
    if clicked:
        made.clicked.connect(lambda: clicked())
    return made


def tool_button(title: str, icon: str, clicked: Callable[[], object] | None = None) -> QToolButton:
    made = named(QToolButton(), title, text=title, icon=icons.icon(icon))
    made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    if clicked:
        made.clicked.connect(lambda: clicked())
    return made


def search_box(title: str) -> QLineEdit:
    made = named(QLineEdit(), title, placeholderText=f"{title}…")
    made.addAction(icons.icon("search"), QLineEdit.ActionPosition.LeadingPosition)
    clear = made.addAction(icons.icon("close"), QLineEdit.ActionPosition.TrailingPosition)
    clear.setText("Clear")
    clear.setVisible(False)
    clear.triggered.connect(made.clear)
    made.textChanged.connect(lambda typed: clear.setVisible(bool(typed)))
    return made


def text_view(title: str, content: str = "", role: str = "") -> QPlainTextEdit:
    """Read-only text in a fixed font."""
    made = named(QPlainTextEdit(), title, readOnly=True)
    made.setProperty("role", role)
    made.setFont(style.fixed_font())
    made.setTextInteractionFlags(
        Qt.TextInteractionFlag.TextSelectableByMouse
        | Qt.TextInteractionFlag.TextSelectableByKeyboard
    )
    made.setPlainText(content)
    return made


def choice(title: str, characters: int = 10) -> QComboBox:
    """A drop-down list that shrinks to this width in a small window, whatever it holds."""
    made = named(QComboBox(), title, minimumContentsLength=characters)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    made.setMinimumWidth(
        made.fontMetrics().averageCharWidth() * characters + style.WIDE + style.LARGE
    )
    return made


class Fields(QFormLayout):
    """Labels beside fields, each on the baseline of its field's first line."""

    def __init__(self) -> None:
        super().__init__(horizontalSpacing=style.MEDIUM, verticalSpacing=style.SMALL)

    def add(self, title: str, field: QWidget | QLayout, at: int = -1) -> None:
        label = text.label(title)
        label.setMinimumHeight(min(field.sizeHint().height(), label.fontMetrics().height() + 14))
        self.insertRow(at, label, field)
