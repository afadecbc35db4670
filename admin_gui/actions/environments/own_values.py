"""Decides which settings a promotion carries, and what stands in for each environment's own."""

from __future__ import annotations

import copy
from collections.abc import Collection, Mapping

from admin_gui.model.comparison import ComparedSide
from admin_gui.model.references import secret_names
from admin_gui.model.standard_settings import ENABLED
from admin_gui.sdk.metadata import applies
from admin_gui.sdk.parameters import TO_ENTER, Parameter, Rows, Stored

Parameters = Mapping[str, Parameter]
Settings = Mapping[str, Stored]


def carried(parameters: Parameters, promoted: Settings, kept: Settings) -> dict[str, Stored]:
    """Returns the destination's settings afterwards.

    It keeps those that belong to each environment, and those that the type does not have.
    """
    settings = {
        key: stored
        for key, stored in kept.items()
        if key not in parameters or parameters[key].per_environment
    }
    for key, parameter in parameters.items():
        if key not in promoted or parameter.per_environment:
            continue
        stored = promoted[key]
        if parameter.is_table and isinstance(stored, list):
            old = kept.get(key)
            stored = _carried_rows(parameter, stored, old if isinstance(old, list) else [])
        settings[key] = stored
    return settings


def to_enter(
    parameters: Parameters, promoted: Settings, settled: Collection[str]
) -> list[Parameter]:
    """Returns the parameters whose values stay behind, but for those `settled` there before."""
    found = []
    for key, parameter in parameters.items():
        if not parameter.per_environment or key == ENABLED.key or key in settled:
            continue
        is_in_use = applies(parameter, parameters, promoted.get)
        if is_in_use and _stays_behind(parameter, promoted.get(key)):
            found.append(parameter)
    return found


def placeholders(parameters: list[Parameter]) -> dict[str, Stored]:
    """Returns what to store, so that no default takes the place of a value that stays behind."""
    return {each.key: _placeholder(each) for each in parameters if each.default}


def has_shared_secret(parameter: Parameter) -> bool:
    """Tells whether it has secrets, and its author declared all to be the same everywhere."""
    secrets = [each for each in parameter.columns or [parameter] if each.secret]
    if not secrets:
        return False
    return not any(each.per_environment for each in (parameter, *secrets))


def with_own_secrets(parameters: Parameters) -> dict[str, Parameter]:
    """Returns the parameters as they count between hosts, where no secret is shared."""
    return {key: _with_own_secret(parameter) for key, parameter in parameters.items()}


def _with_own_secret(parameter: Parameter) -> Parameter:
    changed = copy.copy(parameter)
    changed.per_environment = parameter.per_environment or parameter.secret
    if parameter.columns:
        changed.columns = [_with_own_secret(column) for column in parameter.columns]
    return changed


def lacking_secrets(parameters: Parameters, promoted: ComparedSide, now: ComparedSide) -> list[str]:
    """Returns the labels of the settings in use that have fewer secrets than in their origin."""

    def count(side: ComparedSide, key: str) -> int:
        return len(secret_names([side.settings.get(key, "")]) & side.secrets.keys())

    labels = []
    for key, parameter in parameters.items():
        is_in_use = applies(parameter, parameters, promoted.settings.get)
        if is_in_use and count(now, key) < count(promoted, key):
            labels.append(parameter.label)
    return labels


def _stays_behind(parameter: Parameter, stored: Stored | None) -> bool:
    if parameter.required and (parameter.is_text or parameter.is_path):
        return True  # its default is for trying things out, and not for the next environment
    return stored is not None and stored != (parameter.default or "")


def _placeholder(parameter: Parameter) -> str:
    return "" if parameter.required else TO_ENTER


def _carried_rows(table: Parameter, rows: Rows, kept: Rows) -> Rows:
    """Takes each environment's own cells from the destination's row that is otherwise the same.

    Failing that, they come from the only row that begins the same.
    """
    common = [column for column in table.columns if not column.per_environment]
    own = [column for column in table.columns if column.per_environment]

    def common_cells(row: dict[str, str]) -> tuple[str, ...]:
        return tuple(row.get(column.key, "") for column in common)

    kept_by_cells: dict[tuple[str, ...], Rows] = {}
    for row in kept:
        for cells in {common_cells(row), common_cells(row)[:1]}:
            kept_by_cells.setdefault(cells, []).append(row)
    result = []
    for row in rows:
        same = kept_by_cells.get(common_cells(row), [])
        beginning_same = kept_by_cells.get(common_cells(row)[:1], [])
        old: dict[str, str] = {}
        if same:
            old = same.pop(0)
        elif len(beginning_same) == 1:
            old = beginning_same[0]
        result.append(_carried_row(common, own, row, old))
    return result


def _carried_row(
    common: list[Parameter], own: list[Parameter], row: dict[str, str], old: dict[str, str]
) -> dict[str, str]:
    cells = dict(row)
    for column in own:
        promoted = cells.pop(column.key, None)
        if column.key in old:
            cells[column.key] = old[column.key]
        elif not old and column.default and _stays_behind(column, promoted):
            cells[column.key] = _placeholder(column)
    for column in common:
        # A secret within a plain cell, such as a header's value, belongs to each environment too.
        if not column.secret and _has_secret(row, column) and _has_secret(old, column):
            cells[column.key] = old[column.key]
    return cells


def _has_secret(row: dict[str, str], column: Parameter) -> bool:
    return bool(secret_names([row.get(column.key, "")]))
