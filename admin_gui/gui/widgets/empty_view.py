"""What stands in the place of a list that has no rows."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from admin_gui.gui.theme import style
from admin_gui.gui.widgets import labels, layouts


class EmptyView(QFrame):
    """Says what to do next, where there is nothing to show."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "page")
        self.heading = labels.label(role="heading")
        self.heading.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.advice = labels.label(role="muted", wrap=True)
        self.advice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        parts = (layouts.STRETCH, self.heading, self.advice, layouts.STRETCH)
        self.setLayout(layouts.column(*parts, margins=(style.WIDE, 0), gap=style.TIGHT))

    def say(self, heading: str, advice: str) -> None:
        """Shows other words."""
        self.heading.setText(heading)
        self.advice.setText(advice)
