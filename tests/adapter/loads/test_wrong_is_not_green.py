"""A reload, a resend or a Verify ends only the needs and the marks that it has made up for."""

import pytest

from admin_gui.actions.records import reloading
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import load_state, needs
from admin_gui.model.consent import ConsentNeeded
from admin_gui.model.entries import Kind
from admin_gui.model.loads import LoadNeed, NeedCause
from tests.adapter.lines import commit, create, insert, inserts
from tests.adapter.loads.conftest import REFRESH
from tests.adapter.loads.test_reload import repair
from tests.adapter.set_aside import steps
from tests.adapter.set_aside.test_transactions import REFUSE
from tests.fixtures import run_until_idle

SHARED = {"table": "EMP", "shareTables": "true"}


def miss_a_delete(plant, admin, operation, **settings):
    """Has the target Db hold the records 1 and 2, of which the source has deleted the first."""
    steps.add_database(plant, **settings)
    plant.feed(create(NAME="string"), *inserts(1, 3, op=operation, NAME="old"))
    plant.run()
    plant.feed(insert(1, op="delete"))
    admin("set", plant.folder, "Db", "files=CARS")
    plant.feed(insert(7, file="CARS"))
    plant.run()
    admin("set", plant.folder, "Db", "files=EMP")
    admin("reload", plant.folder, "Db", "--yes")
    plant.run()


def test_a_missed_delete_outlasts_a_reload_and_a_verify_of_a_file_that_is_not_whole(plant, admin):
    miss_a_delete(plant, admin, "insert")
    admin("verify", plant.folder, "Db")
    assert "records that the source has deleted" in plant.reading("Db").failure
    steps.run_sql(plant, "DELETE FROM EMP WHERE ISN = 1")
    admin("verify", plant.folder, "Db")
    assert plant.reading("Db").failure == ""


def test_a_missed_delete_outlasts_a_reload_and_a_verify_of_a_shared_table(plant, admin):
    miss_a_delete(plant, admin, "populate", **SHARED)
    admin("verify", plant.folder, "Db")
    assert "records that the source has deleted" in plant.reading("Db").failure
    admin("reload", plant.folder, "Db", "--changes-only", "--yes")
    assert plant.reading("Db").failure == ""


def test_a_delete_that_was_set_aside_outlasts_a_reload_of_a_shared_table(plant, admin):
    steps.add_database(plant, **SHARED, **{"@setAsideLimit": "1"})
    plant.feed(create(NAME="string"), *inserts(1, 3, op="populate", NAME="old"))
    plant.feed(insert(7, file="CARS"))
    plant.run()
    steps.run_sql(plant, REFUSE)
    plant.feed(insert(1, "t", "delete"), insert(3, "t", NAME="bad"), commit("t"))
    plant.run()
    steps.run_sql(plant, "DROP TRIGGER refuse")
    admin("reload", plant.folder, "Db", "--yes")
    plant.run()
    assert steps.states(plant) == ["Waiting"]
    admin("discard", plant.folder, "Db", "--yes")
    admin("verify", plant.folder, "Db")
    assert steps.states(plant) == ["Discarded"]


def test_a_change_is_not_taken_back_once_records_were_rewritten_under_it(plant, stores):
    stores.add()
    plant.feed(REFRESH, insert(1, op="populate", PAY=9))
    plant.run()
    stores.command("set", "Out", "omit=PAY")
    repair(plant, 1)
    stores.command("set", "Out", "omit=")
    assert "needs a load" in stores.failure()


def test_a_verify_ends_no_need_that_has_come_up_while_it_ran(plant, stores):
    stores.add()
    plant.feed(REFRESH, insert(1, op="populate"))
    plant.run()
    with Journal(plant.folder) as journal:
        target = journal.member(Kind.TARGET, "Out")
        with load_state.changing(journal, target) as state:
            needs.add(state, LoadNeed(NeedCause.REPORTED, "Its table was gone.", ("EMP",)))
        needs.note_proved_equal(journal, target, ["EMP"], doubtful_files=[], earlier_needs=[])
    assert "Its table was gone" in stores.failure()


def offered(plant):
    with pytest.raises(ConsentNeeded) as needed:
        reloading.settle(plant.folder, "Db")
    return needed.value.question.answers


@pytest.mark.parametrize(("operation", "settings"), [("insert", {}), ("populate", SHARED)])
def test_a_reload_is_not_offered_for_deletes_that_it_cannot_make(plant, admin, operation, settings):
    miss_a_delete(plant, admin, operation, **settings)
    assert offered(plant) == ["Changes Only"]


def test_a_reload_is_not_offered_again_while_the_kept_records_are_still_broken(plant, admin):
    steps.add_database(plant)
    plant.feed(create(NAME="string"), *inserts(1, 3, op="populate", NAME="old"), b"???\n")
    plant.run(status=1)
    steps.set_aside(plant, "In", [])
    run_until_idle(plant.folder)
    admin("set", plant.folder, "Db", "url=sqlite:///other.db")
    assert "Reload Now" in offered(plant)
    admin("reload", plant.folder, "Db", "--yes")
    run_until_idle(plant.folder)
    assert offered(plant) == ["Changes Only"]


def test_a_command_that_makes_a_load_needed_says_so(plant, admin):
    steps.add_database(plant)
    plant.feed(create(NAME="string"), *inserts(1, 3, op="populate", NAME="old"))
    plant.run()
    assert admin("set", plant.folder, "Db", "@description=Ours").stderr == ""
    hint = admin("set", plant.folder, "Db", "url=sqlite:///other.db").stderr
    assert hint.startswith("Db needs a load.")
    assert "target-admin reload DIR Db" in hint
