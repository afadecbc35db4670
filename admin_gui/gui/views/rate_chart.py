"""The small chart of a source's or target's rate, in a cell of the Monitor."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from admin_gui.gui.theme import style
from admin_gui.gui.widgets.row_table import Index, RowTable
from admin_gui.model.readings import Reading

_FILL_ALPHA = 50


class RateChart(QStyledItemDelegate):
    """Paints the last minute's rate to the left of the figure."""

    def __init__(self, listing: RowTable[Reading]) -> None:
        super().__init__(listing)
        self._listing = listing

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        """Paints the cell, and then the chart."""
        super().paint(painter, option, index)
        rates = self._listing.rows[index.row()].rates
        if len(rates) < 2:
            return
        figure_width = option.fontMetrics.horizontalAdvance("000,000") + style.MEDIUM
        area = QRectF(option.rect).adjusted(style.SMALL, 5, -figure_width, -6)
        paint_rates(painter, rates, area)


def paint_rates(painter: QPainter, rates: Sequence[int], area: QRectF) -> None:
    """Paints the rates of two or more seconds as a filled curve."""
    points = _points(rates, area)
    colour = style.colour("accent" if any(rates) else "strong_border")
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(colour, 1.2))
    painter.drawPolyline(QPolygonF(points))
    colour.setAlpha(_FILL_ALPHA)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon(QPolygonF([area.bottomLeft(), *points, area.bottomRight()]))
    painter.restore()


def _points(rates: Sequence[int], area: QRectF) -> list[QPointF]:
    step = area.width() / (len(rates) - 1)
    scale = area.height() / max(*rates, 1)
    return [
        QPointF(area.left() + second * step, area.bottom() - rate * scale)
        for second, rate in enumerate(rates)
    ]
