"""The second step of matching: tells the new files from copies, links and old rotations."""

from __future__ import annotations

import re

from msgspec.structs import replace

from admin_gui.builtin.event_file.disk.content import FileContent
from admin_gui.builtin.event_file.disk.names import (
    ReadingOrder,
    base_name,
    is_in_rotation_folder,
    rotation_of,
)
from admin_gui.builtin.event_file.matching.findings import LookReason
from admin_gui.builtin.event_file.matching.missing_files import count_as_replaced, doubt_loss
from admin_gui.builtin.event_file.matching.state import READ_OR_PASS, MatchState, order_of
from admin_gui.builtin.event_file.position.mark import (
    DISTINCTIVE_BYTES,
    FilePresence,
    FileRole,
    Mark,
)
from admin_gui.sdk import Resume

_SED_TEMPORARY = re.compile(r"sed\w{6}")


def take_unknown_files(state: MatchState) -> None:
    """Gives a mark to each file that has none yet, or leaves it for a later look."""
    for file in sorted(state.unpaired.values(), key=_originals_first):
        if state.known.selection.includes(file.name):
            _take(state, file)


def _originals_first(file: FileContent) -> tuple[bool, bool, ReadingOrder]:
    """Sorts a file before its copies, so that they find its mark."""
    is_compressed = bool(file.rotation.compression)
    is_rotated = file.name != file.rotation.live
    return is_compressed, is_rotated, order_of(file.name, file.stamp)


def _take(state: MatchState, file: FileContent) -> None:
    if _is_second_name(state, file) or _is_being_edited_by_sed(state, file):
        state.findings.undecided.add(file.name)
        return
    original = _original_of(state, file)
    if original:
        _take_copy(state, file, original)
    elif _is_older(state, file):
        is_named = state.known.selection.selects(file.name)
        state.pass_over(file, FileRole.PASSED if is_named else FileRole.OLDER)
    elif file.is_opaque:
        _take_opaque(state, file)
    elif _was_seen_as_new(state, file):
        _take_new(state, file)
    elif state.known.forgotten and state.known.forgotten.may_include(file):
        _ask_about_forgotten(state, file)
    else:
        _take_new_or_repeat(state, file)


# Files that are not to be read


def _is_second_name(state: MatchState, file: FileContent) -> bool:
    """Tells whether it is a link to a file that is known."""
    inode = file.stamp.inode
    marks = [state.mark_at(mark.name) for mark in state.marks.with_inode(inode)]
    marks.append(state.given_by_inode.get(inode))
    for mark in marks:
        if mark is None or mark.stamp.inode != inode:
            continue
        other = state.known.content_of(mark.name)
        if other and file.is_same_file_as(other):
            return True
    return False


def _is_being_edited_by_sed(state: MatchState, file: FileContent) -> bool:
    """Tells whether it is the new text that `sed -i` writes beside a file, under a usual name."""
    if not _SED_TEMPORARY.fullmatch(base_name(file.name)):
        return False
    return any(map(state.marks.beginning_with, file.opening.samples))


def _original_of(state: MatchState, file: FileContent) -> Mark | None:
    """Returns the mark of the file that this one is compressed from, or copied from to rotate."""
    for name in (file.rotation.plain, file.rotation.live):
        mark = state.mark_at(name)
        if mark is None:
            continue
        other = state.known.content_of(name)
        if other is None or not file.is_beginning_of(other):
            continue
        if name == file.rotation.plain:
            return mark
        if file.is_compressed and not any(file.chunks()):
            continue  # it may be anything, and what follows it must wait
        earlier = state.marks.get(mark.number)
        has_stayed = earlier is not None and earlier.is_of(other) and earlier.name == name
        # One record that is older than the live file may have been written to both.
        is_older = file.stamp.modified < other.stamp.modified
        may_be_chance = len(file.opening.samples) == 1 and is_older
        if has_stayed or not may_be_chance:
            return mark
    return None


def _take_copy(state: MatchState, file: FileContent, original: Mark) -> None:
    if file.opening.first_event:
        state.pass_over(file, FileRole.COPY, original=original.number)
    elif file.has_more_after(sum(map(len, file.lines()))):
        state.findings.undecided.add(file.name)
    else:
        # Its `create` lines come with the original, and it is looked at afresh when it changes.
        state.count_as_read(file)


def _is_older(state: MatchState, file: FileContent) -> bool:
    """Tells whether it was rotated before the source knew of its family, so is not to be read."""
    rotation = file.rotation
    if is_in_rotation_folder(file.name):
        seen = state.marks.named(rotation.live) + state.marks.first_seen_as(rotation.live)
        return any(file.stamp.modified <= mark.stamp.modified for mark in seen)
    reason = state.known.reason
    if reason is LookReason.USUAL or _begun_under_name(state, file):
        return False
    was_left_out = reason is LookReason.UPGRADE and rotation.compression and rotation.is_evident
    if state.known.selection.selects(file.name) and not was_left_out:
        return False
    family = state.families.get(rotation.live)
    if not family:
        return True
    newest = max(family, key=lambda mark: order_of(mark.name, mark.stamp))
    found = state.findings.marks.get(newest.number)
    if found and found.has_read_events:
        return order_of(file.name, file.stamp) < order_of(found.name, found.stamp)
    if found and found.name == newest.name and found.stamp.modified == newest.stamp.modified:
        return True  # nothing has been rotated since
    return file.stamp.modified <= newest.stamp.modified


def _take_opaque(state: MatchState, file: FileContent) -> None:
    if state.known.content_of(file.rotation.plain):
        state.findings.undecided.add(file.name)  # it is being compressed
        return
    marks = state.marks.named(file.rotation.plain) + state.marks.named(file.rotation.live)
    wholly_read = [mark for mark in marks if not mark.has_more]
    if not any(mark.stamp.modified == file.stamp.modified for mark in wholly_read):
        state.doubt(
            file.name,
            "may hold lines that were not read, and is compressed in a way that cannot be read. "
            "Unpack it and start the source. With either choice it is passed over.",
        )
    state.pass_over(file, FileRole.PASSED)


# Files that may have been read before


def _ask_about_forgotten(state: MatchState, file: FileContent) -> None:
    cause = "is as old as files that were read and deleted long ago."
    state.doubt(file.name, f"{cause} {READ_OR_PASS}")
    if state.known.resume is Resume.NOW:
        state.count_as_read(file)
    else:
        _take_new(state, file)


def _take_new_or_repeat(state: MatchState, file: FileContent) -> None:
    marks = state.marks.with_inode(file.stamp.inode)
    if file.opening.samples:
        marks += state.marks.beginning_with(file.opening.samples[0])
    for mark in marks:
        if mark.role is FileRole.READ and mark.has_read_events and _may_repeat(state, mark, file):
            _ask_about_repeat(state, file, mark)
            return
    _take_new(state, file)


def _may_repeat(state: MatchState, mark: Mark, file: FileContent) -> bool:
    """Tells whether a file that nothing links to a mark may hold its lines all the same."""
    if mark.is_distinctive:
        if mark.fits(file):
            return True
        is_distinctive = file.stamp.size - file.opening.header_size > DISTINCTIVE_BYTES
        return is_distinctive and _is_part_of_present_file(state, mark, file)
    # Small files are often alike, so more must speak for it.
    if not state.is_free(mark) or mark.presence is FilePresence.REPLACED:
        return False
    was_compressed = file.is_compressed and not rotation_of(mark.name).compression
    may_have_grown = not mark.birth and file.stamp.has_grown_from(mark.stamp)
    is_likely = was_compressed or may_have_grown or state.known.reason is LookReason.NEW_SETTING
    return is_likely and mark.fits(file)


def _is_part_of_present_file(state: MatchState, mark: Mark, file: FileContent) -> bool:
    present = state.findings.marks.get(mark.number) or mark
    if not state.mark_at(present.name):
        return False
    other = state.known.content_of(present.name)
    return other is not None and file.is_beginning_of(other)


def _ask_about_repeat(state: MatchState, file: FileContent, mark: Mark) -> None:
    state.doubt(
        file.name,
        f"begins with lines that were read from {mark.name}. "
        "With oldest they are read again; with now they are passed over.",
    )
    if state.known.resume is not Resume.NOW:
        _take_new(state, file)
    elif _is_part_of_present_file(state, mark, file):
        state.count_as_read(file)
    elif state.is_free(mark):
        state.give(mark.at(file))
    else:
        twin = replace(mark, number=state.known.new_number())
        state.give(twin.at(file))


# Files that are new


def _begun_under_name(state: MatchState, file: FileContent) -> Mark | None:
    """Returns the mark of this name of which no event has been read yet, if the file fits it."""
    for mark in state.marks.named(file.name):
        is_unread = mark.role is FileRole.READ and not mark.has_read_events
        if is_unread and state.is_free(mark) and mark.fits(file):
            return mark
    return None


def _was_seen_as_new(state: MatchState, file: FileContent) -> bool:
    """Tells whether it has been taken as new before, and still waits to be read."""
    begun = _begun_under_name(state, file)
    return begun is not None and begun.is_of(file) and begun.first == file.opening.samples


def _take_new(state: MatchState, file: FileContent) -> None:
    mark = _begun_under_name(state, file)
    if mark is None:
        mark = Mark(state.known.new_number(), file.name, opening=file.opening)
    elif _has_lost_its_records(mark, file):
        doubt_loss(state, mark)
    mark = mark.at(file)
    state.give(mark)
    if not file.opening.first_event:
        return  # it may yet become the file that had its name
    if file.name != file.rotation.live:
        state.new_relatives[file.rotation.live].append(file)
    for earlier in state.marks.named(file.name):
        if state.is_free(earlier) and earlier.has_read_events:
            _take_name_from(state, earlier, mark)


def _has_lost_its_records(mark: Mark, file: FileContent) -> bool:
    """Tells whether the records seen, and not read, are all gone. One alone may be mended."""
    records = [sample for sample in mark.first if sample.subject]
    return len(records) > 1 and not file.has_any(mark.first)


def _take_name_from(state: MatchState, earlier: Mark, new: Mark) -> None:
    state.replaced.add(earlier.number)
    if earlier.presence is FilePresence.GONE:
        count_as_replaced(state, earlier)
    if earlier.role is not FileRole.READ or state.has_copy(earlier):
        return
    if _is_written_to(state, new.name):
        state.give(replace(new, replaces=earlier.number))


def _is_written_to(state: MatchState, name: str) -> bool:
    """Tells whether a new file of this name is a writer's new start, and not a rotation."""
    rotation = rotation_of(name)
    if rotation.number is None:
        return True
    return not rotation.is_evident and not state.marks.was_in_use(rotation.live)
