"""Decides, for a running target, whether it is given a line and under which origin. Where that is unsafe, it stops."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from admin_gui.adapter.journal import known_names, shared_counters
from admin_gui.adapter.journal.store import Journal, Member
from admin_gui.adapter.workers.selection import Choices, Selection
from admin_gui.adapter.workers.target_origins import SameOrigins, TargetOrigins
from admin_gui.sdk.errors import Permanent
from admin_gui.sdk.event_format import Line, decode_lines, origin_of
from admin_gui.sdk.origins import may_be_same, numbered_origin

#: Before a name counts as unknown, sources that are still reading get so long to come upon it.
SEARCH_SECONDS = 30.0


class Verdict(NamedTuple):
    """It holds for every line with the same operation, file, subscription and origin."""

    is_wanted: bool
    origin: str | None


class Admission:
    """`still_working` is called now and then during a search of the journal."""

    def __init__(
        self,
        journal: Journal,
        target: Member,
        choices: Choices,
        still_working: Callable[[], object],
    ) -> None:
        self._journal = journal
        self._target = target
        self._choices = choices
        self._still_working = still_working
        self._sources = [source.name for source in journal.sources_of(target) if source.name]
        self._same = SameOrigins(choices.same_origins)
        self._origins = TargetOrigins(journal, target, self._same)
        #: What the journal has been searched for, in this run or an earlier one.
        self._found = known_names.read(journal.folder, [target.name])
        self._are_fields_known = False
        self._select()

    def _select(self) -> None:
        known = known_names.read(self._journal.folder, self._sources)
        known.merge(self._found)
        self.selection = Selection(self._choices, known)

    def judge(self, line: Line, source: str) -> Verdict:
        """Raises `Permanent` if the target must not go on."""
        if self.selection.doubt_about(line):
            self._search(lambda selection: [""] if selection.doubt_about(line) else [])
            if doubt := self.selection.doubt_about(line):
                raise Permanent(doubt)
        true_origin = self._same.representative(origin_of(line) or self._first_origin(line, source))
        origin = true_origin
        if origin is None and line.file and len(self._sources) > 1:
            origin = source
        if not self.selection.wants(line, origin):
            return Verdict(False, origin)
        if not self._are_fields_known:
            self._search(Selection.unknown_fields)
            self.selection.refuse_unknown_fields()
            self._are_fields_known = True
        if line.file and true_origin and not self.selection.shares(line.file):
            self._origins.admit(line.file, true_origin, self.selection.wants_file)
        return Verdict(True, origin)

    def _first_origin(self, line: Line, source: str) -> str | None:
        """An event that names no origin joins the one that its file has in the same source."""
        file = known_names.of_one(self._journal.folder, source).files.get(line.file or "")
        return file.origins[0] if file and file.origins else None

    def with_file_names(self, command: Line, source: str) -> list[Line]:
        """Returns a command that names its file by number alone once for each name that the file has."""
        number = numbered_origin(command.dbid, command.fnr)
        if command.file or command.fnr is None:
            return [command]
        known = known_names.of_one(self._journal.folder, source)
        named = []
        for name, file in known.files.items():
            is_subscribed = (
                command.subscription in (None, *file.subscriptions) or not file.subscriptions
            )
            origins = [
                each
                for each in file.origins
                if may_be_same(each, number) and not each.endswith("/")
            ]
            if is_subscribed and origins:
                named.append(replace(command, file=name))
        return named or [command]

    def _search(self, missing: Callable[[Selection], list[str]]) -> None:
        """Learns from every record that may hold a missing name, since sources only sample theirs."""
        if not missing(self.selection):
            return
        self._select()
        for data in self._blocks():
            names = missing(self.selection)
            if not names:
                break
            if data is None:
                self._select()
            elif _may_hold(data, names) and sum(map(self._found.learn, decode_lines(data))):
                known_names.write(self._journal.folder, self._target.name, self._found)
                self._select()

    def _blocks(self) -> Iterator[bytes | None]:
        """Yields each block of its sources until they have come to rest, and None whenever it has waited for more."""
        deadline = time.monotonic() + SEARCH_SECONDS
        block_id = 0
        while True:
            is_last_look = time.monotonic() > deadline or self._are_sources_resting()
            while block := self._journal.block_after(block_id, self._target.source):
                block_id = block.id
                self._still_working()
                yield block.data
            yield None
            if is_last_look:
                return
            self._still_working()
            time.sleep(0.05)

    def _are_sources_resting(self) -> bool:
        sources = [source for source in self._journal.sources_of(self._target) if source.is_present]
        return all(
            not shared_counters.read(self._journal.gauge_path(source))[shared_counters.READING]
            for source in sources
        )


def _may_hold(data: bytes, names: list[str]) -> bool:
    """Spares decoding a block in which none of the names occurs. Only plain ones are sure to be written as they are."""
    text = data.lower()
    words = [word for name in names for word in name.lower().split()]
    last_steps = [word.rpartition(".")[2] for word in words]
    return not last_steps or any(not step.isascii() or step.encode() in text for step in last_steps)
