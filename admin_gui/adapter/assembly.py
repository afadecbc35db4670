"""Sorts a source's events, whose transactions may interleave, into what is committed and what is still open."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from admin_gui.sdk.event_format import Line

_OPERATION, _TRANSACTION = attrgetter("op"), attrgetter("tx")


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
    is_empty: bool = True


class Assembly:
    def __init__(self, open_in_journal: Iterable[str]) -> None:
        self._in_journal = set(open_in_journal)
        self.batch = Batch()

    def add(self, lines: list[bytes], heads: list[Line], offset: Any) -> None:
        batch = self.batch
        batch.offset, batch.is_empty = offset, False
        batch.size += sum(map(len, lines))
        counts = Counter(map(_OPERATION, heads))
        batch.counts += counts
        run, opened = batch.runs[-1], batch.open
        if not counts["commit"] and set(map(_TRANSACTION, heads)) <= {None}:
            run.lines += lines
            return
        for line, head in zip(lines, heads, strict=True):
            tx = head.tx
            if head.op != "commit":
                if tx is None:
                    run.lines.append(line)
                elif tx in opened:
                    opened[tx].append(line)
                else:
                    opened[tx] = [line]
            elif tx in opened or tx in self._in_journal:
                if tx in self._in_journal:
                    self._in_journal.remove(tx)
                    batch.runs.append(run := Run(tx))
                run.lines += opened.pop(tx, ())
                run.lines.append(line)
                run.commits += 1

    def take(self) -> Batch:
        batch, self.batch = self.batch, Batch()
        self._in_journal |= batch.open.keys()
        return batch
