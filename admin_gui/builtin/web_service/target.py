"""The built-in target that posts events to a web service."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from admin_gui.builtin.web_service.parameters import LAYOUT
from admin_gui.sdk import AbstractTarget, Command, Event, Layout, Step

if TYPE_CHECKING:
    from admin_gui.builtin.web_service.endpoint import Endpoint
    from admin_gui.builtin.web_service.outbox import Outbox


class WebService(AbstractTarget):
    """Posts batches of events to a URL as JSON, each with an idempotency key."""

    libraries = ("httpx",)
    batch_bytes = 2**62  # the outbox counts them
    _transaction: str | None = None

    def getMetadata(self) -> Layout:
        return LAYOUT

    def setParameter(self, name: str, parameters: Mapping[str, Any]) -> None:
        from admin_gui.builtin.web_service.endpoint import Endpoint
        from admin_gui.sdk import Commit, encode_event

        super().setParameter(name, parameters)
        self.batch_size, self.batch_timeout = (
            parameters["batchSize"],
            float(parameters["batchTimeout"]),
        )
        self._encode, self._commit_of = encode_event, Commit
        self._endpoint: Endpoint = Endpoint(self)

    def verify(self) -> Iterator[Step]:
        return self._endpoint.steps()

    def isServiceOkay(self) -> bool:
        self._endpoint.look("HEAD")
        return True

    @cached_property
    def _outbox(self) -> Outbox:
        """Made at its first use, since `position_owner` is set after the start."""
        from admin_gui.builtin.web_service.outbox import Outbox

        state = None if self.trying or self.checking else self.environment_folder / "state"
        return Outbox(state, self.position_owner, self.parameters)

    def stored_position(self) -> str | None:
        from admin_gui.builtin.web_service.outbox import stored_position

        return stored_position(self.environment_folder / "state", self.position_owner)

    def _add(self, item: Event | Command) -> None:
        self._transaction = item.transaction_id
        self._outbox.add(self._encode(item, key=True))

    create = populate = insert = update = delete = command = _add  # type: ignore[assignment]

    def commit(self, transaction_id: str | None) -> bool:
        # The events' own id: a new target gets the stored `create`s with theirs, and then a commit with none.
        if self._transaction is not None:
            self._outbox.add(self._encode(self._commit_of(self._transaction)))
            self._transaction = None
        self.flush_due = self._outbox.end_transaction()
        return True

    def flush(self, position: str) -> None:
        from admin_gui.builtin.web_service.delivery import Rejected, deliver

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
        for part in ("_outbox", "_endpoint"):
            if made := vars(self).pop(part, None):
                made.close()
