"""What lies in a folder of a host, for someone who browses it from elsewhere."""

from __future__ import annotations

from enum import Enum

import msgspec

#: The most items that a listing holds. The others are found by the beginning of their name.
MOST_ITEMS = 2000


class FolderItemKind(Enum):
    """What an item of a folder is."""

    #: A folder with a context.xml.
    ENVIRONMENT = "environment"
    FOLDER = "folder"
    FILE = "file"
    #: Nothing that this account can see is there, or only a link that leads nowhere.
    MISSING = "missing"


class FolderItem(msgspec.Struct, frozen=True):
    """A file or a folder. Its `path` is in the host's own form."""

    name: str
    path: str
    kind: FolderItemKind
    #: A file's length in bytes.
    size: int = 0
    #: When it was last changed, in seconds since 1970.
    modified: float | None = None

    @property
    def is_folder(self) -> bool:
        """Whether it can be opened to show more."""
        return self.kind in (FolderItemKind.ENVIRONMENT, FolderItemKind.FOLDER)


class FolderListing(msgspec.Struct, frozen=True):
    """A folder with its items: the folders first, and each sort by name."""

    folder: FolderItem
    #: The path of the folder above it, or None at the top.
    parent: str | None
    items: list[FolderItem]
    #: How many more items there are.
    left_out: int = 0
