"""Rules across fields, choices from the server and Try of a source, through the commands."""

import json

import pytest

from admin_gui.actions.environments import lifecycle
from admin_gui.model.choices import MAX_CHOICES
from admin_gui.model.trials import FIRST_EVENTS
from admin_gui.service import Host
from tests.actions.settings import asked_types
from tests.fixtures import Site

SECRET = "open-sesame"


@pytest.fixture
def shop(tmp_path):
    return asked_types.set_up(Site(lifecycle.create(tmp_path / "Shop")))


def test_set_saves_and_names_the_broken_rule_and_check_fails_for_it(admin, shop):
    warning = admin("set", shop.folder, "Range", "low=10", f"password={SECRET}").stderr
    assert "High (high): Must be at least 10. ********" in warning
    assert shop.values("Range")["low"] == 10
    checked = admin("check", shop.folder, "Range", status=1).stdout
    assert "High (high): Must be at least 10. ********" in checked
    assert admin("set", shop.folder, "Range", "high=10").stderr == ""


def test_an_edit_that_no_rule_reads_starts_no_process(admin, shop):
    before = asked_types.questions(shop)
    admin("set", shop.folder, "Range", "server=a", "--description", "b")
    assert asked_types.questions(shop) == before


def test_the_rules_wait_only_for_the_values_that_they_read(shop):
    trials = Host().environment(shop.folder).trials
    assert list(trials.broken_rules("Range", {"low": "10"})) == ["high"]
    assert trials.broken_rules("Range", {"low": "10", "high": "ten"}) == {}
    assert trials.broken_rules("Range", {"low": "${env:NO_SUCH_VARIABLE}"}) == {}


def test_rules_that_raise_say_so_without_the_secret(admin, shop):
    warning = admin("set", shop.folder, "Range", "low=13", f"password={SECRET}").stderr
    assert "could not be checked together" in warning
    assert "unlucky ********" in warning


def test_choices_follow_the_other_values_and_hold_no_secret(admin, shop):
    shop.save({"password": SECRET, "shelf": None}, "Range")
    failure = admin("choices", shop.folder, "Range", "shelf", status=1).stderr
    assert "Enter the server first, not ********." in failure
    shop.save({"server": "a"}, "Range")
    listed = admin("choices", shop.folder, "Range", "SHELF", "--json")
    assert json.loads(listed.stdout) == ["a-top", "a-bottom"]
    assert "hold a secret" in listed.stderr
    assert "It does for: shelf." in admin("choices", shop.folder, "Range", "low", status=1).stderr


def test_an_endless_list_is_cut_and_says_so(shop):
    offer = Host().environment(shop.folder).trials.choices("Range", "shelf", {"server": "endless"})
    assert len(offer.values) == MAX_CHOICES
    assert "Only the first" in offer.remark


def test_a_server_that_never_answers_runs_into_the_time_limit(admin, shop):
    shop.save({"server": "hangs"}, "Range")
    admin("configure", shop.folder, "timeLimit=1")
    assert "1 second" in admin("choices", shop.folder, "Range", "shelf", status=1).stderr


@pytest.mark.parametrize(
    ("type_name", "settings", "key", "words"),
    [
        ("Database", {"url": "postgresql://h:99999/d"}, "url", "between 1 and 65535"),
        ("Database", {"column": "*, NAME"}, "column", "either * or a list"),
        ("Database", {"postSql": "SELECT 'a"}, "postSql", "never closed"),
        ("Files", {"storage": "s3", "prefix": "../up"}, "prefix", "plain path"),
        ("Kafka", {"servers": "k", "topic": "a b"}, "topic", "only letters"),
        ("Kafka", {"servers": "k", "username": "u", "password": "p-w"}, "tls", "unencrypted"),
        ("Message Queue", {"host": "q", "username": "u", "password": "p-w"}, "tls", "unencrypted"),
        ("Web Service", {"url": "https://w", "token": "t-n", "username": "u"}, "token", "only one"),
    ],
)
def test_a_built_in_target_finds_a_fault_without_starting(site, type_name, settings, key, words):
    site.add("Out", {}, type_name)
    faults = Host().environment(site.folder).trials.broken_rules("Out", settings)
    assert list(faults) == [key]
    assert words in faults[key]


def test_a_pattern_says_in_words_what_it_wants(admin, site):
    site.add("Out", {}, "Database")
    refusal = admin("set", site.folder, "Out", "batchTimeout=soon", status=1).stderr
    assert "Must be a number and s, ms or us, such as 500ms." in refusal


def test_try_shows_a_sources_first_events_and_leaves_no_trace(admin, shop):
    shop.save({"password": SECRET}, "Clock")
    before = shop.files()
    printed = admin("try", shop.folder, "Clock").stdout
    assert printed.startswith("insert TICKS ISN 1\n")
    assert f"Clock gave {FIRST_EVENTS} events, and has not moved." in printed
    assert SECRET not in printed
    assert shop.files() == before
    assert not (shop.folder / "acknowledged").exists()


def test_try_shows_what_came_before_a_failure(admin, shop):
    shop.save({"last": "13", "password": SECRET}, "Clock")
    result = admin("try", shop.folder, "Clock", status=1)
    assert "insert TICKS ISN 1" in result.stdout
    assert "unlucky ********" in result.stderr


def test_try_never_reads_a_source_that_reading_may_move(admin, shop):
    shop.add("Queue", {}, "Draining", "source")
    assert "cannot be tried" in admin("try", shop.folder, "Queue", status=1).stderr
    assert not (shop.folder / "drained").exists()
    assert "Name the events" in admin("try", shop.folder, "Range", status=1).stderr
