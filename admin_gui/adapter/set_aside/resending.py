"""Resends a target's items, by orders that its worker carries out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import msgspec

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import needs, orders
from admin_gui.adapter.loads.orders import OrderItem
from admin_gui.adapter.records.snapshot import KeptFile
from admin_gui.adapter.set_aside import item_files, items, settling
from admin_gui.adapter.set_aside.items import Item
from admin_gui.adapter.set_aside.later_changes import LaterChanges, Moment
from admin_gui.adapter.set_aside.superseding import what_is_left
from admin_gui.model.records import BreakReason
from admin_gui.model.set_aside import ItemState
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import (
    RECORD_OPERATIONS,
    FileSchemas,
    Line,
    decode_line,
    is_clearing,
    raw,
)
from admin_gui.sdk.load import LoadKind

#: A gap for one of these reasons lacks other events than an item's own.
_OTHER_GAPS = (None, BreakReason.SKIPPED, BreakReason.DISCARDED, BreakReason.LOST)


def order_originals(journal: Journal, target: Member, item: Item) -> None:
    """Has a target that appends get an item's events as they were."""
    with settling.changing(journal) as changed:
        item = _still_waiting(journal, item)
        events = _as_order(item, _lines(journal, item))
        _note_ordered(item, [orders.deliver_events(journal, target, events)])
        changed.append(item)


def order_present_state(
    journal: Journal, target: Member, item: Item, kept_files: list[KeptFile]
) -> None:
    """Has a mirror get what has come of an item's events. Raises `AdminError` if unknown."""
    doubt = _doubt_about(item, kept_files)
    if doubt:
        _order_what_is_left(journal, target, item, doubt)
        return
    cleared = {line.file for line in _lines(journal, item) if is_clearing(line)}
    if not all(cleared):  # one of them names no file
        cleared = {kept.name for kept in kept_files}

    def records() -> Iterator[Line]:
        lines = _lines(journal, item)
        return (line for line in lines if line.op in RECORD_OPERATIONS and line.file not in cleared)

    with settling.changing(journal) as changed:
        item = _still_waiting(journal, item)
        numbers = []
        if cleared:
            files = []
            for name in sorted(filter(None, cleared)):
                files += needs.listed_names(journal, target, name)
            numbers.append(orders.load_files(journal, target, LoadKind.RELOAD, files))
        if next(records(), None):
            keys = _as_order(item, records())
            numbers.append(orders.rewrite_keys(journal, target, LoadKind.RESEND, keys))
        _note_ordered(item, numbers)
        changed.append(item)


def _doubt_about(item: Item, kept_files: list[KeptFile]) -> str:
    """Returns why the kept records may lack what has come of an item's events, or nothing."""
    trusted = list(_OTHER_GAPS)
    if not item.is_from_version_1:
        trusted.append(BreakReason.TRIMMED_BY_VERSION_1)
    for kept in kept_files:
        if kept.name in item.files and kept.reason and kept.reason not in trusted:
            return f"The present records of {kept.name} are not known, because {kept.reason}."
    kept_names = {kept.name for kept in kept_files}
    for file in item.files:
        if file not in kept_names:
            return f"No records of {file} are kept."
    return ""


def _order_what_is_left(journal: Journal, target: Member, item: Item, doubt: str) -> None:
    """Orders those of the original events that the journal shows no later change for."""
    schemas = FileSchemas()
    lines = [line for line in _lines(journal, item) if line.op != "create"]
    later = LaterChanges(lines, schemas)
    sources = journal.sources_of(target)
    head = journal.head
    if item.is_from_version_1 or not later.read_journal(journal, sources, item.end):
        raise AdminError(
            f"{doubt} The journal no longer tells what has changed since, so a resend might "
            "overwrite newer changes. Have the source send the file again, and discard this."
        )
    with settling.changing(journal) as changed:
        item = _still_waiting(journal, item)
        # The rest is read while no source can write, so no newer change gets ahead of the order.
        if not later.read_journal(journal, sources, head):
            raise AdminError("The journal was trimmed meanwhile. Try again.")
        moment = Moment(item.end, item.id)
        left = [part for line in lines for part in what_is_left(line, moment, schemas, later)]
        _note_ordered(item, [orders.deliver_events(journal, target, _as_order(item, left))])
        changed.append(item)


def _still_waiting(journal: Journal, item: Item) -> Item:
    stored = items.with_id(journal, item.id)
    if stored.state != ItemState.WAITING:
        raise AdminError(f"Item {item.id} is {stored.state.lower()} by now.")
    return stored


def _note_ordered(item: Item, numbers: list[int]) -> None:
    item.state = ItemState.RESENDING
    item.orders = numbers
    item.has_resend_failed = False


def _as_order(item: Item, lines: Iterable[Line]) -> Iterator[OrderItem]:
    return (OrderItem(line, item.source) for line in lines)


def _lines(journal: Journal, item: Item) -> Iterator[Line]:
    """Yields an item's transaction. Each record has the key and the fields that it had then."""
    schemas = FileSchemas()
    if item.source is not None:
        schemas = FileSchemas(key=journal.source_with_id(item.source).key)
    for number, text in enumerate(item_files.texts(journal, item), 1):
        try:
            line = decode_line(text)
        except msgspec.DecodeError as error:
            path = items.path_of(journal, item)
            raise AdminError(f"Line {number} of {path} is no event: {error}.") from None
        if line.op == "create":
            schemas.declare(line)
            if line.tx is None and item.fault_size != item.size - 1:
                continue  # it is only there for the types
        elif line.op in RECORD_OPERATIONS:
            schema = schemas.schema_of(line)
            line.key = line.key or tuple(schema.key)
            line.read_under = raw(schema.fields or [])
        yield line
