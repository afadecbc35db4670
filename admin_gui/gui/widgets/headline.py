"""The top of a page, which says in one line how things stand."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy, QWidget

from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import labels, layouts, text

_ICON_SIZE = 28
_PROGRESS_STEPS = 1000
_LONGEST_DETAIL = 600
#: The style sheet's role for a headline with an icon of this colour.
_ROLES = {"error": "alert", "warning": "notice"}


class Headline(QFrame):
    """Shows an icon, a title, some detail and perhaps a bar, beside the page's main buttons."""

    def __init__(self, *buttons: QWidget) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._icon_label = labels.IconLabel(_ICON_SIZE)
        self.title = labels.label(role="title", wrap=True)
        self.detail = labels.label(role="muted", wrap=True)
        self.detail.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.bar = labels.named(QProgressBar(), "Progress", textVisible=False)
        self.bar.hide()
        words = layouts.column(self.title, self.detail, self.bar, gap=style.TIGHT)
        margins = (style.LARGE, style.MEDIUM)
        parts: tuple[layouts.Part, ...] = (self._icon_label, words, *buttons)
        self.setLayout(layouts.row(*parts, margins=margins, gap=style.MEDIUM, grow=words))

    def say(self, icon: str, colour: str, title: str, detail: str) -> None:
        """Shows other words. The colour is the icon's, and tints the ground if it alarms."""
        self._icon_label.set_icon(icons.icon(icon, colour))
        self.title.setText(title)
        self.detail.setText(text.shortened(detail, _LONGEST_DETAIL))
        self.detail.setVisible(bool(detail))
        style.set_role(self, _ROLES.get(colour, "header"))

    def show_share(self, share: float | None) -> None:
        """Fills the bar to a share between 0 and 1, or with None hides it."""
        self.bar.setVisible(share is not None)
        if share is not None:
            self.bar.setMaximum(_PROGRESS_STEPS)
            self.bar.setValue(round(min(share, 1) * _PROGRESS_STEPS))
