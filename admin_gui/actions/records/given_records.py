"""Counts the records that meet a target's condition, and shows the first as it would get them."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from admin_gui.actions.records.source_files import (
    KeptFiles,
    open_kept_files,
    sample_line,
    value_text,
)
from admin_gui.actions.running import trial_events
from admin_gui.adapter.settings.expansion import Expansion
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.settings.mask_key import read_mask_key
from admin_gui.adapter.workers import trial_input
from admin_gui.adapter.workers.choices import choices_of
from admin_gui.adapter.workers.selection import Recipient
from admin_gui.adapter.workers.trial_input import Replayed
from admin_gui.model.entries import Entry
from admin_gui.model.errors import raise_if_cancelled
from admin_gui.model.shaping.condition import compile_condition
from admin_gui.model.shaping.rules import filter_rows
from admin_gui.model.source_files import GivenRecords, Matches, SampleLine
from admin_gui.sdk.errors import AdminError, SettingNeeded
from admin_gui.sdk.event_format import FileSchemas, Line, decode_line, origin_of
from admin_gui.sdk.events import Event
from admin_gui.sdk.origins import names_file
from admin_gui.sdk.parameters import Stored

_SHOWN_RECORDS = 10
#: No more values of one record are shown.
_MOST_PLACES = 5_000
_PROGRESS_SECONDS = 0.3


class _Record(NamedTuple):
    """Holds a record, with the schemas and the `key` parameter of its source."""

    line: Line
    schemas: FileSchemas
    key_setting: str


class RecordSampler:
    """Goes through the records of one file, with the unsaved settings of a target's editor."""

    def __init__(
        self,
        loaded: LoadedEnvironment,
        entry: Entry,
        settings: Mapping[str, Stored],
        file: str,
        cancel: threading.Event | None = None,
    ) -> None:
        self._loaded = loaded
        self._target = trial_events.as_edited(loaded, entry, settings)
        self._file = file
        self._cancel = cancel
        self._filter = filter_rows(settings)
        #: The `create`s, and then the first records that match.
        self._shown: list[SampleLine] = []

    def of_lines(self, lines: Sequence[SampleLine]) -> Matches:
        """Judges the first records of a source, which the caller has from `source_files`."""
        sources: dict[str, FileSchemas] = {}
        records = []
        for sample in lines:
            schemas = sources.setdefault(sample.source, FileSchemas(sample.source, sample.key))
            line = decode_line(sample.text)
            if line.op == "create":
                schemas.declare(line)
                self._shown.append(sample)
            else:
                records.append(_Record(line, schemas, sample.key))
        matches = Matches(GivenRecords(self._file), 0, 0, len(records), are_kept=False)
        return self._judge(iter(records), matches, lambda _: None)

    def of_kept_records(self, on_progress: Callable[[Matches], object]) -> Matches:
        """Judges the kept records. While that takes long, it tells how far it has come."""
        with contextlib.ExitStack() as opened:
            sources = []
            for source in trial_events.sources_of(self._loaded, self._target):
                kept = open_kept_files(self._loaded, source, self._target, self._cancel)
                sources.append(opened.enter_context(kept))
            kept_sources = [each for each in sources if each]
            total = sum(map(self._count, kept_sources))
            records = (record for kept in kept_sources for record in self._records_of(kept))
            matches = Matches(GivenRecords(self._file), 0, 0, total, are_kept=True)
            return self._judge(records, matches, on_progress)

    def _count(self, kept: KeptFiles) -> int:
        tables = [files for (name, _), files in kept.tables.items() if name == self._file]
        return sum(map(kept.snapshot.count, tables))

    def _records_of(self, kept: KeptFiles) -> Iterator[_Record]:
        source = kept.source
        schemas = kept.snapshot.schemas(source.id)
        for (name, _), files in kept.tables.items():
            if name != self._file:
                continue
            creates = [file.create for file in files if file.create]
            self._shown += [sample_line(source.name, source.key, each) for each in creates]
            for record in kept.snapshot.records(files):
                yield _Record(record.line, schemas, source.key)

    def _judge(
        self, records: Iterator[_Record], matches: Matches, on_progress: Callable[[Matches], object]
    ) -> Matches:
        next_report = time.monotonic() + _PROGRESS_SECONDS
        for record in records:
            raise_if_cancelled(self._cancel)
            conditions = self._conditions_of(record.line)
            matches.judged += 1
            if self._meets(record, conditions):
                matches.matching += 1
                if matches.matching <= _SHOWN_RECORDS:
                    source = record.schemas.source
                    self._shown.append(sample_line(source, record.key_setting, record.line))
            if matches.matching >= _SHOWN_RECORDS and not self._has_condition():
                matches.matching = matches.total
                break
            if time.monotonic() > next_report:
                self._show_records(matches)
                on_progress(msgspec.structs.replace(matches))
                next_report = time.monotonic() + _PROGRESS_SECONDS
        matches.judged = matches.total
        self._show_records(matches)
        return matches

    def _has_condition(self) -> bool:
        return any(names_file(row.file, self._file, None) for row in self._filter)

    def _conditions_of(self, line: Line) -> list[str]:
        origin = origin_of(line)
        return [row.where for row in self._filter if names_file(row.file, self._file, origin)]

    @staticmethod
    def _meets(record: _Record, conditions: Sequence[str]) -> bool:
        if not conditions:
            return True
        values = record.schemas.event(record.line).plain_data()
        return all(compile_condition(text).matches(values) for text in conditions)

    def _show_records(self, matches: Matches) -> None:
        """Puts in the records that are to be shown, unless it has them all already."""
        if len(matches.given.records) < min(matches.matching, _SHOWN_RECORDS):
            matches.given = self._as_given()

    def _as_given(self) -> GivenRecords:
        lines = [Replayed(each.source, each.key, each.text) for each in self._shown]
        choices = choices_of(self._target, self._loaded.environment.context.own)
        # A record stands for every kind of event.
        choices = msgspec.structs.replace(choices, refused=())
        given = GivenRecords(self._file)
        try:
            recipient = Recipient(mask_key=self._mask_key())
            selection = trial_input.selection_for(lines, choices, self._loaded.folder, recipient)
            for item in trial_input.selected(lines, selection):
                if isinstance(item, Event) and item.operation != "create":
                    given.name = item.file_name
                    given.records.append(_flat_texts(item.plain_data()))
        except AdminError as error:
            given.error = str(error)
        given.places = _places_of(given.records)
        return given

    def _mask_key(self) -> str:
        """Returns the environment's key. Until it has one, a stand-in shows the look of a mask."""
        environment = self._loaded.environment
        try:
            return read_mask_key(environment, Expansion(environment.secrets))
        except SettingNeeded:
            return "stand-in"


def _flat_texts(record: Mapping[str, Any]) -> dict[str, str]:
    texts: dict[str, str] = {}

    def add(place: str, value: Any) -> None:
        if isinstance(value, dict):
            for name, member in value.items():
                add(f"{place}.{name}", member)
        elif isinstance(value, list):
            for number, occurrence in enumerate(value, 1):
                add(f"{place}[{number}]", occurrence)
        elif len(texts) < _MOST_PLACES:
            texts[place] = value_text(value)

    for name, value in record.items():
        add(name, value)
    return texts


def _places_of(records: Sequence[Mapping[str, str]]) -> list[str]:
    """Returns the places that any of the records has, in the order of the records' own.

    A place that the earlier records lack goes right after the one that it follows in its record.
    """
    # Each place leads to the next. None stands for both the beginning and the end.
    following: dict[str | None, str | None] = {None: None}
    for record in records:
        previous = None
        for place in record:
            if place not in following:
                following[place] = following[previous]
                following[previous] = place
            previous = place
    places = []
    next_place = following[None]
    while next_place is not None:
        places.append(next_place)
        next_place = following[next_place]
    return places
