"""The rules, under a clock that the test moves."""

from dataclasses import replace

import pytest

from admin_gui.adapter.alerts.deciding import decide
from admin_gui.adapter.alerts.facts import WorkingTime
from admin_gui.adapter.alerts.troubles import Facts, MemberFacts
from admin_gui.model.status import WorkerState as State

WELL = MemberFacts(1, "Out", working_seconds=10_000)


class Site:
    def __init__(self):
        self.now = 0
        self.troubles = []
        self.muted = []

    def passes(self, seconds, whole=None, others=(), **changes):
        """Returns the subjects of the alerts in so many seconds with these facts."""
        facts = Facts([*others, replace(WELL, **changes)], **(whole or {}))
        subjects = []
        for _ in range(seconds // 5):
            self.now += 5
            self.troubles, alerts = decide(self.troubles, facts, self.muted, self.now)
            subjects += [alert.subject for alert in alerts]
        return subjects


@pytest.fixture
def site():
    return Site()


@pytest.mark.parametrize(
    ("trouble", "subject", "well", "recovery"),
    [
        ({"state": State.FAILED}, "has failed", {}, "works again"),
        ({"state": State.RETRYING}, "keeps failing", {}, "works again"),
        ({"lag_seconds": 301, "lag_events": 5}, "lags", {}, "has caught up"),
        ({"state": State.PAUSED}, "is paused", {}, "reads again"),
        ({"expect_every": 60}, "is silent", {}, "has events again"),
        ({"damage": "1 missing"}, "has data that differs", {}, "no longer differs"),
        ({"needs_load": True}, "needs a load", {}, "no longer needs a load"),
        ({"events_set_aside": 2}, "has events set aside", {}, "has nothing set aside any more"),
        (
            {"licence_days": 9},
            "has a licence that ends soon",
            {"licence_days": 400},
            "has a new licence",
        ),
        (
            {"licence_days": -1},
            "has a licence that has ended",
            {"licence_days": 400},
            "has a valid licence again",
        ),
    ],
)
def test_each_trouble_is_told_once_and_so_is_its_end(site, trouble, subject, well, recovery):
    assert site.passes(3600, **trouble) == [f"Out {subject}"]
    assert site.passes(3600, **well) == [f"Out {recovery}"]


def test_a_short_row_of_retries_is_not_told(site):
    assert site.passes(30, state=State.RETRYING) + site.passes(600) == []


def test_one_that_comes_up_between_its_failures_has_one_trouble(site):
    subjects = []
    for _ in range(20):
        subjects += site.passes(15, state=State.RETRYING) + site.passes(5)
    assert subjects == ["Out keeps failing"]


@pytest.mark.parametrize("pause", [10, 60])
def test_one_that_takes_a_while_to_fail_again_has_one_trouble(site, pause):
    subjects = site.passes(5, state=State.RETRYING) + site.passes(30)
    for _ in range(20):
        subjects += site.passes(pause, state=State.RETRYING) + site.passes(30)
    assert subjects == ["Out keeps failing"]
    assert site.passes(15, progress=1) == ["Out works again"]


def test_short_failures_do_not_hide_a_lag(site):
    working = WorkingTime()
    subjects = []
    for look in range(1, 200):
        state = State.ACTIVE if look % 20 else State.RETRYING
        seconds = working.seconds(state, site.now)
        lag = {"lag_events": 5, "lag_seconds": 900}
        subjects += site.passes(5, state=state, working_seconds=seconds, progress=look, **lag)
    assert subjects == ["Out lags"]


def test_a_long_failure_gives_a_target_time_to_catch_up():
    working = WorkingTime()
    working.seconds(State.ACTIVE, 1000)
    working.seconds(State.RETRYING, 1100)
    assert working.seconds(State.ACTIVE, 1105) == 0


def test_a_target_has_not_recovered_until_it_delivers(site):
    site.passes(5, state=State.FAILED, lag_events=3)
    assert site.passes(120, state=State.STARTING) + site.passes(120, lag_events=3) == []
    assert site.passes(15, lag_events=2, progress=1) == ["Out works again"]


def test_what_the_operator_has_stopped_is_not_told(site):
    assert site.passes(600, state=State.FAILED, is_held=True, lag_seconds=900) == []


def test_a_stop_and_a_start_do_not_repeat_an_alert(site):
    site.passes(5, state=State.FAILED)
    assert site.passes(60, is_held=True) + site.passes(60, state=State.FAILED) == []


@pytest.mark.parametrize("name", ["", "OUT"])
def test_a_trouble_that_outlasts_a_mute_is_told_then(site, name):
    site.muted = [name]
    assert site.passes(600, state=State.FAILED) == []
    site.muted = ["Another"]
    assert site.passes(600, state=State.FAILED) == ["Out has failed"]


def test_lag_does_not_count_in_a_load_or_while_catching_up(site):
    assert site.passes(600, lag_seconds=900, is_loading=True) == []
    assert site.passes(60, lag_seconds=900, working_seconds=100) == []


def test_lag_that_hovers_at_the_limit_is_one_trouble(site):
    subjects = [
        each for lag in (301, 290, 310, 280, 305) for each in site.passes(60, lag_seconds=lag)
    ]
    assert subjects == ["Out lags"]


def test_a_restart_does_not_end_a_silence(site):
    site.passes(5, expect_every=60, silent_seconds=100, progress=7)
    assert site.passes(30, expect_every=60, working_seconds=1, progress=7) == []


def test_a_journal_that_fills_for_a_stopped_target_is_told(site):
    subjects = site.passes(
        60, {"journal_share": 0.9}, state=State.STOPPED, is_held=True, lag_events=9
    )
    assert subjects == ["The adapter has a journal that is nearly full"]
    assert site.passes(60) == ["The adapter has room in its journal again"]


def test_an_unclean_stop_has_no_recovery(site):
    assert site.passes(5, {"follows_unclean_stop": True}) == ["The adapter stopped uncleanly"]
    assert site.passes(60) == []


def test_a_renamed_target_keeps_its_trouble(site):
    site.passes(5, state=State.FAILED)
    assert site.passes(60, state=State.FAILED, name="New") == []


FULL = {"journal_share": 1}
BEHIND = {"lag_events": 9, "lag_seconds": 900}


def paused(*, is_blocked):
    source = MemberFacts(2, "In", State.PAUSED, holder="Out", is_blocked=is_blocked)
    return [source, replace(source, member_id=3, name="Second")]


@pytest.mark.parametrize(
    ("state", "subject"),
    [(State.FAILED, "has failed"), (State.RETRYING, "keeps failing"), (State.ACTIVE, "lags")],
)
def test_a_target_that_fills_the_journal_and_pauses_the_sources_is_one_trouble(
    site, state, subject
):
    sources = paused(is_blocked=state != State.ACTIVE)
    assert site.passes(3600, FULL, sources, state=state, **BEHIND) == [f"Out {subject}"]


def test_catching_up_after_a_failure_is_no_new_trouble(site):
    site.passes(60, FULL, paused(is_blocked=True), state=State.FAILED, lag_events=9)
    catching_up = {"working_seconds": 200, "progress": 1, **BEHIND}
    subjects = site.passes(200, FULL, paused(is_blocked=False), **catching_up)
    assert subjects + site.passes(60, progress=2) == ["Out works again"]


def test_a_lag_is_not_told_after_the_pause_that_it_has_caused(site):
    sources = paused(is_blocked=False)
    subjects = site.passes(120, FULL, sources, lag_events=9)
    assert subjects + site.passes(600, FULL, sources, **BEHIND) == ["In is paused"]


def test_a_failure_does_not_hide_a_journal_that_another_target_fills(site):
    failed = MemberFacts(4, "Other", State.FAILED, lag_events=1)
    subjects = site.passes(60, FULL, [failed], state=State.STOPPED, is_held=True, lag_events=9)
    assert subjects == ["Other has failed", "The adapter has a journal that is nearly full"]


def test_a_slow_restart_is_no_trouble_even_with_a_full_journal(site):
    restarting = {"is_held": True, "is_restarting": True, "lag_events": 9}
    subjects = site.passes(600, FULL, paused(is_blocked=True), state=State.STOPPED, **restarting)
    subjects += site.passes(600, FULL, paused(is_blocked=False), state=State.STARTING, lag_events=9)
    assert subjects == []


def test_a_failed_target_that_is_then_stopped_does_not_fill_the_journal_in_silence(site):
    site.passes(60, state=State.FAILED, lag_events=9)
    stopped = {"state": State.STOPPED, "is_held": True, "lag_events": 9}
    assert site.passes(60, FULL, paused(is_blocked=True), **stopped) == ["In is paused"]
