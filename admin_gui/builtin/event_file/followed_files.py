"""Keeps a source's marks true to its files, and says which file is to be read next."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable

from admin_gui.builtin.event_file.disk.content import FileChanged, FileContent
from admin_gui.builtin.event_file.disk.names import (
    is_in_rotation_folder,
    reading_order,
    rotation_of,
)
from admin_gui.builtin.event_file.disk.selection import FileSelection
from admin_gui.builtin.event_file.disk.watch import FileWatch
from admin_gui.builtin.event_file.matching.findings import Circumstances, FileFindings, LookReason
from admin_gui.builtin.event_file.matching.large_files import LargeFileChecks
from admin_gui.builtin.event_file.matching.match_files import match_files
from admin_gui.builtin.event_file.matching.rotation_folders import find_rotation_folder
from admin_gui.builtin.event_file.position.mark import LARGE_BYTES, FilePresence, FileRole, Mark
from admin_gui.builtin.event_file.position.mark_index import MarkIndex
from admin_gui.builtin.event_file.position.offset import ForgottenFiles, SourceOffset
from admin_gui.builtin.event_file.reading_queue import ReadingQueue
from admin_gui.sdk import PositionNeeded, Resume

#: An editor takes a file away, or empties it, for a moment while it saves. A doubt counts once it
#: has lasted so long.
SETTLING_SECONDS = 0.3
#: While the file in doubt keeps changing, it may be being put back. That is waited for so many
#: times as long.
_MOST_SETTLINGS = 30


class FollowedFiles:
    """The files of one source."""

    def __init__(
        self,
        selection: FileSelection,
        marks: MarkIndex,
        offset: SourceOffset,
        *,
        reason: LookReason,
        resume: Resume | None,
        left_behind: set[str],
        shown: Callable[[str], str],
        warn: Callable[[str], None],
    ) -> None:
        """Takes the source's position, which it keeps up to date.

        `reason`, `resume` and `left_behind` hold for the first look. `shown` gives a name as
        messages have it.
        """
        self._selection = selection
        self._marks = marks
        self._offset = offset
        self._reason = reason
        self._resume = resume
        self._left_behind = left_behind
        self._shown = shown
        self._warn = warn
        self._watch = FileWatch(selection, self._is_followed)
        self._queue = ReadingQueue()
        self._is_first_look = True
        #: Names whose marks may no longer be true, and those of them that are known to differ
        #: beyond their edges.
        self._changed = {mark.name for mark in marks if mark.presence is FilePresence.PRESENT}
        self._differing: set[str] = set()
        self._undecided: set[str] = set()
        #: While there are doubts: the files that they are about, and when they will count.
        self._doubted: set[str] = set()
        self._doubts_count_at = 0.0
        self._settlings = 0
        self._large_files = LargeFileChecks(marks, self.content_of)

    def close(self) -> None:
        """Stops watching."""
        self._watch.close()

    def _is_followed(self, name: str) -> bool:
        if name in self._left_behind:
            return False
        if self._marks.at(name):
            return True
        return is_in_rotation_folder(name) and self._marks.was_in_use(rotation_of(name).live)

    def content_of(self, name: str) -> FileContent | None:
        """Returns the file of this name as it was last seen, if there is one."""
        stamp = self._watch.stamps.get(name)
        if stamp is None or name in self._left_behind:
            return None
        return self._selection.content_type(name, self._selection.path(name), stamp)

    def next_to_read(self) -> Mark | None:
        """Returns the mark of the first file that has more."""
        return self._marks.get(self._queue.first())

    def wait_for_change(self, mark: Mark) -> None:
        """Takes a file out of the queue until it changes."""
        self._queue.remove(mark.number)

    def wait_for_notice(self, seconds: float) -> None:
        """Waits until the system tells of a change, where it does."""
        self._watch.wait_for_notice(seconds)

    def look_again(self, name: str) -> None:
        """Has the next look take in a change that the watch has not told of yet."""
        self._watch.look_at(name)
        self._changed.add(name)

    def look(self, *, at_every_file: bool = False) -> bool:
        """Takes in what has happened to the files. While it returns False, nothing may be read."""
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

    def _examine(self) -> FileFindings:
        names = self._changed | self._undecided
        stayed = self._marks_that_stay(names)
        names -= stayed.keys()
        names |= self._copies_of(names)
        unplaced = [mark for mark in map(self._marks.at, names) if mark]
        for mark in unplaced:
            other = self._renamed_out_of_selection(mark)
            if other:
                names.add(other)
        files = [file for file in map(self.content_of, names) if file]
        known = Circumstances(
            selection=self._selection,
            reason=self._reason,
            is_first_look=self._is_first_look,
            resume=self._resume,
            latest=self._offset.latest,
            forgotten=self._offset.forgotten,
            left_behind=self._left_behind,
            new_number=self._offset.new_number,
            content_of=self.content_of,
        )
        findings = match_files(self._marks, unplaced, files, known)
        for mark in stayed.values():
            findings.marks.setdefault(mark.number, mark)
        return findings

    def _learn_rotation_folder(self, findings: FileFindings) -> bool:
        """Looks for files that have lost their names, and tells whether one is in a new folder."""
        for number, now in findings.marks.items():
            mark = self._marks.get(number)
            if mark is None or not self._may_be_rotated_away(mark, now):
                continue
            # A file that is replaced whole, again and again, is not worth a long search each time.
            searches_far = self._is_first_look or mark.has_grown
            folder = find_rotation_folder(self._selection, mark, searches_far=searches_far)
            if folder:
                self._selection.rotation_folders.add(folder)
                self._offset.rotation_folders.append(folder)
                self._watch.sweep_next()
                return True
        return False

    def _may_be_rotated_away(self, mark: Mark, now: Mark | None) -> bool:
        if mark.role is not FileRole.READ or mark.name in self._left_behind:
            return False
        if now and now.presence is FilePresence.PRESENT:
            # The mark of a file with no events yet passes on to whichever file has its name.
            return not mark.has_read_events and now.stamp.inode != mark.stamp.inode
        # The search lists folders, which is too dear for each old file that is cleared away.
        is_one_of_many = self._selection.is_folder or self._selection.is_pattern
        return not is_one_of_many or mark.has_more or mark.name in self._watch.stamps

    def _marks_that_stay(self, names: set[str]) -> dict[str, Mark]:
        """Returns the marks, by name, of the files that have at most grown, as nearly all have."""
        if self._reason is not LookReason.USUAL:
            return {}
        newly_rotated = set()
        for name in names - self._undecided:
            if self._marks.at(name) is None and name != rotation_of(name).live:
                newly_rotated.add(rotation_of(name).live)
        stayed = {}
        for name in names - self._differing - self._left_behind:
            mark = self._marks.at(name)
            stamp = self._watch.stamps.get(name)
            if mark is None or stamp is None:
                continue
            if stamp == mark.stamp and not (self._is_first_look and mark.needs_comparing):
                stayed[name] = mark
            elif name not in newly_rotated:
                grown = self._if_only_grown(mark)
                if grown:
                    stayed[name] = grown
        return stayed

    def _if_only_grown(self, mark: Mark) -> Mark | None:
        file = self.content_of(mark.name)
        if file is None or not mark.last:
            return None
        if not file.stamp.has_grown_from(mark.stamp) or mark.birth != file.birth:
            return None
        is_large = mark.offset > LARGE_BYTES and not file.is_compressed
        if is_large and not self._is_first_look:
            if file.has_edges(mark.offset, mark.edges):
                return mark.at(file, needs_comparing=True)
        elif mark.fits(file):
            return mark.at(file)
        return None

    def _copies_of(self, names: Iterable[str]) -> set[str]:
        copies = set()
        for mark in map(self._marks.at, names):
            if mark and mark.first:
                alike = self._marks.beginning_with(mark.first[0])
                copies |= {each.name for each in alike if each.original == mark.number}
        return copies

    def _renamed_out_of_selection(self, mark: Mark) -> str | None:
        """Returns the file's new name outside the setting, since its writer may not be done."""
        stamp = self._watch.stamps.get(mark.name)
        if mark.name in self._left_behind or (stamp and stamp.inode == mark.stamp.inode):
            return None
        name = self._watch.other_with_inode(mark.stamp.inode)
        if name and self._watch.look_at(name):
            return name
        return None

    def _compare_on(self) -> None:
        if self._changed:
            return
        differing = self._large_files.step()
        if differing:
            self._changed.add(differing)
            self._differing.add(differing)

    def _wait_or_ask(self, doubts: dict[str, str], news: set[str]) -> None:
        is_new = not self._doubted
        self._doubted = set(doubts)
        now = time.monotonic()
        is_due = now >= self._doubts_count_at
        if is_new:
            self._settlings = 1
            self._doubts_count_at = now + SETTLING_SECONDS
        elif news & self._doubted and self._settlings < _MOST_SETTLINGS:
            if is_due:
                self._settlings += 1
            self._doubts_count_at = now + SETTLING_SECONDS
        elif is_due:
            raise PositionNeeded(self._question(doubts))

    def _question(self, doubts: dict[str, str]) -> str:
        names = sorted(doubts)
        question = " ".join(f"{self._shown(name)} {doubts[name]}" for name in names[:2])
        if len(names) > 2:
            question += f" The choice also holds for {len(names) - 2:,} more files."
        return question

    def _accept(self, findings: FileFindings) -> None:
        for name, text in findings.warnings:
            self._warn(f"{self._shown(name)} {text}")
        for number, mark in findings.marks.items():
            self._queue.remove(number)
            if mark:
                self._marks.put(mark)
            else:
                self._marks.drop(number)
        kept = [
            mark
            for mark in findings.marks.values()
            if mark and mark.presence is FilePresence.PRESENT
        ]
        self._enqueue(kept)
        self._large_files.add(kept)
        self._forget_longest_absent()
        self._undecided = findings.undecided
        self._changed = set()
        self._differing = set()
        self._doubted = set()
        self._is_first_look = False
        self._reason = LookReason.USUAL
        self._resume = None
        self._left_behind = set()

    def _enqueue(self, marks: list[Mark]) -> None:
        waiting = [mark for mark in marks if mark.has_more and mark.role is FileRole.READ]
        waiting.sort(key=lambda mark: (mark.replaces is not None, mark.stamp.modified))
        for mark in waiting:
            has_live_name = self._has_live_name(mark.name)
            by_name = reading_order(mark.name, mark.stamp.modified, has_live_name=has_live_name)
            self._queue.put(mark, by_name)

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
            offset.forgotten = ForgottenFiles.including(offset.forgotten, mark)
