"""Applies the parameter `column`: which fields are written, and in which order."""

from __future__ import annotations

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable

from admin_gui.builtin.database.changes.change_types import DescribedFile, FileId
from admin_gui.builtin.database.values.flatten import FieldPath, FlatTable, names_in
from admin_gui.sdk import AbstractTarget, SettingNeeded
from admin_gui.sdk.name_lists import split_names

#: From this likeness on, a name counts as a misspelling. Two swapped letters of four reach it.
_LEAST_LIKENESS = 0.75


class FieldSelection:
    """Holds the chosen names as they are read for one file. With none, all fields are chosen."""

    def __init__(self, names: Iterable[str]) -> None:
        #: By the name in lower case.
        self.places = {name.casefold(): place for place, name in enumerate(names)}

    def has(self, path: FieldPath) -> bool:
        """Tells whether a field is chosen. A group's name chooses its members."""
        return self._place(path) is not None

    def _place(self, path: FieldPath) -> int | None:
        if not self.places:
            return 0
        names = [name.casefold() for name in names_in(path)]
        for name in (".".join(names), *reversed(names)):
            if name in self.places:
                return self.places[name]
        return None

    def apply_to(self, flat_tables: list[FlatTable]) -> list[FlatTable]:
        """Leaves only the chosen columns, in their order. Returns the tables still needed."""
        if not self.places:
            return flat_tables
        needed = []
        for flat in flat_tables:
            paths = sorted(filter(self.has, flat.columns), key=lambda path: self._place(path) or 0)
            flat.columns = {path: flat.columns[path] for path in paths}
            if flat.columns or not flat.path or self.has(flat.path):
                needed.append(flat)
        return needed


class ChosenColumns:
    """Learns each file's fields as they come, and finds the chosen names that match none.

    `text` is empty if all fields are chosen.
    """

    def __init__(self, text: str, target: AbstractTarget) -> None:
        self._text = text
        self._target = target
        self._known: defaultdict[FileId, set[str]] = defaultdict(set)
        self._warned: set[tuple[FileId, str]] = set()

    def selection(self, file: DescribedFile, paths: Iterable[FieldPath]) -> FieldSelection:
        """Returns what is chosen of a file, which is now seen to have the fields at `paths`."""
        if not self._text:
            return FieldSelection([])
        known = self._known[file.id]
        for path in paths:
            names = [name.casefold() for name in names_in(path)]
            known.update(names)
            known.add(".".join(names))
        return FieldSelection(split_names(self._text, lambda name: name.casefold() in known))

    def check(self, file: DescribedFile, selection: FieldSelection) -> None:
        """Stops for a name that is surely wrong, and warns of one that later records may have."""
        known = self._known[file.id]
        unknown = [
            name
            for name in selection.places
            if name not in known and name not in self._target.confirmed_names
        ]
        if unknown and file.fields:
            raise SettingNeeded(
                f"Columns names {', '.join(unknown)}, which the file {file.id.name} does not have. "
                "Correct the name, or give this target only the files that have it.",
                "column",
            )
        for name in unknown:
            meant = _misspelt_field(name, known.difference(selection.places))
            if meant:
                raise SettingNeeded(
                    f"Columns names {name}, which no record of {file.id.name} has had, and leaves "
                    f"out {meant}. Correct the name, or add it to the confirmed names "
                    "(confirmedNames).",
                    "column",
                )
            if (file.id, name) not in self._warned:
                self._warned.add((file.id, name))
                self._target.warn(
                    f"Columns names {name}, which the first records of {file.id.name} do not have."
                )


def _misspelt_field(name: str, fields: set[str]) -> str | None:
    """Returns the field of which a name seems a misspelling. LINE2 is none of LINE1."""
    candidates = sorted(field for field in fields if _letters(field) != _letters(name))
    alike = difflib.get_close_matches(name, candidates, 1, _LEAST_LIKENESS)
    return next(iter(alike), None)


def _letters(name: str) -> str:
    return re.sub(r"\d", "", name)
