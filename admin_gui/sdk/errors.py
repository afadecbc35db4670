"""The one family of errors that a user can mend. A message says what, where and what to do."""

from collections.abc import Mapping
from typing import Self


class AdminError(Exception):
    """An error that is shown to the user as it is, with no traceback."""

    #: The file and the key of the one record that it is about, if it says so.
    record_at_fault: tuple[str, Mapping[str, object]] | None = None
    #: A command line that mends it. The commands print it after the message; the window does not.
    command = ""

    def with_command(self, command: str) -> Self:
        """Notes the command line that mends it, and returns the error."""
        self.command = command
        return self

    def about(self, file_name: str, key: Mapping[str, object]) -> Self:
        """Names the record at fault by the values of its key's fields, and returns the error."""
        self.record_at_fault = (file_name, key)
        return self


class MissingLibrary(AdminError):
    """An optional library is not installed. `library` is its name for pip."""

    def __init__(self, cause: str, library: str) -> None:
        super().__init__(f"{cause} Install {library}.")
        self.library = library


class Permanent(AdminError):
    """A target's failure that no retry mends, such as a request that a service rejects.

    The target waits for the operator.
    """


class RecordRejected(Permanent):
    """A target's failure that one record is to blame for, such as a value that does not fit.

    A target with `setAsideLimit` then sets that record's transaction aside, and goes on.
    """


class SettingNeeded(Permanent):
    """A target's failure that a setting mends. No event is to blame, so none can be set aside.

    `key` names the setting, if it is one in particular.
    """

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message)
        self.key = key


class LoginRefused(AdminError):
    """A server has refused the user or the password.

    The login is tried again only rarely, so that the account is not locked.
    """


class PositionNeeded(AdminError):
    """A source cannot tell whether it has read something.

    It waits until the operator chooses where it goes on.
    """


class InvalidValue(AdminError):
    """A value that its parameter rejects."""


class WrongKind(InvalidValue):
    """A value that is not even of its parameter's kind, such as a word for a number.

    An editor never saves one.
    """


class FaultyMetadata(AdminError):
    """`getMetadata` or `getProperties` returned something that no editor can be drawn from."""
