"""Decides whether a running target is given a line, and under which origin, or must stop."""

from __future__ import annotations

import contextlib
import copy
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import chain, repeat
from operator import attrgetter
from typing import TYPE_CHECKING, Final, NamedTuple

from msgspec.structs import replace

from admin_gui.adapter.journal import known_names
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.shaping.dropped_fields import DroppedFields
from admin_gui.adapter.workers.choices import Choices
from admin_gui.adapter.workers.same_origins import SameOrigins
from admin_gui.adapter.workers.selection import ANY_RECIPIENT, Recipient, Selection
from admin_gui.adapter.workers.target_origins import TargetOrigins
from admin_gui.model.known_names import KnownFile
from admin_gui.sdk.event_format import FileSchemas, Line, decode_line, decode_lines, origin_of
from admin_gui.sdk.events import Command, Event
from admin_gui.sdk.origins import may_be_same, numbered_origin

if TYPE_CHECKING:
    from admin_gui.adapter.shaping.file_shape import FileShape

#: Before a name counts as unknown, sources that are still reading get so long to come upon it.
SEARCH_SECONDS = 30.0
#: Lines that agree in this get the same `Verdict`.
_KIND_OF_LINE = attrgetter("op", "file", "subscription", "origin", "dbid", "fnr")
#: More at once would be no faster, and would not fit the processor's cache.
SHAPED_AT_ONCE = 250


class _NotShaped(Enum):
    NOT_SHAPED = auto()


#: Stands for a line that was not shaped ahead, so that `Admission.given` must be asked.
NOT_SHAPED: Final = _NotShaped.NOT_SHAPED
#: What `Admission.given` would return for a record's line, or `NOT_SHAPED`.
ShapedAhead = Event | None | _NotShaped


class GivenKeyLine(Line):
    """A delete whose key has the names and values that the target has, as Verify Data found it."""


class Verdict(NamedTuple):
    """Whether and how a target gets the lines of one operation, file, subscription and origin."""

    is_wanted: bool
    origin: str | None
    #: What filters it and changes its fields, if anything does.
    shape: FileShape | None = None
    #: See `Selection.listed_name`. Empty for a line that is not wanted.
    listed_name: str = ""


@dataclass
class SourceState:
    """What a target's worker keeps for each of its sources."""

    id: int
    files: FileSchemas
    #: The verdict on each kind of line so far.
    verdicts: dict[object, Verdict] = field(default_factory=dict)
    #: None if the target has no field to leave out.
    dropped_fields: DroppedFields | None = None
    #: The source's files, as of the verdicts. Empty if the target hides no field.
    known_files: Mapping[str, KnownFile] = field(default_factory=dict)

    def declare(self, create: Line) -> None:
        """Takes in a `create`. If it has dropped a field, lines are judged anew."""
        self.files.declare(create)
        if self.dropped_fields:
            self.dropped_fields.follow(create)
            if self.dropped_fields.of(create):
                self.verdicts.clear()


class Admission:
    """Judges one target's lines. `still_working` is called during a search of the journal.

    One that `only_looks` is for others than the target's worker: it stores nothing, and never
    stops over a setting.
    """

    def __init__(
        self,
        journal: Journal,
        target: Member,
        choices: Choices,
        still_working: Callable[[], object] = lambda: None,
        *,
        only_looks: bool = False,
        recipient: Recipient = ANY_RECIPIENT,
    ) -> None:
        self._recipient = recipient
        self._only_looks = only_looks
        self._journal = journal
        self._target = target
        self._choices = choices
        self._still_working = still_working
        self._same = SameOrigins(choices.same_origins)
        self._origins = TargetOrigins(journal, target, self._same)
        self._states: dict[int, SourceState] = {}
        #: What the journal has been searched for, in this run or an earlier one.
        self._found = known_names.read(journal.folder, [target.name])
        self._are_fields_known = False
        self._select()
        self._hides_fields = self.selection.hides_fields

    def apart(self) -> Admission:
        """Returns a copy with schemas of its own, for lines outside the journal's order."""
        other = copy.copy(self)
        other._states = {}
        return other

    def state_of(self, source_id: int, position: int) -> SourceState:
        """Returns a source's state, which begins with the `create`s before a position."""
        if source_id not in self._states:
            source = self._journal.source_with_id(source_id)
            new_state = SourceState(source_id, FileSchemas(source.name, source.key))
            if self._choices.omit:
                new_state.dropped_fields = DroppedFields()
            for text in self._journal.creates(source, position):
                new_state.declare(decode_line(text))
            # The source may have been added since the start, which changes the others' origins.
            for state in self._states.values():
                state.verdicts.clear()
            self._states[source_id] = new_state
            self._select()
        return self._states[source_id]

    def given(self, line: Line, source: SourceState) -> Event | Command | None:
        """Returns a line as the target gets it, or None if it is left out.

        A `create` must have been declared to `source`. Raises `SettingNeeded` at a stop.
        """
        verdict = source.verdicts.get(_KIND_OF_LINE(line)) or self.verdict_on(line, source)
        is_wanted, origin, shape, _ = verdict
        if not is_wanted:
            return None
        if line.op == "command":
            return self.selection.shaped(source.files.command(line, origin))
        event = source.files.event(line, origin)
        if shape is None:
            return event
        if type(line) is GivenKeyLine:
            return shape.relabelled(event)
        return shape.shaped(event)

    def shaped_ahead(self, lines: Sequence[Line], source: SourceState) -> Iterator[ShapedAhead]:
        """Yields for each line what `given` would return, or `NOT_SHAPED`.

        Many records are shaped faster than each alone. A line must have been given, and a `create`
        declared, before the next result is taken.
        """
        if not self.selection.shapes_records:
            return repeat(NOT_SHAPED, len(lines))
        starts = range(0, len(lines), SHAPED_AT_ONCE)
        runs = (lines[start : start + SHAPED_AT_ONCE] for start in starts)
        return chain.from_iterable(_shaped_at_once(run, source) for run in runs)

    def look_for_new_fields(self, source: SourceState) -> None:
        """Has lines judged anew if the source has had new names. Call it for each block."""
        if not self._hides_fields:
            return
        files = self._files_of(source)
        if files is not source.known_files:
            source.known_files = files
            source.verdicts.clear()

    def verdict_on(self, line: Line, source: SourceState) -> Verdict:
        """Returns the verdict on a line, and remembers it for others of the same kind."""
        kind = _KIND_OF_LINE(line)
        if kind not in source.verdicts:
            source.verdicts[kind] = self.judge(line, source)
        return source.verdicts[kind]

    def judge(self, line: Line, source: SourceState) -> Verdict:
        """Returns whether and how the target gets a line. Raises `SettingNeeded` at a stop."""
        if not self._only_looks:
            self._refuse_unclear_list(line)
        true_origin = self._same.representative(origin_of(line) or self._first_origin(line, source))
        origin = true_origin
        if origin is None and line.file and len(self._source_names) > 1:
            origin = source.files.source
        if not self.selection.wants(line, origin):
            return Verdict(False, origin)
        if not self._only_looks:
            self._admit(line, origin, true_origin)
        file = line.file or ""
        if source.dropped_fields and not self._only_looks:
            self.selection.refuse_dropped_fields(file, origin, source.dropped_fields.of(line))
        if self._hides_fields and not self._only_looks:
            known_file = self._files_of(source).get(file, KnownFile())
            self.selection.refuse_renamed_fields(file, origin, known_file.arrivals)
        shape = self.selection.shape_of(file, origin)
        return Verdict(True, origin, shape, self.selection.listed_name(file, origin))

    def _admit(self, line: Line, origin: str | None, true_origin: str | None) -> None:
        """Raises `SettingNeeded` if a line that is wanted could leak, or overwrite others."""
        if not self._are_fields_known:
            self._search(lambda: self.selection.unknown_fields())
            self.selection.refuse_unknown_fields()
            self._are_fields_known = True
        if line.file and self._choices.mappings:
            if line.file not in self._known_files:
                self._select()
            self.selection.refuse_collision(line.file, origin)
        if line.file and true_origin:
            self._origins.admit(line.file, true_origin, self.selection)

    def for_each_file_name(self, command: Line, source: SourceState) -> list[Line]:
        """Returns a command that names its file by number alone, once for each known name."""
        number = numbered_origin(command.dbid, command.fnr)
        if number is None or command.fnr is None:
            return []
        numbers = self._same.all_names(number)
        commands = []
        for name, file in self._files_of(source).items():
            subscriptions = (None, *file.subscriptions)
            if file.subscriptions and command.subscription not in subscriptions:
                continue
            origins = [origin for origin in file.origins if not origin.endswith("/")]
            if any(may_be_same(origin, each) for origin in origins for each in numbers):
                commands.append(replace(command, file=name))
        return commands

    def _select(self) -> None:
        """Reads the settings anew, with all the names that are known by now."""
        sources = self._journal.sources_of(self._target)
        self._source_names = [source.name for source in sources if source.name]
        known = known_names.read(self._journal.folder, self._source_names)
        known.merge(self._found)
        self.selection = Selection(self._choices, known, self._source_names, self._recipient)
        self._known_files = known.files.keys()

    def _refuse_unclear_list(self, line: Line) -> None:
        if not self.selection.doubt_about(line):
            return
        # Any block may hold the name that makes the list clear, and every block holds "".
        self._search(lambda: [""] if self.selection.doubt_about(line) else [])
        doubt = self.selection.doubt_about(line)
        if doubt:
            raise doubt

    def _files_of(self, source: SourceState) -> dict[str, KnownFile]:
        # Looked up anew, since the source may have been renamed or removed while the target runs.
        owner = known_names.owner_name(self._journal.source_with_id(source.id))
        return known_names.of_one(self._journal.folder, owner).files

    def _first_origin(self, line: Line, source: SourceState) -> str | None:
        """Returns the origin for a line that names none: the first that its file has had."""
        file = self._files_of(source).get(line.file or "")
        return file.origins[0] if file and file.origins else None

    def _search(self, missing_names: Callable[[], list[str]]) -> None:
        """Learns from every record that may hold a missing name, until the sources rest."""
        if not missing_names():
            return
        self._select()
        for data in self._blocks():
            names = missing_names()
            if not names:
                break
            if data is None:
                self._select()
            elif _may_hold(data, names):
                self._learn_from(data)

    def _learn_from(self, data: bytes) -> None:
        were_new = [self._found.learn(line) for line in decode_lines(data)]
        if any(were_new):
            known_names.write(self._journal.folder, self._target.name, self._found)
            self._select()

    def _blocks(self) -> Iterator[bytes | None]:
        """Yields each block of its sources until they rest, and None whenever it has caught up."""
        deadline = time.monotonic() + SEARCH_SECONDS
        block_id = 0
        while True:
            is_last_look = time.monotonic() > deadline or not self._is_any_source_reading()
            for block in self._journal.blocks(self._target.source, block_id):
                block_id = block.id
                self._still_working()
                yield block.data
            yield None
            if is_last_look:
                return
            self._still_working()
            time.sleep(0.05)

    def _is_any_source_reading(self) -> bool:
        return any(
            source.is_present and self._journal.counter(source, Slot.IS_READING)
            for source in self._journal.sources_of(self._target)
        )


def _shaped_at_once(lines: Sequence[Line], source: SourceState) -> list[ShapedAhead]:
    """Shapes the records of those lines whose verdict is known, up to the first `create`."""
    groups: dict[tuple[FileShape, object], dict[int, Event]] = defaultdict(dict)
    for place, line in enumerate(lines):
        if line.op == "create":
            break
        verdict = source.verdicts.get(_KIND_OF_LINE(line))
        # What a line leaves unchanged may yet be filled in.
        if verdict and verdict.shape and line.op != "command" and not line.unchanged:
            event = source.files.event(line, verdict.origin)
            groups[verdict.shape, event._schema][place] = event
    shaped: list[ShapedAhead] = [NOT_SHAPED] * len(lines)
    for (shape, _), events in groups.items():
        # `given` raises any error again, once it is the turn of the line that is to blame.
        with contextlib.suppress(Exception):
            results = shape.shaped_at_once([*events.values()])
            for place, result in zip(events, results, strict=True):
                shaped[place] = result
    return shaped


def _may_hold(data: bytes, names: list[str]) -> bool:
    """Tells, without decoding a block, whether one of the names may occur in it."""
    last_steps = [
        word.rpartition(".")[2].rpartition(":")[2]
        for name in names
        for word in name.lower().split()
    ]
    if not last_steps:
        return True
    text = data.lower()
    # Only a name in ASCII is sure to be written as it is.
    return any(not step.isascii() or step.encode() in text for step in last_steps)
