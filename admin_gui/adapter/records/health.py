"""The small file by which the front ends learn that the kept records lack room."""

from __future__ import annotations

from pathlib import Path

import msgspec

from admin_gui.adapter.log import log_file
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE
from admin_gui.model.log import LogLevel
from admin_gui.model.records import RecordsHealth
from admin_gui.sdk import shared_files


def health_path(folder: Path) -> Path:
    """Returns the file, which is there only while there is something to warn of."""
    return folder / STATE / "records-room.json"


def read(folder: Path) -> RecordsHealth:
    """Returns what was last found."""
    try:
        return msgspec.json.decode(shared_files.read_bytes(health_path(folder)), type=RecordsHealth)
    except (OSError, msgspec.DecodeError):
        return RecordsHealth()


def write(folder: Path, health: RecordsHealth) -> None:
    """Stores what has been found, and logs a warning that is new."""
    earlier = read(folder)
    if health == earlier:
        return
    if not health.warnings:
        shared_files.remove(health_path(folder))
        return
    write_file(health_path(folder), msgspec.json.encode(health))
    has_begun_to_fill = health.percent is not None and earlier.percent is None
    if has_begun_to_fill or not set(health.given_up) <= set(earlier.given_up):
        text = "\n".join(health.warnings)
        log_file.add_message(folder, LogLevel.WARNING, log_file.ADAPTER, text)
