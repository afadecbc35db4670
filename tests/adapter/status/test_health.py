"""The adapter looks well only while it is, and follows what is saved meanwhile."""

import json
import re

import pytest

from admin_gui.actions.environments import problems
from admin_gui.actions.running import positions
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.set_aside import stuck
from admin_gui.adapter.status import journal_room
from admin_gui.adapter.supervisor.retrying import Backoff
from admin_gui.adapter.supervisor.worker_record import KEPT_WARNINGS
from admin_gui.model.consent import ConsentNeeded
from admin_gui.sdk.errors import AdminError
from tests.adapter.lines import commit, insert, inserts
from tests.fixtures import agreeing

GATE = """
    from admin_gui.sdk import AbstractReader, AbstractTarget, LoginRefused, String
    from admin_gui.sdk import PositionNeeded, Resume

    class Gate(AbstractTarget):
        batch_size = 100

        def getMetadata(self):
            password = String("password", "Password", secret=True)
            return [password, String("at", "At", default="start")]

        def log_in(self, moment):
            if moment == self.parameters["at"] and self.parameters["password"] != "right-one":
                self.log.info("A login.")
                raise LoginRefused("The server refuses the password.")
            return True

        def isServiceOkay(self):
            return self.log_in("start")

        def insert(self, event):
            self.warn(f"Record {event.data['ISN']} went with {self.parameters['password']}.")

        def flush(self, position):
            self.log_in("flush")

    class Unsure(AbstractReader):
        def open(self, context):
            if context.resume not in (Resume.OLDEST, Resume.NOW):
                raise PositionNeeded("The tape has been changed.")
            self.log.info("Going on from %s.", context.resume.value)

        def eof(self):
            return True

        def read(self, context):
            return None
"""


@pytest.fixture
def gated(plant, write):
    plant.register(write("gate.py", GATE))
    return plant


def adapter_problems(plant):
    found = problems.problems(plant.loaded)
    return [(each.severity, each.name, each.message) for each in found if each.is_of_adapter]


def fill_the_journal(plant):
    """With Held stopped, until the source pauses."""
    plant.limit_journal(0.01)
    plant.target()
    plant.target("Held")
    plant.start()
    plant.stop("Held")
    plant.feed(insert(0, PAD="x" * 20_000))
    plant.until(lambda: plant.numbers() == [0])
    plant.feed(insert(1))
    plant.until(
        lambda: plant.worker("In").state == "Paused" and plant.worker("In").holder == "Held"
    )


def test_a_stopped_target_that_fills_the_journal_is_a_failure_until_the_size_is_raised(
    plant, admin
):
    fill_the_journal(plant)
    cause = (
        "The journal is full of events that Held has not had. "
        "Start Held, remove it, or raise Journal size."
    )
    assert f"In is paused. {cause}" in admin("status", plant.folder, status=1).stderr
    assert ("error", "In", f"Paused: {cause}") in adapter_problems(plant)
    assert plant.reading().remark == "The journal is full, so nothing new comes from In."
    assert plant.reading("Held").remark.startswith("The events that wait for it fill the journal")
    source_pid = plant.worker("In").pid
    admin("configure", plant.folder, "journalLimit=5")
    plant.until(lambda: plant.numbers() == [0, 1] and plant.worker("In").state == "Active")
    assert plant.worker("In").pid == source_pid
    admin("status", plant.folder)


def test_a_stopped_target_that_is_removed_by_hand_frees_the_journal(plant):
    fill_the_journal(plant)
    text = plant.context.read_text()
    plant.context.write_text(re.sub(r'<Target name="Held"[^>]*/>', "", text))
    plant.until(lambda: plant.numbers() == [0, 1] and "Held" not in plant.status.workers)


def test_a_running_target_that_is_restored_away_stops(plant, admin):
    plant.target()
    version = max(
        each["version"] for each in json.loads(admin("history", plant.folder, "--json").stdout)
    )
    plant.target("Late")
    plant.start()
    admin("restore", plant.folder, version, "--yes")
    plant.until(lambda: "Late" not in plant.status.workers)
    plant.feed(insert(0))
    plant.until(lambda: plant.numbers() == [0])
    assert plant.story("Late") == ["close"]


def test_a_slip_in_context_xml_stops_nothing_and_a_removal_by_hand_does(plant):
    plant.target()
    plant.target("Gone")
    plant.start()
    text = plant.context.read_text()
    plant.context.write_text(text[:-20])
    plant.feed(insert(0))
    plant.until(lambda: plant.numbers() == plant.numbers("Gone") == [0])
    plant.context.write_text(re.sub(r'<Target name="Gone"[^>]*/>', "", text))
    plant.until(lambda: plant.story("Gone")[-1] == "close")
    plant.until(lambda: "[Gone] It has been removed from context.xml, so it stops." in plant.log)
    assert plant.worker().state == "Active"


def test_a_restart_leaves_stopped_what_the_operator_has_stopped_and_says_how_long_the_journal_lasts(
    plant, admin
):
    plant.target()
    plant.target("Resting")
    plant.start()
    plant.stop("Resting")
    plant.feed(insert(0, PAD="x" * 1_000_000))
    plant.until(lambda: plant.numbers() == [0])
    old_pid = plant.worker().pid
    said = admin("restart", plant.folder).stdout
    assert re.search(
        r"Resting +Stopped +At the recent pace, the journal can keep its events for about \d+ \w+",
        said,
    )
    assert plant.worker().pid != old_pid
    assert plant.story("Resting") == ["close"]
    assert plant.reading("Resting").restart_for == []
    admin("start", plant.folder, "Resting")
    admin("restart", plant.folder)
    assert plant.worker("Resting").state == "Active"


def test_the_journal_lasts_as_long_as_its_room_at_the_recent_pace(plant):
    plant.target()
    plant.feed(*inserts(10))
    plant.run()
    with Journal(plant.folder) as journal:
        target = journal.member("target", "Out")
        size = journal.value("SELECT sum(size) FROM blocks")
        an_hour_later = journal.value("SELECT min(time) FROM blocks") + 3600
        with_all_waiting = journal_room.seconds_left(journal, target, 0, 3 * size, an_hour_later)
        with_none_waiting = journal_room.seconds_left(
            journal, target, journal.head, 3 * size, an_hour_later
        )
    assert with_all_waiting == pytest.approx(2 * 3600)
    assert with_none_waiting == pytest.approx(3 * 3600)


def test_a_failed_target_is_a_problem_and_is_set_aside_with_its_true_number(plant):
    long_id = "t" * 60
    plant.target()
    plant.trouble(at="insert 7", do="reject")
    plant.feed(*inserts(50, tx=long_id), commit(long_id), insert(50))
    plant.run(status=1)
    [(severity, name, message)] = adapter_problems(plant)
    assert (severity, name) == ("error", "Out")
    assert "The service rejects it." in message
    with pytest.raises(ConsentNeeded, match="all 50 events"):
        positions.set_aside(plant.folder, "Out")
    with pytest.raises(AdminError, match="another transaction"):
        stuck.refuse_unless_stuck("Out", plant.worker(), shown=50)
    kept_in = agreeing(lambda consent: positions.set_aside(plant.folder, "Out", consent=consent))
    assert kept_in.read_text().count('"insert"') == 50


def test_a_refused_login_waits_5_15_and_then_60_minutes_until_there_is_progress():
    backoff = Backoff()
    assert [backoff.note_failure(0, is_login_refused=True) / 60 for _ in range(5)] == [
        5,
        15,
        60,
        60,
        60,
    ]
    assert backoff.note_failure(1, is_login_refused=True) == 5 * 60


@pytest.mark.parametrize("moment", ["start", "flush"])
def test_a_refused_login_is_made_once_and_retry_offers_the_saved_password(gated, admin, moment):
    gated.target(type_name="Gate", password="wrong-one", at=moment)
    gated.feed(*inserts(100))
    gated.start()
    gated.until(lambda: "Trying again" in gated.log)
    assert "Trying again in 300 s." in gated.log
    assert gated.log.count("A login.") == 1
    assert not gated.worker().can_set_aside
    gated.save({"password": "right-one"}, "Out")
    assert (
        "this has changed: Password. Add --saved"
        in admin("retry", gated.folder, "Out", status=1).stderr
    )
    admin("retry", gated.folder, "Out", "--as-started")
    gated.until(lambda: "Trying again in 900 s." in gated.log)
    admin("retry", gated.folder, "Out", "--saved")
    gated.until(lambda: gated.worker().state == "Active" and gated.reading().lag_events == 0)
    assert gated.log.count("A login.") == 2


def test_until_idle_gives_up_at_the_first_refused_login(gated):
    gated.target(type_name="Gate", password="wrong-one")
    assert "refuses the password" in gated.run(status=1)
    assert gated.log.count("A login.") == 1


def test_the_latest_warnings_are_listed_with_their_secrets_masked(gated, admin):
    gated.target(type_name="Gate", password="right-one")
    gated.feed(*inserts(8), insert(7))
    gated.run()
    warnings = [f"Record {number} went with ********." for number in range(8 - KEPT_WARNINGS, 8)]
    assert adapter_problems(gated) == [("warning", "Out", each) for each in warnings]
    assert (
        json.loads(admin("status", gated.folder, "--json").stdout)["targets"][0]["warnings"]
        == warnings
    )
    assert warnings[-1] in admin("status", gated.folder).stdout


@pytest.mark.parametrize(("where", "is_running"), [("oldest", True), ("now", False)])
def test_a_source_that_is_unsure_goes_on_where_the_operator_chooses(
    gated, admin, where, is_running
):
    gated.source("Tape", "Unsure")
    gated.start()
    assert gated.worker("Tape").needs_position
    if not is_running:
        gated.stop()
    assert "what it is unsure of" in admin("position", gated.folder, "Tape", where, status=1).stderr
    admin("position", gated.folder, "Tape", where, "--yes")
    if not is_running:
        gated.start()
    gated.until(
        lambda: gated.worker("Tape").state == "Ended" and f"Going on from {where}." in gated.log
    )
