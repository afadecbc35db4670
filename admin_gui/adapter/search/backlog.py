"""Looks for a few records among the events that have not been folded into the kept records yet.

Folding them takes over ten times as long as searching them, and a busy adapter may leave the whole
journal unfolded. Mostly a key's latest event tells its record, or that it has none.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Raw
from msgspec.structs import replace

from admin_gui.adapter.journal.store import BEYOND_END, Journal
from admin_gui.adapter.records.keys import Key, key_reader
from admin_gui.adapter.records.store import RecordStore
from admin_gui.adapter.search import scanning, sieve
from admin_gui.adapter.search.matching import WantedValue, are_key, has_values
from admin_gui.adapter.search.names import SearchNames, key_of
from admin_gui.adapter.search.scanning import Candidate
from admin_gui.adapter.search.schema_history import SchemaHistory
from admin_gui.adapter.search.sieve import Members, Sieve
from admin_gui.model.search import FieldValue, FoundRecord, Stretch
from admin_gui.sdk.event_format import (
    RECORD_OPERATIONS,
    Line,
    decode_line,
    encode_json,
    is_clearing,
    raw,
)
from admin_gui.sdk.origins import names_file

#: A smaller backlog is folded in well under a second.
LARGE_BYTES = 16 * 2**20
#: No more keys than this are followed through the backlog.
MOST_KEYS = 100
#: With more matching events than this, to read them one by one saves nothing.
_MOST_NOTED_EVENTS = 300


class MustFold(Exception):
    """Only folding can tell the records, as after a `refresh` or a swap of keys."""


class MatchingKeys(NamedTuple):
    """The keys that an event has given the values, each with its fields as one would type them."""

    keys: dict[Key, tuple[FieldValue, ...]]
    #: If the values are a key: the position after its latest event.
    end_of_key: int | None = None
    #: If it has read all of the backlog for a field that is no key: the position where that ended.
    #: Up to there, no event clears the file or leaves that field unchanged.
    checked_until: int | None = None
    #: The only parts of the journal in which events have the values, if that is known.
    events_within: list[Stretch] | None = None


class Backlog:
    """One file's events from `position`, which is how far the records are folded, to the end.

    `check` is called often, and may raise to end a search.
    """

    def __init__(
        self, journal: Journal, names: SearchNames, file: str, check: Callable[[], object]
    ) -> None:
        self._journal = journal
        self._names = names
        self._file = file
        self._check = check
        self._schemas = SchemaHistory(journal)
        with (
            contextlib.closing(RecordStore(journal.folder)) as store,
            store.transaction("DEFERRED"),
        ):
            self.position = store.state().position

    def is_worth_searching(self) -> bool:
        """Tells whether it is large and has no gap, and its file is one table."""
        journal = self._journal
        size = journal.value("SELECT total(size) FROM blocks WHERE next > ?", self.position)
        has_gaps = self.position < journal.oldest or journal.value("SELECT 1 FROM breaks LIMIT 1")
        return size >= LARGE_BYTES and not has_gaps and self._names.is_one_table(self._file)

    def matches(self, values: Sequence[WantedValue]) -> MatchingKeys:
        """Returns the keys that have had some values. Raises `MustFold`."""
        keys: dict[Key, tuple[FieldValue, ...]] = {}
        end = self._journal.head
        numbers: list[int] = []
        is_by_other_field = self._is_no_key(values)
        members = Members.COMMAND_OR_UNCHANGED if is_by_other_field else Members.COMMAND
        line_sieve = sieve.for_value(values[0]).also_passing(members)
        for candidate in self._records(line_sieve, before=end):
            line = candidate.line
            if is_by_other_field and _leaves_unchanged(line, values):
                raise MustFold  # its record may have the values, although no event has them all
            schema = self._schemas.schema_of(candidate)
            if not has_values(line, schema, values):
                continue
            if len(numbers) <= _MOST_NOTED_EVENTS:
                numbers.append(candidate.number)
            is_key = are_key(values, line.key or schema.key)
            after = replace(line, before=raw(None))
            if has_values(after, schema, values):
                record = line.data
            elif is_key:
                record = line.before
            else:
                continue  # an earlier event has given it these values, or it was folded with them
            key = self._key_in(candidate, record)
            if key is None or len(keys) > MOST_KEYS:
                raise MustFold
            keys[key] = key_of(replace(line, data=record), schema)
            if is_key:
                end_of_key = candidate.number + 1
                return MatchingKeys(keys, end_of_key, events_within=[Stretch(0, end_of_key)])
        checked_until = end if is_by_other_field else None
        return MatchingKeys(keys, None, checked_until, self._stretches_around(numbers, end))

    def _is_no_key(self, values: Sequence[WantedValue]) -> bool:
        keys = [create.key for _, create in self._creates()]
        return bool(keys) and all(key and not are_key(values, key) for key in keys)

    def _stretches_around(self, newest_first: list[int], end: int) -> list[Stretch] | None:
        """Returns what lies before the backlog, these events of it, and what has come since."""
        if len(newest_first) > _MOST_NOTED_EVENTS:
            return None
        numbers = [number for number in reversed(newest_first) if self.position <= number < end]
        events = [Stretch(number, number + 1) for number in numbers]
        return [Stretch(0, self.position), *events, Stretch(end, BEYOND_END)]

    def latest_records(
        self, matches: MatchingKeys, values: Sequence[WantedValue]
    ) -> dict[Key, FoundRecord | None]:
        """Returns, for each key that has events, its record if that has the values.

        Raises `MustFold`.
        """
        if len(matches.keys) > MOST_KEYS or not all(matches.keys.values()):
            raise MustFold
        latest: dict[Key, FoundRecord | None] = {}
        #: The events that have taken a key's record away, until those before them confirm that.
        leaving: dict[Key, Candidate] = {}
        for key, candidate in self._events_of(matches, values):
            if key in leaving:
                if self._confirms(candidate, leaving[key], key):
                    del leaving[key]
            elif key in latest:
                continue
            elif self._gives(candidate, key):
                latest[key] = self._found(candidate, values)
            else:
                latest[key] = None
                leaving[key] = candidate
            needs_all_events = not (matches.end_of_key or matches.checked_until)
            if len(latest) == len(matches.keys) and not leaving and not needs_all_events:
                break
        if any(_may_be_half_a_move(candidate.line) for candidate in leaving.values()):
            raise MustFold
        return latest

    def has_initial_state(self) -> bool:
        """Tells whether the file has had a `populate`."""
        line_sieve = sieve.for_operations(["populate"]).also_passing(Members.COMMAND)
        populates = self._records(line_sieve, newest_first=False)
        return any(candidate.line.op == "populate" for candidate in populates)

    def refuse_new_shape(self) -> None:
        """Raises `MustFold` if a `create` has given the file another key or other fields."""
        shapes = set()
        is_in_backlog = False
        for number, create in self._creates():
            shapes.add((create.key, bytes(create.fields)))
            is_in_backlog |= number >= self.position
        if is_in_backlog and len(shapes) > 1:
            raise MustFold

    def _creates(self) -> Iterator[tuple[int, Line]]:
        """Yields the file's `create`s with their numbers."""
        for number, file, text in self._journal.execute("SELECT number, file, line FROM creates"):
            if names_file(self._file, file.partition("\t")[0], None):
                yield number, decode_line(text)

    def _records(
        self, line_sieve: Sieve, *, newest_first: bool = True, before: int = BEYOND_END
    ) -> Iterator[Candidate]:
        """Yields the file's records that pass a sieve. Raises `MustFold` if a `refresh` does."""
        for piece in scanning.pieces(
            self._journal, newest_first=newest_first, start=self.position, before=before
        ):
            self._check()
            for candidate in piece.candidates(line_sieve, newest_first=newest_first):
                line = candidate.line
                is_of_file = self._names.is_of_file(self._file, line, candidate.source_id)
                if is_clearing(line) and (is_of_file or not line.file):
                    raise MustFold
                if is_of_file and line.op in RECORD_OPERATIONS:
                    yield candidate
        if self.position < self._journal.oldest:
            raise MustFold  # some were trimmed meanwhile

    def _events_of(
        self, matches: MatchingKeys, values: Sequence[WantedValue]
    ) -> Iterator[tuple[Key, Candidate]]:
        """Yields the events of some keys, newest first."""
        key_sieve = _sieve_for(matches.keys)
        end = matches.end_of_key or matches.checked_until
        if matches.checked_until and not matches.keys:
            return
        if not end:
            key_sieve = key_sieve.also_passing(Members.COMMAND_OR_UNCHANGED)
        elif not matches.checked_until:
            key_sieve = key_sieve.also_passing(Members.COMMAND)
        for candidate in self._records(key_sieve, before=end or BEYOND_END):
            line = candidate.line
            if not end and _leaves_unchanged(line, values):
                raise MustFold  # its record may have the values, although no event has them all
            keys = {self._key_in(candidate, record) for record in (line.data, line.before)}
            for key in keys:
                if key is not None and key in matches.keys:
                    yield key, candidate

    def _key_in(self, candidate: Candidate, record: Raw) -> Key | None:
        if not record:
            return None
        schema = self._schemas.schema_of(candidate)
        return key_reader(candidate.line.key or schema.key, schema.fields)(record)

    def _gives(self, candidate: Candidate, key: Key) -> bool:
        """Tells whether an event of a key gives that a record. Else it takes one away."""
        line = candidate.line
        own_key = self._key_in(candidate, line.data)
        if line.op == "delete" and own_key in (key, None):
            return False
        if own_key is None or (own_key != key and line.op != "update"):
            raise MustFold
        return own_key == key

    def _confirms(self, earlier: Candidate, leaving: Candidate, key: Key) -> bool:
        """Tells whether an earlier event shows that no second record has shared a key.

        Such a one would stay when the other leaves. Raises `MustFold` if there may have been one.
        """
        line = earlier.line
        former_key = self._key_in(earlier, line.before)
        has_moved_in = former_key not in (key, None)
        if _feed_of(earlier) != _feed_of(leaving):
            return False
        if _may_be_half_a_move(leaving.line):
            if line.op in ("insert", "delete") or not self._gives(earlier, key):
                raise MustFold
            return True
        if line.tx is None or line.tx != leaving.line.tx:
            return True
        if has_moved_in:
            raise MustFold
        return False

    def _found(self, latest: Candidate, values: Sequence[WantedValue]) -> FoundRecord | None:
        if latest.line.unchanged:
            raise MustFold
        record = replace(latest.line, op="populate", tx=None, before=raw(None))
        schema = self._schemas.schema_of(latest)
        if not has_values(record, schema, values):
            return None
        return FoundRecord(
            source=self._names.source_name(latest.source_id),
            file=self._names.file_text(record, latest.source_id),
            key=key_of(record, schema),
            text=encode_json(record),
        )


def _sieve_for(keys: Mapping[Key, Sequence[FieldValue]]) -> Sieve:
    """Returns a sieve for the first field of some keys."""
    first_fields = [WantedValue(fields[0]) for fields in keys.values()]
    if not first_fields:
        return Sieve(None, "")
    if len({each.name for each in first_fields}) > 1:
        raise MustFold
    return sieve.for_value(*first_fields)


def _feed_of(candidate: Candidate) -> tuple[int, str | None]:
    return candidate.source_id, candidate.line.subscription


def _may_be_half_a_move(line: Line) -> bool:
    """Tells whether a line is a delete such as Debezium sends for a change of key."""
    return line.op == "delete" and line.tx is None and line.time is not None


def _leaves_unchanged(line: Line, values: Sequence[WantedValue]) -> bool:
    """Tells whether a line leaves out a field in which one of the values may lie."""
    if not line.unchanged:
        return False
    return not all(value.is_whole_path and _is_told(value, line) for value in values)


def _is_told(value: WantedValue, line: Line) -> bool:
    outermost_field = value.name.partition(".")[0]
    return outermost_field not in map(str.casefold, line.unchanged)
