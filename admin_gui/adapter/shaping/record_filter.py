"""Decides what a change becomes for a target that holds only the records that match a condition."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence

from admin_gui.adapter.shaping.errors import setting_needed
from admin_gui.adapter.shaping.record_mapper import Record
from admin_gui.model.shaping.condition import Condition
from admin_gui.model.standard_settings import FILTER
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.events import Event


class RecordFilter:
    """Filters one file. `given_paths` tells under which names the target gets a field."""

    def __init__(
        self,
        condition: Condition,
        given_paths: Callable[[str], list[str]],
        *,
        mirrors: bool,
        refused: Collection[str],
    ) -> None:
        self._matches = condition.matches
        self._given_paths = given_paths
        self._mirrors = mirrors
        self._refused = refused
        self._needed = _first_steps(condition.fields)

    def passes(self, event: Event) -> bool:
        """Tells whether the target gets an event, and makes it the change that the target sees.

        The event's records must have been decoded.
        """
        try:
            if event.operation == "delete":
                return self._passes_delete(event)
            if event.unchanged:
                self._refuse_unchanged(event, self._needed_of(event.unchanged))
            is_match = self._matches(event._data)
            if event.operation == "update":
                return self._passes_update(event, is_match)
        except InvalidValue as error:
            raise setting_needed(FILTER, f"In {event.file_name}: {error}") from None
        if is_match or event.operation == "insert":
            return is_match
        # An initial state may come again, and then a mirror may hold an earlier state that matched.
        return self._mirrors and self._as_delete(event, event._data)

    def _passes_delete(self, event: Event) -> bool:
        did_match = self._did_match((event._before or {}) | event._data, event.key)
        if did_match is None:
            return self._as_delete(event, (event._before or {}) | event._data)
        return did_match

    def _passes_update(self, event: Event, is_match: bool) -> bool:
        before = event._before or {}
        did_match = self._did_match(before, event.key)
        if did_match and is_match:
            return True
        if not is_match:
            may_hold_it = did_match or (did_match is None and self._mirrors)
            return may_hold_it and self._as_delete(event, event._data | before)
        if did_match is False or self._mirrors:
            self._refuse_unchanged(event, list(filter(self._given_paths, event.unchanged)))
        if did_match is None:
            # The earlier state may be one that the target is not to see.
            event._before = _key_alone(before, event.key) or None
            return True
        event.operation = "insert"
        event._before = None
        return "insert" not in self._refused

    def _did_match(self, earlier: Record, key: Sequence[str]) -> bool | None:
        """Tells whether the earlier state of a record matched. None if the event does not tell."""
        if not earlier:
            return None
        # Beside a key, some sources send each other field as null, zero or the empty text.
        has_values = any(value for name, value in earlier.items() if name not in key)
        if not has_values and not self._needed <= _first_steps(key):
            return None
        if self._matches(earlier):
            return True
        if self._needed <= _first_steps(earlier):
            return False
        return None

    def _as_delete(self, event: Event, record: Record) -> bool:
        event.operation = "delete"
        event._data = _key_alone(record, event.key)
        event._before = None
        event.unchanged = ()
        return "delete" not in self._refused

    def _needed_of(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if _first_steps([name]) <= self._needed]

    def _refuse_unchanged(self, event: Event, names: list[str]) -> None:
        if names:
            raise setting_needed(
                FILTER,
                f"It needs {', '.join(names)} of a record of {event.file_name}, which the source "
                "has left out as unchanged, and the kept records do not have. "
                "Have the source send whole records, or an initial state.",
            )


def _first_steps(paths: Iterable[str]) -> set[str]:
    return {path.partition(".")[0].casefold() for path in paths}


def _key_alone(record: Record, key: Sequence[str]) -> Record:
    return {name: record[name] for name in key if name in record}
