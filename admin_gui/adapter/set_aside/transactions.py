"""Moves a target past the transaction that it fails on, and puts that on its list."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from admin_gui.adapter.journal import reading, shared_counters
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.schemas import schemas_at
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import load_state
from admin_gui.adapter.log import log_file
from admin_gui.adapter.search import delivery_log
from admin_gui.adapter.search.delivery_log import SpanKind
from admin_gui.adapter.set_aside import (
    item_files,
    items,
    later_changes,
    load_records,
    settling,
)
from admin_gui.adapter.set_aside.items import Item
from admin_gui.model.log import LogLevel
from admin_gui.model.set_aside import ItemKind, ItemState
from admin_gui.model.status import WorkerStatus
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import Line, decode_line, encode_json, origin_of
from admin_gui.sdk.origins import may_be_same, names_file
from admin_gui.sdk.plurals import counted

#: The account of an item that a target has set aside by itself.
ITSELF = "the target itself"


def not_stuck(name: str) -> AdminError:
    """Returns the error for one that has nothing to set aside."""
    return AdminError(f"{name} is not stuck on a transaction.")


def count_events(journal: Journal, target: Member, stuck_at: int) -> int:
    """Counts the events that `take` would take from a target."""
    excerpts = reading.transaction(journal, target, stuck_at)
    return sum(not excerpt.is_commit for excerpt in excerpts)


def take(journal: Journal, target: Member, worker: WorkerStatus, account: str) -> Item:
    """Moves a target that is not running past the transaction that it has failed on."""
    finish_moves(journal, target)
    if worker.is_stuck_in_load:
        return load_records.take(journal, target, worker, account)
    stuck_at = worker.stuck_at
    if journal.position(target) != stuck_at or not journal.lag(target, stuck_at).events:
        raise not_stuck(target.name)
    item = items.new_item(ItemKind.TRANSACTION, target, account, worker.error)
    item.first = stuck_at
    with journal.transaction():
        items.add(journal, item)
    try:
        _write_lines(journal, target, item, worker.event_at_fault)
    except AdminError:
        items.remove(journal, item)
        raise
    with journal.transaction():
        items.save(journal, item)
        delivery_log.note_jump(journal, target, SpanKind.SET_ASIDE, item.first, item.end)
    _move_past(journal, target, item)
    events = counted(item.events, "event")
    text = f"{account} has set a transaction aside in {items.path_of(journal, item)} ({events})."
    log_file.add_message(journal.folder, LogLevel.WARNING, target.name, text)
    return item


def has_room(journal: Journal, target: Member, limit: int) -> bool:
    """Tells whether a target may set one more transaction aside by itself."""
    return len(items.select(journal, settling.WITH_LINES, target)) < limit


def finish_moves(journal: Journal, target: Member) -> None:
    """Completes or takes back what a crash has interrupted. The target is not running."""
    for item in items.select(journal, [ItemState.CHOSEN], target):
        if item.size:
            _move_past(journal, target, item)
        else:
            items.remove(journal, item)


def _move_past(journal: Journal, target: Member, item: Item) -> None:
    if journal.position(target) == item.first:
        shared_counters.write(journal.counters_path(target), Slot.POSITION, item.end)
    with settling.changing(journal) as changed:
        item.state = ItemState.WAITING
        changed.append(item)


def _write_lines(journal: Journal, target: Member, item: Item, at_fault: int | None) -> None:
    item.source = next(reading.transaction(journal, target, item.first)).source
    item_files.append(journal, item, _with_creates(journal, target, item, at_fault))


def _with_creates(
    journal: Journal, target: Member, item: Item, at_fault: int | None
) -> Iterator[bytes]:
    """Yields a transaction with its files' `create`s, by which its values keep their types.

    It describes the transaction in the item as it goes. Unless the event `at_fault` is known, or
    the only one, the item names no record at fault.
    """
    assert item.source is not None
    source = journal.source_with_id(item.source)
    schemas = schemas_at(journal, source, item.first)
    creates: dict[str | None, list[Line]] = {}
    for text in journal.creates(source, item.first):
        create = decode_line(text)
        create.tx = None
        creates.setdefault(create.file, []).append(create)
    for excerpt in reading.transaction(journal, target, item.first):
        line = excerpt.line
        of_file = creates.get(line.file, [])
        fitting = [each for each in of_file if may_be_same(origin_of(each), origin_of(line))]
        if fitting and line.op != "create":
            yield encode_json(fitting[-1])
        creates[line.file] = [create for create in of_file if create not in fitting]
        text = excerpt.text
        if line.unchanged and _is_filtered(journal, target, line):
            text = _completed(journal, excerpt)
        item.end = excerpt.end
        if line.tx:
            item.transactions[line.tx] = excerpt.end
        if not excerpt.is_commit:
            item.events += 1
            item.add_file(line.file)
            item.removes_records |= later_changes.removes_record(line, schemas)
            if item.events == 1 or excerpt.number == at_fault:
                item.fault_start = item.size
                item.fault_size = len(text)
            elif at_fault is None:
                item.fault_size = 0
        yield text


def _is_filtered(journal: Journal, target: Member, line: Line) -> bool:
    given = load_state.read(journal, target).given
    rows = given.choices.filters if given else ()
    return any(names_file(row.file, line.file or "", None) for row in rows)


def _completed(journal: Journal, excerpt: reading.Excerpt) -> bytes:
    """Fills in unchanged values for a filter now, since a resend may no longer find them kept."""
    from admin_gui.adapter.records.unchanged_values import UnchangedValues  # few targets need it

    with contextlib.closing(UnchangedValues(journal.folder)) as values:
        return encode_json(values.completed(excerpt.source, excerpt.number, excerpt.line))
