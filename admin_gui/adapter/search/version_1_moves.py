"""Finds in the log up to when version 1 may have moved a target past events.

That version noted a move with `position` nowhere else.
"""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Collection, Iterator
from datetime import datetime
from pathlib import Path

from admin_gui.adapter.log import log_file
from admin_gui.environment.folder import log_path
from admin_gui.model.entries import folded

_MOVE_WORDS = b" has chosen that it goes on from now, past all that waited for it."
_HEADING = re.compile(rb"(\d{4}-\d\d-\d\d [\d:.]+) \w+ +\[(.*?)\] ")


def doubtful_until(folder: Path, name: str, all_names: Collection[str]) -> float:
    """Returns the time up to which the events that were read may have been passed over.

    That is the target's latest move, or else the log's beginning. A move under a name that is gone
    may have been this target's.
    """
    others = {folded(each) for each in all_names} - {folded(name)}
    log_begins = math.inf
    last_move = 0.0
    for content in _log_files(folder):
        first = _HEADING.search(content)
        if first:
            log_begins = min(log_begins, _time_of(first))
        for move in _moves_in(content):
            if folded(move[2].decode(errors="replace")) not in others:
                last_move = max(last_move, _time_of(move))
    return max(log_begins, last_move)


def _log_files(folder: Path) -> Iterator[bytes]:
    """Yields the log's files, the latest first, up to the first that cannot be read."""
    with contextlib.suppress(OSError):
        for number in range(log_file.KEPT_FILES + 1):
            yield log_file.rolled(log_path(folder), number).read_bytes()


def _moves_in(content: bytes) -> Iterator[re.Match[bytes]]:
    for words in re.finditer(re.escape(_MOVE_WORDS), content):
        line_start = content.rfind(b"\n", 0, words.start()) + 1
        heading = _HEADING.match(content, line_start)
        if heading:
            yield heading


def _time_of(heading: re.Match[bytes]) -> float:
    try:
        return datetime.fromisoformat(heading[1].decode()).timestamp()
    except ValueError:
        return math.inf
