"""Try and Preview with the built-in targets that store their position."""

import sqlite3
from contextlib import closing

import pytest

from admin_gui.actions.go_etl.job_urls import TRANSLATIONS
from admin_gui.builtin.database.connecting import url as address
from tests.actions.running.misbehaving import write_events
from tests.fixtures import ending, start_admin

REAL = [
    {"op": "insert", "file": "EMPLOYEES", "data": {"ISN": isn, "NAME": f"N{isn}"}}
    for isn in (1, 2, 3)
]
SAMPLE_KEYS = [999_000_001, 999_000_002, 999_000_004]


@pytest.fixture
def fed(empty):
    write_events(empty, REAL[:2])
    empty.add("Employees", {"source": "events.jsonl", "follow": "false"}, "Event File", "source")
    return empty


def run_adapter(site):
    assert ending(start_admin("run", site.folder, "--until-idle")) == (0, "")


def column(site, query):
    with closing(sqlite3.connect(site.folder / "out" / "database.db")) as database:
        return [value for (value,) in database.execute(query)]


def test_a_database_that_was_tried_first_still_gets_its_load_with_the_sql_around_it(fed, admin):
    fed.add(
        "Db", {"preSql": "CREATE TABLE pre (a);", "postSql": "CREATE TABLE post (a);"}, "Database"
    )
    around = "SELECT name FROM sqlite_master WHERE name IN ('pre', 'post')"
    admin("try", fed.folder, "Db", "sample", "--yes")
    assert (column(fed, "SELECT isn FROM employees ORDER BY 1"), column(fed, around)) == (
        SAMPLE_KEYS,
        [],
    )
    run_adapter(fed)
    assert column(fed, "SELECT isn FROM employees ORDER BY 1") == [1, 2, *SAMPLE_KEYS]
    assert column(fed, around) == ["pre", "post"]


@pytest.mark.parametrize("events", ["sample", "latest"])
def test_a_database_that_has_run_keeps_its_position(fed, admin, events):
    fed.add("Db", {}, "Database")
    run_adapter(fed)
    before = column(fed, "SELECT position FROM target_adapter_positions")
    admin("try", fed.folder, "Db", events, "--yes")
    assert column(fed, "SELECT position FROM target_adapter_positions") == before
    write_events(fed, REAL)
    run_adapter(fed)
    assert column(fed, "SELECT isn FROM employees WHERE isn < 9 ORDER BY 1") == [1, 2, 3]


def test_files_get_each_real_event_once_however_often_they_are_tried(fed, admin):
    fed.add("Out", {"folder": "out"}, "Files")
    admin("try", fed.folder, "Out", "sample", "--yes")
    run_adapter(fed)
    admin("try", fed.folder, "Out", "sample", "--yes")
    write_events(fed, REAL)
    run_adapter(fed)
    text = "".join(
        path.read_text(encoding="utf-8") for path in (fed.folder / "out").glob("[!.]*.jsonl")
    )
    assert [text.count(f'"{name}"') for name in ("N1", "N2", "N3", "ULVANG")] == [1, 1, 1, 2]


def test_the_preview_of_a_database_shows_its_tables_and_makes_none(fed, admin):
    fed.add("Db", {}, "Database")
    assert "CREATE TABLE" in admin("preview", fed.folder, "Db").stdout
    assert not (fed.folder / "out").exists()


@pytest.mark.parametrize(
    ("kind", "url", "wanted"),
    [
        ("db2writer", "HOSTNAME=h;PORT=1;DATABASE=d", ("h", 1, "d")),
        ("mysqlwriter", "tcp(h:1)/d?parseTime=false", ("h", 1, "d")),
        ("postgreswriter", "postgres://h:1/d?sslmode=disable", ("h", 1, "d")),
        ("sqlserverwriter", "sqlserver://h:1?database=my+db", ("h", 1, "my db")),
        ("sqlserverwriter", "sqlserver://h/express?database=d", ("h\\express", None, "d")),
        ("oraclewriter", 'connectString="h:1/xe"', ("h", 1, "")),
    ],
)
def test_the_database_target_reads_an_imported_url(tmp_path, kind, url, wanted):
    read = address.parse(TRANSLATIONS[kind](url, "").url, "user", "password", tmp_path).url
    assert (read.host, read.port, read.database) == wanted
