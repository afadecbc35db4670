"""Icons, drawn sharp at any scale and in the colours of the current theme."""

from __future__ import annotations

import base64
import zlib
from functools import cache
from importlib import resources

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from admin_gui.gui.theme import style

_LETTER_COLOURS = ("#3b6fd4", "#0f8a7a", "#8a52c9", "#c2571a", "#b83a6b", "#55762a")


@cache
def _pixmap(name: str, colour: str, side: int) -> QPixmap:
    package, path = (
        ("packaging", "target-admin.svg")
        if name == "application"
        else ("resources", f"icons/{name}.svg")
    )
    svg = (resources.files(f"admin_gui.{package}") / path).read_bytes()
    pixmap = QPixmap(side, side)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(svg.replace(b"currentColor", colour.encode())).render(painter)
    return pixmap


def paint(painter: QPainter, rect: QRect, name: str, colour: str = "muted") -> None:
    """Draw `resources/icons/<name>.svg`. The colour is a field of `theme.Colours`, or `#rrggbb`."""
    side = round(rect.width() * painter.deviceTransform().m11())
    painter.drawPixmap(rect, _pixmap(name, getattr(style.colours(), colour, colour), side))


class _Engine(QIconEngine):
    def __init__(self, name: str, colour: str) -> None:
        super().__init__()
        self._name, self._colour = name, colour

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        paint(painter, rect, self._name, "faint" if mode == QIcon.Mode.Disabled else self._colour)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap

    def clone(self) -> QIconEngine:
        return _Engine(self._name, self._colour)


@cache
def icon(name: str, colour: str = "muted") -> QIcon:
    return QIcon(_Engine(name, colour))


@cache
def type_icon(png: str, name: str) -> QIcon:
    """A type's own icon, from PNG in base64, or without one its first letter."""
    pixmap = QPixmap()
    if png and pixmap.loadFromData(base64.b64decode(png)):
        made = QIcon(pixmap)
        if pixmap.width() <= 16:  # pixel art stays sharp when it is doubled
            made.addPixmap(pixmap.scaled(32, 32))
        return made
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(
            QColor(
                _LETTER_COLOURS[zlib.crc32(name.encode(errors="replace")) % len(_LETTER_COLOURS)]
            )
        )
        painter.drawRoundedRect(2, 2, 60, 60, 14, 14)
        font = QApplication.font()
        font.setPixelSize(42)
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(QColor("white"))
        letter = next((each for each in name if each.isalnum()), "?").upper()
        painter.drawText(pixmap.rect(), Qt.AlignmentFlag.AlignCenter, letter)
    return QIcon(pixmap)
