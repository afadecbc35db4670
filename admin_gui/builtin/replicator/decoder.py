"""Follows the sequence of the replicator's elements, and gives events."""

from __future__ import annotations

from collections.abc import Callable

from admin_gui.builtin.replicator.decoded import Decoded, Notice
from admin_gui.builtin.replicator.errors import BadData, LayoutNeeded, shown_bytes
from admin_gui.builtin.replicator.file_layouts import FileLayouts
from admin_gui.builtin.replicator.images.layout import ISN
from admin_gui.builtin.replicator.messages.elements import BadMessage, Element, Tag, elements_of
from admin_gui.builtin.replicator.messages.headers import (
    ImageKind,
    RecordHeader,
    TransactionStart,
)
from admin_gui.builtin.replicator.record_events import RecordEvents
from admin_gui.builtin.replicator.state import DecoderState, OpenRecord, OpenTransaction
from admin_gui.builtin.replicator.statuses import (
    APPLICATION_MESSAGE,
    SESSION_CODES,
    NoticeLevel,
    StatusMessage,
)
from admin_gui.sdk.event_format import Line
from admin_gui.sdk.events import LOSS_COMMAND

_IMAGE_KINDS = {kind.value: kind for kind in ImageKind}
_AFTER_LOSS = "Set this aside to go on, and have the replicator send a new initial state."
_NAME_NEEDED = (
    'The file has no layout. Add a row to the source\'s "Layouts" (layouts) with its number and '
    "name, or one that skips it."
)


class MessageDecoder:
    """Decodes the messages of one source, in their order. What it cannot read, it refuses."""

    def __init__(self, layouts: FileLayouts, state: DecoderState | None = None) -> None:
        self.layouts = layouts
        self.state = state or DecoderState()
        #: Where the events go. The caller puts a new one here when it has taken them.
        self.decoded = Decoded()
        self._records = RecordEvents(layouts)
        #: Whether the source has stopped at the element at hand before.
        self._is_second_try = False
        self._handlers: dict[Tag, Callable[[Element], None]] = {
            Tag.HEADER: self._take_header,
            Tag.TRANSACTION: self._begin_transaction,
            Tag.RECORD: self._begin_record,
            Tag.IMAGE: self._take_image,
            Tag.CONTINUATION: self._continue_transaction,
            Tag.END: self._end_transaction,
            Tag.STATUS: self._take_status,
            Tag.REQUEST: lambda element: None,
            Tag.EXTRACT: self._begin_extract,
            Tag.FIELD_TABLE: layouts.take_table,
        }

    def take(
        self, message: bytes, index: int = 0, *, is_whole: bool = True, end: int | None = None
    ) -> None:
        """Decodes a message, or its elements before the position `end`."""
        stopped_at = -1
        if self.state.stop and self.state.stop.is_in(message):
            stopped_at = self.state.stop.position
        # If others come first, the stream is being read anew, and no part may be left out.
        self.state.stop = None
        try:
            for element in elements_of(message, self.state.order, is_whole=is_whole):
                if element.position == end:
                    return
                if element.position >= stopped_at:
                    self._is_second_try = element.position == stopped_at
                    self.decoded.place = (index, element.position)
                    self._take_element(element)
        except BadMessage as error:
            if error.position == end:
                return
            self.decoded.place = (index, error.position)
            self._refuse(error, message[error.position :])
            # Its number may be unread, and the next message must not pass for a second loss.
            self.state.message_number = 0

    def _take_element(self, element: Element) -> None:
        try:
            self._handlers[element.tag](element)
        except BadData as error:
            self._refuse(error, element.content)

    def _refuse(self, error: BadData, data: bytes) -> None:
        transaction = self.state.transaction
        self.decoded.refuse(error, data, transaction.tx if transaction else None)

    def _warn(self, text: str) -> None:
        self.decoded.notices.append(Notice(NoticeLevel.WARNING, text))

    # Messages

    def _take_header(self, element: Element) -> None:
        state = self.state
        number = element.number(16, 4)
        sender = element.number(28, 4)
        if sender == state.sender and 0 < state.message_number < number - 1:
            self._refuse_gap(element, number)
        state.order = element.order
        state.sender = sender
        state.message_number = number

    def _refuse_gap(self, header: Element, number: int) -> None:
        if not self._is_second_try:
            self.decoded.add(Line("command", command=LOSS_COMMAND))
        error = BadData(
            f"The replicator's message {number:,} follows its message "
            f"{self.state.message_number:,}, so the changes in those between are lost. "
            f"{_AFTER_LOSS}"
        )
        self.decoded.refuse(error, header.content, None)

    def _begin_extract(self, element: Element) -> None:
        self.state.order = None

    def _take_status(self, element: Element) -> None:
        status = StatusMessage.of(element)
        reaction = status.reaction
        if status.code in SESSION_CODES:
            self.state.message_number = 0
        files = self.layouts.of_status(status.dbid, status.fnr, status.subscription)
        names = [file.name for file in files if not file.is_skipped]
        if not names:
            return
        text = status.sentence(", ".join(names))
        if reaction.clears_file and not any(names):
            raise LayoutNeeded(f"{text} {_NAME_NEEDED}")
        if reaction.command and not (reaction.level is NoticeLevel.STOP and self._is_second_try):
            for name in names:
                self.decoded.add(_command(element, status, name or None))
        if reaction.level is NoticeLevel.STOP:
            error = BadData(f"{text} {_AFTER_LOSS}")
            self.decoded.refuse(error, element.content, None, {"file": names[0] or None})
        elif reaction.level is not NoticeLevel.NONE:
            self.decoded.notices.append(Notice(reaction.level, text))

    # Transactions

    def _begin_transaction(self, element: Element) -> None:
        start = TransactionStart.of(element)
        tx = str(start.number)
        earlier = self.state.transaction
        if earlier and earlier.lacks_only_its_end:
            # ADARPE's output has no ends, and need not begin with the URBU that would say so.
            self._commit(earlier)
            self.state.order = None
        elif earlier:
            self._abandon(earlier)
            tx += f".{self.state.cut_off}"
        self.state.transaction = OpenTransaction(tx, start)

    def _abandon(self, transaction: OpenTransaction) -> None:
        self._warn(
            f"The replicator's transaction {transaction.tx} was cut off by the start of another, "
            "and is dropped. The replicator is expected to send it again."
        )
        self.decoded.abandon(transaction.tx)
        self.state.cut_off += 1
        self.state.transaction = None

    def _continue_transaction(self, element: Element) -> None:
        if self._is_of_open_transaction(element):
            return
        if self.state.transaction:
            self._abandon(self.state.transaction)
        raise self._missing_start(element, str(element.number(16, 4)))

    def _is_of_open_transaction(self, element: Element) -> bool:
        transaction = self.state.transaction
        if transaction is None:
            return False
        start = transaction.start
        named = (element.text(8, 8), element.number(16, 4))
        return start is None or named == (start.subscription, start.number)

    def _missing_start(self, element: Element, tx: str) -> BadData:
        """Returns the error, and has the rest of the transaction passed over."""
        self.state.transaction = OpenTransaction(tx, None)
        return BadData(
            f"A {element.tag} goes on with a transaction whose start has not come, so its records "
            f"cannot be read. Its bytes: {shown_bytes(element.content)}."
        )

    def _end_transaction(self, element: Element) -> None:
        transaction = self.state.transaction
        if transaction is None:
            if self.state.order is None:
                return  # its last record has ended it
            raise BadData(f"The transaction {element.number(16, 4)} ends, but has not begun.")
        self._refuse_unfinished_record(transaction)
        start = transaction.start
        if not self._is_of_open_transaction(element):
            fault = f"The transaction {element.number(16, 4)} ends, but {transaction.tx} is open."
            self._refuse(BadData(fault), element.content)
        elif start and start.records not in (0, transaction.records_seen):
            fault = (
                f"The transaction {transaction.tx} announces {start.records:,} records, "
                f"and ends after {transaction.records_seen:,}."
            )
            self._refuse(BadData(fault), element.content)
        self._commit(transaction)

    def _commit(self, transaction: OpenTransaction) -> None:
        self.decoded.commit(transaction.tx)
        self.state.transaction = None

    # Records

    def _begin_record(self, element: Element) -> None:
        transaction = self.state.transaction
        if transaction is None:
            raise self._missing_start(element, "unknown")
        start = transaction.start
        if start is None:
            return
        self._refuse_unfinished_record(transaction)
        header = RecordHeader.of(element)
        file = self.layouts.of(start.dbid, header.fnr, start.subscription)
        record = OpenRecord(header, is_passed_over=file.is_skipped)
        transaction.record = record
        transaction.records_seen += 1
        if header.response and not file.is_skipped:
            error = BadData(
                f"The replicator could not send it: response code {header.response}, "
                f"subcode {element.number(32, 4)}. Its bytes: {shown_bytes(element.content)}."
            )
            self._refuse_record(transaction, record, error)
        if not header.images:
            self._end_record(transaction, record)

    def _take_image(self, element: Element) -> None:
        transaction = self.state.transaction
        if transaction is None:
            raise self._missing_start(element, "unknown")
        if transaction.start is None:
            return
        record = transaction.record
        if record is None:
            raise BadData(f"An image follows no record. Its bytes: {shown_bytes(element.content)}.")
        record.images_seen += 1
        if not record.is_passed_over:
            try:
                _keep_image(record, element)
            except BadData as error:
                self._refuse_record(transaction, record, error)
        if record.images_seen == record.header.images:
            self._end_record(transaction, record)

    def _end_record(self, transaction: OpenTransaction, record: OpenRecord) -> None:
        start = transaction.start
        assert start
        transaction.record = None
        if not record.is_passed_over:
            try:
                self._records.add(record, transaction.tx, start, self.decoded)
            except BadData as error:
                self._refuse_record(transaction, record, error)
        # Without headers there is no URBE either.
        if self.state.order is None and transaction.records_seen == start.records:
            self._commit(transaction)

    def _refuse_unfinished_record(self, transaction: OpenTransaction) -> None:
        record = transaction.record
        transaction.record = None
        if record and not record.is_passed_over:
            fault = f"It announces {record.header.images} images, and has {record.images_seen}."
            self._refuse_record(transaction, record, BadData(fault))

    def _refuse_record(
        self, transaction: OpenTransaction, record: OpenRecord, error: BadData
    ) -> None:
        start = transaction.start
        assert start
        header = record.header
        record.is_passed_over = True
        name = self.layouts.of(start.dbid, header.fnr, start.subscription).name
        file = f"file {header.fnr} of database {start.dbid}"
        if name:
            file = f"{name} ({file})"
        located = type(error)(f"ISN {header.isn} of {file}. {error}")
        key = {ISN: header.isn}
        about = {"file": name or None, "dbid": start.dbid, "fnr": header.fnr, "data": key}
        self.decoded.refuse(located, b"".join(record.images.values()), transaction.tx, about)


def _keep_image(record: OpenRecord, element: Element) -> None:
    letter = element.text(20, 1)
    kind = _IMAGE_KINDS.get(letter)
    if kind is None or kind in record.images:
        raise BadData(
            f"An image of the kind {letter!r} is unknown, or comes twice. "
            f"Its bytes: {shown_bytes(element.content)}."
        )
    record.images[kind] = element.data()


def _command(element: Element, status: StatusMessage, file_name: str | None) -> Line:
    line = Line("command", command=status.reaction.command, state=status.code)
    line.subscription = status.subscription or None
    line.time = element.time(24)
    if status.fnr:
        line.file = file_name
        line.dbid = status.dbid
        line.fnr = status.fnr
    if status.code == APPLICATION_MESSAGE:
        line.value = element.data().decode(element.codec).rstrip(" \0")
    return line
