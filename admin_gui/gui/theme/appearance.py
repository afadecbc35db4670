"""What the window remembers for its user, and light or dark."""

from __future__ import annotations

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from admin_gui.environment import user_folders
from admin_gui.gui.theme import icons, style

CHOICES = {"system": "As the system", "light": "Light", "dark": "Dark"}


def remembered() -> QSettings:
    return QSettings(str(user_folders.config_folder() / "window.ini"), QSettings.Format.IniFormat)


def chosen() -> str:
    return str(remembered().value("appearance", "system"))


def choose(appearance: str) -> None:
    remembered().setValue("appearance", appearance)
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
