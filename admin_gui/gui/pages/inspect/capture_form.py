"""The fields at the top of Inspect, which name a capture and its definitions."""

from __future__ import annotations

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QFrame, QGridLayout, QLineEdit

from admin_gui.gui.dialogs.file_picker import FilePicker
from admin_gui.gui.pages.inspect.path_input import PathInput
from admin_gui.gui.theme import style
from admin_gui.gui.widgets import labels
from admin_gui.model.hosts import HostPath
from admin_gui.sdk.inspection import Capture, Definitions
from admin_gui.service.chosen_capture import ChosenCapture

_FOLDER_KEY = "captureFolder"
_CAPTURES = FilePicker("All files (*)", _FOLDER_KEY)
_FDTS = FilePicker("All files (*);;FDTs (*.fdt *.FDT)", _FOLDER_KEY)
_DDMS = FilePicker("All files (*);;DDMs (*.NSD *.nsd)", _FOLDER_KEY)
#: The pause in typing after which the capture is read anew.
_PAUSE_MS = 400
_LONGEST_BUFFER = 2**20


def _buffer_input(title: str, hint: str) -> QLineEdit:
    line = labels.named(QLineEdit(), title, placeholderText=hint, maxLength=_LONGEST_BUFFER)
    line.setFont(style.fixed_font())
    return line


class _NumberInput(QLineEdit):
    """Takes a whole number, or nothing."""

    def __init__(self, title: str, words_for_none: str) -> None:
        super().__init__()
        labels.named(self, title, placeholderText=words_for_none)
        self.setValidator(QRegularExpressionValidator("[0-9]{0,5}", self))

    @property
    def number(self) -> int | None:
        """The number that it holds."""
        return int(self.text() or 0) or None

    def set_number(self, number: int | None) -> None:
        """Shows a number, or nothing."""
        self.setText(str(number or ""))


class CaptureForm(QFrame):
    """Holds a `ChosenCapture`, and says so soon after each edit."""

    edited = Signal()

    def __init__(self, folder: HostPath) -> None:
        """`folder` is the environment's."""
        super().__init__()
        self.setProperty("role", "header")
        self.file = PathInput("Capture", _CAPTURES, "A file of the replicator's messages", folder)
        self.fdt = PathInput("FDT", _FDTS, "Lengths and formats", folder)
        self.ddm = PathInput("DDM", _DDMS, "Long names, scale and dates", folder)
        self.buffer = _buffer_input("Format buffer", "AA,AC,AE,AIC,AI1-5.")
        self.before_buffer = _buffer_input("Before buffer", "The same")
        self.key_buffer = _buffer_input("Key buffer", "None")
        self.file_number = _NumberInput("File number", "Every file")
        self.code_page = _NumberInput("Code page", "As sent")
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self.edited)
        for field in (self.file, self.fdt, self.ddm):
            field.host_changed.connect(self._restart_pause)
        self._lay_out()

    def _lay_out(self) -> None:
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(style.LARGE, style.SMALL, style.LARGE, style.SMALL)
        self._grid.setHorizontalSpacing(style.SMALL)
        self._grid.setVerticalSpacing(style.TIGHT)
        self._add(self.file, row=0, column=0, span=3)
        self._add(self.code_page, row=0, column=4)
        self._add(self.fdt, row=1, column=0)
        self._add(self.ddm, row=1, column=2)
        self._add(self.file_number, row=1, column=4)
        self._add(self.buffer, row=2, column=0)
        self._add(self.before_buffer, row=2, column=2)
        self._add(self.key_buffer, row=2, column=4)
        self._grid.setColumnStretch(1, 4)
        self._grid.setColumnStretch(3, 3)
        self._grid.setColumnStretch(5, 2)

    def _add(self, field: QLineEdit, row: int, column: int, span: int = 1) -> None:
        label = labels.label(field.accessibleName())
        if column:
            label.setIndent(style.SMALL)
        field.textChanged.connect(self._restart_pause)
        self._grid.addWidget(label, row, column)
        self._grid.addWidget(field, row, column + 1, 1, span)

    def _restart_pause(self) -> None:
        self._pause.start()

    @property
    def capture(self) -> ChosenCapture:
        """What the fields hold."""
        definitions = Definitions(
            buffer=self.buffer.text(),
            before_buffer=self.before_buffer.text(),
            key_buffer=self.key_buffer.text(),
            file_number=self.file_number.number,
        )
        code_page = self.code_page.number
        return ChosenCapture(self.file.path, self.fdt.path, self.ddm.path, definitions, code_page)

    def show_capture(self, capture: Capture) -> None:
        """Fills the fields, and says so at once."""
        definitions = capture.definitions
        self.file.show_stored(capture.path)
        self.fdt.show_stored(definitions.fdt)
        self.ddm.show_stored(definitions.ddm)
        self.buffer.setText(definitions.buffer)
        self.buffer.setCursorPosition(0)
        self.before_buffer.setText(definitions.before_buffer)
        self.key_buffer.setText(definitions.key_buffer)
        self.file_number.set_number(definitions.file_number)
        self.code_page.set_number(capture.code_page)
        self._pause.stop()
        self.edited.emit()
