"""Reads and writes the user's list of environments."""

from __future__ import annotations

import json
import os
from pathlib import Path

from admin_gui.environment import server_list, user_folders
from admin_gui.environment.files import locked, write_file
from admin_gui.environment.folder import CONTEXT, Environment
from admin_gui.environment.history import History
from admin_gui.model.entries import folded
from admin_gui.model.environment_list import CopiedFolder
from admin_gui.model.hosts import HostPath
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

FORMAT_VERSION = 1


def path() -> Path:
    """Returns the file that holds the list."""
    return user_folders.config_folder() / "environments.json"


def real(folder: str | Path) -> Path:
    """Returns a path as the list has it: absolute, and without links."""
    return Path(os.path.realpath(os.path.expanduser(folder)))


def listed() -> dict[Path, str]:
    """Returns each folder, with the name that it had when it was last seen."""
    try:
        rows = json.loads(shared_files.read_bytes(path()))["environments"]
        return {Path(row["folder"]): str(row["name"]) for row in rows}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise AdminError(
            f"Cannot read the list of environments, {path()} ({error}). Mend or remove it."
        ) from None


def remember(folder: Path, name: str) -> None:
    """Adds a folder or notes its new name. A moved folder takes its old one's place."""
    with locked(path().with_suffix(".lock")):
        names = listed() | {folder: name}
        for other, other_name in list(names.items()):
            if other == folder:
                continue
            is_gone = folded(other_name) == folded(name) and not _is_there(other)
            if is_gone or real(other) == folder:
                del names[other]
        _write(names)


def forget(folder: Path) -> None:
    """Takes a folder off the list."""
    with locked(path().with_suffix(".lock")):
        names = listed()
        names.pop(folder, None)
        _write(names)


def _write(names: dict[Path, str]) -> None:
    rows = [{"name": name, "folder": str(folder)} for folder, name in names.items()]
    content = {"formatVersion": FORMAT_VERSION, "environments": rows}
    write_file(path(), json.dumps(content, indent=1).encode())


def _is_there(folder: Path) -> bool:
    return os.path.exists(folder / CONTEXT)


def folder_named(name: str, besides: Path | None = None) -> Path | None:
    """Finds the listed folder whose environment has this name now."""
    names = listed()
    # One that had the name already comes before one that was given it by hand.
    for folder in sorted(names, key=lambda each: folded(names[each]) != folded(name)):
        if not _is_there(folder):
            continue
        # A folder that was moved may have left a link in its place.
        if besides and real(folder) == real(besides):
            continue
        try:
            present_name = Environment.load(folder).name
        except AdminError:
            present_name = names[folder]
        if folded(present_name) == folded(name):
            return folder
    return None


def folder_named_anywhere(name: str, besides: Path | None = None) -> HostPath | None:
    """Finds the environment that has this name in the list, on this machine or on a server."""
    return folder_named(name, besides) or server_list.folder_named(name)


def name_taken(name: str, other: HostPath) -> AdminError:
    """Returns the error for a name that the environment in another folder has."""
    return AdminError(f'The environment in {other} is named "{name}" already. Choose another name.')


def locate(folder_or_name: str) -> Path:
    """Finds an environment by its folder, its context.xml, or its name in the list."""
    given = Path(os.path.expanduser(folder_or_name))
    if given.name == CONTEXT and given.is_file():
        return real(given.parent)
    if os.path.lexists(given / CONTEXT):
        return real(given)
    folder = folder_named(folder_or_name)
    if folder is None:
        raise AdminError(
            f'"{folder_or_name}" is neither a folder with a {CONTEXT} '
            "nor the name of an environment in your list."
        )
    return real(folder)


def original_of(environment: Environment) -> Path | None:
    """Finds the listed folder that this is a copy of, by its name now or at its last save."""
    original = folder_named(environment.name, besides=environment.folder)
    if original or environment.folder in listed():
        return original
    former_name = History(environment.folder).latest_name()
    if not former_name:
        return None
    return folder_named(former_name, besides=environment.folder)


def refuse_copy(environment: Environment) -> None:
    """Raises `CopiedFolder` for a copy that has not been given a name of its own."""
    listed_name = listed().get(environment.folder, "")
    if folded(listed_name) == folded(environment.name):
        return
    original = original_of(environment)
    if original:
        raise CopiedFolder(
            f"{environment.folder} is a copy of the environment in {original}, "
            "or has the same name. A copy needs a name of its own."
        ).with_command("target-admin rename-environment DIR NAME")
