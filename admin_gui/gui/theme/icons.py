"""Draws icons, sharp at any scale and in the colours of the current theme."""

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

#: The side of an icon beside text.
SIZE = 16
_LETTER_COLOURS = ("#3b6fd4", "#0f8a7a", "#8a52c9", "#c2571a", "#b83a6b", "#55762a")


@cache
def _svg(name: str) -> bytes:
    if name == "application":
        file = resources.files("admin_gui.packaging") / "target-admin.svg"
    else:
        file = resources.files("admin_gui.resources") / f"icons/{name}.svg"
    return file.read_bytes()


def read_all() -> None:
    """Reads every icon's file, so that no painting waits for the disk. Any thread may call it."""
    for file in (resources.files("admin_gui.resources") / "icons").iterdir():
        if file.name.endswith(".svg"):
            _svg(file.name.removesuffix(".svg"))


def _transparent_pixmap(size: QSize) -> QPixmap:
    pixmap = QPixmap(size)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap


@cache
def _rendered(name: str, colour: str, side: int) -> QPixmap:
    svg = _svg(name).replace(b"currentColor", colour.encode())
    pixmap = _transparent_pixmap(QSize(side, side))
    with QPainter(pixmap) as painter:
        QSvgRenderer(svg).render(painter)
    return pixmap


def paint(painter: QPainter, rect: QRect, name: str, colour: str = "muted") -> None:
    """Draws `resources/icons/<name>.svg`. The colour is a field of `style.Colours`, or #rrggbb."""
    scale = painter.deviceTransform().m11()
    rgb = getattr(style.colours(), colour, colour)
    painter.drawPixmap(rect, _rendered(name, rgb, round(rect.width() * scale)))


class _ThemedIconEngine(QIconEngine):
    """Looks its colour up each time that it paints, so an icon follows a change of theme."""

    def __init__(self, name: str, colour: str) -> None:
        super().__init__()
        self._name = name
        self._colour = colour

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        """Draws the icon, faintly if it is disabled."""
        colour = "faint" if mode == QIcon.Mode.Disabled else self._colour
        paint(painter, rect, self._name, colour)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        """Returns the icon on a transparent ground."""
        if size.isEmpty():  # as for a tab that is almost scrolled out of sight
            return QPixmap()
        pixmap = _transparent_pixmap(size)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap

    def clone(self) -> QIconEngine:
        """Returns a copy, as Qt requires."""
        return _ThemedIconEngine(self._name, self._colour)


@cache
def icon(name: str, colour: str = "muted") -> QIcon:
    """Returns one of our icons. The arguments are those of `paint`."""
    return QIcon(_ThemedIconEngine(name, colour))


@cache
def type_icon(png: str, name: str) -> QIcon:
    """Returns a type's own icon, from PNG in base64, or without one its first letter."""
    pixmap = QPixmap()
    if not png or not pixmap.loadFromData(base64.b64decode(png)):
        return _letter_icon(name)
    own_icon = QIcon(pixmap)
    if pixmap.width() <= SIZE:
        # Pixel art stays sharp when it is doubled.
        own_icon.addPixmap(pixmap.scaled(2 * SIZE, 2 * SIZE))
    return own_icon


def _letter_icon(name: str) -> QIcon:
    letter = next((each for each in name if each.isalnum()), "?").upper()
    checksum = zlib.crc32(name.encode(errors="replace"))
    colour = _LETTER_COLOURS[checksum % len(_LETTER_COLOURS)]
    font = QApplication.font()
    font.setPixelSize(42)
    font.setBold(True)
    pixmap = _transparent_pixmap(QSize(64, 64))
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(2, 2, 60, 60, 14, 14)
        painter.setFont(font)
        painter.setPen(QColor("white"))
        painter.drawText(pixmap.rect(), Qt.AlignmentFlag.AlignCenter, letter)
    return QIcon(pixmap)
