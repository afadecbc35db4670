"""Turns an attempt into a step of Test."""

from __future__ import annotations

from collections.abc import Callable

from admin_gui.sdk import AdminError, Step


def attempt(name: str, action: Callable[[], object]) -> Step:
    try:
        action()
    except AdminError as error:
        return Step(name, False, str(error))
    return Step(name, True)
