"""A target's process: hands it the journal's events, and moves its position once they are safe."""

from __future__ import annotations

import math
import time

from admin_gui.adapter.journal import shared_counters, trimming
from admin_gui.adapter.journal.reading import EXCERPT_BYTES
from admin_gui.adapter.journal.shared_counters import (
    COUNT_SLOTS,
    COUNTS,
    DURABLE_COUNTS,
    NOTHING_HANDED,
    FlushMark,
    Slot,
)
from admin_gui.adapter.journal.store import Block, Journal
from admin_gui.adapter.loads.marks import NO_LOAD
from admin_gui.adapter.loads.target_loads import TargetLoads
from admin_gui.adapter.search import delivery_log
from admin_gui.adapter.set_aside.blame import blames_record, event_named_by
from admin_gui.adapter.shaping.errors import ValueDoesNotFit
from admin_gui.adapter.workers import messages, positions
from admin_gui.adapter.workers.admission import NOT_SHAPED, Admission, ShapedAhead, SourceState
from admin_gui.adapter.workers.block_cursor import BlockCursor
from admin_gui.adapter.workers.completion import EventCompletion
from admin_gui.adapter.workers.introduction import introduction_of, with_reports
from admin_gui.adapter.workers.messages import Order, SmallBatches, TargetJob, WorkerReport
from admin_gui.adapter.workers.opening_lines import opening_lines
from admin_gui.adapter.workers.selection import Recipient
from admin_gui.adapter.workers.worker_base import WorkerBase
from admin_gui.packages.process.channel import Channel
from admin_gui.process_tuning import tune_target_process
from admin_gui.sdk.errors import Permanent
from admin_gui.sdk.event_format import (
    RECORD_OPERATIONS,
    Line,
    command_name,
    decode_lines,
    encode_json,
)
from admin_gui.sdk.events import Event
from admin_gui.sdk.feeding import Feeder
from admin_gui.sdk.load import LoadKind

PROTOCOL = messages.TARGET_WORKER
# These are set for each event or transaction, and a plain number is faster than an enum's member.
_POSITION = int(Slot.POSITION)
_LAST_HANDED = int(Slot.LAST_HANDED)
_TRANSACTION_START = int(Slot.TRANSACTION_START)


class _Stopped(BaseException):
    """Ends the delivery at a stop, also through a target's `except Exception`."""


def work(job: TargetJob, channel: Channel[Order, WorkerReport]) -> None:
    """Delivers events to a target, until it fails or is stopped."""
    tune_target_process()
    with (
        Journal(job.launch.folder) as journal,
        shared_counters.mapped(journal.counters_path(job.member)) as counters,
        counters[COUNTS] as counts,
        counters[DURABLE_COUNTS] as durable_counts,
    ):
        counts[:] = durable_counts
        _TargetWorker(job, channel, journal, counters, counts, durable_counts).run()


class _TargetWorker(WorkerBase):
    _admission: Admission
    _completion: EventCompletion
    feeder: Feeder

    def __init__(
        self,
        job: TargetJob,
        channel: Channel[Order, WorkerReport],
        journal: Journal,
        counters: memoryview,
        counts: memoryview,
        durable_counts: memoryview,
    ) -> None:
        super().__init__(job.launch, channel)
        self._journal = journal
        self._member = job.member
        self._given = job.given
        self._has_one_order_only = job.only_order is not None
        self._small_batches = job.small_batches
        self.counters = counters
        self._counts = counts
        self._durable_counts = durable_counts
        #: The position after the last transaction that was handed over, durable or not.
        self._position = 0
        self._have_sources_ended = False
        self._is_finishing = False
        self._is_writing_batch = False
        self.is_asked_to_stop = False
        self._loads = TargetLoads(journal, job, counters)
        self._has_new_orders = False
        self.load_mark = NO_LOAD
        self.stored_mark = NO_LOAD

    def run(self) -> None:
        """Starts the target, delivers to it, and closes it."""
        with self.started() as is_up:
            if not is_up:
                return
            try:
                self._introduce()
                self._resume()
                self._carry_out_orders()
                if not self._has_one_order_only:
                    self._follow_journal()
            except _Stopped:
                self.is_asked_to_stop = False  # `close` may take its time
            except positions.UntrustedPosition as error:
                self.failure_details.needs_position = True
                self.give_up(str(error))
            except BaseException as error:
                self.failure_details.is_permanent = isinstance(error, Permanent)
                method = self.feeder.method if hasattr(self, "feeder") else "The start"
                self.failure_details.blames_record = blames_record(error, method)
                self.fail(error, method)
                self.failure_details.event_at_fault = self._event_at_fault(error, method)

    def _event_at_fault(self, error: BaseException, method: str) -> int | None:
        """Returns the number of the event on which the target has failed, if that is certain.

        A target that writes batches may fail on any event that it holds, so it must name one.
        """
        if self._loads.order or not hasattr(self, "feeder"):
            return None
        if isinstance(error, ValueDoesNotFit):
            return self.counters[_LAST_HANDED]
        if method in RECORD_OPERATIONS and not self.feeder.writes_batches:
            return self.counters[_LAST_HANDED]
        return event_named_by(error, self._journal, self._member, self._admission.selection)

    def on_order(self, order: Order) -> None:
        """Notes a stop at once, so that it ends a long wait within the target."""
        if isinstance(order, messages.Stop):
            self.is_asked_to_stop = True

    def _introduce(self) -> None:
        self.send(messages.StepBegun("stored_position", self.hosted.secrets))
        admission = Admission(
            self._journal,
            self._member,
            self._given.choices,
            self.still_working,
            recipient=Recipient.of(self.launch),
        )
        introduction = introduction_of(self._journal, self._member, admission, self.still_working)
        introduction = with_reports(introduction, admission, self._loads)
        self._admission = admission
        self._completion = EventCompletion(
            self._journal, self._member, admission, self._loads, mirrors=self._given.mirrors
        )
        self.feeder = Feeder(self.hosted.instance, introduction, self._move_position)

    def _resume(self) -> None:
        feeder = self.feeder
        counters = self.counters
        self._position, self.load_mark = self._loads.resume(
            feeder.stored_position(), stores_position=feeder.stores_position
        )
        if feeder.stores_position:
            self.stored_mark = self.load_mark
        delivery_log.note_start(self._journal, self._member, self._position, self._given.choices)
        is_beginning = positions.is_beginning(self._journal, self._member, self._position)
        feeder.begin(starts_from_beginning=is_beginning)
        if feeder.stores_position and counters[Slot.FLUSHED] == FlushMark.OVERRULING:
            # The operator has moved it back. One large batch could end at the very position that
            # it had stored before, and after a crash nobody could tell whether that was written.
            self._small_batches = SmallBatches(until=self._position + 1, size=1)
        counters[Slot.LAST_HANDED] = NOTHING_HANDED
        counters[Slot.TRANSACTION_START] = self._position
        self._has_new_orders = self._loads.next_order(self._position) is not None
        self.send(
            messages.Started(self.hosted.startup, feeder.call_time_limit, self._has_new_orders)
        )
        if not counters[Slot.HAS_CREATES]:
            self._hand_opening_lines()

    def still_working(self) -> None:
        """Renews the call's time limit, and raises if the worker is to stop."""
        self.counters[Slot.SIGNS_OF_LIFE] += 1
        if self.is_asked_to_stop:
            raise _Stopped

    def _hand_opening_lines(self) -> None:
        """Hands over the `create`s from before the first event, and tells of events now gone."""
        for source in self._journal.sources_of(self._member):
            state = self._admission.state_of(source.id, self._position)
            for line in opening_lines(self._journal, source, self._position, self._loads):
                self._hand_alone(line, state)
        self._flush()
        self.counters[Slot.HAS_CREATES] = True

    def _hand_alone(self, line: Line, source: SourceState) -> None:
        """Hands over a line as a transaction of its own, whichever it was part of."""
        line.tx = None
        self._hand(line, source, 0)
        self.feeder.commit(None)

    def _carry_out_orders(self) -> None:
        """Carries out each order that waits. The target is between two transactions."""
        if not self._has_new_orders or self._loads.order:
            return
        # Most runs have no order, and start sooner without these modules.
        from admin_gui.adapter.loads.runner import OrderRun, position_of_first_load

        self._has_new_orders = False
        order = self._loads.next_order(self._position)
        if order:
            if order.kind == LoadKind.FIRST and not self.load_mark.steps:
                self._position = position_of_first_load(
                    self._journal, self._member, self._admission, self._position
                )
            self._flush()
            self.counters[Slot.IS_CATCHING_UP] = True
            self.counters[_LAST_HANDED] = NOTHING_HANDED  # no event is to blame for a failure
            self.send(messages.LoadingChanged(is_loading=True))
        while order:
            self._loads.order = order
            run = OrderRun(self, self._journal, self._member, self._given, self._admission, order)
            try:
                run.run(self._position, self._flush)
            finally:
                if run.rejected:
                    excerpt = encode_json(run.rejected.line)[:EXCERPT_BYTES]
                    self.failure_details.event = excerpt.decode(errors="replace")
                    self.failure_details.is_stuck_in_load = True
            self._loads.order = None
            order = self._loads.next_order(self._position)
        self._loads.read_lacking_files()
        self.send(messages.LoadingChanged(is_loading=False))

    def _carry_out_postponed_orders(self) -> None:
        if self._position >= self._loads.next_due and not self.feeder.is_in_transaction:
            self._has_new_orders = True
            self._carry_out_orders()

    def commit_part(self, tx: str | None) -> None:
        """Ends a transaction of a load, and then flushes or stops if that is due."""
        if self.feeder.commit(tx):
            self._flush()
        if self.has_news.is_set():
            self._attend()

    def _follow_journal(self) -> None:
        feeder = self.feeder
        cursor = BlockCursor(self._journal, self._member.source, self._position)
        while True:
            self._carry_out_postponed_orders()
            # Read before the journal is, or events written just before these came could be missed.
            have_sources_ended = self._have_sources_ended
            is_finishing = self._is_finishing
            head = self._journal.head
            block = cursor.next_block()
            if block:
                self._deliver(block)
                continue
            self._position = max(head, self._position)
            self._carry_out_postponed_orders()
            self.counters[Slot.IS_CATCHING_UP] = False
            is_batch_filling = feeder.waits_for_full_batch and feeder.waiting_events
            if have_sources_ended or is_finishing or not is_batch_filling:
                self._flush()
            trimming.trim_after_delivery(self._journal)
            if have_sources_ended:
                self._have_sources_ended = False
                self.counters[Slot.SIGNS_OF_LIFE] += 1
                feeder.all_delivered()
            if is_finishing or time.monotonic() >= feeder.next_look:
                self.counters[Slot.SIGNS_OF_LIFE] += 1
                feeder.look_for_losses()
            if is_finishing:
                return
            self._rest(head)

    def _rest(self, head: int) -> None:
        """Waits for an order, for the batch's time-out, or for the next look at its data."""
        self.send(messages.CaughtUp(head))
        feeder = self.feeder
        wake_at = feeder.deadline if feeder.waiting_events else feeder.next_look
        seconds = None
        if wake_at < math.inf:
            seconds = max(0.0, wake_at - time.monotonic())
        self.counters[Slot.IS_WAITING] = True
        has_news = self.has_news.wait(seconds)
        self.counters[Slot.IS_WAITING] = False
        if has_news:
            self._attend()
        if time.monotonic() >= self.feeder.deadline:
            self._flush()

    def _attend(self) -> None:
        """Does what the supervisor has asked for. The target is between two transactions."""
        self.counters[Slot.SIGNS_OF_LIFE] += 1
        for order in self.take_orders():
            match order:
                case messages.SourcesEnded():
                    self._have_sources_ended = True
                case messages.Finish():
                    self._is_finishing = True
                case messages.Flush():
                    self._flush()
                case messages.Stop():
                    self._flush()
                    raise _Stopped
                case messages.LoadOrdered():
                    self._has_new_orders = True
        self._carry_out_orders()

    def _deliver(self, block: Block) -> None:
        lines = decode_lines(block.data)
        line_bytes = len(block.data) / len(lines)
        source = self._admission.state_of(block.source, self._position)
        self._admission.look_for_new_fields(source)
        number = block.first
        if number < self._position:
            event_indexes = [index for index, line in enumerate(lines) if line.op != "commit"]
            lines = lines[event_indexes[self._position - number] :]
            number = self._position
        counters = self.counters
        if not self.feeder.is_in_transaction:
            counters[_TRANSACTION_START] = number
            follows_other_sources = number > self._position and self._member.source is not None
            if follows_other_sources and not self.feeder.waiting_events:
                self._position = number
                self._move_position()
        hand = self._hand
        end_transaction = self._end_transaction
        for line, shaped in zip(lines, self._admission.shaped_ahead(lines, source), strict=True):
            if line.op == "commit":
                end_transaction(line.tx, number)
                continue
            counters[_LAST_HANDED] = number
            if line.unchanged:
                line = self._completion.completed(line, source, number)
            number += 1
            hand(line, source, line_bytes, shaped)
            if line.tx is None:
                end_transaction(None, number)

    def _hand(
        self, line: Line, source: SourceState, size: float, shaped: ShapedAhead = NOT_SHAPED
    ) -> None:
        """Hands over one line, if the target is to have it. It may have been `shaped` ahead."""
        operation: str = line.op
        if operation == "create":
            source.declare(line)
        elif operation == "command" and not line.file:
            commands = self._admission.for_each_file_name(line, source)
            for command in commands:
                self._hand(command, source, size)
            if commands:
                return
        item = self._admission.given(line, source) if shaped is NOT_SHAPED else shaped
        if item is None:
            return
        if type(item) is Event:
            operation = item.operation  # a filter may have made it another
        self.feeder.hand(operation, item, size)
        self.counters[COUNT_SLOTS[operation]] += 1
        if line.command and command_name(line) == "refresh":
            self._loads.note_refresh(self._admission.verdict_on(line, source).listed_name)

    def _end_transaction(self, tx: str | None, position: int) -> None:
        self._position = position
        is_flush_due = self.feeder.commit(tx)
        if is_flush_due or (self._small_batches.size and self._is_small_batch_full()):
            self._flush()
        if self.has_news.is_set():
            self._attend()
        self.counters[_TRANSACTION_START] = position

    def _is_small_batch_full(self) -> bool:
        if self.counters[_POSITION] >= self._small_batches.until:
            return False
        return self.feeder.waiting_events >= self._small_batches.size

    def _flush(self) -> None:
        self._is_writing_batch = self.feeder.waiting_events > 0
        self.counters[Slot.SIGNS_OF_LIFE] += 1
        self.feeder.flush(self._position_text)

    def _position_text(self) -> str:
        return positions.text(self._journal, self._member, self._position) + self.load_mark.ending

    def _move_position(self) -> None:
        # In this order, or a store that is restored after a kill in between would skip a batch.
        if self._is_writing_batch:
            self._is_writing_batch = False
            self.counters[Slot.FLUSHED] = self._position + 1
            self.stored_mark = self.load_mark
        self.counters[_POSITION] = self._position
        order = self._loads.order
        if order and order.attempt and order.attempt.number == self.load_mark.attempt:
            self.counters[Slot.LOAD_STEPS_DURABLE] = self.load_mark.steps
        self._durable_counts[:] = self._counts
