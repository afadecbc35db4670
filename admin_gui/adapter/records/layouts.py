"""The fields under which records were read, each list of them stored once under an id."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import msgspec

from admin_gui.adapter.records.store import Corruption, RecordStore
from admin_gui.sdk.declared_fields import read_fields
from admin_gui.sdk.event_format import encode_json
from admin_gui.sdk.field import Field


class Layouts:
    """Turns fields into ids and back, within one transaction of the store."""

    def __init__(self, store: RecordStore) -> None:
        self._store = store
        self._mixed: dict[tuple[int, int, tuple[str, ...]], int] = {}

    def id_of(self, fields: Sequence[Field] | None) -> int:
        """Returns the id of some fields, which it stores if they are new."""
        json = encode_json(fields or [])
        self._store.execute("INSERT OR IGNORE INTO layouts (fields) VALUES (?)", json)
        return int(self._store.value("SELECT id FROM layouts WHERE fields = ?", json))

    def fields_of(self, layout: int) -> list[Field]:
        """Returns the fields that have an id."""
        json = self._store.value("SELECT fields FROM layouts WHERE id = ?", layout)
        try:
            return read_fields(msgspec.json.decode(json))
        except (TypeError, ValueError, msgspec.DecodeError):
            raise Corruption("a file's fields cannot be read") from None

    def mixed(self, layout: int, earlier_layout: int, names: Collection[str]) -> int:
        """Returns the layout of a record that has some values from one of an earlier layout."""
        if layout == earlier_layout or not names:
            return layout
        mix = (layout, earlier_layout, tuple(names))
        if mix not in self._mixed:
            earlier = {field.name: field for field in self.fields_of(earlier_layout)}
            fields = {field.name: field for field in self.fields_of(layout)}
            for name in names:
                if name in earlier:
                    fields[name] = earlier[name]
                else:
                    fields.pop(name, None)
            self._mixed[mix] = self.id_of(list(fields.values()))
        return self._mixed[mix]


def can_be_read_under(stored: Sequence[Field], present: Sequence[Field] | None) -> bool:
    """Tells whether each record of some fields has the same values under others."""
    if not stored:
        return not present
    by_name = {field.name: field for field in present or ()}
    return all(_fits(field, by_name.get(field.name)) for field in stored)


def _fits(stored: Field, present: Field | None) -> bool:
    if present is None:
        return False
    if (stored.type, stored.multiple, stored.unit) != (
        present.type,
        present.multiple,
        present.unit,
    ):
        return False
    if stored.fields is not None:
        return can_be_read_under(stored.fields, present.fields)
    if stored.scale != present.scale:
        return False
    sizes = [(stored.length, present.length), (stored.precision, present.precision)]
    return all(new is None or (old is not None and old <= new) for old, new in sizes)
