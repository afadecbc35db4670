"""Finds stored values whose parameter or column is gone from a type, while a new one has come that has no value.

The author may have renamed it without `formerly`. Starting with the new one's default would then be wrong.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from admin_gui.adapter.settings import type_layouts
from admin_gui.adapter.settings.type_layouts import NO_TABLE, LayoutKeys
from admin_gui.model.entries import Entry
from admin_gui.model.packages import TypeDescription
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.sdk.metadata import flatten
from admin_gui.sdk.parameters import Parameter, Rows, Stored, Table

if TYPE_CHECKING:
    from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment

#: A message lists no more successors than this.
_MAX_LISTED = 5


class GoneSetting(NamedTuple):
    """A stored value that waits to be moved or dropped."""

    #: The key of the table whose column it was, or `NO_TABLE`.
    table: str
    key: str
    #: The parameters or columns that may have taken its place.
    successors: list[Parameter]

    @property
    def field(self) -> str:
        """The key of the editor's field that holds the value."""
        return self.table or self.key

    @property
    def name(self) -> str:
        """What a command calls it, such as `url`, `logins.user` or `properties.field`."""
        if self.table == NO_TABLE:
            return self.key
        return f"{self.table.lstrip('@')}.{self.key}"

    @property
    def cause(self) -> str:
        kind = "parameter" if self.table == NO_TABLE else "column"
        listed = [f"{each.label} ({each.key})" for each in self.successors[:_MAX_LISTED]]
        if len(self.successors) > _MAX_LISTED:
            listed.append("another")
        return (
            f'The {kind} "{self.key}" is gone, and its value may belong in {" or ".join(listed)}.'
        )

    @property
    def explanation(self) -> str:
        """The cause and the way on, for a log or a command."""
        successor = self.successors[0].key if len(self.successors) == 1 else "KEY"
        commands = f"`set --move {self.name}={successor}` or `set --drop {self.name}`"
        return f"{self.cause} Move or drop it in the editor, or with {commands}."


def find(
    setup: LoadedEnvironment, entry: Entry, settings: Mapping[str, Stored]
) -> list[GoneSetting]:
    """Returns those among an entry's settings, which are the saved ones or an editor's."""
    found = setup.view.type_of(entry)
    if found is None:
        return []
    versions = type_layouts.remembered(setup.folder, found)
    if not versions:
        return []
    parameters = list(flatten(found.parameters))
    gone = list(_among_parameters(versions, parameters, settings))
    for table in (*parameters, Table(PROPERTIES, None, found.columns)):
        rows = settings.get(table.key)
        if table.is_table and isinstance(rows, list):
            gone += _among_columns(versions, table, rows)
    return gone


def earlier_columns(setup: LoadedEnvironment, found: TypeDescription) -> set[str]:
    """Returns the key of each column that a type's property table is known to have had."""
    return {
        key
        for keys in type_layouts.remembered(setup.folder, found)
        for key in keys.get(PROPERTIES, ())
    }


def _among_parameters(
    versions: list[LayoutKeys], declared: Sequence[Parameter], settings: Mapping[str, Stored]
) -> Iterator[GoneSetting]:
    unset = [parameter for parameter in declared if parameter.key not in settings]
    for key in _undeclared(list(settings), declared):
        if successors := _newer_than(versions, NO_TABLE, key, unset):
            yield GoneSetting(NO_TABLE, key, successors)


def _among_columns(
    versions: list[LayoutKeys], table: Parameter, rows: Rows
) -> Iterator[GoneSetting]:
    for key in _undeclared(sorted(set().union(*rows)), table.columns):
        if not any(row.get(key) for row in rows):
            continue
        unset = [column for column in table.columns if _is_unset(column, rows)]
        for table_key in (table.key, *table.formerly):
            if successors := _newer_than(versions, table_key, key, unset):
                yield GoneSetting(table.key, key, successors)
                break


def _newer_than(
    versions: list[LayoutKeys], table: str, key: str, candidates: list[Parameter]
) -> list[Parameter]:
    """Returns the candidates that have come since the type last had a key. None, if it is not known to have had it."""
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
    """Saving a property table writes the default into each cell, so that counts as no value."""
    return all(row.get(column.key) in (None, "", column.default) for row in rows)
