"""Tells drift between two environments from what each is meant to have of its own."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec.structs import replace

from admin_gui.model import comparison
from admin_gui.model.comparison import ComparedSide
from admin_gui.model.differences import Difference, DifferenceKind
from admin_gui.model.standard_settings import COLOUR, PROTECTED
from admin_gui.model.versions import EntrySnapshot, SettingsSnapshot
from admin_gui.sdk.parameters import Parameter


def with_expected_marked(
    differences: Iterable[Difference], left: SettingsSnapshot, right: SettingsSnapshot
) -> list[Difference]:
    """Marks the differences that a promotion would leave, such as addresses and secrets."""
    return [replace(each, is_expected=_is_expected(each, left, right)) for each in differences]


def _is_expected(difference: Difference, left: SettingsSnapshot, right: SettingsSnapshot) -> bool:
    if difference.kind == DifferenceKind.PACKAGE:
        return False
    name = "" if difference.kind == DifferenceKind.ENVIRONMENT else difference.name
    old = left.find(name)
    new = right.find(name)
    if old is None or new is None:
        return False
    parameter = right.parameters(new).get(difference.key)
    if parameter is None:
        return False
    if parameter.per_environment or parameter.key in (COLOUR.key, PROTECTED.key):
        return True
    if not any(column.per_environment for column in parameter.columns):
        return False
    sides = (_common_cells(old, parameter), _common_cells(new, parameter))
    return not comparison.of_settings(new, {parameter.key: parameter}, *sides)


def _common_cells(entry: EntrySnapshot, table: Parameter) -> ComparedSide:
    """Returns a table without the columns that belong to each environment."""
    rows = entry.settings.get(table.key)
    if not isinstance(rows, list):
        return ComparedSide({}, {})
    own_keys = {column.key for column in table.columns if column.per_environment}
    common = [{key: row[key] for key in row if key not in own_keys} for row in rows]
    return ComparedSide({table.key: common}, {})
