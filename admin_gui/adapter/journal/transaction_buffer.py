"""Sorts a source's events, whose transactions may interleave, into what is committed and what is still open."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from admin_gui.adapter.journal.create_order import CreateOrder, Superseded
from admin_gui.sdk.event_format import Line

_OPERATION = attrgetter("op")
_TRANSACTION = attrgetter("tx")
_FILE = attrgetter("file")


@dataclass
class Run:
    """Committed lines. With `after`, they follow the events of that transaction which the journal holds as open."""

    after: str | None = None
    lines: list[bytes] = field(default_factory=list)
    commits: int = 0


@dataclass
class Batch:
    """What one write adds to the journal."""

    runs: list[Run] = field(default_factory=lambda: [Run()])
    open: dict[str, list[bytes]] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    size: int = 0
    offset: Any = None
    #: The source's notes that have changed, as JSON; None for one that is to be forgotten.
    notes: dict[str, str | None] = field(default_factory=dict)
    #: What is to be done to the transactions that the journal holds as open.
    superseded: list[Superseded] = field(default_factory=list)
    discarded: list[str] = field(default_factory=list)
    is_empty: bool = True


class TransactionBuffer:
    """Gathers the next `batch`."""

    def __init__(self, open_in_journal: Iterable[str]) -> None:
        self._in_journal = set(open_in_journal)
        self._creates = CreateOrder()
        #: At least the files that open transactions hold records of.
        self._open_files: set[str | None] = set()
        self.batch = Batch()

    def recall(self, committed_creates: Iterable[Line], open_lines: Iterable[Line]) -> None:
        """Takes in what earlier runs have left in the journal."""
        for create in committed_creates:
            self._creates.take_committed(create)
        for head in open_lines:
            self._open_files.add(head.file)
            if head.op == "create":
                self._creates.take_create(head)

    def add(
        self,
        lines: list[bytes],
        heads: list[Line],
        offset: Any,
        notes: Mapping[str, str | None] | None = None,
    ) -> None:
        batch = self.batch
        batch.offset = offset
        batch.notes.update(notes or {})
        batch.is_empty = False
        batch.size += sum(map(len, lines))
        counts = Counter(map(_OPERATION, heads))
        batch.counts += counts
        creates = (
            [index for index, head in enumerate(heads) if head.op == "create"]
            if counts["create"]
            else []
        )
        start = 0
        for index in creates:
            self._sort(lines[start:index], heads[start:index])
            self._take_create(heads[index])
            start = index
        self._sort(lines[start:], heads[start:], may_commit=bool(counts["commit"]))

    def _take_create(self, create: Line) -> None:
        superseded = self._creates.take_create(create)
        if superseded is None or create.file not in self._open_files:
            return
        self.batch.open = {tx: superseded.pinned(lines) for tx, lines in self.batch.open.items()}
        if self._in_journal:
            self.batch.superseded.append(superseded)

    def _sort(self, lines: list[bytes], heads: list[Line], *, may_commit: bool = True) -> None:
        batch = self.batch
        run = batch.runs[-1]
        opened = batch.open
        unsettled = self._creates.unsettled
        if not may_commit and not unsettled and set(map(_TRANSACTION, heads)) <= {None}:
            run.lines += lines
            return
        for line, head in zip(lines, heads, strict=True):
            tx = head.tx
            if head.op != "commit":
                if unsettled and head.file in unsettled:
                    line = self._creates.pinned(line, head)
                if tx is None:
                    run.lines.append(line)
                elif tx in opened:
                    opened[tx].append(line)
                else:
                    opened[tx] = [line]
            elif tx in opened or tx in self._in_journal:
                if tx in self._in_journal:
                    self._in_journal.remove(tx)
                    run = Run(tx)
                    batch.runs.append(run)
                run.lines += opened.pop(tx, ())
                run.lines.append(line)
                run.commits += 1
                self._creates.take_commit(tx)
        if opened or self._in_journal:
            self._open_files.update(map(_FILE, heads))
        else:
            self._open_files.clear()

    def open_transactions(self) -> set[str]:
        return {*self._in_journal, *self.batch.open}

    def discard(self, tx: str) -> None:
        """Drops an open transaction."""
        if tx in self._in_journal:
            self._in_journal.remove(tx)
            self.batch.discarded.append(tx)
        self.batch.open.pop(tx, None)
        self._creates.take_discard(tx)

    def take(self) -> Batch:
        batch = self.batch
        self.batch = Batch()
        self._in_journal |= batch.open.keys()
        return batch
