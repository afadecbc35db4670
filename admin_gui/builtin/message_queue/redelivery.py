"""Recognises the messages that a broker sends again under new ids, as RabbitMQ and Artemis do.

What was not acknowledged comes first on the next connection, in its old order. So the repeats are
the messages at the start that match the end of what the journal holds, one by one and up to its
very last message.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

#: The header in which the target gives each message an id that no broker changes.
EVENT_ID = "eventId"
_LASTING_HEADERS = (EVENT_ID, "amqp-message-id", "timestamp")


def digest_of(frame: Any) -> str:
    """Returns what tells a message from others, whichever connection it comes on."""
    headers = "\n".join(frame.headers.get(name, "") for name in _LASTING_HEADERS)
    return hashlib.blake2b(headers.encode() + b"\0" + frame.body, digest_size=8).hexdigest()


class PossibleRepeats(NamedTuple):
    """How many of a connection's first frames the journal may hold."""

    frames: int = 0
    #: False if equal messages leave it open whether they repeat the journal's or follow them.
    is_certain: bool = True


def find_repeats(
    stored: Sequence[str], frames: Sequence[Any], *, may_wait: bool
) -> PossibleRepeats | None:
    """Returns the longest repeat of the journal's end, or with `may_wait` None until more come.

    `stored` has the digests of the journal's latest messages.
    """
    digests = []
    for frame in frames[: len(stored)]:
        if frame.headers.get("redelivered") != "true":
            may_wait = False
            break
        digests.append(digest_of(frame))
    if not digests:
        return PossibleRepeats()
    starts = [index for index, digest in enumerate(stored) if digest == digests[0]]
    for start in starts:
        run = list(stored[start:])
        if run[: len(digests)] != digests[: len(run)]:
            continue
        if len(run) <= len(digests):
            return PossibleRepeats(len(run), is_certain=_is_only_place(stored, starts, start))
        if may_wait:
            return None
    return PossibleRepeats()


def _is_only_place(stored: Sequence[str], starts: Sequence[int], chosen: int) -> bool:
    """Tells whether the journal's end from `chosen` on fits at none of the other `starts`."""
    run = stored[chosen:]
    for start in starts:
        other = stored[start : start + len(run)]
        if start != chosen and other == run[: len(other)]:
            return False
    return True
