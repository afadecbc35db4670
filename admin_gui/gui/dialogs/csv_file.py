"""Saves what a page lists as a CSV file of the user's choice."""

from __future__ import annotations

from collections.abc import Callable

from admin_gui.gui.app.background import wait_for
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.dialogs.file_picker import FilePicker
from admin_gui.model.naming import file_name

_CSV_FILES = FilePicker("CSV files (*.csv)", "csvFolder")


def save_csv(context: CommandContext, subject: str, make_text: Callable[[], str]) -> None:
    """Asks for a file, and writes it. `make_text` is called off the window's thread."""
    title = f"Save {subject}"
    path = _CSV_FILES.to_save(context.parent, title, f"{file_name(subject)}.csv")
    if path is None:
        return

    def write() -> None:
        # A spreadsheet takes a file for UTF-8 only if it begins with the mark.
        path.write_bytes(make_text().encode("utf-8-sig", "backslashreplace"))

    with prompts.reporting(context.parent, title):
        wait_for(context.parent, f"Saving {path.name}", write)
        context.say(f"Saved {path}.")
