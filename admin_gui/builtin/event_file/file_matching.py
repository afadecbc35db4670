"""Works out what has become of the files that were known, and which files are new. It changes nothing itself."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from msgspec.structs import replace

from admin_gui.builtin.event_file.file_content import Content
from admin_gui.builtin.event_file.file_edits import is_edit_of, lines_read_in
from admin_gui.builtin.event_file.file_names import (
    Order,
    Selection,
    is_in_rotation_folder,
    order,
    rotation_of,
)
from admin_gui.builtin.event_file.file_offsets import (
    DISTINCTIVE_BYTES,
    LARGE_BYTES,
    Forgotten,
    Mark,
    Marks,
    Presence,
    Role,
    mark_after_lines,
)
from admin_gui.sdk import Resume

_SED_TEMPORARY = re.compile(r"sed\w{6}")
_READ_OR_PASS = "With oldest it is read; with now it is passed over."


class Occasion(Enum):
    """Why the files are looked at."""

    #: The source goes on with the setting that it had.
    USUAL = auto()
    #: It has never run, or its setting has changed.
    NEW_SETTING = auto()
    #: Version 1 ran it last.
    UPGRADE = auto()


class Link(IntEnum):
    """What says that a file is the one of a mark, if it also begins with what was read. The lower, the surer."""

    #: The file system says so.
    RENAMED = auto()
    #: It has a name that rotation would give.
    ROTATED = auto()
    SAME_NAME = auto()
    #: It has been moved to another file system, or restored, and has kept its time.
    SAME_TIME = auto()


class Candidate(NamedTuple):
    """A file that may be the one of a mark."""

    link: Link
    mark: Mark
    file: Content


@dataclass(frozen=True)
class Circumstances:
    """What the source knows beside its marks."""

    selection: Selection
    occasion: Occasion
    #: The operator's answer to every doubt.
    resume: Resume | None
    #: The number of the mark that was read last.
    latest: int | None
    forgotten: Forgotten | None
    #: The names of the files that are still there, but that only an earlier setting named.
    left_behind: set[str]
    #: Gives a number that no mark has had.
    new_number: Callable[[], int]
    #: Gives the file of a name as it is now, if there is one.
    content_of: Callable[[str], Content | None]


@dataclass
class Findings:
    """What holds if there are no doubts, or the operator has answered them."""

    #: By number. None for a mark that is no longer needed.
    marks: dict[int, Mark | None] = field(default_factory=dict)
    #: Files that get no mark yet, and are to be looked at again.
    undecided: set[str] = field(default_factory=set)
    #: By the name of the file that each is about.
    doubts: dict[str, str] = field(default_factory=dict)
    warnings: list[tuple[str, str]] = field(default_factory=list)


class Matching:
    """Pairs the files that have changed with the marks that have lost their place. `run` gives the result."""

    def __init__(
        self, marks: Marks, unplaced: Iterable[Mark], files: Iterable[Content], known: Circumstances
    ) -> None:
        self._marks = marks
        self._known = known
        self._findings = Findings()
        #: Those of files that were there until now, and have not been paired yet.
        self._unplaced = {mark.number: mark for mark in unplaced}
        self._all_files = {file.name: file for file in files}
        self._unpaired = dict(self._all_files)
        #: By name, the marks that have been given to files.
        self._given: dict[str, Mark] = {}
        self._given_by_inode: dict[int, Mark] = {}
        #: The numbers of the marks whose names new files have taken.
        self._replaced: set[int] = set()
        #: By live name, the marks that were unplaced at the start.
        self._families: dict[str, list[Mark]] = defaultdict(list)
        for mark in self._unplaced.values():
            self._families[rotation_of(mark.name).live].append(mark)
        #: By live name, the new files that hold events and were once under that name.
        self._new_relatives: dict[str, list[Content]] = defaultdict(list)

    def run(self) -> Findings:
        """Each step takes what it can explain, and leaves the rest to the next."""
        links = self._links()
        # The marks of copies come last, so that an original which was emptied or deleted can take its copy.
        self._pair([each for each in links if each.mark.role is not Role.COPY])
        self._pair([each for each in links if each.mark.role is Role.COPY])
        # A file before its copies, so that they find its mark.
        for file in sorted(self._unpaired.values(), key=self._originals_first):
            self._take_unknown(file)
        for mark in list(self._unplaced.values()):
            self._take_missing(mark)
        return self._findings

    # Which file may be which

    def _links(self) -> list[Candidate]:
        links = []
        for file in self._all_files.values():
            for mark in self._candidates(file):
                link = self._link(mark, file)
                if link:
                    links.append(Candidate(link, mark, file))
        return sorted(links, key=self._surest_first)

    def _surest_first(self, candidate: Candidate) -> tuple[Link, bool, int, Order]:
        link, mark, file = candidate
        return link, mark.presence is Presence.REPLACED, -mark.offset, self._order(file)

    def _candidates(self, file: Content) -> list[Mark]:
        marks = self._marks.with_inode(file.stamp.inode)
        for name in {file.name, file.rotation.plain, file.rotation.live}:
            marks += self._marks.named(name)
        marks += [mark for mark in self._families.get(file.rotation.live, ()) if not mark.first]
        for sample in file.opening.samples:
            marks += self._marks.beginning_with(sample)
        return list({mark.number: mark for mark in marks if self._is_free(mark)}.values())

    def _is_free(self, mark: Mark) -> bool:
        if mark.presence is Presence.PRESENT:
            return mark.number in self._unplaced
        return mark.number not in self._findings.marks

    def _link(self, mark: Mark, file: Content) -> Link | None:
        has_same_time = mark.stamp.modified == file.stamp.modified
        if mark.name == file.name:
            if mark.presence is Presence.REPLACED and not has_same_time:
                return None
            is_live = file.name == file.rotation.live
            return (
                Link.RENAMED
                if mark.is_of(file) and not is_live and mark.has_read_events
                else Link.SAME_NAME
            )
        is_likely_same = not mark.birth and mark.stamp.inode == file.stamp.inode and has_same_time
        if mark.presence is not Presence.REPLACED and (is_likely_same or mark.is_of(file)):
            return Link.RENAMED
        if rotation_of(mark.name).may_become(file.rotation):
            return Link.ROTATED
        has_moved = self._known.occasion is not Occasion.USUAL or _base_name(
            mark.name
        ) == _base_name(file.name)
        return Link.SAME_TIME if has_same_time and has_moved and mark.has_read_events else None

    def _order(self, file: Content) -> Order:
        return order(file.name, file.stamp.modified, has_live_name=True)

    def _originals_first(self, file: Content) -> tuple[bool, bool, Order]:
        return bool(file.rotation.compression), file.name != file.rotation.live, self._order(file)

    # Files that are known

    def _pair(self, candidates: list[Candidate]) -> None:
        for link, mark, file in candidates:
            self._pair_if_it_fits(link, mark, file)
        for _, mark, file in candidates:
            self._pair_if_edited(mark, file)

    def _pair_if_it_fits(self, link: Link, mark: Mark, file: Content) -> None:
        if not self._may_pair(mark, file):
            return
        if link is Link.SAME_NAME and not mark.has_read_events and mark.role is Role.READ:
            return  # any file fits it, so the others choose first
        if not mark.has_read_events and not _begin_alike(mark, file):
            return
        if (
            link is Link.ROTATED
            and not mark.has_read_events
            and not mark.first
            and file.opening.first_event
        ):
            return  # nothing speaks for it but `create` lines
        is_untouched = link is Link.RENAMED and mark.stamp[:3] == file.stamp[:3]
        is_costly = file.is_compressed or mark.offset > LARGE_BYTES
        if is_untouched and is_costly and mark.opening and mark.role is Role.READ:
            self._give(mark.at(file, needs_comparing=not file.is_compressed))
            return
        if not mark.fits(file):
            return
        if link is Link.ROTATED and self._is_still_in_place(mark, file):
            return
        if link is Link.SAME_NAME and _may_be_written_anew(mark, file):
            self._ask_whether_to_read(
                mark, file, "was deleted, and is there again with the same lines."
            )
        elif mark.role is Role.OLDER and self._known.selection.selects(file.name):
            self._ask_whether_to_read(
                replace(mark, role=Role.PASSED), file, "is older than lines that were read."
            )
        elif self._is_found_too_late(mark, file):
            self._ask_whether_to_read_on(mark, file)
        else:
            self._give(mark.at(file))

    def _is_found_too_late(self, mark: Mark, file: Content) -> bool:
        """Tells whether a rotated file turns up with unread lines after its successor was read."""
        if mark.presence is not Presence.REPLACED or mark.role is not Role.READ:
            return False
        return mark.number != self._known.latest and file.has_more_after(mark.offset)

    def _ask_whether_to_read_on(self, mark: Mark, file: Content) -> None:
        self._doubt(
            file.name,
            f"has lines after line {mark.lines:,} that were not read, and newer ones have been. "
            "With oldest they are read now, after the newer ones; with now they are passed over.",
        )
        if self._known.resume is Resume.NOW:
            self._pass_over(file, Role.PASSED, number=mark.number)
        else:
            self._give(mark.at(file))

    def _ask_whether_to_read(self, mark: Mark, file: Content, cause: str) -> None:
        self._doubt(file.name, f"{cause} {_READ_OR_PASS}")
        if self._known.resume is Resume.OLDEST:
            self._read_afresh(mark, file)
        else:
            self._give(mark.at(file))

    def _may_pair(self, mark: Mark, file: Content) -> bool:
        if file.name not in self._unpaired or not self._is_free(mark):
            return False
        holder = self._marks.at(file.name)
        is_copy_of_another = (
            holder
            and holder.role is Role.COPY
            and mark.number not in (holder.number, holder.original)
        )
        return not (holder and is_copy_of_another and holder.is_of(file) and mark.role is Role.READ)

    def _is_still_in_place(self, mark: Mark, file: Content) -> bool:
        """Whether the mark's file has only been copied so far."""
        original = self._unpaired.get(mark.name)
        if original is None or not mark.fits(original) or not _begin_alike(mark, original):
            return False
        return file.is_beginning_of(original)

    def _pair_if_edited(self, mark: Mark, file: Content) -> None:
        if (
            not self._may_pair(mark, file)
            or mark.presence is Presence.REPLACED
            or not mark.has_read_events
        ):
            return
        if mark.role is not Role.READ:
            if (
                mark.name == file.name
                and mark.role is not Role.COPY
                and file.has_any(mark.read_samples)
            ):
                self._pass_over(file, mark.role, number=mark.number)
            return
        if mark.opening is None and mark.name != file.name:
            return
        if self._has_copy(mark) and file.length() < mark.offset and mark.name != file.name:
            return  # the original grew after it was copied
        if not is_edit_of(mark, file, is_latest=mark.number == self._known.latest):
            return
        self._doubt(
            file.name,
            f"no longer begins with the {mark.lines:,} lines that were read. With oldest it is read again from its "
            "start, which repeats its changes after any newer ones; with now it is read on after those lines.",
        )
        if self._known.resume is Resume.OLDEST:
            self._read_afresh(mark, file)
        elif self._known.resume is Resume.NOW:
            count = lines_read_in(mark, file)
            self._give(mark_after_lines(Mark(mark.number, file.name), file, count))
            self._warn(file.name, f"is read on after line {self._given[file.name].lines:,}.")
        else:
            self._give(replace(mark, name=file.name))

    def _read_afresh(self, mark: Mark, file: Content) -> None:
        self._give(
            Mark(mark.number, file.name, opening=file.opening, replaces=mark.number).at(file)
        )

    # Files that are not

    def _take_unknown(self, file: Content) -> None:
        selection = self._known.selection
        if not selection.includes(file.name):
            return
        if self._is_second_name(file) or self._is_being_edited_by_sed(file):
            self._findings.undecided.add(file.name)
        elif original := self._original_of(file):
            self._take_copy(file, original)
        elif self._is_older(file):
            self._pass_over(file, Role.PASSED if selection.selects(file.name) else Role.OLDER)
        elif file.is_opaque:
            self._take_opaque(file)
        elif self._may_be_forgotten(file):
            self._doubt(
                file.name,
                f"is as old as files that were read and deleted long ago. {_READ_OR_PASS}",
            )
            if self._known.resume is Resume.NOW:
                self._count_as_read(file)
            else:
                self._take_new(file)
        elif repeated := self._mark_that_it_may_repeat(file):
            self._take_repeat(file, repeated)
        else:
            self._take_new(file)

    def _mark_at(self, name: str) -> Mark | None:
        """Returns the mark that the file of this name has by now."""
        if name in self._all_files:
            return self._given.get(name)
        mark = self._marks.at(name)
        return (
            mark
            if mark
            and mark.number not in self._unplaced
            and mark.number not in self._findings.marks
            else None
        )

    def _is_second_name(self, file: Content) -> bool:
        """Whether it is a link to a file that is known."""
        marks = [self._mark_at(mark.name) for mark in self._marks.with_inode(file.stamp.inode)]
        marks.append(self._given_by_inode.get(file.stamp.inode))
        for mark in marks:
            other = (
                mark and mark.stamp.inode == file.stamp.inode and self._known.content_of(mark.name)
            )
            if other and file.is_same_file_as(other):
                return True
        return False

    def _is_being_edited_by_sed(self, file: Content) -> bool:
        """`sed -i` writes the new text beside the file, under a name that a file of events could have too."""
        if not _SED_TEMPORARY.fullmatch(_base_name(file.name)):
            return False
        return any(map(self._marks.beginning_with, file.opening.samples))

    def _is_older(self, file: Content) -> bool:
        """Whether it was rotated before the source knew of its family, and was never meant to be read."""
        if is_in_rotation_folder(file.name):
            live = file.rotation.live
            seen = self._marks.named(live) + self._marks.first_seen_as(live)
            return any(file.stamp.modified <= mark.stamp.modified for mark in seen)
        occasion = self._known.occasion
        if occasion is Occasion.USUAL or self._begun_under_name(file):
            return False
        was_left_out = (
            occasion is Occasion.UPGRADE and file.rotation.compression and file.rotation.is_evident
        )
        if self._known.selection.selects(file.name) and not was_left_out:
            return False
        family = self._families.get(file.rotation.live)
        if not family:
            return True
        newest = max(
            family, key=lambda mark: order(mark.name, mark.stamp.modified, has_live_name=True)
        )
        found = self._findings.marks.get(newest.number)
        if found and found.has_read_events:
            return self._order(file) < order(found.name, found.stamp.modified, has_live_name=True)
        if found and (found.name, found.stamp.modified) == (newest.name, newest.stamp.modified):
            return True  # nothing has been rotated since
        return file.stamp.modified <= newest.stamp.modified

    def _take_opaque(self, file: Content) -> None:
        if self._known.content_of(file.rotation.plain):
            self._findings.undecided.add(file.name)  # it is being compressed
            return
        marks = self._marks.named(file.rotation.plain) + self._marks.named(file.rotation.live)
        if not any(
            mark.stamp.modified == file.stamp.modified and not mark.has_more for mark in marks
        ):
            self._doubt(
                file.name,
                "may hold lines that were not read, and is compressed in a way that cannot be read. "
                "Unpack it and start the source. With either choice it is passed over.",
            )
        self._pass_over(file, Role.PASSED)

    def _original_of(self, file: Content) -> Mark | None:
        """Returns the mark of the file that this one is being compressed from, or copied from to rotate it."""
        for name in (file.rotation.plain, file.rotation.live):
            mark = self._mark_at(name)
            other = self._known.content_of(name) if mark else None
            if not mark or not other or not file.is_beginning_of(other):
                continue
            if name == file.rotation.plain:
                return mark
            if file.is_compressed and not any(file.chunks()):
                continue  # it may be anything, and what follows it must wait
            earlier = self._marks.get(mark.number)
            has_stayed = earlier is not None and earlier.is_of(other) and earlier.name == name
            # One record that is older than the live file may have been written to both.
            if (
                has_stayed
                or len(file.opening.samples) != 1
                or file.stamp.modified >= other.stamp.modified
            ):
                return mark
        return None

    def _take_copy(self, file: Content, original: Mark) -> None:
        if file.opening.first_event:
            self._pass_over(file, Role.COPY, original=original.number)
        elif file.has_more_after(sum(map(len, file.lines()))):
            self._findings.undecided.add(file.name)
        else:  # its `create` lines come with the original, and it is looked at afresh when it changes
            self._count_as_read(file)

    def _count_as_read(self, file: Content) -> None:
        count = sum(1 for _ in file.lines())
        self._give(mark_after_lines(Mark(self._known.new_number(), file.name), file, count))

    def _pass_over(
        self, file: Content, role: Role, *, number: int | None = None, original: int | None = None
    ) -> None:
        """Its first records are enough to know it again."""
        samples = file.opening.samples
        count = samples[-1].line if samples else max(1, file.opening.first_event)
        blank = Mark(number or self._known.new_number(), file.name, role, original=original)
        self._give(mark_after_lines(blank, file, count))

    def _was_seen_as_new(self, file: Content) -> bool:
        """Whether it has been taken as new before, and still waits to be read."""
        begun = self._begun_under_name(file)
        return begun is not None and begun.is_of(file) and begun.first == file.opening.samples

    def _may_be_forgotten(self, file: Content) -> bool:
        forgotten = self._known.forgotten
        return (
            forgotten is not None
            and forgotten.may_include(file)
            and not self._was_seen_as_new(file)
        )

    def _mark_that_it_may_repeat(self, file: Content) -> Mark | None:
        if self._was_seen_as_new(file):
            return None
        marks = self._marks.with_inode(file.stamp.inode)
        if file.opening.samples:
            marks += self._marks.beginning_with(file.opening.samples[0])
        for mark in marks:
            if mark.role is Role.READ and mark.has_read_events and self._may_repeat(mark, file):
                return mark
        return None

    def _take_repeat(self, file: Content, mark: Mark) -> None:
        self._doubt(
            file.name,
            f"begins with lines that were read from {mark.name}. "
            "With oldest they are read again; with now they are passed over.",
        )
        if self._known.resume is not Resume.NOW:
            self._take_new(file)
        elif self._is_part_of_present_file(mark, file):
            self._count_as_read(file)
        elif self._is_free(mark):
            self._give(mark.at(file))
        else:
            self._give(replace(mark, number=self._known.new_number()).at(file))

    def _is_part_of_present_file(self, mark: Mark, file: Content) -> bool:
        present = self._findings.marks.get(mark.number) or mark
        other = self._known.content_of(present.name) if self._mark_at(present.name) else None
        return other is not None and file.is_beginning_of(other)

    def _may_repeat(self, mark: Mark, file: Content) -> bool:
        """Whether a file with no link to a mark may hold its lines all the same. Small files are often alike."""
        if mark.is_distinctive:
            is_distinctive = file.stamp.size - file.opening.header_size > DISTINCTIVE_BYTES
            return mark.fits(file) or (is_distinctive and self._is_part_of_present_file(mark, file))
        if not self._is_free(mark) or mark.presence is Presence.REPLACED:
            return False
        was_compressed = file.is_compressed and not rotation_of(mark.name).compression
        may_have_grown = (
            not mark.birth
            and mark.stamp.inode == file.stamp.inode
            and file.stamp.size > mark.stamp.size
        )
        is_likely = was_compressed or may_have_grown or self._known.occasion is Occasion.NEW_SETTING
        return is_likely and mark.fits(file)

    def _begun_under_name(self, file: Content) -> Mark | None:
        """Returns the mark of this name of which no event has been read yet, if the file fits it."""
        for mark in self._marks.named(file.name):
            if (
                self._is_free(mark)
                and mark.role is Role.READ
                and not mark.has_read_events
                and mark.fits(file)
            ):
                return mark
        return None

    def _take_new(self, file: Content) -> None:
        begun = self._begun_under_name(file)
        if begun and _has_lost_its_records(begun, file):
            self._doubt_loss(begun)
        mark = (begun or Mark(self._known.new_number(), file.name, opening=file.opening)).at(file)
        self._give(mark)
        if not file.opening.first_event:
            return  # it may yet become the file that had its name
        if file.name != file.rotation.live:
            self._new_relatives[file.rotation.live].append(file)
        for earlier in self._marks.named(file.name):
            if self._is_free(earlier) and earlier.has_read_events:
                self._replaced.add(earlier.number)
                if earlier.presence is Presence.GONE:
                    self._findings.marks[earlier.number] = replace(
                        earlier, presence=Presence.REPLACED
                    )
                    self._warn_of_replacement(earlier)
                if (
                    earlier.role is Role.READ
                    and self._is_written_to(file.name)
                    and not self._has_copy(earlier)
                ):
                    self._give(replace(mark, replaces=earlier.number))

    def _is_written_to(self, name: str) -> bool:
        """Whether a new file of this name is a writer's new start, and not the next that rotation has put there."""
        rotation = rotation_of(name)
        return rotation.number is None or not (
            rotation.is_evident or self._marks.was_in_use(rotation.live)
        )

    def _has_copy(self, mark: Mark) -> bool:
        """Whether the file was rotated by copying it, and grew a little before it was emptied."""
        copies = self._marks.beginning_with(mark.first[0]) if mark.first else []
        return any(copy.original == mark.number for copy in copies)

    # Marks whose files are gone

    def _take_missing(self, mark: Mark) -> None:
        del self._unplaced[mark.number]
        if mark.role is Role.READ and mark.name not in self._known.left_behind:
            self._doubt_if_lines_are_lost(mark)
        was_taken_over = mark.role is Role.COPY and mark.name in self._given
        if was_taken_over or (mark.role is Role.READ and not mark.has_read_events):
            self._findings.marks[mark.number] = None
        elif mark.number in self._replaced:
            self._findings.marks[mark.number] = replace(mark, presence=Presence.REPLACED)
            self._warn_of_replacement(mark)
        else:
            self._findings.marks[mark.number] = replace(mark, presence=Presence.GONE)

    def _warn_of_replacement(self, mark: Mark) -> None:
        if mark.role is Role.READ and not self._has_copy(mark):
            self._warn(
                mark.name,
                f"is a new file. The one before it was read up to line {mark.lines:,}. "
                "If it was rotated into another folder, name that in rotatedTo.",
            )

    def _doubt_if_lines_are_lost(self, mark: Mark) -> None:
        relatives = self._new_relatives.get(mark.name, [])
        if not mark.first and not mark.has_read_events and relatives:
            return  # it held too little to be known again, and is one of those
        was_rotated = any(file.rotation.plain != mark.name for file in relatives)
        if mark.has_more:
            self._doubt_loss(mark)
        elif was_rotated and not self._has_copy(mark):
            self._doubt(
                mark.name,
                f"was read up to line {mark.lines:,}, and has been rotated more often since than there are files. "
                "Put the missing ones back and start the source. With either choice it goes on without them.",
            )

    def _doubt_loss(self, mark: Mark) -> None:
        how_far = f"after line {mark.lines:,}" if mark.lines else "in it"
        self._doubt(
            mark.name,
            f"is gone or has been replaced, and nothing {how_far} was read. "
            "Put it back and start the source. With either choice it goes on without those lines.",
        )

    # Results

    def _give(self, mark: Mark) -> None:
        self._findings.marks[mark.number] = mark
        self._given[mark.name] = mark
        self._given_by_inode[mark.stamp.inode] = mark
        self._unplaced.pop(mark.number, None)
        self._unpaired.pop(mark.name, None)

    def _doubt(self, name: str, text: str) -> None:
        self._findings.doubts.setdefault(name, text)

    def _warn(self, name: str, text: str) -> None:
        self._findings.warnings.append((name, text))


def _base_name(name: str) -> str:
    return os.path.basename(rotation_of(name).plain)


def _begin_alike(mark: Mark, file: Content) -> bool:
    """Whether the file's first record is the one that was seen, if one was."""
    if not mark.first:
        return True
    return bool(file.opening.samples) and file.opening.samples[0].text == mark.first[0].text


def _may_be_written_anew(mark: Mark, file: Content) -> bool:
    """Whether a small file that was deleted may have been written again on purpose, and not put back."""
    if mark.role is not Role.READ or mark.is_distinctive or mark.is_of(file):
        return False
    if file.stamp.size != mark.stamp.size or file.stamp.modified == mark.stamp.modified:
        return False
    has_its_inode = bool(mark.birth) and mark.stamp.inode == file.stamp.inode
    return mark.presence is Presence.GONE or has_its_inode


def _has_lost_its_records(mark: Mark, file: Content) -> bool:
    """Whether records that were seen, and not read, are all gone. One alone may have been mended."""
    records = [sample for sample in mark.first if sample.subject]
    return len(records) > 1 and not file.has_any(mark.first)
