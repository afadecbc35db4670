"""Lists the files and fields of a target's sources, with a sample value of each. Nothing moves."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from admin_gui.actions.running import previewing, trial_events
from admin_gui.adapter.journal import known_names, membership
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.tables import VERSION
from admin_gui.adapter.records.snapshot import KeptFile, Snapshot
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.workers.choices import Choices
from admin_gui.adapter.workers.selection import Selection
from admin_gui.adapter.workers.trial_input import Replayed
from admin_gui.model.entries import Entry
from admin_gui.model.errors import raise_if_cancelled
from admin_gui.model.known_names import KnownNames
from admin_gui.model.source_files import SampleLine, SourceField, SourceFile, SourceFiles
from admin_gui.sdk.declared_fields import MAX_FIELDS
from admin_gui.sdk.event_format import FileSchemas, Line, decode_line, origin_of, raw
from admin_gui.sdk.parameters import Stored
from admin_gui.sdk.schema import decode_exactly

#: Sample values are looked for in so many records of a file.
_SAMPLED_RECORDS = 5
_LONGEST_VALUE = 200


def source_files(
    loaded: LoadedEnvironment,
    entry: Entry,
    settings: Mapping[str, Stored],
    cancel: threading.Event | None = None,
) -> SourceFiles:
    """Returns what is kept of the sources that an editor's settings name, or else can be read."""
    target = trial_events.as_edited(loaded, entry, settings)
    catalogue = _Catalogue()
    gaps = []
    sampled_names = {}
    for source in trial_events.sources_of(loaded, target):
        with open_kept_files(loaded, source, target, cancel) as kept:
            if kept:
                catalogue.add_kept(kept, cancel)
        known = known_names.of_one(loaded.folder, source.name)
        lacks_samples = not kept or not all(map(catalogue.has_records, known.files))
        # Merely opening a tab must not connect to a source that was switched off.
        if lacks_samples and not loaded.view.is_switched_off(source):
            lines, reason = previewing.beginnings(loaded, source, cancel)
            catalogue.add_lines(lines)
            if lines:
                sampled_names[source.name] = _names_in(lines)
            if reason:
                gaps.append(f"{source.name}: {reason}")
        catalogue.add_names(known)
    return SourceFiles(catalogue.files(), gaps, sampled_names)


def _names_in(lines: Sequence[Replayed]) -> KnownNames:
    names = KnownNames()
    for replayed in lines:
        names.learn(decode_line(replayed.text))
    return names


class KeptFiles:
    """Holds the kept files of one source that a target's subscriptions let through."""

    def __init__(self, snapshot: Snapshot, source: Member, target: Entry) -> None:
        self.snapshot = snapshot
        self.source = source
        #: By a file's name and origin, those that feed one table.
        self.tables: dict[tuple[str, str | None], list[KeptFile]] = {}
        selection = Selection(
            Choices(subscriptions=target.attribute("subscriptions")), KnownNames()
        )
        for file in snapshot.files:
            if selection.wants(file.sample_line, file.origin):
                self.tables.setdefault((file.name, file.origin), []).append(file)


@contextlib.contextmanager
def open_kept_files(
    loaded: LoadedEnvironment, source: Entry, target: Entry, cancel: threading.Event | None
) -> Iterator[KeptFiles | None]:
    """Yields what is kept of a source, or None if that is nothing."""
    member = None
    with membership.existing(loaded.folder) as journal:
        if journal is not None and journal.version >= VERSION:
            member = journal.member_for(source)
    if member is None:
        yield None
        return
    with Snapshot(loaded.folder, None, member.id, lambda: raise_if_cancelled(cancel)) as snapshot:
        yield KeptFiles(snapshot, member, target) if snapshot.files else None


def value_text(value: Any) -> str:
    """Returns a value as a cell shows it."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes):
        return value[:_LONGEST_VALUE].hex()
    return " ".join(str(value)[:_LONGEST_VALUE].splitlines())


class _FileOutline:
    """Gathers the fields of one file from its `create`, its records and its known names."""

    def __init__(self, name: str) -> None:
        self.file = SourceFile(name)
        self._fields: dict[str, SourceField] = {}

    def add_origin(self, origin: str | None) -> None:
        """Notes one more place that the file comes from."""
        if origin is not None and origin not in self.file.origins:
            self.file.origins.append(origin)

    def add_line(self, line: Line, key: Sequence[str]) -> None:
        """Takes in a `create` or a record."""
        self.add_origin(origin_of(line))
        if line.op == "create":
            self._add_declared(decode_exactly(line.fields or b"[]"), None)
        else:
            self._add_values(decode_exactly(line.data or b"{}"), None)
        for path in key:
            if path in self._fields:
                self._fields[path].is_key = True

    def add_paths(self, paths: set[str]) -> None:
        """Takes in fields of which only the names are known."""
        for path in sorted(paths - self._fields.keys()):
            group_path, _, name = path.rpartition(".")
            group = self._fields.get(group_path)
            self._field(name if group else path, group)

    def _field(self, name: str, group: SourceField | None) -> SourceField:
        path = f"{group.path}.{name}" if group else name
        if path not in self._fields:
            self._fields[path] = SourceField(name, path)
            siblings = group.members if group else self.file.fields
            siblings.append(self._fields[path])
        return self._fields[path]

    def _add_declared(self, fields: Sequence[Mapping[str, Any]], group: SourceField | None) -> None:
        for declared in fields:
            field = self._field(declared["name"], group)
            field.type = declared.get("type") or ""
            field.is_multiple = bool(declared.get("multiple"))
            self._add_declared(declared.get("fields") or (), field)

    def _add_values(self, value: Any, field: SourceField | None) -> None:
        if isinstance(value, dict):
            for name, member in value.items():
                if len(self._fields) < MAX_FIELDS:
                    self._add_values(member, self._field(name, field))
        elif field and isinstance(value, list):
            field.is_multiple = True
            for occurrence in value[:_SAMPLED_RECORDS]:
                self._add_values(occurrence, field)
        elif field and not field.sample and value is not None:
            field.sample = value_text(value)


class _Catalogue:
    """Gathers the files of several sources by name."""

    def __init__(self) -> None:
        self._outlines: dict[str, _FileOutline] = {}

    def files(self) -> list[SourceFile]:
        """Returns the files in the order of their names."""
        return [self._outlines[name].file for name in sorted(self._outlines, key=str.casefold)]

    def has_records(self, name: str) -> bool:
        """Tells whether any record of a file is kept."""
        return name in self._outlines and bool(self._outlines[name].file.kept_records)

    def add_kept(self, kept: KeptFiles, cancel: threading.Event | None) -> None:
        """Takes in a source's kept files."""
        for (name, _), files in kept.tables.items():
            raise_if_cancelled(cancel)
            outline = self._outline(name)
            for file in files:
                outline.add_origin(file.origin)
                if file.create:
                    outline.add_line(file.create, file.key)
            for record in itertools.islice(kept.snapshot.records(files), _SAMPLED_RECORDS):
                outline.add_line(record.line, record.file.key)
            count = kept.snapshot.count(files)
            if count:
                outline.file.kept_records = (outline.file.kept_records or 0) + count

    def add_lines(self, lines: Sequence[Replayed]) -> None:
        """Takes in the first lines of one source, for the files of which nothing is kept."""
        if not lines:
            return
        schemas = FileSchemas(lines[0].source, lines[0].key)
        for replayed in lines:
            line = decode_line(replayed.text)
            if not line.file or line.op == "delete" or self.has_records(line.file):
                continue
            outline = self._outline(line.file)
            if line.op == "create":
                schemas.declare(line)
            else:
                line = msgspec.structs.replace(line, op="populate", before=raw(None), unchanged=())
            outline.add_line(line, line.key or schemas.schema_of(line).key)
            outline.file.lines.append(sample_line(replayed.source, replayed.key, line))

    def add_names(self, known: KnownNames) -> None:
        """Takes in the names that a source has ever had."""
        for name, file in known.files.items():
            outline = self._outline(name)
            outline.add_paths(file.fields)
            for origin in file.origins:
                outline.add_origin(origin)

    def _outline(self, name: str) -> _FileOutline:
        if name not in self._outlines:
            self._outlines[name] = _FileOutline(name)
        return self._outlines[name]


def sample_line(source: str, key: str, line: Line) -> SampleLine:
    """Returns a line that stands alone, outside its transaction."""
    alone = msgspec.structs.replace(line, tx=None)
    return SampleLine(source, key, msgspec.json.encode(alone).decode())
