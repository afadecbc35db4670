"""What a folder and a bucket each supply, so that files are published in one way to both."""

from __future__ import annotations

from collections.abc import Sequence
from typing import IO, Protocol

from admin_gui.sdk import AdminError

#: Holds the position and unfinished files. Event File, pyarrow.dataset, Spark and a shell's `*`
#: all pass over a name that starts with a dot.
HIDDEN_FOLDER = ".target-adapter"
BUFFER_BYTES = 2**18


class FileStore(Protocol):
    """A folder or a bucket.

    Paths are relative to it, with `/`. A change is durable when its method returns.
    """

    #: Its path or address, for messages.
    location: str
    #: What Test calls the step in which `check` runs.
    check_title: str

    def check(self) -> str:
        """Returns a remark on a store that can be used, or raises. It changes nothing."""

    def explained(self, error: OSError) -> AdminError:
        """Returns a failure of one of the other methods in the operator's words."""

    def names(self, folder: str) -> list[str]:
        """Returns the names in a folder. One that is missing has none."""

    def exists(self, path: str) -> bool:
        """Tells whether a file exists."""

    def read(self, path: str) -> bytes:
        """Returns a file's content."""

    def replace(self, path: str, data: bytes) -> None:
        """Writes a whole file in one atomic step."""

    def begin(self, path: str) -> IO[bytes]:
        """Opens a new file for writing."""

    def end(self, path: str, file: IO[bytes]) -> None:
        """Makes durable what was written to a file from `begin`. The caller closes it."""

    def move(self, moves: Sequence[tuple[str, str]]) -> None:
        """Moves files from their old paths to their new ones, in this order."""

    def delete(self, path: str) -> None:
        """Deletes a file, if it exists."""
