"""Runs a target in the caller's process, as the adapter would in its own. Import it from `admin_gui.sdk.testing`."""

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
from admin_gui.sdk.parameters import Table


class Harness:
    """`with Harness(cls, parameters, folder) as harness` starts a target, and closes it at the end.

    `parameters` and the rows of `properties` may hold typed values, or text as in context.xml. `folder` stands for the
    environment's. Each `with` makes a new instance, as a restart of the adapter does, and the positions go on.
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
        self.target_class, self.folder, self.name = target_class, Path(folder), name
        self.checking, self.trying = checking, trying
        self._given, self._rows = parameters, list(properties)
        #: The instance, while it is started.
        self.target: Any = None
        #: The typed values that `setParameter` got.
        self.parameters: dict[str, Any] = {}
        #: What `stored_position` returned at the start.
        self.stored_position: str | None = None
        #: What `flush` got last.
        self.position: str | None = None
        self._owner, self._count = "0123456789abcdef0123456789abcdef:1", 0

    def __enter__(self) -> Self:
        self.target = self.target_class()
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        target, self.target = self.target, None
        target.close()

    def _start(self) -> None:
        target, title = self.target, self.target_class.__name__
        layout = verified(target.getMetadata(), f"{title}.getMetadata")
        known = {each.key: each for each in flatten(layout)}
        for key in self._given.keys() - known.keys():
            raise InvalidValue(
                f'{title} has no parameter "{key}". It has: {", ".join(known) or "none"}.'
            )
        stored = {
            key: known[key].store(value) for key, value in self._given.items() if value is not None
        }
        self.parameters = typed_values(layout, stored, self.folder)
        target.name, target.parameters, target.environment_folder = (
            self.name,
            self.parameters,
            self.folder,
        )
        target.checking, target.trying = self.checking, self.trying
        target.properties_path = self.folder / f"{self.name}.Test.properties"
        target.property_rows = Table("properties", None, []).store(self._rows)
        if not hasattr(target, "log"):
            target.log = logging.getLogger(f"target_adapter.{title}")
        target.setParameter(self.name, self.parameters)
        if self.checking:
            for step in map(Step._make, getattr(target, "verify", tuple)() or ()):
                if not step.is_okay:
                    raise AdminError(f"{step.name}: {step.explanation}")
        if not (okay := target.isServiceOkay()):
            raise AdminError(f"isServiceOkay returned {okay!r}.")
        if not self.checking:
            introduction = feeding.Introduction(position_owner=self._owner)
            self._feeder = feeding.Feeder(target, introduction, clock=feeding.standing_clock)
            self.stored_position = self._feeder.stored_position()
            is_new = not self._count and not self.stored_position
            self._feeder.begin(starts_from_beginning=is_new and not self.trying)

    def feed(self, events: str | bytes | Iterable[Any], *, flush: bool = True) -> None:
        """Hands over JSON Lines, dicts or events. With `flush`, all is durable at the end."""
        items = map(_from_source, read_events(events))
        feeding.feed(self._feeder, items, self._next_position if flush else None, self._count_call)

    def _count_call(self, call: feeding.MethodCall) -> None:
        if call.method not in ("commit", "flush"):
            self._count += 1

    def _next_position(self) -> str:
        self.position = f"{self._owner}:{self._count}"
        if self.trying:
            self.position = self.stored_position or ""
        return self.position


def _from_source(item: Event | Command | Commit) -> Event | Command | Commit:
    if isinstance(item, Command):
        return item._replace(source="Employees")
    if isinstance(item, Event):
        item.source = "Employees"
    return item
