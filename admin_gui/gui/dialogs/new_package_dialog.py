"""The dialogs for a new package: one writes it, and one says what to do next."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import (
    QCheckBox,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from admin_gui.gui.app import calling, remembered
from admin_gui.gui.dialogs import host_files, prompts
from admin_gui.gui.widgets import inputs, labels, layouts, text
from admin_gui.model.entries import Kind
from admin_gui.model.registration import NewPackage
from admin_gui.sdk.errors import AdminError

_LAST_FOLDER_KEY = "newPackageFolder"
_EXAMPLE_NAMES = {Kind.TARGET: "Such as Search Index", Kind.SOURCE: "Such as Order Feed"}


class NewPackageDialog(prompts.Dialog):
    """Asks for a name and a place, and writes the package there."""

    def __init__(self, parent: QWidget, kind: Kind, environment_name: str | None) -> None:
        """It offers to register the package if there is an environment."""
        advice = f"Writes a small Python {kind} that works, with an icon and tests."
        super().__init__(parent, f"New {kind} package", "Create", advice)
        self.setMinimumWidth(560)
        self._kind = kind
        self.written: NewPackage | None = None
        self.is_to_be_registered = False

        self._name = self.add_line("Name")
        self._name.setPlaceholderText(_EXAMPLE_NAMES[kind])
        last_folder = remembered.value(_LAST_FOLDER_KEY, str(Path.home()))
        self._place = labels.named(QLineEdit(last_folder), "Create in")
        browse = inputs.button("Browse…", self._browse)
        self.fields.addRow("Create in", layouts.row(self._place, browse))
        self._register = QCheckBox(text.no_mnemonic(f"Register it in {environment_name}"))
        self._register.setChecked(environment_name is not None)
        self.fields.addRow("", self._register)
        self.fields.setRowVisible(self._register, environment_name is not None)
        self.act = self._write
        self._name.setFocus()

    def _browse(self) -> None:
        chosen = QFileDialog.getExistingDirectory(self, "Create the package in", self._place.text())
        if chosen:
            self._place.setText(chosen)

    def _write(self) -> None:
        name = self._name.text()
        parent = Path(self._place.text().strip()).expanduser()
        if not parent.is_absolute():
            raise AdminError("Enter the whole path of the folder to create it in.")
        self.written = calling.call_host(
            self,
            "Writing the package",
            lambda host: host.system.write_package(parent, name, self._kind),
        )
        self.is_to_be_registered = self._register.isChecked()
        remembered.set_value(_LAST_FOLDER_KEY, str(parent))


def show_next_steps(parent: QWidget, package: NewPackage, *, is_uploaded: bool) -> None:
    """Shows the commands that test a new package."""
    editing = f"Edit {package.code.name}: each save renews its open editors."
    if is_uploaded:
        editing = f"The server has a copy, so register {package.code.name} again after an edit."
    advice = f"{editing} These lines install the SDK and test it."
    dialog = prompts.Dialog(parent, f"{package.type_name} is ready", "", advice)
    commands = "\n".join(package.test_commands)
    view = inputs.text_view("Commands", commands)
    view.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
    view.setFixedHeight(view.fontMetrics().lineSpacing() * 6 + 8)
    dialog.body.addWidget(view)

    show_folder = partial(host_files.show_folder, dialog, package.type_name, package.folder)
    copy = inputs.button("Copy", lambda: QGuiApplication.clipboard().setText(f"{commands}\n"))
    open_folder = inputs.button("Open Folder", show_folder)
    for button in (copy, open_folder):
        dialog.buttons.addButton(button, QDialogButtonBox.ButtonRole.ActionRole)
    view.setFocus()
    dialog.setMinimumWidth(min(760, dialog.screen().availableSize().width()))
    dialog.ask()
