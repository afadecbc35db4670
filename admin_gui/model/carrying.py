"""What is told of a file on its way to or from a server."""

from __future__ import annotations

from enum import StrEnum

import msgspec

from admin_gui.model.hosts import HostPath

#: So much of a file crosses at a time.
CHUNK_BYTES = 2**20

_KILOBYTE = 2**10
_MEGABYTE = 2**20


class Direction(StrEnum):
    """Which way a file goes, in the word that is shown."""

    UPLOAD = "Uploading"
    DOWNLOAD = "Downloading"


class CarryProgress(msgspec.Struct, frozen=True, tag=True):
    """Tells how many of a file's bytes have arrived."""

    direction: Direction
    name: str
    done: int
    total: int

    @property
    def caption(self) -> str:
        """A line such as `Uploading audit.jar: 1.0 of 30.2 MB`."""
        if self.total < _MEGABYTE:
            figures = f"{self.done / _KILOBYTE:,.1f} of {self.total / _KILOBYTE:,.1f} kB"
        else:
            figures = f"{self.done / _MEGABYTE:,.1f} of {self.total / _MEGABYTE:,.1f} MB"
        return f"{self.direction} {self.name}: {figures}"


class StagedFile(msgspec.Struct, frozen=True):
    """A place on a server where a file waits between its transfer and the call that it is for."""

    #: What the calls of `Host.staging` know it by.
    key: str
    path: HostPath
    #: Whether the file is there, and whole.
    is_whole: bool = False
