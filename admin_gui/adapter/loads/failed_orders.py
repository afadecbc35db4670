"""Gives up a repair or a resend that keeps failing, so that delivery goes on."""

from __future__ import annotations

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import load_state, orders
from admin_gui.adapter.loads.load_state import LoadOrder, LoadState, Task
from admin_gui.adapter.log import log_file
from admin_gui.adapter.set_aside import items, settling
from admin_gui.adapter.set_aside.items import Item
from admin_gui.model.log import LogLevel
from admin_gui.model.set_aside import ItemState
from admin_gui.sdk.load import LoadKind

#: An order is given up after so many errors that might have passed, such as a lost connection.
_MOST_TRIES = 3
_KEPT_FAILURES = 10


def note_failure(
    journal: Journal, target: Member, error: str, *, is_permanent: bool, only_order: int | None
) -> bool:
    """Notes that a target, which does not run now, has failed in an order.

    Returns whether it is to go on without that order.
    """
    with settling.changing(journal) as changed, load_state.changing(journal, target) as state:
        due = orders.due(state, journal.position(target), only_order)
        if not due:
            return False
        order = due[0]
        item = _item_resent_by(journal, target, order)
        if item is None and order.kind != LoadKind.REPAIR:
            return False
        order.failures += 1
        if order.failures < _MOST_TRIES and not is_permanent:
            return False
        if item is None:
            numbers = [order.number]
            _note_failed_repair(state, order, error)
        elif _postpone(journal, target, order):
            return True
        else:
            numbers = item.orders
            item.state = ItemState.WAITING
            item.has_resend_failed = True
            item.note = f"Its resend has failed: {error}"
            changed.append(item)
        withdrawn = [each for each in state.orders if each.number in numbers]
        state.orders = [each for each in state.orders if each.number not in numbers]
    for each in withdrawn:
        orders.delete_items(journal, each)
    text = f"The {order.kind} has failed, and is given up."
    log_file.add_message(journal.folder, LogLevel.WARNING, target.name, text)
    return True


def _item_resent_by(journal: Journal, target: Member, order: LoadOrder) -> Item | None:
    for item in items.select(journal, [ItemState.RESENDING], target):
        if order.number in item.orders:
            return item
    return None


def _postpone(journal: Journal, target: Member, order: LoadOrder) -> bool:
    """Has a mirror that lags try once more when it has caught up. Returns whether it is to.

    The failed order gave it the records as they were at its position, and a newer change may mend
    them. The first try is not postponed, since the events that wait may depend on those records.
    """
    is_lagging = bool(journal.lag(target, journal.position(target)).events)
    if order.task == Task.DELIVER_EVENTS or order.due_at or not is_lagging:
        return False
    order.due_at = journal.head
    order.attempt = None
    order.failures = 0
    return True


def _note_failed_repair(state: LoadState, order: LoadOrder, error: str) -> None:
    earlier = list(state.failed_orders.items())[-_KEPT_FAILURES:]
    state.failed_orders = dict([*earlier, (str(order.number), error)])
