"""DB2, Oracle and SQL Server, as far as they go with no server: real dialects and drivers, and no connection."""

import socket
from datetime import datetime
from decimal import Decimal
from unittest import mock

import pytest

from admin_gui.builtin.database.column_capacity import Room
from admin_gui.builtin.database.connection import Link
from admin_gui.builtin.database.dialects.base import Rows, Shape
from admin_gui.builtin.database.url import parse
from admin_gui.sdk import read_events
from tests.builtin.database.asking import failed_step, previewed
from tests.builtin.database.store import create, field, insert

URLS = {
    "db2": "HOSTNAME=127.0.0.1;PORT={};DATABASE=db",
    "oracle": "oracle://127.0.0.1:{}/?service_name=db",
    "mssql": "mssql://127.0.0.1:{}/db",
}


@pytest.fixture
def login():
    """`login(kind)` gives parameters for a port of ours on which nothing listens."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield lambda kind: {
            "url": URLS[kind].format(closed.getsockname()[1]),
            "username": "u",
            "password": "hunter2",
        }


@pytest.fixture
def vendor(kind, login, tmp_path):
    link = Link(parse(*login(kind).values(), tmp_path), checking=True)
    yield link.vendor
    link.close()


@pytest.mark.parametrize("kind", URLS)
def test_the_real_driver_says_that_the_host_does_not_answer(kind, login, tmp_path):
    step = failed_step(tmp_path, **login(kind))
    assert step.name == "Reach the host" and "hunter2" not in step.explanation


@pytest.mark.parametrize(
    ("kind", "message", "cause"),
    [
        (
            "db2",
            'SQL30082N  Security processing failed with reason "24" ("USERNAME AND/OR PASSWORD INVALID")',
            "password",
        ),
        (
            "db2",
            'SQL30061N  The database alias or database name "X" was not found at the remote node.',
            "database",
        ),
        (
            "db2",
            "SQL0551N  The statement failed because the authorization ID does not have the required",
            "right",
        ),
        ("oracle", "ORA-01017: invalid username/password; logon denied", "password"),
        (
            "oracle",
            'DPY-6005: cannot connect to database. DPY-6001: Service "x" is not registered',
            "database",
        ),
        ("oracle", "ORA-01031: insufficient privileges", "right"),
        (
            "mssql",
            "(18456, b\"Login failed for user 'u'.DB-Lib error message 20018, DB-Lib error 20002\")",
            "password",
        ),
        (
            "mssql",
            "(4060, b'Cannot open database \"x\" requested by the login. The login failed.')",
            "database",
        ),
        ("mssql", "(262, b\"CREATE TABLE permission denied in database 'x'.\")", "right"),
    ],
)
def test_a_servers_error_is_put_down_to_its_cause(vendor, message, cause):
    assert vendor.cause(message) == cause


FIELDS = [
    field("first-name", length=20),
    field("order", "decimal", precision=9, scale=2),
    field("at", "timestamp"),
]
FIELDS += [
    field("ok", "boolean"),
    field("raw", "bytes"),
    field("x", "float"),
    field("note", length=9000),
]
TABLES = {
    "db2": """CREATE TABLE "HR"."F" ( "ISN" BIGINT NOT NULL, "FIRST-NAME" VARCHAR(80), "ORDER" DECIMAL(9, 2),
        "AT" TIMESTAMP, "OK" BOOLEAN, "RAW" BLOB(1073741824), "X" DOUBLE, "NOTE" CLOB(1G), PRIMARY KEY ("ISN") );""",
    "oracle": """CREATE TABLE "HR"."F" ( "ISN" NUMBER(19, 0) NOT NULL, "FIRST-NAME" VARCHAR2(20 CHAR),
        "ORDER" NUMBER(9, 2), "AT" TIMESTAMP, "OK" NUMBER(1, 0), "RAW" BLOB, "X" BINARY_DOUBLE, "NOTE" CLOB,
        PRIMARY KEY ("ISN") );""",
    "mssql": """CREATE TABLE [hr].[f] ( [ISN] BIGINT NOT NULL, [first-name] NVARCHAR(20), [order] DECIMAL(9, 2),
        [at] DATETIME2(6), [ok] BIT, [raw] VARBINARY(max), [x] DOUBLE PRECISION, [note] NVARCHAR(max),
        PRIMARY KEY ([ISN]) );""",
}


@pytest.mark.parametrize("kind", URLS)
def test_the_preview_gives_the_ddl_with_no_server(kind, login, tmp_path):
    events = read_events(
        [create(*FIELDS), insert(1, ok=True, order=Decimal("1.5"), at="2026-01-02T03:04:05.6Z")]
    )
    text = previewed(tmp_path, events, schema="hr", **login(kind))
    assert text.startswith("-- Not connected") and "Problem" not in text and "hunter2" not in text
    assert " ".join(TABLES[kind].split()) in " ".join(text.split())


def _table(vendor, **rooms):
    rooms = {"K": Room("integer"), **rooms}
    columns = {
        name: vendor.column(name, room, is_exact=True, is_key=name == "K")
        for name, room in rooms.items()
    }
    return Shape("T", vendor.quote("T"), columns, ["K"])


def _sent(vendor, action, table, *values):
    """The cursor that the statement went to."""
    connection = mock.Mock()
    getattr(vendor, action)(
        connection, Rows(table, list(table.columns.values()), [[each] for each in values], 1)
    )
    return connection.connection.cursor()


MERGES = {
    "db2": """MERGE INTO "T" t USING SYSIBM.SYSDUMMY1 s ON (t."K" = ?) WHEN MATCHED THEN UPDATE SET "100%" = ?
        WHEN NOT MATCHED THEN INSERT ("K", "100%") VALUES (?, ?)""",
    "oracle": """MERGE INTO "T" t USING dual ON (t."K" = :1) WHEN MATCHED THEN UPDATE SET "100%" = :2
        WHEN NOT MATCHED THEN INSERT ("K", "100%") VALUES (:3, :4)""",
    "mssql": """MERGE INTO [T] t USING (VALUES (1)) s (one) ON (t.[K] = %s) WHEN MATCHED THEN UPDATE SET [100%] = %s
        WHEN NOT MATCHED THEN INSERT ([K], [100%]) VALUES (%s, %s);""",
}


@pytest.mark.parametrize("kind", URLS)
def test_a_row_is_changed_by_merge(kind, vendor):
    cursor = _sent(vendor, "upsert", _table(vendor, **{"100%": Room("string", 5)}), 7, "a")
    cursor.executemany.assert_called_once_with(" ".join(MERGES[kind].split()), [(7, "a", 7, "a")])


@pytest.mark.parametrize("kind", ["mssql"])
def test_pymssql_writes_literals_that_lose_nothing(vendor):
    from pymssql._mssql import substitute_params

    rooms = {
        "100%": Room("decimal", 2, 9),
        "B": Room("bytes"),
        "T": Room("timestamp"),
        "S": Room("string", 9),
    }
    values = 7, Decimal("1E-9"), b"a", datetime(2026, 1, 2, 3, 4, 5, 6), "ü'%s"
    statement, (row,) = _sent(
        vendor, "insert", _table(vendor, **rooms), *values
    ).executemany.call_args.args
    assert substitute_params(statement, row).decode() == (
        "INSERT INTO [T] ([K], [100%], [B], [T], [S]) "
        "VALUES (7, N'0.000000001', 0x61, N'2026-01-02T03:04:05.000006', N'ü''%s')"
    )


@pytest.mark.parametrize("kind", ["oracle"])
def test_oracledb_is_told_the_types_that_it_would_guess_wrong(vendor):
    import oracledb

    table = _table(vendor, T=Room("timestamp"), C=Room("string", 5000))
    cursor = _sent(vendor, "insert", table, 7, datetime(2026, 1, 2), "a")
    cursor.setinputsizes.assert_called_once_with(
        None, oracledb.DB_TYPE_TIMESTAMP, oracledb.DB_TYPE_CLOB
    )


@pytest.mark.parametrize(
    ("kind", "room", "beginnings"),
    [
        (
            "db2",
            Room("string", 100),
            ['ALTER TABLE "T" ALTER COLUMN "V" SET DATA TYPE VARCHAR(800)'],
        ),
        (
            "db2",
            Room("string", 9000),
            ['ALTER TABLE "T" ALTER COLUMN "V" SET DATA TYPE CLOB(1G)', "CALL SYSPROC."],
        ),
        ("oracle", Room("string", 100), ['ALTER TABLE "T" MODIFY ("V" VARCHAR2(200 CHAR))']),
        (
            "oracle",
            Room("string", 9000),
            ['ALTER TABLE "T" ADD', "UPDATE", 'ALTER TABLE "T" DROP', "ALTER"],
        ),
        ("mssql", Room("string", 100), ["ALTER TABLE [T] ALTER COLUMN [V] NVARCHAR(max) NULL"]),
    ],
)
def test_a_column_is_widened_in_the_databases_own_way(vendor, room, beginnings):
    table = _table(vendor, V=Room("string", 5))
    found = vendor.widening(
        None, table, table.columns["V"], vendor.column("V", room, is_exact=False, is_key=False)
    )
    assert [each[: len(start)] for each, start in zip(found, beginnings, strict=True)] == beginnings
