"""Turns one file's events into those that a target gets."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from admin_gui.adapter.shaping.errors import setting_needed
from admin_gui.adapter.shaping.json_mapper import JsonMapper, json_mapper
from admin_gui.adapter.shaping.masks import value_masker
from admin_gui.adapter.shaping.record_filter import RecordFilter
from admin_gui.adapter.shaping.record_mapper import MappedFile, Record, RecordMapper
from admin_gui.model.shaping.checks import is_confirmed, key_conversion_fault
from admin_gui.model.shaping.condition import all_of, compile_condition
from admin_gui.model.shaping.field_rules import NO_RULE, field_rules, unlisted_test
from admin_gui.model.shaping.rules import FilterRow, MappingRow, renaming_row
from admin_gui.model.standard_settings import CONFIRMED_NAMES, FILTER, MAPPING
from admin_gui.sdk.events import Event
from admin_gui.sdk.field import Field
from admin_gui.sdk.parameters import Parameter
from admin_gui.sdk.schema import Schema

#: Only records that were read under an earlier `create` make a file have several at a time.
_KEPT_SCHEMAS = 16


@dataclass(frozen=True)
class FileRules:
    """All that a target's settings say about one file from one origin."""

    file: str
    filters: Sequence[FilterRow]
    mappings: Sequence[MappingRow]
    #: Is asked with a field's path. None if the target has no field to leave out.
    is_left_out: Callable[[str], bool] | None
    confirmed: frozenset[str]
    #: The operations that the target is not given.
    refused: Collection[str]
    mirrors: bool
    mask_key: str


class _Prepared(NamedTuple):
    """What serves all events that are read under one schema."""

    mapper: RecordMapper
    filter: RecordFilter | None
    #: The fields and the key as the target gets them.
    given: Schema
    source_key: Sequence[str]
    #: Maps the records that match the filter. None if there is no fast way.
    map_matching: JsonMapper | None


class FileShape:
    """Applies the rules of one file. Whatever it cannot apply raises `SettingNeeded`."""

    def __init__(self, rules: FileRules) -> None:
        self._rules = rules
        renaming = renaming_row(rules.mappings)
        #: The name under which the target gets the file.
        self.name = renaming.name if renaming else rules.file
        self.has_filter = bool(rules.filters)
        mask = value_masker(rules.mask_key)
        self._file = MappedFile(rules.file, field_rules(rules.mappings), rules.is_left_out, mask)
        self._reads_records = bool(
            rules.filters or rules.is_left_out or any(row.field for row in rules.mappings)
        )
        self._prepared = lru_cache(maxsize=_KEPT_SCHEMAS)(self._prepare)

    def shaped(self, event: Event) -> Event | None:
        """Makes an event of `FileSchemas.event` what the target gets. None if it gets nothing."""
        if not self._reads_records:
            event.file_name = self.name
            return event
        prepared = self._prepared(event._schema)
        if self._shape_fast(prepared, [event]):
            return event
        return self._shape_slowly(prepared, event)

    def shaped_at_once(self, events: list[Event]) -> list[Event | None]:
        """Does what `shaped` does, for events of one schema. An error spoils all of them."""
        if not self._reads_records:
            return [*map(self.shaped, events)]
        prepared = self._prepared(events[0]._schema)
        done = set(self._shape_fast(prepared, events))
        return [event if event in done else self._shape_slowly(prepared, event) for event in events]

    def _shape_slowly(self, prepared: _Prepared, event: Event) -> Event | None:
        assert event._schema is not None
        if not _shape_decoded(event, event._schema, prepared.mapper, prepared.filter):
            return None
        self._relabel(prepared, [event])
        return event

    def _shape_fast(self, prepared: _Prepared, events: list[Event]) -> list[Event]:
        """Where each state of a record matches, the filter has nothing to decide."""
        map_matching = prepared.map_matching
        if map_matching is None:
            return []
        whole = [event for event in events if event._data and not event.unchanged]
        records = [event._data for event in whole]
        befores = [event._before for event in whole if event._before]
        mapped = map_matching(records + befores)
        mapped_befores = iter(mapped[len(records) :])
        done = []
        for event, data in zip(whole, mapped, strict=False):
            if event._before:
                before = next(mapped_befores)
                if data is None or before is None:
                    continue
                event._before = before
            if data is not None:
                event._data = data
                done.append(event)
        self._relabel(prepared, done)
        return done

    def _relabel(self, prepared: _Prepared, events: list[Event]) -> None:
        """Gives events the names and the fields that the target knows."""
        given = prepared.given
        source_key = prepared.source_key
        for event in events:
            if event.key == source_key:
                event.key = [*given.key]
            else:
                event.key = self._given_key(prepared.mapper, event.key)
            event.file_name = self.name
            event.fields = given.fields
            event._schema = given

    def given_values(self, schema: Schema, record: Record) -> Record:
        """Returns a record, or a part of one, as the target would get it without a filter."""
        return self._prepared(schema).mapper.mapped(dict(record))

    def relabelled(self, event: Event) -> Event:
        """Does what `shaped` does, for an event whose data is as the target has it already."""
        assert event._schema is not None
        self._relabel(self._prepared(event._schema), [event])
        return event

    def converts_any(self, names: Sequence[str]) -> bool:
        """Tells whether the target gets other values for one of some fields."""
        return any(self._file.rules.get(name.casefold(), NO_RULE).conversion for name in names)

    def _prepare(self, schema: Schema) -> _Prepared:
        rules = self._rules
        paths = list(_declared_paths(schema.fields or ()))
        if paths:
            self._refuse_undeclared({path.casefold() for path in paths})
        mapper = RecordMapper(self._without_unlisted(schema.key), schema.fields)
        condition = None
        record_filter = None
        if rules.filters:
            condition = all_of(compile_condition(row.where) for row in rules.filters)
            condition = condition.spelt_as(paths)
            record_filter = RecordFilter(
                condition,
                mapper.given_paths,
                mirrors=rules.mirrors,
                refused=rules.refused,
            )
        fields = mapper.given_fields() if schema.fields else schema.fields
        given = Schema(fields, self._given_key(mapper, schema.key))
        given.mapped_fields = mapper.mapped_fields([*self._file.rules, *paths])
        map_matching = json_mapper(schema, mapper, condition)
        return _Prepared(mapper, record_filter, given, list(schema.key), map_matching)

    def _without_unlisted(self, key: Sequence[str]) -> MappedFile:
        if not any(row.leaves_others_out for row in self._rules.mappings):
            return self._file
        is_unlisted = unlisted_test([*self._file.rules, *key])
        is_omitted = self._rules.is_left_out

        def is_left_out(path: str) -> bool:
            return is_unlisted(path) or (is_omitted is not None and is_omitted(path))

        return self._file._replace(is_left_out=is_left_out)

    def _given_key(self, mapper: RecordMapper, key: Sequence[str]) -> list[str]:
        folded = [name.casefold() for name in key]
        for row in self._rules.mappings:
            if row.conversion and row.field.casefold() in folded:
                fault = key_conversion_fault(self._rules.file, row)
                if fault:
                    raise setting_needed(MAPPING, fault)
        return [mapper.rule(name).name or name for name in key]

    def _refuse_undeclared(self, paths: Collection[str]) -> None:
        """A field that is gone may have come back under another name, in the clear."""
        named: list[tuple[Parameter, str, str]] = []
        for row in self._rules.mappings:
            if row.is_mask:
                named.append((MAPPING, row.file, row.field))
        for filter_row in self._rules.filters:
            fields = compile_condition(filter_row.where).fields
            named += [(FILTER, filter_row.file, path) for path in fields]
        for table, file, path in named:
            if path.casefold() not in paths and not is_confirmed(file, path, self._rules.confirmed):
                raise setting_needed(
                    table,
                    "The source now describes "
                    f'{self._rules.file} without a field "{path}". If it has a new name, '
                    f'use that too. Then add the old name to "{CONFIRMED_NAMES.label}" '
                    "(confirmedNames).",
                )


def _shape_decoded(
    event: Event, schema: Schema, mapper: RecordMapper, record_filter: RecordFilter | None
) -> bool:
    """Filters and maps any event's records. Returns whether the target gets the event."""
    event._data = schema.decode(event._data) if event._data else {}
    event._before = schema.decode(event._before) if event._before else None
    if record_filter and event.operation != "create" and not record_filter.passes(event):
        return False
    event._data = mapper.mapped(event._data)
    if event._before:
        event._before = mapper.mapped(event._before)
    event.unchanged = [path for name in event.unchanged for path in mapper.given_paths(name)]
    return True


def _declared_paths(fields: Sequence[Field], prefix: str = "") -> Iterator[str]:
    for field in fields:
        yield prefix + field.name
        yield from _declared_paths(field.fields or (), f"{prefix}{field.name}.")
