"""Verify Data and Repair, on the manual's Mirror and on a Database target."""

import json
import random
import re
import shutil
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from admin_gui.actions.environments import problems
from admin_gui.actions.records import verifying
from admin_gui.adapter.verification.daily_schedule import DailySchedule
from admin_gui.model.errors import Cancelled
from admin_gui.model.problems import Severity
from admin_gui.model.verification import VerifyOutcome
from admin_gui.service import Host, Request
from tests.adapter.lines import as_lines, create, insert, inserts
from tests.fixtures import Site, agreeing

MANUAL = Path(__file__).parents[3] / "docs" / "writing-a-target.md"
CREATE = create(NAME="string", PAY="decimal", BIRTH="date")
REFRESH = {"op": "command", "command": "refresh", "file": "EMP"}
PASSWORD = "hunter2-very-secret"
HOUR = 3_600
DAY = 86_400


def initial_state(count=10):
    return inserts(1, count + 1, op="populate", NAME="A", PAY=1.5, BIRTH="1965-02-27")


def execute(plant, *statements, file="mirror.db"):
    with closing(sqlite3.connect(plant.folder / file, timeout=60)) as database, database:
        return [database.execute(statement).fetchall() for statement in statements][-1]


def change(plant, number, field, value):
    record = f"json_set(record, '$.{field}', '{value}')"
    execute(plant, f"UPDATE records SET record = {record} WHERE key = '[{number}]'")


def delete(plant, number):
    execute(plant, f"DELETE FROM records WHERE key = '[{number}]'")


def add(plant, number):
    execute(
        plant, f"INSERT INTO records VALUES ('EMP', '[{number}]', json_object('ISN', {number}))"
    )


def counts(file):
    return [file[name] for name in ("expected", "missing", "extra", "different")]


def verify(plant, cancel=None):
    return Host(Request(cancel=cancel)).environment(plant.folder).verification.verify("Out")


def wait_for_delivery(plant, operation, count):
    plant.until(lambda: plant.reading().counts[operation] == count)
    plant.until(lambda: plant.reading().lag_events == 0)


@pytest.fixture
def mirror(plant):
    """The plant with the target Out, which has not run yet."""
    package = plant.folder / "package"
    package.mkdir()
    manual = MANUAL.read_text(encoding="utf-8")
    (package / "mirror.py").write_text(re.search(r"(?s)# mirror\.py\n(.*?)```", manual)[1])
    plant.register(Path(shutil.copy(Path(__file__).with_name("held_mirror.py"), package)))
    plant.target("Out", "Held Mirror", password=PASSWORD)
    return plant


@pytest.fixture
def filled(mirror):
    """The same with ten records of a whole file, and stopped."""
    mirror.feed(CREATE, *initial_state())
    mirror.run()
    return mirror


@pytest.mark.both_services
def test_damage_is_named_and_fails_the_target_until_it_is_repaired(filled, admin):
    delete(filled, 2)
    add(filled, 77)
    change(filled, 3, "NAME", "B")
    [file] = json.loads(admin("verify", filled.folder, "Out", "--json", status=1).stdout)
    assert counts(file) == [10, 1, 1, 1]
    name = {"field": "NAME", "expected": "A", "found": "B"}
    assert file["examples"] == [
        {"kind": "different", "key": {"ISN": 3}, "fields": [name]},
        {"kind": "missing", "key": {"ISN": 2}, "fields": []},
        {"kind": "extra", "key": {"ISN": 77}, "fields": []},
    ]

    filled.start()
    filled.stop()
    damage = "1 missing, 1 extra and 1 different in EMP"
    assert damage in admin("status", filled.folder, status=1).stderr
    [problem] = [each for each in problems.of_folder(filled.folder) if damage in each.message]
    assert problem.severity == Severity.ERROR

    question = admin("verify", filled.folder, "Out", "--repair", status=1).stderr
    assert "writes 2 records from the kept ones and deletes 1 record" in question
    admin("verify", filled.folder, "Out", "--repair", "--yes")
    assert execute(filled, "SELECT count(*) FROM records") == [(10,)]
    admin("status", filled.folder)
    assert filled.reading().verification.proved_time


def test_a_reload_ends_a_difference(filled, admin):
    delete(filled, 2)
    admin("verify", filled.folder, "Out", status=1)
    admin("reload", filled.folder, "Out", "--yes")
    assert "a load to finish" in admin("verify", filled.folder, "Out", status=1).stderr
    filled.run()
    assert not filled.reading().failure


def test_a_proof_does_not_outlive_a_change_of_destination(filled):
    assert verify(filled).outcome == VerifyOutcome.EQUAL
    assert filled.reading().verification.proved_time
    filled.save({"@omit": "PAY"}, "Out")
    assert not filled.reading().verification.proved_time
    [file] = verify(filled).files
    assert file.different == 10


def test_a_target_that_runs_with_an_earlier_selection_must_be_restarted_first(filled, admin):
    filled.start()
    filled.save({"@omit": "PAY"}, "Out")
    assert "Restart it first" in admin("verify", filled.folder, "Out", status=1).stderr


def test_other_files_keep_their_differences_when_one_is_verified(mirror, admin):
    mirror.feed(CREATE, *initial_state(), insert(50, op="populate", file="CARS"))
    mirror.run()
    delete(mirror, 2)
    admin("verify", mirror.folder, "Out", status=1)
    admin("verify", mirror.folder, "Out", "cars")
    assert "1 missing in EMP" in mirror.reading().failure
    assert not mirror.reading().verification.proved_time
    assert "CARS, EMP" in admin("verify", mirror.folder, "Out", "BIKES", status=1).stderr


def test_without_an_initial_state_nothing_is_extra_and_the_proof_says_so(mirror):
    mirror.feed(*inserts(1, 4))
    mirror.run()
    add(mirror, 77)
    result = verify(mirror)
    assert (result.files[0].extra, result.files[0].unknown) == (0, 1)
    assert "only what was sent" in mirror.reading().verification.proof


def test_a_broken_file_is_not_proved(mirror, admin):
    mirror.type_in('name="Test"', 'name="Test" recordsLimit="0"')
    mirror.feed(CREATE, *initial_state())
    mirror.run()
    admin("verify", mirror.folder, "Out", status=1)
    assert not mirror.reading().verification.proved_time
    assert "could not be proved equal" in mirror.reading().remark
    assert not mirror.reading().has_warning
    mirror.save({"@verifyAt": "02:30"}, "Out")
    assert mirror.reading().has_warning


def test_a_file_that_is_not_kept_by_choice_gives_no_daily_warning(mirror, admin):
    mirror.save({"@notKept": "AUDIT"}, "In")
    mirror.feed(CREATE, *initial_state(), insert(1) | {"file": "AUDIT"})
    mirror.run()
    mirror.save({"@verifyAt": "02:30"}, "Out")
    admin("verify", mirror.folder, "Out", status=1)
    assert "AUDIT" in mirror.reading().remark
    assert not mirror.reading().has_warning


def test_a_file_can_be_named_with_its_origin(mirror, admin):
    mirror.feed(*(line | {"origin": "north"} for line in (CREATE, *initial_state())))
    mirror.run()
    delete(mirror, 2)
    assert "no file" in admin("verify", mirror.folder, "Out", "south:emp", status=1).stderr
    admin("verify", mirror.folder, "Out", "north:emp", "--repair", "--yes")
    assert execute(mirror, "SELECT count(*) FROM records") == [(10,)]


def test_removing_a_target_erases_the_values_in_its_results_but_not_its_failure(filled, admin):
    change(filled, 3, "NAME", "Unmistakable")
    verify(filled)
    admin("remove", filled.folder, "Out", "--yes")
    stored = list((filled.folder / "state" / "verification").iterdir())
    assert not [path for path in stored if b"Unmistakable" in path.read_bytes()]
    assert not [path for path in stored if path.suffix == ".keys"]
    versions = json.loads(admin("history", filled.folder, "--json").stdout)
    admin("restore", filled.folder, len(versions) - 1, "Out", "--yes")
    assert "1 different" in filled.reading().failure


def test_a_change_in_flight_is_no_difference_and_hides_no_damage(filled):
    filled.start()
    change(filled, 5, "PAY", "9")
    (filled.folder / "hold").touch()
    with ThreadPoolExecutor() as background:
        running = background.submit(verify, filled)
        filled.until((filled.folder / "reading").exists)
        filled.feed(
            insert(11, NAME="NEW"),
            insert(1, op="update", NAME="B"),
            insert(2, op="delete"),
            insert(30, op="update", NAME="MOVED") | {"before": {"ISN": 3}},
            insert(4, op="update", NAME="C") | {"unchanged": ["PAY", "BIRTH"]},
            insert(5, op="update", NAME="D") | {"unchanged": ["PAY", "BIRTH"]},
        )
        wait_for_delivery(filled, "update", 4)
        (filled.folder / "hold").unlink()
        [file] = running.result().files
    assert (file.missing, file.extra, file.different) == (0, 0, 1)
    [record] = file.examples
    assert record.key == {"ISN": 5}
    assert [(each.field, each.expected, each.found) for each in record.fields] == [
        ("PAY", "1.5", "9")
    ]


def test_a_field_that_gets_another_type_in_flight_is_no_difference(filled):
    filled.start()
    (filled.folder / "hold").touch()
    with ThreadPoolExecutor() as background:
        running = background.submit(verify, filled)
        filled.until((filled.folder / "reading").exists)
        filled.feed(
            create(NAME="string", PAY="decimal", BIRTH="string"),
            insert(1, op="update", NAME="B", BIRTH="in spring"),
        )
        wait_for_delivery(filled, "update", 1)
        (filled.folder / "hold").unlink()
        assert running.result().outcome == VerifyOutcome.EQUAL


@pytest.mark.parametrize("name", ["refresh", "REFRESH"])
def test_a_refresh_in_flight_is_no_difference(filled, name):
    filled.start()
    (filled.folder / "hold").touch()
    with ThreadPoolExecutor() as background:
        running = background.submit(verify, filled)
        filled.until((filled.folder / "reading").exists)
        filled.feed(REFRESH | {"command": name}, insert(1, op="populate", NAME="AGAIN"))
        wait_for_delivery(filled, "populate", 1)
        (filled.folder / "hold").unlink()
        assert running.result().outcome == VerifyOutcome.EQUAL


def test_a_long_verify_pauses_no_source_of_a_tiny_journal(filled):
    filled.limit_journal(0.02)
    filled.start()
    (filled.folder / "hold").touch()
    with ThreadPoolExecutor() as background:
        running = background.submit(verify, filled)
        filled.until((filled.folder / "reading").exists)
        filled.feed(*inserts(11, 2011, NAME="LONG" * 20))
        wait_for_delivery(filled, "insert", 2000)
        (filled.folder / "hold").unlink()
        assert running.result().outcome == VerifyOutcome.EQUAL


def test_a_target_that_lags_is_compared_at_its_own_position(filled):
    filled.start()
    filled.stop("Out")
    filled.feed(insert(11), insert(1, op="delete"))
    filled.until(lambda: filled.reading().lag_events == 2)
    assert verify(filled).outcome == VerifyOutcome.EQUAL
    delete(filled, 1)
    assert verify(filled).files[0].missing == 1


@pytest.mark.parametrize("is_running", [False, True])
def test_a_cancelled_verify_leaves_nothing_behind(filled, is_running):
    if is_running:
        filled.start()
    (filled.folder / "hold").touch()
    cancel = threading.Event()
    with ThreadPoolExecutor() as background:
        running = background.submit(verify, filled, cancel)
        filled.until((filled.folder / "reading").exists)
        assert filled.reading().verification.progress
        cancel.set()
        with pytest.raises(Cancelled):
            running.result()
    status = filled.reading().verification
    assert (status.progress, status.verified_time, status.error) == (None, 0, "")


def test_a_target_that_hangs_meets_its_call_limit(filled, admin):
    filled.save({"@callLimit": "0.5"}, "Out")
    (filled.folder / "hold").touch()
    assert "Reading the target back" in admin("verify", filled.folder, "Out", status=1).stderr


def test_a_target_that_appends_says_why_it_cannot_be_verified(plant, admin):
    plant.target()
    assert "Only a mirror" in admin("verify", plant.folder, "Out", status=1).stderr


def test_a_daily_verify_runs_once_a_day_and_a_failure_is_no_pass(filled):
    filled.save({"@verifyAt": "02:30"}, "Out")
    now = [time.mktime((2030, 6, 1, 12, 0, 0, 0, 0, -1))]
    schedule = DailySchedule(filled.folder, lambda: now[0])
    assert schedule.due(filled.loaded) == []

    now[0] += 3 * DAY
    (filled.folder / "break").touch()
    [target] = schedule.due(filled.loaded)
    schedule.run(filled.loaded, target, threading.Event())
    assert schedule.due(filled.loaded) == []
    reading = filled.reading()
    assert reading.has_warning
    assert "Refused with" in reading.remark
    assert not filled.files_with(PASSWORD)

    now[0] += HOUR
    (filled.folder / "break").unlink()
    [target] = schedule.due(filled.loaded)
    schedule.run(filled.loaded, target, threading.Event())
    assert filled.reading().verification.proved_time
    assert not filled.reading().has_warning

    now[0] += HOUR
    assert schedule.due(filled.loaded) == []
    now[0] += DAY
    assert schedule.due(filled.loaded)


def test_the_adapter_makes_up_for_times_that_passed_while_it_was_stopped(mirror):
    mirror.target("Second", "Held Mirror", file="second.db")
    mirror.feed(CREATE, *initial_state())
    mirror.run()
    for name in ("Out", "Second"):
        mirror.save({"@verifyAt": "02:30"}, name)
    DailySchedule(mirror.folder, lambda: time.time() - 2 * DAY).due(mirror.loaded)
    mirror.run()
    assert mirror.reading("Out").verification.proved_time
    assert mirror.reading("Second").verification.proved_time


@pytest.mark.both_services
def test_a_report_keeps_a_users_values_as_text(filled, admin, tmp_path):
    change(filled, 1, "NAME", "=1+1")
    change(filled, 2, "NAME", "<script>")
    for name in ("report.csv", "report.html"):
        admin("verify", filled.folder, "Out", "--report", tmp_path / name, status=1)
    assert '"NAME","A","\'=1+1"' in (tmp_path / "report.csv").read_text(encoding="utf-8-sig")
    assert "<td>&lt;script&gt;</td>" in (tmp_path / "report.html").read_text(encoding="utf-8")
    admin("verify", filled.folder, "Out", "--report", tmp_path / "report.pdf", status=2)


def test_a_database_is_verified_and_repaired_while_events_flow(plant, admin):
    described = create(NAME="string")
    described["fields"].append({"name": "LANG", "type": "string", "multiple": True})
    plant.feed(described, *inserts(1, 401, op="populate", NAME="A", LANG=["ENG", "GER"]))
    plant.target("Out", "Database", url=f"sqlite:///{plant.folder}/out.db")
    plant.start()
    wait_for_delivery(plant, "populate", 400)
    execute(
        plant,
        "DELETE FROM emp WHERE isn <= 100",
        "UPDATE emp_lang SET lang = 'FRE' WHERE isn = 150 AND lang = 'GER'",
        "INSERT INTO emp (isn) VALUES (9000)",
        file="out.db",
    )
    is_done = threading.Event()

    def keep_changing():
        chance = random.Random(13)
        while not is_done.wait(0.01):
            operation = chance.choice(["update", "update", "delete"])
            languages = ["SPA"] * chance.randrange(3)
            number = chance.randrange(201, 401)
            plant.feed(insert(number, op=operation, NAME=f"N{chance.random()}", LANG=languages))

    with ThreadPoolExecutor() as background:
        background.submit(keep_changing)
        try:
            [file] = json.loads(admin("verify", plant.folder, "Out", "--json", status=1).stdout)
            admin("verify", plant.folder, "Out", "--repair", "--yes")
        finally:
            is_done.set()
    assert counts(file)[1:] == [100, 1, 1]
    language = {"field": "LANG[2]", "expected": "GER", "found": "FRE"}
    assert file["examples"][0]["fields"] == [language]


def test_rows_that_a_reload_has_left_over_are_extra(plant, admin):
    table = "CREATE TABLE emp (isn INTEGER PRIMARY KEY, name TEXT)"
    execute(plant, table, "INSERT INTO emp VALUES (900, 'OLD')", file="out.db")
    plant.feed(create(NAME="string"), *inserts(1, 4, op="populate", NAME="A"))
    plant.target("Out", "Database", url=f"sqlite:///{plant.folder}/out.db")
    plant.run()
    admin("reload", plant.folder, "Out", "--yes")
    plant.start()
    plant.until(lambda: plant.reading().holdings.load is None)
    assert plant.reading().holdings.left_over
    assert "deletes 1 record" in admin("verify", plant.folder, "Out", "--repair", status=1).stderr
    admin("verify", plant.folder, "Out", "--repair", "--yes")
    assert execute(plant, "SELECT isn FROM emp", file="out.db") == [(1,), (2,), (3,)]
    admin("status", plant.folder)


def test_another_files_rows_in_a_shared_table_are_not_extra(plant, admin):
    plant.feed(*inserts(1, 4, op="populate"), *inserts(11, 14, op="populate", file="CARS"))
    plant.target("Out", "Database", url="sqlite:///out.db", table="both_files", shareTables="true")
    plant.run()
    execute(plant, "DELETE FROM both_files WHERE isn = 2", file="out.db")
    cars, employees = json.loads(admin("verify", plant.folder, "Out", "--json", status=1).stdout)
    assert counts(cars) == [3, 0, 0, 0]
    assert counts(employees) == [3, 1, 0, 0]
    admin("verify", plant.folder, "Out", "--repair", "--yes")
    assert execute(plant, "SELECT count(*) FROM both_files", file="out.db") == [(6,)]


def test_what_the_first_release_wrote_is_found_and_verified_before_any_start(
    older_admin, admin, tmp_path
):
    plant = Site(tmp_path / "Old")
    older_admin("init", plant.folder)
    (plant.folder / "events.jsonl").write_bytes(as_lines(CREATE, *initial_state()))
    older_admin("add", plant.folder, "source", "In", "Event File", "source=events.jsonl")
    older_admin("add", plant.folder, "target", "Out", "Database", "url=sqlite:///out.db")
    older_admin("run", plant.folder, "--until-idle")
    execute(plant, "DELETE FROM emp WHERE isn = 2", file="out.db")
    found = json.loads(admin("find", plant.folder, "EMP", "ISN=2", "--json").stdout)
    assert [record["ISN"] for record in found["records"]] == [2]
    assert [event["targets"] for event in found["events"]] == [{"Out": "delivered"}]
    [file] = json.loads(admin("verify", plant.folder, "Out", "--json", status=1).stdout)
    assert counts(file) == [10, 1, 0, 0]
    admin("verify", plant.folder, "Out", "--repair", "--yes")
    assert json.loads(admin("find", plant.folder, "EMP", "ISN=2", "--json").stdout) == found


def test_a_repair_deletes_nothing_once_the_records_are_no_longer_kept(filled):
    change(filled, 3, "NAME", "B")
    verify(filled)
    filled.type_in('name="Test"', 'name="Test" recordsLimit="0"')
    filled.start()
    filled.stop()
    result = agreeing(lambda consent: verifying.repair(filled.loaded, "Out", consent=consent))
    assert result.outcome != VerifyOutcome.EQUAL
    assert execute(filled, "SELECT count(*) FROM records") == [(10,)]
