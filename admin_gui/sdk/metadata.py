"""A whole list of parameters: checked for faults, turned into plain data and back, and applied to stored settings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from admin_gui.sdk.errors import FaultyMetadata, InvalidValue
from admin_gui.sdk.parameters import (
    Boolean,
    Choice,
    Directory,
    File,
    Group,
    Layout,
    Number,
    Parameter,
    Stored,
    String,
    Table,
)

MAX_PARAMETERS = 5_000
MAX_DEPTH = 16

_KINDS: dict[str, Any] = {
    each.kind: each for each in (String, Number, Boolean, File, Directory, Choice, Table)
}
_COMMON = (
    "key",
    "label",
    "default",
    "required",
    "help",
    "visible_when",
    "per_environment",
    "formerly",
)
_PARTICULAR = {
    "string": ("secret", "multiline", "pattern", "names"),
    "number": ("minimum", "maximum", "whole"),
    "choice": ("options",),
}


def flatten(layout: Layout) -> Iterator[Parameter]:
    for item in layout:
        if isinstance(item, Group):
            yield from flatten(item.parameters)
        else:
            yield item


def verified(returned: object, origin: str, *, columns: bool = False) -> Layout:
    """What `origin`, such as `Audit.getMetadata`, returned. Raises `FaultyMetadata` with the key at fault."""
    try:
        layout: Any = [] if returned is None else returned
        _verify_layout(layout, columns)
    except FaultyMetadata as error:
        raise FaultyMetadata(f"{origin}: {error}") from None
    return list(layout)


def _verify_layout(layout: object, columns: bool) -> None:
    found: dict[str, Parameter] = {}
    _collect(layout, found, 0, columns)
    for parameter in found.values():
        _verify_condition(parameter, found)
    _verify_former_keys(found)


def _collect(layout: object, found: dict[str, Parameter], depth: int, columns: bool) -> None:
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
        if columns and isinstance(item, Group | Table):
            raise FaultyMetadata(
                f'"{getattr(item, "key", item.label)}": a column cannot be a {item.kind}.'
            )
        if isinstance(item, Group):
            _collect(item.parameters, found, depth + 1, columns)
            continue
        if not _is_key(item.key):
            raise FaultyMetadata(
                f"the key {item.key!r:.60} must be printable text that starts with no @ or space."
            )
        if item.key in found:
            raise FaultyMetadata(f'the key "{item.key}" appears twice.')
        if len(found) == MAX_PARAMETERS:
            raise FaultyMetadata(f"there are more parameters than the limit of {MAX_PARAMETERS:,}.")
        found[item.key] = item
        try:
            _verify_parameter(item)
        except FaultyMetadata as error:
            raise FaultyMetadata(f'"{item.key}": {error}') from None


def _is_key(key: object) -> bool:
    return isinstance(key, str) and key.isprintable() and re.match(r"[^@\s]", key) is not None


def _verify_former_keys(found: Mapping[str, Parameter]) -> None:
    """A stored value must belong to one parameter only."""
    owners = {key: key for key in found}
    for key, parameter in found.items():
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


def _verify_parameter(parameter: Parameter) -> None:
    if not isinstance(parameter.help, str | None):
        raise FaultyMetadata("the help is not text.")
    if isinstance(parameter, Table):
        _verify_layout(parameter.columns, columns=True)
        if not parameter.columns:
            raise FaultyMetadata("a table needs a column.")
    if isinstance(parameter, String) and not isinstance(parameter.pattern, str | None):
        raise FaultyMetadata("the pattern must be given as text.")
    if isinstance(parameter, String) and parameter.names not in (None, "files", "fields"):
        raise FaultyMetadata('names must be "files" or "fields".')
    if isinstance(parameter, Choice) and not parameter.options:
        raise FaultyMetadata("a choice needs an option.")
    if parameter.secret and parameter.default:
        raise FaultyMetadata("a secret cannot have a default, which would be shown in plain text.")
    try:
        if isinstance(parameter, String) and parameter.pattern:
            re.compile(parameter.pattern)
        if isinstance(parameter, Number) and Decimal(parameter.minimum or "-inf") > Decimal(
            parameter.maximum or "inf"
        ):
            raise FaultyMetadata("the minimum is above the maximum.")
        if parameter.default:
            parameter.value(None)
    except (re.error, TypeError) as error:
        raise FaultyMetadata(f"the pattern is not a regular expression ({error}).") from None
    except InvalidOperation:
        raise FaultyMetadata("the minimum and the maximum must be numbers.") from None
    except InvalidValue as error:
        raise FaultyMetadata(
            f"the default {parameter.default!r:.60} is not allowed. {error}"
        ) from None


def _verify_condition(parameter: Parameter, found: Mapping[str, Parameter]) -> None:
    if not isinstance(parameter.visible_when, Mapping):
        raise FaultyMetadata(f'"{parameter.key}": visible_when must be a dict from key to value.')
    for key in parameter.visible_when:
        if key not in found or key == parameter.key:
            raise FaultyMetadata(
                f'"{parameter.key}": visible_when names "{key}", which is no other parameter.'
            )


def describe(layout: Layout) -> list[dict[str, Any]]:
    """The parameters as data that JSON can hold."""
    described: list[dict[str, Any]] = []
    for item in layout:
        if isinstance(item, Group):
            described.append(
                {"kind": "group", "label": item.label, "parameters": describe(item.parameters)}
            )
            continue
        plain = {name: getattr(item, name) for name in _COMMON + _PARTICULAR.get(item.kind, ())}
        plain["visible_when"] = {
            key: [each if isinstance(each, bool) else str(each) for each in _alternatives(wanted)]
            for key, wanted in item.visible_when.items()
        }
        if isinstance(item, Table):
            plain["columns"] = describe(item.columns)
        described.append({"kind": item.kind, **plain})
    return described


def rebuild(described: list[dict[str, Any]]) -> list[Any]:
    """The reverse of `describe`."""
    layout: list[Parameter | Group] = []
    for plain in described:
        arguments = dict(plain)
        kind = arguments.pop("kind")
        for nested in arguments.keys() & {"parameters", "columns"}:
            arguments[nested] = rebuild(arguments[nested])
        layout.append(Group(**arguments) if kind == "group" else _KINDS[kind](**arguments))
    return layout


def _alternatives(wanted: Any) -> list[Any]:
    return list(wanted) if isinstance(wanted, list | tuple | set | frozenset) else [wanted]


def applies(
    parameter: Parameter,
    by_key: Mapping[str, Parameter],
    stored: Callable[[str], Stored | None],
    _asking: frozenset[str] = frozenset(),
) -> bool:
    """Whether `visible_when` holds. What depends on a hidden parameter is hidden too."""
    for key, wanted in parameter.visible_when.items():
        other = by_key[key]
        if key not in _asking and not applies(other, by_key, stored, _asking | {parameter.key}):
            return False
        try:
            value = other.value(stored(key))
        except InvalidValue:
            return False
        if not any(_means(other, each, value) for each in _alternatives(wanted)):
            return False
    return True


def _means(parameter: Parameter, wanted: Any, value: Any) -> bool:
    if isinstance(wanted, bool):
        return bool(value) is wanted
    try:
        return bool(parameter.value(parameter.store(wanted)) == value)
    except InvalidValue:
        return False


def typed_values(
    layout: Layout, stored: Mapping[str, Stored], folder: Path | None
) -> dict[str, Any]:
    """What `setParameter` gets. Raises `InvalidValue` naming each field that applies and is at fault."""
    by_key = {parameter.key: parameter for parameter in flatten(layout)}
    values: dict[str, Any] = {}
    faults = []
    for key, parameter in by_key.items():
        try:
            values[key] = parameter.value(stored.get(key), folder)
        except InvalidValue as error:
            values[key] = None
            if applies(parameter, by_key, stored.get):
                faults.append(f"{parameter.label} ({key}): {error}")
    if faults:
        raise InvalidValue(" ".join(faults))
    return values
