"""One file's changes, collapsed: of each key only its last state, and that as JSON until it is written."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, TypedDict

import msgspec

from admin_gui.builtin.database.changes.change_types import Key, SourceFile
from admin_gui.builtin.database.values.flatten import typed
from admin_gui.sdk import encode_json

Record = dict[str, Any]
#: So much JSON is decoded at a time, which takes some eight times the memory and still fits a cache.
SLICE_BYTES = 2**19
#: What a delete counts for in a slice.
_DELETE_BYTES = 100


def _decoder(kind: Any) -> Callable[[bytes], Any]:
    line = msgspec.defstruct("Line", [("data", kind), ("before", kind | None, None)], gc=False)
    return msgspec.json.Decoder(line, float_hook=Decimal).decode


_decode = _decoder(Record)


def records_in(lines: Iterable[bytes]) -> list[Record]:
    """Decodes the `data` of each line."""
    return [each.data for each in map(_decode, lines)]


def key_reader(file: SourceFile) -> Callable[[bytes], Any]:
    """Returns what decodes of a line's `data` and `before` no more than the key, which is several times quicker."""
    is_plain = all(
        b"\\" not in encode_json(name) for name in file.key
    )  # msgspec matches no other name
    names = dict.fromkeys(file.key, Any)
    decode = _decoder(TypedDict("Key", names, total=False)) if is_plain else _decode  # type: ignore[operator]
    fields = [
        each
        for each in file.fields or ()
        if each.name in names and each.type not in ("string", "integer")
    ]

    def decode_typed(text: bytes) -> Any:
        line = decode(text)
        for record in filter(None, (line.data, line.before)):
            record.update({each.name: typed([record.get(each.name)], each)[0] for each in fields})
        return line

    return decode_typed if fields else decode


@dataclass
class CollapsedChanges:
    """Changes of one file that can be written in any order, since no two have the same key."""

    file: SourceFile
    #: By key, or in insert mode by number. None stands for a delete.
    lines: dict[Key, bytes | None] = field(default_factory=dict)
    #: For the keys that have any, the fields whose stored values stay.
    kept: dict[Key, frozenset[str]] = field(default_factory=dict)
    #: The records that later changes have replaced. They still tell which columns the source fills.
    replaced: list[bytes] = field(default_factory=list)

    def put(self, key: Key, line: bytes | None, unchanged: Iterable[str] = ()) -> None:
        """Takes a key's next state: a record, or None for a delete."""
        earlier = self.lines.get(key)
        if earlier:
            self.replaced.append(earlier)
        if line and unchanged:
            self._put_partly(key, line, unchanged)
            return
        self.lines[key] = line
        if self.kept:
            self.kept.pop(key, None)

    def _put_partly(self, key: Key, line: bytes, unchanged: Iterable[str]) -> None:
        """Some fields stay as they are: as an earlier change here has them, or else as stored."""
        record = _decode(line).data
        names = frozenset(unchanged).difference(record)
        if key in self.lines:
            earlier = _decode(self.lines[key] or b'{"data":{}}').data
            line = encode_json(
                {"data": record | {name: each for name, each in earlier.items() if name in names}}
            )
            names &= self.kept.pop(key, frozenset())
        self.lines[key] = line
        if names:
            self.kept[key] = names

    def record_slices(self) -> Iterator[CollapsedChanges]:
        """Yields the records. The first slice comes even if it is empty."""
        piece = CollapsedChanges(self.file, kept=self.kept)
        size = 0
        for key in _in_index_order([key for key, line in self.lines.items() if line]):
            if size >= SLICE_BYTES:
                yield piece
                piece = CollapsedChanges(self.file, kept=self.kept)
                size = 0
            piece.lines[key] = line = self.lines[key]
            size += len(line)  # type: ignore[arg-type]
        yield piece

    def delete_slices(self) -> Iterator[CollapsedChanges]:
        """Yields the deletes."""
        keys = _in_index_order([key for key, line in self.lines.items() if line is None])
        count = SLICE_BYTES // _DELETE_BYTES
        for start in range(0, len(keys), count):
            yield CollapsedChanges(self.file, dict.fromkeys(keys[start : start + count]))

    def replaced_records(self) -> Iterator[list[Record]]:
        """Yields the replaced records, a slice at a time."""
        for piece in CollapsedChanges(self.file, dict(enumerate(self.replaced))).record_slices():
            yield records_in(filter(None, piece.lines.values()))


def _in_index_order(keys: list[Key]) -> list[Key]:
    """An index takes keys fastest in their order."""
    with contextlib.suppress(
        TypeError, ArithmeticError
    ):  # such as timestamps with and without a zone
        return sorted(keys)
    return keys
