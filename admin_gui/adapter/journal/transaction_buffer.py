"""Sorts a source's events, whose transactions may interleave, into committed and open ones."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from admin_gui.adapter.journal.create_order import CreateOrder, ReplacedSchema
from admin_gui.sdk.event_format import Line

_FILE_AND_OPERATION = attrgetter("file", "op")
_TRANSACTION = attrgetter("tx")
_FILE = attrgetter("file")


@dataclass
class CommittedLines:
    """Committed transactions, one after another."""

    #: The transaction whose earlier events the journal holds as open, and which these complete.
    completes: str | None = None
    texts: list[bytes] = field(default_factory=list)
    #: So many of the lines are commits.
    commits: int = 0


@dataclass
class Withheld:
    """What a source has read for an item that is set aside, and not for its targets."""

    #: The item's id.
    item: int
    texts: list[bytes] = field(default_factory=list)
    #: The transactions whose earlier lines the journal holds as open. Those come first.
    stored: list[str] = field(default_factory=list)
    #: The unreadable message itself, or else the item of one that comes after these lines.
    message: bytes | None = None
    further_line: int | None = None
    #: The transactions that the item collects from now on, and those that it no longer does.
    begun: list[str] = field(default_factory=list)
    ended: list[str] = field(default_factory=list)
    #: The item's `later_transactions` from now on. None if that stays as it is.
    later_transactions: int | None = None
    #: So many of the write's `CommittedLines` come before it.
    after: int = 0


@dataclass
class JournalWrite:
    """What one write adds to the journal."""

    committed: list[CommittedLines] = field(default_factory=lambda: [CommittedLines()])
    #: The new lines of each transaction that is still open.
    open: dict[str, list[bytes]] = field(default_factory=dict)
    #: The number of lines of each operation.
    counts: Counter[str] = field(default_factory=Counter)
    #: The same for each file.
    file_counts: Counter[tuple[str | None, str]] = field(default_factory=Counter)
    #: The lines' bytes.
    size: int = 0
    offset: Any = None
    #: The source's notes that have changed, as JSON. None stands for one that is to be forgotten.
    notes: dict[str, str | None] = field(default_factory=dict)
    #: The schemas to which the records of the journal's open transactions are to be pinned.
    replaced_schemas: list[ReplacedSchema] = field(default_factory=list)
    #: The journal's open transactions that are to be dropped.
    discarded: list[str] = field(default_factory=list)
    withheld: list[Withheld] = field(default_factory=list)
    is_empty: bool = True


class TransactionBuffer:
    """Gathers the `next_write` of one source."""

    def __init__(self, open_in_journal: Iterable[str]) -> None:
        self._open_in_journal = set(open_in_journal)
        self._creates = CreateOrder()
        #: At least the files that open transactions hold records of.
        self._open_files: set[str | None] = set()
        self.next_write = JournalWrite()

    def recall(self, committed_creates: Iterable[Line], open_lines: Iterable[Line]) -> list[Line]:
        """Takes in what earlier runs have left, and returns the `create`s that are still open."""
        for create in committed_creates:
            self._creates.take_committed(create)
        open_creates = []
        for line in open_lines:
            self._open_files.add(line.file)
            if line.op == "create":
                self._creates.take_create(line)
                open_creates.append(line)
        return open_creates

    def add(
        self,
        texts: list[bytes],
        lines: list[Line],
        offset: Any,
        notes: Mapping[str, str | None] | None = None,
    ) -> None:
        """Takes events, both as text and decoded, with the source's offset after them."""
        self.add_lines(texts, lines)
        self.move_to(offset, notes)

    def move_to(self, offset: Any, notes: Mapping[str, str | None] | None = None) -> None:
        """Takes the source's offset after all that has been added."""
        write = self.next_write
        write.offset = offset
        write.notes.update(notes or {})
        write.is_empty = False

    def add_lines(self, texts: list[bytes], lines: list[Line]) -> None:
        """Takes events, both as text and decoded."""
        write = self.next_write
        write.size += sum(map(len, texts))
        counts: Counter[str] = Counter()
        for (file, operation), count in Counter(map(_FILE_AND_OPERATION, lines)).items():
            counts[operation] += count
            write.file_counts[file, operation] += count
        write.counts += counts
        start = 0
        if counts["create"]:
            for index, line in enumerate(lines):
                if line.op == "create":
                    self._sort(texts[start:index], lines[start:index])
                    self._take_create(line)
                    start = index
        self._sort(texts[start:], lines[start:], may_commit=bool(counts["commit"]))

    def _take_create(self, create: Line) -> None:
        replaced = self._creates.take_create(create)
        if replaced is None or create.file not in self._open_files:
            return
        write = self.next_write
        write.open = {tx: replaced.pinned(texts) for tx, texts in write.open.items()}
        if self._open_in_journal:
            write.replaced_schemas.append(replaced)

    def _sort(self, texts: list[bytes], lines: list[Line], *, may_commit: bool = True) -> None:
        # Every event passes through here, so what the loop needs is in local names.
        write = self.next_write
        committed = write.committed[-1]
        opened = write.open
        unsettled = self._creates.unsettled
        if not may_commit and not unsettled and set(map(_TRANSACTION, lines)) <= {None}:
            committed.texts += texts
            return
        for text, line in zip(texts, lines, strict=True):
            tx = line.tx
            if line.op != "commit":
                if unsettled and line.file in unsettled:
                    text = self._creates.pinned(text, line)
                if tx is None:
                    committed.texts.append(text)
                elif tx in opened:
                    opened[tx].append(text)
                else:
                    opened[tx] = [text]
            elif tx in opened or tx in self._open_in_journal:
                if tx in self._open_in_journal:
                    self._open_in_journal.remove(tx)
                    committed = CommittedLines(completes=tx)
                    write.committed.append(committed)
                committed.texts += opened.pop(tx, ())
                committed.texts.append(text)
                committed.commits += 1
                self._creates.take_commit(tx)
        if opened or self._open_in_journal:
            self._open_files.update(map(_FILE, lines))
        else:
            self._open_files.clear()

    def open_transactions(self) -> set[str]:
        """Returns the ids of the transactions that have begun, and are not committed."""
        return {*self._open_in_journal, *self.next_write.open}

    def discard(self, tx: str) -> None:
        """Drops an open transaction."""
        if tx in self._open_in_journal:
            self._open_in_journal.remove(tx)
            self.next_write.discarded.append(tx)
        self.next_write.open.pop(tx, None)
        self._creates.take_discard(tx)

    def take_back(self, tx: str, withheld: Withheld) -> None:
        """Drops an open transaction, and adds its lines to what is withheld."""
        if tx in self._open_in_journal:
            withheld.stored.append(tx)
        withheld.texts += self.next_write.open.get(tx, ())
        self.discard(tx)

    def withhold(self, withheld: Withheld) -> None:
        """Takes what is for an item that is set aside."""
        write = self.next_write
        # Only these need their exact place among the commits.
        if withheld.begun or withheld.ended or withheld.message is not None:
            write.committed.append(CommittedLines())
        withheld.after = len(write.committed) - 1
        write.withheld.append(withheld)
        write.size += sum(map(len, withheld.texts))

    def take(self) -> JournalWrite:
        """Returns all that has been gathered, which from now on counts as written."""
        write = self.next_write
        self.next_write = JournalWrite()
        self._open_in_journal |= write.open.keys()
        return write
