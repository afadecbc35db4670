"""Holds one file's changes, collapsed to the last state of each key."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from admin_gui.builtin.database.changes.change_types import DescribedFile, Key, Pairing
from admin_gui.builtin.database.changes.event_lines import Record, record_in, records_in
from admin_gui.sdk import encode_json

#: So much JSON is decoded at a time. That takes eight times the memory, and still fits a cache.
SLICE_BYTES = 2**19
#: What a delete counts for in a slice.
_DELETE_BYTES = 100


@dataclass
class CollapsedChanges:
    """Holds changes of one file that can be written in any order, since no two have one key."""

    file: DescribedFile
    #: By key, or in insert mode by number. None stands for a delete.
    lines: dict[Key, bytes | None] = field(default_factory=dict)
    #: For the keys that have any, the fields whose stored values stay.
    kept: dict[Key, frozenset[str]] = field(default_factory=dict)
    #: The keys whose record is a paired insert.
    pairings: dict[Key, Pairing] = field(default_factory=dict)
    #: The records that later changes have replaced. They still tell which columns the source fills.
    replaced: list[bytes] = field(default_factory=list)

    def put(self, key: Key, line: bytes | None, unchanged: Iterable[str] = ()) -> None:
        """Takes a key's next state: a record, or None for a delete."""
        earlier = self.lines.get(key)
        if earlier:
            self.replaced.append(earlier)
            self.pairings.pop(key, None)
        if line and unchanged:
            self._put_partly(key, line, unchanged)
            return
        self.lines[key] = line
        if self.kept:
            self.kept.pop(key, None)

    def _put_partly(self, key: Key, line: bytes, unchanged: Iterable[str]) -> None:
        """Keeps the unchanged fields as an earlier change here has them, or else as stored."""
        record = record_in(line)
        names = frozenset(unchanged).difference(record)
        if key in self.lines:
            earlier_line = self.lines[key]
            earlier = record_in(earlier_line) if earlier_line else {}
            record |= {name: value for name, value in earlier.items() if name in names}
            line = encode_json({"data": record})
            names &= self.kept.pop(key, frozenset())
        self.lines[key] = line
        if names:
            self.kept[key] = names

    def record_slices(self) -> Iterator[CollapsedChanges]:
        """Yields the records, a slice at a time. The first slice comes even if it is empty."""
        records = {key: line for key, line in self.lines.items() if line}
        piece = self._empty_slice()
        size = 0
        for key in _in_index_order(list(records)):
            if size >= SLICE_BYTES:
                yield piece
                piece = self._empty_slice()
                size = 0
            line = records[key]
            piece.lines[key] = line
            size += len(line)
        yield piece

    def _empty_slice(self) -> CollapsedChanges:
        return CollapsedChanges(self.file, kept=self.kept, pairings=self.pairings)

    def delete_slices(self) -> Iterator[CollapsedChanges]:
        """Yields the deletes, a slice at a time."""
        keys = _in_index_order([key for key, line in self.lines.items() if line is None])
        count = SLICE_BYTES // _DELETE_BYTES
        for start in range(0, len(keys), count):
            yield CollapsedChanges(self.file, dict.fromkeys(keys[start : start + count]))

    def replaced_records(self) -> Iterator[list[Record]]:
        """Yields the replaced records, a slice at a time."""
        replaced = CollapsedChanges(self.file, dict(enumerate(self.replaced)))
        for piece in replaced.record_slices():
            yield records_in(filter(None, piece.lines.values()))


def _in_index_order(keys: list[Key]) -> list[Key]:
    """Sorts keys, since an index takes them fastest in their order."""
    try:
        return sorted(keys)
    except (TypeError, ArithmeticError):  # such as timestamps with and without a zone
        return keys
