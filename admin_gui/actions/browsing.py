"""Lists and makes folders of this machine, for a window that is on another."""

from __future__ import annotations

import os
import stat
from pathlib import Path

from admin_gui.environment.folder import CONTEXT
from admin_gui.model.folder_listing import MOST_ITEMS, FolderItem, FolderItemKind, FolderListing
from admin_gui.sdk.errors import AdminError


def listing(path: str, beginning: str = "", *, with_files: bool = True) -> FolderListing:
    """Lists the items whose names have this beginning. Hidden ones are listed for a dot."""
    folder = _absolute(path)
    try:
        with os.scandir(folder) as entries:
            wanted = [entry for entry in entries if _is_wanted(entry.name, beginning)]
    except OSError as error:
        raise AdminError(f"Cannot open {folder}: {error.strerror}.") from None
    if not with_files:
        wanted = [entry for entry in wanted if _is_folder(entry)]
    wanted.sort(key=lambda entry: (not _is_folder(entry), entry.name.casefold()))
    items = [_item(Path(entry)) for entry in wanted[:MOST_ITEMS]]
    parent = str(folder.parent) if folder.parents else None
    return FolderListing(_item(folder), parent, items, len(wanted) - len(items))


def nearest_folder(path: str) -> str:
    """Returns the folder at a path or the nearest above it that can be listed, or else home."""
    wanted = _absolute(path)
    for folder in [wanted, *wanted.parents]:
        if os.path.isdir(folder) and os.access(folder, os.R_OK | os.X_OK):
            return str(folder)
    return str(Path.home())


def look_up(path: str, within: str) -> FolderItem:
    """Returns what lies at a path, which may be relative to a folder."""
    found = _absolute(path, within)
    try:
        (found / CONTEXT).stat()
    except PermissionError as error:
        raise AdminError(
            f"Cannot open {found}: {error.strerror}. "
            "Give the account the right to it, or log in as its owner."
        ) from None
    except OSError:
        pass  # it need be no environment, nor be there at all
    return _item(found)


def make_folder(within: str, name: str) -> str:
    """Makes a folder in another, and returns its path."""
    if name in ("", "..") or Path(name).name != name:
        raise AdminError("Enter a name for the folder, without a slash.")
    folder = _absolute(os.path.join(within, name))
    try:
        folder.mkdir()
    except OSError as error:
        raise AdminError(f"Cannot make {folder}: {error.strerror}.") from None
    return str(folder)


def _absolute(path: str, within: str = "~") -> Path:
    if "\0" in path:
        raise AdminError("A path cannot hold the character NUL.")
    joined = os.path.join(os.path.expanduser(within), os.path.expanduser(path))
    return Path(os.path.abspath(joined))


def _is_wanted(name: str, beginning: str) -> bool:
    if name.startswith(".") and not beginning:
        return False
    # Bytes that are no text in this machine's encoding could be neither sent nor stored.
    is_text = name == name.encode(errors="replace").decode()
    return is_text and name.casefold().startswith(beginning.casefold())


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def _item(path: Path) -> FolderItem:
    try:
        status = path.stat()
    except OSError:
        return FolderItem(path.name, str(path), FolderItemKind.MISSING)
    if not stat.S_ISDIR(status.st_mode):
        return FolderItem(
            path.name, str(path), FolderItemKind.FILE, status.st_size, status.st_mtime
        )
    kind = FolderItemKind.FOLDER
    if os.path.exists(path / CONTEXT):
        kind = FolderItemKind.ENVIRONMENT
    return FolderItem(path.name, str(path), kind, modified=status.st_mtime)
