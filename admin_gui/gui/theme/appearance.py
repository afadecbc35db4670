"""Light or dark, as the user has chosen."""

from __future__ import annotations

from PySide6.QtWidgets import QApplication

from admin_gui.gui.app import remembered
from admin_gui.gui.theme import icons, style
from admin_gui.gui.theme.style import Appearance
from admin_gui.gui.widgets import focus

#: What the user reads for each appearance.
CHOICES = {Appearance.SYSTEM: "As the system", Appearance.LIGHT: "Light", Appearance.DARK: "Dark"}
_KEY = "appearance"


def chosen() -> Appearance:
    """Returns the user's choice, by default to follow the system."""
    stored = remembered.value(_KEY, "")
    return Appearance(stored) if stored in CHOICES else Appearance.SYSTEM


def choose(appearance: str) -> None:
    """Remembers the user's choice, and applies it at once."""
    remembered.set_value(_KEY, Appearance(appearance).value)
    _apply()


def follow() -> None:
    """Applies the choice now, and again whenever the system changes between light and dark."""
    _apply()
    application = _application()
    if not application.property("followsAppearance"):
        application.setProperty("followsAppearance", True)
        application.setWindowIcon(icons.icon("application"))
        application.styleHints().colorSchemeChanged.connect(_apply)
        application.focusChanged.connect(focus.ring_focused_list)


def _apply() -> None:
    style.apply(_application(), chosen())


def _application() -> QApplication:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    return application
