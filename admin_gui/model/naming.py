"""How names and paths are written down."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from pathlib import PurePath

_FORBIDDEN_IN_FILE_NAMES = re.compile(
    r"""
    [\x00-\x1f<>:"/\\|?*%]
    | ^\.
    | [. ]$
    | ^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)).  # the first letter of a Windows device
    """,
    re.IGNORECASE | re.VERBOSE,
)


def free_name(wanted: str, is_taken: Callable[[str], object], separator: str = " ") -> str:
    """Returns the wanted name, with the first free number after it if it is taken."""
    name = wanted
    number = 1
    while is_taken(name):
        number += 1
        name = f"{wanted}{separator}{number}"
    return name


def file_name(text: str) -> str:
    """Returns a user's name as part of a file name, with %XX for what Windows or POSIX forbids."""
    return _FORBIDDEN_IN_FILE_NAMES.sub(lambda found: f"%{ord(found[0]):02X}", text)


def stored_path(folder: PurePath, path: PurePath) -> str:
    """Returns a path as the environment in a folder stores it.

    One inside the folder is relative, so that the folder can be moved.
    """
    if not path.is_relative_to(folder):
        return str(path)
    relative = path.relative_to(folder).as_posix()
    if relative.startswith("~"):
        return f"./{relative}"  # or it would be read as a home folder
    return relative


def written_key(key: str) -> str:
    """Returns a setting's key as a user writes it: a standard one without its `@`."""
    return key.lstrip("@")


def about_setting(label: str, key: str, message: str) -> str:
    """Returns a message after both names of its setting: the editor's and a command's."""
    return f"{label} ({written_key(key)}): {message}"


def short_list(texts: Iterable[str], most: int = 5) -> str:
    """Lists the first few texts, and counts the rest."""
    names = list(texts)
    listed = ", ".join(names[:most])
    if len(names) > most:
        return f"{listed} and {len(names) - most:,} more"
    return listed
