"""Why a target cannot be verified, and what the operator can do about it."""

from __future__ import annotations

from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.standard_settings import OPERATIONS, setting

_WRITING_OPERATIONS = ("@populate", "@insert", "@update")


def obstacle(loaded: LoadedEnvironment, entry: Entry) -> str:
    """Returns what in a target's type or settings rules a Verify out. Empty if nothing does."""
    if entry.kind != Kind.TARGET:
        return "It is a source, and only a target can be verified."
    found = loaded.view.type_of(entry)
    if found is None:
        return loaded.view.why_missing(entry)
    if not loaded.view.mirrors(entry, loaded.settings(entry)):
        return (
            "Only a mirror can be compared, which holds each record's present state: a Database "
            "target in replicate mode, or a type with the method read_back. For any other, "
            "Events and Records shows when it got each event."
        )
    if not found.has_read_back:
        return (
            f"Its type, {found.name}, cannot read its records back. A Python type can, once its "
            "author has added the method read_back. Meanwhile a reload renews its records."
        )
    for operation in OPERATIONS:
        if operation.key in _WRITING_OPERATIONS and not setting(entry, operation):
            return (
                f'"{operation.label}" is switched off, so it is not meant to equal the kept '
                "records. Switch that on, and reload it."
            )
    return ""
