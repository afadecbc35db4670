"""Files of one name from several origins never overwrite or clear each other's rows."""

import json
import sqlite3
from contextlib import closing

import pytest

from admin_gui.builtin.database.tables.claim_store import ClaimStore
from admin_gui.sdk import AdminError, Permanent
from tests.builtin.database.inputs import INPUTS, events_in
from tests.builtin.database.store import command, insert, on_servers, only

NORTH = {"origin": "shop.north"}
SOUTH = {"origin": "shop.south"}


def feed_shared(store, *events, **parameters):
    with store.target(**parameters) as harness:
        harness.target.shares = lambda file: True
        harness.feed(events)


@pytest.mark.parametrize("table", [None, "account"])
def test_two_origins_that_do_not_share_stop_before_they_meet(store, table):
    message = store.failure(*events_in("two-schemas"), batchSize=1, table=table)
    assert (
        "both the file shop.south:account of Employees and the file shop.north:account" in message
    )
    assert store.rows("account") == [(1, "north-one"), (2, "north-two")]


def test_a_refresh_of_one_origin_leaves_a_shared_table_alone(store):
    with pytest.raises(Permanent, match=r"shop\.north:account of Employees writes to it too"):
        feed_shared(store, *events_in("two-schemas-truncate"), batchSize=1)
    assert store.rows("account") == [(1, "north-one"), (7, "south-seven")]


@only("sqlite")
@pytest.mark.parametrize("name", ["refresh", "drop"])
@pytest.mark.parametrize("origin", [NORTH, SOUTH, {}])
def test_no_origin_clears_the_rows_of_another(store, origin, name):
    feed_shared(store, insert(1) | NORTH, insert(2) | SOUTH)
    with pytest.raises(Permanent, match="clearExisting"):
        feed_shared(store, command(name) | origin)
    assert store.rows() == [(1,), (2,)]


def test_either_origin_widens_a_column_that_the_other_has_added(store):
    feed_shared(
        store,
        insert(1) | NORTH,
        insert(2) | SOUTH,
        insert(3, n=1) | NORTH,
        insert(4, n="x") | SOUTH,
    )
    assert store.rows() == [(1, None), (2, None), (3, "1"), (4, "x")]


@only("sqlite")
def test_a_file_keeps_its_table_as_its_origin_becomes_known(store):
    for number, origin in enumerate([{}, {"dbid": 12}, {"dbid": 12, "fnr": 11}, {}]):
        store.feed(command("refresh") | origin, insert(number) | origin)
        assert store.rows() == [(number,)]
    assert 'sameOrigins="12/11 = 14/11"' in store.failure(insert(9) | {"dbid": 14, "fnr": 11})


@only("sqlite")
def test_a_source_that_replaces_one_of_another_origin_does_not_get_its_table(store):
    store.feed(insert(1, v="north") | NORTH)
    with store.target() as harness, pytest.raises(Permanent, match="would get both"):
        harness.target.source_names = ["Other"]
        harness.feed([insert(1, v="south") | SOUTH])
    assert store.rows() == [(1, "north")]


@on_servers
def test_of_two_targets_that_claim_a_table_at_one_moment_only_one_writes(store, monkeypatch):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY, v VARCHAR(9))")
    store.feed(insert(1, file="other"), name="A", owner="j:1")
    new_claim = ClaimStore.new_claim

    def overtaken(claims, *given):
        claim = new_claim(claims, *given)
        monkeypatch.undo()
        store.feed(insert(1, v="north") | NORTH, name="A", owner="j:1")
        return claim

    monkeypatch.setattr(ClaimStore, "new_claim", overtaken)
    with pytest.raises(AdminError):
        store.feed(insert(1, v="south") | SOUTH, name="B", owner="j:2")
    assert "through the target A" in store.failure(
        insert(1, v="south") | SOUTH, name="B", owner="j:2"
    )
    assert store.rows() == [(1, "north")]


@only("sqlite")
def test_targets_that_select_an_origin_each_need_a_table_each(store, bare_plant):
    bare_plant.source(
        "In",
        source=str(INPUTS / "two-schemas-truncate.jsonl"),
        key="id",
        **{"@valuesAsWritten": "true"},
    )
    bare_plant.target("North", "Database", url=store.url, _files="shop.north:account")
    bare_plant.run()
    bare_plant.target("South", "Database", url=store.url, _files="south:account", table="south")
    bare_plant.target("Third", "Database", url=store.url, _files="south:account")
    assert "through the target North" in bare_plant.run(status=1)
    assert (store.rows("account"), store.rows("south")) == ([(1, "north-one")], [])


def test_a_refresh_by_number_finds_its_file(store):
    store.feed(insert(1) | {"dbid": 12, "fnr": 11}, insert(1, file="g") | {"dbid": 12, "fnr": 12})
    store.feed(command("refresh", None) | {"dbid": 12, "fnr": 11})
    assert (store.rows(), store.rows("g")) == ([], [(1,)])


@only("sqlite")
@pytest.mark.parametrize("numbers", [{}, {"dbid": 12, "fnr": 99}])
def test_a_refresh_whose_file_is_not_found_stops(store, numbers):
    store.feed(insert(1) | {"dbid": 12, "fnr": 11})
    with pytest.raises(Permanent, match="A refresh names"):
        store.feed(command("refresh", None) | numbers, insert(2))
    assert store.rows() == [(1,)]


def load_version_1(store):
    with closing(sqlite3.connect(store.folder / "test.db")) as database:
        database.executescript((INPUTS / "version-1-claims.sql").read_text(encoding="utf-8"))


@only("sqlite")
def test_the_tables_of_version_1_join_the_first_origin(store):
    load_version_1(store)
    store.feed(command("refresh") | NORTH, insert(2, m=["wider"]) | NORTH)
    assert (store.rows(), store.rows("f_m")) == ([(2,)], [(2, 1, "wider")])


@only("sqlite")
def test_in_a_shared_file_the_rows_of_version_1_may_be_anyones(store):
    load_version_1(store)
    with pytest.raises(Permanent, match="writes to it too"):
        feed_shared(store, command("refresh") | NORTH)
    assert store.rows() == [(1,)]


@only("sqlite")
def test_a_claim_of_a_later_version_is_refused(store):
    store.feed(insert(1))
    ((text,),) = store.sql("SELECT claim FROM target_adapter_tables")
    later = json.dumps(json.loads(text) | {"version": 3})
    store.sql(f"UPDATE target_adapter_tables SET claim = '{later}'")
    assert "A newer version" in store.failure(insert(2))


def test_a_position_of_200_characters_is_kept(store):
    position = "j:1:".ljust(200, "9")
    with store.target(owner="j:1") as harness:
        harness.target.flush(position)
    with store.target(owner="j:1") as harness:
        assert harness.stored_position == position
