"""Alerts from an adapter that really runs, to receivers on loopback."""

import io
import json
import random
import shutil
import string
import time
import zipfile
from unittest.mock import Mock

import pytest

from admin_gui.actions.environments import lifecycle, problems
from admin_gui.adapter.alerts.alerter import memory_path
from admin_gui.adapter.alerts.facts import FactFinder
from admin_gui.adapter.alerts.outbox import AlertOutbox
from admin_gui.adapter.alerts.receivers import Notification, Receiver, Tone, receivers_of
from admin_gui.adapter.journal import shared_counters
from admin_gui.adapter.journal.store import Journal
from admin_gui.environment.folder import STATE, Environment
from admin_gui.model.alert_settings import KEYS
from admin_gui.model.entries import Kind
from admin_gui.model.trends import MarkKind
from admin_gui.service import Host
from tests.adapter.lines import insert
from tests.adapter.webhook import serving
from tests.fixtures import run_until_idle

pytestmark = pytest.mark.both_services

MARKER = "Zq7marker"
LEAKY = """
    from admin_gui.sdk import AbstractTarget, Permanent, String

    class Leaky(AbstractTarget):
        def getMetadata(self):
            return [String("password", "Password", secret=True), String("how", "How")]

        def insert(self, event):
            words = f"{dict(event.data)} {self.parameters['password']}"
            print(words)
            print("Started by", words)
            self.warn(words)
            if self.parameters["how"] == "reject":
                raise Permanent(words)
            raise ConnectionError(f'{words}\\n  File "{event.data["NAME"]}", line 1, in x')
"""


@pytest.fixture
def webhook():
    with serving() as webhook:
        yield webhook


def send_to(plant, *urls, **settings):
    plant.save({"alerts": [{"url": url} for url in urls], **settings}, "")


def service(plant):
    return Host().environment(plant.folder)


def messages_in_problems(plant):
    return " ".join(problem.message for problem in problems.problems(plant.loaded))


def is_all_sent(plant):
    path = memory_path(plant.folder)
    return path.exists() and not json.loads(path.read_bytes())["waiting"]


def test_a_failure_is_told_once_through_restarts_and_then_its_end(plant, webhook):
    plant.target()
    send_to(plant, webhook.url)
    plant.trouble(at="insert 1", do="reject")
    plant.feed(insert(1))
    for _ in range(2):
        plant.run(status=1)
    assert webhook.titles == ["Test: Out has failed"]
    plant.trouble()
    plant.run()
    assert webhook.titles == ["Test: Out has failed", "Test: Out works again"]
    assert [message["type"] for message in webhook.messages] == ["failure", "success"]
    kinds = {mark.kind for mark in service(plant).trends.read("Out", 3600).marks}
    assert kinds == set(MarkKind)


def test_a_muted_target_is_told_only_once_it_is_unmuted(plant, webhook, admin):
    plant.target()
    send_to(plant, webhook.url)
    plant.trouble(at="insert 1", do="reject")
    plant.feed(insert(1))
    admin("mute", plant.folder, "out", "--for", "2h")
    plant.run(status=1)
    assert webhook.titles == []
    assert "muted until" in plant.reading().remark
    assert "muted until" in messages_in_problems(plant)
    admin("unmute", plant.folder)
    plant.run(status=1)
    assert webhook.titles == ["Test: Out has failed"]


def test_a_mute_follows_a_rename(plant, admin):
    plant.target()
    admin("mute", plant.folder, "out")
    admin("rename", plant.folder, "Out", "New")
    assert plant.reading("New").mute


def test_a_batch_that_is_still_filling_is_no_lag(plant):
    plant.target("Out", "Ledger")
    plant.feed(insert(1))
    plant.start()

    def is_well_with_a_batch():
        facts = FactFinder().look(plant.loaded, {}, time.time())
        return any(each.lag_events and not each.lag_seconds for each in facts.members)

    plant.until(is_well_with_a_batch)


def test_a_target_that_was_killed_while_it_waited_can_lag(plant):
    plant.target()
    plant.start()
    with Journal(plant.folder) as journal:
        [target] = journal.members(Kind.TARGET)
        path = journal.counters_path(target)
    plant.until(lambda: shared_counters.read(path)[shared_counters.Slot.IS_WAITING])
    plant.kill()
    plant.feed(insert(1))
    plant.trouble(at="insert 1", do="wait")
    plant.start("In")
    plant.until(lambda: plant.reading().lag_events)
    plant.start("Out")
    plant.until(lambda: "held" in plant.story())
    facts = FactFinder().look(plant.loaded, {}, time.time() + 1)
    assert any(each.lag_seconds for each in facts.members)


def test_a_target_that_hangs_lags_and_recovers(plant, webhook):
    plant.target()
    plant.limit_journal(1)
    send_to(plant, webhook.url, **{"@alertLag": "0.1"})
    plant.trouble(at="insert 1", do="wait")
    text = "".join(random.Random(1).choices(string.ascii_letters, k=4000))
    plant.feed(*({**insert(n), "data": {"ISN": n, "TEXT": text}} for n in range(1, 600)))
    plant.start()
    plant.until(lambda: webhook.titles)
    assert plant.until(lambda: "It lags" in messages_in_problems(plant))
    plant.trouble()
    plant.until(lambda: len(webhook.titles) > 1 and not plant.reading().is_lagging)
    # With so low a limit, the rest of the events may make it lag anew.
    assert webhook.titles[:2] == ["Test: Out lags", "Test: Out has caught up"]


def held_names(plant):
    facts = FactFinder().look(plant.loaded, {}, time.time())
    return {each.name for each in facts.members if each.is_held}


def test_a_failing_target_that_is_disabled_but_still_runs_sends_nothing(plant):
    plant.target()
    plant.trouble(at="insert 1", do="raise")
    plant.feed(insert(1))
    plant.start()
    plant.until(lambda: plant.worker().state == "Retrying")
    plant.save({"@enabled": "false"}, "Out")
    assert held_names(plant) == {"Out"}


def test_a_retrying_target_has_not_failed_for_good_while_a_restart_waits_for_another(plant):
    plant.target()
    plant.target("Slow")
    plant.trouble(at="insert 1", do="raise")
    plant.trouble("Slow", at="insert 1", do="wait")
    plant.feed(insert(1))
    plant.start()
    plant.until(lambda: plant.worker().state == "Retrying" and "held" in plant.story("Slow"))
    ended = plant.in_background("restart")
    plant.until(lambda: plant.worker().state == "Failed")
    assert "Out" in held_names(plant)
    plant.trouble("Slow")
    ended()
    plant.until(lambda: not held_names(plant))


@pytest.mark.parametrize("damaged", ["context.xml", "state/journal.db"])
def test_a_start_that_fails_again_and_again_is_told_once_and_then_its_end(plant, webhook, damaged):
    plant.target()
    send_to(plant, webhook.url)
    plant.run()
    path = plant.folder / damaged
    sound = path.read_bytes()
    path.write_bytes(b"<damaged" * 1000)
    for _ in range(2):
        plant.run(status=1)
    assert webhook.titles == ["Test: The adapter cannot start"]
    path.write_bytes(sound)
    plant.run()
    assert webhook.titles[1:] == ["Test: The adapter runs again"]


def test_a_second_start_beside_the_running_adapter_sends_nothing(plant, webhook):
    plant.target()
    send_to(plant, webhook.url)
    plant.start()
    assert "already running" in plant.run(status=1)
    assert webhook.titles == []


def test_a_url_that_apprise_does_not_know_is_one_problem_whether_the_adapter_runs_or_not(plant):
    plant.target()
    send_to(plant, "nosuchservice://token")
    assert messages_in_problems(plant).count("does not understand") == 1
    plant.start()
    plant.until(lambda: plant.status.alert_faults)
    assert messages_in_problems(plant).count("does not understand") == 1


@pytest.mark.parametrize("scheme", ["json", "mailto"])
def test_an_alert_waits_for_a_slow_answer_instead_of_being_sent_again(webhook, monkeypatch, scheme):
    def connect(address, timeout, *arguments, **options):
        limits.append(timeout)
        raise ConnectionRefusedError

    limits = []
    monkeypatch.setattr("socket.create_connection", connect)
    monkeypatch.setattr("urllib3.util.connection.create_connection", connect)
    url = f"{scheme}://{webhook.address}/?from=a@example.com&to=b@example.com"
    outbox = AlertOutbox(Mock(notification=lambda _: Notification("a", "b", Tone.TROUBLE)), [])
    outbox.follow([Receiver("Receiver 1", url)])
    outbox.add([Mock()])
    outbox.wait(90)
    outbox.follow([])
    assert limits[0] >= 600


def test_what_is_set_aside_by_itself_is_told_as_that_alone(plant, webhook):
    plant.target(_setAsideLimit="5")
    send_to(plant, webhook.url)
    plant.trouble(at="insert 1", do="reject")
    plant.feed(insert(1), insert(2))
    run_until_idle(plant.folder)
    assert webhook.titles == ["Test: Out has events set aside"]


def test_an_adapter_that_cannot_go_on_says_so(plant, webhook):
    plant.target()
    send_to(plant, webhook.url)
    plant.start()
    (plant.folder / STATE).rename(plant.folder / "gone")
    plant.until(lambda: "Test: The adapter has stopped by itself" in webhook.titles)


def test_settings_take_effect_without_a_restart(plant, webhook):
    plant.target()
    plant.start()
    send_to(plant, webhook.url, heartbeat=f"http://me:pw@{webhook.address}/beat")
    plant.save({"@expectEvery": "0.1"}, "In")
    plant.until(lambda: webhook.beats and webhook.titles)
    assert webhook.beats[0] == ("/beat", "Basic bWU6cHc=")
    assert webhook.titles == ["Test: In is silent"]
    assert plant.reading().restart_cause is None
    assert plant.reading("In").restart_cause is None
    assert plant.loaded.launch(plant.entry("Out")).environment == {}


def test_an_unclean_stop_waits_for_a_receiver_that_refuses_and_holds_up_no_other(plant, webhook):
    plant.target()
    with serving() as well:
        send_to(plant, webhook.url, well.url)
        webhook.status = 503
        plant.start()
        plant.kill()
        plant.start()
        plant.until(lambda: "Receiver 1 cannot be reached" in messages_in_problems(plant))
        plant.until(lambda: well.titles)
        webhook.status = 200
        plant.until(lambda: is_all_sent(plant) and not plant.status.alert_faults)
        assert webhook.titles == well.titles == ["Test: The adapter stopped uncleanly"]


def test_a_receiver_that_hangs_delays_no_event_and_no_stop(plant, webhook):
    plant.target()
    webhook.is_open.clear()
    send_to(plant, f"{webhook.url}?rto=3600")
    plant.save({"@expectEvery": "0.1"}, "In")
    plant.start()
    plant.until(lambda: "Receiver 1 is slow to answer" in messages_in_problems(plant))
    plant.feed(insert(1))
    plant.until(plant.numbers)
    plant.stop()
    assert not plant.status.is_running
    assert not is_all_sent(plant)


def test_a_test_says_how_each_receiver_took_it(plant, webhook, admin):
    admin("test-alert", plant.folder, status=1)
    send_to(plant, webhook.url, "nosuchservice://token")
    results = service(plant).alerts.send_test()
    assert results[0].text == "Receiver 1 has taken the test."
    assert "does not understand" in results[1].text
    assert webhook.titles == ["Test: This is a test alert"]


@pytest.mark.parametrize("span", ["0s", "31d", "soon", "5"])
def test_a_mute_needs_a_span_within_the_limit(plant, admin, span):
    admin("mute", plant.folder, "--for", span, status=1 if span[-1] in "sd" else 2)


@pytest.mark.parametrize("setting", ["heartbeat=no-scheme", "metricsAddress=9464"])
def test_an_address_of_the_wrong_form_is_refused(plant, admin, setting):
    admin("configure", plant.folder, setting, status=1)


def test_show_has_the_settings_but_no_url_that_was_typed_in_by_hand(plant, admin):
    send_to(plant, "nosuch://token", **{"@alertLag": "77"})
    plant.type_in("${secret:Test.url}", f"nosuch://{MARKER}")
    shown = admin("show", plant.folder).stdout
    assert "alertLag" in shown
    assert MARKER not in shown
    with zipfile.ZipFile(io.BytesIO(service(plant).support.bundle(False))) as archive:
        assert MARKER.encode() not in archive.read("context.xml")


def test_a_clone_has_none_of_it(plant, webhook, tmp_path):
    settings = {"heartbeat": f"http://{webhook.address}/", "@metricsAddress": webhook.address}
    send_to(plant, webhook.url, **settings)
    plant.save({"@expectEvery": "5"}, "In")
    clone = Environment.load(lifecycle.clone(plant.folder, tmp_path / "Copy"))
    assert not KEYS & clone.context.own.settings.keys()
    assert "@expectEvery" not in clone.entry("In").settings


def test_a_promotion_leaves_the_alerts_of_its_destination_alone(plant, admin, tmp_path):
    send_to(plant, "nosuch://test", **{"@alertLag": "5"})
    plant.save({"@expectEvery": "5"}, "In")
    other = lifecycle.create(tmp_path / "Production")
    admin("configure", other, 'alerts=[{"url": "nosuch://production"}]', "alertLag=600")
    before = Environment.load(other).context.own.settings
    admin("promote", plant.folder, other, "In", "--yes")
    assert "@expectEvery" not in Environment.load(other).entry("In").settings
    admin("set", other, "In", "expectEvery=3600")
    plant.save({"@description": "Changed"}, "In")
    admin("promote", plant.folder, other, "In", "--yes")
    promoted = Environment.load(other)
    assert promoted.entry("In").settings["@expectEvery"] == "3600"
    assert promoted.context.own.settings == before
    assert [each.url for each in receivers_of(promoted)] == ["nosuch://production"]


def test_no_record_and_no_secret_gets_into_an_alert_a_metric_or_a_bundle(plant, webhook, write):
    plant.register(shutil.copy(write("leaky.py", LEAKY), plant.folder / "leaky.py"))
    for how in ("reject", "raise"):
        plant.target(how, "Leaky", password=f"{MARKER}-password", how=how)
    heartbeat = f"http://{webhook.address}/{MARKER}"
    send_to(plant, f"{webhook.url}/{MARKER}", f"nosuch://{MARKER}", heartbeat=heartbeat)
    plant.feed({**insert(1), "data": {"NAME": MARKER}})
    with plant.events.open("a") as events:
        events.write(f"not JSON: {MARKER}\n")
    plant.run(status=1)
    assert MARKER in plant.log
    assert len(webhook.messages) == 3
    assert "Its connection failed." in json.dumps(webhook.messages)

    def bundled(with_messages):
        content = service(plant).support.bundle(with_messages)
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            assert not [name for name in archive.namelist() if name.endswith("unreadable")]
            return b"\n".join(map(archive.read, archive.namelist())).decode()

    assert MARKER not in json.dumps(webhook.messages)
    assert MARKER not in service(plant).support.metrics()
    assert MARKER not in bundled(False)
    assert 'leaky.py", line' in bundled(False)
    assert "Alert sent: reject has failed" in bundled(False)
    assert MARKER in bundled(True)
    assert f"{MARKER}-password" not in bundled(True)
    assert f"/{MARKER}" not in bundled(True)
    assert plant.files_with(f"/{MARKER}") == []
