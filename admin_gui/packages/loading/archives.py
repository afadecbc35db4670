"""Unpacks a wheel or zip file for one child.

Its data files and compiled modules then work as they do when it is installed.
"""

from __future__ import annotations

from pathlib import Path

from admin_gui.packages.process.channel import scratch_folder
from admin_gui.packages.zip_files import open_zip
from admin_gui.sdk.errors import AdminError

MAX_BYTES = 2**30
MAX_FILES = 50_000


def unpack(path: Path) -> Path:
    """Unpacks an archive in the scratch folder, and returns where. Raises `AdminError`."""
    with open_zip(path, action="unpack", noun="zip file") as archive:
        entries = archive.infolist()
        size = sum(entry.file_size for entry in entries)
        if len(entries) > MAX_FILES or size > MAX_BYTES:
            raise AdminError(
                f"{path} holds more than the limit of {MAX_FILES:,} files "
                f"or {MAX_BYTES >> 20:,} MB."
            )
        folder = scratch_folder() / path.name
        folder.mkdir()
        archive.extractall(folder)
    return folder
