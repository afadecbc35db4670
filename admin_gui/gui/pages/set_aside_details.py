"""The lower half of the tab Set Aside: one item, with its record at fault."""

from __future__ import annotations

import threading
from collections.abc import Callable
from datetime import datetime

import msgspec
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QLayout, QStackedWidget

from admin_gui.gui.app import calling
from admin_gui.gui.app.background import Background, LatestJob, unless_unreachable
from admin_gui.gui.theme import style
from admin_gui.gui.widgets import inputs, labels, layouts, text
from admin_gui.gui.widgets.empty_view import EmptyView
from admin_gui.gui.widgets.record_tree import RecordTree
from admin_gui.model.connection import Unreachable
from admin_gui.model.hosts import HostPath, server_of
from admin_gui.model.set_aside import ItemKind, ItemState, RecordAtFault, SetAsideItem
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import RECORD_OPERATIONS, decode_line
from admin_gui.service import Host

_TYPING_PAUSE_MS = 300
_REASON_LENGTH = 300
_WITHOUT_LINES = {
    ItemState.CHOSEN: ("Not yet set aside", "Its source does that when it next comes to the line."),
    ItemState.DISCARDED: (
        "Its events are deleted",
        "The target stays marked until Verify Data passes, or you accept the difference.",
    ),
}
_SETTLED = ("It is settled", "Its events are no longer kept here.")


def when(item: SetAsideItem) -> str:
    """Words when an item was set aside."""
    return text.when(datetime.fromtimestamp(item.time).isoformat())


class ItemDetails(QFrame):
    """Shows why an item was set aside. An unreadable line is kept as the operator mends it."""

    def __init__(self, folder: HostPath, background: Background, buttons: QLayout) -> None:
        super().__init__()
        self.setProperty("role", "page")
        self._service = Host().environment(folder)
        self._background = background
        self._reading_job = LatestJob(background)
        self._item: SetAsideItem | None = None
        #: By item, the mended text. Only the window's thread writes it.
        self._typed: dict[int, str] = {}
        #: By item, the mended text that its host has got. Only `_send` writes it.
        self._sent: dict[int, str] = {}
        self._sending = threading.Lock()
        self._typing_pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self.heading = labels.ElidedLabel(bold=True)
        self.heading.give_way()
        self.reason = labels.label(wrap=True)
        self.reason.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.record = RecordTree()
        self.line = inputs.text_view("The line at fault")
        self.line.setTabChangesFocus(True)
        self.verdict = labels.ElidedLabel()
        self._empty = EmptyView()
        self._views = QStackedWidget()
        for view in (self._empty, self.record, self.line):
            self._views.addWidget(view)
        top = layouts.row(self.heading, buttons, grow=self.heading)
        parts = (top, self.reason, self._views, self.verdict)
        self.setLayout(layouts.column(*parts, margins=(style.LARGE, style.SMALL), grow=self._views))

        self.line.textChanged.connect(self._note_typing)
        self._typing_pause.timeout.connect(self._check_typed)

    @property
    def has_unsent_text(self) -> bool:
        """Whether something was typed that its host has not got."""
        return self._typed != self._sent

    def show_item(self, item: SetAsideItem) -> None:
        """Shows an item. What the operator is typing into the same one stays."""
        earlier = self._item
        self._item = item
        heading = f"Item {item.id}: set aside {when(item)} by {item.account}"
        if item.transactions:
            heading += f", transaction {', '.join(item.transactions)}"
        self.heading.set(heading)
        sentences = [text.shortened(each, _REASON_LENGTH) for each in (item.reason, item.note)]
        self.reason.setText("\n".join(filter(None, sentences)))
        if earlier and (earlier.id, earlier.state) == (item.id, item.state):
            if earlier.note != item.note and not self.line.isReadOnly():
                self._read(self._show_verdict_of)
            return
        self._show_no_record("", "")
        self._read(lambda record: self._show_record(item, record))

    def send_now(self) -> None:
        """Returns once all that has been typed is kept."""
        server = server_of(self._service.folder)
        calling.call_on(self, server, "Keeping the mended line", lambda host: self._send_unsent())

    def send_later(self) -> None:
        """Keeps all that has been typed, also if the tab closes meanwhile."""
        self._background.run(self._send_unsent, failed=unless_unreachable())

    def _read(self, show: Callable[[RecordAtFault], object]) -> None:
        assert self._item
        item_id = self._item.id
        self._reading_job.run(
            lambda cancel: self._record_as_typed(item_id),
            show,
            self._show_unreadable,
        )

    def _show_unreadable(self, error: Exception) -> None:
        is_being_mended = not self.line.isReadOnly()
        if not (is_being_mended and isinstance(error, Unreachable)):
            self._show_no_record("Its events cannot be read", str(error))

    def _record_as_typed(self, item_id: int) -> RecordAtFault:
        self._send_unsent()
        return self._service.set_aside.record_at_fault(item_id)

    def _show_no_record(self, title: str, advice: str) -> None:
        self.line.setReadOnly(True)
        self._empty.say(title, advice)
        self._views.setCurrentWidget(self._empty)
        self.verdict.hide()

    def _show_record(self, item: SetAsideItem, record: RecordAtFault) -> None:
        if not record.path:
            self._show_no_record(*_WITHOUT_LINES.get(item.state, _SETTLED))
            return
        if item.kind == ItemKind.TRANSACTION and not record.text:
            self._show_no_record("No one record is known to be at fault", f"See {record.path}")
            return
        if item.kind == ItemKind.TRANSACTION and self._show_as_tree(record):
            return
        self.line.setPlainText(record.text if record.mended is None else record.mended)
        self._views.setCurrentWidget(self.line)
        if record.is_cut:
            self.verdict.set(f"Only its beginning is shown. It lies in {record.path}", "", "muted")
            self.verdict.show()
        elif item.kind == ItemKind.UNREADABLE:
            self.line.setReadOnly(False)
            self._show_verdict_of(record)

    def _show_as_tree(self, record: RecordAtFault) -> bool:
        try:
            line = decode_line(record.text)
        except msgspec.DecodeError:
            return False
        if line.op not in RECORD_OPERATIONS:
            return False
        self.record.show_line(line)
        self._views.setCurrentWidget(self.record)
        return True

    def _show_verdict_of(self, record: RecordAtFault) -> None:
        if record.fault:
            self.verdict.set(f"Mend the line above. {record.fault}", "error", "error")
        else:
            self.verdict.set("It can be read now, and resent.", "good", "good")
        self.verdict.show()

    def _note_typing(self) -> None:
        if self._item and not self.line.isReadOnly():
            self._typed[self._item.id] = self.line.toPlainText()
            self._typing_pause.start()

    def _check_typed(self) -> None:
        if not self.line.isReadOnly():
            self._read(self._show_verdict_of)

    def _send_unsent(self) -> None:
        """Runs on other threads, one at a time, so that an older text never follows a newer."""
        with self._sending:
            for item_id, typed in self._typed.copy().items():
                if typed != self._sent.get(item_id):
                    self._send(item_id, typed)

    def _send(self, item_id: int, typed: str) -> None:
        self._sent.pop(item_id, None)  # after a cut, it is not known which text the host has
        try:
            self._service.set_aside.mend(item_id, typed.encode(errors="replace"))
        except Unreachable:
            raise
        except AdminError:
            self._sent[item_id] = typed  # it would only be refused again
            raise
        self._sent[item_id] = typed
