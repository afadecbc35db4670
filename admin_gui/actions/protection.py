"""Tells whether an environment is protected, also while its context.xml cannot be read.

A slip in that file must keep no adapter from stopping, so it then counts as not protected.
"""

from __future__ import annotations

from pathlib import Path

from admin_gui.environment.folder import Environment
from admin_gui.model.standard_settings import PROTECTED, setting
from admin_gui.sdk.errors import AdminError


def protected_environment(folder: Path) -> Environment | None:
    """Returns the environment in a folder if it is protected, and else None."""
    try:
        environment = Environment.load(folder)
    except AdminError:
        return None
    if not setting(environment.context.own, PROTECTED):
        return None
    return environment


def is_protected(folder: Path) -> bool:
    """Tells whether the environment in a folder is protected."""
    return protected_environment(folder) is not None
