"""The calls of `Host.staging`. A front end uses them through `service.carrying`."""

from __future__ import annotations

from admin_gui.actions import staging
from admin_gui.model.carrying import StagedFile
from admin_gui.service.marks import reports, while_connected
from admin_gui.service.request import HostCalls


class StagingCalls(HostCalls):
    """Takes a caller's files, and hands over those that a call has written for the caller."""

    @while_connected
    def begin_upload(self, name: str, size: int, digest: str) -> StagedFile:
        """Returns the place for a file with this SHA-256. It may be whole already."""
        return staging.begin_upload(name, size, digest)

    @while_connected
    def append(self, key: str, chunk: bytes) -> None:
        """Adds the next piece to an upload."""
        staging.append(key, chunk)

    @while_connected
    def finish_upload(self, key: str, digest: str) -> None:
        """Puts an upload in its place, if it has this SHA-256."""
        staging.finish_upload(key, digest)

    @while_connected
    def reserve(self, name: str) -> StagedFile:
        """Returns a place where another call can write a file."""
        return staging.reserve(name)

    @while_connected
    def size_of(self, key: str) -> int:
        """Returns the number of bytes in a staged file."""
        return staging.size_of(key)

    @while_connected
    @reports(bytes)
    def send(self, key: str) -> None:
        """Gives the pieces of a staged file to `on_progress`."""
        staging.send(key, self._request.on_progress, self._request.cancel)

    @while_connected
    def discard(self, key: str) -> None:
        """Removes a staged file."""
        staging.discard(key)
