"""A plug-in for pytest that steps around what Wine lacks. `.ci/windows` names it."""

from PySide6.QtGui import QGuiApplication

# Qt asks for the desktop's colours through a library whose stub in Wine aborts.
QGuiApplication.setDesktopSettingsAware(False)
