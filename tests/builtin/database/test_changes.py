"""The tables follow the source, a whole transaction at a time, through any batches and crashes."""

import itertools
import tracemalloc
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from admin_gui.builtin.database.changes import change_builder, collapsed_changes
from admin_gui.builtin.database.connecting.connection import DatabaseConnection
from admin_gui.builtin.database.dialects import postgresql
from admin_gui.builtin.database.target import Database
from admin_gui.sdk import AdminError, read_events
from admin_gui.sdk.testing import TargetConformance
from tests.builtin.database.store import (
    command,
    create,
    delete,
    field,
    insert,
    only,
    transaction,
    update,
)


class TestDatabase(TargetConformance):
    target_class, mirrors = Database, True

    @pytest.fixture
    def parameters(self, store):
        self.store = store
        return {"url": store.url}

    def read_back(self, harness):
        rows = self.store.rows("EMPLOYEES", "ISN, NAME") if self.store.tables() else []
        return [dict(zip(self.compared, row, strict=True)) for row in rows]


def test_a_key_change_moves_the_row_and_its_children(store):
    first = create(field("k"), field("v"), field("m", multiple=True), key=["ISN", "k"])
    store.feed(
        first,
        insert(1, k="a", v="x", m=["x"]),
        insert(1, k="b", v="y", m=["y"]),
        insert(3, k="c", m=["z"]),
    )
    moved = update(2, k="a", v="X", m=["X"]) | {"before": {"ISN": 1, "k": "a"}}
    kept = update(3, k="c") | {"before": {"ISN": 1, "k": "b"}, "unchanged": ["v", "m"]}
    store.feed(first, moved, kept)
    assert (store.rows(), store.rows("f_m")) == (
        [(2, "a", "X"), (3, "c", "y")],
        [(2, "a", 1, "X"), (3, "c", 1, "y")],
    )


def test_a_transaction_in_many_parts_with_ddl_between_them_is_never_half_visible(
    store, monkeypatch
):
    monkeypatch.setattr(change_builder, "PORTION_BYTES", 3000)
    store.feed(insert(0, v=0), insert(0, file="gone"), insert(0, file="emptied"))
    events = [
        command("drop", "gone"),
        command("refresh", "emptied"),
        *(insert(n, v=n) for n in range(1, 200)),
    ]
    events += [insert(n, v=f"{n}", w=1, m=[1]) for n in range(200, 400)]
    with store.target() as harness:
        harness.feed(transaction(*events), flush=False)
        if store.kind != "postgresql":  # there the ALTER makes a reader wait
            assert [store.rows(name, "isn") for name in ("f", "gone", "emptied")] == [[(0,)]] * 3
    assert [store.rows(name, "isn") for name in ("f", "gone", "emptied")] == [[(0,)]] * 3
    store.feed(*transaction(*events))
    assert store.rows("f", "isn, v") == [(n, f"{n}") for n in range(400)]
    assert (store.tables(), store.rows("emptied")) == (["emptied", "f", "f_m"], [])


def test_memory_stays_bounded_in_a_huge_transaction(store, monkeypatch):
    monkeypatch.setattr(change_builder, "PORTION_BYTES", 2**18)
    events = list(read_events([insert(number, v=f"{number:4000}") for number in range(2500)]))
    with store.target() as harness:
        harness.feed([insert(0, v="")])
        tracemalloc.start()
        try:
            for event in events:
                event.source = "Employees"
                harness.target.insert(event)
            harness.target.flush(harness.position)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert peak < 4 * 2**20 and store.sql("SELECT COUNT(*), SUM(LENGTH(v)) FROM f") == [
        (2500, 10**7)
    ]


@only("mariadb")
def test_a_drop_that_a_crash_cut_short_is_finished_at_the_next_start(store, monkeypatch):
    store.feed(insert(1, m=[1]))
    run = DatabaseConnection.run
    with monkeypatch.context() as patch:
        patch.setattr(
            DatabaseConnection,
            "run",
            lambda database, sql: run(database, sql.replace("DROP TABLE", "CRASH")),
        )
        with pytest.raises(AdminError):
            store.feed(command("drop"))
    assert store.rows() == []
    store.feed()
    assert store.tables() == []


_KEYS = st.integers(0, 5)
_TEXTS = st.none() | st.text("a'\\\t😀 ", max_size=6)
_NUMBERS = st.none() | st.sampled_from(
    [0, 7, 10**12, Decimal("0.25"), Decimal("-1" + "0" * 25 + ".001")]
)
_OCCURRENCE = st.fixed_dictionaries({"n": _NUMBERS, "m": st.lists(_TEXTS, max_size=2)})
_DATA = st.fixed_dictionaries(
    {"v": _TEXTS, "pe": st.lists(_OCCURRENCE, max_size=3)}, optional={"late": _TEXTS}
)
_OPERATIONS = st.sampled_from(
    ["insert", "update", "move", "keep", "move and keep", "delete"] * 3 + ["refresh"]
)
_TRANSACTIONS = st.lists(
    st.lists(st.tuples(_OPERATIONS, _KEYS, _KEYS, _DATA), min_size=1, max_size=6), max_size=8
)
_PE = [field("n", "decimal", precision=2, scale=0), field("m", length=1, multiple=True)]
_FILES = (f"p{number}" for number in itertools.count())


def _event(file, operation, key, old, data):
    if operation in ("refresh", "delete"):
        return command("refresh", file) if operation == "refresh" else delete(key, file=file)
    event = (insert if operation == "insert" else update)(key, file=file, **data)
    if "move" in operation:
        event["before"] = {"ISN": old}
    if "keep" in operation:
        event["unchanged"] = ["pe" if key % 2 else "v"]
        del event["data"][event["unchanged"][0]]
    return event


def _transactions(file, changes):
    """A record moves only to a free key here. test_model.py has shifts and repeats."""
    present = set()
    for group in changes:
        events = []
        for operation, key, old, data in group:
            is_movable = old in present and key not in present
            events.append(_event(file, operation, key, old if is_movable else key, data))
            if operation == "refresh":
                present.clear()
            elif operation == "delete":
                present.discard(key)
            else:
                present -= {old} if is_movable and "move" in operation else set()
                present.add(key)
        yield transaction(*events)


def _replayed(events):
    records = {}
    for event in events:
        if event["op"] == "command":
            records.clear()
        elif event["op"] != "commit":
            former = records.pop(event.get("before", event["data"])["ISN"], {})
            if event["op"] != "delete":
                records[event["data"]["ISN"]] = event["data"] | {
                    n: former.get(n) for n in event.get("unchanged", ())
                }
    occurrences = [
        (key, i, each)
        for key in sorted(records)
        for i, each in enumerate(records[key]["pe"] or [], 1)
    ]
    return (
        [(key, each["v"], each.get("late")) for key, each in sorted(records.items())],
        [(key, index, each["n"]) for key, index, each in occurrences],
        [
            (key, index, *item)
            for key, index, each in occurrences
            for item in enumerate(each["m"], 1)
        ],
    )


def _stored(store, file):
    return (
        [(*row, None)[:3] for row in store.rows(file)],
        [
            (key, index, None if n is None else Decimal(n))
            for key, index, n in store.rows(f"{file}_pe")
        ],
        store.rows(f"{file}_pe_m"),
    )


class Crash(BaseException):
    pass


def test_the_tables_equal_a_replay_for_any_changes_batch_size_and_crash_point(store):
    @settings(max_examples=30)
    @given(_TRANSACTIONS, st.integers(1, 12), st.integers(0, 12), st.booleans(), st.booleans())
    def holds(changes, size, commits, is_after_commit, has_small_parts):
        file, commit = next(_FILES), DatabaseConnection.commit
        first = create(
            field("v", length=2), {"name": "pe", "multiple": True, "fields": _PE}, file=file
        )
        whole = list(_transactions(file, changes))
        harness, countdown = (
            store.target(file, owner=f"journal:{file}", batchSize=size),
            itertools.count(commits, -1),
        )

        def crashing(database):
            if next(countdown) == 0:
                if is_after_commit:
                    commit(database)
                raise Crash
            commit(database)

        def feed(start):
            """A position here counts whole transactions."""
            items = iter(read_events([first, *itertools.chain(*whole[start:])]))
            done, waiting, target = start, 0, harness.target
            for item in items:
                if hasattr(item, "operation"):
                    item.source = "Employees"
                    getattr(target, item.operation)(item)
                elif hasattr(item, "name"):
                    target.command(item._replace(source="Employees"))
                else:
                    done += 1
                    if (waiting := waiting + len(whole[done - 1]) - 1) >= size or done == len(
                        whole
                    ):
                        target.flush(f"journal:{file}:{done}")
                        waiting = 0

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(change_builder, "PORTION_BYTES", 900 if has_small_parts else 2**20)
            patch.setattr(collapsed_changes, "SLICE_BYTES", 600)
            patch.setattr(postgresql, "FEWEST_STAGED_ROWS", 3)
            with harness:
                harness.feed([first])
                harness.target.flush(f"journal:{file}:0")
            patch.setattr(DatabaseConnection, "commit", crashing)
            try:
                with harness:
                    feed(0)
            except Crash:
                pass
            patch.setattr(DatabaseConnection, "commit", commit)
            with harness:
                done = int(harness.stored_position.rpartition(":")[2])
                assert _stored(store, file) == _replayed(itertools.chain(*whole[:done]))
                feed(done)
        assert _stored(store, file) == _replayed(itertools.chain(*whole))
        store.sql("DELETE FROM target_adapter_tables")

    holds()
