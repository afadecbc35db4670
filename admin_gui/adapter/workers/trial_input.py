"""Events for Try and Preview: taken from the journal, and turned into what a target is handed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from admin_gui.adapter.journal import known_names, reading
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.shaping.dropped_fields import DroppedFields
from admin_gui.adapter.workers.choices import Choices
from admin_gui.adapter.workers.selection import ANY_RECIPIENT, Recipient, Selection
from admin_gui.adapter.workers.target_origins import FileOrigins
from admin_gui.model.entries import Kind
from admin_gui.model.known_names import KnownNames
from admin_gui.sdk.event_format import (
    RECORD_OPERATIONS,
    FileSchemas,
    Line,
    create_key,
    decode_line,
    encode_event,
    origin_of,
)
from admin_gui.sdk.events import Command, Commit, Event

#: A preview gets so many records of each file, and looks for them in so much of a source.
FIRST_RECORDS = 20
SEARCHED_BYTES = 16 * 2**20


class Replayed(NamedTuple):
    """One line of our format, with the name and the `key` parameter of its source."""

    source: str
    key: str
    text: str


def _replayed(source: Member, text: bytes) -> Replayed:
    return Replayed(source.name, source.key, text.decode())


def latest(journal: Journal, source: Member | None, count: int) -> list[Replayed]:
    """Returns the last lines of one source or of all, after the `create`s that type them."""
    excerpts = reading.latest(journal, source.id if source else None, count)
    if not excerpts:
        return []
    files = {(excerpt.source, excerpt.line.file) for excerpt in excerpts}
    sources = {member.id: member for member in journal.members(Kind.SOURCE)}
    lines = []
    for member in sources.values():
        for text in journal.creates(member, excerpts[0].number):
            create = decode_line(text)
            if (member.id, create.file) not in files:
                continue
            lines.append(_replayed(member, text))
            if create.tx is not None:  # its own commit is far behind
                lines.append(_replayed(member, encode_event(Commit(create.tx))))
    return lines + [_replayed(sources[excerpt.source], excerpt.text) for excerpt in excerpts]


class Beginnings:
    """Keeps, of the lines that it is shown, each file's latest `create` and next few records."""

    def __init__(self) -> None:
        self._creates: dict[str | None, bytes] = {}
        self._records: dict[str | None, list[bytes]] = {}
        self._seen_bytes = 0

    @property
    def has_seen_enough(self) -> bool:
        """Whether the search for further files should end."""
        return self._seen_bytes >= SEARCHED_BYTES

    def add(self, texts: Iterable[bytes]) -> None:
        """Looks through some lines."""
        for text in texts:
            self._seen_bytes += len(text)
            line = decode_line(text)
            file = create_key(line)
            if line.op == "create" and self._creates.get(file) != text:
                self._creates[file] = text
                self._records[file] = []
            elif line.op in RECORD_OPERATIONS:
                records = self._records.setdefault(file, [])
                if len(records) < FIRST_RECORDS:
                    records.append(text)

    def texts(self) -> list[str]:
        """Returns the lines that it has kept, file by file."""
        texts = []
        for file, records in self._records.items():
            if file in self._creates:
                texts.append(self._creates[file])
            texts += records
        return [text.decode() for text in texts]


def beginnings(journal: Journal, source: Member) -> list[Replayed]:
    """Returns each file's `create` and first records, of those that the journal keeps."""
    found = Beginnings()
    found.add(journal.creates(source, journal.oldest))
    for block in journal.blocks(source.id):
        found.add(block.data.split(b"\n"))
        if found.has_seen_enough:
            break
    found.add(journal.creates(source, journal.head))
    return [Replayed(source.name, source.key, text) for text in found.texts()]


def selection_for(
    lines: Sequence[Replayed],
    choices: Choices,
    folder: Path | None = None,
    recipient: Recipient = ANY_RECIPIENT,
) -> Selection:
    """Returns a selection that knows the names in these lines, and with `folder` their sources'.

    Raises `SettingNeeded` if a file of theirs may have a hidden field under a new name.
    """
    known = KnownNames()
    if folder:
        known = known_names.read(folder, {line.source for line in lines})
    for line in lines:
        known.learn(decode_line(line.text))
    selection = Selection(choices, known, recipient=recipient)
    if selection.hides_fields:
        for source in {line.source for line in lines}:
            own_lines = [decode_line(line.text) for line in lines if line.source == source]
            own_names = known_names.copy_of(folder, source) if folder else KnownNames()
            _refuse_renamed_fields(own_lines, selection, own_names)
    return selection


def _refuse_renamed_fields(lines: list[Line], selection: Selection, known: KnownNames) -> None:
    """Checks the lines of one source. `known` holds that source's names, and gains theirs."""
    places: dict[tuple[str, str | None], None] = {}
    for line in lines:
        known.learn(line)
        origin = selection.same_origins.representative(origin_of(line))
        if line.file in known.files and selection.wants(line, origin):
            places[line.file or "", origin] = None
    for file, origin in places:
        selection.refuse_renamed_fields(file, origin, known.files[file].arrivals)


def refuse_second_origin(
    lines: Iterable[Replayed], selection: Selection, earlier: Mapping[str, str]
) -> None:
    """Raises `SettingNeeded` if the lines would give a target two origins under one file name.

    `earlier` has the origin of each file that the adapter has given it.
    """
    origins = FileOrigins(earlier, selection.same_origins)
    for replayed in lines:
        line = decode_line(replayed.text)
        origin = selection.same_origins.representative(origin_of(line))
        if not line.file or not selection.wants(line, origin):
            continue
        selection.refuse_collision(line.file, origin)
        if origin:
            origins.admit(line.file, origin, selection)


def selected(lines: Iterable[Replayed], selection: Selection) -> Iterator[Event | Command | Commit]:
    """Yields what a selection lets through of some lines."""
    sources: dict[str, FileSchemas] = {}
    dropped_fields: dict[str, DroppedFields] = {}
    for source, key, text in lines:
        if source not in sources:
            sources[source] = FileSchemas(source, key)
            dropped_fields[source] = DroppedFields()
        line = decode_line(text)
        origin = selection.same_origins.representative(origin_of(line))
        item = sources[source].item(line, origin)
        if line.op == "create":
            dropped_fields[source].follow(line)
        if isinstance(item, Commit):
            yield item
        elif selection.wants(line, origin):
            dropped = dropped_fields[source].of(line)
            selection.refuse_dropped_fields(line.file or "", origin, dropped)
            given = selection.shaped(item)
            if given is not None:
                yield given
