"""Turns an attempt into a step of Test."""

from __future__ import annotations

from collections.abc import Callable

from admin_gui.sdk import AdminError, Step
from admin_gui.sdk.errors import MissingLibrary


def attempt(name: str, action: Callable[[], object]) -> Step:
    """Runs an action, and returns a step that has failed if it raised `AdminError`."""
    try:
        action()
    except MissingLibrary:
        raise  # so that the window can offer to install it
    except AdminError as error:
        return Step(name, False, str(error))
    return Step(name, True)
