"""Collects one file's events in memory, and keeps of each key only its last state."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from admin_gui.sdk import Event, Field, Permanent
from admin_gui.targets.database.fitting import as_text

Record = dict[str, Any]


@dataclass
class Part:
    source: str
    file: str
    fields: Sequence[Field] | None
    key: Sequence[str]
    #: By key, which is a tuple if it has several fields, or in insert mode by number. None stands for a delete.
    records: dict[Any, Record | None] = field(default_factory=dict)
    #: For the keys that have any, the fields whose stored values stay.
    kept: dict[Any, frozenset[str]] = field(default_factory=dict)
    #: A key whose rows move to the key of the one record, before that is written.
    moved_from: Any = None

    def successor(self) -> Part:
        return Part(self.source, self.file, self.fields, self.key)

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

    def keep(self, key: Any, record: Record, unchanged: Iterable[str]) -> None:
        """A record that leaves some fields as they are: as an earlier event here has them, or else as stored."""
        names = frozenset(unchanged) - record.keys()
        if key in self.records:
            earlier = self.records[key] or {}
            record = {name: earlier[name] for name in names if name in earlier} | record
            names &= self.kept.pop(key, frozenset())
        self.records[key] = record
        if names:
            self.kept[key] = names

    def label(self, key_values: Iterable[Any]) -> str:
        """Such as `EMPLOYEES, ISN 593`."""
        pairs = (
            f"{name} {as_text(value):.80}"
            for name, value in zip(self.key, key_values, strict=False)
            if value is not None
        )
        return ", ".join([self.file, *pairs])


class Clearing(NamedTuple):
    """A `refresh` or a `drop`."""

    source: str
    file: str
    command: str
