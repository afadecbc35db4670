"""Holds the dialect of DB2 for Linux, UNIX and Windows, through IBM's client."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import ReflectedColumn

from admin_gui.builtin.database.dialects import db2_driver
from admin_gui.builtin.database.dialects.base import (
    CONNECT_LIMIT,
    URL_FORMS,
    Cause,
    DdlStep,
    Encryption,
    PlainLoginGuard,
)
from admin_gui.builtin.database.dialects.row_statements import (
    PLACEHOLDER,
    open_cursor,
    with_expressions,
)
from admin_gui.builtin.database.dialects.sql_table import SqlColumn, SqlTable, SqlType, TableRows
from admin_gui.builtin.database.dialects.upper_case import (
    IDENTITY_ADVICE,
    UpperCaseDialect,
    column_length,
)
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.builtin.database.values.value_conversion import as_text
from admin_gui.sdk import AdminError

_DEFAULT_PORT = 50_000
#: The bytes of a whole primary key with pages of 4 KB, which a new database has.
_KEY_BYTES = 1024
#: What a column of varying length adds to a key, and the most that any other column takes.
_LENGTH_BYTES = 4
_FIXED_BYTES = 17
#: Enough for any number that the column held before it became text.
_LEAST_KEY_COLUMN = 40
#: The characters of a text column: as far as one of a key grows ahead of its values, and in all.
_USUAL_KEY_CHARACTERS = 200
_VARCHAR_CHARACTERS = 8_000
_CHARACTER_BYTES = 4
_LARGE_OBJECT_BYTES = 2**30
#: The values of AUTHENTICATION with which the client never sends the password itself.
_ENCRYPTED_LOGINS = {"SERVER_ENCRYPT", "SERVER_ENCRYPT_AES", "DATA_ENCRYPT", "KERBEROS"}
_REMEDY = "Add SECURITY=SSL to the URL, or AUTHENTICATION=SERVER_ENCRYPT if the server takes that"

_IS_THE_TABLE = (
    "tabschema = COALESCE(CAST(:schema AS VARCHAR(128)), CURRENT SCHEMA) AND tabname = :name"
)
_AUTHORITIES = """SELECT authority
    FROM TABLE (SYSPROC.AUTH_LIST_AUTHORITIES_FOR_AUTHID(SESSION_USER, 'U')) a
    WHERE 'Y' IN (d_user, d_group, d_public, role_user, role_group, role_public, d_role)"""
_COMPUTED_COLUMNS = f"""SELECT colname FROM syscat.columns
    WHERE {_IS_THE_TABLE} AND generated = 'A' AND identity = 'N'"""
_PENDING_REORG = f"""SELECT reorg_pending FROM sysibmadm.admintabinfo
    WHERE {_IS_THE_TABLE} AND reorg_pending = 'Y'"""


class Db2(UpperCaseDialect):
    """Writes to DB2."""

    title = "DB2"
    driver = "db2+ibm_db"
    modules = ("ibm_db_sa", "ibm_db_dbi")
    distribution = "ibm_db_sa"
    causes: ClassVar = {
        Cause.TLS: r'SQL20576N|SQL30081N[^"]*"SSL".*sqlccSSLSocketSetup',
        # These reasons are faults of the protocol or of the server, and no verdict on the user.
        Cause.PASSWORD: r'SQL30082N(?![^"]*"(4|17|21|26|27|28)")|SQL140[34]N',
        Cause.DATABASE: "SQL30061N|SQL1013N|SQL1001N",
        Cause.RIGHT: "SQL0?55[12]N|SQL1060N|SQL1092N|SQL2214N|SQL30060N",
        Cause.HOST: "SQL30081N|SQL30108N|SQL1336N|SQL1032N|SQL1224N",
    }
    # Its DDL is transactional, but the REORG that must follow a change of type commits.
    commits_on_ddl = True
    referred_tables_query = "SELECT reftabname FROM syscat.references WHERE reftabschema = :schema"
    ignores_trailing_spaces = True
    most_digits = 31
    one_row_table = "SYSIBM.SYSDUMMY1 s"
    row_identifier = ("RID(t)", ValueKind.INTEGER)
    fractions_query = f"SELECT colname, scale FROM syscat.columns WHERE {_IS_THE_TABLE}"

    # Connecting

    @classmethod
    def completed_url(cls, url: sa.URL, folder: Path) -> sa.URL:
        """Refuses what the client cannot take, and adds the port and a time limit."""
        url = super().completed_url(url, folder)
        if not url.database:
            raise AdminError(f"The URL names no database. {URL_FORMS}")
        # `ibm_db_sa` joins these with semicolons and quotes none.
        settings = (url.username, url.password, url.host, url.database, *url.query.values())
        if any(";" in str(setting) for setting in settings):
            raise AdminError(
                "DB2's driver cannot take a semicolon in a user name, a password "
                "or another setting."
            )
        if not url.host:
            return url
        if "CONNECTTIMEOUT" not in map(str.upper, url.query):
            url = url.update_query_dict({"CONNECTTIMEOUT": str(CONNECT_LIMIT)})
        return url.set(port=url.port or _DEFAULT_PORT)

    def prepare(self, engine: sa.Engine, *, checking: bool) -> None:
        """Refuses a release of the driver that is too old."""
        db2_driver.check_releases()
        super().prepare(engine, checking=checking)

    def connect(
        self, url: sa.URL, arguments: Sequence[Any], options: dict[str, Any], guard: PlainLoginGuard
    ) -> Any:
        """Logs in, and asks the guard first if the password may travel readable."""
        settings = _settings_of(url)
        has_tls = settings.get("SECURITY") == "SSL"
        has_encrypted_login = settings.get("AUTHENTICATION") in _ENCRYPTED_LOGINS
        if url.host and not has_tls and not has_encrypted_login:
            guard([url.host], _REMEDY)
        connection_string = db2_driver.ignoring_warnings(arguments[0])
        return super().connect(url, [connection_string, *arguments[1:]], options, guard)

    def encryption(self, connection: sa.Connection) -> Encryption:
        """Goes by the address. What the client's own catalogue says of a database is not known."""
        url = connection.engine.url
        if not url.host:
            return Encryption.UNKNOWN
        return Encryption.on_if(_settings_of(url).get("SECURITY") == "SSL")

    def advice(self, message: str) -> str:
        """Returns the way on for an identity column, and for a key that is too long."""
        if "SQL0798N" in message:
            return IDENTITY_ADVICE
        if "SQL0613N" in message or "SQL0614N" in message:
            return (
                "The key is too long for the table space's pages. "
                "Make the table in one with larger pages."
            )
        return ""

    # Rights

    def may_create(self, connection: sa.Connection, schema: str, is_there: bool) -> bool:
        """Asks for the user's authorities."""
        authorities = _authorities(connection)
        if "DBADM" in authorities:
            return True
        if "CREATETAB" not in authorities:
            return False
        return is_there or "IMPLICIT_SCHEMA" in authorities or schema == _user(connection)

    def schema_creation(self, connection: sa.Connection | None, schema: str) -> list[str]:
        """Leaves it to DB2 to make the schema with its first table, if the user may not."""
        if connection is None or "DBADM" in _authorities(connection) or schema == _user(connection):
            return super().schema_creation(connection, schema)
        return []

    # Types

    def reflect_columns(
        self, inspector: sa.Inspector, table: str, schema: str | None
    ) -> list[ReflectedColumn]:
        """Marks the computed columns, which `ibm_db_sa` does not."""
        columns = super().reflect_columns(inspector, table, schema)
        assert isinstance(inspector.bind, sa.Connection)
        place = {"schema": schema, "name": table}
        computed = set(inspector.bind.scalars(sa.text(_COMPUTED_COLUMNS), place))
        for column in columns:
            if self.column_name(column["name"]) in computed:
                column["computed"] = {"sqltext": ""}
        return columns

    def capacity(self, sql_type: SqlType) -> Capacity:
        """Returns what a column holds. The length of text counts in bytes."""
        capacity = super().capacity(sql_type)
        type_name = type(sql_type).__name__
        if type_name == "DECFLOAT":
            return Capacity(ValueKind.DECIMAL, digits=getattr(sql_type, "precision", 34))
        if capacity.kind is ValueKind.STRING and capacity.size and "GRAPHIC" in type_name:
            return Capacity(ValueKind.STRING, 2 * capacity.size, encoding="utf-16-le")
        if capacity.kind is ValueKind.STRING:
            return capacity._replace(encoding="utf-8")
        if capacity.kind is ValueKind.TIME:
            return Capacity(ValueKind.TIME, scale=0)
        return capacity

    def _type(self, capacity: Capacity, is_exact: bool, is_key: bool) -> SqlType | None:
        if capacity.kind is ValueKind.BYTES and is_key:
            return sa.VARBINARY(255)
        if capacity.kind is ValueKind.BYTES:
            return sa.BLOB(_LARGE_OBJECT_BYTES)
        if capacity.kind is ValueKind.TIME and capacity.scale:
            return None
        return super()._type(capacity, is_exact, is_key)

    def _text_type(self, length: int, is_exact: bool, is_key: bool) -> SqlType:
        if is_key:
            most = max(length, _USUAL_KEY_CHARACTERS)
        elif length <= _VARCHAR_CHARACTERS:
            most = _VARCHAR_CHARACTERS
        else:
            return sa.CLOB(_LARGE_OBJECT_BYTES)
        return sa.VARCHAR(_CHARACTER_BYTES * column_length(length, is_exact, most))

    def type_name(self, column: SqlColumn) -> str:
        """Gives a CLOB its length, which `ibm_db_sa` leaves out and DB2 then takes for 1 MB."""
        if isinstance(column.type, sa.CLOB):
            return "CLOB(1G)"
        return super().type_name(column)

    def fit_key(self, key: list[SqlColumn], values: Mapping[str, list[Any]]) -> list[SqlColumn]:
        """Gives each column what its values need, and a share of half the rest.

        The other half is for the column that grows later, since DB2 never shortens one.
        """
        if sum(map(_bytes_in_key, key)) <= _KEY_BYTES:
            return key
        needed = {
            column.name: _bytes_needed(values[column.name])
            for column in key
            if column.name in values and _is_varying(column)
        }
        if not needed:
            return key
        shortest_key = self._shortened(key, needed, 0)
        bytes_left = max(_KEY_BYTES - sum(map(_bytes_in_key, shortest_key)), 0)
        return self._shortened(key, needed, bytes_left // 2 // len(needed))

    def _shortened(
        self, key: list[SqlColumn], needed: Mapping[str, int], spare_bytes: int
    ) -> list[SqlColumn]:
        """Cuts each column that `needed` names to those bytes and the spare ones."""
        columns = []
        for column in key:
            if column.name in needed:
                most = needed[column.name] + spare_bytes
                size = min(column.capacity.size or most, most)
                column = self._with_type(column, _varying_type(column, size))
            columns.append(column)
        return columns

    # Changes of tables

    def widening(
        self, connection: sa.Connection | None, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> Sequence[DdlStep]:
        """Alters the column, or copies it if it becomes text or a CLOB."""
        alter = (
            f"ALTER TABLE {table.sql} ALTER COLUMN {self.quote(old.name)} "
            f"SET DATA TYPE {self.type_name(new)}"
        )
        if isinstance(old.type, sa.VARCHAR) and isinstance(new.type, sa.VARCHAR):
            return [alter]
        if old.name in table.key:
            self._check_key_change(connection, table, old, new)
        elif new.capacity.kind is ValueKind.STRING:
            return [*self._copying(connection, table, old, new), _reorganization(table.sql)]
        return [alter, _reorganization(table.sql)]

    def retyping(
        self, connection: sa.Connection, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> Sequence[DdlStep]:
        """Adds the REORG that a dropped column calls for."""
        steps = super().retyping(connection, table, old, new)
        if old.name in table.key:
            return steps
        return [*steps, _reorganization(table.sql)]

    def finish_widenings(
        self, connection: sa.Connection, schema: str | None, tables: Collection[str]
    ) -> None:
        """Repeats each interrupted REORG, since its table takes no write until one has ended."""
        for name in sorted(tables):
            try:
                place = {"schema": schema, "name": name}
                is_pending = connection.execute(sa.text(_PENDING_REORG), place).all()
            except sa.exc.DBAPIError as error:
                if self.cause(str(error.orig)) is Cause.RIGHT:
                    # A restrictive database hides the view, which must not stop a sound target.
                    return
                raise
            if is_pending:
                self.run(connection, _reorganization(self.qualified(schema, name)))

    # Rows

    def query(
        self, connection: sa.Connection, statement: str, columns: list[SqlColumn], values: list[Any]
    ) -> list[Any]:
        """Returns the rows of a SELECT, whose values are bound as those of a write are."""
        statement = with_expressions(statement, map(db2_driver.expression, columns))
        return super().query(connection, statement, columns, values)

    def _run_for_each(
        self, connection: sa.Connection, statement: str, rows: TableRows, order: Sequence[int]
    ) -> int:
        columns = [rows.columns[index] for index in order]
        statement = with_expressions(statement, map(db2_driver.expression, columns))
        if not any(isinstance(column.type, sa.Text | sa.LargeBinary) for column in columns):
            return super()._run_for_each(connection, statement, rows, order)

        # With a large object that is null in some rows, `executemany` may fail or never end.
        marked = self._marked(statement)
        parameters = self._parameters(rows, order)
        if any(map(db2_driver.is_blob, columns)):
            return db2_driver.run_with_blobs(connection, marked, columns, parameters)
        count = 0
        with open_cursor(connection) as cursor:
            for row in parameters:
                cursor.execute(marked, row)
                count += cursor.rowcount
        return count

    def _marked(self, statement: str) -> str:
        return statement.replace(PLACEHOLDER, "?")

    def _bound(self, column: SqlColumn, values: list[Any]) -> list[Any]:
        return db2_driver.bound(column, values)

    def _fetched(self, rows: Iterable[Any]) -> list[Any]:
        return list(map(db2_driver.plain_row, rows))


def _authorities(connection: sa.Connection) -> set[str]:
    return {authority.strip() for authority in connection.scalars(sa.text(_AUTHORITIES))}


def _user(connection: sa.Connection) -> str:
    return str(connection.scalar(sa.text("VALUES SESSION_USER"))).rstrip()


def _reorganization(table: str) -> str:
    command = f"REORG TABLE {table}".replace("'", "''")
    return f"CALL SYSPROC.ADMIN_CMD('{command}')"


def _is_varying(column: SqlColumn) -> bool:
    return column.capacity.kind in (ValueKind.STRING, ValueKind.BYTES)


def _varying_type(column: SqlColumn, size: int) -> SqlType:
    if column.capacity.kind is ValueKind.STRING:
        return sa.VARCHAR(size)
    return sa.VARBINARY(size)


def _bytes_in_key(column: SqlColumn) -> int:
    if _is_varying(column):
        return (column.capacity.size or 0) + _LENGTH_BYTES
    return _FIXED_BYTES


def _bytes_needed(values: list[Any]) -> int:
    return max([_LEAST_KEY_COLUMN, *map(_byte_length, values)])


def _byte_length(value: Any) -> int:
    if isinstance(value, bytes):
        return len(value)
    return len(as_text(value).encode())


def _settings_of(url: sa.URL) -> dict[str, str]:
    """Returns the options of an address in upper case, since the client takes any."""
    return {name.upper(): str(value).upper() for name, value in url.query.items()}
