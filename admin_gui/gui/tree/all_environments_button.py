"""The row above the tree, which says how many environments need the operator."""

from __future__ import annotations

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolButton

from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.theme import style
from admin_gui.gui.tree.environment_health import HealthGrade, health_of_all, needing_operator

#: The changes of many environments come together, and are counted together.
_DELAY_MS = 200


class AllEnvironmentsButton(QToolButton):
    """Opens All Environments. Its count is in sight whichever tab is in front."""

    def __init__(self, context: CommandContext, action: QAction) -> None:
        super().__init__(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setDefaultAction(action)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._context = context
        #: So many environments need the operator.
        self.count = 0
        self._colour = "error"
        self._soon = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._soon.timeout.connect(self._count)
        context.activity.changed.connect(self._count_soon)
        context.workspace.problems_changed.connect(self._count_soon)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Adds the count at the right, with its words where they fit."""
        super().paintEvent(event)
        if not self.count:
            return
        words = needing_operator(self.count)
        room = self.width() - self.sizeHint().width() - style.SMALL
        if self.fontMetrics().horizontalAdvance(words) > room:
            words = f"{self.count:,}"
        area = self.rect().adjusted(0, 0, -style.TIGHT, 0)
        with QPainter(self) as painter:
            painter.setPen(style.colour(self._colour))
            flags = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
            painter.drawText(area, flags, words)

    def _count_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def _count(self) -> None:
        grades = [health.grade for health in health_of_all(self._context)]
        self.count = sum(grade.needs_operator for grade in grades)
        self._colour = "error" if HealthGrade.FAILURE in grades else "warning"
        self.setAccessibleDescription(needing_operator(self.count))
        self.update()
