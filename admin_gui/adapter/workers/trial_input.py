"""Events for Try and Preview: taken from the journal or from text, and turned into what a target is handed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from admin_gui.adapter.journal import known_names, reading
from admin_gui.adapter.journal.store import Journal, Member
from admin_gui.adapter.workers.selection import Choices, Selection
from admin_gui.model.known_names import KnownNames
from admin_gui.sdk.event_format import (
    RECORD_OPERATIONS,
    Files,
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
    """One canonical line, with the name and the `key` parameter of its source."""

    source: str
    key: str
    text: str


def latest(journal: Journal, source: Member | None, count: int) -> list[Replayed]:
    """The last lines of one source or of all, after the `create`s that give their records their types."""
    found = reading.latest(journal, source.id if source else None, count)
    files = {(each.source, each.head.file) for each in found}
    sources = {each.id: each for each in journal.members("source")}
    lines = [
        (member, line)
        for member in (sources.values() if found else ())
        for text in journal.creates(member, found[0].number)
        if (member.id, (head := decode_line(text)).file) in files
        for line in _committed(text, head)
    ]
    lines += [(sources[each.source], each.text) for each in found]
    return [Replayed(member.name, member.key, text.decode()) for member, text in lines]


def _committed(text: bytes, head: Line) -> list[bytes]:
    """Its own commit is far behind."""
    return [text] if head.tx is None else [text, encode_event(Commit(head.tx))]


class Beginnings:
    """Keeps, of all the lines that it is shown, each file's latest `create` and the first records after it."""

    def __init__(self) -> None:
        self._creates: dict[str | None, bytes] = {}
        self._records: dict[str | None, list[bytes]] = {}
        self._bytes = 0

    @property
    def has_seen_enough(self) -> bool:
        return self._bytes >= SEARCHED_BYTES

    def add(self, lines: Iterable[bytes]) -> None:
        for text in lines:
            self._bytes += len(text)
            head = decode_line(text)
            file = create_key(head)
            if head.op == "create" and self._creates.get(file) != text:
                self._creates[file], self._records[file] = text, []
            elif (
                head.op in RECORD_OPERATIONS
                and len(kept := self._records.setdefault(file, [])) < FIRST_RECORDS
            ):
                kept.append(text)

    def texts(self) -> list[str]:
        files = ([self._creates.get(file), *records] for file, records in self._records.items())
        return [text.decode() for lines in files for text in lines if text]


def beginnings(journal: Journal, source: Member) -> list[Replayed]:
    found, block_id = Beginnings(), 0
    found.add(journal.creates(source, journal.oldest))
    while not found.has_seen_enough and (block := journal.block_after(block_id, source.id)):
        block_id = block.id
        found.add(block.data.split(b"\n"))
    found.add(journal.creates(source, journal.head))
    return [Replayed(source.name, source.key, text) for text in found.texts()]


def selection_for(
    lines: Sequence[Sequence[str]], choices: dict[str, Any], folder: Path | None = None
) -> Selection:
    """A target's selection, which knows the names in these lines and, with `folder`, their sources' others."""
    known = known_names.read(folder, {source for source, _, _ in lines}) if folder else KnownNames()
    for _, _, text in lines:
        known.learn(decode_line(text))
    return Selection(Choices(**choices), known)


def items(
    lines: Sequence[Sequence[str]], choices: dict[str, Any]
) -> Iterator[Event | Command | Commit]:
    """What a target with these settings is given of them."""
    return selected(lines, selection_for(lines, choices))


def selected(
    lines: Iterable[Sequence[str]], selection: Selection
) -> Iterator[Event | Command | Commit]:
    sources: dict[str, Files] = {}
    for source, key, text in lines:
        if source not in sources:
            sources[source] = Files(source, key)
        head = decode_line(text)
        item = sources[source].item(head)
        if isinstance(item, Commit) or selection.wants(head, origin_of(head)):
            yield selection.trimmed(item) if isinstance(item, Event) else item
