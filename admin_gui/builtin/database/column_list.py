"""Reads the parameter `column`."""

from __future__ import annotations

from admin_gui.sdk import AdminError
from admin_gui.sdk.name_lists import split_names


def chosen_columns(text: str) -> str:
    """Returns the names in the parameter `column`, or nothing for all."""
    names = split_names(text)
    if "*" not in names:
        return ", ".join(names)
    if len(names) > 1:
        raise AdminError("Write either * or a list of fields.")
    return ""
