"""Lets a load go on without a record that its target rejects, and puts that on the list."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import load_state
from admin_gui.adapter.loads.load_state import LoadOrder, RejectedRecord
from admin_gui.adapter.log import log_file
from admin_gui.adapter.records.snapshot import KeptRecord, Snapshot, earliest_position
from admin_gui.adapter.set_aside import item_files, items, settling
from admin_gui.adapter.set_aside.items import Item
from admin_gui.model.log import LogLevel
from admin_gui.model.set_aside import ItemKind, ItemState
from admin_gui.model.status import WorkerStatus
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import encode_json


def note_rejected(journal: Journal, target: Member, order: LoadOrder, record: KeptRecord) -> None:
    """Remembers the record on which a load has just failed."""
    file = record.file
    with load_state.changing(journal, target) as state:
        for stored in state.orders:
            if stored.number == order.number:
                stored.rejected = RejectedRecord(file.name, file.source, file.id, record.key)


def take(journal: Journal, target: Member, worker: WorkerStatus, account: str) -> Item:
    """Sets aside the record on which the load of a target that is not running has failed."""
    order = next(iter(load_state.read(journal, target).orders), None)
    if order is None or order.rejected is None or order.attempt is None:
        raise AdminError(f"{target.name} is no longer stuck on a record.")
    rejected = order.rejected
    position = order.attempt.position
    record = _kept_record(journal, target, rejected, position)
    item = items.new_item(ItemKind.TRANSACTION, target, account, worker.error)
    item.source = rejected.source
    item.first = position
    item.end = position
    item.events = 1
    item.add_file(rejected.file)
    with journal.transaction():
        items.add(journal, item)
    try:
        item_files.append(journal, item, _lines(item, record))
    except AdminError:
        items.remove(journal, item)
        raise
    with settling.changing(journal) as changed, load_state.changing(journal, target) as state:
        item.state = ItemState.WAITING
        changed.append(item)
        for stored in state.orders:
            if stored.number == order.number:
                stored.set_aside.append(rejected)
                stored.rejected = None
    text = (
        f"{account} has set a record of its {order.kind} aside in {items.path_of(journal, item)}."
    )
    log_file.add_message(journal.folder, LogLevel.WARNING, target.name, text)
    return item


def _kept_record(
    journal: Journal, target: Member, rejected: RejectedRecord, position: int
) -> KeptRecord:
    kept_position = max(position, earliest_position(journal.folder, target.source))
    with Snapshot(journal.folder, kept_position, target.source) as snapshot:
        files = [file for file in snapshot.files if file.id == rejected.kept_file]
        record = snapshot.record(files, rejected.key) if files else None
    if record is None:
        raise AdminError(f"The record that {target.name} rejects is no longer kept. Try it again.")
    return record


def _lines(item: Item, record: KeptRecord) -> Iterator[bytes]:
    """Yields the record after its file's `create`, and notes in the item where it lies."""
    if record.file.create:
        yield encode_json(replace(record.file.create, tx=None))
    text = encode_json(record.line)
    item.fault_start = item.size
    item.fault_size = len(text)
    yield text
