"""What the targets share that pass events on to a broker."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from admin_gui.sdk import AbstractTarget, Command, Event, Number


def batch_parameter(size: int) -> Number:
    return Number(
        "batchSize",
        "Batch size",
        default=size,
        required=True,
        minimum=1,
        whole=True,
        help="Events after which the broker must confirm. A batch also ends when no more are at hand.",
    )


class Forwarding(AbstractTarget):
    """Sends each item as it comes, and has `confirm` called once a batch is full or the journal holds no more."""

    batch_size = None

    def setParameter(self, name: str, parameters: Mapping[str, Any]) -> None:
        super().setParameter(name, parameters)
        self._room: int = parameters["batchSize"]

    def send(self, item: Event | Command) -> None:
        raise NotImplementedError

    def confirm(self) -> None:
        """Return only when the broker holds all that was sent."""
        raise NotImplementedError

    def _forward(self, event: Event | Command) -> None:
        self.send(event)
        self._room -= 1
        self.flush_due = self._room <= 0

    create = populate = insert = update = delete = _forward

    def command(self, command: Command) -> None:
        self._forward(command)

    def flush(self, position: str) -> None:
        self.confirm()
        self._room = self.parameters["batchSize"]
