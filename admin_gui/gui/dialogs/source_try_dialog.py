"""The dialog of Try for a source: its first events, each with its record."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QDialogButtonBox, QSplitter, QWidget

from admin_gui.gui.app.background import LatestJob
from admin_gui.gui.app.installing import install_button
from admin_gui.gui.app.trial_tips import values_tried
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.widgets import inputs, layouts
from admin_gui.gui.widgets.notice_bar import NoticeBar
from admin_gui.gui.widgets.row_table import ColumnSpec, RowTable
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.trials import FirstEvents, ShownEvent
from admin_gui.sdk.event_format import RECORD_OPERATIONS
from admin_gui.sdk.parameters import Stored
from admin_gui.service import Host, Request

_COLUMNS = [ColumnSpec("Event", least=9), ColumnSpec("Of", 40)]


class SourceTryDialog(prompts.Dialog):
    """Reads the beginning of a source as soon as it opens, since that changes nothing."""

    def __init__(
        self, parent: QWidget, view: EnvironmentView, name: str, settings: dict[str, Stored] | None
    ) -> None:
        """Without an editor's `settings`, the saved ones count."""
        values = values_tried(is_from_editor=settings is not None)
        advice = f"Reads the first events with {values}. The source does not move."
        super().__init__(parent, f"Try {name}", "", advice)
        self._folder = view.folder
        self._name = name
        self._settings = settings
        self._job = LatestJob(self.background)

        self.outcome = NoticeBar()
        self.listing: RowTable[ShownEvent] = RowTable("Events", _COLUMNS, _cells)
        self.listing.current_changed.connect(self._show_details)
        self.details = inputs.text_view("Details", role="page")
        splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        splitter.addWidget(self.listing)
        splitter.addWidget(self.details)
        splitter.setSizes([1000, 1000])
        column = layouts.column(self.outcome, splitter, margins=1, gap=0, grow=splitter)
        self.body.addWidget(layouts.bordered(column), 1)
        again = inputs.button("Read Again", self._read)
        self.buttons.addButton(again, QDialogButtonBox.ButtonRole.ActionRole)
        self.resize(960, 640)
        self._read()

    @property
    def is_busy(self) -> bool:
        """Tells whether the source is being read."""
        return self._job.is_running

    def done(self, result: int) -> None:
        """Ends the reading if it is under way, and closes."""
        self._job.cancel()
        super().done(result)

    def _read(self) -> None:
        def work(cancel: threading.Event) -> FirstEvents:
            service = Host(Request(cancel=cancel)).environment(self._folder)
            return service.trials.first_events(self._name, self._settings)

        self.listing.show_rows([])
        self.details.clear()
        self.outcome.say("waiting", "Reading…")
        self._job.run(work, self._show, lambda error: self.outcome.say("error", str(error)))

    def _show(self, found: FirstEvents) -> None:
        buttons = install_button(self, self._folder, found.libraries_to_install, self._read)
        printed = "\n\n".join(filter(None, [found.traceback, found.printed]))
        if printed:
            buttons["Details…"] = partial(prompts.show_text, self, f"Try {self._name}", printed)
        if found.reason:
            self.outcome.say("error", found.reason, buttons)
        else:
            self.outcome.say("good" if found.events else "info", found.summary, buttons)
        self.listing.show_rows(found.events)
        if found.events:
            self.listing.table.selectRow(_row_of_first_record(found.events))
            self.listing.setFocus()

    def _show_details(self) -> None:
        event = self.listing.current
        self.details.setPlainText(event.content if event else "")


def _row_of_first_record(events: Sequence[ShownEvent]) -> int:
    for row, event in enumerate(events):
        if event.operation in RECORD_OPERATIONS:
            return row
    return 0


def _cells(event: ShownEvent) -> list[str]:
    return [event.operation, event.subject]
