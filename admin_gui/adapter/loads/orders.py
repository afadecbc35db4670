"""Places orders for a target. Its worker carries them out at once, or at its next start."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from admin_gui.adapter.journal import shared_counters
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import load_state
from admin_gui.adapter.loads.load_state import LoadOrder, LoadState, Task
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import Line, decode_line, encode_json
from admin_gui.sdk.load import LoadKind


class OrderItem(NamedTuple):
    """An event to deliver, or one that names a record to rewrite."""

    line: Line
    #: The id of the source that has read it. A record to rewrite need not name one.
    source: int | None = None


def load_files(
    journal: Journal, target: Member, kind: LoadKind, files: list[str] | None = None
) -> int:
    """Orders the kept records of these files, or of all. Returns the order's number."""
    return _place(journal, target, LoadOrder(kind, Task.LOAD_FILES, files=files))


def rewrite_keys(
    journal: Journal, target: Member, kind: LoadKind, items: Iterable[OrderItem]
) -> int:
    """Orders each named record's present state, or its delete. Returns the order's number.

    A line needs only its `file`, and the key's fields in `data`. A key in `before` counts too.
    """
    return _place(journal, target, _with_items(journal, LoadOrder(kind, Task.REWRITE_KEYS), items))


def deliver_events(journal: Journal, target: Member, items: Iterable[OrderItem]) -> int:
    """Orders whole transactions as they were, with their commits. Returns the order's number."""
    order = LoadOrder(LoadKind.RESEND, Task.DELIVER_EVENTS)
    return _place(journal, target, _with_items(journal, order, items))


def is_waiting(journal: Journal, target: Member, number: int) -> bool:
    """Tells whether an order is still to be carried out, or is under way."""
    return any(order.number == number for order in load_state.read(journal, target).orders)


def failure_of(journal: Journal, target: Member, number: int) -> str:
    """Returns why a repair was given up. Empty if it was not."""
    return load_state.read(journal, target).failed_orders.get(str(number), "")


def is_done(journal: Journal, target: Member, number: int) -> bool:
    """Tells whether all that an order has asked for is durable in the target."""
    return not is_waiting(journal, target, number) and not failure_of(journal, target, number)


def due(state: LoadState, position: int, only_order: int | None) -> list[LoadOrder]:
    """Returns the orders that a target is to carry out at a position, the first first."""
    return [
        order
        for order in state.orders
        if order.due_at <= position and only_order in (None, order.number)
    ]


def withdraw_loads(state: LoadState) -> list[LoadOrder]:
    """Takes back the orders to load files, of a target that does not run. Returns them."""
    withdrawn = [order for order in state.orders if order.task == Task.LOAD_FILES]
    state.orders = [order for order in state.orders if order.task != Task.LOAD_FILES]
    return withdrawn


def items_of(journal: Journal, order: LoadOrder) -> Iterator[OrderItem]:
    """Yields the keys or the events of an order."""
    with open(_items_path(journal, order), "rb") as file:
        for text in file:
            source, _, line = text.partition(b" ")
            yield OrderItem(decode_line(line), int(source) or None)


def delete_items(journal: Journal, order: LoadOrder) -> None:
    """Deletes the keys or the events of an order that is done."""
    if order.items_name:
        shared_files.remove(_items_path(journal, order))


def add(state: LoadState, order: LoadOrder) -> None:
    """Gives an order its number, and puts it after the others. `announce` must follow."""
    state.orders_placed += 1
    order.number = state.orders_placed
    state.orders.append(order)


def announce(journal: Journal, target: Member) -> None:
    """Lets the supervisor know that a target has a new order."""
    with shared_counters.mapped(journal.counters_path(target)) as counters:
        counters[Slot.IS_CATCHING_UP] = True
        counters[Slot.ORDERS_PLACED] += 1


def _place(journal: Journal, target: Member, order: LoadOrder) -> int:
    with load_state.changing(journal, target) as state:
        add(state, order)
    announce(journal, target)
    return order.number


def _items_path(journal: Journal, order: LoadOrder) -> Path:
    return journal.folder / STATE / "orders" / order.items_name


def _with_items(journal: Journal, order: LoadOrder, items: Iterable[OrderItem]) -> LoadOrder:
    """Writes the items beside the journal, so that no source waits for a long list."""
    order.items_name = os.urandom(8).hex()
    path = _items_path(journal, order)
    counts: Counter[str] = Counter()
    write_file(path, b"", private=True)
    try:
        with open(path, "ab") as file:
            for line, source in items:
                file.write(b"%d %b\n" % (source or 0, encode_json(line)))
                if line.op != "commit":
                    counts[line.file or ""] += 1
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        shared_files.remove(path)
        raise AdminError(f"Cannot write {path}: {error.strerror}.") from None
    order.item_counts = dict(counts)
    return order
