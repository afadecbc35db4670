"""Describes a call's error on the server, and makes it again for the caller."""

from __future__ import annotations

import traceback
from pathlib import PurePath

from admin_gui.model.connection import CallNotMade, OutcomeUnknown
from admin_gui.model.consent import ConsentNeeded
from admin_gui.model.environment_list import CopiedFolder
from admin_gui.model.errors import Cancelled
from admin_gui.model.status import NotAnswering, UnreadableStatus, UpgradeNeeded
from admin_gui.sdk.errors import AdminError, InvalidValue, WrongKind
from admin_gui.service.remote.frames import ProtocolError
from admin_gui.service.remote.messages import Raised

#: The errors that keep their class. Any other arrives as the nearest of these that it extends.
_CARRIED: list[type[AdminError]] = [
    AdminError,
    CallNotMade,
    Cancelled,
    ConsentNeeded,
    CopiedFolder,
    InvalidValue,
    NotAnswering,
    OutcomeUnknown,
    UnreadableStatus,
    UpgradeNeeded,
    WrongKind,
]
_BY_NAME = {error_class.__name__: error_class for error_class in _CARRIED}
#: How many of the innermost calls are named for an error that nobody has foreseen.
_PLACES_NAMED = 3


def described(error: BaseException) -> Raised:
    """Returns what the caller is told of an error."""
    if not isinstance(error, AdminError):
        return Raised(AdminError.__name__, _words_for_unforeseen(error))
    class_name = next(each.__name__ for each in type(error).__mro__ if each in _CARRIED)
    if isinstance(error, ConsentNeeded):
        return Raised(class_name, str(error), question=error.question, tokens=error.tokens)
    if isinstance(error, NotAnswering):
        return Raised(class_name, str(error), error.command, finding=error.finding)
    return Raised(class_name, str(error), error.command)


def rebuilt(raised: Raised) -> AdminError:
    """Returns the error that a server has described. Raises `ProtocolError`."""
    error_class = _BY_NAME.get(raised.class_name)
    if error_class is None:
        raise ProtocolError("It names an error that is not known.")
    if error_class is ConsentNeeded:
        question = raised.question
        if not question or not raised.tokens or len(raised.tokens) != len(question.answers):
            raise ProtocolError("It asks a question that cannot be answered.")
        return ConsentNeeded(question, raised.tokens)
    # Without `__init__`, which would make a message of its own.
    error = error_class.__new__(error_class, raised.message)
    error.command = raised.command
    if isinstance(error, NotAnswering):
        error.finding = raised.finding
    return error


def _words_for_unforeseen(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'The server says'}: {error.strerror}."
    # Its own words may quote a secret, so only its class and its place are told.
    frames = traceback.extract_tb(error.__traceback__)[-_PLACES_NAMED:]
    places = [f"{PurePath(frame.filename).name}:{frame.lineno}" for frame in frames]
    return (
        f"The program on the server has failed with {type(error).__name__} "
        f"at {' > '.join(places)}. Please report this."
    )
