"""Measures and paints the words around the fields: labels, errors and help.

They are not widgets, because a styled label costs as much to open as the field beside it.
"""

from __future__ import annotations

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter

from admin_gui.gui import icons, theme
from admin_gui.gui.form.field import line_height
from admin_gui.gui.form.rows import FieldRow

#: The room for the icon before an error.
ERROR_INDENT = 19
_ICON = 14
_MARK = " *"
_LONGEST_NOTE = 1_000
_WRAPPED = Qt.TextFlag.TextWordWrap.value


class Lettering:
    def __init__(self, font: QFont) -> None:
        self.font, self._small = font, QFont(font)
        if font.pointSizeF() > 0:
            self._small.setPointSizeF(font.pointSizeF() * 0.93)
        self.metrics, self._small_metrics = QFontMetrics(font), QFontMetrics(self._small)
        self.line = line_height(self.metrics)
        self.note_line = self._small_metrics.height()
        self._mark_width = self.metrics.horizontalAdvance(_MARK)
        self._note_widths: dict[str, int] = {}

    def label_width(self, row: FieldRow) -> int:
        return self.metrics.horizontalAdvance(row.label) + self._mark_width * row.parameter.required + 1

    def label_height(self, row: FieldRow, width: int) -> int:
        if row.label_width <= width:
            return self.line
        wrapped = self.metrics.boundingRect(0, 0, width - self._mark_width, 0, _WRAPPED, row.label).height()
        return self.line + min(wrapped, 3 * self.metrics.lineSpacing()) - self.metrics.height()

    def note_height(self, text: str, width: int) -> int:
        if text not in self._note_widths:
            self._note_widths[text] = self._small_metrics.horizontalAdvance(_cut(text))
        if self._note_widths[text] < width and "\n" not in text:
            return self.note_line
        return self._small_metrics.boundingRect(0, 0, width, 0, _WRAPPED, _cut(text)).height()

    def paint(self, painter: QPainter, row: FieldRow) -> None:
        colours = theme.colours()
        self._paint_label(painter, row)
        painter.setFont(self._small)
        if row.error:
            rect = row.error_rect
            corner = QRect(rect.left() - ERROR_INDENT, rect.top() + (self.note_line - _ICON) // 2, _ICON, _ICON)
            icons.paint(painter, corner, "error", "error")
            painter.setPen(QColor(colours.error))
            painter.drawText(rect, _WRAPPED, _cut(row.error))
        if row.parameter.help:
            painter.setPen(QColor(colours.muted))
            painter.drawText(row.help_rect, _WRAPPED, _cut(row.parameter.help))

    def _paint_label(self, painter: QPainter, row: FieldRow) -> None:
        padding = (self.line - self.metrics.height()) // 2
        rect, text = row.label_rect.adjusted(0, padding, 0, -padding), row.label
        if row.label_width > rect.width():
            rect.setWidth(rect.width() - self._mark_width)
            # What does not fit is elided, and shown whole in the tooltip.
            lines = max(round(rect.height() / self.metrics.lineSpacing()), 1)
            needed = self.metrics.boundingRect(rect, _WRAPPED, text)
            if needed.width() > rect.width() or needed.height() > rect.height():
                room = rect.width() if lines == 1 or needed.width() > rect.width() else rect.width() * lines * 4 // 5
                text = self.metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)
        painter.setFont(self.font)
        painter.setPen(QColor(theme.colours().text))
        drawn = painter.drawText(rect, _WRAPPED, text)
        if row.parameter.required:
            painter.setPen(QColor(theme.colours().error))
            painter.drawText(drawn.right() + 1, rect.top() + self.metrics.ascent(), _MARK)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_NOTE else f"{text[:_LONGEST_NOTE]}…"
