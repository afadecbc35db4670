"""Makes a record's stored form from an event, and compares records' values."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import msgspec
from msgspec import Raw

from admin_gui.adapter.records.layouts import Layouts
from admin_gui.adapter.records.states import Version
from admin_gui.sdk.event_format import Line, decode_line, raw
from admin_gui.sdk.schema import decode_exactly

#: The very object that is a `Line`'s default. Only that one is left out when a line is encoded.
_NOTHING = raw(None)
_encode = msgspec.json.Encoder().encode
#: Decodes a record's names, and leaves its values as JSON.
decode_members = msgspec.json.Decoder(dict[str, Raw]).decode


def stored_line(line: Line) -> bytes:
    """Returns an event's record as a `populate` of its own."""
    # By position, which is faster: every event passes through here.
    return _encode(
        Line(
            "populate",
            None,
            line.file,
            line.subscription,
            line.dbid,
            line.fnr,
            line.time,
            (),
            _NOTHING,
            line.data,
            _NOTHING,
            line.unchanged,
            None,
            None,
            None,
            line.origin,
        )
    )


def with_unchanged_values(line: Line, earlier: Line | None) -> Line:
    """Returns an event with its unchanged values taken from an earlier record.

    `unchanged` goes on naming those that the earlier record does not tell.
    """
    data = decode_members(line.data)
    names = [name for name in line.unchanged if name not in data]
    if earlier:
        earlier_data = decode_members(earlier.data)
        data |= {name: earlier_data[name] for name in names if name in earlier_data}
        names = [name for name in names if name in earlier.unchanged]
    return msgspec.structs.replace(line, data=Raw(_encode(data)), unchanged=tuple(names))


def completed_version(
    line: Line, position: int, layout: int, earlier: Version | None, layouts: Layouts
) -> Version:
    """Returns the record of an event that may leave some fields as an earlier version has them."""
    if not line.unchanged:
        return Version(position, layout, stored_line(line))
    earlier_line = None
    if earlier and earlier.line:
        earlier_line = decode_line(earlier.line)
        if earlier.layout != layout:
            told = decode_members(line.data)
            taken = [name for name in line.unchanged if name not in told]
            layout = layouts.mixed(layout, earlier.layout, taken)
    return Version(position, layout, stored_line(with_unchanged_values(line, earlier_line)))


def with_undeclared_values(
    version: Version, earlier: Version | None, names: Collection[str], layouts: Layouts
) -> Version:
    """Returns a record with the earlier values of those fields that its `create` does not have.

    Any other field that it lacks has been cleared.
    """
    declared = {field.name for field in layouts.fields_of(version.layout)}
    if not (version.line and declared):
        return version
    line = decode_line(version.line)
    undeclared = [name for name in names if name not in declared and name not in line.unchanged]
    line = msgspec.structs.replace(line, unchanged=(*line.unchanged, *undeclared))
    return completed_version(line, version.position, version.layout, earlier, layouts)


def values_of(version: Version | None) -> dict[str, Any]:
    """Returns the values of a record, and none where there is no record."""
    if version is None or not version.line:
        return {}
    values: dict[str, Any] = decode_exactly(decode_line(version.line).data)
    return values


def without(values: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Returns a record's values but for some."""
    return {name: value for name, value in values.items() if name not in names}
