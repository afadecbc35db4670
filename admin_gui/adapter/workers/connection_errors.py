"""Recognises an error that a connection is to blame for, whichever library has raised it."""

from __future__ import annotations

#: Python's own classes, and those of the drivers, which need not be imported for this.
_CLASS_NAMES = frozenset(
    {
        "ConnectionError",
        "TimeoutError",
        "gaierror",
        "SSLError",
        "TransportError",
        "ConnectFailedException",
        "NotConnectedException",
        "ConnectionTimeout",
        "AdminShutdown",
    }
)
_DEEPEST_CAUSE = 20


def is_of_connection(error: BaseException | None) -> bool:
    """Tells whether an error, or one that has led to it, is a connection's."""
    for _ in range(_DEEPEST_CAUSE):
        if error is None:
            break
        if any(each.__name__ in _CLASS_NAMES for each in type(error).__mro__):
            return True
        if getattr(error, "connection_invalidated", False):  # SQLAlchemy's mark
            return True
        error = error.__cause__ or error.__context__
    return False
