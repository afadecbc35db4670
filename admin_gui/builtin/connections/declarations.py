"""Keeps track of the fields by which the reader of a topic or queue will type a record."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

from admin_gui.sdk import AdabasObject, Event, Field
from admin_gui.sdk.origins import may_be_same


class Declarations:
    """The `create`s that one target has sent to one destination since its start."""

    def __init__(self) -> None:
        #: By file and origin. The latest is the last.
        self._creates: dict[str, dict[str | None, Event]] = {}

    def add(self, create: Event) -> None:
        """Notes a `create` that has been sent."""
        earlier = self._creates.get(create.file_name, {})
        if create.origin is None:  # it holds for all origins
            earlier = {}
        others = {origin: each for origin, each in earlier.items() if origin != create.origin}
        self._creates[create.file_name] = {**others, create.origin: create}

    def create_for(self, event: Event) -> Event | None:
        """Returns the `create` under which the reader will take an event, if one was sent."""
        for origin, create in reversed(self._creates.get(event.file_name, {}).items()):
            if may_be_same(origin, event.origin):
                return create
        return None

    def fields_for(self, event: Event) -> Sequence[Field] | None:
        """Returns the fields by which the reader will type an event, if any were sent."""
        create = self.create_for(event)
        return create.fields if create else None


def as_operation(event: Event, operation: str, data: dict[str, Any] | None = None) -> Event:
    """Returns an event of the same file and origin, with another operation and other data."""
    other = copy.copy(event)
    other.operation = operation
    other.data = AdabasObject(data or {})
    other.before = None
    return other
