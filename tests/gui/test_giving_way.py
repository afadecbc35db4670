"""Work in the background waits for the window's turn to end, but never for long."""

import threading

import pytest

from admin_gui.gui.app import giving_way
from admin_gui.gui.app.background import Background, LatestJob
from admin_gui.gui.app.giving_way import GivingWay


@pytest.fixture
def background(qapp, monkeypatch):
    monkeypatch.setattr(giving_way, "_WORK_SECONDS", 0)
    made = Background()
    yield made
    made.close()


def test_a_thread_goes_on_once_the_window_has_done_what_was_before_it(
    qtbot, background, monkeypatch
):
    monkeypatch.setattr(giving_way, "_LONGEST_WAIT_SECONDS", 600)
    order = []

    def work():
        GivingWay(background).give_way()
        order.append("work")

    background.post(lambda: order.append("window"))
    background.run(work)
    qtbot.waitUntil(lambda: len(order) == 2, timeout=60_000)
    assert order == ["window", "work"]


def test_a_window_that_never_answers_does_not_hold_up_a_thread(background):
    way = GivingWay(background)
    thread = threading.Thread(target=lambda: [way.give_way() for _ in range(10_000)])
    thread.start()
    thread.join(60)
    assert not thread.is_alive()


def test_a_job_that_is_replaced_in_the_same_turn_never_starts(qtbot, background):
    started = []
    job = LatestJob(background)
    job.run(lambda cancel: started.append("first"), print)
    job.run(lambda cancel: started.append("second"), print)
    qtbot.waitUntil(lambda: not job.is_running, timeout=60_000)
    assert started == ["second"]
