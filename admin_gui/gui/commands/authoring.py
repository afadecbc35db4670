"""Commands for a target's author: a new package, and Try."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit

from admin_gui.actions.packages.scaffolding import Scaffold, command_line
from admin_gui.gui.app import remembered
from admin_gui.gui.app.background import wait_for
from admin_gui.gui.commands import conditions, packages
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.widgets import inputs, labels, layouts, text
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Stored


@command("New Target &Package…", icon="code")
def new_package(context: CommandContext) -> None:
    environment = context.workspace.current
    setup = environment.view if environment else None
    advice = "Writes a small Python target that works, with an icon and tests."
    dialog = prompts.Dialog(context.parent, "New target package", "Create", advice)
    dialog.setMinimumWidth(560)
    name = dialog.add_line("Name")
    name.setPlaceholderText("Such as Search Index")
    start = str(remembered.value("newPackageFolder", str(Path.home())))
    place = labels.named(QLineEdit(start), "Create in")

    def browse() -> None:
        if chosen := QFileDialog.getExistingDirectory(
            dialog, "Create the package in", place.text()
        ):
            place.setText(chosen)

    dialog.fields.addRow("Create in", layouts.row(place, inputs.button("Browse…", browse)))
    registers = QCheckBox(text.no_mnemonic(f"Register it in {setup.name if setup else ''}"))
    registers.setChecked(True)
    dialog.fields.addRow("", registers)
    dialog.fields.setRowVisible(registers, bool(setup))
    written: list[Scaffold] = []

    def create() -> None:
        if not (parent := Path(place.text().strip()).expanduser()).is_absolute():
            raise AdminError("Enter the whole path of the folder to create it in.")
        wait_for(dialog, "Writing the package", (scaffold := Scaffold(parent, name.text())).write)
        remembered.set_value("newPackageFolder", str(parent))
        written.append(scaffold)

    dialog.act = create
    name.setFocus()
    if dialog.ask():
        if setup and registers.isChecked():
            packages.register(context, setup.folder, catalog.package_at(written[0].code))
        _show_next_steps(context, written[0])


def _show_next_steps(context: CommandContext, scaffold: Scaffold) -> None:
    advice = f"Edit {scaffold.code.name}: each save renews its open editors. These lines install the SDK and test it."
    dialog = prompts.Dialog(context.parent, f"{scaffold.type_name} is ready", "", advice)
    lines = "\n".join([command_line("cd", str(scaffold.folder)), *scaffold.test_commands()])
    view = inputs.text_view("Commands", lines)
    view.setLineWrapMode(view.LineWrapMode.NoWrap)
    view.setFixedHeight(view.fontMetrics().lineSpacing() * 6 + 8)
    dialog.body.addWidget(view)
    for title, act in {
        "Copy": lambda: QGuiApplication.clipboard().setText(f"{lines}\n"),
        "Open Folder": lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(str(scaffold.folder))),
    }.items():
        dialog.buttons.addButton(inputs.button(title, act), dialog.buttons.ButtonRole.ActionRole)
    view.setFocus()
    dialog.setMinimumWidth(min(760, dialog.screen().availableSize().width()))
    dialog.ask()


def shown_settings(context: CommandContext) -> dict[str, Stored] | None:
    """The values in the selected target's editor, if that is open."""
    if (editor := context.tabs.editor_of(context.folder, context.node.name)) is None:
        return None
    editor.form.commit()
    return editor.draft.settings()


@command("Tr&y…", when=[conditions.is_target], key="Ctrl+Shift+T")
def try_events(context: CommandContext) -> None:
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.dialogs.try_dialog import TryDialog

    TryDialog(context.parent, context.setup, context.entry, shown_settings(context)).ask()
