"""Picks out, at little cost, the records that have a field which their file has never had."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import msgspec

from admin_gui.sdk.declared_fields import MAX_GROUP_DEPTH
from admin_gui.sdk.event_format import Line

_PLAIN: Any = str | int | float | bool | None


class UnseenFields:
    """Knows the paths that one file has had."""

    def __init__(self, paths: Iterable[str]) -> None:
        # Without the deepest paths, no record that it takes can pass the limit of nesting.
        shallow = [path for path in paths if path.count(".") < MAX_GROUP_DEPTH - 1]
        self._decode = msgspec.json.Decoder(_group_type(shallow)).decode

    def may_be_in(self, line: Line) -> bool:
        """Tells whether a line's records may have another path. A list of lists always may."""
        try:
            if line.data:
                self._decode(line.data)
            if line.before:
                self._decode(line.before)
        except msgspec.DecodeError:
            return True
        return False


def _group_type(paths: Iterable[str]) -> Any:
    """Returns a type as which msgspec decodes a group that has no other paths than these."""
    inner_paths: defaultdict[str, list[str]] = defaultdict(list)
    names = []
    for path in paths:
        group, _, rest = path.partition(".")
        if rest:
            inner_paths[group].append(rest)
        # msgspec matches no name that JSON escapes.
        elif b"\\" not in msgspec.json.encode(path):
            names.append(path)
    json_names = {f"f{number}": name for number, name in enumerate(names)}
    members = [
        (attribute, _member_type(inner_paths[name]), None) for attribute, name in json_names.items()
    ]
    return msgspec.defstruct(
        "Group", members, rename=json_names, forbid_unknown_fields=True, gc=False
    )


def _member_type(inner_paths: list[str]) -> Any:
    single = _PLAIN
    if inner_paths:
        single = _group_type(inner_paths) | _PLAIN
    list_type: Any = list
    return list_type[single] | single
