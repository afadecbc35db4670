"""What the operator is told before a target is reloaded, or left without a load."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from admin_gui.actions.settings import secret_fields
from admin_gui.adapter.loads.load_state import Given
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.entries import Entry
from admin_gui.model.loads import FileContents, LoadChoice, file_list
from admin_gui.sdk.metadata import applies
from admin_gui.sdk.plurals import counted

#: The parameters whose statements a reload of all files runs.
_STATEMENT_KEYS = ("preSql", "postSql")
_LISTED_FILES = 12

RESTART_NOTE = "It is restarted with its saved settings."


class ReloadPlan(NamedTuple):
    """What a reload would give a target."""

    given: Given
    files: Sequence[FileContents]
    is_of_all_files: bool
    with_refresh: bool = False

    @property
    def outline(self) -> object:
        """All that an answer depends on, without the counts, which grow meanwhile."""
        files = [(file.file, file.is_unbroken, file.is_whole) for file in self.files]
        return files, self.is_of_all_files, self.with_refresh


def reload_text(loaded: LoadedEnvironment, entry: Entry, plan: ReloadPlan) -> str:
    """Says what a reload will do, file by file."""
    records = counted(sum(file.records for file in plan.files), "record")
    lines = [f"{entry.name} will get {records} of {counted(len(plan.files), 'file')}."]
    # The broken files come first, since those after the first few get no line of their own.
    files = sorted(plan.files, key=lambda file: file.is_unbroken)
    for file in files[:_LISTED_FILES]:
        lines.append(f"{file.file}: {counted(file.records, 'record')}, {_effect(file, plan)}.")
    if len(files) > _LISTED_FILES:
        lines.append(f"The others: {file_list(file.file for file in files[_LISTED_FILES:])}.")
    paragraphs = ["\n".join(lines)]
    if plan.is_of_all_files:
        paragraphs += _statements(loaded, entry)
    return "\n\n".join(paragraphs)


def choice_text(choice: LoadChoice, name: str) -> str:
    """Says what follows from settling a need without a load."""
    if choice == LoadChoice.SAME_DATA:
        return f"{choice}: all that {name} has written is at the new address already."
    return (
        f"{choice}: {name} goes on without the records that it lacks, "
        "and a remark says so until it is reloaded."
    )


def _effect(file: FileContents, plan: ReloadPlan) -> str:
    if not file.is_unbroken:
        return f"which are not all, since {file.reason}"
    if not plan.given.mirrors:
        if plan.with_refresh and file.is_whole:
            return "after a refresh"
        return "added to what it has had"
    if not file.is_whole:
        return "written by key; none is deleted, since the file has had no initial state"
    if not plan.given.choices.takes_all_removals:
        return "written by key; none is deleted, since it takes no deletes or no commands"
    return "in place of those that it has"


def _statements(loaded: LoadedEnvironment, entry: Entry) -> Iterator[str]:
    parameters = loaded.view.parameters(entry)
    settings = secret_fields.masked(loaded, entry, loaded.settings(entry))
    for key in _STATEMENT_KEYS:
        statements = str(settings.get(key, "")).strip()
        if statements and key in parameters and applies(parameters[key], parameters, settings.get):
            yield f"{parameters[key].label} ({key}) will run:\n{statements}"
