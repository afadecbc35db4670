"""go-etl jobs become disabled Database targets."""

import contextlib
import json
import sqlite3

import pytest

from admin_gui.actions.go_etl.job_import import import_job
from admin_gui.actions.go_etl.job_section import JobSection
from admin_gui.actions.go_etl.job_urls import WriterKind
from admin_gui.actions.go_etl.job_writer import TranslatedWriter


def parameter(url="tcp(db1:3306)/shop", table=None, **more):
    return {"connection": {"url": url, "table": table or {"name": "T"}}, **more}


def writer(kind="mysqlwriter", **given):
    as_read = json.loads(json.dumps(parameter(**given)), parse_int=str, parse_float=str)
    return TranslatedWriter(WriterKind(kind), JobSection(as_read))


@pytest.fixture
def job(tmp_path):
    def job(*parameters, kind="mysqlwriter"):
        content = [{"writer": {"name": kind, "parameter": each}} for each in parameters]
        (tmp_path / "job.json").write_text(json.dumps({"job": {"content": content}}))
        return tmp_path / "job.json"

    return job


def test_the_samples_arrive_disabled_with_their_passwords_among_the_secrets(empty, admin, samples):
    for path in sorted((samples / "go-etl").glob("*.json")):
        assert "reader is left out" in admin("import-job", empty.folder, path).stdout
    db2, mysql = empty.values("DEST"), empty.values("split_tmp")
    wanted = {
        "url": "HOSTNAME=127.0.0.1;PORT=50000;DATABASE=testdb",
        "schema": "TEST",
        "table": "DEST",
    }
    wanted |= {
        "username": "db2inst1",
        "password": "12345678",
        "writeMode": "insert",
        "batchSize": 1000,
        "column": "*",
    }
    assert db2.items() >= wanted.items()
    assert (mysql["url"], mysql["schema"]) == ("mysql://127.0.0.1:3306/mysql", "destination")
    assert (
        mysql["postSql"]
        == "DROP TABLE destination.split;\nRENAME TABLE destination.split_tmp TO destination.split;"
    )
    assert not any(
        empty.loaded.view.is_enabled(each) for each in empty.loaded.environment.entries()
    )
    assert empty.files_with("123456") == []


def test_each_writer_gets_a_name_of_its_own_and_go_etls_defaults(empty, job):
    assert import_job(empty.loaded, job(parameter(), parameter(batchSize=0, writeMode=""))) == (
        ["T", "T 2"],
        [],
    )
    values = empty.values("T 2")
    assert (values["writeMode"], values["batchSize"], values["batchTimeout"]) == (
        "insert",
        1000,
        "1s",
    )
    assert empty.entry("T").settings.keys() <= empty.loaded.view.parameters(empty.entry("T")).keys()


@pytest.mark.parametrize(
    ("kind", "url", "wanted"),
    [
        ("mysql", "unix(/run/my.sock)/shop", "mysql:///shop?unix_socket=/run/my.sock"),
        ("mysql", "tcp([::1]:3306)/shop?parseTime=true", "mysql://[::1]:3306/shop"),
        (
            "postgres",
            "postgres://h:5433/d?sslmode=disable&x=1",
            "postgresql://h:5433/d?sslmode=disable",
        ),
        ("mysql", "tcp(h)/d?tls=true", "mysql://h/d?ssl_verify_cert=true&ssl_verify_identity=true"),
        (
            "mysql",
            "tcp(h)/d?parseTime=true&tls=1",
            "mysql://h/d?ssl_verify_cert=true&ssl_verify_identity=true",
        ),
        ("mysql", "tcp(h)/d?tls=skip-verify", "mysql://h/d?ssl_disabled=false"),
        ("mysql", "tcp(h)/d?tls=preferred", "mysql://h/d"),
        ("mysql", "tcp(h)/d?tls=custom", ""),
        ("postgres", "postgres://h/d", "postgresql://h/d?sslmode=require"),
        (
            "postgres",
            "postgres://h/d?sslmode=verify-full",
            "postgresql://h/d?sslmode=verify-full&sslrootcert=system",
        ),
        ("sqlserver", "sqlserver://h?database=d&encrypt=true", "mssql://h/d?encryption=strict"),
        (
            "sqlserver",
            "sqlserver://h?Encrypt=YES&TrustServerCertificate=true",
            "mssql://h/?encryption=require",
        ),
        (
            "sqlserver",
            "sqlserver://h?encrypt=strict&TrustServerCertificate=true",
            "mssql://h/?encryption=strict",
        ),
        ("sqlserver", "sqlserver://h?database=d&encrypt=true&certificate=ca.pem", ""),
        ("oracle", 'connectString="tcps://h:2484/xe"', ""),
        ("oracle", 'connectString="(DESCRIPTION=(ADDRESS=(PROTOCOL=TCPS)(HOST=h)))"', ""),
        ("db2", "HOSTNAME=h;DATABASE=d;Security=SSL", "HOSTNAME=h;DATABASE=d;Security=SSL"),
        ("sqlserver", "sqlserver://h:1433?database=d&encrypt=disable", "mssql://h:1433/d"),
        ("sqlserver", "sqlserver://h/express?Database=d", "mssql://h\\express/d"),
        (
            "oracle",
            'connectString="h:1521/xe" standaloneConnection=true',
            "oracle://h:1521/?service_name=xe",
        ),
        (
            "oracle",
            'connectString="(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=h)(PORT=1522))'
            '(CONNECT_DATA=(SID=s)))"',
            "oracle://h:1522/s",
        ),
        ("sqlite3", "/data/test.db", "sqlite:////data/test.db"),
        ("sqlite3", "file:my%20test.db?cache=shared", "sqlite:///my test.db"),
        ("sqlite3", "E:\\Sqlite3\\test.db", "sqlite:///E:\\Sqlite3\\test.db"),
        ("postgres", "jdbc:postgresql://h/d", ""),
        ("postgres", "postgres://ann:sec?ret@h/d", ""),
        ("db2", "", ""),
        ("sqlite3", " ", ""),
    ],
)
def test_a_url_is_translated_or_left_empty(kind, url, wanted):
    made = writer(f"{kind}writer", url=url)
    assert made.settings["url"] == wanted
    assert wanted or made.notes[0][0] == "url"


@pytest.mark.parametrize(
    ("kind", "url"),
    [
        ("mysqlwriter", "ann:s3/cr@t@tcp(h:3306)/d"),
        ("postgreswriter", "postgres://ann:s3%2Fcr%40t@h/d"),
        ("sqlserverwriter", "sqlserver://h?database=d&user+id=ann&password=s3/cr@t"),
        ("oraclewriter", 'user="ann" password="s3/cr@t" connectString="h/xe"'),
        ("db2writer", "HOSTNAME=h;DATABASE=d;UID=ann;PWD=s3/cr@t"),
    ],
)
def test_a_password_in_a_url_goes_to_the_secrets(empty, job, kind, url):
    imported = import_job(empty.loaded, job(parameter(url), kind=kind))
    assert "s3/cr@t" in empty.loaded.launch(empty.entry("T")).secrets
    assert (empty.files_with("s3/cr"), empty.files_with("s3%2F"), imported.notes) == ([], [], [])


def test_an_imported_writer_that_is_enabled_as_it_is_gets_only_its_own_file(
    empty, job, admin, write
):
    events = [
        {"op": "insert", "file": "STAFF", "data": {"ISN": 1, "NAME": "Ann"}},
        {"op": "insert", "file": "ORDERS", "data": {"ISN": 2, "NAME": "Tea"}},
    ]
    write("Test/events.jsonl", "".join(json.dumps(each) + "\n" for each in events))
    empty.add("Feed", {"source": "events.jsonl"}, "Event File", "source")
    import_job(empty.loaded, job(parameter("shop.db", {"name": "orders"}), kind="sqlite3writer"))
    admin("enable-all", empty.folder)
    admin("run", empty.folder, "--until-idle")
    with contextlib.closing(sqlite3.connect(empty.folder / "shop.db")) as database:
        assert database.execute("SELECT NAME FROM orders").fetchall() == [("Tea",)]


def test_the_file_is_the_table_that_the_job_reads(empty, write):
    reader = {"name": "mysqlreader", "parameter": parameter(table={"name": "orders"})}
    copying = {"name": "mysqlwriter", "parameter": parameter(table={"name": "orders_tmp"})}
    path = write(
        "job.json", json.dumps({"job": {"content": [{"reader": reader, "writer": copying}]}})
    )
    import_job(empty.loaded, path)
    assert empty.entry("orders_tmp").attribute("files") == "orders"


@pytest.mark.parametrize("table", [{"db": "shop"}, {"name": "a,b"}])
def test_a_writer_whose_file_cannot_be_told_has_no_url(table):
    assert writer(table=table).settings["url"] == ""


def test_what_reads_like_a_reference_is_never_expanded(empty, job, monkeypatch):
    monkeypatch.setenv("TOKEN", "leaked")
    given = parameter(
        password="${env:TOKEN}", username="${env:TOKEN}", preSql=["DELETE FROM ${table}"]
    )
    notes = dict(import_job(empty.loaded, job(given)).notes)
    values = empty.values("T")
    assert (values["password"], values["username"], values["preSql"]) == (
        "${env:TOKEN}",
        None,
        "DELETE FROM ${table};",
    )
    assert notes["T, username"].startswith("Left out") and "stays text" in notes["T, preSql"]


def test_keys_are_taken_in_any_letter_case_and_the_unknown_are_listed():
    made = writer(
        preSQL=["A -- why", "", "B;"],
        BatchSize="50",
        column=["b", "a"],
        session=["SET x"],
        empty=[],
    )
    assert (
        made.settings.items()
        >= {"preSql": "A -- why\n;\nB;", "batchSize": "50", "column": "b, a"}.items()
    )
    assert [key for key, _ in made.notes] == ["session"]


@pytest.mark.parametrize(
    ("key", "given", "wanted", "is_noted"),
    [
        ("batchTimeout", "1m30s", "90s", False),
        ("batchTimeout", "1.5s", "1500ms", False),
        ("batchTimeout", "250µs", "250us", False),
        ("batchTimeout", "soon", "1s", True),
        ("batchSize", "1.000", "1000", True),
        ("batchSize", -5, "1000", True),
        ("writeMode", "copyIn", "insert", False),
        ("writeMode", "replace", "replicate", True),
        ("writeMode", "merge", "insert", True),
        ("username", {"a": 1}, None, True),
        ("username", "a\0b", None, True),
    ],
)
def test_a_value_is_carried_over_or_listed(key, given, wanted, is_noted):
    made = writer(**{key: given})
    assert (made.settings.get(key), bool(made.notes)) == (wanted, is_noted)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"job": {\n"content": [}}', "line 2, column 13"),
        ("[]", "not a go-etl job"),
        ("[" * 100_000, "nests too deeply"),
        (
            '{"job": {"content": [{"writer": {"name": "csvwriter"}}, 3]}}',
            "It has: csvwriter, none.",
        ),
    ],
    ids=["broken", "other", "deep", "no-sql"],
)
def test_a_file_that_is_no_job_changes_nothing(empty, admin, write, content, words):
    before = empty.files()
    assert words in admin("import-job", empty.folder, write("job.json", content), status=1).stderr
    assert empty.files() == before


def test_a_file_that_is_no_text_is_told_what_a_job_is(empty, admin, tmp_path):
    picture = tmp_path / "logo.png"
    picture.write_bytes(b"\x89PNG\r\n\x1a\n")
    refusal = admin("import-job", empty.folder, picture, status=1).stderr
    assert "byte 1 is not UTF-8. A go-etl job is a JSON file" in refusal
