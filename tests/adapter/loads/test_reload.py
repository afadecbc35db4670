"""Reloads, and the orders for single records and events."""

import json

import pytest

from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import orders
from admin_gui.adapter.loads.orders import OrderItem
from admin_gui.adapter.supervisor import single_order
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.loads import Holdings, LoadProgress
from admin_gui.model.readings import Reading
from admin_gui.model.status import WorkerState, WorkerStatus
from admin_gui.sdk import AdminError, LoadKind
from admin_gui.sdk.event_format import Line, raw
from admin_gui.service import Host
from tests.adapter.lines import create, insert, inserts
from tests.adapter.loads.conftest import REFRESH


def reloaded(stores, name="Out"):
    return [call for call, kind in stores.held(name)["calls"] if kind == "reload"]


def repair(plant, *numbers):
    items = [OrderItem(Line("delete", file="EMP", data=raw({"ISN": each}))) for each in numbers]
    with Journal(plant.folder) as journal:
        target = journal.member(Kind.TARGET, "Out")
        number = orders.rewrite_keys(journal, target, LoadKind.REPAIR, items)
    single_order.carry_out(plant.loaded, plant.entry("Out"), number)


@pytest.mark.both_services
def test_only_a_whole_file_is_refreshed_and_a_history_only_on_request(plant, stores):
    stores.add()
    stores.add("History", mode="history")
    stores.add("Asked", mode="history")
    plant.feed(create(), REFRESH, insert(1, op="populate"), insert(7, file="CARS"))
    plant.run()
    stores.command("reload", "Out", "--yes")
    stores.command("reload", "History", "--yes")
    stores.command("reload", "Asked", "--refresh", "--yes")
    plant.run()
    of_cars = ["populate 7", "commit", "create EMP", "commit"]
    assert reloaded(stores) == [*of_cars, "refresh", "populate 1", "commit"]
    assert reloaded(stores, "History") == [*of_cars, "populate 1", "commit"]
    assert reloaded(stores, "Asked") == reloaded(stores)
    files = Host().environment(plant.folder).loads.contents("Out").files
    assert [(file.file, file.records, file.is_whole) for file in files] == [
        ("CARS", 1, False),
        ("EMP", 1, True),
    ]
    assert all(file.loaded_at for file in files)


def test_a_mirrors_reload_is_one_transaction_also_across_a_crash(plant, stores):
    stores.fill(2500)
    plant.start()
    plant.trouble("First", at="populate 2200", do="die")
    stores.command("reload", "First", "--yes")
    plant.until(lambda: plant.reading("First").holdings.load is None)
    assert not (plant.folder / "First.trouble").exists()
    populates = [f"populate {number}" for number in range(2501)]
    assert reloaded(stores, "First")[-2503:] == ["refresh", *populates, "commit"]
    assert reloaded(stores, "First").count("refresh") == 1


def test_a_reload_is_refused_with_the_reason(plant, stores):
    stores.add()
    assert "never been started" in stores.command("reload", "Out", "--yes", status=1).stderr
    plant.feed(insert(1))
    plant.run()
    assert "is a source" in stores.command("reload", "In", "--yes", status=1).stderr
    assert 'no file "NONE"' in stores.command("reload", "Out", "NONE", "--yes", status=1).stderr
    assert "Add --yes" in stores.command("reload", "Out", status=1).stderr
    stores.command("set", "Out", "populate=false")
    assert "(populate) is off" in stores.command("reload", "Out", "--yes", status=1).stderr


def test_rows_that_a_reload_has_left_keep_the_target_from_being_green(plant, stores):
    stores.add(limit="12")
    plant.feed(REFRESH, insert(1, op="populate"))
    plant.run()
    stores.command("reload", "Out", "--yes")
    plant.run()
    assert "has left 12 rows" in stores.command("status", status=1).stderr


def test_changes_only_gives_up_a_load_that_the_target_rejects(plant, stores):
    stores.fill(50)
    stores.add()
    plant.trouble(at="populate 5", do="reject")
    plant.run(status=1)
    stores.command("reload", "Out", "--changes-only", "--yes")
    plant.run()
    assert stores.numbers() == [50]
    assert "Changes only since" in plant.reading().remark


def test_a_load_goes_on_without_a_record_that_is_set_aside_until_that_is_resent(plant, stores):
    stores.fill(50)
    stores.add()
    plant.trouble(at="populate 5", do="reject")
    plant.run(status=1)
    stores.command("set-aside", "Out")
    plant.run()
    assert stores.numbers() == [number for number in range(51) if number != 5]
    assert "Set aside: 1 event" in stores.command("status", status=1).stderr
    [item] = json.loads(stores.command("list-aside", "--json").stdout)
    assert json.loads(item["record"])["data"]["ISN"] == 5
    stores.command("resend", "Out")
    plant.run()
    assert stores.numbers() == list(range(51))
    stores.command("status")


def test_a_repair_writes_just_its_records_whether_the_adapter_runs_or_not(plant, stores):
    stores.add()
    plant.feed(*inserts(3))
    plant.run()
    repair(plant, 9)
    assert "delete 9" not in stores.calls(), "only a whole file tells that a record is gone"
    plant.feed(REFRESH, *inserts(3))
    plant.run()
    plant.feed(insert(3))
    repair(plant, 1, 9)
    assert stores.calls()[7:] == ["populate 1", "delete 9", "commit"]
    assert not plant.status.is_running
    plant.start()
    plant.until(lambda: 3 in stores.numbers())
    repair(plant, 3)
    assert stores.calls()[-2:] == ["populate 3", "commit"]


def test_a_repair_that_the_target_rejects_is_given_up_and_delivery_goes_on(plant, stores):
    stores.add()
    plant.feed(insert(1))
    plant.start()
    plant.until(stores.numbers)
    plant.trouble(at="populate 1", do="reject")
    with pytest.raises(AdminError, match="It does not fit"):
        repair(plant, 1)
    plant.feed(insert(2))
    plant.until(lambda: stores.numbers() == [1, 2])


def test_a_remark_keeps_an_error_apart_from_the_progress_of_a_load():
    worker = WorkerStatus(Kind.TARGET, "Out", WorkerState.FAILED, error="no room")
    holdings = Holdings(load=LoadProgress(LoadKind.RELOAD))
    reading = Reading(Entry(Kind.TARGET, "Out"), worker, holdings=holdings)
    assert reading.remark == "no room. A reload is ordered."
