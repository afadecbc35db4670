"""The dialog that the user waits in, and Qt's own file dialog."""

import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QPushButton, QToolButton, QWidget

from admin_gui.gui.dialogs.progress_dialog import ProgressDialog
from admin_gui.gui.theme import style


@pytest.fixture
def progress(qtbot):
    """A dialog on show, for work that can be cancelled."""
    parent = QWidget()
    qtbot.addWidget(parent)
    dialog = ProgressDialog(parent, "Installing", threading.Event())
    dialog.show()
    yield dialog
    dialog.hide()


def test_a_long_line_does_not_widen_the_progress_dialog(progress):
    width = progress.width()
    progress.show_step("Downloading " * 40)
    assert progress.width() == width


def test_cancel_is_acknowledged_until_the_work_has_ended(progress):
    progress.findChild(QPushButton).click()
    progress.show_step("Downloading")
    assert progress.labelText() == "Installing…\nCancelling…"
    assert progress.isVisible()


def test_escape_is_acknowledged_too(progress, qtbot):
    qtbot.keyClick(progress, Qt.Key.Key_Escape)
    assert progress.labelText() == "Installing…\nCancelling…"


@pytest.fixture
def dark_file_dialog(qapp, qtbot, tmp_path):
    """Qt's own file dialog, in the dark theme."""
    style.apply(qapp, style.Appearance.DARK)
    dialog = QFileDialog(directory=str(tmp_path))
    qtbot.addWidget(dialog)
    dialog.setOption(QFileDialog.Option.DontUseNativeDialog)
    dialog.show()
    yield dialog
    style.apply(qapp)


@pytest.mark.parametrize("name", ["backButton", "forwardButton", "toParentButton"])
def test_the_file_dialogs_arrows_are_light_in_the_dark_theme(dark_file_dialog, name):
    image = dark_file_dialog.findChild(QToolButton, name).icon().pixmap(16, 16).toImage()
    pixels = [image.pixelColor(x, y) for x in range(16) for y in range(16)]
    most_opaque = max(pixels, key=lambda pixel: pixel.alpha())
    assert most_opaque.lightness() > 128
