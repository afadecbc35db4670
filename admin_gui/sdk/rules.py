"""Runs the rules by which a source or target checks its parameters together.

A type has rules if it defines `broken_rules`. Its `rule_keys` may name the parameters that
the rules read, so that an edit to another one need not start a process.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from admin_gui.sdk.errors import FaultyMetadata, InvalidValue
from admin_gui.sdk.metadata import flatten, naming_fields
from admin_gui.sdk.parameters import Layout


def rule_keys(component: Any, layout: Layout) -> list[str]:
    """Returns the keys of the parameters that the rules read. A type with no rules has none."""
    if not callable(getattr(component, "broken_rules", None)):
        return []
    declared = [parameter.key for parameter in flatten(layout)]
    keys = list(getattr(component, "rule_keys", declared))
    for key in keys:
        if key not in declared:
            raise FaultyMetadata(f'rule_keys names "{key}", which is no parameter.')
    return keys


def broken_rules(component: Any, layout: Layout, values: Mapping[str, Any]) -> dict[str, str]:
    """Returns the first message of the rules for each key at fault."""
    keys = rule_keys(component, layout)
    if not keys:
        return {}
    answer = component.broken_rules({key: values[key] for key in keys}) or ()
    if isinstance(answer, Mapping):
        answer = answer.items()
    faults: dict[str, str] = {}
    for fault in answer:
        is_pair = isinstance(fault, tuple | list) and len(fault) == 2
        if not is_pair or fault[0] not in list(values):
            raise FaultyMetadata(
                "broken_rules must give pairs of a parameter's key and a message, "
                f"not {fault!r:.60}."
            )
        key, message = fault
        faults.setdefault(key, str(message) or "This is not allowed.")
    return faults


def require_rules(component: Any, layout: Layout, values: Mapping[str, Any]) -> None:
    """Raises `InvalidValue`, naming each field that breaks a rule."""
    faults = broken_rules(component, layout, values)
    if faults:
        raise InvalidValue(naming_fields(layout, faults))
