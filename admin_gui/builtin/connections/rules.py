"""Turns what a start would refuse into the faults of `broken_rules`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeAlias

from admin_gui.sdk import AdminError, SettingNeeded

#: Pairs of a parameter's key and a message.
Faults: TypeAlias = Iterator[tuple[str, str]]


def faults_of(key: str, action: Callable[[], object]) -> Faults:
    """Runs an action, and yields its `AdminError` for a key, unless that error names its own."""
    try:
        action()
    except SettingNeeded as error:
        yield error.key or key, str(error)
    except AdminError as error:
        yield key, str(error)
