"""DB2Writer's parameters: insert mode, chosen columns, batches, and the SQL around a run."""

import pytest

from admin_gui.builtin.database.sql_script import statements
from admin_gui.sdk import AdminError, Permanent
from tests.builtin.database.store import change, create, delete, field, insert, only, update

NOTING = {
    "preSql": "INSERT INTO log VALUES ('pre;\n100%');",
    "postSql": "INSERT INTO log VALUES ('post')",
}
PRE, POST = ("pre;\n100%",), ("post",)


def test_insert_mode_appends_a_row_for_each_populate_insert_and_update(store):
    events = (
        change("populate", 1, v="a", m=["x"]),
        insert(1, v="a"),
        update(1, v="b", m=["y"]),
        delete(1),
    )
    store.feed(*events, {"op": "insert", "file": "f", "data": {"v": "keyless"}}, writeMode="insert")
    assert store.rows() == [(1, "a"), (1, "a"), (1, "b"), (None, "keyless")]
    assert store.rows("f_m") == [(1, 1, "x"), (1, 1, "y")]


def test_insert_mode_needs_a_key_only_for_child_rows(store):
    first = {"op": "create", "file": "f", "fields": [field("v"), field("m", multiple=True)]}
    store.feed(first, {"op": "insert", "file": "f", "data": {"v": "a"}}, writeMode="insert")
    assert store.rows() == [("a",)]
    assert "ties the rows of m" in store.failure(
        {"op": "insert", "file": "f", "data": {"m": ["a"]}}, writeMode="insert"
    )


@pytest.mark.parametrize(
    ("mode", "columns"), [("insert", ["c", "a"]), ("replicate", ["ISN", "c", "a"])]
)
def test_columns_are_pruned_and_reordered(store, mode, columns):
    store.feed(
        insert(1, a="a", b="b", g={"c": "c", "d": "d"}, m=[1], n=[2]),
        column=" C, a ,n",
        writeMode=mode,
    )
    assert (store.tables(), store.columns()) == (["f", "f_n"], store.folded(*columns))
    assert store.rows("f", "a, c") == [("a", "c")]


def test_an_update_leaves_the_columns_that_are_not_chosen(store):
    store.feed(insert(1, a="a", b="b"))
    store.feed(update(1, a="A", b="B"), column="a")
    assert store.rows() == [(1, "A", "b")]


@only("sqlite")
def test_a_misspelt_column_is_an_error(store):
    assert "Columns names nmae" in store.failure(create(field("NAME")), column="ISN, NMAE")


@only("sqlite")
@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, (None, 1)),
        ({"writeMode": "insert", "batchTimeout": "250ms"}, (1000, 0.25)),
        ({"batchSize": 5, "batchTimeout": "1500 us"}, (5, 0.0015)),
    ],
)
def test_batches_follow_the_mode_and_the_parameters(store, parameters, expected):
    with store.target(**parameters) as harness:
        assert (harness.target.batch_size, harness.target.batch_timeout) == expected


def test_the_sql_around_a_load_runs_once_and_only_for_a_load(store):
    store.sql("CREATE TABLE log (what TEXT)", "CREATE TABLE f (isn INT PRIMARY KEY)")
    with store.target(checking=True, **NOTING), store.target(**NOTING) as idle:
        idle.target.all_delivered()
    with store.target(trying=True, **NOTING) as trial:
        trial.feed([insert(1)])
        trial.target.all_delivered()
    assert store.rows("log") == []
    store.failure(insert("no number"), **NOTING)
    store.feed(insert(2), **NOTING)
    store.feed(insert(3), **NOTING)
    assert store.rows("log") == [PRE]
    for _ in range(2):
        with store.target(**NOTING) as harness:
            harness.target.all_delivered()
    assert store.rows("log") == [POST, PRE]
    store.feed(insert(4), preSqlRuns="every", **NOTING)
    assert store.rows("log") == [POST, PRE, PRE]


def test_a_script_that_failed_repeats_no_statement(store):
    script = (
        "CREATE TABLE log (what TEXT);\nINSERT INTO log VALUES ('a');\nINSERT INTO later VALUES (1)"
    )
    assert store.failure(insert(1), preSql=script).startswith("preSql, statement 3: ")
    store.sql("CREATE TABLE later (n INT)")
    store.feed(insert(1), preSql=script)
    assert (store.rows("log"), store.rows("later"), store.rows()) == ([("a",)], [(1,)], [(1,)])


@only("sqlite", "postgresql")
def test_a_statement_that_allows_no_transaction_runs_too(store):
    with store.target(
        postSql="DELETE FROM f WHERE isn = 1; VACUUM; DELETE FROM f WHERE isn = 2"
    ) as harness:
        harness.feed(map(insert, range(4)))
        harness.target.all_delivered()
    assert store.rows() == [(0,), (3,)]


def test_a_job_that_swaps_tables_runs_in_the_adapter_and_a_restart_leaves_them(store, bare_plant):
    store.sql("CREATE TABLE split (isn INT)", "INSERT INTO split VALUES (99)")
    bare_plant.feed(*map(insert, range(5)))
    bare_plant.source("In", source="events.jsonl", follow="false")
    job = {
        "preSql": "CREATE TABLE split_tmp (isn INT)",
        "table": "split_tmp",
        "writeMode": "insert",
        "batchSize": "2",
    }
    job["postSql"] = "DROP TABLE split;\nALTER TABLE split_tmp RENAME TO split;"
    bare_plant.target(type_name="Database", url=store.url, **job)
    for _ in range(2):
        bare_plant.run()
        assert (store.tables(), store.rows("split")) == (
            ["split"],
            [(number,) for number in range(5)],
        )


@pytest.mark.parametrize(
    ("dialect", "expected"),
    [
        (
            "sqlite",
            ["a ';'", 'b "x;\ny"', "c 'it''s;\n'", "d [;]", "e '\\'", "f -- don't;\n g /* ; */ h"],
        ),
        ("sqlite", ["CREATE TRIGGER t AFTER INSERT ON f BEGIN a CASE b END; c; END", "BEGIN", "d"]),
        (
            "postgresql",
            ["DO $$ BEGIN a; END $$", "b $t$ $$; $t$", "c E'\\';'", "d ARRAY[']']", "e a$b$"],
        ),
        ("mysql", ["a '\\';'", "b `;`", "/*!40101 c */", "d # don't;\n e"]),
        (
            "db2",
            ["BEGIN IF a THEN b; END IF; c; END", "DECLARE GLOBAL TEMPORARY TABLE t (a INT)", "d"],
        ),
        ("mssql", ["DECLARE @a INT", "BEGIN TRY a; END TRY BEGIN CATCH b; END CATCH", "c"]),
    ],
)
@pytest.mark.parametrize("separator", [";", ";\n", "\n;\n", "; -- why\r\n;\n"])
def test_a_semicolon_in_quotes_comments_or_a_block_ends_no_statement(dialect, expected, separator):
    assert statements(separator.join(expected), dialect, "preSql") == expected


def test_oracle_keeps_the_semicolon_of_a_block_only():
    block = "DECLARE n NUMBER; BEGIN a; END;"
    assert statements(f"{block}\nDROP TABLE t;", "oracle", "preSql") == [block, "DROP TABLE t"]


def test_a_quote_that_is_never_closed_names_its_line():
    with pytest.raises(AdminError, match="postSql, line 2: the ' is never closed"):
        statements("a;\nb 'c;", "sqlite", "postSql")


@only("sqlite")
def test_a_stop_writes_the_batch_that_waits_and_runs_no_post_sql(store, plant):
    plant.feed(insert(1))
    plant.target(
        type_name="Database",
        url=store.url,
        batchSize="1000",
        batchTimeout="9999s",
        postSql="DROP TABLE f",
    )
    plant.start()
    plant.until(lambda: plant.reading().counts.get("insert"))
    plant.stop()
    assert store.rows() == [(1,)]


def run(store, *events, starts_from_beginning=False, **parameters):
    with store.target(**parameters) as harness:
        harness.target.starts_from_beginning = starts_from_beginning
        harness.feed(events)
        harness.target.all_delivered()


@pytest.mark.parametrize(("answer", "expected"), [("first", [(1,), (2,), (3,)]), ("every", [(3,)])])
def test_before_a_later_run_pre_sql_asks_and_the_answer_holds(store, answer, expected):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY)", "INSERT INTO f VALUES (99)")
    run(store, insert(1), preSql="DELETE FROM f")
    with pytest.raises(Permanent, match=r"preSqlRuns=first.*preSqlRuns=every"):
        run(store, insert(2), preSql="DELETE FROM f")
    assert store.rows() == [(1,)]
    for number in (2, 3):
        run(store, insert(number), preSql="DELETE FROM f", preSqlRuns=answer)
    assert store.rows() == expected


@only("sqlite")
def test_pre_sql_asks_also_if_the_later_run_comes_with_no_restart(store):
    with store.target(preSql="SELECT 1") as harness:
        harness.feed([insert(1)])
        harness.target.all_delivered()
        with pytest.raises(Permanent, match="preSqlRuns"):
            harness.feed([insert(2)])


@only("sqlite")
def test_pre_sql_runs_unasked_when_the_target_starts_from_the_beginning_again(store):
    run(store, insert(1))
    run(store, insert(2), preSql="DELETE FROM f", starts_from_beginning=True)
    assert store.rows() == [(2,)]


@only("sqlite")
def test_pre_sql_runs_at_such_a_start_also_if_the_earlier_run_never_ended(store):
    store.feed(insert(1))
    run(store, insert(2), preSql="DELETE FROM f", starts_from_beginning=True)
    assert store.rows() == [(2,)]


def test_pre_sql_of_such_a_start_is_not_repeated_when_the_first_batch_is_tried_again(store):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY)", "CREATE TABLE old (isn INT)")
    run(store, insert(1))
    with pytest.raises(AdminError, match="does not fit"):
        run(store, insert("two"), preSql="DROP TABLE old", starts_from_beginning=True)
    run(store, insert(2), preSql="DROP TABLE old", starts_from_beginning=True)
    assert store.rows() == [(1,), (2,)]


@only("sqlite")
def test_pre_sql_runs_at_each_such_start_that_follows_a_batch(store):
    for number in (1, 2, 3):
        with store.target(preSql="DROP TABLE IF EXISTS f") as harness:
            harness.target.starts_from_beginning = True
            harness.feed([insert(number)])
    assert store.rows() == [(3,)]


@only("sqlite")
def test_a_second_run_of_the_adapter_keeps_the_rows_that_pre_sql_would_delete(store, bare_plant):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY)")
    bare_plant.feed(*map(insert, range(10)))
    bare_plant.source("In", source="events.jsonl", follow="false")
    bare_plant.target(type_name="Database", url=store.url, preSql="DELETE FROM f")
    bare_plant.run()
    bare_plant.feed(insert(10))
    assert "preSqlRuns" in bare_plant.run(status=1)
    assert len(store.rows()) == 10


@only("sqlite")
@pytest.mark.parametrize("names", ["a; first name", "a b", "a\nb"])
def test_semicolons_and_spaces_separate_columns_too(store, names):
    store.feed(insert(1, a=1, b=2, c=3, **{"first name": 2}), column=names)
    assert store.rows() == [(1, 1, 2)]


@only("sqlite")
def test_a_misspelt_column_stops_with_no_create_too_until_it_is_confirmed(store):
    assert "names nmae, which no record of f has had" in store.failure(
        insert(1, NAME="a"), column="NMAE"
    )
    assert store.tables() == []
    with store.target(column="NMAE") as harness:
        harness.target.confirmed_names = frozenset(["nmae"])
        harness.feed([insert(1, NAME="a")])
    assert store.rows() == [(1,)]


@only("sqlite")
def test_a_column_that_may_come_later_is_warned_of_once(store):
    warnings = []
    with store.target(column="LINE2", batchSize=1) as harness:
        harness.target.warn = warnings.append
        harness.feed([insert(1, LINE1="a"), insert(2, LINE1="b"), insert(3, LINE2="c")])
    assert warnings == ["Columns names line2, which the first records of f do not have."]
    assert store.rows() == [(1, None), (2, None), (3, "c")]
