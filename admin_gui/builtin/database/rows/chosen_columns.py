"""The parameter `column`: which fields are written, in which order, and what becomes of a name that matches none."""

from __future__ import annotations

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable

from admin_gui.builtin.database.changes.change_types import FileId, SourceFile
from admin_gui.builtin.database.values.flatten import FieldPath, FlatTable, names_in
from admin_gui.sdk import AbstractTarget, Permanent
from admin_gui.sdk.name_lists import split_names

#: From this likeness on, a name counts as a misspelling of a field. Two swapped letters of four reach it.
_ALIKE = 0.75


class FieldSelection:
    """The chosen names as they are read for one file, in lower case."""

    def __init__(self, names: Iterable[str]) -> None:
        self.places = {name.casefold(): place for place, name in enumerate(names)}

    def place(self, path: FieldPath) -> int | None:
        """Returns a field's place among the chosen, if it has one. A group's name chooses its members."""
        if not self.places:
            return 0
        names = [name.casefold() for name in names_in(path)]
        for name in (".".join(names), *reversed(names)):
            if name in self.places:
                return self.places[name]
        return None

    def of(self, flat_tables: list[FlatTable]) -> list[FlatTable]:
        """Leaves in the sheets only what is chosen, in that order."""
        if not self.places:
            return flat_tables
        for flat in flat_tables:
            places = {
                path: place for path in flat.columns if (place := self.place(path)) is not None
            }
            flat.columns = {
                path: flat.columns[path] for path in sorted(places, key=places.__getitem__)
            }
        return [
            each
            for each in flat_tables
            if each.columns or not each.path or self.place(each.path) is not None
        ]


class ChosenColumns:
    """Learns each file's fields as they come. `text` is empty if all are chosen."""

    def __init__(self, text: str, target: AbstractTarget) -> None:
        self._text = text
        self._target = target
        self._known: defaultdict[FileId, set[str]] = defaultdict(set)
        self._warned: set[tuple[FileId, str]] = set()

    def selection(self, file: SourceFile, paths: Iterable[FieldPath]) -> FieldSelection:
        """`paths` are those of fields that the file is seen to have."""
        if not self._text:
            return FieldSelection([])
        known = self._known[file.id]
        for path in paths:
            names = [name.casefold() for name in names_in(path)]
            known.update(names, [".".join(names)])
        return FieldSelection(split_names(self._text, lambda name: name.casefold() in known))

    def check(self, file: SourceFile, selection: FieldSelection) -> None:
        """Stops for a name that is surely wrong. One that may belong to a field of later records gets a warning."""
        known = self._known[file.id]
        name = file.id.name
        unknown = [
            each
            for each in selection.places
            if each not in known and each not in self._target.confirmed_names
        ]
        if unknown and file.fields:
            raise Permanent(
                f"Columns names {', '.join(unknown)}, which the file {name} does not have. "
                "Correct the name, or give this target only the files that have it."
            )
        for each in unknown:
            if meant := _meant(each, known.difference(selection.places)):
                raise Permanent(
                    f"Columns names {each}, which no record of {name} has had, and leaves out {meant}. "
                    "Correct the name, or add it to the confirmed names (confirmedNames)."
                )
            if (file.id, each) not in self._warned:
                self._warned.add((file.id, each))
                self._target.warn(
                    f"Columns names {each}, which the first records of {name} do not have."
                )


def _meant(name: str, fields: set[str]) -> str | None:
    """Returns the field of which a name seems a misspelling. LINE2 is none of LINE1."""
    letters = re.sub(r"\d", "", name)
    others = sorted(each for each in fields if re.sub(r"\d", "", each) != letters)
    alike = difflib.get_close_matches(name, others, 1, _ALIKE)
    return next(iter(alike), None)
