"""Settles a source's items: resends a mended line with its transaction, or discards both."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from admin_gui.adapter.journal import upgrade, writing
from admin_gui.adapter.journal.members import Fact, Member
from admin_gui.adapter.journal.schemas import schemas_at
from admin_gui.adapter.journal.source_times import finer_times_of
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.journal.transaction_buffer import TransactionBuffer
from admin_gui.adapter.records import breaks
from admin_gui.adapter.set_aside import item_files, items, later_changes, reach, settling
from admin_gui.adapter.set_aside.items import Item
from admin_gui.adapter.set_aside.later_changes import KeyChange, LaterChanges, Moment
from admin_gui.adapter.set_aside.reach import ReachedTarget
from admin_gui.adapter.set_aside.superseding import what_is_left
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.records import BreakReason
from admin_gui.model.set_aside import ItemKind, ItemState
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import FileSchemas, Line, decode_line, encode_json, origin_of
from admin_gui.sdk.intake import Intake, Unreadable
from admin_gui.sdk.plurals import counted

#: A resend holds the line's transaction in memory.
LARGEST_RESEND_BYTES = 128 * 2**20


class _Outcome(NamedTuple):
    """What becomes of an item's lines."""

    #: What goes into the journal.
    left: list[Line]
    #: The events whose records have changed since.
    superseded: list[Line]
    #: Those of them that only another source or subscription has changed, with those changes.
    superseded_elsewhere: list[tuple[Line, list[KeyChange]]]


class SourceList:
    """The items of one source."""

    def __init__(self, journal: Journal, loaded: LoadedEnvironment, source: Member) -> None:
        self._journal = journal
        self._loaded = loaded
        self._source = source

    def fault_of(self, item: Item) -> str:
        """Returns what keeps an item from being resent as it is mended now, or nothing."""
        try:
            self._intake().take([self._mended_text(item)])
            self.lines_of(item)
        except AdminError as error:
            return str(error)
        return ""

    def lines_of(self, item: Item) -> tuple[list[Line], FileSchemas]:
        """Returns an item's transactions as mended. Raises `AdminError` unless they are whole."""
        first, *further = items.with_further_lines(self._journal, item)
        if first.kind != ItemKind.UNREADABLE:
            raise AdminError(f"{first.note} It can only be discarded.")
        if first.size > LARGEST_RESEND_BYTES:
            raise AdminError(
                f"Its transaction is larger than the {LARGEST_RESEND_BYTES // 2**20} MB that can "
                "be resent. Have the source send its files again, and discard this."
            )
        mended = {each.id: self._mended_text(each) for each in (first, *further)}
        texts = list(item_files.texts(self._journal, first, mended))
        intake = self._intake()
        try:
            intake.take(texts)
        except Unreadable as error:
            for item_id, text in mended.items():
                if text is texts[error.index]:
                    raise AdminError(f"The line of item {item_id} is not mended. {error}") from None
            raise AdminError(f"Line {error.index + 1} of its transaction: {error}") from None
        lines = intake.decoded
        committed = {line.tx for line in lines if line.op == "commit"}
        for tx in dict.fromkeys(line.tx for line in lines):
            if tx is None or tx in committed:
                continue
            if tx in first.transactions:
                raise AdminError(
                    f"The commit of tx {tx} has not come. Wait for it, or if the unreadable "
                    "line was that commit, write it into the mended text."
                )
            lines.append(Line("commit", tx))  # the rest of this one was never set aside
        return _commits_last(lines), intake.schemas

    def resend(self, item: Item) -> None:
        """Puts what newer changes have left of an item into the journal. The source is stopped."""
        journal = self._journal
        with journal.transaction("DEFERRED"):
            item = items.with_id(journal, item.part_of or item.id)
            if item.state != ItemState.WAITING:
                return  # it has gone with another line of its transaction
            lines, schemas = self.lines_of(item)
            head = journal.head
        later = LaterChanges(lines, schemas)
        if not item.has_later_changes:
            self._read_journal(later, item.first)
        with settling.changing(journal) as changed:
            if items.with_id(journal, item.id) != item:
                raise AdminError(f"Item {item.id} has changed meanwhile. Try again.")
            if item.has_later_changes:
                later.read_noted(journal)
            else:
                self._read_journal(later, head)
            outcome = self._outcome(item, lines, schemas, later)
            changed += [item, *items.with_further_lines(journal, item)[1:]]
            item.resent_first = journal.head
            item.resent_end = self._append(outcome.left)
            for line in outcome.left:
                moment = _moment_of(item, line)
                changes = later_changes.changes_of(line, schemas, self._source.id, moment)
                later_changes.note_changes(journal, changes)
            self._list_superseded(item, outcome)
            for each in changed:
                self._note_resent(each, outcome)
        with journal.transaction():
            later_changes.forget_unless_needed(journal)

    def discard(self, item: Item, account: str) -> None:
        """Drops an item's lines. Each target that they would have reached stays marked."""
        journal = self._journal
        with settling.changing(journal) as changed:
            for each in items.with_further_lines(journal, item):
                if each.state != ItemState.WAITING:
                    continue
                each.state = ItemState.DROPPED
                changed.append(each)
                if not each.breaks:
                    self._mark_broken([None] if each.has_unknown_file else each.files)
                for target in self._targets():
                    if target.is_concerned(each):
                        reason = f"It was discarded at {self._source.name}: {each.reason}"
                        self._mark_as_lacking(target, each, each.events, account, reason)
        with journal.transaction():
            later_changes.forget_unless_needed(journal)

    def _intake(self) -> Intake:
        entry = self._loaded.environment.source_or_target(self._source.name)
        schemas = schemas_at(self._journal, self._source, self._journal.head)
        as_written = upgrade.takes_values_as_written(self._loaded, entry)
        return Intake(schemas, as_written, finer_times_of(self._loaded, entry))

    def _targets(self) -> Iterable[ReachedTarget]:
        return reach.targets_of(self._journal, self._loaded.environment, self._source)

    def _mended_text(self, item: Item) -> bytes:
        text = items.mended_text(self._journal, item)
        if text is not None:
            return text
        # A `create` or a setting may have made it readable as it is.
        return item_files.at_fault(self._journal, item, item.fault_size)

    def _read_journal(self, later: LaterChanges, start: int) -> None:
        sources = self._journal.members(self._source.kind)
        if not later.read_journal(self._journal, sources, start):
            raise AdminError(
                "The journal no longer tells what has changed since, so a resend might overwrite "
                "newer changes. Have the source send the record again, and discard this."
            )

    def _outcome(
        self, item: Item, lines: list[Line], schemas: FileSchemas, later: LaterChanges
    ) -> _Outcome:
        outcome = _Outcome([], [], [])
        for line in lines:
            moment = _moment_of(item, line)
            left = what_is_left(line, moment, schemas, later)
            outcome.left.extend(left)
            if left == [line] or line.op == "create":
                continue
            outcome.superseded.append(line)
            own = (self._source.id, line.subscription or "")
            for key in later_changes.keys_of(line, schemas):
                changes = later.after(moment, line, key)
                if changes and all((each.source, each.subscription) != own for each in changes):
                    outcome.superseded_elsewhere.append((line, changes))
        return outcome

    def _append(self, lines: list[Line]) -> int:
        """Writes lines as the source would, and leaves its place as it is. Returns the new head."""
        journal = self._journal
        answer = journal.fact(self._source, Fact.ANSWER)
        buffer = TransactionBuffer([])
        buffer.add([encode_json(line) for line in lines], lines, journal.offset(self._source))
        head = writing.append(journal, self._source, buffer.take())
        journal.set_fact(self._source, Fact.ANSWER, answer)
        return head

    def _list_superseded(self, item: Item, outcome: _Outcome) -> None:
        """Marks the targets for which the newer changes do not make up for the old events."""
        reason = f"It was mended at {self._source.name}, but its record had changed since."
        for target in self._targets():
            if not self._loaded.view.mirrors(target.entry, self._loaded.settings(target.entry)):
                wanted = [line for line in outcome.superseded if _gets(target, line)]
                if wanted:
                    self._put_on_list(target.member, item, wanted, reason)
                continue
            lacking = [
                line
                for line, changes in outcome.superseded_elsewhere
                if _gets(target, line)
                and not any(_gets_too(target, line, each) for each in changes)
            ]
            if lacking:
                self._mark_as_lacking(target, item, len(lacking), item.account, reason)

    def _put_on_list(self, target: Member, item: Item, lines: list[Line], reason: str) -> None:
        """Lets the operator decide whether a target that appends gets old events after new ones."""
        own = items.new_item(ItemKind.TRANSACTION, target, item.account, reason)
        own.state = ItemState.WAITING
        own.source = self._source.id
        own.events = len(lines)
        own.transactions = {line.tx: 0 for line in lines if line.tx}
        for line in lines:
            own.add_file(line.file)
        creates = list(map(_alone, self._journal.creates(self._source, self._journal.head)))
        own.fault_start = sum(len(text) + 1 for text in creates)
        own.fault_size = len(encode_json(lines[0]))
        commits = [Line("commit", tx) for tx in own.transactions]
        texts = map(encode_json, _commits_last([*lines, *commits]))
        item_files.append(self._journal, own, [*creates, *texts])
        items.add(self._journal, own)

    def _mark_as_lacking(
        self, target: ReachedTarget, item: Item, events: int, account: str, reason: str
    ) -> None:
        own = items.new_item(item.kind, target.member, account, reason)
        own.state = ItemState.DISCARDED
        own.file_name = ""
        own.events = events
        own.files = target.files_of(item)
        own.has_unknown_file = item.has_unknown_file
        own.removes_records = True  # nobody knows what an unreadable line has done
        items.add(self._journal, own)

    def _note_resent(self, item: Item, outcome: _Outcome) -> None:
        item.state = ItemState.RESENT
        item.collecting = []
        if outcome.superseded:
            events = counted(len(outcome.superseded), "event")
            item.note = f"Newer changes had taken the place of {events}."
        for break_id in item.breaks.values():
            breaks.mend(self._journal, break_id)
        self._mark_broken({line.file for line, _ in outcome.superseded_elsewhere})

    def _mark_broken(self, files: Iterable[str | None]) -> None:
        for file in files:
            breaks.mark_broken(self._journal, self._source, BreakReason.DISCARDED, file)


def _moment_of(item: Item, line: Line) -> Moment:
    return Moment(item.transactions.get(line.tx or "", item.first), item.id)


def _commits_last(lines: list[Line]) -> list[Line]:
    """Returns the lines with each transaction's together, in the order of their commits."""
    ends = {line.tx: index for index, line in enumerate(lines) if line.op == "commit"}
    indexes = {id(line): index for index, line in enumerate(lines)}

    def place(line: Line) -> tuple[int, bool]:
        if line.tx is None:
            return indexes[id(line)], False
        return ends[line.tx], line.op == "commit"

    return sorted(lines, key=place)


def _alone(create: bytes) -> bytes:
    return encode_json(replace(decode_line(create), tx=None))


def _gets(target: ReachedTarget, line: Line) -> bool:
    return target.selection.wants(line, origin_of(line))


def _gets_too(target: ReachedTarget, line: Line, change: KeyChange) -> bool:
    later_line = replace(line, subscription=change.subscription or None)
    return target.member.reads(change.source) and _gets(target, later_line)
