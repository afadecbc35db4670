"""DB2, Oracle and SQL Server, as far as they go with no server: real dialects and drivers, and no
connection.

`test_db2` runs DB2's client against a stand-in.
"""

import re
import socket
from datetime import datetime
from decimal import Decimal
from unittest import mock

import pytest
import sqlalchemy as sa
from sqlalchemy.dialects.oracle import dictionary

from admin_gui.builtin.database.connecting.connection import DatabaseConnection
from admin_gui.builtin.database.connecting.url import parse
from admin_gui.builtin.database.dialects.sql_table import SqlTable, TableRows
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.sdk import AdminError, read_events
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
def dialect(kind, login, tmp_path):
    database = DatabaseConnection(
        parse(*login(kind).values(), tmp_path), checking=True, guard=lambda hosts, remedy: None
    )
    yield database.dialect
    database.close()


@pytest.mark.parametrize("kind", URLS)
def test_the_real_driver_says_that_the_host_does_not_answer(kind, login, tmp_path):
    step = failed_step(tmp_path, **login(kind))
    assert step.name == "Reach the host" and "hunter2" not in step.explanation


@pytest.mark.parametrize(
    ("kind", "message", "cause"),
    [
        (
            "db2",
            'SQL30082N  Security processing failed with reason "24" ("USERNAME AND/OR '
            'PASSWORD INVALID")',
            "password",
        ),
        (
            "db2",
            'SQL30061N  The database alias or database name "X" was not found at the remote node.',
            "database",
        ),
        (
            "db2",
            "SQL0551N  The statement failed because the authorization ID does not have "
            "the required",
            "right",
        ),
        (
            "db2",
            'SQL30082N  Security processing failed with reason "19" ("USERID DISABLED '
            'or RESTRICTED")',
            "password",
        ),
        (
            "db2",
            'SQL30082N  Security processing failed with reason "17" ("UNSUPPORTED FUNCTION")',
            None,
        ),
        (
            "db2",
            "SQL30108N  A connection failed in an automatic client reroute environment.",
            "host",
        ),
        ("oracle", "ORA-28000: The account is locked.", "password"),
        (
            "oracle",
            "DPY-6005: cannot connect to database. [SSL: CERTIFICATE_VERIFY_FAILED] self-signed",
            "tls",
        ),
        (
            "oracle",
            "DPY-6005: cannot connect to database. DPY-6006: The name on the server certificate",
            "tls",
        ),
        ("mssql", "(18486, b'Fehler bei der Anmeldung. DB-Lib error message 20002')", "password"),
        ("oracle", "ORA-01017: invalid username/password; logon denied", "password"),
        (
            "oracle",
            'DPY-6005: cannot connect to database. DPY-6001: Service "x" is not registered',
            "database",
        ),
        ("oracle", "ORA-01031: insufficient privileges", "right"),
        (
            "mssql",
            "(18456, b\"Login failed for user 'u'.DB-Lib error message 20018, DB-Lib "
            'error 20002")',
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
def test_a_servers_error_is_put_down_to_its_cause(dialect, message, cause):
    assert dialect.cause(message) == cause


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
    "db2": """CREATE TABLE "HR"."F" ( "ISN" BIGINT NOT NULL, "FIRST-NAME" VARCHAR(80), "ORDER"
        DECIMAL(9, 2), "AT" TIMESTAMP, "OK" BOOLEAN, "RAW" BLOB(1073741824), "X" DOUBLE, "NOTE"
        CLOB(1G), PRIMARY KEY ("ISN") );""",
    "oracle": """CREATE TABLE "HR"."F" ( "ISN" NUMBER(19, 0) NOT NULL, "FIRST-NAME" VARCHAR2(20
        CHAR), "ORDER" NUMBER(9, 2), "AT" TIMESTAMP, "OK" NUMBER(1, 0), "RAW" BLOB, "X"
        BINARY_DOUBLE, "NOTE" CLOB, PRIMARY KEY ("ISN") );""",
    "mssql": """CREATE TABLE [hr].[f] ( [ISN] BIGINT NOT NULL, [first-name] NVARCHAR(20), [order]
        DECIMAL(9, 2), [at] DATETIME2(6), [ok] BIT, [raw] VARBINARY(max), [x] DOUBLE PRECISION,
        [note] NVARCHAR(max), PRIMARY KEY ([ISN]) );""",
}


@pytest.mark.parametrize("kind", URLS)
def test_the_preview_gives_the_ddl_with_no_server(kind, login, tmp_path):
    events = read_events(
        [create(*FIELDS), insert(1, ok=True, order=Decimal("1.5"), at="2026-01-02T03:04:05.6Z")]
    )
    text = previewed(tmp_path, events, schema="hr", **login(kind))
    assert text.startswith("-- Not connected") and "Problem" not in text and "hunter2" not in text
    assert " ".join(TABLES[kind].split()) in " ".join(text.split())


def _table(dialect, **capacities):
    capacities = {"K": Capacity(ValueKind.INTEGER), **capacities}
    columns = {
        name: dialect.column(name, capacity, is_exact=True, is_key=name == "K")
        for name, capacity in capacities.items()
    }
    return SqlTable("T", dialect.quote("T"), columns, ["K"])


def _sent(dialect, action, table, *values):
    """The cursor that the statement went to."""
    connection = mock.Mock()
    getattr(dialect, action)(
        connection, TableRows(table, list(table.columns.values()), [[each] for each in values], 1)
    )
    return connection.connection.cursor()


MERGES = {
    "db2": """MERGE INTO "T" t USING SYSIBM.SYSDUMMY1 s ON (t."K" = ?) WHEN MATCHED THEN UPDATE
        SET "100%" = ? WHEN NOT MATCHED THEN INSERT ("K", "100%") VALUES (?, ?)""",
    "oracle": """MERGE INTO "T" t USING dual ON (t."K" = :1) WHEN MATCHED THEN UPDATE SET "100%" =
        :2 WHEN NOT MATCHED THEN INSERT ("K", "100%") VALUES (:3, :4)""",
    "mssql": """MERGE INTO [T] t USING (VALUES (1)) s (one) ON (t.[K] = %s) WHEN MATCHED THEN
        UPDATE SET [100%] = %s WHEN NOT MATCHED THEN INSERT ([K], [100%]) VALUES (%s, %s);""",
}


@pytest.mark.parametrize("kind", URLS)
def test_a_row_is_changed_by_merge(kind, dialect):
    cursor = _sent(
        dialect, "upsert", _table(dialect, **{"100%": Capacity(ValueKind.STRING, 5)}), 7, "a"
    )
    key = "7" if kind == "db2" else 7
    cursor.executemany.assert_called_once_with(
        " ".join(MERGES[kind].split()), [(key, "a", key, "a")]
    )


@pytest.mark.parametrize("kind", ["mssql"])
def test_pymssql_writes_literals_that_lose_nothing(dialect):
    from pymssql._mssql import substitute_params

    capacities = {
        "100%": Capacity(ValueKind.DECIMAL, 2, 9),
        "B": Capacity(ValueKind.BYTES),
        "T": Capacity(ValueKind.TIMESTAMP),
        "S": Capacity(ValueKind.STRING, 9),
    }
    values = 7, Decimal("1E-9"), b"a", datetime(2026, 1, 2, 3, 4, 5, 6), "ü'%s"
    statement, (row,) = _sent(
        dialect, "insert", _table(dialect, **capacities), *values
    ).executemany.call_args.args
    assert substitute_params(statement, row).decode() == (
        "INSERT INTO [T] ([K], [100%], [B], [T], [S]) "
        "VALUES (7, N'0.000000001', 0x61, N'2026-01-02T03:04:05.000006', N'ü''%s')"
    )


@pytest.mark.parametrize("kind", ["oracle"])
def test_oracledb_is_told_the_types_that_it_would_guess_wrong(dialect):
    import oracledb

    table = _table(dialect, T=Capacity(ValueKind.TIMESTAMP), C=Capacity(ValueKind.STRING, 5000))
    cursor = _sent(dialect, "insert", table, 7, datetime(2026, 1, 2), "a")
    cursor.setinputsizes.assert_called_once_with(
        None, oracledb.DB_TYPE_TIMESTAMP, oracledb.DB_TYPE_CLOB
    )


@pytest.mark.parametrize(
    ("kind", "capacity", "beginnings"),
    [
        (
            "db2",
            Capacity(ValueKind.STRING, 100),
            ['ALTER TABLE "T" ALTER COLUMN "V" SET DATA TYPE VARCHAR(800)'],
        ),
        (
            "db2",
            Capacity(ValueKind.STRING, 9000),
            ['ALTER TABLE "T" ADD', "UPDATE", 'ALTER TABLE "T" DROP', "ALTER", "CALL"],
        ),
        (
            "oracle",
            Capacity(ValueKind.STRING, 100),
            ['ALTER TABLE "T" MODIFY ("V" VARCHAR2(200 CHAR))'],
        ),
        (
            "oracle",
            Capacity(ValueKind.STRING, 9000),
            ['ALTER TABLE "T" ADD', "UPDATE", 'ALTER TABLE "T" DROP', "ALTER"],
        ),
        (
            "mssql",
            Capacity(ValueKind.STRING, 100),
            ["ALTER TABLE [T] ALTER COLUMN [V] NVARCHAR(max) NULL"],
        ),
    ],
)
def test_a_column_is_widened_in_the_databases_own_way(dialect, capacity, beginnings):
    table = _table(dialect, V=Capacity(ValueKind.STRING, 5))
    found = dialect.widening(
        None, table, table.columns["V"], dialect.column("V", capacity, is_exact=False, is_key=False)
    )
    assert [each[: len(start)] for each, start in zip(found, beginnings, strict=True)] == beginnings


def _read_as_t_sql(statement):
    """Gives the texts that SQL Server makes of the constants in what the driver sends, up to any
    NUL.
    """
    statement = statement.decode().partition("\0")[0]
    texts = []
    for found in re.finditer(
        r"N'((?:[^']|'')*)'|CAST\(0x([0-9a-f]*) AS NVARCHAR\(max\)\)|NULL", statement
    ):
        literal, digits = found.groups()
        if literal is not None:
            texts.append(re.sub(r"\\\r?\n", "", literal).replace("''", "'"))
        else:
            texts.append(None if digits is None else bytes.fromhex(digits).decode("utf-16-le"))
    return texts


AWKWARD_TEXTS = ["C:\\dir\\\nnext", "a\\\r\nb", "\\\\\n\n", "a\0b'😀"]


@pytest.mark.parametrize("kind", ["mssql"])
@pytest.mark.parametrize("text", AWKWARD_TEXTS)
def test_sql_server_gets_a_backslash_before_a_line_break_and_a_nul_exactly(dialect, text):
    from pymssql._mssql import substitute_params

    table = _table(dialect, S=Capacity(ValueKind.STRING, 20), T=Capacity(ValueKind.STRING, 20))
    texts = [text, "", None, "plain"]
    connection = mock.Mock()
    dialect.upsert(
        connection,
        TableRows(table, list(table.columns.values()), [[1, 2, 3, 4], texts, ["t"] * 4], 1),
    )
    statement, rows = connection.connection.cursor().executemany.call_args.args
    received = [_read_as_t_sql(substitute_params(statement, row)) for row in rows]
    assert received == [[each, "t", each, "t"] for each in texts]


@pytest.mark.parametrize("kind", ["mssql"])
@pytest.mark.parametrize("text", AWKWARD_TEXTS)
def test_sql_server_looks_such_a_key_up_exactly(dialect, text):
    from pymssql._mssql import substitute_params

    connection = mock.MagicMock()
    column = _table(dialect, S=Capacity(ValueKind.STRING, 20)).columns["S"]
    dialect.query(connection, "SELECT 1 FROM T WHERE S IN (\0, \0)", [column] * 2, ["plain", text])
    sent = substitute_params(*connection.connection.cursor().execute.call_args.args)
    assert _read_as_t_sql(sent) == ["plain", text]


@pytest.mark.parametrize("kind", ["mssql"])
def test_sql_server_takes_values_for_an_identity_column_only_during_the_write(dialect):
    table = _table(dialect)
    table.columns["K"] = table.columns["K"]._replace(is_fixed=True)
    calls = _sent(dialect, "insert", table, 7).method_calls
    assert [each.args[0] for each in calls if each.args] == [
        "SET IDENTITY_INSERT [T] ON",
        "INSERT INTO [T] ([K]) VALUES (%s)",
        "SET IDENTITY_INSERT [T] OFF",
    ]


@pytest.mark.parametrize("kind", ["mssql"])
def test_sql_server_asks_before_a_login_with_encryption_off(dialect):
    guard = mock.Mock(side_effect=AdminError("not allowed"))
    with pytest.raises(AdminError):
        dialect.connect(sa.make_url("mssql://127.0.0.1/db"), [], {"encryption": "off"}, guard)


@pytest.mark.parametrize("kind", ["oracle"])
def test_oracle_lists_tables_that_lie_in_the_system_table_space(dialect):
    """The dialect's own query runs against a copy of Oracle's dictionary."""
    engine = sa.create_engine("sqlite://")
    with engine.connect() as connection:
        tables = dictionary.all_tables.original.name
        columns = "table_name, owner, tablespace_name, iot_name, duration"
        connection.exec_driver_sql(f'CREATE TABLE "{tables}" ({columns})')
        connection.exec_driver_sql(
            f'CREATE TABLE "{dictionary.all_mviews.original.name}" (mview_name, owner)'
        )
        connection.exec_driver_sql(
            f"""INSERT INTO "{tables}" VALUES ('F', 'HR', 'SYSTEM', NULL, NULL)"""
        )
        assert dialect.sqlalchemy_dialect.get_table_names(connection, schema="hr") == ["f"]
    engine.dispose()


def _widened_to_text(dialect, table, stored):
    """Gives each statement that makes text of the column V, and the rows that it is sent with."""
    connection = mock.Mock()
    cursor = connection.connection.cursor()
    cursor.fetchall.return_value = []
    cursor.fetchmany.side_effect = [[(stored, 7)], []]
    text = dialect.column("V", Capacity(ValueKind.STRING, 50), is_exact=True, is_key=False)
    for change in dialect.widening(connection, table, table.columns["V"], text):
        if callable(change):
            change(connection)
        else:
            cursor.execute(change)
    return [each.args for each in cursor.method_calls if each[0].startswith("execute")]


@pytest.mark.parametrize(
    ("kind", "capacity", "stored", "text"),
    [
        ("oracle", Capacity(ValueKind.DATE), datetime(2026, 6, 17), "2026-06-17"),
        ("oracle", Capacity(ValueKind.BOOLEAN), 1, "true"),
        ("oracle", Capacity(ValueKind.DECIMAL, 1, 0), 1, "1"),
        ("oracle", Capacity(ValueKind.FLOAT), 0.1 + 0.2, "0.30000000000000004"),
        ("oracle", Capacity(ValueKind.DECIMAL, 7, 2), Decimal("0.5"), "0.50"),
        ("oracle", Capacity(ValueKind.BYTES), b"\0\xff\0", "AP8A"),
        ("mssql", Capacity(ValueKind.BOOLEAN), True, "true"),
        (
            "mssql",
            Capacity(ValueKind.TIMESTAMP),
            datetime(2026, 6, 17, 12, 3, 18),
            "2026-06-17 12:03:18",
        ),
    ],
)
def test_old_values_are_spelt_as_new_ones_when_a_column_becomes_text(
    dialect, capacity, stored, text
):
    sent = _widened_to_text(dialect, _table(dialect, V=capacity), stored)
    assert [each[1] for each in sent if len(each) > 1] == [[(text, 7)]]


@pytest.mark.parametrize("kind", ["mssql"])
def test_sql_server_numbers_the_rows_of_a_table_with_no_key_while_it_copies_a_column(dialect):
    table = _table(dialect, V=Capacity(ValueKind.FLOAT))
    table.key = []
    assert [each[0] for each in _widened_to_text(dialect, table, 1.5)] == [
        "ALTER TABLE [T] ADD TARGET_ADAPTER_SPARE NVARCHAR(50)",
        "ALTER TABLE [T] ADD TARGET_ADAPTER_ROW BIGINT IDENTITY",
        "CREATE INDEX TARGET_ADAPTER_ROW ON [T] (TARGET_ADAPTER_ROW)",
        "SELECT [V], TARGET_ADAPTER_ROW FROM [T] t WHERE [V] IS NOT NULL",
        "UPDATE [T] SET TARGET_ADAPTER_SPARE = %s WHERE TARGET_ADAPTER_ROW = %s",
        "DROP INDEX TARGET_ADAPTER_ROW ON [T]",
        "ALTER TABLE [T] DROP COLUMN TARGET_ADAPTER_ROW",
        "ALTER TABLE [T] DROP COLUMN [V]",
        "EXEC sp_rename N'[T].TARGET_ADAPTER_SPARE', N'V', 'COLUMN'",
    ]
