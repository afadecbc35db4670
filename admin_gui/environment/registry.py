"""The user's list of environments."""

from __future__ import annotations

import contextlib
import json
import os
from pathlib import Path

from admin_gui.environment import user_folders
from admin_gui.environment.files import locked, write_file
from admin_gui.environment.folder import CONTEXT, Environment
from admin_gui.environment.history import History
from admin_gui.model.entries import folded
from admin_gui.sdk.errors import AdminError


def path() -> Path:
    return user_folders.config_folder() / "environments.json"


def real(folder: str | Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(folder)))


def listed() -> dict[Path, str]:
    """Each folder, with the name that it had when it was last seen."""
    try:
        return {
            Path(each["folder"]): str(each["name"])
            for each in json.loads(path().read_bytes())["environments"]
        }
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise AdminError(
            f"Cannot read the list of environments, {path()} ({error}). Mend or remove it."
        ) from None


def remember(folder: Path, name: str | None) -> None:
    """Add a folder or note its new name; with None, take it off the list. A moved folder takes its old one's place."""
    with locked(path().with_suffix(".lock")):
        folders = {**listed(), folder: name}
        for other, known in folders.items():
            if (
                other != folder
                and name
                and folded(known or "") == folded(name)
                and not _is_there(other)
            ):
                folders[other] = None
        rows = [
            {"name": name, "folder": str(folder)}
            for folder, name in folders.items()
            if name is not None
        ]
        write_file(
            path(), json.dumps({"formatVersion": 1, "environments": rows}, indent=1).encode()
        )


def _is_there(folder: Path) -> bool:
    return os.path.exists(folder / CONTEXT)


def holder(name: str, besides: Path | None = None) -> Path | None:
    """The listed folder whose environment has this name now."""
    # One that had the name already comes before one that was given it by hand.
    for folder, known in sorted(listed().items(), key=lambda each: folded(each[1]) != folded(name)):
        if folder != besides and _is_there(folder):
            with contextlib.suppress(AdminError):
                known = Environment.load(folder).name
            if folded(known) == folded(name):
                return folder
    return None


def free_name(wanted: str) -> str:
    name, number = wanted, 1
    while holder(name):
        number += 1
        name = f"{wanted} {number}"
    return name


def locate(folder_or_name: str) -> Path:
    """A command's DIR: a folder, its context.xml, or a name in the list."""
    given = Path(os.path.expanduser(folder_or_name))
    if given.name == CONTEXT and given.is_file():
        return real(given.parent)
    if os.path.lexists(given / CONTEXT):
        return real(given)
    if found := holder(folder_or_name):
        return found
    raise AdminError(
        f'"{folder_or_name}" is neither a folder with a {CONTEXT} nor the name of an environment in your list.'
    )


class Copied(AdminError):
    """A folder has the name of another environment, whose property tables and positions it would share."""


def original_of(environment: Environment) -> Path | None:
    """Finds the listed folder that this one is a copy of: by its name, or by the one that it was last saved under."""
    original = holder(environment.name, besides=environment.folder)
    if original or environment.folder in listed():
        return original
    former_name = History(environment.folder).latest_name()
    return holder(former_name, besides=environment.folder) if former_name else None


def refuse_copy(environment: Environment) -> None:
    if folded(listed().get(environment.folder, "")) == folded(environment.name):
        return
    if original := original_of(environment):
        raise Copied(
            f"{environment.folder} is a copy of the environment in {original}, or has the same name. "
            "A copy needs a name of its own: target-admin rename-environment DIR NAME"
        )
