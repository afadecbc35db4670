"""The files and fields that a search may name."""

from __future__ import annotations

import difflib
import threading
from collections.abc import Iterable, Iterator

from admin_gui.adapter.journal import known_names
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.search import scanning, sieve
from admin_gui.adapter.search.matching import WantedValue
from admin_gui.adapter.search.sieve import Sieve
from admin_gui.model.entries import Kind
from admin_gui.model.known_names import KnownFile
from admin_gui.model.search import FieldValue, Query
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import Line, origin_of
from admin_gui.sdk.origins import names_file
from admin_gui.sdk.schema import Schema

#: A message lists no more names than this.
_MAX_LISTED = 8


class SearchNames:
    """Knows the names that the sources have had."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        sources = journal.members(Kind.SOURCE)
        self._owners = {source.id: known_names.owner_name(source) for source in sources}
        self._known = known_names.read(journal.folder, self._owners.values())
        self._origins: dict[tuple[int, str | None], str | None] = {}

    def source_name(self, source_id: int) -> str:
        """Returns the name of a source, also of one that has been removed."""
        return self._owners.get(source_id, "")

    def all_files(self) -> list[str]:
        """Returns each file's name, and `ORIGIN:FILE` where it has several origins."""
        names = []
        for name, file in sorted(self._known.files.items()):
            names.append(name)
            if len(file.origins) > 1:
                names += [f"{origin}:{name}" for origin in file.origins]
        return names

    def origin(self, line: Line, source_id: int) -> str | None:
        """Returns a line's origin. One that names none joins that of its file in its source."""
        own = origin_of(line)
        if own is not None:
            return own
        place = (source_id, line.file)
        if place not in self._origins:
            known = known_names.of_one(self._journal.folder, self.source_name(source_id))
            file = known.files.get(line.file or "", KnownFile())
            self._origins[place] = file.origins_or_none[0]
        return self._origins[place]

    def is_of_file(self, written: str, line: Line, source_id: int) -> bool:
        """Tells whether `FILE` or `ORIGIN:FILE` names a line's file. No text names all."""
        if not written:
            return True
        # Where nothing tells the origin, the source stands in for it.
        origin = self.origin(line, source_id) or self.source_name(source_id)
        return names_file(written, line.file or "", origin)

    def is_one_table(self, written: str) -> bool:
        """Tells whether a text names one file, which has one origin at most."""
        files = self._files(written)
        return bool(written) and len(files) == 1 and len(files[0].origins) <= 1

    def file_text(self, line: Line, source_id: int) -> str:
        """Returns the shortest text that names a line's file and no other."""
        name = line.file or ""
        origin = self.origin(line, source_id)
        if origin and len(self._known.files.get(name, KnownFile()).origins) > 1:
            return f"{origin}:{name}"
        return name

    def wanted_values(self, query: Query) -> list[WantedValue]:
        """Returns a query's values. A name that is a whole path means no field within a group."""
        paths = {path.casefold() for path in self._paths(query.file)}
        return [
            WantedValue(each, is_whole_path=each.field.casefold() in paths) for each in query.values
        ]

    def refuse_unknown(self, query: Query, cancel: threading.Event) -> None:
        """Raises `AdminError` for a file or a field that is not known, with what it may mean.

        A source keeps only so many names, so the journal is searched for one that is missing.
        """
        if query.file and not self._files(query.file):
            self._look_for_file(query.file, cancel)
            if not self._files(query.file):
                advice = _advice(query.file, self.all_files(), "files")
                raise AdminError(f'No source has had a file "{query.file:.80}". {advice}')
        for each in query.values:
            if self._is_field_known(query.file, each):
                continue
            self._refuse_group(query.file, each.field)
            self._look_for_field(query.file, each, cancel)
            if not self._is_field_known(query.file, each):
                raise self._unknown_field(query.file, each.field)

    def _files(self, written: str) -> list[KnownFile]:
        files = []
        for name, file in self._known.files.items():
            origins = file.origins or self._sources_with(name)
            if not written or any(names_file(written, name, origin) for origin in origins):
                files.append(file)
        return files

    def _sources_with(self, file_name: str) -> list[str]:
        folder = self._journal.folder
        owners = list(self._owners.values())
        having = [each for each in owners if file_name in known_names.of_one(folder, each).files]
        return having or owners

    def _paths(self, written_file: str) -> set[str]:
        """Returns the paths of the fields that hold values, and so are no groups."""
        paths = {path for file in self._files(written_file) for path in file.fields}
        return paths - {path.rpartition(".")[0] for path in paths}

    def _is_field_known(self, written_file: str, written: FieldValue) -> bool:
        return not written.field or any(map(WantedValue(written).names, self._paths(written_file)))

    def _look_for_file(self, written: str, cancel: threading.Event) -> None:
        name = written.rpartition(":")[2]
        if self._files(name):
            return  # it is the origin that is wrong, and the sources note each of those
        for line in self._lines(sieve.for_name(name), cancel):
            if names_file(written, line.file or "", None) and self._known.learn(line):
                return

    def _look_for_field(self, file: str, written: FieldValue, cancel: threading.Event) -> None:
        name_sieve = sieve.for_name(written.field.rpartition(".")[2])
        for line in self._lines(name_sieve, cancel):
            if file and not names_file(file, line.file or "", None):
                continue
            if not name_sieve.may_match(bytes(line.data) + bytes(line.before)):
                continue
            if self._known.learn(line) and self._is_field_known(file, written):
                return

    def _lines(self, name_sieve: Sieve, cancel: threading.Event) -> Iterator[Line]:
        for piece in scanning.pieces(self._journal, newest_first=True):
            if cancel.is_set():
                return
            for candidate in piece.candidates(name_sieve, newest_first=True):
                yield candidate.line

    def _refuse_group(self, written_file: str, name: str) -> None:
        for path in sorted(self._paths(written_file)):
            if f".{name.casefold()}." in f".{path.casefold()}":
                raise AdminError(f"{name} is a group. Name one of its fields, such as {path}.")

    def _unknown_field(self, written_file: str, name: str) -> AdminError:
        paths = self._paths(written_file)
        names = sorted(paths | {path.rpartition(".")[2] for path in paths})
        lack = f"{written_file} has no field" if written_file else "No file has a field"
        return AdminError(f'{lack} "{name:.80}". {_advice(name, names, "fields")}')


def _advice(written: str, names: Iterable[str], plural: str) -> str:
    by_folded = {name.casefold(): name for name in names}
    for close in difflib.get_close_matches(written.casefold(), by_folded, n=1):
        return f"Do you mean {by_folded[close]}?"
    if not by_folded:
        return f"No {plural} have been read yet."
    listed = list(by_folded.values())
    more = ", …" if len(listed) > _MAX_LISTED else "."
    return f"The {plural} are {', '.join(listed[:_MAX_LISTED])}{more}"


def key_of(line: Line, schema: Schema) -> tuple[FieldValue, ...]:
    """Returns the key of a line's record as one would type it, or nothing if it has none."""
    if not line.data:
        return ()
    record = schema.decode(line.data)
    key = []
    for name in line.key or schema.key:
        value = record.get(name)
        if value is None or isinstance(value, dict | list):
            return ()
        key.append(FieldValue.of(name, value))
    return tuple(key)
