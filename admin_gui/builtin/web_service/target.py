"""The built-in target that posts events to a web service."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from admin_gui.builtin.connections.rules import Faults
from admin_gui.builtin.web_service.outbox import Outbox, stored_position
from admin_gui.builtin.web_service.parameters import LAYOUT
from admin_gui.sdk import AbstractTarget, Command, Commit, Event, Layout, Step, encode_event

if TYPE_CHECKING:
    from admin_gui.builtin.web_service.endpoint import Endpoint


class WebService(AbstractTarget):
    """Posts batches of events to a URL as JSON, each with an idempotency key."""

    libraries = ("httpx",)
    rule_keys = ("url", "token", "username", "password", "headers", "allowPlain")
    batch_bytes = 2**62  # the outbox counts them
    _transaction: str | None = None

    def getMetadata(self) -> Layout:
        """Returns the parameters."""
        return LAYOUT

    def broken_rules(self, parameters: Mapping[str, Any]) -> Faults:
        """Refuses a URL or headers that cannot be used, and secrets that would travel readable."""
        from admin_gui.builtin.web_service import rules  # needs httpx

        return rules.faults(self, parameters)

    def setParameter(self, name: str, parameters: Mapping[str, Any]) -> None:
        """Takes the settings."""
        # It needs httpx, an extra without which this type must still be listed.
        from admin_gui.builtin.web_service.endpoint import Endpoint

        super().setParameter(name, parameters)
        self.batch_size = parameters["batchSize"]
        self.batch_timeout = float(parameters["batchTimeout"])
        self._endpoint: Endpoint = Endpoint(self)

    def verify(self) -> Iterator[Step]:
        """Connects, and asks the service without posting."""
        return self._endpoint.steps()

    def isServiceOkay(self) -> bool:
        """Raises if the service gives no answer at all."""
        self._endpoint.look("HEAD")
        return True

    @cached_property
    def _outbox(self) -> Outbox:
        """Makes the outbox at its first use, since `position_owner` is set after the start."""
        if self.trying or self.checking:
            return Outbox(None, self.position_owner, self.parameters)
        return Outbox(self.environment_folder / "state", self.position_owner, self.parameters)

    def stored_position(self) -> str | None:
        """Returns the position that the outbox holds."""
        return stored_position(self.environment_folder / "state", self.position_owner)

    def _add(self, event: Event | Command) -> None:
        self._transaction = event.transaction_id
        self._outbox.add(encode_event(event, key=True))

    create = populate = insert = update = delete = _add

    def command(self, command: Command) -> None:
        """Posts a command as any event."""
        self._add(command)

    def commit(self, transaction_id: str | None) -> bool:
        """Ends a transaction, with its `commit` if it has an id."""
        # The events' own id counts: a new target gets the stored `create`s with theirs, and then a
        # commit with none.
        if self._transaction is not None:
            self._outbox.add(encode_event(Commit(self._transaction)))
            self._transaction = None
        self.flush_due = self._outbox.end_transaction()
        return True

    def flush(self, position: str) -> None:
        """Posts every request that is due, and stores the position."""
        from admin_gui.builtin.web_service.delivery import Rejected, deliver  # needs httpx too

        for count, request in enumerate(self._outbox.due(position)):
            if count:
                self.still_working()
            try:
                deliver(self._endpoint, request, self.still_working, self.log)
            except Rejected:
                self._outbox.withdraw(request)
                raise
        self._outbox.settle(position)

    def close(self) -> None:
        """Closes the outbox and the connection, as far as they were opened."""
        for part in ("_outbox", "_endpoint"):
            opened = vars(self).pop(part, None)
            if opened:
                opened.close()
