"""A mirror that may lack something is not green until the operator has chosen."""

import json
import shutil
import time

import pytest

from admin_gui.model.consent import ConsentNeeded
from admin_gui.model.loads import LoadChoice
from admin_gui.service import Host
from tests.adapter.lines import create, insert, inserts
from tests.adapter.loads.conftest import REFRESH


@pytest.fixture
def delivered(plant, stores):
    """The mirror Out has had the whole file EMP, and CARS."""
    stores.add()
    plant.feed(create(PAY="integer"), REFRESH, *inserts(3, op="populate", PAY=9))
    plant.feed(insert(7, file="CARS"))
    plant.run()
    return stores


def question_of(plant):
    with pytest.raises(ConsentNeeded) as asked:
        Host().environment(plant.folder).loads.settle("Out")
    return asked.value.question


def test_a_new_destination_needs_a_load_which_a_reload_gives_it(plant, delivered):
    delivered.command("set", "Out", "place=there", "preSql=DELETE FROM x")
    assert '"Place" changed' in delivered.command("status", status=1).stderr
    assert "It needs a load" in delivered.command("problems", status=1).stdout
    question = question_of(plant)
    assert list(question.answers) == list(LoadChoice)
    assert "4 records of 2 files" in question.text
    assert "DELETE FROM x" in question.text
    delivered.command("reload", "Out", "--yes")
    plant.run()
    assert delivered.held(place="there")["files"] == delivered.held()["files"]
    delivered.command("status")


def test_a_running_target_is_restarted_for_its_reload(plant, delivered):
    plant.start()
    plant.type_in('name="Out"', 'name="Out" omit="PAY"')
    assert delivered.failure().endswith('"Fields to leave out" changed (EMP).')
    delivered.command("reload", "Out", "emp", "--yes")
    plant.until(lambda: delivered.held()["files"]["EMP"].get("2") == {"ISN": 2})
    plant.until(lambda: plant.reading().holdings.load is None)
    assert delivered.failure() == ""
    assert "populate 7" not in delivered.calls()


def test_changes_only_goes_on_in_a_new_store_and_leaves_a_remark(plant, delivered):
    delivered.command("set", "Out", "place=there")
    delivered.command("reload", "Out", "--changes-only", "--yes")
    plant.feed(insert(3))
    plant.run()
    assert delivered.numbers(place="there") == [3]
    assert f"Changes only since {time.strftime('%Y')}" in delivered.command("status").stdout
    delivered.command("reload", "Out", "--yes")
    plant.run()
    assert plant.reading().remark == ""


def test_the_same_data_at_a_new_address_needs_no_load(plant, delivered):
    shutil.copy(plant.folder / "Out.here", plant.folder / "Out.ther")
    delivered.command("set", "Out", "place=there")
    delivered.command("reload", "Out", "--same-data", "--yes")
    plant.feed(insert(3))
    plant.run()
    assert delivered.calls(place="there") == [*delivered.calls(), "insert 3"]
    assert plant.reading().remark == ""


def test_an_address_that_has_proved_empty_does_not_have_the_same_data(plant, delivered):
    delivered.command("set", "Out", "place=there")
    delivered.command("reload", "Out", "EMP", "--yes")
    plant.run()
    refusal = delivered.command("reload", "Out", "--same-data", "--yes", status=1).stderr
    assert "no new address" in refusal
    delivered.command("status", status=1)


def test_a_new_password_is_no_new_destination(plant, stores):
    stores.add(place="heredb://me:first-word@host/db")
    plant.feed(insert(1))
    plant.run()
    stores.command("set", "Out", "place=heredb://me:second-word@host/db")
    assert stores.failure() == ""


def test_a_change_that_is_taken_back_needs_a_load_only_if_events_flowed(plant, delivered):
    delivered.command("set", "Out", "files=CARS")
    plant.run()
    assert "Not kept up to date since" in plant.reading().remark
    delivered.command("set", "Out", "files=")
    plant.run()
    assert plant.reading().remark == ""
    delivered.command("set", "Out", "files=CARS")
    plant.feed(insert(1, op="delete"))
    plant.run()
    delivered.command("set", "Out", "files=")
    assert delivered.failure().endswith("(EMP).")
    plant.run()
    assert delivered.failure().endswith("(EMP).")
    delivered.command("reload", "Out", "EMP", "--yes")
    plant.run()
    assert delivered.numbers() == [0, 2]
    assert plant.reading().remark == ""


def test_another_source_and_an_operation_that_was_off_need_a_load(plant, delivered):
    plant.feed(insert(5), path=plant.folder / "other.jsonl")
    plant.source("Other", source="other.jsonl")
    delivered.command("set", "Out", "delete=false")
    plant.run()
    assert delivered.failure() == ""
    delivered.command("set", "Out", "delete=true", "source=Other")
    assert "other sources" in delivered.failure()
    assert '"Deletes" was off' in delivered.failure()


def test_a_mirror_that_passes_over_events_needs_a_load_and_a_history_does_not(plant, delivered):
    delivered.add("Late", _startFrom="now")
    delivered.add("History", _startFrom="now", mode="history")
    plant.target("Declared", _startFrom="now", _mirrors="true")
    delivered.command("set", "Out", "enabled=false")
    plant.feed(insert(3))
    plant.run()
    delivered.command("set", "Out", "enabled=true")
    assert delivered.failure() == ""
    delivered.command("position", "Out", "now", "--yes")
    assert "moved past events" in delivered.failure()
    assert "began without" in delivered.failure("Late")
    assert "began without" in delivered.failure("Declared")
    assert plant.reading("History").remark == ""
    delivered.command("position", "Out", "oldest", "--yes")
    assert delivered.failure() == ""


def test_a_sources_own_refresh_ends_the_need_of_that_file(plant, delivered):
    delivered.add("Late", _startFrom="now")
    plant.feed(REFRESH, insert(1, op="populate"))
    plant.run()
    assert delivered.failure("Late").endswith("(CARS).")


def test_a_mirror_that_lacks_a_record_gets_its_unchanged_values(plant, delivered):
    delivered.add("Late", _startFrom="now")
    plant.feed(insert(1, op="update") | {"unchanged": ["PAY"]})
    plant.run()
    assert delivered.held("Late")["files"] == {"EMP": {"1": {"ISN": 1, "PAY": 9}}}


def test_a_target_can_say_that_its_table_is_gone(plant, delivered):
    plant.trouble(at="insert 3", do="lose")
    plant.feed(insert(3))
    plant.run()
    assert delivered.failure() == "It needs a load. Its table was gone (EMP)."
    assert list(question_of(plant).answers) == [LoadChoice.RELOAD, LoadChoice.CHANGES_ONLY]


def test_a_store_from_before_its_last_reload_needs_another(plant, delivered):
    backup = (plant.folder / "Out.here").read_bytes()
    delivered.command("reload", "Out", "--yes")
    plant.run()
    (plant.folder / "Out.here").write_bytes(backup)
    plant.run()
    assert "from before its last load" in delivered.failure()


def test_a_target_that_appends_is_only_offered_a_load(plant, stores):
    stores.add(mode="history", _files="CARS")
    plant.feed(insert(1), insert(7, file="CARS"))
    plant.run()
    stores.command("set", "Out", "files=")
    assert "A reload would give it" in stores.command("status").stdout
    assert "added to what it has had" in question_of(plant).text


def test_a_choice_lets_no_later_loss_of_its_store_pass(plant, delivered):
    plant.start()
    delivered.command("reload", "Out", "--yes")
    plant.until(lambda: plant.reading().holdings.load is None)
    plant.stop()
    (plant.folder / "Out.here").unlink()
    assert "no stored position" in plant.run(status=1)


def test_a_mirror_whose_events_are_gone_goes_on_after_a_reload(plant, stores):
    stores.add()
    plant.feed(REFRESH, insert(999, op="populate"))
    plant.run()
    backup = (plant.folder / "Out.here").read_bytes()
    stores.fill(50)
    (plant.folder / "Out.here").write_bytes(backup)
    assert "no longer in the journal" in plant.run(status=1)
    stores.command("reload", "Out", "--yes")
    plant.feed(insert(51))
    plant.run()
    assert stores.numbers() == list(range(52))
    stores.command("status")


def test_a_restored_version_can_need_a_load(plant, stores):
    stores.add()
    stores.command("set", "Out", "omit=PAY")
    plant.feed(insert(1, PAY=9))
    plant.run()
    earlier = json.loads(stores.command("history", "--json").stdout)[-2]
    stores.command("restore", earlier["version"], "--yes")
    [target] = json.loads(stores.command("status", "--json", status=1).stdout)["targets"]
    assert target["needs_load"]
