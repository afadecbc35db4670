"""Remembers which parameters and columns each type has had, to tell the new ones from the old."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import msgspec

from admin_gui.environment.files import stamp, write_file
from admin_gui.environment.folder import STATE, state_folder
from admin_gui.environment.history import History
from admin_gui.model.entries import Entry
from admin_gui.model.gone_settings import NO_TABLE, LayoutKeys
from admin_gui.model.naming import file_name
from admin_gui.model.packages import BUILTIN, PackageForm, TypeDescription
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.packages import trust
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.metadata import flatten
from admin_gui.sdk.parameters import Parameter
from admin_gui.sdk.properties import read_rows


class _Memory(msgspec.Struct):
    version: int = 1
    #: The latest is the last.
    layouts: list[LayoutKeys] = []


def remembered(folder: Path, found: TypeDescription) -> list[LayoutKeys]:
    """Returns the versions of a type that were saved or started here, the latest last."""
    if found.package == BUILTIN:
        return []  # it needs no memory, since it names all its former keys
    path = _path(folder, found)
    return _read(path, tuple(stamp(path) or ()))


def write(folder: Path, found: TypeDescription, versions: list[LayoutKeys]) -> None:
    """Replaces what is remembered of a type."""
    state_folder(folder)
    write_file(_path(folder, found), msgspec.json.encode(_Memory(layouts=versions)))


def declared_keys(found: TypeDescription) -> LayoutKeys:
    """Returns the keys that a type has now."""
    parameters = list(flatten(found.parameters))
    keys = {
        NO_TABLE: sorted(parameter.key for parameter in parameters),
        PROPERTIES: sorted(column.key for column in found.columns),
    }
    for parameter in parameters:
        if parameter.is_table:
            keys[parameter.key] = sorted(column.key for column in parameter.columns)
    return keys


def former_keys(found: TypeDescription) -> LayoutKeys:
    """Returns the keys that a type has had, as far as its `formerly` tells."""
    parameters = list(flatten(found.parameters))
    keys = {NO_TABLE: _as_formerly(parameters), PROPERTIES: _as_formerly(found.columns)}
    for parameter in parameters:
        if parameter.is_table:
            for table_key in _as_formerly([parameter]):
                keys[table_key] = _as_formerly(parameter.columns)
    return keys


def _as_formerly(parameters: Sequence[Parameter]) -> list[str]:
    return sorted(key for each in parameters for key in each.formerly or [each.key])


def stored_keys(entry: Entry, properties_path: Path) -> LayoutKeys:
    """Returns the keys that a type must have had when an entry was saved."""
    keys = {NO_TABLE: sorted(key for key in entry.settings if not key.startswith("@"))}
    for key, stored in entry.settings.items():
        if isinstance(stored, list):
            keys[key] = sorted(set().union(*stored))
    # A column has a line in every row of a properties file. Other lines are the user's own.
    rows = read_rows(properties_path, None)
    if rows:
        keys[PROPERTIES] = sorted(set(rows[0]).intersection(*rows))
    return keys


def has_changed_since_last_save(folder: Path, found: TypeDescription, location: str) -> bool:
    """Tells whether the history has other code for a type's package, stored at `location`."""
    history = History(folder)
    try:
        packages = history.manifest(history.versions()[-1])["packages"]
        version, code = packages[location]
    except (AdminError, LookupError):
        return False
    if found.package.form == PackageForm.DISTRIBUTION:
        return bool(version != found.version)
    return code not in (trust.own_digest(found.package), trust.former_own_digest(found.package))


def _path(folder: Path, found: TypeDescription) -> Path:
    return folder / STATE / "layouts" / f"{file_name(found.class_name)}.json"


@lru_cache(maxsize=256)
def _read(path: Path, file_stamp: tuple[int, ...]) -> list[LayoutKeys]:
    try:
        return msgspec.json.decode(shared_files.read_bytes(path), type=_Memory).layouts
    except (OSError, msgspec.DecodeError):
        return []
