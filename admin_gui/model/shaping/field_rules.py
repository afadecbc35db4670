"""What the rows of a mapping say about the fields of one file."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from admin_gui.model.shaping.conversions import Conversion, ConversionKind, read_conversion
from admin_gui.model.shaping.rules import MappingRow, renaming_row
from admin_gui.sdk.errors import InvalidValue


class FieldRule(NamedTuple):
    """All that the rows say about one field."""

    #: Empty if it keeps its name.
    name: str = ""
    #: What becomes of each of its values.
    conversion: Conversion | None = None
    #: The N of `columns:N`, or 0.
    columns: int = 0

    def given_names(self, own_name: str) -> list[str]:
        """Returns the names under which a target gets the field."""
        name = self.name or own_name
        if self.columns:
            return [f"{name}_{number}" for number in range(1, self.columns + 1)]
        return [name]


NO_RULE = FieldRule()


def field_rules(rows_of_file: Sequence[MappingRow]) -> dict[str, FieldRule]:
    """Returns the rule of each field that has one, by its path in folded letter case."""
    by_path: dict[str, list[MappingRow]] = {}
    for row in rows_of_file:
        if row.field and not row.leaves_others_out:
            by_path.setdefault(row.field.casefold(), []).append(row)
    return {path: _rule(path, rows) for path, rows in by_path.items()}


def _rule(path: str, rows: list[MappingRow]) -> FieldRule:
    renaming = renaming_row(rows, path)
    rule = FieldRule(renaming.name if renaming else "")
    # A mask comes last, so that no other row undoes it.
    for row in sorted(rows, key=lambda row: (row.is_mask, row.names_origin)):
        # No target starts with a conversion that is at fault.
        with contextlib.suppress(InvalidValue):
            conversion = read_conversion(row.conversion)
            if conversion.kind is ConversionKind.COLUMNS:
                rule = rule._replace(columns=conversion.number)
            else:
                rule = rule._replace(conversion=conversion)
    return rule


def unlisted_test(listed_paths: Iterable[str]) -> Callable[[str], bool]:
    """Returns a function that tells whether a field's path is none of some, and leads to none.

    A group that is listed without any of its members stands for them all.
    """
    listed = {path.casefold() for path in listed_paths}
    around = {group for path in listed for group in _groups_around(path)}
    whole_groups = listed - around

    def is_unlisted(path: str) -> bool:
        path = path.casefold()
        if path in listed or path in around:
            return False
        return whole_groups.isdisjoint(_groups_around(path))

    return is_unlisted


def _groups_around(path: str) -> list[str]:
    return [path[:index] for index, character in enumerate(path) if character == "."]


def given_paths(paths: Iterable[str], rules: dict[str, FieldRule]) -> dict[str, list[str]]:
    """Returns for each of a file's paths those under which a target gets that field."""
    given: dict[str, list[str]] = {}
    for path in sorted(paths, key=len):
        group, _, name = path.rpartition(".")
        prefixes = [f"{each}." for each in given.get(group, ())]
        if not prefixes:
            prefixes = [""]
            name = path
        names = rules.get(path.casefold(), NO_RULE).given_names(name)
        given[path] = [prefix + each for prefix in prefixes for each in names]
    return given
