"""Measures and paints the words around the fields: labels, errors and help.

They are not widgets, because a styled label costs as much to open as the field beside it.
"""

from __future__ import annotations

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter

from admin_gui.gui.form.field import line_height
from admin_gui.gui.form.rows import FieldRow
from admin_gui.gui.theme import icons, style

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
        return (
            self.metrics.horizontalAdvance(row.label)
            + self._mark_width * row.parameter.required
            + 1
        )

    def label_lines(self, row: FieldRow, width: int, most: int) -> list[str]:
        """The label broken at spaces. What still does not fit is elided, and shown whole in the tooltip."""
        if row.label_width <= width:
            return [row.label]
        width -= self._mark_width
        lines = [""]
        for word in row.label.split():
            longer = f"{lines[-1]} {word}".lstrip()
            if lines[-1] and len(lines) < most and self.metrics.horizontalAdvance(longer) > width:
                lines.append(word)
            else:
                lines[-1] = longer
        return [self.metrics.elidedText(line, Qt.TextElideMode.ElideRight, width) for line in lines]

    def note_height(self, text: str, width: int) -> int:
        if text not in self._note_widths:
            self._note_widths[text] = self._small_metrics.horizontalAdvance(_cut(text))
        if self._note_widths[text] < width and "\n" not in text:
            return self.note_line
        return self._small_metrics.boundingRect(0, 0, width, 0, _WRAPPED, _cut(text)).height()

    def paint(self, painter: QPainter, row: FieldRow) -> None:
        colours = style.colours()
        self._paint_label(painter, row)
        painter.setFont(self._small)
        if row.error:
            rect = row.error_rect
            corner = QRect(
                rect.left() - ERROR_INDENT, rect.top() + (self.note_line - _ICON) // 2, _ICON, _ICON
            )
            icons.paint(painter, corner, "error", "error")
            painter.setPen(QColor(colours.error))
            painter.drawText(rect, _WRAPPED, _cut(row.error))
        if row.parameter.help:
            painter.setPen(QColor(colours.muted))
            painter.drawText(row.help_rect, _WRAPPED, _cut(row.parameter.help))

    def _paint_label(self, painter: QPainter, row: FieldRow) -> None:
        metrics, left = self.metrics, row.label_rect.left()
        baseline = row.label_rect.top() + (self.line - metrics.height()) // 2 + metrics.ascent()
        painter.setFont(self.font)
        painter.setPen(QColor(style.colours().text))
        for number, line in enumerate(row.label_lines):
            painter.drawText(left, baseline + number * metrics.lineSpacing(), line)
        if row.parameter.required:
            painter.setPen(QColor(style.colours().error))
            last = baseline + (len(row.label_lines) - 1) * metrics.lineSpacing()
            painter.drawText(left + metrics.horizontalAdvance(row.label_lines[-1]), last, _MARK)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_NOTE else f"{text[:_LONGEST_NOTE]}…"
