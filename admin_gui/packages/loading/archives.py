"""Unpacks a wheel or zip file for one child, so that its data files and compiled modules work as when installed."""

from __future__ import annotations

import zipfile
from pathlib import Path

from admin_gui.packages.process.channel import scratch_folder
from admin_gui.sdk.errors import AdminError

MAX_BYTES = 2**30
MAX_FILES = 50_000


def unpack(path: Path) -> Path:
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            if len(entries) > MAX_FILES or sum(entry.file_size for entry in entries) > MAX_BYTES:
                raise AdminError(
                    f"{path} holds more than the limit of {MAX_FILES:,} files or {MAX_BYTES >> 20:,} MB."
                )
            folder = scratch_folder() / path.name
            folder.mkdir()
            archive.extractall(folder)
    except AdminError:
        raise
    except OSError as error:
        raise AdminError(f"Cannot unpack {path}: {error.strerror or error}.") from None
    except Exception as error:
        raise AdminError(
            f"{path} cannot be read as a zip file ({error}). Build or fetch it again."
        ) from None
    return folder
