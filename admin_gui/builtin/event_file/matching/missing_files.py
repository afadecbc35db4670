"""The last step of matching: deals with the marks for which no file was found."""

from __future__ import annotations

from msgspec.structs import replace

from admin_gui.builtin.event_file.matching.findings import LookReason
from admin_gui.builtin.event_file.matching.state import MatchState
from admin_gui.builtin.event_file.position.mark import FilePresence, FileRole, Mark


def take_missing_files(state: MatchState) -> None:
    """Counts the files of the marks that are left as gone, and doubts if lines went with them."""
    for mark in list(state.unplaced.values()):
        del state.unplaced[mark.number]
        if mark.role is FileRole.READ and mark.name not in state.known.left_behind:
            _doubt_if_lines_are_lost(state, mark)
        was_taken_over = mark.role is FileRole.COPY and mark.name in state.given_by_name
        is_unread = mark.role is FileRole.READ and not mark.has_read_events
        if was_taken_over or is_unread:
            state.findings.marks[mark.number] = None
        elif mark.number in state.replaced:
            count_as_replaced(state, mark)
        else:
            state.findings.marks[mark.number] = replace(mark, presence=FilePresence.GONE)


def count_as_replaced(state: MatchState, mark: Mark) -> None:
    """Notes that a new file has taken the name of one that is gone."""
    state.findings.marks[mark.number] = replace(mark, presence=FilePresence.REPLACED)
    if mark.role is FileRole.READ and not state.has_copy(mark):
        state.warn(
            mark.name,
            f"is a new file. The one before it was read up to line {mark.lines:,}. "
            "If it was rotated into another folder, name that in rotatedTo.",
        )


def doubt_loss(state: MatchState, mark: Mark) -> None:
    """Asks the operator about a file that has gone with lines that were seen, and not read."""
    how_far = f"after line {mark.lines:,}" if mark.lines else "in it"
    state.doubt(
        mark.name,
        f"is gone or has been replaced, and nothing {how_far} was read. "
        "Put it back and start the source. With either choice it goes on without those lines.",
    )


def _doubt_if_lines_are_lost(state: MatchState, mark: Mark) -> None:
    relatives = state.new_relatives.get(mark.name, [])
    if not mark.first and not mark.has_read_events and relatives:
        return  # it held too little to be known again, and is one of those
    was_rotated = any(file.rotation.plain != mark.name for file in relatives)
    if mark.has_more:
        doubt_loss(state, mark)
    elif was_rotated and not state.has_copy(mark):
        state.doubt(
            mark.name,
            f"was read up to line {mark.lines:,}, and has been rotated more often since than "
            "there are files. Put the missing ones back and start the source. "
            "With either choice it goes on without them.",
        )
    elif _may_have_grown_unseen(state, mark):
        state.doubt(
            mark.name,
            "has been replaced while the source was stopped, and the file before it may have "
            f"grown after line {mark.lines:,}. If that was rotated into another folder, name the "
            "folder in rotatedTo and start the source. With either choice it goes on with the "
            "new file, from its start.",
        )


def _may_have_grown_unseen(state: MatchState, mark: Mark) -> bool:
    """Tells whether the log that was being followed has lost its name while nobody looked."""
    was_followed = mark.has_grown and mark.number == state.known.latest
    is_name_taken = mark.name in state.files
    is_unseen = state.known.is_first_look and state.known.reason is LookReason.USUAL
    return was_followed and is_name_taken and is_unseen and not state.has_copy(mark)
