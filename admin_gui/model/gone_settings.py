"""Stored values whose parameter or column is gone from a type, while a new one has no value.

The author may have renamed it without `formerly`. To start with the new one's default would then
be wrong, so the value must be moved or dropped first.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from admin_gui.model.naming import written_key
from admin_gui.model.packages import TypeDescription
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.sdk.metadata import flatten
from admin_gui.sdk.parameters import Parameter, Rows, Stored, Table

#: In the place of a table's key, this stands for the type's own parameters.
NO_TABLE = ""

#: One version of a type: the keys of each table's columns, and of its parameters under `NO_TABLE`.
LayoutKeys: TypeAlias = dict[str, list[str]]

#: A message lists no more successors than this.
_MAX_LISTED = 5


class UnusedValue(NamedTuple):
    """Says where a value is stored that the type has no parameter or column for."""

    #: The key of the table whose column it was, or `NO_TABLE`.
    table: str
    key: str

    @property
    def field(self) -> str:
        """The key of the editor's field that holds the value."""
        return self.table or self.key

    @property
    def name(self) -> str:
        """What a command calls it, such as `url`, `logins.user` or `properties.field`."""
        if self.table == NO_TABLE:
            return self.key
        return f"{written_key(self.table)}.{self.key}"

    def edits_to_move(
        self, settings: Mapping[str, Stored], new_key: str
    ) -> dict[str, Stored | None]:
        """Returns the edits that put the value, or the column's cells, under a new key."""
        if self.table == NO_TABLE:
            return {new_key: settings.get(self.key), self.key: None}
        rows = self._copy_of_rows(settings)
        for row in rows:
            if self.key in row:
                row[new_key] = row.pop(self.key)
        return {self.table: rows}

    def edits_to_drop(self, settings: Mapping[str, Stored]) -> dict[str, Stored | None]:
        """Returns the edits that remove the value, or the column's cells."""
        if self.table == NO_TABLE:
            return {self.key: None}
        rows = self._copy_of_rows(settings)
        for row in rows:
            row.pop(self.key, None)
        return {self.table: rows}

    def _copy_of_rows(self, settings: Mapping[str, Stored]) -> Rows:
        stored = settings.get(self.table)
        return [dict(row) for row in stored] if isinstance(stored, list) else []


class GoneSetting(NamedTuple):
    """An unused value that waits to be moved or dropped."""

    value: UnusedValue
    #: The parameters or columns that may have taken its place.
    successors: list[Parameter]

    @property
    def cause(self) -> str:
        """A sentence on what is gone, and where its value may belong."""
        what = "parameter" if self.value.table == NO_TABLE else "column"
        listed = [f"{each.label} ({each.key})" for each in self.successors[:_MAX_LISTED]]
        if len(self.successors) > _MAX_LISTED:
            listed.append("another")
        places = " or ".join(listed)
        return f'The {what} "{self.value.key}" is gone, and its value may belong in {places}.'

    @property
    def explanation(self) -> str:
        """The cause and the way on, away from the editor."""
        return f"{self.cause} Move or drop it in the editor."

    @property
    def command(self) -> str:
        """The command lines that move it or drop it."""
        name = self.value.name
        successor = self.successors[0].key if len(self.successors) == 1 else "KEY"
        return f"target-admin set DIR NAME --move {name}={successor}, or --drop {name}"


def find(
    found: TypeDescription | None, versions: list[LayoutKeys], settings: Mapping[str, Stored]
) -> list[GoneSetting]:
    """Returns the gone ones among an entry's settings, given its type and that type's versions."""
    if found is None or not versions:
        return []
    return find_among(list(flatten(found.parameters)), found.columns, versions, settings)


def find_among(
    parameters: Sequence[Parameter],
    columns: Sequence[Parameter],
    versions: list[LayoutKeys],
    settings: Mapping[str, Stored],
) -> list[GoneSetting]:
    """Does what `find` does, given the type's parameters and its property table's columns."""
    gone = list(_among_parameters(versions, parameters, settings))
    for table in (*parameters, Table(PROPERTIES, None, columns)):
        rows = settings.get(table.key)
        if table.is_table and isinstance(rows, list):
            gone += _among_columns(versions, table, rows)
    return gone


def _among_parameters(
    versions: list[LayoutKeys], declared: Sequence[Parameter], settings: Mapping[str, Stored]
) -> Iterator[GoneSetting]:
    unset = [parameter for parameter in declared if parameter.key not in settings]
    for key in _undeclared(list(settings), declared):
        successors = _newer_than(versions, NO_TABLE, key, unset)
        if successors:
            yield GoneSetting(UnusedValue(NO_TABLE, key), successors)


def _among_columns(
    versions: list[LayoutKeys], table: Parameter, rows: Rows
) -> Iterator[GoneSetting]:
    for key in _undeclared(sorted(set().union(*rows)), table.columns):
        if not any(row.get(key) for row in rows):
            continue
        unset = [column for column in table.columns if _is_unset(column, rows)]
        for table_key in (table.key, *table.formerly):
            successors = _newer_than(versions, table_key, key, unset)
            if successors:
                yield GoneSetting(UnusedValue(table.key, key), successors)
                break


def _newer_than(
    versions: list[LayoutKeys], table: str, key: str, candidates: list[Parameter]
) -> list[Parameter]:
    """Returns the candidates that have come since the type last had a key, if it ever had."""
    for version in reversed(versions):
        keys = version.get(table, [])
        if key in keys:
            return [each for each in candidates if not _was_among(each, keys)]
    return []


def _undeclared(keys: list[str], declared: Sequence[Parameter]) -> list[str]:
    declared_keys = {each.key for each in declared}
    return [key for key in keys if key not in declared_keys]


def _was_among(parameter: Parameter, keys: list[str]) -> bool:
    return any(key in keys for key in (parameter.key, *parameter.formerly))


def _is_unset(column: Parameter, rows: Rows) -> bool:
    """Tells whether no row has a value in a column.

    Saving a property table writes the default into each cell, so that counts as no value.
    """
    return all(row.get(column.key) in (None, "", column.default) for row in rows)
