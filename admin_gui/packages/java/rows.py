"""Turns the rows of a Java target's `getMetadata` and `getProperties` into parameters, and their values into text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from admin_gui.sdk.credentials import is_secret_name
from admin_gui.sdk.errors import FaultyMetadata
from admin_gui.sdk.metadata import MAX_DEPTH
from admin_gui.sdk.parameters import (
    Boolean,
    Choice,
    Directory,
    File,
    Group,
    Number,
    Parameter,
    String,
    Table,
)

_PLAIN = {"Boolean": Boolean, "File": File, "Directory": Directory}


def plain(value: Any, depth: int = 0) -> Any:
    """Java's arrays and collections as lists, and all else but null as text."""
    import jpype

    if not isinstance(value, jpype.JArray | jpype.JClass("java.util.Collection")):
        return None if value is None else str(value)
    if depth > 2 * MAX_DEPTH + 2:
        raise FaultyMetadata(f"The rows nest deeper than the limit of {MAX_DEPTH}.")
    return [plain(each, depth + 1) for each in value]


def layout(rows: Any, origin: str, *, has_secrets: bool = True) -> list[Any]:
    """From `plain` rows. `origin` names them in an error."""
    top: list[Parameter | Group] = []
    current = top
    for number, row in enumerate(rows or [], 1):
        where = f"{origin}, row {number}"
        if not isinstance(row, list) or len(row) < 3 or list in map(type, row[:3]):
            raise FaultyMetadata(
                f"{where}: expected {{key, title, ParameterType}}, not {row!r:.60}."
            )
        key, title, kind = row[:3]
        members = row[3] if len(row) > 3 else None
        if not isinstance(members, list | None) and kind in ("Combo", "Group", "Table"):
            raise FaultyMetadata(
                f"{where}: the fourth element must be a list or an array, not {members!r:.60}."
            )
        if kind == "Group":
            inner = layout(members, where, has_secrets=has_secrets)
            top.append(Group(title or key or "", inner))
            current = top if members else inner
        elif kind == "Table":
            columns = [
                each if isinstance(each, list) else [each, each, "String"]
                for each in members or ["value"]
            ]
            current.append(Table(key, title, layout(columns, where, has_secrets=has_secrets)))
        elif kind == "Combo" and members:
            current.append(Choice(key, title, [str(each) for each in members if each is not None]))
        elif kind in ("String", "Combo"):
            # The interface has no type for a secret, so the key must tell.
            current.append(String(key, title, secret=has_secrets and is_secret_name(key or "")))
        elif kind == "Integer":
            current.append(Number(key, title, whole=True))
        elif kind in _PLAIN:
            current.append(_PLAIN[kind](key, title))
        else:
            raise FaultyMetadata(f"{where}: {kind} is no ParameterType.")
    return top


def texts(values: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """What is unset is left out, as Java targets ask `containsKey`."""
    for key, value in values.items():
        if isinstance(value, list):
            for number, row in enumerate(value):
                yield from ((f"{key}.{column}.{number}", text) for column, text in texts(row))
        elif value is not None:
            yield key, str(value).lower() if isinstance(value, bool) else str(value)
