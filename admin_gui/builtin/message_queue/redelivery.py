"""Recognises the messages that a broker sends again under new ids, as RabbitMQ and Artemis do.

What was not acknowledged comes first on the next connection, in its old order. So the repeats are
the messages at the start that match the end of what the journal holds, one by one and up to its
very last message.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import Any

#: The header in which the target gives each message an id that no broker changes.
EVENT_ID = "eventId"
_LASTING_HEADERS = (EVENT_ID, "amqp-message-id", "timestamp")


def digest_of(frame: Any) -> str:
    """Returns what tells a message from others, whichever connection it comes on."""
    headers = "\n".join(frame.headers.get(name, "") for name in _LASTING_HEADERS)
    return hashlib.blake2b(headers.encode() + b"\0" + frame.body, digest_size=8).hexdigest()


def count_repeats(stored: Sequence[str], frames: Sequence[Any]) -> int | None:
    """Returns how many of a connection's first frames the journal holds, or None until more come.

    `stored` has the digests of the journal's latest messages. Where the first frame matches several
    of them, nobody can tell which it repeats, and none counts as a repeat.
    """
    first = digest_of(frames[0])
    if stored.count(first) != 1:
        return 0
    expected = stored[stored.index(first) :]
    for digest, frame in zip(expected, frames, strict=False):
        if frame.headers.get("redelivered") != "true" or digest_of(frame) != digest:
            return 0
    if len(frames) < len(expected):
        return None
    return len(expected)
