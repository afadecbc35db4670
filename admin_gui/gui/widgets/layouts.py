"""Arranges widgets in rows, columns and frames, with the theme's spacing."""

from __future__ import annotations

from PySide6.QtCore import QSize
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QVBoxLayout,
    QWidget,
)

from admin_gui.gui.theme import style
from admin_gui.gui.widgets import labels

#: In a row or a column, the place that takes up the spare room.
STRETCH = None
Part = QWidget | QLayout | None
#: The same on all sides, or at the sides and at top and bottom.
Margins = int | tuple[int, int]


def row(
    *parts: Part, margins: Margins = 0, gap: int = style.SMALL, grow: Part = None
) -> QHBoxLayout:
    """Puts parts side by side. The part `grow` takes the spare room."""
    box = QHBoxLayout()
    _fill(box, parts, margins, gap, grow)
    return box


def column(
    *parts: Part, margins: Margins = 0, gap: int = style.SMALL, grow: Part = None
) -> QVBoxLayout:
    """Puts parts one below the other. The part `grow` takes the spare room."""
    box = QVBoxLayout()
    _fill(box, parts, margins, gap, grow)
    return box


def _fill(box: QBoxLayout, parts: tuple[Part, ...], margins: Margins, gap: int, grow: Part) -> None:
    if isinstance(margins, int):
        margins = (margins, margins)
    across, down = margins
    box.setContentsMargins(across, down, across, down)
    box.setSpacing(gap)
    for part in parts:
        stretch = int(part is grow)
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part, stretch)
        else:
            box.addWidget(part, stretch)


def frame(layout: QLayout, role: str = "page", parent: QWidget | None = None) -> QFrame:
    """Makes a widget of a layout. The style sheet gives each role its background.

    Each new parent has all that is within styled anew, so name the `parent` of a large one.
    """
    widget = QFrame(parent)
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


def bordered(layout: QLayout) -> QFrame:
    """Makes a widget of a layout, with a line around it. The layout must leave it a margin."""
    widget = frame(layout, "bordered")
    widget.setStyleSheet('QFrame[role="bordered"] { border: 1px solid palette(mid); }')
    return widget


def bar(*parts: Part, grow: Part = None, role: str = "header") -> QFrame:
    """Makes the row of words and buttons at the top of a view."""
    padding = 3 if role else 0
    return frame(row(*parts, margins=(style.SMALL, padding), grow=grow), role)


def fit_to_screen(window: QWidget) -> None:
    """Shrinks a window to its screen, since crowded buttons are better than unreachable ones."""
    room = window.screen().availableSize() - QSize(style.LARGE, 2 * style.WIDE)
    least = window.minimumSizeHint().expandedTo(window.minimumSize())
    if least.width() > room.width() or least.height() > room.height():
        window.setMinimumSize(least.boundedTo(room))
    window.resize(window.size().boundedTo(room))


class Fields(QFormLayout):
    """Puts labels beside fields, each on the baseline of its field's first line."""

    def __init__(self) -> None:
        super().__init__(horizontalSpacing=style.MEDIUM, verticalSpacing=style.SMALL)

    def add(self, title: str, field: QWidget | QLayout, at: int = -1) -> None:
        """Adds a row, by default at the end."""
        label = labels.label(title)
        line_height = label.fontMetrics().height() + 14
        label.setMinimumHeight(min(field.sizeHint().height(), line_height))
        self.insertRow(at, label, field)
