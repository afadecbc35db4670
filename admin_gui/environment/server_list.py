"""Reads and writes the environments on servers that are in the user's list.

They have a file of their own, since nothing that looks into a listed folder can look into these.
"""

from __future__ import annotations

import json
from pathlib import Path

from admin_gui.environment import user_folders
from admin_gui.environment.files import locked, write_file
from admin_gui.model.entries import folded
from admin_gui.model.hosts import HostPath, Server, ServerPath
from admin_gui.sdk.errors import AdminError

FORMAT_VERSION = 1


def path() -> Path:
    """Returns the file that holds them."""
    return user_folders.config_folder() / "servers.json"


def listed() -> dict[ServerPath, str]:
    """Returns each folder, whose server has its program, with the name that it is listed under."""
    try:
        rows = json.loads(path().read_bytes())["environments"]
        return {_folder_of(row): str(row["name"]) for row in rows}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, LookupError, TypeError, AdminError) as error:
        raise AdminError(
            f"Cannot read the list of servers, {path()} ({error}). Mend or remove it."
        ) from None


def folder_named(name: str) -> ServerPath | None:
    """Finds the folder that is listed under a name."""
    for folder, listed_name in listed().items():
        if folded(listed_name) == folded(name):
            return folder
    return None


def program_of(server: Server) -> str:
    """Returns where the list says that target-admin is on a server, or else nothing."""
    for folder in listed():
        if folder.server == server:
            return folder.server.program
    return ""


def remember(folder: ServerPath, name: str, in_place_of: HostPath | None = None) -> None:
    """Adds a folder or notes its new name. Its program, if it has one, holds for all its server."""
    with locked(path().with_suffix(".lock")):
        names = {}
        for other, other_name in listed().items():
            names[folder if other == in_place_of else other] = other_name
        names[folder] = name
        programs = {other.server: other.server.program for other in listed()}
        if folder.server.program:
            programs[folder.server] = folder.server.program
        _write(names, programs)


def forget(folder: ServerPath) -> None:
    """Takes a folder off the list."""
    with locked(path().with_suffix(".lock")):
        names = listed()
        names.pop(folder, None)
        _write(names, {other.server: other.server.program for other in names})


def _folder_of(row: dict[str, object]) -> ServerPath:
    url = str(row["url"])
    return ServerPath.from_url(url, str(row.get("program", "")))


def _write(names: dict[ServerPath, str], programs: dict[Server, str]) -> None:
    rows = [
        {"name": name, "url": str(folder), "program": programs.get(folder.server, "")}
        for folder, name in names.items()
    ]
    content = {"formatVersion": FORMAT_VERSION, "environments": rows}
    write_file(path(), json.dumps(content, indent=1).encode())
