"""The fields at the top of Inspect, which name a capture and its definitions."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QFrame, QGridLayout, QLineEdit

from admin_gui.gui.dialogs.file_picker import FilePicker
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import labels
from admin_gui.sdk.inspection import Capture, Definitions

_FOLDER_KEY = "captureFolder"
_CAPTURES = FilePicker("All files (*)", _FOLDER_KEY)
_FDTS = FilePicker("All files (*);;FDTs (*.fdt *.FDT)", _FOLDER_KEY)
_DDMS = FilePicker("All files (*);;DDMs (*.NSD *.nsd)", _FOLDER_KEY)
#: The pause in typing after which the capture is read anew.
_PAUSE_MS = 400
_LONGEST_BUFFER = 2**20


class PathInput(QLineEdit):
    """Takes a file's path, typed or picked."""

    def __init__(self, title: str, picker: FilePicker, hint: str) -> None:
        super().__init__()
        labels.named(self, title, placeholderText=hint)
        self._title = title
        self._picker = picker
        browse = self.addAction(icons.icon("folder"), QLineEdit.ActionPosition.TrailingPosition)
        browse.setText(f"Choose the {title}…")
        browse.triggered.connect(self.pick)

    def pick(self) -> None:
        """Lets the user pick the file."""
        chosen = self._picker.to_open(self, f"Choose the {self._title}")
        if chosen:
            self.set_path(chosen)

    @property
    def path(self) -> Path | None:
        """The path that it holds."""
        typed = self.text().strip()
        return Path(typed) if typed else None

    def set_path(self, path: Path | None) -> None:
        """Shows a path, or nothing."""
        self.setText(str(path or ""))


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
    """Holds a `Capture`, and says so soon after each edit."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "header")
        self.file = PathInput("Capture", _CAPTURES, "A file of the replicator's messages")
        self.fdt = PathInput("FDT", _FDTS, "Lengths and formats")
        self.ddm = PathInput("DDM", _DDMS, "Long names, scale and dates")
        self.buffer = _buffer_input("Format buffer", "AA,AC,AE,AIC,AI1-5.")
        self.before_buffer = _buffer_input("Before buffer", "The same")
        self.key_buffer = _buffer_input("Key buffer", "None")
        self.file_number = _NumberInput("File number", "Every file")
        self.code_page = _NumberInput("Code page", "As sent")
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self.edited)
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
    def capture(self) -> Capture:
        """What the fields hold."""
        definitions = Definitions(
            fdt=self.fdt.path,
            ddm=self.ddm.path,
            buffer=self.buffer.text(),
            before_buffer=self.before_buffer.text(),
            key_buffer=self.key_buffer.text(),
            file_number=self.file_number.number,
        )
        return Capture(self.file.path, definitions, self.code_page.number)

    def show_capture(self, capture: Capture) -> None:
        """Fills the fields, and says so at once."""
        definitions = capture.definitions
        self.file.set_path(capture.path)
        self.fdt.set_path(definitions.fdt)
        self.ddm.set_path(definitions.ddm)
        self.buffer.setText(definitions.buffer)
        self.buffer.setCursorPosition(0)
        self.before_buffer.setText(definitions.before_buffer)
        self.key_buffer.setText(definitions.key_buffer)
        self.file_number.set_number(definitions.file_number)
        self.code_page.set_number(capture.code_page)
        self._pause.stop()
        self.edited.emit()
