"""Finds what is wrong with a target's filter and mapping, each fault at its row and column."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from admin_gui.model.known_names import KnownFile, KnownNames, names_field
from admin_gui.model.shaping.condition import compile_condition
from admin_gui.model.shaping.conversions import ConversionKind, read_conversion
from admin_gui.model.shaping.field_rules import field_rules, given_paths
from admin_gui.model.shaping.rules import (
    LEAVE_OUT,
    OTHER_FIELDS,
    FilterRow,
    MappingRow,
    filter_rows,
    mapping_rows,
    renaming_row,
    rows_of,
)
from admin_gui.model.standard_settings import CONFIRMED_NAMES, FILES, FILTER, MAPPING, OMIT
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.name_lists import split_names
from admin_gui.sdk.origins import names_file
from admin_gui.sdk.parameters import Parameter, Stored

MAX_NAME = 128


class ShapingFault(NamedTuple):
    """One thing that is wrong."""

    #: The setting: `@filter`, `@mapping`, or `@omit` for a mirror's key.
    key: str
    #: The row, from 0, and the column's key. None for `@omit`.
    cell: tuple[int, str] | None
    #: What is wrong, without the row and the column.
    text: str
    #: The name that matches nothing, if that is the fault. It may be yet to come.
    unknown_name: str = ""
    #: For `@omit`, the file and the field.
    left_out: tuple[str, str] | None = None

    @property
    def message(self) -> str:
        """What is wrong, after its row and column."""
        if self.cell is None:
            return self.text
        row, column_key = self.cell
        table = FILTER if self.key == FILTER.key else MAPPING
        labels = {column.key: column.label for column in table.columns}
        return f"Row {row + 1}, {labels.get(column_key, column_key)}: {self.text}"


def shaping_faults(
    settings: Mapping[str, Stored], known: KnownNames | None = None, *, mirrors: bool = False
) -> list[ShapingFault]:
    """Returns every fault of a target's settings. While no file is known, no name is one."""
    filters = filter_rows(settings)
    mappings = mapping_rows(settings)
    faults = [*_stray_columns(FILTER, settings), *_stray_columns(MAPPING, settings)]
    faults += row_faults(filters, mappings)
    if known and known.files:
        confirmed = frozenset(map(str.casefold, _names(settings, CONFIRMED_NAMES)))
        faults += unknown_name_faults(filters, mappings, known, confirmed)
        faults += _GivenFiles(settings, mappings, known).faults(mirrors)
    return faults


def _names(settings: Mapping[str, Stored], parameter: Parameter) -> list[str]:
    return split_names(str(settings.get(parameter.key) or ""))


# What a row shows by itself


def _stray_columns(table: Parameter, settings: Mapping[str, Stored]) -> Iterator[ShapingFault]:
    keys = [column.key for column in table.columns]
    rows = rows_of(table, settings)
    if set().union(*rows).issubset(keys):
        return
    for index, row in enumerate(rows):
        for key in sorted(row.keys() - keys):
            text = f"There is no such column. The columns are: {', '.join(keys)}."
            yield ShapingFault(table.key, (index, key), text)


def row_faults(
    filters: Sequence[FilterRow], mappings: Sequence[MappingRow]
) -> Iterator[ShapingFault]:
    """Yields the faults that can be told without knowing any file."""
    for index, filter_row in enumerate(filters):
        if not filter_row.file:
            yield ShapingFault(FILTER.key, (index, "file"), "Name the file.")
        try:
            compile_condition(filter_row.where)
        except InvalidValue as error:
            yield ShapingFault(FILTER.key, (index, "where"), str(error))
    claims: dict[tuple[str, ...], int] = {}
    for index, row in enumerate(mappings):
        if row.only_lists:
            continue  # there may be thousands
        found = list(_cell_faults(row))
        for column, claim, text in () if found else _claims(row):
            earlier = claims.setdefault(claim, index)
            if mappings[earlier] != row and not _is_same_file(mappings[earlier], row, claim):
                found.append((column, f"Row {earlier + 1} {text}"))
        yield from (ShapingFault(MAPPING.key, (index, column), text) for column, text in found)


def _cell_faults(row: MappingRow) -> Iterator[tuple[str, str]]:
    if not row.file:
        yield "file", "Name the file."
    if row.field == OTHER_FIELDS:
        if row.name or not row.leaves_others_out:
            yield "as", f'The field * takes only "{LEAVE_OUT}", which leaves out unlisted fields.'
        return
    if not row.name and not row.field and not row.conversion:
        yield "name", "Enter the file's new name or a field, or remove the row."
    if len(row.name) > MAX_NAME or not row.name.isprintable():
        yield "name", f"A name has at most {MAX_NAME} characters, all of which can be shown."
    if row.field and "." in row.name:
        yield "name", "A field's new name has no dot, since it stays in its group."
    if row.conversion and not row.field:
        yield "field", "Name the field to convert."
    if row.conversion:
        try:
            read_conversion(row.conversion)
        except InvalidValue as error:
            yield "as", str(error)


def _claims(row: MappingRow) -> Iterator[tuple[str, tuple[str, ...], str]]:
    """Yields what only one row may say: with its column, and what another row then does."""
    file = row.file.casefold()
    field = row.field.casefold()
    if row.name:
        yield "name", ("renames", file, field), "renames it too."
        place = (file, field.rpartition(".")[0]) if field else ()
        yield "name", ("gives", row.name.casefold(), *place), f"gives the name {row.name} too."
    if row.conversion and not row.leaves_others_out:
        is_columns = read_conversion(row.conversion).kind is ConversionKind.COLUMNS
        yield "as", ("spreads" if is_columns else "converts", file, field), "converts it too."


def _is_same_file(one: MappingRow, other: MappingRow, claim: tuple[str, ...]) -> bool:
    """Two origins of a file may get one name. Whether they may share it is told when they come."""
    if claim[0] != "gives" or one.field or other.field:
        return False
    return one.file.rpartition(":")[2].casefold() == other.file.rpartition(":")[2].casefold()


# Names that match nothing


def unknown_name_faults(
    filters: Sequence[FilterRow],
    mappings: Sequence[MappingRow],
    known: KnownNames,
    confirmed: frozenset[str],
) -> Iterator[ShapingFault]:
    """Yields a fault for each file and field that is neither known nor confirmed."""
    named: list[tuple[str, str, Sequence[FilterRow | MappingRow]]]
    named = [(FILTER.key, "where", filters), (MAPPING.key, "field", mappings)]
    paths_by_file: dict[str, dict[str, str] | None] = {}
    for key, column, rows in named:
        for index, row in enumerate(rows):
            if row.file not in paths_by_file:
                paths_by_file[row.file] = _known_paths(known, row.file)
            paths = paths_by_file[row.file]
            if paths is None:
                if row.file and row.file.casefold() not in confirmed:
                    text = _about_unknown("file that its sources have had", row.file, known.files)
                    yield ShapingFault(key, (index, "file"), text, row.file)
                continue
            for path in _fields_named(row):
                if path.casefold() not in paths and not is_confirmed(row.file, path, confirmed):
                    text = _about_unknown(f"field of {row.file}", path, list(paths.values()))
                    yield ShapingFault(key, (index, column), text, path)


def is_confirmed(file: str, path: str, confirmed: frozenset[str]) -> bool:
    """Tells whether the operator has said that a field may match nothing."""
    return not confirmed.isdisjoint([path.casefold(), f"{file}.{path}".casefold()])


def _fields_named(row: FilterRow | MappingRow) -> list[str]:
    if isinstance(row, MappingRow):
        return [] if row.field in ("", OTHER_FIELDS) else [row.field]
    try:
        return compile_condition(row.where).fields
    except InvalidValue:
        return []


def _known_paths(known: KnownNames, written: str) -> dict[str, str] | None:
    """Returns the paths of a file by their folded form, or None if it is not known."""
    ending = written.casefold()
    alike = [name for name in known.files if ending.endswith(name.casefold())]
    files = [known.files[name] for name in alike if _may_name(written, name, known.files[name])]
    if not files:
        return None
    return {path.casefold(): path for file in files for path in file.fields}


def _may_name(written: str, name: str, file: KnownFile) -> bool:
    return any(names_file(written, name, origin) for origin in file.origins_or_none)


def _about_unknown(what: str, written: str, names: Mapping[str, object] | Sequence[str]) -> str:
    import difflib  # only now, to keep the commands quick

    wanted = written.casefold()
    by_folded = {name.casefold(): name for name in names}
    close = [name for name in by_folded if name.endswith(f".{wanted}")]
    alike = [name for name in by_folded if name[:1] == wanted[:1]][:200]
    close = close or difflib.get_close_matches(wanted, alike, n=1)
    guess = f" Do you mean {by_folded[close[0]]}?" if close else ""
    return (
        f'No {what} is called "{written}".{guess} Correct it, or if it is yet to come, '
        f'add it to "{CONFIRMED_NAMES.label}" (confirmedNames).'
    )


# What the known files would become


class _GivenFiles:
    """Holds a mapping against each known file that the target is given."""

    def __init__(
        self, settings: Mapping[str, Stored], mappings: Sequence[MappingRow], known: KnownNames
    ) -> None:
        self._mappings = mappings
        self._known = known
        # By their last parts, since an editor asks at each key press, with hundreds of names.
        self._selected = _by_last_part(_names(settings, FILES) or ["*"])
        self._omitted = _by_last_part(_names(settings, OMIT))

    def faults(self, mirrors: bool) -> list[ShapingFault]:
        """Returns the collisions of names, and what a key cannot take."""
        faults: list[ShapingFault] = []
        owners: dict[str, tuple[str, MappingRow | None]] = {}
        for name, origin, rows in self._files():
            if mirrors:
                faults += self._key_left_out(name, origin)
            if rows:
                faults += self._key_converted(name, rows)
                faults += self._fields_colliding(name, origin, rows)
            row = renaming_row(rows)
            given = row.name if row else name
            other, other_row = owners.setdefault(given.casefold(), (name, row))
            blamed = row or other_row
            if other != name and blamed:
                text = f"The files {other} and {name} would both be called {given}."
                faults.append(self._at(blamed, "name", text))
        return list(dict.fromkeys(faults))

    def _files(self) -> Iterator[tuple[str, str | None, list[MappingRow]]]:
        changing = [row for row in self._mappings if row.name or row.conversion]
        written_files = _by_last_part({row.file for row in changing})
        for name, file in self._known.files.items():
            selected = self._selected.get(_last_part(name), ())
            written = written_files.get(_last_part(name), ())
            for origin in file.origins_or_none:
                if "*" in self._selected or any(names_file(one, name, origin) for one in selected):
                    own = {each for each in written if names_file(each, name, origin)}
                    yield name, origin, [row for row in changing if row.file in own] if own else []

    def _at(self, row: MappingRow, column: str, text: str) -> ShapingFault:
        return ShapingFault(MAPPING.key, (self._mappings.index(row), column), text)

    def _is_left_out(self, name: str, origin: str | None, path: str) -> bool:
        omitted = self._omitted.get(_last_part(path), ())
        return any(names_field(written, name, origin, path) for written in omitted)

    def _key_left_out(self, name: str, origin: str | None) -> Iterator[ShapingFault]:
        for path in self._known.files[name].key:
            if self._is_left_out(name, origin, path):
                text = f"A mirror needs {path}, which is in the key of {name}. Mask it instead."
                yield ShapingFault(OMIT.key, None, text, left_out=(name, path))

    def _key_converted(self, name: str, rows: list[MappingRow]) -> Iterator[ShapingFault]:
        key = {path.casefold() for path in self._known.files[name].key}
        for row in rows:
            if row.conversion and row.field.casefold() in key:
                text = key_conversion_fault(name, row)
                if text:
                    yield self._at(row, "as", text)

    def _fields_colliding(
        self, name: str, origin: str | None, rows: list[MappingRow]
    ) -> Iterator[ShapingFault]:
        owners: dict[str, str] = {}
        naming = {row.field.casefold(): row for row in rows if row.changes_name}
        if not naming:
            return
        paths = given_paths(sorted(self._known.files[name].fields), field_rules(rows))
        for path, given_as in paths.items():
            for given in given_as:
                other = owners.setdefault(given.casefold(), path)
                blamed = naming.get(path.casefold()) or naming.get(other.casefold())
                if other == path or not blamed or self._is_left_out(name, origin, path):
                    continue
                if self._is_left_out(name, origin, other):
                    owners[given.casefold()] = path
                    continue
                text = f"The fields {other} and {path} would both be called {given}."
                yield self._at(blamed, "name" if blamed.name else "as", text)


def _last_part(name: str) -> str:
    return name.rpartition(":")[2].rpartition(".")[2].strip().casefold()


def _by_last_part(names: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(_last_part(name), []).append(name)
    return found


def key_conversion_fault(file: str, row: MappingRow) -> str:
    """Returns why a field of a file's key cannot take a row's conversion. Empty if it can."""
    try:
        conversion = read_conversion(row.conversion)
    except InvalidValue:
        return ""
    if conversion.is_one_to_one:
        return ""
    return (
        f"{row.field} is part of the key of {file}, and {conversion} does not give each value "
        "one of its own. A key takes days, scale:N or mask."
    )


def as_given(known: KnownNames, mappings: Sequence[MappingRow]) -> KnownNames:
    """Returns the known files and fields under the names that a mapping gives them."""
    if not mappings:
        return known
    given = KnownNames()
    for name, file in known.files.items():
        for origin in file.origins_or_none:
            rows = [row for row in mappings if names_file(row.file, name, origin)]
            fields = file.fields
            if rows:
                fields = set().union(*given_paths(fields, field_rules(rows)).values())
            renaming = renaming_row(rows)
            renamed = KnownFile([origin] if origin else [], file.subscriptions, fields)
            given.merge(KnownNames(files={renaming.name if renaming else name: renamed}))
    return given
