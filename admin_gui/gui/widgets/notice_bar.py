"""The small widgets that tell the user something: an icon, a line, a chip, a bar, an empty view."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QFrame,
    QPushButton,
    QSizePolicy,
    QWidget,
)

from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import text
from admin_gui.gui.widgets.layouts import STRETCH, button, column, row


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
        self.text, self._icon, self._colour = (
            " ".join(words[:500].split()),
            icon,
            colour or self._colour,
        )
        self.setAccessibleName(words)
        self.setToolTip(text.tooltip(words) if len(words) > 40 else "")
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(
            metrics.horizontalAdvance(self.text) + 2 + 21 * bool(self._icon),
            max(metrics.height(), 16),
        )

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(64, 100))

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.rect().adjusted(21 * bool(self._icon), 0, 0, 0)
        with QPainter(self) as painter:
            if self._icon:
                icons.paint(
                    painter, QRect(0, (self.height() - 16) // 2, 16, 16), self._icon, self._colour
                )
            painter.setPen(QColor(getattr(style.colours(), self._colour)))
            shown = self.fontMetrics().elidedText(
                self.text, Qt.TextElideMode.ElideRight, area.width()
            )
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, shown)


class Chip(QWidget):
    """An environment's name on its colour."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._name, self._colour = "", "grey"

    def set(self, name: str, colour: str) -> None:
        self._name, self._colour = (
            self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 180),
            colour,
        )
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
            painter.setPen(QColor(style.colours().text))
            painter.drawText(
                self.rect().adjusted(21, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, self._name
            )


class Notice(QFrame):
    """A bar with a message and the buttons that deal with it. Hidden while it has nothing to say."""

    def __init__(self) -> None:
        super().__init__()
        self._glyph = Glyph()
        self.message = text.label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._buttons: list[QPushButton] = []
        self._row = row(
            self._glyph, self.message, margins=(style.LARGE, style.SMALL), grow=self.message
        )
        self._said: object = None
        self._actions: dict[str, Callable[[], object]] = {}
        self.setLayout(self._row)
        self.hide()

    def say(
        self, icon: str, message: str, buttons: dict[str, Callable[[], object]] | None = None
    ) -> None:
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
        self._glyph.set_icon(
            icons.icon(icon, icon if icon in ("good", "warning", "error") else "muted")
        )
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
        self.setLayout(
            column(
                STRETCH,
                self.heading,
                self.advice,
                STRETCH,
                margins=(style.WIDE, 0),
                gap=style.TIGHT,
            )
        )

    def say(self, heading: str, advice: str) -> None:
        self.heading.setText(heading)
        self.advice.setText(advice)
