"""The settings that every environment, source and target has, described as any other parameter is."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from admin_gui.environment.context import Entry
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.parameters import Boolean, Choice, Group, Layout, Number, Parameter, String

#: The key of the property table among an entry's settings.
PROPERTIES = "@properties"

COLOURS = {
    "grey": "#7b8494",
    "blue": "#3b78e7",
    "teal": "#12a094",
    "green": "#2f9e55",
    "amber": "#d9920b",
    "red": "#dc3b3b",
    "purple": "#9160dd",
}

DESCRIPTION = String("@description", "Description")
ENABLED = Boolean("@enabled", "Enabled", default=True, per_environment=True)
COLOUR = Choice(
    "@colour",
    "Colour",
    {name: name.title() for name in COLOURS},
    default="grey",
    help="Marks this environment in the tree and on its editors.",
)
TIME_LIMIT = Number(
    "@timeLimit",
    "Time limit (seconds)",
    default=20,
    minimum=1,
    maximum=86_400,
    help="How long a package may take to load, and a target to start in Check and Test.",
)

ENVIRONMENT: Layout = [DESCRIPTION, COLOUR, TIME_LIMIT]


def source_choice(sources: Iterable[str]) -> Choice:
    return Choice("@source", "Source", {"": "Every source"} | {name: name for name in sources}, default="")


def running_group(kind: str, sources: Iterable[str]) -> Group:
    """The last group of an editor: how the adapter runs this source or target."""
    return Group("Delivery", [ENABLED, source_choice(sources)]) if kind == "target" else Group("Reading", [ENABLED])


def setting(entry: Entry, parameter: Parameter) -> Any:
    """The typed value, or the default where a hand-written one is at fault. Problems reports that fault."""
    try:
        value = parameter.value(entry.settings.get(parameter.key) or None)
    except InvalidValue:
        value = None
    return parameter.value(None) if value is None else value
