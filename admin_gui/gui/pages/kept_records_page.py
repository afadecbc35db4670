"""The tab that lists the files of which the adapter keeps records, and the room that they take."""

from __future__ import annotations

from functools import partial

from PySide6.QtGui import QShowEvent

from admin_gui.gui.app.repeated_read import RepeatedRead
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.pages.completeness import completeness_cell, meaning
from admin_gui.gui.pages.page import Header, Page, PageKind
from admin_gui.gui.theme import icons
from admin_gui.gui.widgets import focus, inputs, layouts, text
from admin_gui.gui.widgets.headline import Headline
from admin_gui.gui.widgets.notice_bar import NoticeBar
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.model.hosts import HostPath
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.records import (
    WARNING_SHARE,
    Completeness,
    KeptFileSummary,
    KeptRecordsSummary,
)
from admin_gui.model.standard_settings import RECORDS_LIMIT
from admin_gui.sdk.plurals import counted
from admin_gui.service import Host

_COLUMNS = [
    ColumnSpec("File"),
    ColumnSpec("Source"),
    ColumnSpec("Subscription"),
    ColumnSpec("Origin"),
    ColumnSpec("Records", is_number=True),
    ColumnSpec("Size", is_number=True),
    ColumnSpec("State"),
    ColumnSpec("Meaning"),
]
_SUBSCRIPTION_COLUMN = 2
_ORIGIN_COLUMN = 3


class KeptRecordsPage(Page):
    """Says how much is kept, above each file's state and the way to make a broken one whole."""

    KIND = PageKind.KEPT_RECORDS

    def __init__(self, context: CommandContext, folder: HostPath) -> None:
        super().__init__(folder, None)
        self.title = "Kept Records"
        self.icon = icons.icon("records")
        self._context = context
        self._summary_read = RepeatedRead(
            self.background, partial(_read_summary, folder), self._show, self._show_error
        )
        limit_button = inputs.tool_button("Change the Limit", "settings", self._edit_limit)
        self.header = Header(limit_button)
        self.headline = Headline()
        self.headline.say("waiting", "muted", "Reading…", "")
        self.notice = NoticeBar()
        self.listing: RowTable[KeptFileSummary] = RowTable("Kept records", _COLUMNS, _cells)
        self.listing.current_changed.connect(self._show_way_on)
        parts = (self.header, self.headline, self.notice, self.listing)
        self.setLayout(layouts.column(*parts, gap=0, grow=self.listing))
        focus.pass_on(self, self.listing)
        self.buttons_needing_host = [limit_button, self.notice]
        context.activity.changed.connect(self._read)
        context.activity.counted.connect(self._read_soon)
        self.follow(context.workspace.environments[folder])

    def follow(self, environment: ListedEnvironment) -> None:
        """Shows the environment's name and colour as they are now."""
        subtitle = "The latest record for each key"
        self.header.set(environment, self.icon, self.title, subtitle)
        self.changed.emit()

    def showEvent(self, event: QShowEvent) -> None:
        """Catches up, since nothing is read while the tab is hidden."""
        self._read()

    def _read(self) -> None:
        if self.isVisible():
            self._summary_read.now()

    def _read_soon(self) -> None:
        if self.isVisible():
            self._summary_read.soon()

    def _show(self, summary: KeptRecordsSummary) -> None:
        files = summary.files
        self._show_headline(summary)
        advice = "Each file appears here once a source has sent records of it."
        self.listing.empty.say("No files yet", advice)
        self.listing.show_rows(files)
        table = self.listing.table
        table.setColumnHidden(_SUBSCRIPTION_COLUMN, not any(file.subscription for file in files))
        table.setColumnHidden(_ORIGIN_COLUMN, not any(file.origin for file in files))
        self._show_way_on()

    def _show_headline(self, summary: KeptRecordsSummary) -> None:
        if not summary.limit:
            detail = "No target can be loaded or verified. Raise the limit to keep them."
            self.headline.say("disabled", "muted", "No records are kept", detail)
            self.headline.show_share(None)
            return
        if not summary.files:
            detail = f"They may take up to {text.size(summary.limit)}."
            self.headline.say("records", "muted", "No records are kept yet", detail)
            self.headline.show_share(None)
            return
        records = counted(sum(file.records for file in summary.files), "record")
        title = f"{records} in {counted(len(summary.files), 'file')}"
        broken = sum(file.completeness == Completeness.BROKEN for file in summary.files)
        if broken:
            title += f", {broken:,} of them broken"
        share = summary.bytes / summary.limit
        detail = f"They take {text.size(summary.bytes)} of {text.size(summary.limit)}. "
        if share >= WARNING_SHARE:
            detail += "When the room is full, the largest file is given up."
        else:
            detail += "Targets are loaded and verified from them."
        if broken or share >= WARNING_SHARE:
            self.headline.say("warning", "warning", title, detail)
        else:
            self.headline.say("records", "accent", title, detail)
        self.headline.show_share(share)

    def _show_error(self, error: Exception) -> None:
        self.headline.say("error", "error", "The kept records cannot be read", str(error))
        self.headline.show_share(None)
        self.listing.empty.say("", "")
        self.listing.show_rows([])
        self.notice.hide()

    def _show_way_on(self) -> None:
        file = self._broken_file()
        if file is None:
            self.notice.hide()
        elif file.can_confirm:
            message = (
                f"{file.source} has sent an initial state of {file.name} since it broke. "
                "If that was complete, confirm it, and the file is whole."
            )
            buttons = {"Confirm Initial State…": partial(self._confirm, file)}
            self.notice.say("info", message, buttons)
        else:
            remedy = "It becomes whole with a refresh from its source, or a new initial state."
            self.notice.say("info", f"{file.name} is broken because {file.reason}. {remedy}")

    def _broken_file(self) -> KeptFileSummary | None:
        """Returns the selected file if it is broken, or else the one that is nearest to whole."""
        current = self.listing.current
        if current and current.completeness == Completeness.BROKEN:
            return current
        broken = [file for file in self.listing.rows if file.completeness == Completeness.BROKEN]
        return max(broken, key=lambda file: file.can_confirm, default=None)

    def _confirm(self, file: KeptFileSummary) -> None:
        name = f"{file.origin}:{file.name}" if file.origin else file.name
        with prompts.reporting(self, "Cannot confirm the initial state"):
            self._context.call(
                self.folder,
                f"Confirming {file.name}",
                lambda service: service.records.confirm_initial_state(file.source, name),
            )
            self._summary_read.now()

    def _edit_limit(self) -> None:
        with prompts.reporting(self, "Cannot open the settings"):
            self._context.tabs.edit(self.folder, "").form.focus_field(RECORDS_LIMIT.key)


def _read_summary(folder: HostPath) -> KeptRecordsSummary:
    return Host().environment(folder).records.kept_files()


def _cells(file: KeptFileSummary) -> list[Cell | str]:
    return [
        Cell(file.name, icons.icon("file")),
        file.source,
        file.subscription or "",
        file.origin or "",
        f"{file.records:,}",
        text.size(file.bytes),
        completeness_cell(file.completeness),
        Cell(meaning(file.completeness, file.reason or ""), colour="muted"),
    ]
