"""The base class of a source."""

from __future__ import annotations

from admin_gui.sdk.component import Component


class ReadContext:
    """What a source and the adapter tell each other."""

    def __init__(self) -> None:
        self.error: str | None = None

    def set_error(self, message: str) -> None:
        """Stop this source with a message. It is still closed."""
        self.error = message


class AbstractReader(Component):
    """Opened first, read until `eof`, and always closed."""

    def open(self, context: ReadContext) -> None:
        """Get ready for the first `read`."""

    def eof(self) -> bool:
        return True

    def read(self, context: ReadContext) -> object:
        return None
