"""Keeps a source's marks true to its files, and says which file is to be read next."""

from __future__ import annotations

import heapq
import time
import zlib
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from admin_gui.builtin.event_file.file_content import CHUNK, Content, FileChanged
from admin_gui.builtin.event_file.file_matching import Circumstances, Findings, Matching, Occasion
from admin_gui.builtin.event_file.file_names import (
    Order,
    Selection,
    is_in_rotation_folder,
    order,
    rotation_of,
)
from admin_gui.builtin.event_file.file_offset import Offset
from admin_gui.builtin.event_file.file_offsets import (
    LARGE_BYTES,
    Forgotten,
    Mark,
    Marks,
    Presence,
    Role,
)
from admin_gui.builtin.event_file.file_watch import Watch
from admin_gui.builtin.event_file.rotation_folders import find_rotation_folder
from admin_gui.sdk import PositionNeeded, Resume

#: An editor takes a file away, or empties it, for a moment while it saves. A doubt counts once it has lasted so long.
SETTLING_SECONDS = 0.3
#: While the file in doubt keeps changing, it may be being put back. That is waited for so many times as long.
_MOST_SETTLINGS = 30
#: Of a large file that has changed, one chunk is compared with what was read every so many seconds.
COMPARING_SECONDS = 0.25


class ReadingQueue:
    """The files that have more to read. One that was begun comes before a new one."""

    def __init__(self) -> None:
        self._places: dict[int, tuple[bool, Order, int]] = {}
        self._modified: dict[int, int] = {}
        self._heap: list[tuple[tuple[bool, Order, int], int]] = []

    def put(self, mark: Mark, by_name: Order) -> None:
        """Adds a file, or moves it."""
        place = (not mark.has_read_events, by_name, 0)
        if mark.replaces is not None:  # a name that is used again says nothing of the file's age
            for number, other in self._places.items():
                if number != mark.number and self._modified[number] < mark.stamp.modified:
                    place = max(place, (other[0], other[1], other[2] + 1))
        if self._places.get(mark.number) != place:
            heapq.heappush(self._heap, (place, mark.number))
        self._places[mark.number] = place
        self._modified[mark.number] = mark.stamp.modified

    def remove(self, number: int) -> None:
        """Takes a file out, if it is in."""
        self._places.pop(number, None)
        self._modified.pop(number, None)

    def first(self) -> int | None:
        """Returns the number of the first file's mark."""
        while self._heap:
            place, number = self._heap[0]
            if self._places.get(number) == place:
                return number
            heapq.heappop(self._heap)
        return None


class Comparison:
    """Compares a file with all that had been read of it, a chunk at a time."""

    def __init__(self, mark: Mark) -> None:
        self.mark = mark
        self._done = 0
        self._crc = 0

    def step(self, file: Content) -> bool | None:
        """Returns whether they are equal, or None until that is known."""
        size = min(CHUNK, self.mark.offset - self._done)
        with file.open() as stream:
            stream.seek(self._done)
            self._crc = zlib.crc32(stream.read(size), self._crc)
        self._done += size
        if self._done < self.mark.offset:
            return None
        return self._crc == self.mark.whole


class FileSet:
    """The files of one source."""

    def __init__(
        self,
        selection: Selection,
        marks: Marks,
        offset: Offset,
        *,
        occasion: Occasion,
        resume: Resume | None,
        left_behind: set[str],
        shown: Callable[[str], str],
        warn: Callable[[str], None],
    ) -> None:
        """`occasion`, `resume` and `left_behind` hold for the first look. `shown` gives a name as messages have it."""
        self._selection = selection
        self._marks = marks
        self._offset = offset
        self._occasion = occasion
        self._resume = resume
        self._left_behind = left_behind
        self._shown = shown
        self._warn = warn
        self._watch = Watch(selection, self._is_followed)
        self._queue = ReadingQueue()
        self._is_first_look = True
        #: Names whose marks may no longer be true, and those of them that are known to differ beyond their edges.
        self._changed = {mark.name for mark in marks if mark.presence is Presence.PRESENT}
        self._differing: set[str] = set()
        self._undecided: set[str] = set()
        #: While there are doubts: the files that they are about, and when they will count.
        self._doubted: set[str] = set()
        self._doubts_count_at = 0.0
        self._settlings = 0
        self._uncompared: dict[int, None] = {}
        self._comparison: Comparison | None = None
        self._next_comparing = 0.0

    def close(self) -> None:
        """Stops watching."""
        self._watch.close()

    def _is_followed(self, name: str) -> bool:
        if name in self._left_behind:
            return False
        if self._marks.at(name):
            return True
        return is_in_rotation_folder(name) and self._marks.was_in_use(rotation_of(name).live)

    def content_of(self, name: str) -> Content | None:
        """Returns the file of this name as it was last seen, if there is one."""
        stamp = self._watch.stamps.get(name)
        if stamp is None or name in self._left_behind:
            return None
        return Content(name, self._selection.path(name), stamp)

    def next_to_read(self) -> Mark | None:
        """Returns the mark of the first file that has more."""
        return self._marks.get(self._queue.first())

    def wait_for_change(self, mark: Mark) -> None:
        """Takes a file out of the queue until it changes."""
        self._queue.remove(mark.number)

    def look_again(self, name: str) -> None:
        """Has the next look take in a change that the watch has not told of yet."""
        self._watch.look_at(name)
        self._changed.add(name)

    def look(self, *, at_every_file: bool = False) -> bool:
        """Takes in what has happened to the files. Returns False if that is not clear yet, so nothing may be read."""
        if at_every_file:
            self._watch.sweep_next()
        news = self._watch.changes()
        self._changed |= news
        if self._watch.is_in_motion:
            return False
        if self._doubted and not news and time.monotonic() < self._doubts_count_at:
            return False
        try:
            self._compare_on()
            if not (self._changed or self._is_first_look):
                return True
            findings = self._examine()
            if self._learn_rotation_folder(findings):
                return False
        except FileChanged as change:
            self.look_again(change.name)
            return False
        if findings.doubts and self._resume is None:
            self._wait_or_ask(findings.doubts, news)
            return False
        self._accept(findings)
        return True

    def _examine(self) -> Findings:
        names = self._changed | self._undecided
        stayed = self._marks_that_stay(names)
        names -= stayed.keys()
        names |= self._copies_of(names)
        unplaced = [mark for mark in map(self._marks.at, names) if mark]
        for mark in unplaced:
            if other := self._renamed_out_of_selection(mark):
                names.add(other)
        files = [file for file in map(self.content_of, names) if file]
        known = Circumstances(
            selection=self._selection,
            occasion=self._occasion,
            resume=self._resume,
            latest=self._offset.latest,
            forgotten=self._offset.forgotten,
            left_behind=self._left_behind,
            new_number=self._offset.new_number,
            content_of=self.content_of,
        )
        findings = Matching(self._marks, unplaced, files, known).run()
        for mark in stayed.values():
            findings.marks.setdefault(mark.number, mark)
        return findings

    def _learn_rotation_folder(self, findings: Findings) -> bool:
        """Looks for the files that have lost their names, and tells whether one is in a new folder."""
        for number, now in findings.marks.items():
            mark = self._marks.get(number)
            if mark is None or not self._may_be_rotated_away(mark, now):
                continue
            folder = find_rotation_folder(self._selection, mark)
            if folder:
                self._selection.rotation_folders.add(folder)
                self._offset.rotation_folders.append(folder)
                self._watch.sweep_next()
                return True
        return False

    def _may_be_rotated_away(self, mark: Mark, now: Mark | None) -> bool:
        if mark.role is not Role.READ or mark.name in self._left_behind:
            return False
        if now and now.presence is Presence.PRESENT:
            # The mark of a file with no events yet passes on to whichever file has its name.
            return not mark.has_read_events and now.stamp.inode != mark.stamp.inode
        # The search lists folders, which is too dear for each old file that is cleared away.
        is_one_of_many = self._selection.is_folder or self._selection.is_pattern
        return not is_one_of_many or mark.has_more or mark.name in self._watch.stamps

    def _marks_that_stay(self, names: set[str]) -> dict[str, Mark]:
        """Returns the marks, by name, of the files that have at most grown, as nearly all have."""
        newly_rotated = set()
        for name in names - self._undecided:
            if self._marks.at(name) is None and name != rotation_of(name).live:
                newly_rotated.add(rotation_of(name).live)
        stayed = {}
        for name in names - self._differing:
            mark = self._marks.at(name)
            stamp = self._watch.stamps.get(name)
            if (
                mark is None
                or stamp is None
                or name in self._left_behind
                or self._occasion is not Occasion.USUAL
            ):
                continue
            if stamp == mark.stamp and not (self._is_first_look and mark.needs_comparing):
                stayed[name] = mark
            elif name not in newly_rotated and (grown := self._if_only_grown(mark)):
                stayed[name] = grown
        return stayed

    def _if_only_grown(self, mark: Mark) -> Mark | None:
        file = self.content_of(mark.name)
        if (
            file is None
            or not mark.last
            or not file.stamp.has_grown_from(mark.stamp)
            or mark.birth != file.birth
        ):
            return None
        if mark.offset > LARGE_BYTES and not file.is_compressed and not self._is_first_look:
            return (
                mark.at(file, needs_comparing=True)
                if file.has_edges(mark.offset, mark.edges)
                else None
            )
        return mark.at(file) if mark.fits(file) else None

    def _copies_of(self, names: Iterable[str]) -> set[str]:
        copies = set()
        for mark in map(self._marks.at, names):
            if mark and mark.first:
                alike = self._marks.beginning_with(mark.first[0])
                copies |= {each.name for each in alike if each.original == mark.number}
        return copies

    def _renamed_out_of_selection(self, mark: Mark) -> str | None:
        """Returns the name that the file has now, if the setting does not include that. Its writer may not be done."""
        stamp = self._watch.stamps.get(mark.name)
        if mark.name in self._left_behind or (stamp and stamp.inode == mark.stamp.inode):
            return None
        name = self._watch.other_with_inode(mark.stamp.inode)
        return name if name and self._watch.look_at(name) else None

    def _compare_on(self) -> None:
        """Goes on comparing the large files of which only the edges were compared when they changed."""
        if not self._uncompared or self._changed or time.monotonic() < self._next_comparing:
            return
        self._next_comparing = time.monotonic() + COMPARING_SECONDS
        number = next(iter(self._uncompared))
        mark = self._marks.get(number)
        file = self.content_of(mark.name) if mark and mark.needs_comparing else None
        if mark is None or file is None:
            del self._uncompared[number]
            return
        comparison = self._comparison
        self._comparison = None  # unless this step succeeds
        if comparison is None or comparison.mark.number != number:
            comparison = Comparison(mark)
        is_equal = comparison.step(file)
        if is_equal is None:
            self._comparison = comparison
            return
        del self._uncompared[number]
        if not is_equal:
            self._changed.add(mark.name)
            self._differing.add(mark.name)
        elif mark.stamp == comparison.mark.stamp:
            self._marks.put(replace(mark, needs_comparing=False))
        else:
            self._uncompared[number] = None

    def _wait_or_ask(self, doubts: dict[str, str], news: set[str]) -> None:
        is_new = not self._doubted
        self._doubted = set(doubts)
        if is_new or (news & self._doubted and self._settlings < _MOST_SETTLINGS):
            self._settlings = (
                1 if is_new else self._settlings + (time.monotonic() >= self._doubts_count_at)
            )
            self._doubts_count_at = time.monotonic() + SETTLING_SECONDS
        elif time.monotonic() >= self._doubts_count_at:
            raise PositionNeeded(self._question(doubts))

    def _question(self, doubts: dict[str, str]) -> str:
        names = sorted(doubts)
        question = " ".join(f"{self._shown(name)} {doubts[name]}" for name in names[:2])
        if len(names) > 2:
            question += f" The choice also holds for {len(names) - 2:,} more files."
        return question

    def _accept(self, findings: Findings) -> None:
        for name, text in findings.warnings:
            self._warn(f"{self._shown(name)} {text}")
        for number, mark in findings.marks.items():
            self._queue.remove(number)
            if mark:
                self._marks.put(mark)
            else:
                self._marks.drop(number)
        kept = [
            mark for mark in findings.marks.values() if mark and mark.presence is Presence.PRESENT
        ]
        self._enqueue(kept)
        self._uncompared |= {mark.number: None for mark in kept if mark.needs_comparing}
        self._forget_longest_absent()
        self._undecided = findings.undecided
        self._changed = set()
        self._differing = set()
        self._doubted = set()
        self._is_first_look = False
        self._occasion = Occasion.USUAL
        self._resume = None
        self._left_behind = set()

    def _enqueue(self, marks: list[Mark]) -> None:
        waiting = [mark for mark in marks if mark.has_more and mark.role is Role.READ]
        for mark in sorted(
            waiting, key=lambda mark: (mark.replaces is not None, mark.stamp.modified)
        ):
            self._queue.put(
                mark,
                order(mark.name, mark.stamp.modified, has_live_name=self._has_live_name(mark.name)),
            )

    def _has_live_name(self, name: str) -> bool:
        live = rotation_of(name).live
        return (
            not self._selection.selects(name)
            or live in self._watch.stamps
            or self._marks.was_in_use(live)
        )

    def _forget_longest_absent(self) -> None:
        offset = self._offset
        offset.most_present = max(offset.most_present, self._marks.present_count)
        for mark in self._marks.drop_longest_absent(offset.most_present):
            offset.forgotten = Forgotten.including(offset.forgotten, mark)
