"""Tables that exist take every stream that is valid in the source's order, whatever the batches."""

import pytest

from admin_gui.builtin.database.changes import change_builder
from admin_gui.builtin.database.writing import applying
from tests.builtin.database.inputs import events_in
from tests.builtin.database.store import (
    command,
    delete,
    insert,
    on_servers,
    only,
    transaction,
    update,
)

any_batch_size = pytest.mark.parametrize("size", [1, None])


def family(store, rule=""):
    store.sql(
        "CREATE TABLE parent (isn INT PRIMARY KEY, v INT)",
        "CREATE TABLE kid (isn INT PRIMARY KEY, p INT, mine INT, "
        f"FOREIGN KEY (p) REFERENCES parent (isn) {rule})",
        "INSERT INTO parent VALUES (1, 1), (2, 2)",
        "INSERT INTO kid VALUES (1, 1, 99)",
    )


def test_two_records_swap_a_unique_value(store):
    store.sql("CREATE TABLE person (id INT PRIMARY KEY, mail VARCHAR(9) UNIQUE, city VARCHAR(9))")
    store.sql("INSERT INTO person VALUES (1, 'm1', 'x'), (2, 'm2', 'y')")
    store.feed(*events_in("unique-swap"))
    assert store.rows("person") == [(1, "m2", "x"), (2, "m1", "y")]


def test_a_child_follows_its_parent(store):
    store.sql("CREATE TABLE parent (id INT PRIMARY KEY, v INT)", "INSERT INTO parent VALUES (1, 1)")
    store.sql(
        "CREATE TABLE kid (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES parent (id))"
    )
    store.feed(*events_in("fk-order"))
    assert store.rows("kid") == [(2, 1), (3, 2)]


@any_batch_size
def test_a_generated_column_is_left_to_the_database(store, size):
    store.sql(
        "CREATE TABLE box (id INT PRIMARY KEY, w INT, dbl INT GENERATED ALWAYS AS (w * 2) STORED)"
    )
    store.feed(*events_in("generated"), batchSize=size)
    assert store.rows("box") == [(5, 3, 6)]


@only("postgresql")
@any_batch_size
def test_an_identity_column_gets_the_sources_value(store, size):
    store.sql(
        "CREATE TABLE meter "
        "(id INT PRIMARY KEY, serial INT GENERATED ALWAYS AS IDENTITY, name TEXT)"
    )
    store.feed(*events_in("identity-nonkey"), batchSize=size)
    assert store.rows("meter") == [(5, 9, "b")]


@only("postgresql")
@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
@pytest.mark.parametrize("count", [1, 120])
def test_an_identity_column_takes_updates_of_its_row_but_not_of_itself(store, key, count):
    store.sql(f"CREATE TABLE f (isn INT {key}, serial INT GENERATED ALWAYS AS IDENTITY, v TEXT)")
    for value in "ab":
        store.feed(*(update(number, serial=-number, v=value) for number in range(count)))
    assert store.failure(update(0, serial=5, v="c")).startswith("f, ISN 0: ")
    assert store.rows() == [(number, -number, "b") for number in range(count)]


@only("postgresql")
def test_a_key_that_is_an_identity_can_change(store):
    store.sql("CREATE TABLE f (isn INT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, v TEXT)")
    store.feed(insert(1, v="a"), update(2) | {"before": {"ISN": 1}, "unchanged": ["v"]})
    assert store.rows() == [(2, "a")]


@on_servers
def test_a_delete_cascades_to_no_row_that_has_found_another_parent(store):
    family(store, "ON DELETE CASCADE")
    store.feed(update(2, file="parent", v=3), update(1, file="kid", p=2), delete(1, file="parent"))
    assert store.rows("kid") == [(1, 2, 99)]


@on_servers
def test_a_change_of_key_takes_along_what_refers_to_it(store):
    family(store, "ON DELETE CASCADE ON UPDATE CASCADE")
    store.feed(update(7, file="parent", v=1) | {"before": {"ISN": 1}})
    assert store.rows("kid") == [(1, 7, 99)]


@on_servers
def test_a_child_table_with_a_foreign_key_follows_a_change_of_key(store):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY)")
    store.sql(
        "CREATE TABLE f_m (isn INT, m_index INT, m INT, FOREIGN KEY (isn) REFERENCES f (isn))"
    )
    store.feed(insert(1, m=[5]), update(2) | {"before": {"ISN": 1}, "unchanged": ["m"]})
    assert store.rows("f_m") == [(2, 1, 5)]


@on_servers
def test_a_long_batch_against_the_foreign_keys_order_is_not_written_row_by_row(store, monkeypatch):
    family(store)
    attempts = []
    attempt = applying.ChangeApplier._attempt
    monkeypatch.setattr(
        applying.ChangeApplier, "_attempt", lambda *given: attempts.append(1) or attempt(*given)
    )
    events = [insert(2, file="kid", p=1)]
    for number in range(3, 500):
        events += [insert(number, file="parent", v=0), insert(number, file="kid", p=number)]
    store.feed(*events, delete(1, file="kid"), delete(2, file="kid"), delete(1, file="parent"))
    assert store.rows("kid", "isn, p") == [(number, number) for number in range(3, 500)]
    assert len(attempts) < 10


@pytest.mark.parametrize("memory", [400, 2**20])
def test_a_refused_batch_may_also_make_and_widen_tables(store, monkeypatch, memory):
    monkeypatch.setattr(change_builder, "PORTION_BYTES", memory)
    store.feed(insert(1, v=1), insert(2, v=2), insert(1, file="gone"))
    store.sql("CREATE UNIQUE INDEX mine ON f (v)")
    swap = [update(1, v=0, brief="x"), update(2, v=1), update(1, v=2)]
    store.feed(
        *transaction(
            command("drop", "gone"), insert(1, file="g", n=1), *swap, update(1, file="g", n="text")
        )
    )
    assert store.rows("f", "isn, v") == [(1, 2), (2, 1)]
    assert (store.tables(), store.rows("g")) == (["f", "g"], [(1, "text")])


@on_servers
def test_what_is_invalid_in_the_sources_order_too_names_its_record_and_writes_nothing(store):
    family(store)
    message = store.failure(
        insert(3, file="parent"), insert(2, file="kid", p=3), insert(3, file="kid", p=4)
    )
    assert message.startswith("kid, ISN 3: the write to kid failed")
    assert store.rows("parent", "isn") == [(1,), (2,)]


@any_batch_size
def test_a_field_that_the_last_update_lacks_becomes_null(store, size):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY, host VARCHAR(9), port INT, mine INT)")
    store.sql("CREATE TABLE f_m (isn INT, m_index INT, m INT)")
    store.sql("INSERT INTO f VALUES (1, 'a', 80, 99)", "INSERT INTO f_m VALUES (1, 1, 5)")
    store.feed(update(1, HOST="b", PORT=443, m=[6]), update(1, HOST="c"), batchSize=size)
    assert (store.rows(), store.rows("f_m")) == ([(1, "c", None, 99)], [])


@any_batch_size
def test_a_new_record_inherits_nothing_from_a_deleted_one_of_its_key(store, size):
    store.sql(
        "CREATE TABLE f (isn INT PRIMARY KEY, v INT, mine INT)", "INSERT INTO f VALUES (1, 1, 99)"
    )
    store.feed(delete(1), insert(1, v=2), batchSize=size)
    assert store.rows() == [(1, 2, None)]


@pytest.mark.parametrize("mode", ["replicate", "insert"])
def test_an_empty_list_with_no_create_is_stored(store, mode):
    store.feed(insert(1, TAGS=[], pe=[{"m": []}], g={"inner": []}), writeMode=mode)
    store.feed(insert(2, TAGS=["a"]), writeMode=mode)
    assert store.rows() == [(1,), (2,)]
    assert store.rows("f_TAGS") == [(2, 1, "a")]


def test_an_empty_list_empties_a_child_table_that_exists(store):
    store.sql("CREATE TABLE f_m (isn INT, m_index INT, m INT)", "INSERT INTO f_m VALUES (1, 1, 5)")
    store.feed(update(1, m=[]))
    assert store.rows("f_m") == []
