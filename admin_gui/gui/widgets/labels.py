"""Makes the widgets that only show something: words, an icon, an environment's name."""

from __future__ import annotations

from typing import TypeVar

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets.text import tooltip
from admin_gui.model.contact import ContactState
from admin_gui.model.listed_environment import ListedEnvironment

W = TypeVar("W", bound=QWidget)

#: The room for an icon and the gap after it.
_ICON_ROOM = 21


def label(
    text: str = "", role: str = "", *, wrap: bool = False, parent: QWidget | None = None
) -> QLabel:
    """Makes a label of plain text. The roles are title, heading, muted, error and warning."""
    widget = QLabel(parent)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    if role:
        widget.setProperty("role", role)
    return widget


def named(widget: W, title: str, **properties: object) -> W:
    """Gives a widget the name that a screen reader says, and Qt properties."""
    widget.setAccessibleName(title)
    for name, value in properties.items():
        widget.setProperty(name, value)
    return widget


def _icon_area(widget: QWidget, left: int) -> QRect:
    top = (widget.height() - icons.SIZE) // 2
    return QRect(left, top, icons.SIZE, icons.SIZE)


class IconLabel(QWidget):
    """Shows an icon on its own."""

    def __init__(self, size: int = icons.SIZE) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self._icon = QIcon()

    def set_icon(self, icon: QIcon) -> None:
        """Shows another icon."""
        self._icon = icon
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paints the icon afresh, so that it follows the theme."""
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


class ElidedLabel(QWidget):
    """Shows one line of plain text, shortened to the room that there is, perhaps after an icon."""

    def __init__(self, colour: str = "text", *, points: float = 0, bold: bool = False) -> None:
        """`points` are added to the size of the font."""
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.text = ""
        self._icon = ""
        self._colour = colour
        if points or bold:
            font = self.font()
            font.setPointSizeF(font.pointSizeF() + points)
            font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
            self.setFont(font)

    def give_way(self) -> None:
        """Takes only the room that its neighbours leave."""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set(self, words: str, icon: str = "", colour: str | None = None) -> None:
        """Shows other words. Long ones are also in its tooltip."""
        self.text = " ".join(words[:500].split())
        self._icon = icon
        self._colour = colour or self._colour
        self.setAccessibleName(words)
        self.setToolTip(tooltip(words) if len(words) > 40 else "")
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        """Asks for the room of the whole text."""
        metrics = self.fontMetrics()
        width = self._indent() + metrics.horizontalAdvance(self.text) + 2
        return QSize(width, max(metrics.height(), icons.SIZE))

    def minimumSizeHint(self) -> QSize:
        """Insists on the room of a few letters."""
        return self.sizeHint().boundedTo(QSize(64, 100))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paints the icon, and as much of the text as fits."""
        area = self.rect().adjusted(self._indent(), 0, 0, 0)
        shown = self.fontMetrics().elidedText(self.text, Qt.TextElideMode.ElideRight, area.width())
        with QPainter(self) as painter:
            if self._icon:
                icons.paint(painter, _icon_area(self, 0), self._icon, self._colour)
            painter.setPen(style.colour(self._colour))
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, shown)

    def _indent(self) -> int:
        return _ICON_ROOM if self._icon else 0


class EnvironmentChip(QWidget):
    """Shows an environment's name on its colour, after a lock if it is protected."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._name = ""
        #: What follows the name in fainter letters.
        self._host = ""
        self._colour = "grey"
        self._icon = "dot"

    def set(self, name: str, colour: str, is_protected: bool = False) -> None:
        """Shows another environment, or with the empty name nothing."""
        self._name = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 180)
        self._host = ""
        self._colour = colour
        self._icon = "lock" if is_protected else "dot"
        self.setAccessibleName(f"Environment {name}")
        self.setToolTip("Protected: it asks before it is changed." if is_protected else "")
        self.updateGeometry()
        self.update()

    def set_environment(self, environment: ListedEnvironment, outage_word: str = "") -> None:
        """Shows a listed environment with its server. The word for an outage makes it an alarm."""
        self.set(environment.name, environment.colour, environment.is_protected)
        if environment.host_name:
            elide = Qt.TextElideMode.ElideRight
            self._host = f" on {self.fontMetrics().elidedText(environment.host_name, elide, 120)}"
            self.setAccessibleName(f"Environment {environment.title}")
        if outage_word:
            self._host += f" · {outage_word}"
            self._colour = "error" if outage_word == ContactState.UNREACHABLE else "muted"
        self.setAccessibleDescription(outage_word)

    def sizeHint(self) -> QSize:
        """Asks for the room of the name, its dot and the rounded ends."""
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(self._name + self._host) + 34, metrics.height() + 8)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paints the name and a dot on a tint of the colour."""
        if not self._name:
            return
        # An environment's own colour is #rrggbb, and that of an outage one of the theme's.
        tint = QColor(getattr(style.colours(), self._colour, self._colour))
        tint.setAlpha(48)
        radius = self.height() / 2
        name_area = self.rect().adjusted(_ICON_ROOM, 0, 0, 0)
        host_area = name_area.adjusted(self.fontMetrics().horizontalAdvance(self._name), 0, 0, 0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(tint)
            painter.drawRoundedRect(self.rect(), radius, radius)
            icons.paint(painter, _icon_area(self, style.TIGHT), self._icon, self._colour)
            painter.setPen(style.colour("text"))
            painter.drawText(name_area, Qt.AlignmentFlag.AlignVCenter, self._name)
            painter.setPen(style.colour("muted"))
            painter.drawText(host_area, Qt.AlignmentFlag.AlignVCenter, self._host)
