"""What other programs ask of the supervisor, and what it answers. Each is a file of JSON."""

from __future__ import annotations

from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from admin_gui.environment.folder import STATE
from admin_gui.model.startup import Startup
from admin_gui.model.status import VERSION
from admin_gui.sdk.reader import Resume

REQUEST_SUFFIX = ".request"
ANSWER_SUFFIX = ".reply"


def requests_folder(folder: Path) -> Path:
    """Returns where requests and answers lie. Only the environment's owner can write there."""
    return folder / STATE / "requests"


class _Versioned(Struct, tag_field="do", kw_only=True):
    version: int = VERSION


class StartRequest(_Versioned, tag="start"):
    """Starts one source or target."""

    name: str
    account: str


class StopRequest(_Versioned, tag="stop"):
    """Stops one source or target, or without a name the adapter."""

    name: str | None
    account: str


class RestartRequest(_Versioned, tag="restart"):
    """Starts these, or without names all, anew with the saved settings."""

    names: list[str] | None
    account: str


class RetryRequest(_Versioned, tag="retry"):
    """Tries one that has failed again, with the settings that it was started with."""

    name: str
    account: str


class SetAsideRequest(_Versioned, tag="set_aside"):
    """Moves one past what it has failed on. The result is where that is kept."""

    name: str
    account: str
    #: The position of the transaction that the operator was asked about.
    shown: int | None
    #: Those that an unreadable line takes with it.
    transactions: list[str] = []


class ResendMendedRequest(_Versioned, tag="resend_mended"):
    """Puts a source's mended lines into the journal, with their transactions."""

    name: str
    items: list[int]


class PositionRequest(_Versioned, tag="position"):
    """Has one go on from where the operator has chosen."""

    name: str
    where: Resume
    account: str


class CheckRequest(_Versioned, tag="check"):
    """Asks a running source or target how it is. The result is its `Startup`."""

    name: str


class VerifyRequest(_Versioned, tag="verify"):
    """Verifies these files of a target, or all. The result is a `Verification` as JSON."""

    name: str
    files: list[str]
    #: Drawn by whoever asks, to cancel it by.
    run_id: str


class CancelVerifyRequest(_Versioned, tag="cancel_verify"):
    """Ends the Verify that a `VerifyRequest` has begun."""

    run_id: str


class CallRequest(_Versioned, tag="call"):
    """Starts a process that makes one call of the service. The result is its address."""

    #: Drawn by whoever asks, to be known by there.
    ticket: str


ControlRequest: TypeAlias = (
    StartRequest
    | StopRequest
    | RestartRequest
    | RetryRequest
    | SetAsideRequest
    | ResendMendedRequest
    | PositionRequest
    | CheckRequest
    | VerifyRequest
    | CancelVerifyRequest
    | CallRequest
)


class ControlAnswer(Struct, omit_defaults=True):
    """The result of a request, or why it has failed."""

    #: Version 1 wrote no number.
    version: int = 1
    result: Startup | str | None = None
    error: str | None = None
