"""What a command may ask of the main window."""

from __future__ import annotations

from enum import StrEnum
from typing import Protocol

from admin_gui.model.hosts import HostPath

TITLE = "Target Adapter Administration"


class ViewName(StrEnum):
    """Names a view below the tabs. The members are in the order of the views."""

    STARTUP = "Startup"
    MONITOR = "Monitor"
    LOG = "Log"
    PROBLEMS = "Problems"


class WindowControls(Protocol):
    """Lets commands steer the main window, which imports them, without importing it."""

    def say(self, message: str) -> None:
        """Shows a short message in the status bar."""

    def show_view(self, name: ViewName, *, focus: bool = False) -> None:
        """Brings a view to the front."""

    def show_overview(self, *, focus: bool) -> None:
        """Opens the selected environment's Overview, and perhaps gives it the keyboard."""

    def show_contents(self) -> None:
        """Opens the selected target's page Contents."""

    def focused_view(self) -> ViewName | None:
        """Returns the view that has the keyboard, if one does."""

    def toggle_views(self) -> None:
        """Hides the views, or shows them again."""

    def focus_filter(self) -> None:
        """Gives the keyboard to the tree's filter box."""

    def focus_tree(self) -> None:
        """Gives the keyboard to the tree."""

    def move_edits(self, old: HostPath, new: HostPath) -> None:
        """Takes an environment's unsaved edits along to its new address."""

    def close(self) -> bool:
        """Closes the window, unless the user keeps it for unsaved edits."""
