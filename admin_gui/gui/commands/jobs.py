"""Commands that import a go-etl job, and preview what a target would make."""

from __future__ import annotations

import threading
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QFormLayout, QScrollArea

from admin_gui.actions.go_etl import job_import
from admin_gui.actions.running import previewing
from admin_gui.gui.app import remembered
from admin_gui.gui.app.background import wait_for
from admin_gui.gui.commands import conditions
from admin_gui.gui.commands.authoring import shown_settings
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.theme import style
from admin_gui.gui.widgets import inputs, labels, layouts, notice_bar
from admin_gui.sdk.plurals import counted


@command("Import &go-etl Job…", when=[conditions.is_readable])
def import_job(context: CommandContext) -> None:
    setup, start = context.setup, str(remembered.value("jobFolder", str(Path.home())))
    kinds = "go-etl jobs (*.json);;All files (*)"
    chosen, _ = QFileDialog.getOpenFileName(
        context.parent, f"Import a go-etl job into {setup.name}", start, kinds
    )
    if not chosen:
        return
    path = Path(chosen)
    remembered.set_value("jobFolder", str(path.parent))
    imported = context.change(
        setup.folder, f"Importing {path.name}", lambda: job_import.import_job(setup, path)
    )
    context.tabs.edit(setup.folder, imported.names[0])
    added = f"Added {counted(len(imported.names), 'disabled target')}: {', '.join(imported.names)[:300]}."
    context.say(added)
    if imported.notes:
        advice = f"{added} Nothing was connected to or run."
        _show_notes(
            prompts.Dialog(context.parent, f"Imported {path.name}", "", advice), imported.notes
        )


def _show_notes(dialog: prompts.Dialog, notes: list[job_import.Note]) -> None:
    rows = QFormLayout(horizontalSpacing=style.LARGE, verticalSpacing=style.MEDIUM)
    rows.setContentsMargins(*[style.LARGE] * 4)
    for note in notes:
        where = labels.label(note.where, "muted")
        where.setAlignment(Qt.AlignmentFlag.AlignTop)
        rows.addRow(where, labels.label(note.what, wrap=True))
    area = labels.named(QScrollArea(widgetResizable=True), "Not carried over, or changed")
    area.setWidget(layouts.frame(rows))
    dialog.body.addWidget(labels.label(area.accessibleName(), "heading"))
    dialog.body.addWidget(area, 1)
    dialog.resize(
        dialog.screen().availableSize().boundedTo(QSize(720, min(560, 210 + 44 * len(notes))))
    )
    dialog.ask()


@command("Pre&view…", when=[conditions.has_preview])
def preview(context: CommandContext) -> None:
    setup, entry, settings, cancel = (
        context.setup,
        context.entry,
        shown_settings(context),
        threading.Event(),
    )
    title = f"Preview of {entry.name}"
    shown = wait_for(
        context.parent,
        f"Previewing {entry.name}",
        lambda: previewing.preview(setup.scanned(cancel), entry, settings, cancel),
        cancel,
    )
    advice = f"What it would make of the files of {', '.join(shown.sources)}. Nothing was written."
    dialog = prompts.Dialog(context.parent, title, "", advice)
    if shown.gaps:
        dialog.body.addWidget(gaps := notice_bar.NoticeBar())
        gaps.say("warning", f"Not all is shown. {' '.join(shown.gaps)}")
    view = inputs.text_view(title, shown.text)
    view.setLineWrapMode(view.LineWrapMode.NoWrap)
    view.setPlaceholderText("It would make nothing of them.")
    dialog.body.addWidget(view, 1)
    copy = inputs.button("Copy", lambda: QGuiApplication.clipboard().setText(shown.text))
    dialog.buttons.addButton(copy, dialog.buttons.ButtonRole.ActionRole)
    view.setFocus()
    dialog.resize(dialog.screen().availableSize().boundedTo(QSize(820, 620)))
    dialog.ask()
