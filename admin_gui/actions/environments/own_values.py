"""Which settings a promotion carries over, and what stands in for those that belong to each environment."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from admin_gui.model.references import secret_names
from admin_gui.model.standard_settings import ENABLED
from admin_gui.sdk.metadata import applies
from admin_gui.sdk.parameters import TO_ENTER, Parameter, Rows, Stored

Parameters = Mapping[str, Parameter]
Settings = Mapping[str, Stored]


def carried(parameters: Parameters, promoted: Settings, kept: Settings) -> dict[str, Stored]:
    """Returns the promoted settings, but for what belongs to each environment, and what the type does not have."""
    wanted = {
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
        wanted[key] = stored
    return wanted


def to_enter(
    parameters: Parameters, promoted: Settings, settled: Collection[str]
) -> list[Parameter]:
    """Returns the parameters whose values stay behind, other than those that the destination has `settled` before."""
    return [
        parameter
        for key, parameter in parameters.items()
        if parameter.per_environment and key != ENABLED.key and key not in settled
        if _stays_behind(parameter, promoted.get(key))
        and applies(parameter, parameters, promoted.get)
    ]


def placeholders(
    parameters: Parameters, promoted: Settings, settled: Collection[str]
) -> dict[str, Stored]:
    """Returns what to store so that no default takes the place of a value that stays behind."""
    return {
        each.key: _placeholder(each)
        for each in to_enter(parameters, promoted, settled)
        if each.default
    }


def _stays_behind(parameter: Parameter, stored: Stored | None) -> bool:
    """A required address does even as a default, which is for trying things out and not for the next environment."""
    if parameter.required and (parameter.is_text or parameter.is_path):
        return True
    return stored is not None and stored != (parameter.default or "")


def _placeholder(parameter: Parameter) -> str:
    return "" if parameter.required else TO_ENTER


def _carried_rows(table: Parameter, rows: Rows, kept: Rows) -> Rows:
    """A cell that belongs to each environment is taken from the destination's row that is otherwise the same,
    or else from the only one that begins the same."""
    common = [column for column in table.columns if not column.per_environment]
    own = [column for column in table.columns if column.per_environment]

    def identity(row: dict[str, str]) -> tuple[str, ...]:
        return tuple(row.get(column.key, "") for column in common)

    matches: dict[tuple[str, ...], Rows] = {}
    for row in kept:
        for each in {identity(row), identity(row)[:1]}:
            matches.setdefault(each, []).append(row)
    result = []
    for row in rows:
        alike = matches.get(identity(row)[:1], [])
        old: dict[str, str] = {}
        if matches.get(identity(row)):
            old = matches[identity(row)].pop(0)
        elif len(alike) == 1:
            old = alike[0]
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
        key = column.key
        if (
            not column.secret
            and secret_names([row.get(key, "")])
            and secret_names([old.get(key, "")])
        ):
            cells[key] = old[key]
    return cells
