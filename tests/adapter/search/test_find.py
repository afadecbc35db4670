"""The command `find`, on adapters that have really run."""

import json
import threading
import time

import pytest

from admin_gui.adapter.journal import membership
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.search import backlog
from admin_gui.adapter.search.names import SearchNames
from admin_gui.model.search import FieldValue, Outcome, Query
from admin_gui.sdk.reader import Resume
from admin_gui.service import Host, Request
from tests.adapter import older
from tests.adapter.lines import commit, create, insert, inserts

older_admin = older.older_admin
older_plant = older.older_plant

STAFF = {
    "op": "create",
    "file": "EMP",
    "key": ["ISN"],
    "fields": [
        {"name": "ISN", "type": "integer"},
        {"name": "NAME", "type": "string"},
        {"name": "BORN", "type": "date"},
        {"name": "SEEN", "type": "timestamp"},
        {"name": "LANG", "type": "string", "multiple": True},
        {"name": "INCOME", "multiple": True, "fields": [{"name": "SALARY", "type": "decimal"}]},
    ],
}


@pytest.fixture
def find(plant, admin):
    def find(*words):
        return json.loads(admin("find", plant.folder, *words, "--json").stdout)

    return find


def events_of(plant, query, **options):
    found = []
    request = Request(on_progress=lambda hits: found.extend(hits.events))
    end = Host(request).environment(plant.folder).search.events(query, **options)
    return found, end


def deliveries_of(plant, number):
    [event], _ = events_of(plant, Query("EMP", (FieldValue("ISN", str(number)),)))
    return {delivery.target: delivery for delivery in event.deliveries}


def outcomes(found):
    return [event["targets"] for event in found["events"]]


@pytest.mark.both_services
def test_a_record_is_found_with_its_changes_by_any_of_its_values(plant, find, admin):
    plant.target()
    first = {
        "NAME": 'Mü "L"',
        "BORN": "1965-02-27",
        "SEEN": "2026-06-17T12:00:00+02:00",
        "LANG": ["ENG", "GER"],
        "INCOME": [{"SALARY": 1}, {"SALARY": 12.5}],
    }
    move = {"before": {"ISN": 4711}, "time": "2026-06-18T10:00:00Z"}
    plant.feed(
        STAFF,
        insert(4711, op="populate", **first) | {"time": "2026-06-17T10:00:00Z"},
        insert(47110, op="populate", NAME="4711"),
        insert(8, tx="6", NAME="commit"),
        commit("6"),
        insert(5, tx="7", op="update", NAME="MOVED") | move,
        commit("7"),
        insert(4711, file="CARS"),
    )
    plant.run()

    assert find("emp", "isn=5") == {
        "records": [{"ISN": 5, "NAME": "MOVED"}],
        "events": [
            {
                "op": "update",
                "time": "2026-06-18T10:00:00Z",
                "tx": "7",
                "data": {"ISN": 5, "NAME": "MOVED"},
                "before": {"ISN": 4711},
                "targets": {"Out": "delivered"},
            }
        ],
    }
    by_old_key = find("EMP", "ISN=4711.0")
    assert by_old_key["records"] == []
    assert [event["op"] for event in by_old_key["events"]] == ["populate", "update"]
    for value in (
        'NAME=Mü "L"',
        "born=1965-02-27",
        "SEEN=2026-06-17T10:00:00Z",
        "LANG=GER",
        "SALARY=12.50",
        "income.salary=1",
    ):
        assert [event["data"]["ISN"] for event in find("EMP", value)["events"]] == [4711], value
    assert find("EMP", "NAME=4711")["records"] == [{"ISN": 47110, "NAME": "4711"}]
    assert find("EMP", "ISN=4711", "NAME=NOBODY") == {"records": [], "events": []}

    for words, operations in (
        (["--since", "2026-06-18T10:00:00Z"], ["update"]),
        (["--until", "2026-06-17T10:00:00Z"], ["populate"]),
        (["--op", "update"], ["update"]),
    ):
        assert [each["op"] for each in find("EMP", "ISN=4711", *words)["events"]] == operations

    everything, _ = events_of(plant, Query(), newest_first=True)
    assert [event.number for event in everything] == [5, 4, 3, 2, 1, 0]

    text = admin("find", plant.folder, "EMP", "ISN=5").stdout
    assert "  Out: delivered 20" in text
    assert "1 present record, 1 event.\nThe journal has every event" in text

    for words, status, advice in (
        (["EMPS"], 1, "Do you mean EMP?"),
        (["EMP", "NAM=A"], 1, "Do you mean NAME?"),
        (["EMP", "INCOME=1"], 1, "such as INCOME.SALARY"),
        (["CARS", "NAME=A"], 1, 'CARS has no field "NAME"'),
        (["EMP", "4711"], 2, "FIELD=VALUE"),
        (["EMP", "--since", "lately"], 2, "is no time"),
        (["EMP", "--since", "2026-06-18", "--until", "2026-06-17"], 2, "later than"),
    ):
        result = admin("find", plant.folder, *words, "--json", status=status)
        assert advice in result.stderr
        assert not result.stdout


def test_origins_are_told_apart_and_a_rare_field_is_known(plant, find, admin):
    plant.feed(
        insert(1, RARE=True) | {"origin": "north"},
        insert(1, NAME="SOUTH") | {"origin": "south"},
        insert(2) | {"origin": "north"},
    )
    plant.run()
    assert len(find("EMP", "ISN=1")["records"]) == 2
    assert find("south:EMP")["records"] == [{"ISN": 1, "NAME": "SOUTH"}]
    assert len(find("north:EMP")["events"]) == 2
    assert len(find("EMP", "rare=true")["events"]) == 1
    assert "south:EMP?" in admin("find", plant.folder, "souht:EMP", status=1).stderr


def test_only_what_a_target_got_is_delivered(plant, find, admin):
    plant.target("Out")
    plant.target("Picky", _files="CARS")
    plant.feed(create(), insert(1), insert(1, file="CARS"))
    began = time.time()
    plant.run()
    ended = time.time()

    plant.target("Late", _startFrom="now")
    plant.save({"@files": ""}, "Picky")
    plant.run()
    plant.save({"@enabled": "false"}, "Out")
    plant.feed(insert(2))
    plant.run()
    assert outcomes(find("EMP")) == [
        {"Out": "delivered", "Picky": "left out", "Late": "left out"},
        {"Out": "waiting", "Picky": "delivered", "Late": "delivered"},
    ]
    first = deliveries_of(plant, 1)
    assert began <= first["Out"].earliest <= first["Out"].latest <= ended
    assert first["Picky"].reason == "It was not selected then"
    assert first["Late"].reason == "The target began later"

    membership.choose(plant.folder, "Out", Resume.NOW, "someone")
    assert deliveries_of(plant, 2)["Out"].reason == "The target was moved past it"
    assert deliveries_of(plant, 1)["Out"] == first["Out"]

    admin("reload", plant.folder, "Late", "EMP", "--yes")
    plant.run()
    assert deliveries_of(plant, 1)["Late"].outcome == Outcome.LOADED
    assert outcomes(find("EMP", "ISN=1"))[0]["Late"] == "delivered"
    assert outcomes(find("EMP", "ISN=2"))[0]["Late"] == "delivered"


def test_an_event_is_set_aside_until_it_is_resent(plant, find, admin):
    plant.target()
    plant.trouble(at="insert 2", do="reject")
    plant.feed(*inserts(1, 4))
    plant.start()
    plant.until(lambda: plant.worker().can_set_aside)
    admin("set-aside", plant.folder, "Out", "--yes")
    plant.until(lambda: deliveries_of(plant, 3)["Out"].outcome == Outcome.DELIVERED)
    assert [each["Out"] for each in outcomes(find("EMP"))] == [
        "delivered",
        "set aside",
        "delivered",
    ]

    plant.trouble()
    admin("resend", plant.folder, "Out", "--yes")
    plant.until(lambda: deliveries_of(plant, 2)["Out"].reason == "Set aside, then resent")


def test_a_trimmed_journal_says_so_and_is_searched_in_pages(plant, find, admin):
    plant.limit_journal(1)
    plant.target()
    for first in range(0, 6000, 2000):
        records = inserts(first, first + 2000, tx="t", PAD="x" * 500)
        plant.feed(*(event for record in records for event in (record, commit("t"))))
        plant.run()

    result = admin("find", plant.folder, "EMP", "ISN=0", "--json")
    assert json.loads(result.stdout) == {"records": [{"ISN": 0, "PAD": "x" * 500}], "events": []}
    assert "earlier events are gone" in result.stderr

    everything, end = events_of(plant, Query())
    assert not end.has_more
    assert [each.number for each in everything] == list(range(end.reach.trimmed, 6000))
    assert all(each.key[0].value == str(each.number) for each in everything)
    page, end = events_of(plant, Query(), limit=3, before=5990, newest_first=True)
    assert end.has_more
    assert [each.number for each in page] == [5989, 5988, 5987]

    cancel = threading.Event()
    cancel.set()
    told = []
    request = Request(cancel=cancel, on_progress=told.append)
    Host(request).environment(plant.folder).search.events(Query())
    assert told == []


def test_a_record_that_is_found_without_folding_is_the_one_that_folding_gives(
    plant, find, monkeypatch
):
    def folded_to():
        with Journal(plant.folder) as journal:
            return backlog.Backlog(journal, SearchNames(journal), "EMP", lambda: None).position

    plant.feed(create(NAME="string"), *inserts(1, 7, op="populate", NAME="OLD"))
    plant.run()
    find("EMP")
    state = plant.folder / "state"
    folded_early = {path: path.read_bytes() for path in state.glob("records.db*")}
    plant.feed(
        insert(2, op="update", NAME="MIDDLE"),
        insert(2, op="update", NAME="NEW"),
        insert(3, op="delete"),
        insert(4, op="update") | {"unchanged": ["NAME"]},
        insert(50, op="update", NAME="MOVED") | {"before": {"ISN": 5}},
        insert(1, file="CARS"),
        {"op": "command", "command": "refresh", "file": "CARS"},
    )
    plant.run()

    for words, needs_folding in (
        (["EMP", "ISN=1"], False),
        (["EMP", "ISN=2"], False),
        (["EMP", "ISN=50"], False),
        (["EMP", "ISN=99"], False),
        (["EMP", "ISN=3"], False),
        (["EMP", "ISN=4"], True),
        (["EMP", "ISN=5"], False),
        (["EMP", "NAME=OLD"], True),
        (["EMP", "NAME=MIDDLE"], True),
        (["CARS", "ISN=1"], True),
    ):
        for path in state.glob("records.db*"):
            path.unlink()
        for path, data in folded_early.items():
            path.write_bytes(data)
        with monkeypatch.context() as patch:
            patch.setattr(backlog, "LARGE_BYTES", 1)
            quickly = find(*words)
        assert (folded_to() > 7) == needs_folding, words
        assert quickly == find(*words), words


def test_what_version_1_has_moved_a_target_past_does_not_read_as_delivered(
    older_plant, older_admin
):
    def outcomes(name):
        return [deliveries_of(plant, number)[name].outcome for number in (1, 2)]

    plant = older_plant
    older_admin("stop", plant.folder, "Resting")
    plant.feed(insert(1))
    plant.until(plant.numbers)
    older_admin("position", plant.folder, "Resting", "now", "--yes")
    older_admin("start", plant.folder, "Resting")
    plant.feed(insert(2))
    plant.until(lambda: plant.numbers() == [1, 2] and plant.numbers("Resting") == [2])
    older_admin("stop", plant.folder)
    assert outcomes("Resting") == [Outcome.NOT_RECORDED, Outcome.DELIVERED]
    plant.run()
    assert outcomes("Resting") == [Outcome.NOT_RECORDED, Outcome.DELIVERED]
    assert outcomes("Out") == [Outcome.DELIVERED, Outcome.DELIVERED]


@pytest.mark.parametrize("name", ["OLD", "MIDDLE", "NEW", "NOBODY"])
def test_a_field_that_is_no_key_finds_the_same_events_with_and_without_folding(
    plant, find, monkeypatch, name
):
    plant.feed(create(NAME="string"), *inserts(1, 4, op="populate", NAME="OLD"))
    plant.run()
    find("EMP")
    state = plant.folder / "state"
    folded_early = {path: path.read_bytes() for path in state.glob("records.db*")}
    plant.feed(
        insert(2, op="update", NAME="MIDDLE") | {"before": {"NAME": "OLD"}},
        insert(3, op="update", NAME="MIDDLE"),
        insert(2, op="update", NAME="NEW"),
    )
    plant.run()
    folded = find("EMP", f"NAME={name}")
    for path in state.glob("records.db*"):
        path.unlink()
    for path, data in folded_early.items():
        path.write_bytes(data)
    monkeypatch.setattr(backlog, "LARGE_BYTES", 1)
    assert find("EMP", f"NAME={name}") == folded
    assert len(folded["events"]) == {"OLD": 4, "MIDDLE": 2, "NEW": 1, "NOBODY": 0}[name]
