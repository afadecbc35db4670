"""What can go wrong between this machine and a server, and what the user can do about it."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto

import msgspec

from admin_gui import __version__
from admin_gui.model.hosts import Server
from admin_gui.sdk.errors import AdminError


class ConnectionFailure(Enum):
    """Tells why there is no connection to a server."""

    NO_SSH = auto()
    #: For a reason that is none of the others, such as a fault in its config.
    SSH_FAILED = auto()
    NO_ROUTE = auto()
    LOGIN_REFUSED = auto()
    LOGIN_CANCELLED = auto()
    HOST_KEY_CHANGED = auto()
    HOST_KEY_UNKNOWN = auto()
    PROGRAM_MISSING = auto()
    PROGRAM_FAILED = auto()
    OTHER_VERSION = auto()
    BAD_ANSWER = auto()
    #: There was a connection, and it has ended or fallen silent.
    CUT = auto()

    @property
    def may_pass(self) -> bool:
        """Whether to try again unasked. The others need the user, and might lock the account."""
        return self in (ConnectionFailure.NO_ROUTE, ConnectionFailure.CUT)


_MESSAGES = {
    ConnectionFailure.NO_SSH: (
        "Cannot start ssh to reach {server}. Install the OpenSSH client, "
        "or name it in TARGET_ADMIN_SSH."
    ),
    ConnectionFailure.SSH_FAILED: (
        "ssh could not connect to {server}. Check that ssh alone can log in there."
    ),
    ConnectionFailure.NO_ROUTE: (
        "Cannot reach {server}. Check the host's name, the port and your network."
    ),
    ConnectionFailure.LOGIN_REFUSED: (
        "{server} has refused the login. Check the account, and your key or password."
    ),
    ConnectionFailure.LOGIN_CANCELLED: "The login to {server} was cancelled.",
    ConnectionFailure.HOST_KEY_CHANGED: (
        "The host key of {server} has changed, so another machine may be posing as it. "
        "If its administrator confirms the new key, remove the old one with ssh-keygen -R."
    ),
    ConnectionFailure.HOST_KEY_UNKNOWN: (
        "The host key of {server} has not been accepted. Connect again, and accept it "
        "if its fingerprint is the one that the server's administrator gives you."
    ),
    ConnectionFailure.PROGRAM_MISSING: (
        "{server} has no program {program} that this account can run. "
        "Install Target Adapter Administration there, or give the program's full path."
    ),
    ConnectionFailure.PROGRAM_FAILED: (
        "{program} on {server} did not answer. "
        "Log in there and check that it starts, and that no login script waits for input."
    ),
    ConnectionFailure.OTHER_VERSION: (
        "{server} has another version of the program than this machine, which has {version}. "
        "Install the same version on both."
    ),
    ConnectionFailure.BAD_ANSWER: (
        "{server} has sent an answer that this program cannot accept. "
        "Check that both have the same version, and connect again."
    ),
    ConnectionFailure.CUT: "The connection to {server} has broken. Check your network.",
}

DEFAULT_PROGRAM = "target-admin"


class Unreachable(AdminError):
    """There is no connection to a server."""

    def __init__(self, server: Server, reason: ConnectionFailure, details: str = "") -> None:
        program = server.program or DEFAULT_PROGRAM
        message = _MESSAGES[reason].format(server=server, program=program, version=__version__)
        super().__init__(message)
        if reason == ConnectionFailure.PROGRAM_MISSING:
            self.command = "target-admin connect URL --program PATH"
        self.server = server
        self.reason = reason
        #: What there is to add, such as the last lines that ssh has printed.
        self.details = details


class CallCutOff(Unreachable):
    """The connection broke during a call that changes something, and has not come back."""

    def __init__(self, cause: Unreachable, find_out: Callable[[], object]) -> None:
        super().__init__(cause.server, cause.reason, cause.details)
        self.args = (
            f"The connection to {cause.server} broke before the answer came, so this may or may "
            "not have been done. Look at the history there before you repeat it.",
        )
        #: Asks the server, and returns or raises what the call did. Otherwise it raises
        #: `CallNotMade`, `OutcomeUnknown`, or `CallCutOff` again.
        self.find_out = find_out


class CallNotMade(AdminError):
    """A call that was cut off had not begun, and now never will."""

    def __init__(self) -> None:
        super().__init__(
            "The connection broke before the server had begun, so nothing was changed. Try again."
        )


class OutcomeUnknown(AdminError):
    """The server cannot tell how far a call that was cut off has come."""

    def __init__(self) -> None:
        super().__init__(
            "The connection broke, and the server cannot tell whether this was done. "
            "Look at the history there before you repeat it."
        )


class ServerClock(msgspec.Struct, frozen=True):
    """Tells how a server's clock stood to this machine's when they connected."""

    ahead_seconds: float
    utc_offset_seconds: int
