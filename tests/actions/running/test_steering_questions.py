"""What stopping, retrying, setting aside and choosing a position ask, and what a yes covers."""

# ruff: noqa: F811 (fixtures of other folders are imported, and then named as arguments)

import shutil

import pytest

from admin_gui.actions.running import positions, steering
from admin_gui.model.consent import NO_CONSENT, ConsentNeeded
from admin_gui.sdk.reader import Resume
from tests.adapter.conftest import bare_plant, plant, recorder_scans  # noqa: F401
from tests.adapter.lines import commit, insert, inserts


def asked(action, *arguments, consent=NO_CONSENT):
    with pytest.raises(ConsentNeeded) as raised:
        action(*arguments, consent=consent)
    return raised.value


def yes_to(needed):
    return NO_CONSENT.adding(needed.tokens[0])


def protect(plant, admin):
    admin("configure", plant.folder, "protected=true", "--yes")


def get_stuck(plant):
    plant.target()
    plant.trouble(at="insert 0", do="reject")
    plant.feed(insert(0))
    plant.start()
    plant.until(lambda: plant.worker().state == "Failed")


def test_a_yes_to_stopping_holds_while_the_lag_grows_but_not_for_another_target(plant, admin):
    get_stuck(plant)
    plant.target("Other")
    plant.start("Other")
    protect(plant, admin)
    consent = yes_to(asked(steering.stop, plant.folder, "Other"))
    plant.feed(insert(1))
    asked(steering.stop, plant.folder, None, consent=consent)
    asked(steering.restart, plant.folder, ["Other"], consent=consent)
    steering.stop(plant.folder, "Other", consent=consent)
    assert plant.worker("Other").state == "Stopped"


def test_a_yes_to_setting_aside_does_not_cover_the_next_transaction(plant):
    plant.target()
    plant.trouble(at="insert 0", do="reject")
    plant.feed(insert(0), *inserts(3, tx="big"), commit("big"))
    plant.run(status=1)
    consent = yes_to(asked(positions.set_aside, plant.folder, "Out"))
    positions.set_aside(plant.folder, "Out", consent=consent)
    plant.run(status=1)
    again = asked(positions.set_aside, plant.folder, "Out", consent=consent)
    assert "all 3 events" in again.question.text


def test_the_commands_ask_before_setting_aside_or_killing_only_if_protected(plant, admin):
    get_stuck(plant)
    protect(plant, admin)
    assert "the one event" in admin("set-aside", plant.folder, "Out", status=1).stderr
    admin("set-aside", plant.folder, "Out", "--yes")
    assert "by force" in admin("stop", plant.folder, "--force", status=1).stderr
    assert plant.status.is_running
    admin("stop", plant.folder, "--force", "--yes")
    assert not plant.status.is_running


def test_a_retry_with_the_saved_settings_takes_yes_if_protected(plant, admin):
    plant.target()
    plant.trouble(at="insert 0", do="raise")
    plant.feed(insert(0))
    plant.start()
    plant.until(lambda: plant.worker().state == "Retrying")
    protect(plant, admin)
    assert "--yes" in admin("retry", plant.folder, "Out", "--saved", status=1).stderr
    admin("retry", plant.folder, "Out", "--saved", "--yes")


def test_a_retry_starts_nothing_that_was_stopped_or_disabled(plant, admin):
    get_stuck(plant)
    plant.target("Resting")
    plant.start("Resting")
    plant.stop("Resting")
    admin("set", plant.folder, "Out", "enabled=false")
    assert "is not failing" in admin("retry", plant.folder, "Resting", status=1).stderr
    assert "is disabled" in admin("retry", plant.folder, "Out", status=1).stderr
    assert plant.worker("Resting").state == "Stopped"


def test_a_position_is_asked_for_in_the_same_words_with_one_answer_or_both(plant):
    plant.target()
    plant.run()
    both = asked(positions.choose_position, plant.folder, "Out").question
    one = asked(positions.choose_position, plant.folder, "Out", Resume.NOW).question
    assert both.answers == ["From the Oldest Event", "From Now"]
    assert one.answers == ["From Now"]
    assert one.text in both.text


def test_a_source_that_knows_its_place_is_neither_asked_about_nor_interrupted(plant, admin):
    plant.start()
    pid = plant.worker("In").pid
    assert "nothing to choose" in admin("position", plant.folder, "In", "now", status=1).stderr
    assert plant.worker("In").pid == pid


def test_a_source_that_lacks_a_commit_is_told_that_its_transactions_are_dropped(bare_plant):
    bare_plant.feed(insert(0, tx="open"))
    bare_plant.source("In", source="events.jsonl", follow="false")
    bare_plant.run(status=1)
    question = asked(positions.choose_position, bare_plant.folder, "In").question
    assert question.answers == ["From Now"]
    assert "drop the transactions" in question.text


def test_after_state_was_deleted_a_target_does_not_pass_for_never_started(plant, admin):
    plant.target()
    plant.start()
    shutil.move(plant.folder / "state", plant.folder / "old-state")
    plant.until(lambda: plant.status.message and not plant.status.is_running)
    assert "journal is gone" in admin("position", plant.folder, "Out", "now", status=1).stderr
