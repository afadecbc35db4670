"""The commands that import a go-etl job, and preview what a target would make."""

from __future__ import annotations

import threading

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import (
    QDialogButtonBox,
    QFormLayout,
    QPlainTextEdit,
    QScrollArea,
    QWidget,
)

from admin_gui.gui.app.installing import install_libraries
from admin_gui.gui.app.trial_tips import PREVIEW_TIP
from admin_gui.gui.commands import conditions
from admin_gui.gui.commands.authoring import shown_settings
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.dialogs.file_picker import FilePicker
from admin_gui.gui.theme import style
from admin_gui.gui.widgets import inputs, labels, layouts, notice_bar, text
from admin_gui.model.imported_job import ImportNote
from admin_gui.model.trials import Preview
from admin_gui.sdk.plurals import counted

_JOBS = FilePicker("go-etl jobs (*.json);;All files (*)", "jobFolder")


@command("Import &go-etl Job…", when=[conditions.is_readable])
def import_job(context: CommandContext) -> None:
    """Imports a job that the user picks, opens its first target, and lists what was left out."""
    folder = context.folder
    path = _JOBS.to_open(context.parent, f"Import a go-etl job into {context.view.name}")
    if path is None:
        return
    doing = f"Importing {path.name}"
    imported = context.call_with_files(folder, doing, lambda files: files.import_job(path))
    context.tabs.edit(folder, imported.names[0])
    names = text.shortened(", ".join(imported.names), 300)
    summary = f"Added {counted(len(imported.names), 'disabled target')}: {names}."
    context.say(summary)
    if imported.notes:
        advice = f"{summary} Nothing was connected to or run."
        dialog = prompts.Dialog(context.parent, f"Imported {path.name}", "", advice)
        _show_notes(dialog, imported.notes)


def _show_notes(dialog: prompts.Dialog, notes: list[ImportNote]) -> None:
    rows = QFormLayout(horizontalSpacing=style.LARGE, verticalSpacing=style.MEDIUM)
    rows.setContentsMargins(style.LARGE, style.LARGE, style.LARGE, style.LARGE)
    for note in notes:
        where = labels.label(note.where, "muted")
        where.setAlignment(Qt.AlignmentFlag.AlignTop)
        rows.addRow(where, labels.label(note.what, wrap=True))
    heading = "Not carried over, or changed"
    area = labels.named(QScrollArea(widgetResizable=True), heading)
    area.setWidget(layouts.frame(rows))
    dialog.body.addWidget(labels.label(heading, "heading"))
    dialog.body.addWidget(area, 1)
    height = min(560, 210 + 44 * len(notes))
    dialog.resize(720, height)
    dialog.ask()


@command("Pre&view…", when=[conditions.has_preview], tip=PREVIEW_TIP)
def preview(context: CommandContext) -> None:
    """Shows what the selected target would make of its sources' files."""
    name = context.entry.name
    settings = shown_settings(context)
    result = context.call(
        context.folder,
        f"Previewing {name}",
        lambda service: service.trials.preview(name, settings),
        threading.Event(),
    )
    libraries = result.libraries_to_install
    if not libraries:
        _show_preview(context.parent, f"Preview of {name}", result)
    elif install_libraries(context.workspace, context.parent, context.folder, libraries):
        preview.run(context)


def _show_preview(parent: QWidget, title: str, result: Preview) -> None:
    advice = f"What it would make of the files of {', '.join(result.sources)}. Nothing was written."
    dialog = prompts.Dialog(parent, title, "", advice)
    warnings = list(result.name_faults)
    if result.gaps:
        warnings.append(f"Not all is shown. {' '.join(result.gaps)}")
    for warning in warnings:
        bar = notice_bar.NoticeBar()
        dialog.body.addWidget(bar)
        bar.say("warning", warning)

    view = inputs.text_view(title, result.text)
    view.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
    view.setPlaceholderText("It would make nothing of them.")
    dialog.body.addWidget(view, 1)
    copy = inputs.button("Copy", lambda: QGuiApplication.clipboard().setText(result.text))
    dialog.buttons.addButton(copy, QDialogButtonBox.ButtonRole.ActionRole)
    view.setFocus()
    dialog.resize(820, 620)
    dialog.ask()
