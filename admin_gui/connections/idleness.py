"""Keeps a source that waits for its broker from being taken for one that has read all there is."""

from __future__ import annotations

import time

from admin_gui.sdk import Messages, ReadContext


class NotIdle:
    """The adapter counts two seconds with no message as idle. A blank message ends the count, but costs a write."""

    _due = 0.0

    def nothing(self, context: ReadContext) -> Messages | None:
        if time.monotonic() < self._due:
            return None
        self._due, offset = time.monotonic() + 0.75, context.offset
        return Messages([b""], lambda _: offset, str)
