"""The calls that a target gets for some events, in the adapter's order, with no journal behind them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.events import Command, Commit, Event


class Call(NamedTuple):
    method: str
    argument: Any

    def make(self, target: Any) -> None:
        if getattr(target, self.method)(self.argument) is False and self.method in (
            "commit",
            "flush",
        ):
            raise AdminError(f"{self.method} returned False.")
        if self.method == "flush" and getattr(target, "flush_due", False):
            target.flush_due = False


def transactions(items: Iterable[Event | Command | Commit]) -> Iterator[list[Call]]:
    """Each one whole, in the order of the commits. One that has no commit is held back, and an empty one left out."""
    begun: dict[str | None, list[Call]] = {}
    for item in items:
        tx = item.transaction_id
        if not isinstance(item, Commit):
            call = Call("command" if isinstance(item, Command) else item.operation, item)
            if tx is None:
                yield [call, Call("commit", None)]
            else:
                begun.setdefault(tx, []).append(call)
        elif tx in begun:
            yield [*begun.pop(tx), Call("commit", tx)]


def batches(target: Any, whole: Iterable[list[Call]]) -> Iterator[list[Call] | None]:
    """The transactions, with None wherever a `flush` is due. Make each one's calls before taking the next."""
    size, waiting = getattr(target, "batch_size", None), 0
    for calls in whole:
        yield calls
        waiting += (len(calls) - 1) * hasattr(target, "flush")
        if waiting and ((size and waiting >= size) or getattr(target, "flush_due", False)):
            yield None
            waiting = 0
    if waiting:
        yield None


def position_for_try(target: Any, stored: object) -> str:
    """What `flush` gets during Try. A user's target may store it blindly, so it gets back what it has stored."""
    return (
        ""
        if not stored or type(target).__module__.startswith("admin_gui.builtin.")
        else str(stored)
    )
