"""Tells an adapter under systemd what `systemctl` cannot: who asks, and what is to run."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from admin_gui.environment import accounts
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE, state_folder

#: An older order is that of a program which was killed before it could withdraw it.
ORDER_SECONDS = 180


class Order(msgspec.Struct, frozen=True):
    """Says who starts or stops the adapter. They note that in the history themselves."""

    account: str = msgspec.field(default_factory=accounts.account)
    #: The one source or target to start.
    only: str | None = None
    kept_stopped: tuple[str, ...] = ()


def _path(folder: Path) -> Path:
    return folder / STATE / "unit-order.json"


@contextlib.contextmanager
def placed(folder: Path, order: Order) -> Iterator[None]:
    """Leaves an order for the unit's adapter, until the block ends."""
    state_folder(folder)
    write_file(_path(folder), msgspec.json.encode(order))
    try:
        yield
    finally:
        _path(folder).unlink(missing_ok=True)


def take(folder: Path) -> Order | None:
    """Returns the order that waits, and removes it."""
    path = _path(folder)
    try:
        age = time.time() - path.stat().st_mtime
        order = msgspec.json.decode(path.read_bytes(), type=Order)
        path.unlink(missing_ok=True)
    except (OSError, msgspec.DecodeError):
        return None
    if age > ORDER_SECONDS:
        return None
    return order
