"""Runs a target in the caller's process, as the adapter would in its own.

Import it from `admin_gui.sdk.testing`.
"""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from admin_gui.sdk import feeding
from admin_gui.sdk.component import Step
from admin_gui.sdk.errors import AdminError, InvalidValue
from admin_gui.sdk.events import Command, Commit, Event
from admin_gui.sdk.intake import read_events
from admin_gui.sdk.metadata import flatten, typed_values, verified
from admin_gui.sdk.parameters import Layout, Stored, Table
from admin_gui.sdk.record_comparison import mismatches
from admin_gui.sdk.rules import require_rules

_SOURCE_NAME = "Employees"


class Harness:
    """Starts a target at `with Harness(cls, parameters, folder)`, and closes it at the end.

    `parameters` and the rows of `properties` may hold typed values, or text as in context.xml.
    `folder` stands for the environment's. Each `with` makes a new instance, as a restart of the
    adapter does, and the positions go on.
    """

    def __init__(
        self,
        target_class: type,
        parameters: Mapping[str, Any],
        folder: Path,
        *,
        properties: Iterable[Mapping[str, Any]] = (),
        name: str = "Test",
        checking: bool = False,
        trying: bool = False,
    ) -> None:
        self.target_class = target_class
        self.folder = Path(folder)
        self.name = name
        self.checking = checking
        self.trying = trying
        #: What the positions begin with. Set it before `with`, where two targets share a place.
        self.position_owner = "0123456789abcdef0123456789abcdef:1"
        self._given_values = parameters
        self._property_rows = list(properties)
        #: The instance, while it is started.
        self.target: Any = None
        #: The typed values that `setParameter` got.
        self.parameters: dict[str, Any] = {}
        #: What `stored_position` returned at the start.
        self.stored_position: str | None = None
        #: What `flush` got last.
        self.position: str | None = None
        self._event_count = 0
        self._feeder: feeding.Feeder | None = None

    def __enter__(self) -> Self:
        self.target = self.target_class()
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        target = self.target
        self.target = None
        self._feeder = None
        target.close()

    def _start(self) -> None:
        layout = verified(self.target.getMetadata(), f"{self.target_class.__name__}.getMetadata")
        stored = stored_values(self.target_class, layout, self._given_values)
        self.parameters = typed_values(layout, stored, self.folder)
        self._set_attributes()
        require_rules(self.target, layout, self.parameters)
        self.target.setParameter(self.name, self.parameters)
        if self.checking:
            require_steps(self.target)
        require_service(self.target)
        if not self.checking:
            self._begin_feeding()

    def _set_attributes(self) -> None:
        target = self.target
        target.name = self.name
        target.parameters = self.parameters
        target.environment_folder = self.folder
        target.checking = self.checking
        target.trying = self.trying
        target.properties_path = self.folder / f"{self.name}.Test.properties"
        target.property_rows = Table("properties", None, []).store(self._property_rows)
        if not hasattr(target, "log"):
            target.log = logging.getLogger(f"target_adapter.{self.target_class.__name__}")

    def _begin_feeding(self) -> feeding.Feeder:
        introduction = feeding.Introduction(position_owner=self.position_owner)
        self._feeder = feeding.Feeder(self.target, introduction, clock=feeding.standing_clock)
        self.stored_position = self._feeder.stored_position()
        is_new = not self._event_count and not self.stored_position
        self._feeder.begin(starts_from_beginning=is_new and not self.trying)
        return self._feeder

    def feed(self, events: str | bytes | Iterable[Any], *, flush: bool = True) -> None:
        """Hands over JSON Lines, dicts or events. With `flush`, all is durable at the end."""
        items = map(_from_source, read_events(events))
        # A check has not begun to feed, since the adapter's never does.
        feeder = self._feeder or self._begin_feeding()
        feeding.feed(feeder, items, self._next_position if flush else None, self._count_call)

    def differences(self, events: str | bytes | Iterable[Any]) -> list[str]:
        """Compares what the target's `read_back` gives with one file's `create` and records.

        Returns a phrase for each record or field that Verify Data would report.
        """
        items = map(_from_source, read_events(events))
        description, *records = [item for item in items if isinstance(item, Event)]
        feeding.give(self.target, **feeding.Introduction(self.position_owner)._asdict())
        found = list(self.target.read_back(description))
        as_stored = getattr(self.target, "as_stored", None) or Event.plain_data
        differences = []
        for expected in map(as_stored, records):
            key = _key_of(expected, description)
            same = [each for each in found if not any(mismatches(key, _key_of(each, description)))]
            if not same:
                differences.append(f"{key} is missing")
                continue
            found.remove(same[0])
            for field, wanted, stored in mismatches(expected, same[0]):
                differences.append(f"{key} has {stored!r} for {wanted!r} in {field}")
        return differences + [f"{_key_of(each, description)} is extra" for each in found]

    def _count_call(self, call: feeding.MethodCall) -> None:
        if call.method not in ("commit", "flush"):
            self._event_count += 1

    def _next_position(self) -> str:
        if self.trying:
            self.position = self.stored_position or ""
        else:
            self.position = f"{self.position_owner}:{self._event_count}"
        return self.position


def stored_values(cls: type, layout: Layout, given: Mapping[str, Any]) -> dict[str, Stored]:
    """Returns a test's values as context.xml would hold them. Raises for an unknown key."""
    declared = {parameter.key: parameter for parameter in flatten(layout)}
    stored = {}
    for key, value in given.items():
        if key not in declared:
            keys = ", ".join(declared) or "none"
            raise InvalidValue(f'{cls.__name__} has no parameter "{key}". It has: {keys}.')
        if value is not None:
            stored[key] = declared[key].store(value)
    return stored


def require_steps(component: Any) -> None:
    """Raises `AdminError` for the first step of `verify` that fails."""
    if not hasattr(component, "verify"):
        return
    for step in map(Step._make, component.verify() or ()):
        if not step.is_okay:
            raise AdminError(f"{step.name}: {step.explanation}")


def require_service(component: Any) -> None:
    """Raises unless `isServiceOkay` says yes."""
    answer = component.isServiceOkay()
    if not answer:
        raise AdminError(f"isServiceOkay returned {answer!r}.")


def _key_of(record: Mapping[str, Any], description: Event) -> dict[str, Any]:
    return {name: record.get(name) for name in description.key}


def _from_source(item: Event | Command | Commit) -> Event | Command | Commit:
    if isinstance(item, Command):
        return item._replace(source=_SOURCE_NAME)
    if isinstance(item, Event):
        item.source = _SOURCE_NAME
    return item
