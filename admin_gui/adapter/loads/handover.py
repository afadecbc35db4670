"""Hands a load's lines to a target, in transactions, and counts the steps that are taken."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Protocol

from admin_gui.adapter.journal.shared_counters import COUNT_SLOTS, Slot
from admin_gui.adapter.loads.load_state import Attempt
from admin_gui.adapter.loads.marks import LoadMark
from admin_gui.adapter.records.snapshot import KeptRecord
from admin_gui.adapter.workers.admission import Admission
from admin_gui.sdk.errors import RecordRejected
from admin_gui.sdk.event_format import Line, record_json
from admin_gui.sdk.events import Command, Event
from admin_gui.sdk.feeding import Feeder

#: The steps in one transaction of a load that commits in parts.
PART_SIZE = 1_000
_STEPS_TAKEN = int(Slot.LOAD_STEPS_TAKEN)
#: The lines of one step, each with its source's id. An event is a line that is shaped already.
Step = Iterable[tuple[Line | Event, int]]


class LoadingWorker(Protocol):
    """What a load needs of the target's worker."""

    feeder: Feeder
    counters: memoryview
    is_asked_to_stop: bool
    #: How far the loads have come with the last commit.
    load_mark: LoadMark
    #: The same, as the target has last stored it.
    stored_mark: LoadMark

    def commit_part(self, tx: str | None) -> None:
        """Ends a transaction of a load, and then flushes or stops if that is due."""

    def still_working(self) -> None:
        """Renews the time limit, and raises if the worker is to stop."""


class Handover:
    """Carries one attempt on from a step. Steps that are durable are passed over."""

    def __init__(
        self, worker: LoadingWorker, admission: Admission, attempt: Attempt, steps: int
    ) -> None:
        self.admission = admission
        self.attempt = attempt
        self.steps = steps
        #: How many steps were durable when it began.
        self.resumed_at = steps
        #: Whether the target holds nothing of the file at hand, so that nothing is to be deleted.
        self.is_filling = False
        self._worker = worker
        self._transaction_start = steps

    @property
    def tx(self) -> str:
        """The id of the transaction that is open. It is the same when that is repeated."""
        return f"load-{self.attempt.number}-{self._transaction_start}"

    def hand(self, line: Line, source_id: int) -> None:
        """Hands over a line, if the target is to have it."""
        item = self._given(line, source_id, self.is_filling)
        if item is None:
            return
        # A filter may have made it another operation.
        operation = item.operation if isinstance(item, Event) else line.op
        self._feed(operation, item, len(line.data))

    def _feed(self, operation: str, item: Event | Command, size: int) -> None:
        self._worker.feeder.hand(operation, item, size)
        self._worker.counters[COUNT_SLOTS[operation]] += 1

    def look_ahead(self, records: Iterable[KeptRecord], *, is_filling: bool) -> Iterator[Event]:
        """Yields what the target would get for some records, and hands nothing over."""
        for record in records:
            self._worker.still_working()
            try:
                item = self._given(record.line, record.file.source, is_filling)
            except RecordRejected:
                continue  # it stops the load once its turn has come
            if isinstance(item, Event):
                yield item

    def _given(self, line: Line, source_id: int, is_filling: bool) -> Event | Command | None:
        source = self.admission.state_of(source_id, self.attempt.position)
        if line.op == "create":
            source.declare(line)
        item = self.admission.given(line, source)
        if isinstance(item, Event) and _is_needless(item, is_filling):
            return None
        return item

    def hand_command_as(self, line: Line, source_id: int, file_name: str) -> None:
        """Hands over a command under another file name than the mapping gives it."""
        command = self._given(line, source_id, self.is_filling)
        if isinstance(command, Command):
            self._worker.feeder.hand("command", command._replace(file_name=file_name), 0)

    def step(self) -> None:
        """Counts a step, which is durable with the next commit."""
        self.steps += 1
        self._worker.counters[_STEPS_TAKEN] = self.steps

    def commit(self, tx: str | None) -> None:
        """Ends the open transaction."""
        self._transaction_start = self.steps
        self._worker.load_mark = LoadMark(self.attempt.number, self.steps)
        self._worker.commit_part(tx)

    def hand_steps(self, steps: Iterable[Step], *, in_parts: bool) -> None:
        """Hands over each step, and commits.

        A stop ends a part early, and leaves the one transaction of all of them open.
        """
        worker = self._worker
        tx = self.tx
        for items in steps:
            for item, source_id in items:
                if not isinstance(item, Event):
                    item.tx = tx
                    self.hand(item, source_id)
                elif not _is_needless(item, self.is_filling):
                    item.transaction_id = tx
                    self._feed(item.operation, item, len(record_json(item)))
            self.step()
            if in_parts and (worker.is_asked_to_stop or self.steps % PART_SIZE == 0):
                self.commit(tx)
                tx = self.tx
            elif worker.is_asked_to_stop:
                worker.still_working()
        self.commit(tx)


def _is_needless(event: Event, is_filling: bool) -> bool:
    """A target that holds nothing of a file needs no delete."""
    return is_filling and event.operation == "delete"
