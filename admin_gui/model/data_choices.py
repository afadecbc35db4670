"""Reads `files`, `omit`, `filter` and `mapping` file by file and field by field, and edits them.

An edit touches only what is about its own file or field, so whatever else was written stays.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from admin_gui.model.known_names import names_field
from admin_gui.model.shaping.checks import ShapingFault
from admin_gui.model.shaping.rules import LEAVE_OUT, OTHER_FIELDS, rows_of
from admin_gui.model.source_files import SourceField, SourceFile, with_members
from admin_gui.model.standard_settings import FILES, FILTER, MAPPING, OMIT
from admin_gui.sdk.errors import AdminError, InvalidValue
from admin_gui.sdk.name_lists import split_names
from admin_gui.sdk.origins import names_file
from admin_gui.sdk.parameters import Parameter, Rows, Stored

#: The new stored form of each setting that changes. None is the default.
Edits = dict[str, Stored | None]
#: The end of a file's name, and a field's path or None.
_FaultPlace = tuple[str, str | None]

_EVERY_FILE = "*"
_AS_TEXT = "Change that under Edit as Text."
_NUMBER_CONVERSIONS = ("natural-date", "natural-time", "yyyymmdd", "days", "scale:2")
_TYPES_OF_NUMBERS = ("", "integer", "decimal", "float", "string")


class RowState(NamedTuple):
    """Tells what the settings say about one file or field."""

    is_ticked: bool
    new_name: str = ""
    #: Several are separated by commas.
    conversion: str = ""
    #: What is wrong with it. A file also has what is wrong with its condition or its fields.
    fault: ShapingFault | None = None


def conversions_for(field: SourceField) -> list[str]:
    """Returns the conversions to offer for a field. Their numbers are examples."""
    offered: list[str] = []
    if field.is_multiple:
        offered.append("columns:3")
    if field.members:
        return offered
    if field.type in _TYPES_OF_NUMBERS:
        offered += _NUMBER_CONVERSIONS
    return [*offered, "mask"]


class DataChoices:
    """Holds a target's settings at one moment, against the files that are known.

    An edit that cannot be made raises `AdminError`.
    """

    def __init__(
        self,
        settings: Mapping[str, Stored],
        files: Sequence[SourceFile],
        faults: Sequence[ShapingFault] = (),
    ) -> None:
        self._faults = faults
        self._settings = settings
        self._files = files
        known_names = {file.name.casefold() for file in files}
        self._file_names = split_names(
            self._text(FILES), lambda name: name.casefold() in known_names
        )
        self._omitted = split_names(self._text(OMIT))
        self._filter = rows_of(FILTER, settings)
        self._mapping = rows_of(MAPPING, settings)

    def _text(self, parameter: Parameter) -> str:
        return str(self._settings.get(parameter.key) or "")

    def state_of(self, file: SourceFile, field: SourceField | None = None) -> RowState:
        """Returns what a row of the tree shows."""
        if field:
            is_ticked = self._gives_field(file, field)
        else:
            is_ticked = self.has_every_file or bool(self._names_of_file(file))
        rows = [self._mapping[number] for number in self._mapping_rows(file, _path_of(field))]
        fault = self._fault_of(file, field) if self._faults else None
        if not rows:
            return RowState(is_ticked, fault=fault)
        new_name = next(filter(None, (_cell(row, "name") for row in rows)), "")
        conversion = ", ".join(filter(None, (_cell(row, "as") for row in rows)))
        return RowState(is_ticked, new_name, conversion, fault)

    def _fault_of(self, file: SourceFile, field: SourceField | None) -> ShapingFault | None:
        path = field.path.casefold() if field else None
        for written_file, fault in self._faults_by_place.get(
            (_after_last(":", file.name), path), ()
        ):
            if _is_of_file(written_file, file):
                return fault
        return None

    @cached_property
    def _faults_by_place(self) -> dict[_FaultPlace, list[tuple[str, ShapingFault]]]:
        """Lists each fault, with its file as it is written, under its field and under None."""
        by_place: dict[_FaultPlace, list[tuple[str, ShapingFault]]] = defaultdict(list)
        for fault in self._faults:
            file, path = fault.left_out or ("", "")
            if fault.cell:
                rows = self._filter if fault.key == FILTER.key else self._mapping
                file = _cell(rows[fault.cell[0]], "file")
                path = _cell(rows[fault.cell[0]], "field")
            for place in (path.casefold(), None):
                by_place[_after_last(":", file), place].append((file, fault))
        return by_place

    # Files

    @property
    def has_every_file(self) -> bool:
        """Whether a file that appears later is given too."""
        return not self._file_names or _EVERY_FILE in self._file_names

    def unknown_files(self) -> list[SourceFile]:
        """Returns a file for each name in `files` that is of none that is known."""
        known = {name for file in self._files for name in self._names_of_file(file)}
        names = [name for name in dict.fromkeys(self._file_names) if name not in known]
        return [SourceFile(name, is_known=False) for name in names if name != _EVERY_FILE]

    def selecting_names(self, file: SourceFile) -> str:
        """Returns a value of `files` that selects the same of this file, and no other."""
        return ", ".join(self._names_of_file(file)) or file.name

    def tick_file(self, file: SourceFile, is_ticked: bool) -> Edits:
        """Gives the target a file, or leaves it out."""
        if is_ticked:
            return _files_edit([*self._file_names, _listable(file.name)])
        names = [name for name in self._listed_files() if not _is_of_file(name, file)]
        if not names:
            raise AdminError(
                f"A target needs a file, and {file.name} is the last. Tick another first. "
                "To give it nothing, disable it."
            )
        return _files_edit(names)

    def tick_every_file(self, is_ticked: bool) -> Edits:
        """Gives the target every file, or just those that are known now."""
        if not is_ticked:
            return _files_edit(self._listed_files())
        unknown = [file.name for file in self.unknown_files()]
        return _files_edit([_EVERY_FILE, *unknown] if unknown else [])

    def take_only(self, file: SourceFile) -> Edits:
        """Unticks every file but one."""
        return _files_edit(self._names_of_file(file) or [_listable(file.name)])

    def _listed_files(self) -> list[str]:
        """Returns the names in `files`, with those of the known files in place of "every"."""
        if not self.has_every_file:
            return self._file_names
        files = [*self._files, *self.unknown_files()]
        return [_listable(file.name) if file.is_known else file.name for file in files]

    def _names_of_file(self, file: SourceFile) -> list[str]:
        candidates = self._file_names_by_ending.get(_after_last(":", file.name), ())
        return [name for name in candidates if _is_of_file(name, file)]

    @cached_property
    def _file_names_by_ending(self) -> dict[str, list[str]]:
        by_ending = defaultdict(list)
        for name in self._file_names:
            by_ending[_after_last(":", name)].append(name)
        return by_ending

    # Fields

    def tick_field(self, file: SourceFile, field: SourceField, is_ticked: bool) -> Edits:
        """Gives the target a field or a group, or leaves it out."""
        if not is_ticked:
            return _list_edit(OMIT, [*self._omitted, _listable(f"{file.name}.{field.path}")])
        group = _group_of(field.path)
        if self._is_omitted(file, group):
            raise AdminError(f"The group {group} is left out. Tick it first.")
        names = self._omitting_names(file, field.path)
        for name in names:
            if self._omits_others(name, file, field):
                raise AdminError(f'"{name}" in {OMIT.label} is about other fields too. {_AS_TEXT}')
        edits = _list_edit(OMIT, [name for name in self._omitted if name not in names])
        if not self._is_listed(file, field):
            paths = [each.path for each in with_members([field]) if not each.members]
            edits[MAPPING.key] = [*self._mapping, *_listing_rows(file, paths)]
        return edits

    def _gives_field(self, file: SourceFile, field: SourceField) -> bool:
        return self._is_listed(file, field) and not self._is_omitted(file, field.path)

    def _is_omitted(self, file: SourceFile, path: str) -> bool:
        while path and self._omitted:
            if self._omitting_names(file, path):
                return True
            path = _group_of(path)
        return False

    def _omitting_names(self, file: SourceFile, path: str) -> list[str]:
        candidates = self._omitted_by_ending.get(_after_last(".", path), ())
        return [name for name in candidates if _is_of_field(name, file, path)]

    def _omits_others(self, name: str, file: SourceFile, field: SourceField) -> bool:
        if name.casefold().endswith(f"{file.name}.{field.path}".casefold()):
            return False
        ending = _after_last(".", name)
        return any(
            other is not field and _is_of_field(name, each, other.path)
            for each in self._files
            for other in each.all_fields()
            if other.path.casefold().endswith(ending)
        )

    @cached_property
    def _omitted_by_ending(self) -> dict[str, list[str]]:
        by_ending = defaultdict(list)
        for name in self._omitted:
            by_ending[_after_last(".", name)].append(name)
        return by_ending

    # Fields that appear later

    def leaves_out_later_fields(self, file: SourceFile) -> bool:
        """Tells whether a file gives only its key, and the fields that the mapping lists."""
        return bool(self._mapping_rows(file, OTHER_FIELDS))

    def leave_out_later_fields(self, file: SourceFile, is_ticked: bool) -> Edits:
        """Lists the fields that are given now, or ends that. No known field's tick changes."""
        self._refuse_unless_plain(MAPPING, file, [])
        fields = [field for field in file.all_fields() if not field.members]
        if is_ticked:
            if self.leaves_out_later_fields(file):
                return {}
            given = [field.path for field in fields if not self._is_omitted(file, field.path)]
            paths = [path for path in given if not self._mapping_rows(file, path)]
            others = {"file": file.name, "field": OTHER_FIELDS, "as": LEAVE_OUT}
            return {MAPPING.key: [*self._mapping, others, *_listing_rows(file, paths)]}
        unlisted = [
            _listable(f"{file.name}.{field.path}")
            for field in fields
            if not self._is_listed(file, field) and not self._is_omitted(file, field.path)
        ]
        kept = [row for row in self._mapping if not _is_for_later_fields(row, file)]
        return {MAPPING.key: kept or None} | _list_edit(OMIT, [*self._omitted, *unlisted])

    def _is_listed(self, file: SourceFile, field: SourceField) -> bool:
        if field.is_key or not self.leaves_out_later_fields(file):
            return True
        if self._lists_within(file, field):
            return True
        # A group that is listed without any of its members stands for them all.
        return any(
            self._mapping_rows(file, group.path)
            and not any(self._lists_within(file, member) for member in group.members)
            for group in _groups_around(file.fields, field.path)
        )

    def _lists_within(self, file: SourceFile, field: SourceField) -> bool:
        return any(self._mapping_rows(file, each.path) for each in with_members([field]))

    # New names and conversions

    def rename(self, file: SourceFile, field: SourceField | None, name: str) -> Edits:
        """Gives a file or a field a new name. Its own name, or none, takes that back."""
        name = name.strip()
        if name == (field or file).name:
            name = ""
        return self._map(file, field, self.state_of(file, field)._replace(new_name=name))

    def convert(self, file: SourceFile, field: SourceField, conversion: str) -> Edits:
        """Gives a field other conversions."""
        state = self.state_of(file, field)._replace(conversion=conversion.strip())
        return self._map(file, field, state)

    def _map(self, file: SourceFile, field: SourceField | None, wanted: RowState) -> Edits:
        if wanted == self.state_of(file, field):
            return {}
        numbers = self._mapping_rows(file, _path_of(field))
        self._refuse_unless_plain(MAPPING, file, [self._mapping[number] for number in numbers])
        place = {"file": file.name}
        if field:
            place["field"] = field.path
        first, *others = (each.strip() for each in wanted.conversion.split(","))
        cells = [{"name": wanted.new_name, "as": first}, *({"as": each} for each in others)]
        filled = [{key: text for key, text in each.items() if text} for each in cells]
        rows = [place | each for each in filled if each]
        edits: Edits = {}
        if field and self.leaves_out_later_fields(file):
            # Any row lists its field, and the field's tick must not change.
            rows = rows or [place]
            if not self._is_listed(file, field):
                edits = self.tick_field(file, field, is_ticked=False)
        return edits | {MAPPING.key: _replacing(self._mapping, numbers, rows) or None}

    def _mapping_rows(self, file: SourceFile, path: str) -> list[int]:
        place = (_after_last(":", file.name), path.casefold())
        candidates = self._mapping_by_place.get(place, ())
        return [
            each for each in candidates if _is_of_file(_cell(self._mapping[each], "file"), file)
        ]

    @cached_property
    def _mapping_by_place(self) -> dict[tuple[str, str], list[int]]:
        by_place = defaultdict(list)
        for number, row in enumerate(self._mapping):
            place = (_after_last(":", _cell(row, "file")), _cell(row, "field").casefold())
            by_place[place].append(number)
        return by_place

    # Conditions

    def condition_row(self, file: SourceFile) -> int | None:
        """Returns the number of the filter's first row for a file, if it has one."""
        for number, row in enumerate(self._filter):
            if _is_of_file(_cell(row, "file"), file):
                return number
        return None

    def condition_of(self, file: SourceFile) -> str:
        """Returns the condition in that row."""
        number = self.condition_row(file)
        return "" if number is None else _cell(self._filter[number], "where")

    def set_condition(self, file: SourceFile, condition: str) -> Edits:
        """Changes that row. The empty condition removes it."""
        self._refuse_unless_plain(FILTER, file, [])
        number = self.condition_row(file)
        numbers = []
        row = {"file": file.name}
        if number is not None:
            numbers = [number]
            row = self._filter[number]
        rows = [row | {"where": condition.strip()}] if condition.strip() else []
        return {FILTER.key: _replacing(self._filter, numbers, rows) or None}

    def _refuse_unless_plain(self, table: Parameter, file: SourceFile, rows: Rows) -> None:
        """Raises where an edit would overwrite something that the tree cannot show."""
        try:
            table.rows(self._settings.get(table.key))
        except InvalidValue as error:
            raise AdminError(f"{table.label}: {error} {_AS_TEXT}") from None
        for row in rows:
            written = _cell(row, "file")
            if written.casefold() != file.name.casefold():
                raise AdminError(f"{table.label} has a row for just {written}. {_AS_TEXT}")


def _cell(row: Mapping[str, str], column: str) -> str:
    return row.get(column, "").strip()


def _after_last(separator: str, name: str) -> str:
    return name.rpartition(separator)[2].casefold()


def _path_of(field: SourceField | None) -> str:
    return field.path if field else ""


def _group_of(path: str) -> str:
    return path.rpartition(".")[0]


def _groups_around(fields: Sequence[SourceField], path: str) -> Iterator[SourceField]:
    if "." not in path:
        return
    for field in fields:
        if field.members and path.startswith(f"{field.path}."):
            yield field
            yield from _groups_around(field.members, path)


def _listing_rows(file: SourceFile, paths: Sequence[str]) -> Rows:
    return [{"file": file.name, "field": path} for path in paths]


def _is_for_later_fields(row: Mapping[str, str], file: SourceFile) -> bool:
    """Tells whether a row of the mapping serves only to leave out a file's later fields."""
    changes_nothing = not _cell(row, "name") and not _cell(row, "as")
    is_for_listing = changes_nothing or _cell(row, "field") == OTHER_FIELDS
    return is_for_listing and _is_of_file(_cell(row, "file"), file)


def _is_of_file(written: str, file: SourceFile) -> bool:
    return any(names_file(written, file.name, origin) for origin in file.origins_or_none)


def _is_of_field(written: str, file: SourceFile, path: str) -> bool:
    return any(names_field(written, file.name, origin, path) for origin in file.origins_or_none)


def _listable(name: str) -> str:
    """Returns a name that a list can hold, and raises for any other."""
    if re.search(r"[,;\r\n]", name):
        raise AdminError(f'"{name}" cannot stand in a list, since it has a comma or a semicolon.')
    return name


def _list_edit(parameter: Parameter, names: Sequence[str]) -> Edits:
    return {parameter.key: ", ".join(dict.fromkeys(names)) or None}


def _files_edit(names: Sequence[str]) -> Edits:
    return _list_edit(FILES, names)


def _replacing(rows: Rows, numbers: Sequence[int], new_rows: Rows) -> Rows:
    """Returns the rows with new ones in the place of some, or else at the end."""
    kept = [row for number, row in enumerate(rows) if number not in numbers]
    position = min(numbers, default=len(kept))
    return [*kept[:position], *new_rows, *kept[position:]]
