"""The dialog that lists what a server offers for a parameter, such as its tables."""

from __future__ import annotations

import threading

from PySide6.QtWidgets import QWidget

from admin_gui.gui.app.background import LatestJob
from admin_gui.gui.app.installing import install_button
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.widgets import inputs
from admin_gui.gui.widgets.notice_bar import NoticeBar
from admin_gui.gui.widgets.row_table import ColumnSpec, RowTable
from admin_gui.model.choices import OfferedValues
from admin_gui.model.entry_draft import EntryDraft
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host, Request


def choose_value(parent: QWidget, draft: EntryDraft, key: str, title: str) -> str | None:
    """Lets the user pick one of the values that are offered for a key. Returns None if none is."""
    dialog = ChoicesDialog(parent, draft, key, title)
    dialog.ask()
    return dialog.chosen


class ChoicesDialog(prompts.Dialog):
    """Asks the source or target with the values in its editor, and lists its answer."""

    def __init__(self, parent: QWidget, draft: EntryDraft, key: str, title: str) -> None:
        advice = (
            f"The server is asked with the editor's values for {draft.entry.name}, saved or not."
        )
        super().__init__(parent, f"Choose {title}", "Choose", advice)
        self.chosen: str | None = None
        self._draft = draft
        self._key = key
        self._values: list[str] = []
        self._job = LatestJob(self.background)

        self.notice = NoticeBar()
        self._search = inputs.search_box("Search")
        self.listing: RowTable[str] = RowTable(title, [ColumnSpec(title)], lambda value: [value])
        self.listing.table.horizontalHeader().hide()
        self.body.addWidget(self.notice)
        self.body.addWidget(self._search)
        self.body.addWidget(self.listing, 1)
        self._search.textChanged.connect(self._show_matches)
        self.listing.activated.connect(lambda: self.accept())
        inputs.on_key(self._search, "Down", self.listing.table.setFocus)
        self.act = self._take_current
        self._search.setFocus()
        self.resize(520, 480)
        self._ask_server()

    @property
    def is_busy(self) -> bool:
        """Tells whether the answer is still to come."""
        return self._job.is_running

    def done(self, result: int) -> None:
        """Ends the question if it is under way, and closes."""
        self._job.cancel()
        super().done(result)

    def _ask_server(self) -> None:
        folder = self._draft.view.folder
        name = self._draft.entry.name
        settings = self._draft.settings()
        key = self._key

        def work(cancel: threading.Event) -> OfferedValues:
            service = Host(Request(cancel=cancel)).environment(folder)
            return service.trials.choices(name, key, settings)

        self.notice.say("waiting", "Asking the server…")
        self._job.run(work, self._show_offer, self._show_failure)

    def _show_offer(self, offer: OfferedValues) -> None:
        self._values = offer.values
        if offer.libraries_to_install:
            folder = self._draft.view.folder
            buttons = install_button(self, folder, offer.libraries_to_install, self._ask_again)
            self.notice.say("warning", offer.remark, buttons)
        elif offer.remark:
            self.notice.say("info", offer.remark)
        elif not offer.values:
            self.notice.say("info", "The server has none. You can still type a name in the editor.")
        else:
            self.notice.hide()
        self._show_matches()

    def _ask_again(self) -> None:
        self._search.setFocus()
        self._ask_server()

    def _show_failure(self, error: Exception) -> None:
        self.notice.say("error", str(error), {"Try Again": self._ask_server})

    def _show_matches(self) -> None:
        wanted = self._search.text().strip().casefold()
        matches = [value for value in self._values if wanted in value.casefold()]
        self.listing.show_rows(matches)
        if matches:
            self.listing.table.selectRow(0)

    def _take_current(self) -> None:
        if self.listing.current is None:
            raise AdminError("Nothing is selected.")
        self.chosen = self.listing.current
