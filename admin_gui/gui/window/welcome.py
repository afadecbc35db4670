"""What stands in the place of the tabs while none is open: the next steps."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QGridLayout, QScrollArea, QSizePolicy, QToolButton

from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import labels, layouts


class Welcome(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        logo = labels.IconLabel(44)
        logo.set_icon(icons.icon("application"))
        self.advice = labels.label(role="muted")
        self._steps = QGridLayout()
        self._steps.setHorizontalSpacing(style.LARGE)
        self._steps.setVerticalSpacing(2)
        names = layouts.column(
            labels.label("Target Adapter Administration", "title"), self.advice, gap=2
        )
        block = layouts.column(
            layouts.row(logo, names, layouts.STRETCH, gap=style.MEDIUM),
            self._steps,
            gap=style.LARGE,
        )
        middle = layouts.row(layouts.STRETCH, block, layouts.STRETCH)
        self.setWidget(
            layouts.frame(
                layouts.column(layouts.STRETCH, middle, layouts.STRETCH, margins=style.MEDIUM)
            )
        )

    def offer(self, actions: Sequence[QAction]) -> None:
        for number, action in enumerate(actions):
            button = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            button.setDefaultAction(action)
            button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            self._steps.addWidget(button, number, 0)
            self._steps.addWidget(labels.label(action.statusTip(), "muted"), number, 1)
            keys = labels.label(
                action.shortcut().toString(QKeySequence.SequenceFormat.NativeText), "muted"
            )
            self._steps.addWidget(keys, number, 2, Qt.AlignmentFlag.AlignRight)
