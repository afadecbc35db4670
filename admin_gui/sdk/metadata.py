"""A whole list of parameters: checked, turned into plain data and back, and applied to settings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from admin_gui.sdk.errors import FaultyMetadata, InvalidValue
from admin_gui.sdk.parameters import Group, Layout, Parameter, Stored
from admin_gui.sdk.parameters.base import rebuild_parameter

MAX_PARAMETERS = 5_000
MAX_DEPTH = 16


def flatten(layout: Layout) -> Iterator[Parameter]:
    """Yields the parameters in their order, without the groups around them."""
    for item in layout:
        if isinstance(item, Group):
            yield from flatten(item.parameters)
        else:
            yield item


def describe(layout: Layout) -> list[dict[str, Any]]:
    """Returns the parameters as data that JSON can hold."""
    return [item.describe() for item in layout]


def rebuild(described: list[dict[str, Any]]) -> list[Any]:
    """Makes the parameters again from what `describe` returned."""
    layout: list[Parameter | Group] = []
    for item in described:
        if item["kind"] == Group.kind:
            layout.append(Group(item["label"], rebuild(item["parameters"])))
        else:
            layout.append(rebuild_parameter(item))
    return layout


def verified(returned: object, origin: str, *, columns: bool = False) -> Layout:
    """Returns the parameters that `origin`, such as `Audit.getMetadata`, has declared.

    It raises `FaultyMetadata` with the key at fault. With `columns`, they are a table's.
    """
    layout: Any = [] if returned is None else returned
    try:
        _verify_layout(layout, columns)
    except FaultyMetadata as error:
        raise FaultyMetadata(f"{origin}: {error}") from None
    return list(layout)


def _verify_layout(layout: object, columns: bool) -> None:
    by_key: dict[str, Parameter] = {}
    for parameter in _declared_parameters(layout, columns, depth=0):
        _verify_key(parameter.key, by_key)
        by_key[parameter.key] = parameter
        try:
            _verify_parameter(parameter)
        except FaultyMetadata as error:
            raise FaultyMetadata(f'"{parameter.key}": {error}') from None
    for parameter in by_key.values():
        _verify_condition(parameter, by_key)
    _verify_former_keys(by_key)


def _declared_parameters(layout: object, columns: bool, depth: int) -> Iterator[Parameter]:
    """Does what `flatten` does, for a list that may hold anything."""
    if not isinstance(layout, list | tuple):
        raise FaultyMetadata(f"expected a list of parameters, not {type(layout).__name__}.")
    if depth > MAX_DEPTH:
        raise FaultyMetadata(f"groups nest deeper than the limit of {MAX_DEPTH}.")
    for item in layout:
        if not isinstance(item, Parameter | Group) or type(item) is Parameter:
            raise FaultyMetadata(
                f"expected a parameter such as String(key, label), not {item!r:.60}."
            )
        if not isinstance(item.label, str):
            raise FaultyMetadata(f"the label {item.label!r:.60} is not text.")
        if isinstance(item, Group):
            if columns:
                raise FaultyMetadata(f'"{item.label}": a column cannot be a {item.kind}.')
            yield from _declared_parameters(item.parameters, columns, depth + 1)
        elif columns and item.is_table:
            raise FaultyMetadata(f'"{item.key}": a column cannot be a {item.kind}.')
        elif columns and item.has_choices:
            raise FaultyMetadata(f'"{item.key}": a column cannot have choices from the server.')
        else:
            yield item


def _is_key(key: object) -> bool:
    return isinstance(key, str) and key.isprintable() and re.match(r"[^@\s]", key) is not None


def _verify_key(key: str, earlier: Mapping[str, Parameter]) -> None:
    if not _is_key(key):
        raise FaultyMetadata(
            f"the key {key!r:.60} must be printable text that starts with no @ or space."
        )
    if key in earlier:
        raise FaultyMetadata(f'the key "{key}" appears twice.')
    if len(earlier) == MAX_PARAMETERS:
        raise FaultyMetadata(f"there are more parameters than the limit of {MAX_PARAMETERS:,}.")


def _verify_parameter(parameter: Parameter) -> None:
    if not isinstance(parameter.help, str | None):
        raise FaultyMetadata("the help is not text.")
    _verify_layout(parameter.columns, columns=True)
    parameter.check_arguments()
    if not parameter.default:
        return
    if parameter.secret:
        raise FaultyMetadata("a secret cannot have a default, which would be shown in plain text.")
    try:
        parameter.value(None)
    except InvalidValue as error:
        raise FaultyMetadata(
            f"the default {parameter.default!r:.60} is not allowed. {error}"
        ) from None


def _verify_condition(parameter: Parameter, by_key: Mapping[str, Parameter]) -> None:
    if not isinstance(parameter.visible_when, Mapping):
        raise FaultyMetadata(f'"{parameter.key}": visible_when must be a dict from key to value.')
    for key in parameter.visible_when:
        if key not in by_key or key == parameter.key:
            raise FaultyMetadata(
                f'"{parameter.key}": visible_when names "{key}", which is no other parameter.'
            )


def _verify_former_keys(by_key: Mapping[str, Parameter]) -> None:
    """Makes sure that a stored value belongs to one parameter only."""
    owners = {key: key for key in by_key}
    for key, parameter in by_key.items():
        for former in parameter.formerly:
            if not _is_key(former):
                raise FaultyMetadata(
                    f'"{key}": formerly must be a key or a list of keys, not {former!r:.60}.'
                )
            if former in owners:
                raise FaultyMetadata(
                    f'"{key}": formerly names "{former}", which "{owners[former]}" has already.'
                )
            owners[former] = key


def applies(
    parameter: Parameter,
    by_key: Mapping[str, Parameter],
    stored: Callable[[str], Stored | None],
    _asking: frozenset[str] = frozenset(),
) -> bool:
    """Says whether `visible_when` holds. What depends on a hidden parameter is hidden too."""
    for key, alternatives in parameter.conditions().items():
        other = by_key[key]
        is_circular = key in _asking
        if not is_circular and not applies(other, by_key, stored, _asking | {parameter.key}):
            return False
        try:
            value = other.value(stored(key))
        except InvalidValue:
            return False
        if not any(_is_wanted(other, value, wanted) for wanted in alternatives):
            return False
    return True


def _is_wanted(parameter: Parameter, value: Any, wanted: Any) -> bool:
    if isinstance(wanted, bool):
        return bool(value) is wanted
    try:
        wanted_value = parameter.value(parameter.store(wanted))
    except InvalidValue:
        return False
    return bool(wanted_value == value)


def typed_values(
    layout: Layout, stored: Mapping[str, Stored], folder: Path | None
) -> dict[str, Any]:
    """Returns what `setParameter` gets.

    It raises `InvalidValue`, naming each field that applies and is at fault.
    """
    values, faults = values_and_faults(layout, stored, folder)
    if faults:
        raise InvalidValue(naming_fields(layout, faults))
    return values


def values_and_faults(
    layout: Layout, stored: Mapping[str, Stored], folder: Path | None
) -> tuple[dict[str, Any], dict[str, str]]:
    """Returns the values, with None for an invalid one, and the fault of each that applies."""
    by_key = {parameter.key: parameter for parameter in flatten(layout)}
    values: dict[str, Any] = {}
    faults = {}
    for key, parameter in by_key.items():
        try:
            values[key] = parameter.value(stored.get(key), folder)
        except InvalidValue as error:
            values[key] = None
            if applies(parameter, by_key, stored.get):
                faults[key] = str(error)
    return values, faults


def naming_fields(layout: Layout, faults: Mapping[str, str]) -> str:
    """Returns the messages of some keys as one text, each after the name of its field."""
    labels = {parameter.key: parameter.label for parameter in flatten(layout)}
    return " ".join(f"{labels[key]} ({key}): {message}" for key, message in faults.items())
