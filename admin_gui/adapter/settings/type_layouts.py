"""Remembers which parameters and columns each type has had in an environment, to tell the new ones from the old."""

from __future__ import annotations

import contextlib
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import msgspec

from admin_gui.environment.files import stamp, write_file
from admin_gui.environment.folder import STATE, state_folder
from admin_gui.environment.history import History
from admin_gui.model.naming import file_name
from admin_gui.model.packages import BUILTIN, TypeDescription
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.packages import trust
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.metadata import flatten
from admin_gui.sdk.properties import read_rows

if TYPE_CHECKING:
    from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment

#: In the place of a table's key, this stands for the type's own parameters.
NO_TABLE = ""

#: One version of a type: the keys of its parameters under `NO_TABLE`, and those of each table's columns.
LayoutKeys: TypeAlias = dict[str, list[str]]


class _Memory(msgspec.Struct):
    version: int = 1
    #: The latest is the last.
    layouts: list[LayoutKeys] = []


def remember(setup: LoadedEnvironment, found: TypeDescription) -> None:
    """Notes the keys that a type has now. A built-in type needs no memory, since it names all its former keys."""
    if found.package == BUILTIN:
        return
    keys = _keys_of(found)
    earlier = remembered(setup.folder, found)
    if keys in earlier:
        return
    # Check also works in a folder that cannot be written, where nothing can be saved or started.
    with contextlib.suppress(OSError, AdminError):
        if not earlier and _has_changed_since_last_save(setup, found):
            earlier = _stored_keys(setup, found)
        state_folder(setup.folder)
        write_file(
            _path(setup.folder, found), msgspec.json.encode(_Memory(layouts=[*earlier, keys]))
        )


def remembered(folder: Path, found: TypeDescription) -> list[LayoutKeys]:
    """Returns the versions of a type that were saved or started here, the latest last."""
    path = _path(folder, found)
    return _read(path, tuple(stamp(path) or ()))


def _has_changed_since_last_save(setup: LoadedEnvironment, found: TypeDescription) -> bool:
    history = History(setup.folder)
    try:
        packages = history.manifest(history.versions()[-1])["packages"]
        version, code = packages[setup.stored_location(found.package)]
    except (AdminError, LookupError):
        return False
    if found.package.form == "distribution":
        return bool(version != found.version)
    return code not in (trust.own_digest(found.package), trust.former_own_digest(found.package))


def _stored_keys(setup: LoadedEnvironment, found: TypeDescription) -> list[LayoutKeys]:
    """What the saved settings show of a version that came before this memory did."""
    versions = []
    for entry in setup.environment.entries():
        if setup.view.type_of(entry) != found:
            continue
        keys = {NO_TABLE: sorted(key for key in entry.settings if not key.startswith("@"))}
        for key, stored in entry.settings.items():
            if isinstance(stored, list):
                keys[key] = sorted(set().union(*stored))
        # A column has a line in every row of a properties file. Other lines are the user's own.
        rows = read_rows(setup.properties_path(entry), None)
        if rows:
            keys[PROPERTIES] = sorted(set(rows[0]).intersection(*rows))
        versions.append(keys)
    return versions


def _keys_of(found: TypeDescription) -> LayoutKeys:
    parameters = list(flatten(found.parameters))
    keys = {
        NO_TABLE: sorted(parameter.key for parameter in parameters),
        PROPERTIES: sorted(column.key for column in found.columns),
    }
    for parameter in parameters:
        if parameter.is_table:
            keys[parameter.key] = sorted(column.key for column in parameter.columns)
    return keys


def _path(folder: Path, found: TypeDescription) -> Path:
    return folder / STATE / "layouts" / f"{file_name(found.class_name)}.json"


@lru_cache(maxsize=256)
def _read(path: Path, version: tuple[int, ...]) -> list[LayoutKeys]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Memory).layouts
    except (OSError, msgspec.DecodeError):
        return []
