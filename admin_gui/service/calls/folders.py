"""The calls of `Host.folders`."""

from __future__ import annotations

from admin_gui.actions import browsing
from admin_gui.model.folder_listing import FolderItem, FolderListing
from admin_gui.service.marks import reads
from admin_gui.service.request import HostCalls


class FolderCalls(HostCalls):
    """Browses the host. A path is text in the host's own form, and may begin with `~`."""

    @reads
    def listing(self, path: str, beginning: str = "", with_files: bool = True) -> FolderListing:
        """Lists the items of a folder whose names have this beginning."""
        return browsing.listing(path, beginning, with_files=with_files)

    @reads
    def nearest_listing(self, path: str, with_files: bool = True) -> FolderListing:
        """Lists the folder at a path, or else the nearest above it that can be listed."""
        return browsing.listing(browsing.nearest_folder(path), with_files=with_files)

    @reads
    def look_up(self, path: str, within: str = "~") -> FolderItem:
        """Returns what lies at a path, which may be relative to a folder."""
        return browsing.look_up(path, within)

    def make(self, within: str, name: str) -> str:
        """Makes a folder in another, and returns its path."""
        return browsing.make_folder(within, name)
