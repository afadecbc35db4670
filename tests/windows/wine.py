"""A plug-in for pytest that steps around what Wine lacks. `.ci/windows` names it."""

import os

from PySide6.QtGui import QGuiApplication

# The tests draw off screen, where Qt on Windows finds no fonts by itself.
os.environ["QT_QPA_FONTDIR"] = "Z:/usr/share/fonts/truetype/dejavu"
# On screen, Qt would ask for the desktop's colours in a way that Wine lacks, and abort.
QGuiApplication.setDesktopSettingsAware(False)
