"""What the targets share that pass events on to a broker."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from admin_gui.sdk import AbstractTarget, Command, Event, Number


def batch_parameter(size: int) -> Number:
    """Returns the parameter for the size of a batch, with this default."""
    return Number(
        "batchSize",
        "Batch size",
        default=size,
        required=True,
        minimum=1,
        whole=True,
        help=(
            "Events after which the broker must confirm. A batch also ends when no more "
            "are at hand."
        ),
    )


class ForwardingTarget(AbstractTarget):
    """Sends each item as it comes, and confirms once a batch is full or no more are at hand."""

    batch_size = None

    def setParameter(self, name: str, parameters: Mapping[str, Any]) -> None:
        """Takes the settings, and begins the first batch."""
        super().setParameter(name, parameters)
        self._room: int = parameters["batchSize"]

    def send(self, item: Event | Command) -> None:
        """Hands an item to the broker, which need not have confirmed it yet."""
        raise NotImplementedError

    def confirm(self) -> None:
        """Returns only when the broker holds all that was sent."""
        raise NotImplementedError

    def _forward(self, event: Event | Command) -> None:
        self.send(event)
        self._room -= 1
        self.flush_due = self._room <= 0

    create = populate = insert = update = delete = _forward

    def command(self, command: Command) -> None:
        """Sends a command as any event."""
        self._forward(command)

    def flush(self, position: str) -> None:
        """Has the batch confirmed, and begins the next."""
        self.confirm()
        self._room = self.parameters["batchSize"]
