"""The `ReadContext` that a running source gets."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Mapping
from typing import Any

from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.reader import ReadContext


class SourceContext(ReadContext):
    """Gathers what a source says during its reads, until that is stored with their events."""

    def __init__(
        self,
        offset: Any,
        notes: Mapping[str, Any],
        rest: Callable[[float], None],
        open_transactions: Callable[[], set[str]],
    ) -> None:
        super().__init__(offset, notes)
        self._rest = rest
        self._open_transactions = open_transactions
        #: The notes that it has set, as JSON. None stands for one that is to be forgotten.
        self.changed_notes: dict[str, str | None] = {}
        #: The open transactions that it has given up.
        self.to_discard: set[str] = set()
        #: Since when its reads have brought nothing, if they do not.
        self.quiet_since: float | None = None

    def wait(self, seconds: float) -> None:
        """Reports the source as idle, and pauses until there is news."""
        self._rest(seconds)

    def busy(self) -> None:
        """Keeps the source from counting as idle."""
        self.quiet_since = None

    def set_note(self, key: str, value: Any) -> None:
        """Keeps a note for the next write."""
        try:
            self.changed_notes[key] = None if value is None else json.dumps(value)
        except (TypeError, ValueError) as error:
            raise AdminError(f"The source has set a note that JSON cannot hold: {error}.") from None
        super().set_note(key, value)

    def open_transactions(self) -> set[str]:
        """Returns the ids of the open transactions that the source has not given up."""
        return self._open_transactions() - self.to_discard

    def discard_open_transactions(self, ids: Collection[str] | None = None) -> None:
        """Has the next write drop these open transactions, or all."""
        opened = self.open_transactions()
        self.to_discard |= opened if ids is None else opened.intersection(ids)
