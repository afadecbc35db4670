"""What a connection and its server say to each other.

The server speaks first, with a `Greeting`. Arguments, progress and results are nested as bytes,
since only their call knows their types.
"""

from __future__ import annotations

from typing import Annotated, Any

import msgspec

from admin_gui.model.consent import Consent, Question
from admin_gui.service.remote.frames import ProtocolError

#: Raise it with each change to these messages. The calls go by the program's own version.
PROTOCOL_VERSION = 1
#: A call waits with its progress while the caller has not taken so much of it.
UNTAKEN_PROGRESS_BYTES = 2**20


class Versions(msgspec.Struct, frozen=True):
    """Holds the part of a greeting that every version can read."""

    protocol: int
    program: str


class Greeting(Versions, frozen=True):
    """Tells that the server is ready."""

    #: By its clock, in seconds since 1970.
    now: Annotated[float, msgspec.Meta(ge=0, le=2**34)]
    utc_offset_seconds: Annotated[int, msgspec.Meta(gt=-24 * 3600, lt=24 * 3600)]
    #: See `CallNotes.series`.
    notes_series: str


class _Message(msgspec.Struct, frozen=True, tag=True, array_like=True):
    pass


class Caller(_Message, frozen=True):
    """Tells who has connected. It comes before any call."""

    account: str
    machine: str


class Call(_Message, frozen=True):
    """Asks the server to make a call."""

    #: What the other messages of this connection know the call by.
    number: int
    #: Such as `settings.save`.
    name: str
    #: The environment's, or None for a call of the host.
    folder: bytes | None
    arguments: dict[str, bytes]
    consent: Consent
    #: What a later connection knows a changing call by. Other calls have none.
    call_id: str = ""


class Inquiry(_Message, frozen=True):
    """Asks for the answer to a call that was cut off, and bars the call if it has not begun."""

    number: int
    call_id: str
    #: That of the greeting before the call.
    notes_series: str
    age_seconds: float


class Cancel(_Message, frozen=True):
    """Tells that the user has cancelled a call. Its answer is still wanted."""

    number: int


class Abandon(_Message, frozen=True):
    """Cancels a call to which nobody listens any longer."""

    number: int


class ProgressTaken(_Message, frozen=True):
    """Tells that the caller has dealt with so many more bytes of a call's progress."""

    number: int
    byte_count: int


class Progress(_Message, frozen=True):
    """Brings what a call has given to `on_progress`."""

    number: int
    value: bytes


class Returned(_Message, frozen=True):
    """Holds what a call has returned."""

    value: bytes


class Raised(_Message, frozen=True):
    """Describes the error that a call has raised."""

    #: One of those in `carried_errors`.
    class_name: str
    message: str
    command: str = ""
    #: Of a `ConsentNeeded`.
    question: Question | None = None
    tokens: list[str] = []
    #: Of a `NotAnswering`.
    finding: str = ""


CallOutcome = Returned | Raised


class Answer(_Message, frozen=True):
    """Ends a call or an inquiry."""

    number: int
    outcome: CallOutcome


ToServer = Caller | Call | Inquiry | Cancel | Abandon | ProgressTaken
FromServer = Progress | Answer


def read(data: bytes | bytearray, message_type: Any) -> Any:
    """Returns a message of a type. Raises `ProtocolError` if it is none."""
    try:
        return msgspec.msgpack.decode(data, type=message_type)
    except (ValueError, RecursionError) as error:
        raise ProtocolError(f"A message cannot be read: {error}") from None
