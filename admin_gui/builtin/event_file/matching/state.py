"""Keeps track of which files and marks the steps of matching have dealt with so far."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from admin_gui.builtin.event_file.disk.content import FileContent
from admin_gui.builtin.event_file.disk.names import ReadingOrder, reading_order, rotation_of
from admin_gui.builtin.event_file.disk.stamps import Stamp
from admin_gui.builtin.event_file.matching.findings import Circumstances, FileFindings
from admin_gui.builtin.event_file.position.mark import (
    FilePresence,
    FileRole,
    Mark,
    mark_after_lines,
)
from admin_gui.builtin.event_file.position.mark_index import MarkIndex

#: Ends a doubt about a whole file.
READ_OR_PASS = "With oldest it is read; with now it is passed over."


class MatchState:
    """What the steps of one matching share."""

    def __init__(
        self,
        marks: MarkIndex,
        unplaced: Iterable[Mark],
        files: Iterable[FileContent],
        known: Circumstances,
    ) -> None:
        self.marks = marks
        self.known = known
        self.findings = FileFindings()
        #: By number, the marks of files that were there until now, and have not been paired yet.
        self.unplaced = {mark.number: mark for mark in unplaced}
        #: By name, the files that have changed, and those of them that have no mark yet.
        self.files = {file.name: file for file in files}
        self.unpaired = dict(self.files)
        #: The marks that have been given to files.
        self.given_by_name: dict[str, Mark] = {}
        self.given_by_inode: dict[int, Mark] = {}
        #: The numbers of the marks whose names new files have taken.
        self.replaced: set[int] = set()
        #: By live name, the marks that were unplaced at the start.
        self.families: dict[str, list[Mark]] = defaultdict(list)
        for mark in self.unplaced.values():
            self.families[rotation_of(mark.name).live].append(mark)
        #: By live name, the new files that hold events and were once under that name.
        self.new_relatives: dict[str, list[FileContent]] = defaultdict(list)

    def is_free(self, mark: Mark) -> bool:
        """Tells whether a mark may still be given to a file."""
        if mark.presence is FilePresence.PRESENT:
            return mark.number in self.unplaced
        return mark.number not in self.findings.marks

    def mark_at(self, name: str) -> Mark | None:
        """Returns the mark that the file of this name has by now."""
        if name in self.files:
            return self.given_by_name.get(name)
        mark = self.marks.at(name)
        if mark is None or mark.number in self.unplaced or mark.number in self.findings.marks:
            return None
        return mark

    def has_copy(self, mark: Mark) -> bool:
        """Tells whether a file was rotated by copying, and grew a little before it was emptied."""
        if not mark.first:
            return False
        alike = self.marks.beginning_with(mark.first[0])
        return any(other.original == mark.number for other in alike)

    def give(self, mark: Mark) -> None:
        """Gives a mark to the file that it names."""
        self.findings.marks[mark.number] = mark
        self.given_by_name[mark.name] = mark
        self.given_by_inode[mark.stamp.inode] = mark
        self.unplaced.pop(mark.number, None)
        self.unpaired.pop(mark.name, None)

    def count_as_read(self, file: FileContent) -> None:
        """Gives a file a new mark at its end."""
        count = sum(1 for _ in file.lines())
        blank = Mark(self.known.new_number(), file.name)
        self.give(mark_after_lines(blank, file, count))

    def pass_over(
        self,
        file: FileContent,
        role: FileRole,
        *,
        number: int | None = None,
        original: int | None = None,
    ) -> None:
        """Gives a mark to a file that is not read. Its first records suffice to know it again."""
        opening = file.opening
        count = max(1, opening.first_event)
        if opening.samples:
            count = opening.samples[-1].line
        blank = Mark(number or self.known.new_number(), file.name, role, original=original)
        self.give(mark_after_lines(blank, file, count))

    def doubt(self, name: str, text: str) -> None:
        """Notes what the operator must decide about a file. `text` follows the file's name."""
        self.findings.doubts.setdefault(name, text)

    def warn(self, name: str, text: str) -> None:
        """Notes what the log is to say about a file. `text` follows the file's name."""
        self.findings.warnings.append((name, text))


def order_of(name: str, stamp: Stamp) -> ReadingOrder:
    """Returns a file's place within its family."""
    return reading_order(name, stamp.modified, has_live_name=True)
