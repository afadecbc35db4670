"""A source's process. Its main thread reads, and a `JournalWriter` stores what has been read."""

from __future__ import annotations

import copy
import time
from collections.abc import Callable
from typing import Any

from admin_gui.adapter.journal import shared_counters, writing
from admin_gui.adapter.journal.members import Doubt, Fact
from admin_gui.adapter.journal.reading import EXCERPT_BYTES
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.store import Journal, NoRoom
from admin_gui.adapter.records import breaks
from admin_gui.adapter.set_aside import items
from admin_gui.adapter.set_aside.withholding import PassedMessage, digest_of
from admin_gui.adapter.workers import messages
from admin_gui.adapter.workers.journal_writer import JournalWriter
from admin_gui.adapter.workers.messages import FailureDetails, Order, SourceJob, WorkerReport
from admin_gui.adapter.workers.source_context import SourceContext
from admin_gui.adapter.workers.source_names import SourceNames
from admin_gui.adapter.workers.worker_base import WorkerBase, log
from admin_gui.model.records import BreakReason
from admin_gui.model.startup import Startup
from admin_gui.packages.process.channel import Channel
from admin_gui.process_tuning import tune_source_process
from admin_gui.sdk.errors import InvalidValue, PositionNeeded
from admin_gui.sdk.event_format import FileSchemas, decode_line
from admin_gui.sdk.intake import Intake, SettingMissing, Unreadable, as_message
from admin_gui.sdk.plurals import counted
from admin_gui.sdk.reader import AbstractReader, Messages, Resume

PROTOCOL = messages.SOURCE_WORKER
#: A source that never calls `context.wait` counts as idle after so many seconds of nothing.
QUIET_SECONDS = 2.0
_PROGRESS_SECONDS = 0.25
_HOW_TO_CHOOSE = "Choose where it starts."


def work(job: SourceJob, channel: Channel[Order, WorkerReport]) -> None:
    """Reads a source into the journal, until it ends, fails or is stopped."""
    tune_source_process()
    try:
        with (
            Journal(job.launch.folder) as journal,
            shared_counters.mapped(journal.counters_path(job.member)) as counters,
        ):
            counters[Slot.IS_READING] = True
            try:
                _SourceWorker(job, channel, journal, counters).run()
            finally:
                counters[Slot.IS_READING] = False
    except NoRoom as error:
        channel.send(messages.DiskFull(str(error)))


class _SourceWorker(WorkerBase):
    def __init__(
        self,
        job: SourceJob,
        channel: Channel[Order, WorkerReport],
        journal: Journal,
        counters: memoryview,
    ) -> None:
        super().__init__(job.launch, channel)
        self._journal = journal
        self._source = job.member
        self._counters = counters
        self._writer = JournalWriter(
            journal, job.member, counters, job.journal_limit, self.send, self.has_news
        )
        self._names = SourceNames(journal, job.member)
        self._intake = Intake(
            FileSchemas(),
            job.takes_values_as_written,
            job.finer_times,
            lambda text: self.hosted.warn(text),  # it is hosted only later
            self._names.has_only_known_fields,
        )
        #: The offset after what has been handed to the writer.
        self._offset = self._writer.safe_offset
        self._acknowledged_offset = self._writer.safe_offset
        self._context = SourceContext(
            copy.deepcopy(self._offset),
            journal.notes(job.member),
            self._rest,
            self._writer.open_transactions,
        )
        self._context.until_idle = job.until_idle
        #: The messages of the read at hand that the operator has set aside.
        self._passed: list[PassedMessage] = []
        #: The open transactions, with their sizes, that the operator has chosen to drop.
        self._droppable: dict[str, int] = {}
        self._doubt = Doubt.PLACE
        self._reads = 0
        self._is_idle = False
        self._is_stopping = False

    def run(self) -> None:
        """Starts the source, reads it, and closes it."""
        if self._journal.fact(self._source, Fact.NEW_CLASS):
            self._refuse_new_type()
            return
        self._recall_creates()
        self._recall_answer()
        with self.started(self._context) as is_up:
            if not is_up:
                return
            self._note_whether_it_reads_again()
            self._writer.start()
            self.send(messages.Started(self.hosted.startup))
            self._guarded(self._read_all)
            self._guarded(self._settle)
            if not self._is_stopping and not self.has_failed:
                self._guarded(self._refuse_unfinished_end)
            self._writer.close()
        for error in (self._writer.error, self.hosted.error):
            if isinstance(error, NoRoom):
                raise error
        if not self._is_stopping and not self.has_failed:
            self.send(messages.Ended())

    def on_order(self, order: Order) -> None:
        """Passes a new size of the journal on at once, since the writer may be waiting for it."""
        if isinstance(order, messages.LimitJournal):
            self._writer.limit = order.size

    def explain_failure(self) -> None:
        """Notes what the operator is to be asked, if the source is in doubt."""
        if isinstance(self.hosted.error, PositionNeeded):
            self._journal.set_fact(self._source, Fact.DOUBT, self._doubt)
            self._journal.set_fact(self._source, Fact.ANSWER, None)
            if self._doubt is Doubt.PLACE:
                self.hosted.startup.reason = f"{self.hosted.error} {_HOW_TO_CHOOSE}"
            self.failure_details.needs_position = True
            self.give_up(str(self.hosted.error))
        super().explain_failure()

    def _refuse_new_type(self) -> None:
        """Fails before the new type is started, since that would get the former one's offset."""
        events = counted(sum(self._journal.open_transactions(self._source).values()), "event")
        reason = (
            f"Its type has changed before the commit of {events}. Change it back and start it "
            "again, or drop those events by choosing that it starts from now."
        )
        self._journal.set_fact(self._source, Fact.DOUBT, Doubt.OPEN_TRANSACTIONS)
        startup = Startup(
            self._source.kind, self._source.name, self.launch.type_name, reason=reason
        )
        self.send(messages.Failed(startup, FailureDetails(is_final=True, needs_position=True)))

    def _recall_creates(self) -> None:
        journal = self._journal
        committed = [decode_line(text) for text in journal.creates(self._source, journal.head)]
        held = self._writer.buffer.recall(committed, writing.open_lines(journal, self._source))
        self._writer.withholder.open_creates = held
        for create in committed + held:
            self._intake.schemas.declare(create)

    def _recall_answer(self) -> None:
        doubt, resume = self._journal.fact(self._source, Fact.ANSWER) or ("", "")
        if doubt == Doubt.PLACE:
            self._context.resume = Resume(resume)
            if resume == Resume.NOW:
                breaks.mark_broken(self._journal, self._source, BreakReason.SKIPPED)
        elif doubt == Doubt.OPEN_TRANSACTIONS:
            self._droppable = self._journal.open_transactions(self._source)
        self._journal.set_fact(self._source, Fact.DOUBT, None)

    def _note_whether_it_reads_again(self) -> None:
        reader = self.hosted.instance
        acknowledges = type(reader).acknowledge is not AbstractReader.acknowledge
        forgets = acknowledges and not reader.can_peek
        self._journal.set_fact(self._source, Fact.CANNOT_READ_AGAIN, forgets or None)

    def _guarded(self, step: Callable[[], None]) -> None:
        try:
            step()
        except BaseException as error:
            self.fail(error, "Reading")

    def _read_all(self) -> None:
        reader = self.hosted.instance
        context = self._context
        next_progress = 0.0
        while context.error is None:
            if self.has_news.is_set():
                self._attend()
            if self._is_stopping or reader.eof():
                break
            item = reader.read(context)
            now = time.monotonic()
            is_empty = isinstance(item, Messages) and not item.bodies
            if is_empty and not self._has_moved(item.offset_after(0)):
                item = None
                context.offset = self._offset
            # An offset that comes with an error and no event would pass over the error's cause.
            if item is not None or (context.error is None and self._has_moved(context.offset)):
                context.quiet_since = None
                self._take(item)
            elif context.quiet_since is None:
                context.quiet_since = now
            elif now - context.quiet_since > QUIET_SECONDS:
                self._rest(0.02)
            if now > next_progress:
                next_progress = now + _PROGRESS_SECONDS
                self._show_progress()
        self._show_progress()
        if context.error is not None:
            self.hosted.fail(str(context.error) or "The source set an error with no message.")

    def _has_moved(self, offset: Any) -> bool:
        """Tells whether there is something to store, even without an event."""
        if self._context.changed_notes or self._context.to_discard:
            return True
        return offset is not self._offset and offset != self._offset

    def _show_progress(self) -> None:
        done, total = self.hosted.instance.progress() or (0, 0)
        self._counters[Slot.DONE] = int(done)
        self._counters[Slot.TOTAL] = int(total)

    def _attend(self) -> None:
        """Takes the orders, and tells the source how far the journal has come."""
        if messages.Stop() in self.take_orders():
            self._is_stopping = True
            self._writer.is_stopping = True
        if self._writer.error:
            raise self._writer.error
        safe_offset = self._writer.safe_offset
        if safe_offset is not self._acknowledged_offset:
            self._acknowledged_offset = safe_offset
            self.hosted.instance.acknowledge(safe_offset)

    def _take(self, item: Any) -> None:
        """Hands over what one `read` has returned, as far as it can be understood."""
        if self._is_idle and item is not None:
            self._report_idle(False)
        self._reads += 1
        try:
            read = item if isinstance(item, Messages) else self._as_messages(item)
        except InvalidValue as error:
            self.give_up(f"Event {self._reads}: {error}")
            return
        count = self._decode(read)
        if count or not read.bodies:
            self._offset = read.offset_after(count)
        if read is item:
            self._context.offset = self._offset
        self._hand_over()

    def _as_messages(self, item: Any) -> Messages:
        # A copy, since the source may change its offset in place while the journal is written.
        offset = copy.deepcopy(self._context.offset)
        bodies = [] if item is None else [as_message(item)]
        return Messages(bodies, lambda _: offset, lambda _: f"Event {self._reads}")

    def _decode(self, read: Messages) -> int:
        """Gives the messages to the intake. Returns how many of them the source is now past."""
        start = 0
        while start < len(read.bodies):
            try:
                self._intake.take(read.bodies[start:], _keys_from(read, start))
                break
            except SettingMissing as error:
                index = start + error.index
                self.give_up(f"{read.place_of(index)}: {error}")
                return index
            except Unreadable as error:
                index = start + error.index
                if not self._set_aside(read.bodies[index], f"{read.place_of(index)}: {error}"):
                    return index
                start = index + 1
        return len(read.bodies)

    def _set_aside(self, body: bytes, reason: str) -> bool:
        """Passes over an unreadable message if the operator has set it aside, or else gives up."""
        item = self._writer.withholder.chosen_item(body)
        if item is None:
            self.failure_details.event = body[:EXCERPT_BYTES].decode(errors="replace")
            self.failure_details.digest = digest_of(body)
            self.give_up(reason)
            return False
        self._passed.append(PassedMessage(len(self._intake.lines), item, body))
        path = items.path_of(self._journal, item)
        log.warning("Set aside in %s, as the operator asked: %s", path, reason)
        return True

    def _hand_over(self) -> None:
        texts = self._intake.lines
        lines = self._intake.decoded
        self._intake.lines = []
        self._intake.decoded = []
        context = self._context
        self._names.learn(lines, may_have_new_fields=self._intake.may_have_new_fields)
        self._intake.may_have_new_fields = False
        for tx in context.to_discard:
            log.warning("Dropped, as no commit will come: tx %s.", tx)
        self._writer.add(
            texts, lines, self._offset, context.changed_notes, context.to_discard, self._passed
        )
        self._passed = []
        context.changed_notes = {}
        context.to_discard = set()
        self._wait_for_writer(self._writer.has_room)

    def _wait_for_writer(self, condition: Callable[[], bool]) -> None:
        while not condition() and not self._writer.wait_for(condition, 0.5):
            self._attend()
            self._show_progress()
            self.hosted.instance.keep_alive()

    def _settle(self) -> None:
        """Waits until all that has been read is stored, and acknowledges it."""
        self._wait_for_writer(self._writer.has_written_all)
        self._attend()

    def _refuse_unfinished_end(self) -> None:
        """What has ended inside a transaction is not whole, and no target may be told it is."""
        opened = self._journal.open_transactions(self._source)
        if not opened:
            return
        if opened.items() <= self._droppable.items():
            for file in {line.file for line in writing.open_lines(self._journal, self._source)}:
                breaks.mark_broken(self._journal, self._source, BreakReason.DISCARDED, file)
            self._context.discard_open_transactions(opened)
            self._hand_over()
            self._settle()
            return
        self._doubt = Doubt.OPEN_TRANSACTIONS
        ids = ", ".join(list(opened)[:5])
        events = counted(sum(opened.values()), "event")
        raise PositionNeeded(
            f"It has ended before the commit of {events} (tx {ids}). "
            "Its input seems cut short. Complete that and start it again, "
            "or drop those events by choosing that it starts from now."
        )

    def _rest(self, seconds: float) -> None:
        if not self._is_idle and self._writer.has_written_all():
            self._show_progress()
            self._report_idle(True)
        self.has_news.wait(seconds)

    def _report_idle(self, is_idle: bool) -> None:
        self._is_idle = is_idle
        self._counters[Slot.IS_READING] = not is_idle
        self.send(messages.IdleChanged(is_idle))


def _keys_from(read: Messages, start: int) -> Callable[[int], bytes | None] | None:
    """Returns the `key_of` of the messages from an index on."""
    key_of = read.key_of
    if key_of is None:
        return None
    return lambda index: key_of(start + index)
