"""What the settings say about the kept records, for whichever process folds."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

from admin_gui.adapter.journal.members import Fact, Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.records.states import FileState, SourceRules
from admin_gui.environment.files import stamp
from admin_gui.environment.folder import CONTEXT, Environment
from admin_gui.model.entries import Entry
from admin_gui.model.standard_settings import NOT_KEPT, setting
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.name_lists import split_names
from admin_gui.sdk.origins import names_file

_ALL = "*"


def saved_environment(folder: Path) -> Environment | None:
    """Returns the saved settings, or None while context.xml has a slip."""
    return _load(folder, tuple(stamp(folder / CONTEXT) or ()))


@lru_cache(maxsize=8)
def _load(folder: Path, file_stamp: tuple[int, ...]) -> Environment | None:
    """Reads the file once for each stamp that it has."""
    try:
        return Environment.load(folder)
    except AdminError:
        return None


def rules_of(journal: Journal, source: Member, limit: int, earlier: SourceRules) -> SourceRules:
    """Returns a source's rules. The `earlier` ones stand in for settings that cannot be read."""
    environment = saved_environment(journal.folder)
    entry = environment.find(source.name) if environment and source.name else None
    not_kept = earlier.not_kept
    if limit == 0:
        not_kept = (_ALL,)
    elif entry:
        not_kept = names_not_kept(entry)
    is_removed = not source.is_present and journal.fact(source, Fact.FORMER_NAME) is not None
    return SourceRules(is_removed, source.key, not_kept)


def names_not_kept(source: Entry) -> tuple[str, ...]:
    """Returns the names of the files that a source's settings say not to keep."""
    return tuple(split_names(setting(source, NOT_KEPT) or ""))


def keeps(rules: SourceRules, file: FileState) -> bool:
    """Tells whether a file's records are to be kept."""
    for name in rules.not_kept:
        # Words with no comma between them may be one name or several: both count.
        for written in (name, *name.split()):
            if written == _ALL or names_file(written, file.name, file.origin):
                return False
    return True
