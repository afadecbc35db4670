"""Keeps the mutes of an environment in a file, which the running adapter reads at each look."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from admin_gui.environment.files import locked, write_file
from admin_gui.environment.folder import STATE, state_folder
from admin_gui.model.alerts import Mute
from admin_gui.model.entries import folded
from admin_gui.sdk import shared_files


def mutes_path(folder: Path) -> Path:
    """Returns where the mutes are kept."""
    return folder / STATE / "mutes.json"


def read(folder: Path, now: float) -> list[Mute]:
    """Returns the mutes that still last. A file that cannot be read mutes nothing."""
    try:
        content = shared_files.read_bytes(mutes_path(folder))
        stored = msgspec.json.decode(content, type=list[Mute])
    except (OSError, msgspec.DecodeError):
        return []
    return [mute for mute in stored if mute.until > now]


@contextlib.contextmanager
def changing(folder: Path, now: float) -> Iterator[list[Mute]]:
    """Gives the mutes that still last, and stores what the block makes of them."""
    with locked(state_folder(folder) / "mutes.lock"):
        mutes = read(folder, now)
        yield mutes
        write_file(mutes_path(folder), msgspec.json.encode(mutes))


def rename(folder: Path, name: str, new_name: str) -> None:
    """Has the mute of a source or target follow it to its new name."""
    if not mutes_path(folder).exists():
        return
    with changing(folder, time.time()) as mutes:
        own = [mute for mute in mutes if folded(mute.name) == folded(name)]
        mutes[:] = [
            mute for mute in mutes if folded(mute.name) not in (folded(name), folded(new_name))
        ]
        mutes.extend(replace(mute, name=new_name) for mute in own)
