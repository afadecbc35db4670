"""Keeps the figures that a server sends to a window within a small share of a slow link."""

from __future__ import annotations

import time
import zlib
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from admin_gui.model.figures import changed_figures
from admin_gui.model.hosts import HostPath
from admin_gui.model.run_state import RunState
from admin_gui.model.watching import Update

BYTES_A_SECOND = 1000
#: Rates are sampled once a second.
_LEAST_PAUSE_SECONDS = 1


class FigureBudget:
    """Lets a change of state through at once, and mere figures the less often the more they are."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        #: What the window has.
        self._sent: dict[HostPath, RunState] = {}
        self._held_back: dict[HostPath, RunState] = {}
        self._next_time = 0.0

    def thinned(self, update: Update, *, is_awaited: bool) -> Update:
        """Returns what is to be sent of an update. One that the window awaits has all figures."""
        for folder in update.forgotten:
            self._sent.pop(folder, None)
            self._held_back.pop(folder, None)
        thinned = replace(update, run_states=[], figures={})
        for run_state in update.run_states:
            folder = run_state.folder
            sent = self._sent.get(folder)
            if sent is not None and sent.outline() == run_state.outline():
                self._held_back[folder] = run_state
            else:
                self._held_back.pop(folder, None)
                self._sent[folder] = run_state
                thinned.run_states.append(run_state)
        if self._held_back and (is_awaited or self._clock() >= self._next_time):
            self._add_held_back(thinned)
        return thinned

    def _add_held_back(self, update: Update) -> None:
        size = 0
        for folder, run_state in self._held_back.items():
            figures = changed_figures(self._sent[folder], run_state)
            if figures is None:
                update.run_states.append(run_state)
                size += _size(run_state)
            else:
                # Also if none has changed: the window's countdowns go by this beat.
                update.figures[folder] = figures
                size += _size([folder, figures])
            self._sent[folder] = run_state
        self._held_back = {}
        self._next_time = self._clock() + max(_LEAST_PAUSE_SECONDS, size / BYTES_A_SECOND)


def _size(data: object) -> int:
    """Returns about what data takes on the link, which compresses it."""
    return len(zlib.compress(msgspec.msgpack.encode(data, enc_hook=repr), level=1))
