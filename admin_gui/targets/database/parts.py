"""One file's events in memory: of each key only its last state, and that as JSON until it is written."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple, TypedDict

import msgspec

from admin_gui.sdk import Event, Field, Permanent, encode_json
from admin_gui.targets.database.fitting import as_text
from admin_gui.targets.database.sheets import typed

Record = dict[str, Any]
#: So much JSON is decoded at a time, which takes some eight times the memory and still fits a cache.
SLICE_BYTES = 2**19


def _decoder(kind: Any) -> Callable[[bytes], Any]:
    line = msgspec.defstruct("Line", [("data", kind), ("before", kind | None, None)], gc=False)
    return msgspec.json.Decoder(line, float_hook=Decimal).decode


_decode = _decoder(Record)


def records_in(lines: Iterable[bytes]) -> list[Record]:
    return [each.data for each in map(_decode, lines)]


@dataclass
class Part:
    source: str
    file: str
    fields: Sequence[Field] | None
    key: Sequence[str]
    #: By key, which is a tuple if it has several fields, or in insert mode by number. None stands for a delete.
    lines: dict[Any, bytes | None] = field(default_factory=dict)
    #: For the keys that have any, the fields whose stored values stay.
    kept: dict[Any, frozenset[str]] = field(default_factory=dict)
    #: A key whose rows move to the key of the one record, before that is written.
    moved_from: Any = None

    def successor(self) -> Part:
        return Part(self.source, self.file, self.fields, self.key)

    def slices(self) -> Iterator[Part]:
        """The deletes, and then the records in the order of their keys, in which an index takes them fastest."""
        lines, piece, size = self.lines, self.successor(), 0
        keys = list(lines)
        with contextlib.suppress(TypeError, ArithmeticError):  # such as timestamps with and without a zone
            keys = sorted(keys)
        piece.kept, piece.moved_from = self.kept, self.moved_from
        for key in [each for each in keys if lines[each] is None] + [each for each in keys if lines[each]]:
            if size >= SLICE_BYTES:
                yield piece
                piece, size = self.successor(), 0
                piece.kept = self.kept
            piece.lines[key] = line = lines[key]
            size += len(line) if line else 100
        yield piece

    def key_reader(self) -> Callable[[bytes], Any]:
        """Decodes of a line's `data` and `before` no more than the key, which is several times quicker."""
        is_plain = all(b"\\" not in encode_json(name) for name in self.key)  # msgspec matches no other name
        names = dict.fromkeys(self.key, Any)
        decode = _decoder(TypedDict("Key", names, total=False)) if is_plain else _decode  # type: ignore[operator]
        fields = [each for each in self.fields or () if each.name in names and each.type not in ("string", "integer")]

        def decode_typed(text: bytes) -> Any:
            line = decode(text)
            for record in filter(None, (line.data, line.before)):
                record.update({each.name: typed([record.get(each.name)], each)[0] for each in fields})
            return line

        return decode_typed if fields else decode

    def key_of(self, record: Record | None) -> Any:
        """None unless the record has all of the key."""
        values = tuple(map((record or {}).get, self.key))
        if not values or any(each is None or isinstance(each, list | dict) for each in values):
            return None
        return values if len(values) > 1 else values[0]

    def key_columns(self, keys: list[Any]) -> list[list[Any]]:
        return [keys] if len(self.key) == 1 else [[each[index] for each in keys] for index in range(len(self.key))]

    def keyless(self, event: Event) -> Permanent:
        return Permanent(
            f"{self.file}: this {event.operation} has no value for the key {', '.join(self.key)}, so no row is "
            "touched. If other fields identify a record, name them in the source's key."
        )

    def keep(self, key: Any, line: bytes, unchanged: Iterable[str]) -> None:
        """A record that leaves some fields as they are: as an earlier event here has them, or else as stored."""
        record = _decode(line).data
        names = frozenset(unchanged).difference(record)
        if key in self.lines:
            earlier = _decode(self.lines[key] or b'{"data":{}}').data
            line = encode_json({"data": record | {name: each for name, each in earlier.items() if name in names}})
            names &= self.kept.pop(key, frozenset())
        self.lines[key] = line
        if names:
            self.kept[key] = names

    def label(self, key_values: Iterable[Any]) -> str:
        """Such as `EMPLOYEES, ISN 593`."""
        pairs = zip(self.key, key_values, strict=False)
        return ", ".join([self.file, *(f"{name} {as_text(value):.80}" for name, value in pairs if value is not None)])


class Clearing(NamedTuple):
    """A `refresh` or a `drop`."""

    source: str
    file: str
    command: str
