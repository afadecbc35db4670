"""What the journal keeps, and where each target goes on from."""

import shutil

import pytest

from admin_gui.actions.running import positions, steering
from admin_gui.actions.settings import entries
from admin_gui.adapter.journal.store import Journal, journal_path
from tests.adapter.lines import commit, create, insert, inserts
from tests.fixtures import agreeing

PAD = "x" * 6000


def fill(plant, numbers, name="Out"):
    """One block for each, two of which pass the journal's least size."""
    for number in numbers:
        plant.feed(insert(number, PAD=PAD))
        plant.until(lambda: plant.reading("In").counts["insert"] and number in plant.numbers(name))  # noqa: B023


def test_delivered_events_are_trimmed_and_a_new_target_gets_the_creates_and_the_records(plant):
    plant.limit_journal(0.01)
    plant.target()
    plant.feed(create(OLD="date"), create(PAD="string") | {"tx": "t"}, commit("t"))
    plant.start()
    fill(plant, range(6))
    plant.target("Oldest")
    plant.target("Now", _startFrom="now")
    steering.restart(plant.folder, ["Oldest", "Now"])
    plant.until(lambda: 5 in plant.numbers("Oldest"))
    fill(plant, [6], "Now")
    assert (
        plant.calls("Oldest")[0]
        == plant.calls("Now")[0]
        == ["create", "EMP", create(PAD="string")["fields"], None]
    )
    loaded = [f"populate {number}" for number in range(4)]
    assert plant.story("Oldest")[2:8] == [*loaded, "commit load-1-0", "insert 4"]
    assert plant.numbers("Now") == [6]


def test_a_disabled_target_pauses_the_source_by_name_and_later_gets_everything(plant, admin):
    plant.limit_journal(0.01)
    plant.target()
    plant.target("Held")
    plant.start()
    admin("set", plant.folder, "Held", "--disable")
    assert plant.reading("Held").restart_for == ["being disabled"]
    admin("restart", plant.folder, "Held")
    fill(plant, range(2))
    plant.feed(insert(2))
    plant.until(lambda: plant.worker("In").state == "Paused")
    assert plant.reading("In").remark == "The journal is full of events that Held has not had."
    assert (plant.reading("Held").worker.state, plant.numbers()) == ("Disabled", [0, 1])
    assert (
        "2 events have not been delivered" in admin("remove", plant.folder, "Held", status=1).stderr
    )
    admin("set", plant.folder, "Held", "--enable")
    admin("start", plant.folder, "Held")
    plant.until(
        lambda: (
            plant.numbers("Held") == plant.numbers() == [0, 1, 2]
            and plant.worker("In").state == "Active"
        )
    )


def test_until_idle_ends_when_a_failed_target_holds_a_full_journal_and_removing_it_frees_that(
    plant, admin
):
    plant.limit_journal(0.01)
    plant.target(type_name="Ledger")
    plant.target("Held")
    plant.trouble("Held", at="insert 0", do="reject")
    plant.feed(*inserts(2000, PAD=PAD))
    errors = plant.run(status=1)
    assert (
        "In cannot go on. The journal is full of events that Held has not had. Held: The service"
        in errors
    )
    admin("remove", plant.folder, "Held", "--yes")
    plant.run()
    assert plant.stored() == list(range(2000))
    with Journal(plant.folder) as journal:
        assert journal.oldest > 1000


def test_a_rename_keeps_the_position_and_a_namesake_starts_afresh(plant):
    plant.target(type_name="Ledger")
    plant.feed(insert(0))
    plant.run()
    entries.rename(plant.loaded, "Out", "New")
    entries.rename(plant.loaded, "In", "File")
    (plant.folder / "Out.calls").rename(plant.folder / "New.calls")
    plant.target()
    plant.feed(insert(1))
    plant.run()
    assert (plant.stored("New"), plant.numbers()) == ([0, 1], [0, 1])
    assert list(plant.status.workers) == ["Out", "File", "New"]


def lose_the_state(plant):
    shutil.rmtree(plant.folder / "state")


def lose_the_data(plant):
    (plant.folder / "Out.calls").unlink()


def lose_the_journal(plant):
    journal_path(plant.folder).unlink()


def lose_the_gauges(plant):
    shutil.rmtree(plant.folder / "state" / "gauges")


@pytest.mark.parametrize(
    ("kind", "accident", "words"),
    [
        ("Ledger", lose_the_state, "from another journal or another target"),
        ("Ledger", lose_the_data, "its data is new or gone"),
        ("Recorder", lose_the_state, "position is lost"),
        ("Recorder", lose_the_journal, "from another journal"),
        ("Recorder", lose_the_gauges, "position is lost"),
    ],
)
def test_a_position_that_cannot_be_trusted_waits_for_the_operator(
    plant, admin, kind, accident, words
):
    plant.target(type_name=kind)
    plant.feed(insert(0))
    plant.run()
    accident(plant)
    before = plant.stored() + plant.numbers()
    assert words in plant.run(status=1)
    assert words in plant.run(status=1)
    assert (plant.worker().needs_position, plant.stored() + plant.numbers()) == (True, before)
    admin("position", plant.folder, "Out", "oldest", "--yes")
    admin("status", plant.folder)
    plant.run()
    assert plant.stored() + plant.numbers() == [*before, 0]


@pytest.mark.parametrize("restored", ["state", "state/journal.db"])
def test_a_journal_from_a_backup_is_noticed_however_fast_the_source_fills_it(
    plant, tmp_path, restored
):
    plant.target(type_name="Ledger")
    plant.run()
    shutil.copytree(plant.folder / "state", tmp_path / "state")
    plant.feed(*inserts(3))
    plant.run()
    if restored == "state":
        lose_the_state(plant)
    (tmp_path / restored).replace(plant.folder / restored)
    assert "backup" in plant.run(status=1)
    assert "backup" in plant.run(status=1)


def test_a_store_from_a_backup_gets_again_what_it_lacks(plant):
    plant.target(type_name="Ledger", size="1")
    plant.feed(*inserts(3))
    plant.run()
    path = plant.folder / "Out.calls"
    path.write_text(path.read_text().splitlines(True)[0])
    plant.run()
    assert plant.stored() == [0, 1, 2]


def test_a_crash_after_the_operators_choice_repeats_and_skips_nothing(plant):
    plant.target(type_name="Ledger")
    plant.feed(*inserts(3))
    plant.run()
    for trouble in ({"at": "stored"}, {"at": "flush 0"}):
        agreeing(
            lambda consent: positions.choose_position(
                plant.folder, "Out", "oldest", consent=consent
            )
        )
        plant.trouble(**trouble, do="die", once=True)
        plant.run()
    assert plant.stored() == [0, 1, 2] * 3


def test_now_passes_over_what_waits_also_in_a_running_adapter(plant, admin):
    plant.target()
    plant.trouble(at="insert 0", do="reject")
    plant.feed(*inserts(2))
    plant.start()
    plant.until(lambda: plant.worker().state == "Failed")
    assert "is a source" in admin("position", plant.folder, "In", "now", "--yes", status=1).stderr
    admin("position", plant.folder, "Out", "now", "--yes")
    plant.feed(insert(2))
    plant.until(lambda: plant.numbers() == [2])


def test_a_copied_folder_needs_a_name_and_then_trusts_no_position_of_the_original(
    plant, admin, tmp_path
):
    plant.target(type_name="Ledger")
    plant.target("Plain")
    plant.feed(insert(0))
    plant.run()
    copy = type(plant)(shutil.copytree(plant.folder, tmp_path / "Copy"))
    assert "A copy needs a name of its own" in copy.run(status=1)
    admin("rename-environment", copy.folder, "Copy")
    for name in ("In", "Out", "Plain"):
        admin("set", copy.folder, name, "enabled=true")
    copy.feed(insert(1))
    assert "Out: Its stored position" in copy.run(status=1)
    assert (copy.stored(), copy.numbers("Plain")) == ([0], [0, 1])


def test_a_backup_that_regrows_past_a_stored_position_while_its_target_is_down_is_noticed(
    plant, admin, tmp_path
):
    plant.target(type_name="Ledger")
    plant.feed(*inserts(3))
    plant.run()
    shutil.copytree(plant.folder / "state", tmp_path / "state")
    earlier = plant.events.read_bytes()
    plant.feed(*inserts(3, 13))
    plant.run()
    lose_the_state(plant)
    (tmp_path / "state").replace(plant.folder / "state")
    plant.events.write_bytes(earlier)
    plant.feed(*inserts(20, 40))
    admin("set", plant.folder, "Out", "--disable")
    plant.run()
    admin("set", plant.folder, "Out", "--enable")
    assert "backup" in plant.run(status=1)
    assert plant.stored() == list(range(13))


def test_the_room_of_one_large_transaction_is_given_back(plant):
    plant.limit_journal(1)
    plant.target(type_name="Ledger")
    plant.feed(*inserts(2000, tx="1", PAD="x" * 10_000), {"op": "commit", "tx": "1"})
    plant.run()
    assert len(plant.stored()) == 2000
    assert (
        sum(path.stat().st_size for path in (plant.folder / "state").glob("journal.db*"))
        < 2 * 2**20
    )


def test_choosing_a_position_just_after_the_state_is_lost_says_so(plant, admin):
    plant.target()
    plant.run()
    lose_the_state(plant)
    refused = admin("position", plant.folder, "Out", "now", "--yes", status=1)
    assert "The journal is gone" in refused.stderr
