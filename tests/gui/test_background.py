"""Work off the window's thread."""

import os
import threading

from admin_gui.gui.app.background import Background, LatestJob


def test_blocked_jobs_do_not_hold_up_another(qtbot):
    background = Background()
    release = threading.Event()
    outcomes = []
    for _ in range((os.cpu_count() or 1) + 8):
        background.run(release.wait)
    background.run(lambda: "quick", outcomes.append)
    try:
        qtbot.waitUntil(lambda: outcomes == ["quick"])
    finally:
        release.set()
        background.close()


def test_a_later_job_cancels_the_earlier_and_only_its_outcome_arrives(qtbot):
    background = Background()
    latest = LatestJob(background)
    outcomes = []
    earlier_has_begun = threading.Event()
    earlier_has_ended = threading.Event()

    def earlier(cancel):
        earlier_has_begun.set()
        cancel.wait()
        earlier_has_ended.set()
        return "earlier"

    def later(cancel):
        earlier_has_ended.wait()
        return "later"

    latest.run(earlier, outcomes.append)
    qtbot.waitUntil(earlier_has_begun.is_set)
    latest.run(later, outcomes.append)
    qtbot.waitUntil(lambda: not latest.is_running)
    assert outcomes == ["later"]


def test_a_failure_is_logged_though_its_receiver_ignores_it(qtbot, caplog):
    background = Background()
    failures = []
    background.run(lambda: 1 / 0, failed=failures.append)
    qtbot.waitUntil(lambda: bool(failures))
    assert caplog.records[0].exc_info[0] is ZeroDivisionError
