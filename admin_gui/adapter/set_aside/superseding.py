"""Works out what is left of an old event, once later changes of its record are taken as given."""

from __future__ import annotations

import json

from msgspec.structs import replace

from admin_gui.adapter.records.record_values import decode_members
from admin_gui.adapter.set_aside.later_changes import (
    KeyChange,
    LaterChanges,
    Moment,
    keys_of,
)
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import FileSchemas, Line, is_clearing, raw
from admin_gui.sdk.schema import Schema


def what_is_left(
    line: Line, moment: Moment, schemas: FileSchemas, later: LaterChanges
) -> list[Line]:
    """Returns the line itself, or those parts of it that overwrite nothing newer.

    Raises `AdminError` for a `refresh` or a `drop` that would take newer records with it, and
    for values that belong under a key which is not known.
    """
    if is_clearing(line):
        if later.last_in_cleared_files > moment:
            raise AdminError(
                f"Its {line.command} of {line.file or 'a file'} would delete newer records. "
                "Discard it, and have the source send the file again."
            )
        return [line]
    keys = keys_of(line, schemas)
    changes = [later.after(moment, line, key) for key in keys]
    if not any(changes):
        return [line]
    gives_values = line.op not in ("create", "delete")
    if gives_values and any(change.is_carried_on for change in changes[0]):
        raise AdminError(
            f"Its record of {line.file} has got another key since, with values that it may lack. "
            "Discard it, and have the source send that record again."
        )
    left = []
    has_former_key = len(keys) == 2
    if has_former_key and not changes[1]:
        left.append(replace(line, op="delete", data=line.before, before=raw(None), unchanged=()))
    if not changes[0]:
        left.append(replace(line, before=raw(None)))
    elif gives_values:
        left += _values_left_unchanged(line, schemas.schema_of(line), changes[0])
    return left


def _values_left_unchanged(line: Line, schema: Schema, changes: list[KeyChange]) -> list[Line]:
    """Returns an update with the line's values that every later change has left unchanged."""
    still_valid = set.intersection(*(set(json.loads(change.unchanged)) for change in changes))
    still_valid.difference_update(line.unchanged)
    if not still_valid:
        return []
    declared = [field.name for field in schema.fields or ()]
    if not still_valid.issubset(declared):
        raise AdminError(
            f"A later change of its record of {line.file} lacks {', '.join(sorted(still_valid))}, "
            "and no create names the other fields. Have the source send that record again."
        )
    given = still_valid.union(line.key or schema.key)
    values = {name: value for name, value in decode_members(line.data).items() if name in given}
    unchanged = tuple(name for name in declared if name not in given)
    return [replace(line, op="update", data=raw(values), before=raw(None), unchanged=unchanged)]
