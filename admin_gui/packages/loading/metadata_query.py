"""Asks an instance what it declares, its type's name, parameters and columns, and verifies the answers."""

from __future__ import annotations

from typing import Any

from admin_gui.sdk.errors import FaultyMetadata
from admin_gui.sdk.metadata import flatten, verified
from admin_gui.sdk.parameters import Layout, Parameter

MAX_NAME = 200


def type_name(instance: Any) -> str:
    name = instance.getTargetTypeName()
    if (
        not isinstance(name, str)
        or not name.strip()
        or not name.isprintable()
        or len(name) > MAX_NAME
    ):
        raise FaultyMetadata(
            f"{type(instance).__name__}.getTargetTypeName: expected one line of at most {MAX_NAME} characters, "
            f"not {name!r:.60}."
        )
    return name.strip()


def parameters(instance: Any) -> Layout:
    return verified(instance.getMetadata(), f"{type(instance).__name__}.getMetadata")


def columns(instance: Any) -> list[Parameter]:
    return list(
        flatten(
            verified(
                instance.getProperties(), f"{type(instance).__name__}.getProperties", columns=True
            )
        )
    )
