"""The base class of a source, and what it and the adapter tell each other."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from admin_gui.sdk.component import Component
from admin_gui.sdk.events import USUAL_KEY
from admin_gui.sdk.parameters import String


def key_parameter() -> String:
    """Returns the parameter `key`, for a source's `getMetadata`.

    The adapter takes from it the key of each file whose events name none.
    """
    return String(
        "key",
        "Key fields",
        default=USUAL_KEY,
        help="For files whose events name no key. "
        "Such as ISN, or with a file's own: id; items: order_id, line",
    )


class Resume(StrEnum):
    """The operator's choice of where to go on."""

    #: Read or deliver it again, from the oldest that there is.
    OLDEST = "oldest"
    #: Go on after it.
    NOW = "now"


class ReadContext:
    """What a source and the adapter tell each other."""

    def __init__(self, offset: Any = None, notes: Mapping[str, Any] | None = None) -> None:
        #: At `open`, the offset that the journal holds, or None. After that the source sets it in
        #: each `read`, to a new value that JSON can hold and that says where to go on after what
        #: that `read` returns.
        self.offset = offset
        self.error: str | None = None
        #: What `set_note` has stored, also in earlier runs.
        self.notes: dict[str, Any] = dict(notes or {})
        #: At `open`, the operator's answer to `PositionNeeded`. It holds until the source next
        #: stores something.
        self.resume: Resume | None = None
        #: Whether the adapter ends once its sources are idle. One that makes events up should make
        #: none.
        self.until_idle = False

    def set_note(self, key: str, value: Any) -> None:
        """Keeps a value that JSON can hold, or with None forgets it.

        It is stored with what this `read` returns. Notes are for the parts of a position that are
        too many to store anew with each offset.
        """
        if value is None:
            self.notes.pop(key, None)
        else:
            self.notes[key] = value

    def open_transactions(self) -> Collection[str]:
        """Returns the ids of the transactions that earlier reads have begun, and not committed."""
        return ()

    def discard_open_transactions(self, ids: Collection[str] | None = None) -> None:
        """Says that these open transactions, or all, will never be committed.

        That holds whatever this `read` returns.
        """

    def set_error(self, message: str) -> None:
        """Stops this source with a message, until the operator starts it. It is still closed."""
        self.error = message

    def wait(self, seconds: float) -> None:
        """Says that all there is has been read, and pauses.

        The pause ends early when the adapter has news.
        """
        time.sleep(seconds)

    def busy(self) -> None:
        """Says that there may be more, though this `read` has nothing.

        A server has yet to answer, for instance.
        """


class Messages(NamedTuple):
    """Many events from one `read`, which is much faster than one at a time."""

    #: JSON in our format or Debezium's: lines of a file, or the bodies of messages.
    bodies: Sequence[bytes]
    #: The offset after the first `n` of them, in the place of `context.offset`.
    offset_after: Callable[[int], Any]
    #: Where the one at an index came from, for an error: `employees.jsonl, line 12`.
    place_of: Callable[[int], str]
    #: The key of the one at an index. Debezium's names the record's key fields.
    key_of: Callable[[int], bytes | None] | None = None


class AbstractReader(Component):
    """A source is opened first, read until `eof`, and always closed.

    An exception is retried; `context.set_error` is not.
    """

    #: Whether reading without `acknowledge` leaves the source as it was, so a preview may do that.
    can_peek = False
    #: Every stored parameter as text, declared or not.
    stored_parameters: dict[str, Any] = {}  # noqa: RUF012 (replaced, never changed)

    def get_string(self, name: str) -> str | None:
        """Returns a parameter as text, by its key in any letter case."""
        values = {**self.stored_parameters, **self.parameters}
        for key, value in values.items():
            if key.casefold() != name.casefold() or value is None:
                continue
            if isinstance(value, bool):
                return str(value).lower()
            return str(value)
        return None

    def get_source(self) -> str | None:
        """Returns the parameter `source`, which says what to read from."""
        return self.get_string("source")

    def open(self, context: ReadContext) -> None:
        """Gets ready for the first `read`, going on from `context.offset`."""

    def eof(self) -> bool:
        """Tells whether the source has ended. One that waits for more never says so."""
        return True

    def read(self, context: ReadContext) -> object:
        """Returns an `Event`, `Command` or `Commit`, a dict or JSON in our format, or `Messages`.

        It should return within a second or so. With nothing to read, call `context.wait` and
        return None, which is skipped.
        """
        return None

    def acknowledge(self, offset: Any) -> None:
        """Learns that all up to this offset is safe in the journal.

        It is called between reads, on the same thread.
        """

    def keep_alive(self) -> None:
        """Is called about once a second instead of `read`, while the journal is full."""

    def progress(self) -> tuple[int, int] | None:
        """Returns how much has been read and how much there is, in any unit."""
        return None
