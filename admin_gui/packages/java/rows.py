"""Turns the rows of a Java target's metadata into parameters, and their values into text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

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


class _JavaParameterType(StrEnum):
    """Lists the constants of the Java SDK's `ParameterType`."""

    BOOLEAN = "Boolean"
    COMBO = "Combo"
    DIRECTORY = "Directory"
    FILE = "File"
    GROUP = "Group"
    INTEGER = "Integer"
    STRING = "String"
    TABLE = "Table"


_WITH_MEMBERS = (_JavaParameterType.COMBO, _JavaParameterType.GROUP, _JavaParameterType.TABLE)


class _MetadataRow(NamedTuple):
    """Holds one row. Its key and title may be null, which the SDK's own verification reports."""

    key: Any
    title: Any
    type: _JavaParameterType
    #: The choices of a combo, the rows of a group, or the columns of a table.
    members: Any


def plain(value: Any, depth: int = 0) -> Any:
    """Returns Java's arrays and collections as lists, and all else but null as text."""
    import jpype

    if value is None:
        return None
    if not isinstance(value, jpype.JArray | jpype.JClass("java.util.Collection")):
        return str(value)
    # Each level of groups takes a list of rows, and a row in that.
    if depth > 2 * MAX_DEPTH + 2:
        raise FaultyMetadata(f"The rows nest deeper than the limit of {MAX_DEPTH}.")
    return [plain(each, depth + 1) for each in value]


def layout(rows: Any, origin: str, *, has_secrets: bool = True) -> list[Any]:
    """Returns the parameters that `plain` rows describe. `origin` names the rows in an error."""
    top: list[Parameter | Group] = []
    current = top
    for number, cells in enumerate(rows or [], 1):
        where = f"{origin}, row {number}"
        row = _read_row(cells, where)
        if row.type == _JavaParameterType.GROUP:
            members = layout(row.members, where, has_secrets=has_secrets)
            top.append(Group(row.title or row.key or "", members))
            # A group without rows of its own takes those that follow it.
            current = top if row.members else members
        else:
            current.append(_parameter(row, where, has_secrets))
    return top


def texts(values: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yields each key with its value as text, and a table's cells as `key.column.number`."""
    for key, value in values.items():
        if isinstance(value, list):
            for number, row in enumerate(value):
                for column, text in texts(row):
                    yield f"{key}.{column}.{number}", text
        elif isinstance(value, bool):
            yield key, str(value).lower()
        # What is unset is left out, as Java targets ask `containsKey`.
        elif value is not None:
            yield key, str(value)


def _read_row(cells: Any, where: str) -> _MetadataRow:
    is_long_enough = isinstance(cells, list) and len(cells) >= 3
    if not is_long_enough or any(isinstance(cell, list) for cell in cells[:3]):
        raise FaultyMetadata(f"{where}: expected {{key, title, ParameterType}}, not {cells!r:.60}.")
    key, title, type_name = cells[:3]
    members = cells[3] if len(cells) > 3 else None
    try:
        java_type = _JavaParameterType(type_name)
    except ValueError:
        raise FaultyMetadata(f"{where}: {type_name} is no ParameterType.") from None
    if java_type in _WITH_MEMBERS and not isinstance(members, list | None):
        raise FaultyMetadata(
            f"{where}: the fourth element must be a list or an array, not {members!r:.60}."
        )
    return _MetadataRow(key, title, java_type, members)


def _parameter(row: _MetadataRow, where: str, has_secrets: bool) -> Parameter:
    match row.type:
        case _JavaParameterType.TABLE:
            column_rows = [_column_row(member) for member in row.members or ["value"]]
            return Table(row.key, row.title, layout(column_rows, where, has_secrets=has_secrets))
        case _JavaParameterType.COMBO if row.members:
            choices = [str(member) for member in row.members if member is not None]
            return Choice(row.key, row.title, choices)
        case _JavaParameterType.INTEGER:
            return Number(row.key, row.title, whole=True)
        case _JavaParameterType.BOOLEAN:
            return Boolean(row.key, row.title)
        case _JavaParameterType.FILE:
            return File(row.key, row.title)
        case _JavaParameterType.DIRECTORY:
            return Directory(row.key, row.title)
        case _:
            # The interface has no type for a secret, so the key must tell.
            is_secret = has_secrets and is_secret_name(row.key or "")
            return String(row.key, row.title, secret=is_secret)


def _column_row(member: Any) -> list[Any]:
    """Returns the row for a table's column, which may be given by its name alone."""
    if isinstance(member, list):
        return member
    return [member, member, _JavaParameterType.STRING]
