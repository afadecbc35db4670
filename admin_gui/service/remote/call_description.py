"""Reads from a call's signature and marks how it crosses the wire."""

from __future__ import annotations

import functools
import inspect
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from admin_gui.service import marks
from admin_gui.service.request import HostCalls


@dataclass(frozen=True)
class CallDescription:
    """Describes one call of the service."""

    #: The group, as its module and its property are named, and the method: `settings.save`.
    name: str
    kind: marks.CallKind
    signature: inspect.Signature
    argument_types: dict[str, Any]
    result_type: Any
    #: None if it has no progress.
    progress_type: Any

    def by_name(self, arguments: tuple[object, ...], keywords: dict[str, object]) -> dict[str, Any]:
        """Returns the arguments that a caller has given, each under its name."""
        given = self.signature.bind(None, *arguments, **keywords).arguments
        del given["self"]
        return given


def is_call(group: type[HostCalls], method_name: str) -> bool:
    """Tells whether a group has a call of that name, which is a public method of its own."""
    return not method_name.startswith("_") and inspect.isfunction(vars(group).get(method_name))


def describe(group: type[HostCalls], method_name: str) -> CallDescription:
    """Describes one of a group's calls."""
    return _describe(vars(group)[method_name])


@functools.cache
def _describe(method: Callable[..., object]) -> CallDescription:
    argument_types = typing.get_type_hints(method)
    result_type = argument_types.pop("return")
    group_name = method.__module__.rpartition(".")[2]
    return CallDescription(
        name=f"{group_name}.{method.__name__}",
        kind=marks.kind_of(method),
        signature=inspect.signature(method),
        argument_types=argument_types,
        result_type=result_type,
        progress_type=marks.progress_type_of(method),
    )
