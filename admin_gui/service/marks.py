"""The decorators that tell how a call is made on a server.

A call with no mark changes something. It runs to its end though the connection breaks, and the
server notes its outcome, so that the caller can ask for it afterwards.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from typing import TypeVar

CallT = TypeVar("CallT", bound=Callable[..., object])


class CallKind(Enum):
    """Tells what becomes of a call when its connection breaks."""

    CHANGING = auto()
    READING = auto()
    WHILE_CONNECTED = auto()
    LOCAL_ONLY = auto()


def reads(call: CallT) -> CallT:
    """Marks a call that is harmless to repeat. A broken connection cancels it."""
    vars(call)["kind"] = CallKind.READING
    return call


def while_connected(call: CallT) -> CallT:
    """Marks a call whose effect ends with its connection. The server waits for it to clean up."""
    vars(call)["kind"] = CallKind.WHILE_CONNECTED
    return call


def local_only(call: CallT) -> CallT:
    """Marks a call that no server answers."""
    vars(call)["kind"] = CallKind.LOCAL_ONLY
    return call


def reports(progress_type: object) -> Callable[[CallT], CallT]:
    """Names the type of what a call gives to `on_progress`."""

    def mark(call: CallT) -> CallT:
        vars(call)["progress_type"] = progress_type
        return call

    return mark


def kind_of(call: Callable[..., object]) -> CallKind:
    """Returns the kind that a call is marked with."""
    return getattr(call, "kind", CallKind.CHANGING)


def progress_type_of(call: Callable[..., object]) -> object:
    """Returns the type of a call's progress, or None if it has none."""
    return getattr(call, "progress_type", None)
