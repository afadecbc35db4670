"""A plug-in for pytest that steps around what Wine lacks. `.ci/windows` names it."""

import os

from PySide6.QtGui import QGuiApplication

# Real windows, and not the tests' default. Wine does not hand Qt's variables on.
os.environ["QT_QPA_PLATFORM"] = "windows"
# Qt would ask for the desktop's colours in a way that Wine lacks, and abort.
QGuiApplication.setDesktopSettingsAware(False)
