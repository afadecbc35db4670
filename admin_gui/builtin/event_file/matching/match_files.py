"""Works out what has become of the files that were known, and which files are new."""

from __future__ import annotations

from collections.abc import Iterable

from admin_gui.builtin.event_file.disk.content import FileContent
from admin_gui.builtin.event_file.matching.findings import Circumstances, FileFindings
from admin_gui.builtin.event_file.matching.known_files import pair_known_files
from admin_gui.builtin.event_file.matching.missing_files import take_missing_files
from admin_gui.builtin.event_file.matching.state import MatchState
from admin_gui.builtin.event_file.matching.unknown_files import take_unknown_files
from admin_gui.builtin.event_file.position.mark import Mark
from admin_gui.builtin.event_file.position.mark_index import MarkIndex


def match_files(
    marks: MarkIndex, unplaced: Iterable[Mark], files: Iterable[FileContent], known: Circumstances
) -> FileFindings:
    """Pairs the files that have changed with the marks that may no longer be true.

    Each step takes what it can explain, and leaves the rest to the next. `marks` is not changed.
    """
    state = MatchState(marks, unplaced, files, known)
    pair_known_files(state)
    take_unknown_files(state)
    take_missing_files(state)
    return state.findings
