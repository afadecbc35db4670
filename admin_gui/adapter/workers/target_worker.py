"""A target's process: hands it the journal's events from its position on, and moves that once they are durable."""

from __future__ import annotations

import contextlib
import math
import time
from collections import defaultdict
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import msgspec

from admin_gui.adapter.journal import shared_counters, trimming
from admin_gui.adapter.journal.shared_counters import (
    BEAT,
    COUNTS,
    DURABLE_COUNTS,
    HANDED,
    POSITION,
    TRANSACTION,
    WAITING,
)
from admin_gui.adapter.journal.store import Block, Journal, Member
from admin_gui.adapter.workers import positions
from admin_gui.adapter.workers.admission import Admission, Verdict
from admin_gui.adapter.workers.selection import Choices
from admin_gui.adapter.workers.worker_base import WorkerBase
from admin_gui.model.readings import OPERATIONS
from admin_gui.packages.process.channel import Channel, Message
from admin_gui.sdk.errors import AdminError, Permanent
from admin_gui.sdk.event_format import Files, Line, decode_line, decode_lines, origin_of
from admin_gui.sdk.origins import may_be_same
from admin_gui.sdk.target import AbstractTarget

_COUNT_SLOTS = {operation: COUNTS.start + number for number, operation in enumerate(OPERATIONS)}
_KIND_OF_LINE = attrgetter("op", "file", "subscription", "origin", "dbid", "fnr")


class _Stopped(BaseException):
    pass


def work(job: Message, channel: Channel) -> None:
    delivery, target = _Delivery(job, channel), Member(*job["member"])
    with (
        Journal(delivery.launch.folder) as journal,
        shared_counters.mapped(journal.gauge_path(target)) as slots,
    ):
        delivery.run(journal, target, slots)


def _in_force(creates: list[Line]) -> list[Line]:
    """Returns the `create`s, in their order, that no later one of the same file and origin has replaced."""
    by_file: dict[str | None, list[Line]] = {}
    for create in creates:
        earlier = by_file.pop(create.file, [])
        others = [each for each in earlier if not may_be_same(origin_of(each), origin_of(create))]
        by_file[create.file] = [*others, create]
    return [create for of_file in by_file.values() for create in of_file]


class _Delivery(WorkerBase):
    def run(self, journal: Journal, member: Member, slots: memoryview) -> None:
        self._journal, self._member, self._slots = journal, member, slots
        #: For each source, the verdict on each kind of line.
        self._verdicts: dict[str, dict[object, Verdict]] = defaultdict(dict)
        self._files: dict[int, Files] = {}
        #: The call into the target that is under way, for a failure's message.
        self._call = "stored_position"
        #: Whether the target has been given anything in the current transaction.
        self._is_begun = False
        #: Events and bytes since the last flush, and when that must come at the latest.
        self._waiting = self._weighed = 0
        self._bytes = self._event_bytes = 0.0
        self._due = math.inf
        self._have_sources_ended = self._is_finishing = False
        slots[COUNTS] = slots[DURABLE_COUNTS]
        with (
            slots[COUNTS] as self._counts,
            slots[DURABLE_COUNTS] as self._durable_counts,
            self.alive() as is_up,
        ):
            try:
                if is_up:
                    self._target = self.made.instance
                    journal.refuse_older_format()
                    self._begin()
                    self._follow()
            except _Stopped:
                self.is_asked_to_stop = False  # `close` may take its time
            except positions.Untrusted as error:
                self.give_up(error, needs_position=True)
            except BaseException as error:
                self.send({"details": {"is_permanent": isinstance(error, Permanent)}})
                self.fail(error, self._call)

    def _option(self, name: str) -> Any:
        return getattr(self._target, name, getattr(AbstractTarget, name))

    def _begin(self) -> None:
        target, slots = self._target, self._slots
        self.send({"step": self._call})
        self._flush_call: Callable[[str], object] | None = getattr(target, "flush", None)
        self._batch_size = self._option("batch_size") or math.inf
        self._batch_timeout = (
            math.inf if self._batch_size == math.inf else 0.9 * float(self._option("batch_timeout"))
        )
        self._batch_bytes = self._option("batch_bytes")
        self._admission = Admission(
            self._journal, self._member, Choices(**self.job["selection"]), self._still_working
        )
        with contextlib.suppress(AttributeError):
            target.position_owner = positions.owner(self._journal, self._member)
            target.source_names = [source.name for source in self._journal.sources_of(self._member)]
            target.still_working = self._still_working
            target.retired_owners = positions.retired_owners(self._journal)
            target.confirmed_names = self._admission.selection.confirmed
            target.shares = lambda file_name: self._admission.selection.shares(file_name)
        stored_position = getattr(target, "stored_position", None)
        self._position = positions.resume(self._journal, self._member, slots, stored_position)
        with contextlib.suppress(AttributeError):
            target.starts_from_beginning = positions.is_beginning(
                self._journal, self._member, self._position
            )
        # After a batch has failed, smaller ones find the transaction that is to blame.
        self._narrow_until, self._narrow_size = self.job["narrow"]
        if stored_position and slots[shared_counters.FLUSHED] == shared_counters.OVERRULING:
            # A replay in one batch would store the overruled position again, and a crash leave it open which that is.
            self._narrow_until, self._narrow_size = self._position + 1, 1
        slots[HANDED], slots[TRANSACTION] = -1, self._position
        self.send(
            {
                "started": msgspec.to_builtins(self.made.startup),
                "call_limit": float(self._option("call_time_limit")),
            }
        )
        if not slots[shared_counters.GREETED]:
            self._greet()

    def _still_working(self) -> None:
        self._slots[BEAT] += 1
        if self.is_asked_to_stop:
            raise _Stopped

    def _greet(self) -> None:
        """A new target gets the `create`s from before its first event, and is told of events that are gone."""
        for source in self._journal.sources_of(self._member):
            for create in _in_force(
                list(map(decode_line, self._journal.creates(source, self._position)))
            ):
                self._hand_alone(create, source)
            if source.trimmed and self._position <= self._journal.oldest:
                self.log.warning(
                    "%s earlier events of %s are no longer in the journal.",
                    f"{source.trimmed:,}",
                    source.name,
                )
                self._hand_alone(Line("command", command="gap", value=str(source.trimmed)), source)
        self._flush()
        self._slots[shared_counters.GREETED] = 1

    def _hand_alone(self, line: Line, source: Member) -> None:
        """As a transaction of its own, whichever it was part of."""
        line.tx = None
        self._hand(line, self._files_of(source.id))
        self._commit(None)

    def _files_of(self, source_id: int) -> Files:
        if source_id not in self._files:
            source = next(each for each in self._journal.members("source") if each.id == source_id)
            files = self._files[source_id] = Files(source.name, source.key)
            for text in self._journal.creates(source, self._position):
                files.declare(decode_line(text))
        return self._files[source_id]

    def _follow(self) -> None:
        journal, member = self._journal, self._member
        block_id = journal.block_before(self._position)
        while True:
            # An order counts only if it came before the look that finds nothing.
            have_ended, is_finishing, head = (
                self._have_sources_ended,
                self._is_finishing,
                journal.head,
            )
            last_block = journal.last_block
            if block := journal.block_after(block_id, member.source):
                block_id = block.id
                self._deliver(block)
                continue
            block_id = max(
                block_id, last_block
            )  # other sources' blocks are not looked through again
            self._position = max(head, self._position)
            if have_ended or is_finishing or self._batch_size == math.inf or not self._waiting:
                self._flush()
            trimming.trim_after_delivery(journal)
            if have_ended:
                self._have_sources_ended = False
                self._beat("all_delivered")
                getattr(self._target, "all_delivered", bool)()
            if is_finishing:
                return
            self._rest(head)

    def _rest(self, head: int) -> None:
        self.send({"caught_up": head})
        self._slots[WAITING] = 1
        has_news = self.has_news.wait(
            max(0.0, self._due - time.monotonic()) if self._due < math.inf else None
        )
        self._slots[WAITING] = 0
        if has_news:
            self._attend()
        if time.monotonic() >= self._due:
            self._flush()

    def _attend(self) -> None:
        self._slots[BEAT] += 1
        orders = set(self.orders())
        self._have_sources_ended |= "sources_ended" in orders
        self._is_finishing |= "finish" in orders
        if orders & {"flush", "stop"}:
            self._flush()
        if "stop" in orders:
            raise _Stopped

    def _deliver(self, block: Block) -> None:
        lines, number, files = decode_lines(block.data), block.first, self._files_of(block.source)
        self._event_bytes = len(block.data) / len(lines)
        if number < self._position:
            events = [index for index, line in enumerate(lines) if line.op != "commit"]
            lines, number = lines[events[self._position - number] :], self._position
        slots, hand, end = self._slots, self._hand, self._end_transaction
        if not self._is_begun:
            slots[TRANSACTION] = number
            if not self._waiting and number > self._position and self._member.source is not None:
                slots[POSITION] = self._position = number  # what lies between is other sources'
        for line in lines:
            if line.op == "commit":
                end(line.tx, number)
                continue
            slots[HANDED] = number
            number += 1
            hand(line, files)
            if line.tx is None:
                end(None, number)

    def _hand(self, line: Line, files: Files) -> None:
        operation = line.op
        if operation == "create":
            files.declare(line)
        elif operation == "command" and not line.file:
            named = self._admission.with_file_names(line, files.source)
            if named != [line]:
                for command in named:
                    self._hand(command, files)
                return
        verdicts = self._verdicts[files.source]
        kind = _KIND_OF_LINE(line)
        if kind not in verdicts:
            verdicts[kind] = self._admission.judge(line, files.source)
        is_wanted, origin = verdicts[kind]
        if not is_wanted:
            return
        if operation == "command":
            item = files.item(line, origin)
        else:
            item = files.event(line, origin)
            if self._admission.selection.leaves_fields_out:
                item = self._admission.selection.trimmed(item)
        self._is_begun, self._call = True, operation
        getattr(self._target, operation)(item)
        self._waiting += 1
        self._slots[_COUNT_SLOTS[operation]] += 1

    def _commit(self, tx: str | None) -> None:
        if self._is_begun:
            self._call = "commit"
            if self._target.commit(tx) is False:
                raise AdminError("commit returned False.")
            self._is_begun = False

    def _end_transaction(self, tx: str | None, position: int) -> None:
        self._commit(tx)
        self._position, slots = position, self._slots
        if self._flush_call is None or not self._waiting:
            self._waiting = 0
            slots[POSITION] = position
            self._durable_counts[:] = self._counts
        else:
            now = time.monotonic()
            if self._due == math.inf:
                self._due = now + self._batch_timeout
            if self._is_full() or now >= self._due:
                self._flush()
        if self.has_news.is_set():
            self._attend()
        slots[TRANSACTION] = position

    def _is_full(self) -> bool:
        self._bytes += (self._waiting - self._weighed) * self._event_bytes
        self._weighed = self._waiting
        return bool(
            self._waiting >= self._batch_size
            or self._bytes >= self._batch_bytes
            or (self._waiting >= self._narrow_size and self._slots[POSITION] < self._narrow_until)
            or getattr(self._target, "flush_due", False)
        )

    def _beat(self, call: str) -> None:
        self._call = call
        self._slots[BEAT] += 1

    def _flush(self) -> None:
        """The one place where a batch is written, and only then the position moved."""
        slots = self._slots
        if self._flush_call and self._waiting:
            self._beat("flush")
            if (
                self._flush_call(positions.text(self._journal, self._member, self._position))
                is False
            ):
                raise AdminError("flush returned False.")
            slots[shared_counters.FLUSHED] = self._position + 1
            if getattr(self._target, "flush_due", False):
                self._target.flush_due = False
        self._waiting, self._weighed, self._bytes, self._due = 0, 0, 0, math.inf
        slots[POSITION] = self._position
        self._durable_counts[:] = self._counts
