"""The first step of matching: finds the files of the marks, under their old names or new ones."""

from __future__ import annotations

from enum import IntEnum, auto
from typing import NamedTuple

from msgspec.structs import replace

from admin_gui.builtin.event_file.disk.content import FileContent
from admin_gui.builtin.event_file.disk.names import ReadingOrder, base_name, rotation_of
from admin_gui.builtin.event_file.matching.edits import is_edit_of, lines_read_in
from admin_gui.builtin.event_file.matching.findings import LookReason
from admin_gui.builtin.event_file.matching.state import READ_OR_PASS, MatchState, order_of
from admin_gui.builtin.event_file.position.mark import (
    LARGE_BYTES,
    FilePresence,
    FileRole,
    Mark,
    mark_after_lines,
)
from admin_gui.sdk import Resume


class Evidence(IntEnum):
    """What says that a file is a mark's, if it also begins with what was read. The surest first."""

    #: The file system says so.
    RENAMED = auto()
    #: It has a name that rotation would give.
    ROTATED = auto()
    SAME_NAME = auto()
    #: It has been moved to another file system, or restored, and has kept its time.
    SAME_TIME = auto()


class CandidateFile(NamedTuple):
    """A file that may be the one of a mark."""

    evidence: Evidence
    mark: Mark
    file: FileContent


def pair_known_files(state: MatchState) -> None:
    """Gives each mark to the file that continues it, or is an edit of it."""
    candidates = _candidates(state)
    # Copies come last, so that an original which was emptied or deleted can take its copy.
    _pair(state, [each for each in candidates if each.mark.role is not FileRole.COPY])
    _pair(state, [each for each in candidates if each.mark.role is FileRole.COPY])


def _candidates(state: MatchState) -> list[CandidateFile]:
    candidates = []
    for file in state.files.values():
        for mark in _related_marks(state, file):
            evidence = _evidence(state, mark, file)
            if evidence:
                candidates.append(CandidateFile(evidence, mark, file))
    return sorted(candidates, key=_surest_first)


def _surest_first(candidate: CandidateFile) -> tuple[Evidence, bool, int, ReadingOrder]:
    evidence, mark, file = candidate
    is_replaced = mark.presence is FilePresence.REPLACED
    return evidence, is_replaced, -mark.offset, order_of(file.name, file.stamp)


def _related_marks(state: MatchState, file: FileContent) -> list[Mark]:
    marks = state.marks.with_inode(file.stamp.inode)
    for name in {file.name, file.rotation.plain, file.rotation.live}:
        marks += state.marks.named(name)
    family = state.families.get(file.rotation.live, ())
    marks += [mark for mark in family if not mark.first]
    for sample in file.opening.samples:
        marks += state.marks.beginning_with(sample)
    by_number = {mark.number: mark for mark in marks if state.is_free(mark)}
    return list(by_number.values())


def _evidence(state: MatchState, mark: Mark, file: FileContent) -> Evidence | None:
    has_same_time = mark.stamp.modified == file.stamp.modified
    is_replaced = mark.presence is FilePresence.REPLACED
    if mark.name == file.name:
        if is_replaced and not has_same_time:
            return None
        is_live = file.name == file.rotation.live
        if mark.is_of(file) and not is_live and mark.has_read_events:
            return Evidence.RENAMED
        return Evidence.SAME_NAME
    is_likely_same = not mark.birth and mark.stamp.inode == file.stamp.inode and has_same_time
    if not is_replaced and (is_likely_same or mark.is_of(file)):
        return Evidence.RENAMED
    if rotation_of(mark.name).may_become(file.rotation):
        return Evidence.ROTATED
    has_same_base = base_name(mark.name) == base_name(file.name)
    may_have_moved = has_same_base or state.known.reason is not LookReason.USUAL
    if has_same_time and may_have_moved and mark.has_read_events:
        return Evidence.SAME_TIME
    return None


def _pair(state: MatchState, candidates: list[CandidateFile]) -> None:
    for candidate in candidates:
        if _may_pair(state, candidate) and _is_telling(candidate):
            _pair_if_it_fits(state, candidate)
    for candidate in candidates:
        if _may_pair(state, candidate):
            _pair_if_edited(state, candidate.mark, candidate.file)


def _may_pair(state: MatchState, candidate: CandidateFile) -> bool:
    _, mark, file = candidate
    if file.name not in state.unpaired or not state.is_free(mark):
        return False
    holder = state.marks.at(file.name)
    if holder is None or holder.role is not FileRole.COPY or mark.role is not FileRole.READ:
        return True
    is_copy_of_another = mark.number not in (holder.number, holder.original)
    return not (is_copy_of_another and holder.is_of(file))


def _is_telling(candidate: CandidateFile) -> bool:
    """Tells whether it would mean anything that the file fits. Any fits if no event was read."""
    evidence, mark, file = candidate
    if mark.has_read_events:
        return True
    if evidence is Evidence.SAME_NAME and mark.role is FileRole.READ:
        return False  # the other marks choose first
    if evidence is Evidence.ROTATED and not mark.first and file.opening.first_event:
        return False  # nothing speaks for it but `create` lines
    return _begin_alike(mark, file)


def _pair_if_it_fits(state: MatchState, candidate: CandidateFile) -> None:
    evidence, mark, file = candidate
    is_untouched = evidence is Evidence.RENAMED and mark.stamp[:3] == file.stamp[:3]
    is_costly = file.is_compressed or mark.offset > LARGE_BYTES
    if is_untouched and is_costly and mark.opening and mark.role is FileRole.READ:
        state.give(mark.at(file, needs_comparing=not file.is_compressed))
        return
    if not mark.fits(file):
        return
    if evidence is Evidence.ROTATED and _is_still_in_place(state, mark, file):
        return
    if evidence is Evidence.SAME_NAME and _may_be_written_anew(mark, file):
        cause = "was deleted, and is there again with the same lines."
        _ask_whether_to_read(state, mark, file, cause)
    elif mark.role is FileRole.OLDER and state.known.selection.selects(file.name):
        cause = "is older than lines that were read."
        _ask_whether_to_read(state, replace(mark, role=FileRole.PASSED), file, cause)
    elif _is_found_too_late(state, mark, file):
        _ask_whether_to_read_on(state, mark, file)
    else:
        state.give(mark.at(file))


def _is_still_in_place(state: MatchState, mark: Mark, file: FileContent) -> bool:
    """Tells whether the mark's file has only been copied so far."""
    original = state.unpaired.get(mark.name)
    if original is None or not mark.fits(original) or not _begin_alike(mark, original):
        return False
    return file.is_beginning_of(original)


def _begin_alike(mark: Mark, file: FileContent) -> bool:
    """Tells whether the file's first record is the one that was seen, if one was."""
    if not mark.first:
        return True
    samples = file.opening.samples
    return bool(samples) and samples[0].text == mark.first[0].text


def _may_be_written_anew(mark: Mark, file: FileContent) -> bool:
    """Tells whether a small, deleted file may have been written on purpose, and not put back."""
    if mark.role is not FileRole.READ or mark.is_distinctive or mark.is_of(file):
        return False
    if file.stamp.size != mark.stamp.size or file.stamp.modified == mark.stamp.modified:
        return False
    has_its_inode = bool(mark.birth) and mark.stamp.inode == file.stamp.inode
    return mark.presence is FilePresence.GONE or has_its_inode


def _is_found_too_late(state: MatchState, mark: Mark, file: FileContent) -> bool:
    """Tells whether a rotated file turns up with unread lines after its successor was read."""
    if mark.presence is not FilePresence.REPLACED or mark.role is not FileRole.READ:
        return False
    return mark.number != state.known.latest and file.has_more_after(mark.offset)


def _ask_whether_to_read(state: MatchState, mark: Mark, file: FileContent, cause: str) -> None:
    state.doubt(file.name, f"{cause} {READ_OR_PASS}")
    if state.known.resume is Resume.OLDEST:
        _read_afresh(state, mark, file)
    else:
        state.give(mark.at(file))


def _ask_whether_to_read_on(state: MatchState, mark: Mark, file: FileContent) -> None:
    state.doubt(
        file.name,
        f"has lines after line {mark.lines:,} that were not read, and newer ones have been. "
        "With oldest they are read now, after the newer ones; with now they are passed over.",
    )
    if state.known.resume is Resume.NOW:
        state.pass_over(file, FileRole.PASSED, number=mark.number)
    else:
        state.give(mark.at(file))


def _pair_if_edited(state: MatchState, mark: Mark, file: FileContent) -> None:
    if mark.presence is FilePresence.REPLACED or not mark.has_read_events:
        return
    has_same_name = mark.name == file.name
    if mark.role is not FileRole.READ:
        if has_same_name and mark.role is not FileRole.COPY and file.has_any(mark.read_samples):
            state.pass_over(file, mark.role, number=mark.number)
        return
    if not has_same_name and mark.opening is None:
        return
    if not has_same_name and state.has_copy(mark) and file.length() < mark.offset:
        return  # the original grew after it was copied
    if is_edit_of(mark, file, is_latest=mark.number == state.known.latest):
        _ask_about_edit(state, mark, file)


def _ask_about_edit(state: MatchState, mark: Mark, file: FileContent) -> None:
    state.doubt(
        file.name,
        f"no longer begins with the {mark.lines:,} lines that were read. "
        "With oldest it is read again from its start, which repeats its changes after any newer "
        "ones; with now it is read on after those lines.",
    )
    if state.known.resume is Resume.OLDEST:
        _read_afresh(state, mark, file)
    elif state.known.resume is Resume.NOW:
        blank = Mark(mark.number, file.name)
        moved = mark_after_lines(blank, file, lines_read_in(mark, file))
        state.give(moved)
        state.warn(file.name, f"is read on after line {moved.lines:,}.")
    else:
        state.give(replace(mark, name=file.name))


def _read_afresh(state: MatchState, mark: Mark, file: FileContent) -> None:
    unread = Mark(mark.number, file.name, opening=file.opening, replaces=mark.number)
    state.give(unread.at(file))
