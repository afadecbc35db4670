"""Judges the records of one file that are not as expected, and counts those that are damaged."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Callable, Collection
from typing import IO, Any

from admin_gui.adapter.records.keys import Key
from admin_gui.adapter.verification.expected_file import ExpectedFile
from admin_gui.adapter.verification.in_flight import ChangesInFlight
from admin_gui.adapter.verification.mirror_reading import Discrepancy, MirrorReader, StoredRecord
from admin_gui.model.verification import (
    MAX_EXAMPLES,
    Damage,
    DamagedRecord,
    FieldDifference,
    FileComparison,
)
from admin_gui.sdk.event_format import Line, encode_json, raw
from admin_gui.sdk.record_comparison import Mismatch, value_text

#: An example shows at most so many fields, and so many characters of a value.
MAX_FIELDS = 20
MAX_CHARACTERS = 200
_BEFORE_FIRST_DIFFERENCE = 40
_STEP_OF_PATH = re.compile(r"[.\[]")


class DamageTally:
    """Fills in a `FileComparison`, and lists the key of each damaged record in `keys`."""

    def __init__(
        self,
        file: ExpectedFile,
        reader: MirrorReader,
        in_flight: ChangesInFlight,
        scratch: sqlite3.Connection,
        keys: IO[bytes],
        mask: Callable[[str], str],
        *,
        may_call_extra: bool,
        owns_kept_keys: bool,
    ) -> None:
        self._file = file
        self._reader = reader
        self._in_flight = in_flight
        self._scratch = scratch
        self._keys = keys
        self._mask = mask
        self._may_call_extra = may_call_extra
        self._owns_kept_keys = owns_kept_keys
        self._counts = dict.fromkeys(Damage, 0)
        self._examples: dict[Damage, list[DamagedRecord]] = {kind: [] for kind in Damage}
        self._unknown = 0
        self._keyless = 0
        scratch.execute("CREATE TABLE counted (key PRIMARY KEY) WITHOUT ROWID")

    def comparison(self) -> FileComparison:
        """Returns the counts and the examples so far."""
        examples = self._examples
        return FileComparison(
            self._file.name,
            expected=self._file.count - self._file.filtered_out,
            missing=self._counts[Damage.MISSING],
            extra=self._counts[Damage.EXTRA],
            different=self._counts[Damage.DIFFERENT],
            examples=examples[Damage.DIFFERENT] + examples[Damage.MISSING] + examples[Damage.EXTRA],
            unknown=self._unknown,
            keyless=self._keyless,
        )

    def judge(self, discrepancy: Discrepancy) -> None:
        """Counts a record as damaged, unless changes in flight explain all that was found."""
        key, expected, found = discrepancy
        states = [expected]
        if key is not None:
            for event in self._in_flight.later_states(key):
                states.append(self._reader.as_stored(event) if event else None)
        latest = states[-1]
        if found is None:
            if latest is not None and None not in states:
                self._count(Damage.MISSING, discrepancy, latest, [])
            return
        wrong = self._unexplained(discrepancy, found, states)
        if not wrong and any(state is not None for state in states):
            return
        if latest is not None:
            self._count(Damage.DIFFERENT, discrepancy, latest, wrong)
        elif self._may_call_extra or self._is_outside_filter(key):
            self._count(Damage.EXTRA, discrepancy, found, [])
        else:
            self._unknown += 1

    def _is_outside_filter(self, key: Key | None) -> bool:
        """Tells whether the filter leaves a key out. It is then extra, even if no other can be."""
        return self._owns_kept_keys and key is not None and self._file.is_filtered_out(key)

    def _unexplained(
        self, discrepancy: Discrepancy, found: StoredRecord, states: list[StoredRecord | None]
    ) -> list[Mismatch]:
        """Returns the fields whose value the record had in none of its states.

        Each field is judged by itself, since a record's rows may be read at different moments.
        """
        wrong = self._reader.mismatches(states[-1] or {}, found)
        for state in states[:-1]:
            fields = {mismatch.field for mismatch in self._reader.mismatches(state or {}, found)}
            wrong = [mismatch for mismatch in wrong if mismatch.field in fields]
        if wrong and discrepancy.key is not None and discrepancy.expected is not None:
            never_known = self._file.never_known_fields(discrepancy.key)
            wrong = [mismatch for mismatch in wrong if not _is_within(mismatch.field, never_known)]
        return wrong

    def _count(
        self, kind: Damage, discrepancy: Discrepancy, record: StoredRecord, wrong: list[Mismatch]
    ) -> None:
        if discrepancy.key is not None:
            insert = "INSERT OR IGNORE INTO counted VALUES (?)"
            if not self._scratch.execute(insert, [discrepancy.key]).rowcount:
                return  # the target holds it twice, and it is one record
            line = Line("delete", file=self._file.name, data=raw(self._file.key_values(record)))
            self._keys.write(encode_json(line) + b"\n")
        elif kind is Damage.EXTRA:
            self._keyless += 1
        self._counts[kind] += 1
        if self._counts[kind] <= MAX_EXAMPLES:
            key = {name: self._key_value(record.get(name)) for name in self._file.description.key}
            fields = [self._shown(mismatch) for mismatch in wrong[:MAX_FIELDS]]
            self._examples[kind].append(DamagedRecord(kind, key, fields))

    def _key_value(self, value: Any) -> int | str | None:
        if type(value) is int and value.bit_length() < 64:
            return value
        return _excerpt(self._text(value), 0)

    def _shown(self, mismatch: Mismatch) -> FieldDifference:
        expected = self._text(mismatch.expected)
        found = self._text(mismatch.found)
        # Of two long values, the part is shown in which they begin to differ.
        pairs = enumerate(zip(expected or "", found or "", strict=False))
        shorter = min(len(expected or ""), len(found or ""))
        first = next((index for index, (one, other) in pairs if one != other), shorter)
        start = first - _BEFORE_FIRST_DIFFERENCE if first >= MAX_CHARACTERS else 0
        return FieldDifference(mismatch.field, _excerpt(expected, start), _excerpt(found, start))

    def _text(self, value: Any) -> str | None:
        if value is None:
            return None
        return self._mask(value_text(value)).encode(errors="backslashreplace").decode()


def _excerpt(text: str | None, start: int) -> str | None:
    if text is None:
        return None
    end = start + MAX_CHARACTERS
    before = "…" if start else ""
    after = "…" if len(text) > end else ""
    return f"{before}{text[start:end]}{after}"


def _is_within(path: str, names: Collection[str]) -> bool:
    return path in names or _STEP_OF_PATH.split(path)[0] in names
