"""What every tab has."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QToolButton, QWidget

from admin_gui.gui.app.background import Background
from admin_gui.gui.app.node import Node
from admin_gui.gui.theme import style
from admin_gui.gui.widgets import labels, layouts
from admin_gui.gui.widgets.greying import grey_out
from admin_gui.model.hosts import HostPath
from admin_gui.model.listed_environment import ListedEnvironment

#: A page that has room for fewer characters than this is narrow.
_NARROW_CHARACTERS = 105
#: The folder of a page that is about all environments.
NO_ENVIRONMENT = Path()


class PageKind(StrEnum):
    """Says what a tab shows. The values are stored with the window's layout."""

    ALL_ENVIRONMENTS = "All environments"
    EDITOR = "Editor"
    OVERVIEW = "Overview"
    CONTEXT = "context.xml"
    #: Events and Records, under the name that older layouts have for it.
    EVENTS = "Latest events"
    COMPARE = "Compare"
    HISTORY = "History"
    CONTENTS = "Contents of a target"
    KEPT_RECORDS = "Kept records"
    SET_ASIDE = "Set aside"
    INSPECT = "Inspect"


class Header(QFrame):
    """Shows a page's icon, title and buttons, beside a stripe in its environment's colour."""

    def __init__(self, *right: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "header")
        self._colour = "grey"
        self.glyph = labels.IconLabel()
        self.title = labels.ElidedLabel(points=3, bold=True)
        self.chip = labels.EnvironmentChip()
        self.subtitle = labels.ElidedLabel("muted")
        self.subtitle.give_way()
        widgets = (self.glyph, self.title, self.chip, self.subtitle, *right)
        margins = (style.LARGE, style.SMALL)
        self.setLayout(layouts.row(*widgets, margins=margins, grow=self.subtitle))
        self.setMinimumHeight(50)

    def set(
        self, environment: ListedEnvironment, icon: QIcon, title: str, subtitle: str = ""
    ) -> None:
        """Shows what the page is about."""
        self._colour = environment.colour
        self.glyph.set_icon(icon)
        self.title.set(title)
        self.subtitle.set(subtitle)
        self.chip.set_environment(environment)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Adds the stripe."""
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.fillRect(0, 0, style.TIGHT, self.height(), QColor(self._colour))


class Page(QWidget):
    """Shows something of one environment in a tab."""

    KIND = PageKind.EDITOR
    #: Whether it tells what the views would, so that they fold away while it is in front.
    FOLDS_VIEWS = False

    #: Its title, icon or unsaved state has changed.
    changed = Signal()
    #: It has nothing left to show.
    finished = Signal()
    #: An editor's Try, Preview or Contents was pressed. The main window runs the command.
    try_pressed = Signal()
    preview_pressed = Signal()
    contents_pressed = Signal()

    def __init__(self, folder: HostPath, name: str | None) -> None:
        super().__init__()
        self.folder = folder
        #: The source or target that it is about. None for a page of the whole environment.
        self.name = name
        self.title = ""
        self.icon = QIcon()
        #: For work whose result nobody wants once the tab is closed.
        self.background = Background(self)
        #: Those that can do nothing during an outage, and are disabled meanwhile.
        self.buttons_needing_host: list[QWidget] = []

    @property
    def is_of_one_environment(self) -> bool:
        """Whether its environment is the selected one while it is in front."""
        return self.folder != NO_ENVIRONMENT

    @property
    def is_dirty(self) -> bool:
        """Whether it has unsaved edits."""
        return False

    @property
    def has_unsent_text(self) -> bool:
        """Whether it has text that is saved as it is typed, and has not reached its host yet."""
        return False

    @property
    def node(self) -> Node | None:
        """The row of the tree that stands for it."""
        return None

    def follow(self, environment: ListedEnvironment) -> None:
        """Shows the environment as it is now."""
        raise NotImplementedError

    def show_outdated(self, is_outdated: bool) -> None:
        """Marks what it shows as no longer known to be true, or takes that back."""
        grey_out(self, is_outdated)
        for button in self.buttons_needing_host:
            button.setDisabled(is_outdated)

    def focus(self) -> None:
        """Takes the keyboard, as its tab is opened."""
        self.setFocus()

    @property
    def is_narrow(self) -> bool:
        """Whether it has too little room for panes side by side, and for its buttons' words."""
        return self.width() < _NARROW_CHARACTERS * self.fontMetrics().averageCharWidth()

    def fit_buttons(self, *buttons: QToolButton) -> None:
        """Has flat buttons show only their icons while the page is narrow."""
        button_style = Qt.ToolButtonStyle.ToolButtonTextBesideIcon
        if self.is_narrow:
            button_style = Qt.ToolButtonStyle.ToolButtonIconOnly
        for button in buttons:
            button.setToolButtonStyle(button_style)

    def shut(self) -> None:
        """Ends its work, as its tab closes."""
        self.background.closed.set()
