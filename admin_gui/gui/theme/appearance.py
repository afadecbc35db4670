"""Light or dark, as the user has chosen."""

from __future__ import annotations

from PySide6.QtWidgets import QApplication

from admin_gui.gui.app import remembered
from admin_gui.gui.theme import icons, style

CHOICES = {"system": "As the system", "light": "Light", "dark": "Dark"}


def chosen() -> str:
    return remembered.value("appearance", "system")


def choose(appearance: str) -> None:
    remembered.set_value("appearance", appearance)
    _dress()


def follow() -> None:
    """Dress the application now, and again whenever the system changes between light and dark."""
    application = _dress()
    if not application.property("dressed"):
        application.setProperty("dressed", True)
        application.setWindowIcon(icons.icon("application"))
        application.styleHints().colorSchemeChanged.connect(_dress)


def _dress() -> QApplication:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    style.apply(application, chosen())
    return application
