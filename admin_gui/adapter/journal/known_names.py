"""The files, origins, subscriptions and fields that sources have had.

The names in a target's settings are checked against them. Each *owner* has a small file in the
state folder: a source for what it has read, and a target for what it has found in the journal.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import msgspec

from admin_gui.adapter.journal.members import Member
from admin_gui.environment.files import stamp, write_file
from admin_gui.environment.folder import STATE, state_folder
from admin_gui.model.entries import folded
from admin_gui.model.known_names import KnownNames
from admin_gui.model.naming import file_name
from admin_gui.sdk import shared_files


def owner_name(member: Member) -> str:
    """Returns a member's name, or for a removed one a name that no newcomer inherits."""
    return member.name or f"(removed {member.id})"


def _file_of(folder: Path, owner: str) -> Path:
    return folder / STATE / "names" / f"{file_name(folded(owner))}.json"


def read(folder: Path, owners: Iterable[str]) -> KnownNames:
    """Returns what some sources and targets know, as a copy that may be changed."""
    known = KnownNames()
    for owner in owners:
        known.merge(of_one(folder, owner))
    return known


def of_one(folder: Path, owner: str) -> KnownNames:
    """Returns what one source or target knows. It is shared, and must not be changed."""
    path = _file_of(folder, owner)
    return _read_file(path, _stamp_of(path))


def copy_of(folder: Path, owner: str) -> KnownNames:
    """Returns the same as a copy that may be changed, with the order in which its fields came."""
    return msgspec.json.decode(msgspec.json.encode(of_one(folder, owner)), type=KnownNames)


def stamps(folder: Path, owners: Iterable[str]) -> tuple[tuple[int, ...], ...]:
    """Returns what changes whenever the result of `read` does."""
    return tuple(_stamp_of(_file_of(folder, owner)) for owner in owners)


def _stamp_of(path: Path) -> tuple[int, ...]:
    return tuple(stamp(path) or ())


@lru_cache(maxsize=256)
def _read_file(path: Path, file_stamp: tuple[int, ...]) -> KnownNames:
    """Reads a file once for each stamp that it has."""
    try:
        return msgspec.json.decode(shared_files.read_bytes(path), type=KnownNames)
    except (OSError, msgspec.DecodeError):
        return KnownNames()  # it is learnt again


def write(folder: Path, owner: str, known: KnownNames) -> None:
    """Stores what a source or target knows."""
    state_folder(folder)
    write_file(_file_of(folder, owner), msgspec.json.encode(known))


def rename(folder: Path, owner: str, new_owner: str) -> None:
    """Lets what a source or target knows follow it to a new name."""
    with contextlib.suppress(FileNotFoundError):
        _file_of(folder, owner).replace(_file_of(folder, new_owner))
