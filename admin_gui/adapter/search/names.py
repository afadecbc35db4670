"""The files and fields that a search may name."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

from admin_gui.adapter.journal import known_names
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.search import scanning, sieve
from admin_gui.adapter.search.matching import WantedValue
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
        self._sources = {source.id: source for source in journal.members(Kind.SOURCE)}
        self._owners = {id: known_names.owner_name(each) for id, each in self._sources.items()}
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

    def refuse_unknown(self, query: Query) -> None:
        """Raises `AdminError` for a file or a field that is not known, with what it may mean.

        The sources only sample their names, so the journal is searched for one that is missing.
        """
        if query.file and not self._files(query.file):
            self._look_for(query.file.rpartition(":")[2], Query(query.file))
            if not self._files(query.file):
                advice = _advice(query.file, self.all_files(), "files")
                raise AdminError(f'No source has had a file "{query.file:.80}". {advice}')
        for each in query.values:
            if not self._is_field_known(query.file, each):
                self._look_for(each.field.rpartition(".")[2], Query(query.file, (each,)))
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

    def _look_for(self, name: str, query: Query) -> None:
        """Learns from the lines that may hold a name, until all that a query names is known."""
        name_sieve = sieve.for_name(name)
        for piece in scanning.pieces(self._journal, newest_first=True):
            for candidate in piece.candidates(name_sieve, newest_first=True):
                if not _may_tell(candidate.line, name, query):
                    continue
                if self._known.learn(candidate.line) and self._knows(query):
                    return

    def _knows(self, query: Query) -> bool:
        if not self._files(query.file):
            return False
        return all(self._is_field_known(query.file, each) for each in query.values)

    def _unknown_field(self, written_file: str, name: str) -> AdminError:
        paths = self._paths(written_file)
        members = sorted(path for path in paths if f".{name.casefold()}." in f".{path.casefold()}")
        if members:
            return AdminError(f"{name} is a group. Name one of its fields, such as {members[0]}.")
        names = sorted(paths | {path.rpartition(".")[2] for path in paths})
        lack = f"{written_file} has no field" if written_file else "No file has a field"
        return AdminError(f'{lack} "{name:.80}". {_advice(name, names, "fields")}')


def _may_tell(line: Line, name: str, query: Query) -> bool:
    """Spares decoding the records of other files."""
    if query.values and not query.file:
        return True
    return names_file(query.file if query.values else name, line.file or "", None)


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
