"""What a source that needs a Java library is given, so that it need not start a JVM itself."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any, Protocol

from admin_gui.sdk.errors import AdminError


class JavaError(AdminError):
    """What Java code has thrown, in the words of the exception and its causes."""

    def __init__(self, message: str, class_names: frozenset[str]) -> None:
        super().__init__(message)
        #: The classes of the exception and its causes, with all that they derive from.
        self.class_names = class_names


class Java(Protocol):
    """The environment's Java, with the jars of its Java library folder."""

    #: The Java library folder. Empty if the environment names none.
    library_folder: str

    def find_class(self, name: str) -> Any:
        """Returns a class as JPype shows it, or None. The first call starts the JVM."""

    def calling(self) -> AbstractContextManager[None]:
        """Returns a block in which whatever Java throws becomes a `JavaError`."""
