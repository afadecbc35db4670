"""What stands in the place of the tabs while none is open."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QScrollArea, QSizePolicy, QToolButton

from admin_gui.gui.app.window_controls import TITLE
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import labels, layouts
from admin_gui.gui.widgets.layouts import STRETCH
from admin_gui.gui.window.command_actions import shortcut_text


class Welcome(QScrollArea):
    """Offers the next steps, each with its tip and its key."""

    def __init__(self, steps: Sequence[QAction]) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.advice = labels.label(role="muted")
        logo = labels.IconLabel(44)
        logo.set_icon(icons.icon("application"))
        words = layouts.column(labels.label(TITLE, "title"), self.advice, gap=2)
        heading = layouts.row(logo, words, STRETCH, gap=style.MEDIUM)
        block = layouts.column(heading, _grid_of(steps), gap=style.LARGE)
        centred_across = layouts.row(STRETCH, block, STRETCH)
        centred = layouts.column(STRETCH, centred_across, STRETCH, margins=style.MEDIUM)
        self.setWidget(layouts.frame(centred))


def _grid_of(steps: Sequence[QAction]) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(style.LARGE)
    grid.setVerticalSpacing(2)
    for row, action in enumerate(steps):
        button = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        button.setDefaultAction(action)
        button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        tip = labels.ElidedLabel("muted")
        tip.set(action.statusTip())
        key = labels.label(shortcut_text(action), "muted")
        grid.addWidget(button, row, 0)
        grid.addWidget(tip, row, 1)
        grid.addWidget(key, row, 2, Qt.AlignmentFlag.AlignRight)
    return grid
