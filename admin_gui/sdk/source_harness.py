"""Runs a source in the caller's process, and plays the journal's part.

Import it from `admin_gui.sdk.testing`.
"""

from __future__ import annotations

import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from admin_gui.sdk.errors import AdminError, InvalidValue
from admin_gui.sdk.event_format import FileSchemas
from admin_gui.sdk.events import Command, Commit, Event
from admin_gui.sdk.harness import require_service, require_steps, stored_values
from admin_gui.sdk.intake import Intake, Unreadable, as_message
from admin_gui.sdk.metadata import typed_values, verified
from admin_gui.sdk.reader import Messages, ReadContext, Resume
from admin_gui.sdk.rules import require_rules

_LONGEST_WAIT_SECONDS = 0.05


class _HarnessContext(ReadContext):
    has_rested = False

    def wait(self, seconds: float) -> None:
        """Notes that the source has read all that there is."""
        self.has_rested = True
        time.sleep(min(seconds, _LONGEST_WAIT_SECONDS))


class SourceHarness:
    """Opens a source at `with SourceHarness(cls, parameters, folder)`, and closes it at the end.

    Each `with` makes a new instance, as a restart of the adapter does. That goes on from what
    is stored, so leaving after `read(count)` is a crash before the journal had those events.
    """

    def __init__(
        self,
        source_class: type,
        parameters: Mapping[str, Any],
        folder: Path,
        *,
        name: str = "Test",
        checking: bool = False,
    ) -> None:
        self.source_class = source_class
        self.folder = Path(folder)
        self.name = name
        self.checking = checking
        #: The seconds after which `read` gives up.
        self.time_limit = 60.0
        #: The instance, while it is open.
        self.source: Any = None
        #: The typed values that `setParameter` got.
        self.parameters: dict[str, Any] = {}
        #: What the journal holds, and the next `open` gets.
        self.offset: Any = None
        self.notes: dict[str, Any] = {}
        #: The operator's answer to `PositionNeeded`, for the next `open`.
        self.resume: Resume | None = None
        self._given_values = parameters
        self._stored_creates: list[bytes] = []

    def __enter__(self) -> Self:
        self.source = self.source_class()
        try:
            self._set_parameters()
            self._open()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        source = self.source
        self.source = None
        source.close()

    def read(self, count: int | None = None) -> list[Event | Command | Commit]:
        """Reads until the source ends or waits, and stores as it goes, as the adapter does.

        With `count` it stores nothing, and reads until the source has given at least so many.
        """
        items: list[Event | Command | Commit] = []
        deadline = time.monotonic() + self.time_limit
        while not self.source.eof() and (count is None or len(items) < count):
            if time.monotonic() > deadline:
                raise AdminError(
                    f"After {self.time_limit:g} seconds it has given {len(items)} events. "
                    "With nothing to read, a source must end or call context.wait."
                )
            self._context.has_rested = False
            new_items = self._read_once()
            items += new_items
            if count is not None:
                continue
            if new_items or _through_json(self._context.offset) != self.offset:
                self.store()
            if self._context.has_rested and not new_items:
                break
        return items

    def store(self, *, acknowledge: bool = True) -> None:
        """Keeps the offset and the notes of what has been read, and tells the source so."""
        self.offset = _through_json(self._context.offset)
        self.notes = _through_json(self._context.notes)
        self.resume = None
        self._stored_creates = list(self._creates)
        if acknowledge and not self.checking:
            self.source.acknowledge(self._context.offset)

    def _set_parameters(self) -> None:
        source = self.source
        layout = verified(source.getMetadata(), f"{self.source_class.__name__}.getMetadata")
        stored = stored_values(self.source_class, layout, self._given_values)
        self.parameters = typed_values(layout, stored, self.folder)
        source.name = self.name
        source.parameters = self.parameters
        source.stored_parameters = stored
        source.environment_folder = self.folder
        source.checking = self.checking
        require_rules(source, layout, self.parameters)
        source.setParameter(self.name, self.parameters)

    def _open(self) -> None:
        self._context = _HarnessContext(_through_json(self.offset), _through_json(self.notes))
        self._context.resume = self.resume
        self._intake = Intake(FileSchemas())
        self._schemas = FileSchemas(self.name, self.parameters.get("key") or "")
        self._creates: list[bytes] = []
        self._intake.take(self._stored_creates)
        self._taken_items()
        if self.checking:
            require_steps(self.source)
        self.source.open(self._context)
        self._raise_error()
        require_service(self.source)

    def _read_once(self) -> list[Event | Command | Commit]:
        item = self.source.read(self._context)
        if isinstance(item, Messages):
            try:
                self._intake.take(item.bodies, item.key_of)
            except Unreadable as error:
                raise InvalidValue(f"{item.place_of(error.index)}: {error}") from None
            self._context.offset = item.offset_after(len(item.bodies))
        elif item is not None:
            self._intake.take([as_message(item)])
        self._raise_error()
        return self._taken_items()

    def _taken_items(self) -> list[Event | Command | Commit]:
        intake = self._intake
        for text, line in zip(intake.lines, intake.decoded, strict=True):
            if line.op == "create":
                self._creates.append(text)
        items = [self._schemas.item(line) for line in intake.decoded]
        intake.lines = []
        intake.decoded = []
        return items

    def _raise_error(self) -> None:
        if self._context.error is not None:
            raise AdminError(self._context.error)


def _through_json(value: Any) -> Any:
    """Returns a value as the journal would give it back: a tuple as a list, for instance."""
    try:
        return json.loads(json.dumps(value))
    except (TypeError, ValueError) as error:
        raise AdminError(f"JSON cannot hold the offset or a note: {error}.") from None
