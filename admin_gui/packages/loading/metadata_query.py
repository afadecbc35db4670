"""Asks an instance for its type's name, parameters and columns, and verifies the answers."""

from __future__ import annotations

from typing import Any

from admin_gui.sdk.errors import FaultyMetadata
from admin_gui.sdk.metadata import flatten, verified
from admin_gui.sdk.parameters import Layout, Parameter

MAX_NAME = 200


def type_name(instance: Any) -> str:
    """Returns the name of its type. Raises `FaultyMetadata`."""
    name = instance.getTargetTypeName()
    if isinstance(name, str) and name.strip() and name.isprintable() and len(name) <= MAX_NAME:
        return name.strip()
    raise FaultyMetadata(
        f"{type(instance).__name__}.getTargetTypeName: "
        f"expected one line of at most {MAX_NAME} characters, not {name!r:.60}."
    )


def parameters(instance: Any) -> Layout:
    """Returns its parameters, in their groups. Raises `FaultyMetadata`."""
    origin = f"{type(instance).__name__}.getMetadata"
    return verified(instance.getMetadata(), origin)


def columns(instance: Any) -> list[Parameter]:
    """Returns the columns of its property table. Raises `FaultyMetadata`."""
    origin = f"{type(instance).__name__}.getProperties"
    layout = verified(instance.getProperties(), origin, columns=True)
    return list(flatten(layout))
