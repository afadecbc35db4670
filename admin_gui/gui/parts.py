"""The small widgets and layouts that every view is made of."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QShortcut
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
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from admin_gui.gui import icons, text, theme

#: In a row or a column, the place that takes up the spare room.
STRETCH = None
Part = QWidget | QLayout | None
W = TypeVar("W", bound=QWidget)


def _fill(box: QBoxLayout, parts: tuple[Part, ...], margins: int | tuple[int, int], gap: int, grow: Part) -> None:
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


def row(*parts: Part, margins: int | tuple[int, int] = 0, gap: int = theme.SMALL, grow: Part = None) -> QHBoxLayout:
    _fill(box := QHBoxLayout(), parts, margins, gap, grow)
    return box


def column(*parts: Part, margins: int | tuple[int, int] = 0, gap: int = theme.SMALL, grow: Part = None) -> QVBoxLayout:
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
    return frame(row(*parts, margins=(theme.SMALL, 3 if role else 0), grow=grow), role)


def fit_to_screen(window: QWidget) -> None:
    """On a small screen it is better to crowd a window than to put its buttons out of reach."""
    room = window.screen().availableSize() - QSize(theme.LARGE, 2 * theme.WIDE)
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
    made.setFont(theme.fixed_font())
    made.setTextInteractionFlags(
        Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.TextSelectableByKeyboard
    )
    made.setPlainText(content)
    return made


def choice(title: str, characters: int = 10) -> QComboBox:
    """A drop-down list that shrinks to this width in a small window, whatever it holds."""
    made = named(QComboBox(), title, minimumContentsLength=characters)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    made.setMinimumWidth(made.fontMetrics().averageCharWidth() * characters + theme.WIDE)
    return made


class Fields(QFormLayout):
    """Labels beside fields, each on the baseline of its field's first line."""

    def __init__(self) -> None:
        super().__init__(horizontalSpacing=theme.MEDIUM, verticalSpacing=theme.SMALL)

    def add(self, title: str, field: QWidget | QLayout, at: int = -1) -> None:
        label = text.label(title)
        label.setMinimumHeight(min(field.sizeHint().height(), label.fontMetrics().height() + 14))
        self.insertRow(at, label, field)


class Glyph(QWidget):
    """An icon on its own."""

    def __init__(self, size: int = 16) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self._icon = QIcon()

    def set_icon(self, icon: QIcon) -> None:
        self._icon = icon
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


class Line(QWidget):
    """One line of plain text, shortened to the room that there is, after an icon if it has one."""

    def __init__(self, colour: str = "text", *, points: float = 0, bold: bool = False) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.text, self._icon, self._colour = "", "", colour
        if points or bold:
            font = self.font()
            font.setPointSizeF(font.pointSizeF() + points)
            font.setWeight(font.Weight.DemiBold if bold else font.Weight.Normal)
            self.setFont(font)

    def give_way(self) -> None:
        """Take whatever room the neighbours leave."""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set(self, words: str, icon: str = "", colour: str | None = None) -> None:
        self.text, self._icon, self._colour = " ".join(words[:500].split()), icon, colour or self._colour
        self.setAccessibleName(words)
        self.setToolTip(text.tooltip(words) if len(words) > 40 else "")
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(self.text) + 2 + 21 * bool(self._icon), max(metrics.height(), 16))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(64, 100))

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.rect().adjusted(21 * bool(self._icon), 0, 0, 0)
        with QPainter(self) as painter:
            if self._icon:
                icons.paint(painter, QRect(0, (self.height() - 16) // 2, 16, 16), self._icon, self._colour)
            painter.setPen(QColor(getattr(theme.colours(), self._colour)))
            shown = self.fontMetrics().elidedText(self.text, Qt.TextElideMode.ElideRight, area.width())
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, shown)


class Chip(QWidget):
    """An environment's name on its colour."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._name, self._colour = "", "grey"

    def set(self, name: str, colour: str) -> None:
        self._name, self._colour = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 180), colour
        self.setAccessibleName(f"Environment {name}")
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(self._name) + 34, metrics.height() + 8)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._name:
            return
        tint = QColor(self._colour)
        tint.setAlpha(48)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(tint)
            painter.drawRoundedRect(self.rect(), self.height() / 2, self.height() / 2)
            icons.paint(painter, QRect(4, (self.height() - 16) // 2, 16, 16), "dot", self._colour)
            painter.setPen(QColor(theme.colours().text))
            painter.drawText(self.rect().adjusted(21, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, self._name)


class Notice(QFrame):
    """A bar with a message and the buttons that deal with it. Hidden while it has nothing to say."""

    def __init__(self) -> None:
        super().__init__()
        self._glyph = Glyph()
        self.message = text.label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._buttons: list[QPushButton] = []
        self._row = row(self._glyph, self.message, margins=(theme.LARGE, theme.SMALL), grow=self.message)
        self._said: object = None
        self._actions: dict[str, Callable[[], object]] = {}
        self.setLayout(self._row)
        self.hide()

    def say(self, icon: str, message: str, buttons: dict[str, Callable[[], object]] | None = None) -> None:
        self.message.setText(message if len(message) < 600 else f"{message[:600]}…")
        self._actions = buttons or {}
        self.show()
        # The buttons stay if they can, so that one that is being pressed is not swept away.
        if (said := (icon, list(self._actions))) == self._said:
            return
        self._said = said
        self.setProperty("role", {"error": "alert", "warning": "notice"}.get(icon, "calm"))
        self.style().unpolish(self)
        self.style().polish(self)
        self._glyph.set_icon(icons.icon(icon, icon if icon in ("good", "warning", "error") else "muted"))
        for old in self._buttons:
            old.hide()
            old.deleteLater()
        self._buttons = [button(title, partial(self._press, title)) for title in self._actions]
        for new in self._buttons:
            self._row.addWidget(new)
            new.show()

    def _press(self, title: str) -> None:
        self._actions[title]()


class EmptyView(QFrame):
    """Says what to do next, where there is nothing to show."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "page")
        self.heading, self.advice = text.label(role="heading"), text.label(role="muted", wrap=True)
        for label in (self.heading, self.advice):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(STRETCH, self.heading, self.advice, STRETCH, margins=(theme.WIDE, 0), gap=theme.TIGHT))

    def say(self, heading: str, advice: str) -> None:
        self.heading.setText(heading)
        self.advice.setText(advice)
