"""A source's process. Its main thread reads; another writes what has been read to the journal meanwhile."""

from __future__ import annotations

import copy
import hashlib
import json
import sys
import threading
import time
from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from admin_gui.adapter.journal import known_names, setting_aside, shared_counters, trimming, writing
from admin_gui.adapter.journal.reading import EXCERPT_BYTES
from admin_gui.adapter.journal.store import Doubt, Fact, Journal, Member, NoRoom
from admin_gui.adapter.journal.transaction_buffer import TransactionBuffer
from admin_gui.adapter.workers.worker_base import WorkerBase
from admin_gui.model.readings import OPERATIONS
from admin_gui.packages.process.channel import Channel, Message
from admin_gui.sdk.errors import AdminError, InvalidValue, PositionNeeded
from admin_gui.sdk.event_format import Files, Line, decode_line, decode_lines
from admin_gui.sdk.intake import Intake, SchemaMissing, Unreadable, as_message
from admin_gui.sdk.reader import Messages, ReadContext, Resume

#: Reading waits for the journal once this much is in memory.
BATCH_BYTES = 2 * 2**20
#: A source that never calls `context.wait` counts as idle after so many seconds of nothing but None.
QUIET_SECONDS = 2.0
_HOW_TO_CHOOSE = (
    "Choose how it goes on, in the Monitor or with: target-admin position DIR NAME oldest|now"
)


def work(job: Message, channel: Channel) -> None:
    # The writer needs the interpreter for moments only, between long calls into SQLite.
    sys.setswitchinterval(0.0003)
    reading = _Reading(job, channel)
    try:
        with Journal(reading.launch.folder) as journal:
            reading.run(journal, Member(*job["member"]))
    except NoRoom as error:
        channel.send({"fatal": str(error)})


class _Context(ReadContext):
    def __init__(self, offset: Any, notes: Mapping[str, Any], reading: _Reading) -> None:
        super().__init__(offset, notes)
        self._reading = reading
        #: What the reader has said since its events were last handed over: notes as JSON, and transactions to drop.
        self.changed_notes: dict[str, str | None] = {}
        self.to_discard: set[str] = set()

    def wait(self, seconds: float) -> None:
        self._reading.rest(seconds)

    def busy(self) -> None:
        self._reading.quiet_since = 0.0

    def set_note(self, key: str, value: Any) -> None:
        try:
            self.changed_notes[key] = None if value is None else json.dumps(value)
        except (TypeError, ValueError) as error:
            raise AdminError(f"The source has set a note that JSON cannot hold: {error}.") from None
        super().set_note(key, value)

    def open_transactions(self) -> set[str]:
        return self._reading.open_transactions() - self.to_discard

    def discard_open_transactions(self, ids: Collection[str] | None = None) -> None:
        opened = self.open_transactions()
        self.to_discard |= opened if ids is None else opened.intersection(ids)


class _Reading(WorkerBase):
    def on_order(self, order: Message) -> None:
        if order["do"] == "limit":
            self.job["limit"] = order["bytes"]

    def open_transactions(self) -> set[str]:
        with self._changed:
            return self._assembly.open_transactions()

    def _recall(self) -> None:
        """Takes in what earlier runs have left in the journal."""
        journal = self._journal
        source = self._source
        self._offset = self._safe = self._acknowledged = journal.offset(source)
        self._intake = Intake(Files(), self.job.get("takes_values_as_written", False))
        self._assembly = TransactionBuffer(journal.open_transactions(source))
        committed = list(map(decode_line, journal.creates(source, journal.head)))
        self._assembly.recall(committed, writing.open_lines(journal, source))
        held = [line for line in writing.open_lines(journal, source) if line.op == "create"]
        for create in committed + held:
            self._intake.files.declare(create)
        self._known = known_names.read(journal.folder, [source.name])
        if not self._known.files:
            self._learn_names_from_journal(committed)
        self._context = _Context(copy.deepcopy(self._offset), journal.notes(source), self)
        doubt, resume = journal.fact(source, Fact.ANSWER) or ("", "")
        self._context.resume = Resume(resume) if doubt == Doubt.PLACE else None
        self._may_drop_open_transactions = doubt == Doubt.OPEN_TRANSACTIONS
        journal.set_fact(source, Fact.DOUBT, None)

    def _learn_names_from_journal(self, creates: list[Line]) -> None:
        """For a journal that version 1 wrote."""
        self._known.sample(creates)
        block_id = 0
        while block := self._journal.block_after(block_id, self._source.id):
            block_id = block.id
            self._known.sample(decode_lines(block.data))
        if self._known.files:
            known_names.write(self._journal.folder, self._source.name, self._known)

    def run(self, journal: Journal, source: Member) -> None:
        self._journal, self._source = journal, source
        with shared_counters.mapped(journal.gauge_path(source)) as self._slots:
            self._slots[shared_counters.READING] = 1
            try:
                self._recall()
                self._live()
            finally:
                self._slots[shared_counters.READING] = 0

    def _live(self) -> None:
        self._changed = threading.Condition()
        self._is_writing = self._is_idle = self._is_stopping = self._is_closing = False
        self._write_error: BaseException | None = None
        self._to_skip = self.job["skip"]
        self._reads = 0
        self._doubt = Doubt.PLACE
        context = self._context
        with self.alive(context) as is_up:
            if is_up:
                self._guarded(self._journal.refuse_older_format)
            if not is_up or self.made.startup.reason:
                return
            trimming.note_limit(self._journal, self._source, self.job["limit"])
            self.send({"started": msgspec.to_builtins(self.made.startup)})
            writer = threading.Thread(target=self._write, name="journal", daemon=True)
            writer.start()
            self._guarded(self._read_all, context)
            self._guarded(self._settle)
            if not (self._is_stopping or self.made.startup.reason):
                self._guarded(self._refuse_unfinished_end)
            with self._changed:
                self._is_closing = True
                self._changed.notify_all()
            writer.join()
        if isinstance(self._write_error, NoRoom):
            raise self._write_error
        if not (self._is_stopping or self.made.startup.reason):
            self.send({"ended": True})

    def _refuse_unfinished_end(self) -> None:
        """What has ended inside a transaction has not been read whole, and no target may be told so."""
        opened = self._journal.open_transactions(self._source)
        if opened and self._may_drop_open_transactions:
            self._context.discard_open_transactions()
            self._hand_over()
            self._settle()
        elif opened:
            self._doubt = Doubt.OPEN_TRANSACTIONS
            names = ", ".join(list(opened)[:5])
            raise PositionNeeded(
                f"It has ended before the commit of {sum(opened.values()):,} events (tx {names}). "
                "Its input seems cut short. Complete that and start it again, "
                "or drop those events with: target-admin position DIR NAME now"
            )

    def explain_failure(self) -> None:
        super().explain_failure()
        if isinstance(self.made.error, PositionNeeded):
            self._journal.set_fact(self._source, Fact.DOUBT, self._doubt)
            self._journal.set_fact(self._source, Fact.ANSWER, None)
            if self._doubt is Doubt.PLACE:
                self.made.startup.reason = f"{self.made.error} {_HOW_TO_CHOOSE}"
            self.give_up(self.made.error, needs_position=True)

    def _guarded(self, step: Any, *arguments: object) -> None:
        try:
            step(*arguments)
        except BaseException as error:
            self.fail(error, "Reading")

    def _read_all(self, context: _Context) -> None:
        reader = self.made.instance
        self.quiet_since = next_progress = 0.0
        while context.error is None:
            if self.has_news.is_set():
                self._attend()
            if self._is_stopping or reader.eof():
                break
            item = reader.read(context)
            now = time.monotonic()
            if (
                isinstance(item, Messages)
                and not item.bodies
                and not self._is_new(item.offset_after(0))
            ):
                item, context.offset = None, self._offset
            # An offset that comes with an error and no event would pass over what the error is about.
            if item is not None or (context.error is None and self._is_new(context.offset)):
                self.quiet_since = 0.0
                self._take(item, context)
            elif not self.quiet_since:
                self.quiet_since = now
            elif now - self.quiet_since > QUIET_SECONDS:
                self.rest(0.02)
            if now > next_progress:
                next_progress = now + 0.25
                self._show_progress()
        self._show_progress()
        if context.error is not None:
            self.made.fail(str(context.error) or "The source set an error with no message.")

    def _is_new(self, offset: Any) -> bool:
        if self._context.changed_notes or self._context.to_discard:
            return True
        return offset is not self._offset and offset != self._offset

    def _show_progress(self) -> None:
        self._slots[shared_counters.DONE], self._slots[shared_counters.TOTAL] = map(
            int, self.made.instance.progress() or (0, 0)
        )

    def _attend(self) -> None:
        self._is_stopping |= "stop" in list(self.orders())
        if self._write_error:
            raise self._write_error
        if (safe := self._safe) is not self._acknowledged:
            self._acknowledged = safe
            self.made.instance.acknowledge(safe)

    def _take(self, item: Any, context: ReadContext) -> None:
        if self._is_idle and item is not None:
            self._is_idle = False
            self._slots[shared_counters.READING] = 1
            self.send({"idle": False})
        self._reads += 1
        try:
            messages = (
                item if isinstance(item, Messages) else self._as_messages(item, context.offset)
            )
        except InvalidValue as error:
            self.give_up(AdminError(f"Event {self._reads}: {error}"))
            return
        start, count = 0, len(messages.bodies)
        while start < count:
            try:
                key_of = messages.key_of and (
                    lambda index, start=start: messages.key_of(start + index)
                )  # type: ignore[misc]
                self._intake.take(messages.bodies[start:], key_of)
                break
            except SchemaMissing as error:
                count = start + error.index
                self.give_up(AdminError(f"{messages.place_of(count)}: {error}"))
                break
            except Unreadable as error:
                start += error.index + 1
                if not self._set_aside(
                    messages.bodies[start - 1], f"{messages.place_of(start - 1)}: {error}"
                ):
                    count = start - 1
        if count or not messages.bodies:
            self._offset = messages.offset_after(count)
        if messages is item:
            context.offset = self._offset
        self._hand_over()

    def _as_messages(self, item: Any, offset: Any) -> Messages:
        # A copy, since the source may change its offset in place while the journal is written.
        kept = copy.deepcopy(offset)
        return Messages(
            [] if item is None else [as_message(item)],
            lambda _: kept,
            lambda _: f"Event {self._reads}",
        )

    def _set_aside(self, body: bytes, reason: str) -> bool:
        """Pass over an unreadable message if it is the one that the operator has set aside. Otherwise stop."""
        digest = hashlib.sha256(body).hexdigest()
        if digest != self._to_skip:
            self.give_up(
                AdminError(reason),
                event=body[:EXCERPT_BYTES].decode(errors="replace"),
                digest=digest,
            )
            return False
        self._to_skip = ""
        path = setting_aside.keep(self.launch.folder, self.launch.name, [body])
        self.log.warning("Set aside in %s, as the operator asked: %s", path, reason)
        self.send({"set_aside": str(path)})
        return True

    def _hand_over(self) -> None:
        lines, heads = self._intake.lines, self._intake.heads
        self._intake.lines, self._intake.heads = [], []
        context = self._context
        if self._known.sample(heads):
            self._write_names()
        with self._changed:
            for tx in context.to_discard:
                self.log.warning("Dropped, as no commit will come: tx %s.", tx)
                self._assembly.discard(tx)
            self._assembly.add(lines, heads, self._offset, context.changed_notes)
            self._changed.notify_all()
        context.changed_notes = {}
        context.to_discard = set()
        self._wait_for_journal(BATCH_BYTES)

    def _write_names(self) -> None:
        """Before the events that they come from, so that a target finds every name that it meets."""
        try:
            known_names.write(self._journal.folder, self._source.name, self._known)
        except AdminError as error:
            self._write_error = NoRoom(str(error))
            raise self._write_error from None

    def _wait_for_journal(self, size: int) -> None:
        """Until less than this is in memory; with 0, until all is written. Stop ends the wait on a full journal."""

        def has_room() -> bool:
            batch = self._assembly.batch
            return batch.size < size if size else batch.is_empty and not self._is_writing

        while not has_room():
            with self._changed:
                if (
                    self._changed.wait_for(lambda: has_room() or self._write_error, 0.5)
                    and not self._write_error
                ):
                    return
            self._attend()
            self.made.instance.keep_alive()

    def _settle(self) -> None:
        self._wait_for_journal(0)
        self._attend()

    def rest(self, seconds: float) -> None:
        if not self._is_idle and self._assembly.batch.is_empty and not self._is_writing:
            self._is_idle = True
            self._slots[shared_counters.READING] = 0
            self._show_progress()
            self.send({"idle": True})
        self.has_news.wait(seconds)

    def _write(self) -> None:
        try:
            while self._write_next():
                self.has_news.set()
        except BaseException as error:
            with self._changed:
                self._write_error = error
                self._changed.notify_all()
            self.has_news.set()

    def _write_next(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._is_closing or not self._assembly.batch.is_empty)
            if self._is_closing:
                return False
            batch, self._is_writing = self._assembly.take(), True
            self._changed.notify_all()
        self._wait_for_room()
        self.send({"head": writing.append(self._journal, self._source, batch)})
        for number, operation in enumerate(OPERATIONS):
            self._slots[shared_counters.COUNTS.start + number] += batch.counts[operation]
        with self._changed:
            self._safe, self._is_writing = batch.offset, False
            self._changed.notify_all()
        return True

    def _wait_for_room(self) -> None:
        """When stopping, what has been read goes in all the same: a source may not be able to read it again."""
        said = None
        while (
            holder := trimming.make_room(self._journal, self._source, self.job["limit"])
        ) is not None:
            if holder != said:
                self._slots[shared_counters.READING] = 0
                self.send({"paused": (said := holder)})
            if self._is_stopping or self._is_closing:
                break
            time.sleep(0.1)
        if said is not None:
            self._slots[shared_counters.READING] = 1
            self.send({"paused": None})
        trimming.note_limit(self._journal, self._source, self.job["limit"])
