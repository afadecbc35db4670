"""The files, origins, subscriptions and fields that sources have had, against which a setting's names are checked.

Each source's are kept in a small file of the state folder, and so are those that a target has searched the journal for.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import msgspec

from admin_gui.environment.files import stamp, write_file
from admin_gui.environment.folder import STATE, state_folder
from admin_gui.model.entries import folded
from admin_gui.model.known_names import KnownNames
from admin_gui.model.naming import file_name


def _path(folder: Path, name: str) -> Path:
    return folder / STATE / "names" / f"{file_name(folded(name))}.json"


def read(folder: Path, names: Iterable[str]) -> KnownNames:
    """Returns what is known under the names of some sources and targets, as a copy that may be changed."""
    known = KnownNames()
    for name in names:
        known.merge(of_one(folder, name))
    return known


def of_one(folder: Path, name: str) -> KnownNames:
    """Returns what is known under one name. It is shared, and must not be changed."""
    path = _path(folder, name)
    return _read_file(path, tuple(stamp(path) or ()))


def stamps(folder: Path, names: Iterable[str]) -> tuple[tuple[int, ...], ...]:
    """Returns what changes whenever the result of `read` does."""
    return tuple(tuple(stamp(_path(folder, name)) or ()) for name in names)


@lru_cache(maxsize=256)
def _read_file(path: Path, version: tuple[int, ...]) -> KnownNames:
    try:
        return msgspec.json.decode(path.read_bytes(), type=KnownNames)
    except (OSError, msgspec.DecodeError):
        return KnownNames()  # it is learnt again


def write(folder: Path, name: str, known: KnownNames) -> None:
    state_folder(folder)
    write_file(_path(folder, name), msgspec.json.encode(known))


def rename(folder: Path, name: str, new_name: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        _path(folder, name).replace(_path(folder, new_name))
