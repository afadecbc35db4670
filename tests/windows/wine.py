"""A plug-in for pytest that steps around what Wine lacks. `.ci/windows` names it."""

import os

import pytest
from PySide6.QtGui import QGuiApplication

# Real windows, and not the tests' default. Wine does not hand Qt's variables on.
os.environ["QT_QPA_PLATFORM"] = "windows"
# Qt would ask for the desktop's colours in a way that Wine lacks, and abort.
QGuiApplication.setDesktopSettingsAware(False)

#: How Qt's warnings of functions that Wine lacks begin.
_LACKS = ["QtWindows::DpiAwareness", ".?Unable to open monitor interface", "EnableNonClientDpiScaling"]


def pytest_configure(config):
    for pattern in _LACKS:
        config.addinivalue_line("qt_log_ignore", pattern)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Has one worker run all tests that open a window, since two would take each other's focus."""
    for item in items:
        if "qtbot" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("window"))
