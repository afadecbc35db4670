"""What a server sends of the figures, which change all the time."""

import random
import zlib
from pathlib import Path

import msgspec

from admin_gui.actions.watching.figure_budget import BYTES_A_SECOND, FigureBudget
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.figures import with_figures
from admin_gui.model.readings import Overview, Reading
from admin_gui.model.run_state import RunState
from admin_gui.model.status import Status, WorkerState, WorkerStatus
from admin_gui.model.watching import Update

FOLDER = Path("/srv/Production")


class Link:
    """A budget with a clock that the test moves, and the window's state at its far end."""

    def __init__(self):
        self.now = 0
        self.shown = None
        self.sent_bytes = 0
        self._budget = FigureBudget(lambda: self.now)

    def offer(self, *run_states, is_awaited=False):
        update = self._budget.thinned(Update(run_states=list(run_states)), is_awaited=is_awaited)
        if update != Update():
            self.sent_bytes += len(zlib.compress(msgspec.msgpack.encode(update, enc_hook=str), 1))
        if update.run_states:
            [self.shown] = update.run_states
        if update.figures:
            self.shown = with_figures(self.shown, update.figures[FOLDER])


def run_state(seed, targets=3, state=WorkerState.ACTIVE, **fields):
    generator = random.Random(seed)
    readings = {}
    for name in map(str, range(targets)):
        rates = tuple(generator.randrange(10**5) for _ in range(60))
        worker = WorkerStatus(Kind.TARGET, name, state)
        reading = Reading(Entry(Kind.TARGET, name), worker, rates=rates, lag_events=seed, **fields)
        reading.counts["insert"] = seed
        readings[name] = reading
    return RunState(FOLDER, "Production", Overview(Status(), readings))


def test_figures_wait_for_their_turn_and_then_the_latest_come():
    link = Link()
    for seed in range(4):
        link.offer(run_state(seed))
    assert link.shown == run_state(1)
    link.now += 60
    link.offer()
    assert link.shown == run_state(3)


def test_a_change_of_state_never_waits():
    link = Link()
    link.offer(run_state(0))
    link.offer(run_state(1))
    link.offer(run_state(2, state=WorkerState.FAILED))
    assert link.shown == run_state(2, state=WorkerState.FAILED)


def test_an_awaited_update_has_the_latest_figures():
    link = Link()
    for seed in range(3):
        link.offer(run_state(seed))
    link.offer(is_awaited=True)
    assert link.shown == run_state(2)


def test_what_is_neither_a_state_nor_a_figure_comes_too():
    link = Link()
    link.offer(run_state(0))
    link.offer(run_state(1, fills_journal=True))
    assert link.shown == run_state(1, fills_journal=True)


def test_many_busy_targets_stay_within_the_budget():
    link = Link()
    link.offer(run_state(0, targets=30))
    link.sent_bytes = 0
    for second in range(300):
        link.now = second
        link.offer(run_state(second, targets=30))
    assert 0.8 * BYTES_A_SECOND < link.sent_bytes / 300 < 1.1 * BYTES_A_SECOND
