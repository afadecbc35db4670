"""Keeps the transaction of an unreadable line out of the journal, and puts it on the list.

The operator's choice is an item in the state `CHOSEN`. When the source comes to that line, a
`Withholder` takes the transaction's earlier lines back, and each later one as it is read. They are
stored in the same write as the source's offset.

A line that tells no transaction may have been the first of one. So it can also take the next
transaction to begin, and each that begins while one of those that it has taken is still open.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from admin_gui.adapter.journal import writing
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.journal.transaction_buffer import JournalWrite, TransactionBuffer, Withheld
from admin_gui.adapter.records import breaks
from admin_gui.adapter.set_aside import item_files, items, later_changes, settling
from admin_gui.adapter.set_aside.clues import clues_in
from admin_gui.adapter.set_aside.items import Item
from admin_gui.model.records import BreakReason
from admin_gui.model.set_aside import LATER_TRANSACTIONS, ItemKind, ItemState
from admin_gui.model.status import WorkerStatus
from admin_gui.sdk.event_format import Line, decode_line, encode_json

_REST_OF_DISCARDED = "This is the rest of a transaction that has been discarded."
#: An item takes at most so many, since a busy source's transactions may overlap without end.
MOST_LATER_TRANSACTIONS = 100


@dataclass
class _Doubt:
    """An item whose line may have been the first of a transaction that is yet to show."""

    item: int
    room: int = MOST_LATER_TRANSACTIONS


class PassedMessage(NamedTuple):
    """An unreadable message that the operator has set aside."""

    #: So many lines of the same read come before it.
    lines_before: int
    item: Item
    body: bytes


def digest_of(message: bytes) -> str:
    """Returns what identifies an unreadable message."""
    return hashlib.sha256(message).hexdigest()


def choose(
    journal: Journal,
    source: Member,
    worker: WorkerStatus,
    account: str,
    transactions: Sequence[str],
) -> Item:
    """Has a source set the line that it is stuck on aside, with these transactions."""
    item = items.new_item(ItemKind.UNREADABLE, source, account, worker.error)
    item.source = source.id
    item.digest = worker.digest
    item.offset = journal.offset(source)
    item.events = 1
    item.transactions = {tx: 0 for tx in transactions if tx != LATER_TRANSACTIONS}
    if LATER_TRANSACTIONS in transactions:
        item.later_transactions = MOST_LATER_TRANSACTIONS
    with settling.changing(journal):
        for earlier in items.select(journal, [ItemState.CHOSEN], source):
            items.remove(journal, earlier)
        items.add(journal, item)
    return item


def is_outdated(journal: Journal, item: Item) -> bool:
    """Tells whether a source has gone on without meeting a chosen line, as after it was mended."""
    if item.state != ItemState.CHOSEN or item.kind != ItemKind.UNREADABLE:
        return False
    return bool(journal.offset(journal.source_with_id(item.member)) != item.offset)


class Withholder:
    """Passes a source's lines on to its buffer, but for the transactions that are set aside."""

    def __init__(self, journal: Journal, source: Member, buffer: TransactionBuffer) -> None:
        self._folder = journal.folder
        self._buffer = buffer
        self._doubt: _Doubt | None = None
        #: The ids of the transactions that each item has taken. It takes no id a second time.
        self._taken: dict[int, set[str]] = {}
        self._chosen: dict[str, Item] = {}
        #: The id of the item that takes each transaction's lines.
        self.collecting: dict[str, int] = {}
        #: The `create`s of open transactions. They go on, since later records depend on them.
        self.open_creates: list[Line] = []
        states = [ItemState.CHOSEN, ItemState.WAITING, ItemState.DROPPED]
        for item in items.select(journal, states, source):
            if item.state == ItemState.CHOSEN and not is_outdated(journal, item):
                self._chosen[item.digest] = item
            self._taken[item.id] = set(item.transactions)
            self.collecting |= dict.fromkeys(item.collecting, item.id)
            if item.state == ItemState.WAITING and item.later_transactions:
                self._doubt = _Doubt(item.id, item.later_transactions)

    def chosen_item(self, message: bytes) -> Item | None:
        """Returns a message's item if the operator has set it aside, but only once."""
        return self._chosen.pop(digest_of(message), None)

    def add(self, texts: list[bytes], lines: list[Line], passed: Sequence[PassedMessage]) -> None:
        """Takes the lines of one read, and the unreadable messages among them."""
        if not (passed or self._chosen or self.collecting or self._doubt):
            self._buffer.add_lines(texts, lines)
            return
        self._forget_doubt_if_discarded()
        start = 0
        for message in passed:
            self._pass_or_withhold(
                texts[start : message.lines_before], lines[start : message.lines_before]
            )
            self._begin(message)
            start = message.lines_before
        self._pass_or_withhold(texts[start:], lines[start:])

    def give_up(self, tx: str) -> None:
        """Drops an open transaction, or stops collecting one that is set aside."""
        if tx in self.collecting:
            self._buffer.withhold(Withheld(self.collecting.pop(tx), ended=[tx]))
            self._end_doubt_if_all_have_ended()
        else:
            self._buffer.discard(tx)
            self._take_creates(tx)

    def _begin(self, message: PassedMessage) -> None:
        clues = clues_in(message.body)
        item_id = message.item.id
        for tx in clues.transactions:
            self._take_if_in_doubt(tx)
        transactions = dict.fromkeys([*message.item.transactions, *clues.transactions])
        collectors = [self.collecting[tx] for tx in transactions if tx in self.collecting]
        if message.item.later_transactions and self._doubt:
            if not collectors:
                collectors = [self._doubt.item]
            self._end_doubt()
        earlier = Withheld(item_id)
        if collectors:
            earlier = Withheld(collectors[0], further_line=item_id)
        earlier.begun = [tx for tx in transactions if tx not in self.collecting]
        for tx in earlier.begun:
            self._buffer.take_back(tx, earlier)
            self.collecting[tx] = earlier.item
        self._taken.setdefault(earlier.item, set()).update(earlier.begun)
        self._buffer.withhold(earlier)
        self._buffer.withhold(Withheld(item_id, message=message.body, later_transactions=0))
        for tx in earlier.begun:
            for create in self._take_creates(tx):
                self._pass_alone(create)
        for tx in dict.fromkeys(clues.committed):
            self.give_up(tx)
        if message.item.later_transactions:
            self._doubt = _Doubt(earlier.item)
            self._buffer.withhold(Withheld(earlier.item, later_transactions=self._doubt.room))

    def _forget_doubt_if_discarded(self) -> None:
        if self._doubt is None:
            return
        with Journal(self._folder) as journal:
            if items.with_id(journal, self._doubt.item).state == ItemState.DROPPED:
                self._doubt = None

    def _take_if_in_doubt(self, tx: str) -> None:
        """Takes a transaction that begins here, if an unreadable line may have been its first."""
        doubt = self._doubt
        if doubt is None or tx in self.collecting or tx in self._taken[doubt.item]:
            return
        if tx in self._buffer.open_transactions():
            return
        self.collecting[tx] = doubt.item
        self._taken[doubt.item].add(tx)
        doubt.room -= 1
        self._buffer.withhold(Withheld(doubt.item, begun=[tx], later_transactions=doubt.room))
        if not doubt.room:
            self._doubt = None

    def _end_doubt_if_all_have_ended(self) -> None:
        doubt = self._doubt
        if doubt is None or doubt.room == MOST_LATER_TRANSACTIONS:
            return
        if doubt.item not in self.collecting.values():
            self._end_doubt()

    def _end_doubt(self) -> None:
        assert self._doubt
        self._buffer.withhold(Withheld(self._doubt.item, later_transactions=0))
        self._doubt = None

    def _pass_or_withhold(self, texts: list[bytes], lines: list[Line]) -> None:
        for text, line in zip(texts, lines, strict=True):
            if self._doubt and line.tx is not None:
                self._take_if_in_doubt(line.tx)
            if line.tx is None or line.tx not in self.collecting:
                self._follow_creates(line)
                self._buffer.add_lines([text], [line])
            elif line.op == "create":
                self._pass_alone(line)
            elif line.op == "commit":
                item_id = self.collecting.pop(line.tx)
                self._buffer.withhold(Withheld(item_id, [text], ended=[line.tx]))
                self._end_doubt_if_all_have_ended()
            else:
                self._buffer.withhold(Withheld(self.collecting[line.tx], [text]))

    def _follow_creates(self, line: Line) -> None:
        if line.tx is None:
            return
        if line.op == "create":
            self.open_creates.append(line)
        elif line.op == "commit":
            self._take_creates(line.tx)

    def _take_creates(self, tx: str) -> list[Line]:
        taken = [create for create in self.open_creates if create.tx == tx]
        self.open_creates = [create for create in self.open_creates if create.tx != tx]
        return taken

    def _pass_alone(self, create: Line) -> None:
        alone = replace(create, tx=None)
        self._buffer.add_lines([encode_json(alone)], [alone])


def append(journal: Journal, source: Member, write: JournalWrite) -> int:
    """Writes a source's events, and stores its withheld lines with them. Returns the new head."""
    if not write.withheld and not later_changes.are_noted(journal):
        return writing.append(journal, source, write)
    with journal.transaction():
        old_head = journal.head
        positions = list(_positions(journal, source, write))
        stored = _store_withheld(journal, source, write, positions)
        head = writing.append(journal, source, write)
        # An initial state that follows in the same write must count as after the gap.
        item_ids = [withheld.item for withheld in write.withheld]
        last_positions = dict(zip(item_ids, positions, strict=True))
        for item in stored:
            _mark_files_broken(journal, source, item, last_positions[item.id])
            items.save(journal, item)
        later_changes.note(journal, source, old_head)
    if stored:
        items.announce_change(journal)
    return head


def _store_withheld(
    journal: Journal, source: Member, write: JournalWrite, positions: Sequence[int]
) -> list[Item]:
    """Adds the lines to their items' files. Returns the items that have changed."""
    ids = dict.fromkeys(withheld.item for withheld in write.withheld)
    changed = {item_id: items.with_id(journal, item_id) for item_id in ids}
    for withheld, position in zip(write.withheld, positions, strict=True):
        item = changed[withheld.item]
        if item.state == ItemState.DROPPED and _holds_events(withheld):
            _reopen(item)
        if withheld.further_line:
            changed[withheld.further_line].part_of = item.id
        if withheld.message is not None:
            item.state = ItemState.WAITING
            item.has_later_changes = True
            item.first = position
            item.end = position
        if withheld.later_transactions is not None:
            item.later_transactions = withheld.later_transactions
        item.transactions |= dict.fromkeys([*withheld.begun, *withheld.ended], position)
        collecting = [*item.collecting, *withheld.begun]
        item.collecting = [tx for tx in collecting if tx not in withheld.ended]
    for item in changed.values():
        if item.state == ItemState.WAITING:
            parts = [withheld for withheld in write.withheld if withheld.item == item.id]
            item_files.append(journal, item, _texts_of(journal, source, item, parts))
    return list(changed.values())


def _positions(journal: Journal, source: Member, write: JournalWrite) -> Iterator[int]:
    """Yields the position that each of a write's withheld parts would have had."""
    position = journal.head
    stored_counts = journal.open_transactions(source)
    done = 0
    for withheld in write.withheld:
        for committed in write.committed[done : withheld.after]:
            position += len(committed.texts) - committed.commits
            if committed.completes is not None:
                position += stored_counts[committed.completes]
        done = withheld.after
        yield position


def _holds_events(withheld: Withheld) -> bool:
    is_only_commit = bool(withheld.ended)
    return bool(withheld.further_line or (withheld.texts and not is_only_commit))


def _reopen(item: Item) -> None:
    """Lists what comes after a discard, since a transaction's id may have been used again."""
    item.state = ItemState.WAITING
    item.kind = ItemKind.TRANSACTION
    item.note = _REST_OF_DISCARDED
    item.has_later_changes = False
    item.events = 0
    item.size = 0
    item.fault_start = 0
    item.fault_size = 0
    item.further_lines = {}


def _texts_of(
    journal: Journal, source: Member, item: Item, parts: list[Withheld]
) -> Iterator[bytes]:
    """Yields the lines for an item's file, and describes them in the item as it goes."""
    for withheld in parts:
        if withheld.stored:
            stored = writing.open_lines(journal, source)
            yield from _described(item, (line for line in stored if line.tx in withheld.stored))
        yield from _described(item, map(decode_line, withheld.texts))
        if withheld.further_line:
            item.further_lines[withheld.further_line] = item.size
        if withheld.message is not None:
            item.fault_start = item.size
            item.fault_size = len(withheld.message)
            for file in clues_in(withheld.message).files:
                item.add_file(file)
            yield withheld.message


def _described(item: Item, lines: Iterable[Line]) -> Iterator[bytes]:
    for line in lines:
        if line.op == "create":
            continue
        if line.op != "commit":
            item.events += 1
            item.add_file(line.file)
        yield encode_json(line)


def _mark_files_broken(journal: Journal, source: Member, item: Item, position: int) -> None:
    # A file that cannot be told stands for all, and has the empty name here.
    files = [*item.files, ""] if item.has_unknown_file else item.files
    for file in files:
        if file not in item.breaks:
            reason = BreakReason.SKIPPED
            item.breaks[file] = breaks.mark_broken(journal, source, reason, file or None, position)
