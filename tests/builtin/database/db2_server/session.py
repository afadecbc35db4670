"""Runs DB2's SQL in SQLite, for one connection."""

import itertools
import re
import sqlite3
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from tests.builtin.database.db2_server.data_types import DECLARATION, DataType, SqlError
from tests.builtin.database.db2_server.tables import Catalog, Table, quoted

NAME = r'(?:"(?:[^"]|"")+"|\w+)'
TABLE = rf"{NAME}(?:\.{NAME})?"
_TOKEN = re.compile(rf"'(?:[^']|'')*'|{NAME}(?:\.{NAME})*|\S")
_MERGE = re.compile(
    rf"MERGE INTO ({TABLE}) t USING SYSIBM.SYSDUMMY1 s ON \((.*?)\)"
    r"(?: WHEN MATCHED THEN UPDATE SET (.*))? WHEN NOT MATCHED THEN INSERT (.*)"
)
_AUTHORITIES = "TABLE (SYSPROC.AUTH_LIST_AUTHORITIES_FOR_AUTHID(SESSION_USER, 'U'))"
_WAYS_TO_HOLD = (
    "d_user",
    "d_group",
    "d_public",
    "role_user",
    "role_group",
    "role_public",
    "d_role",
)
_CONSTRAINT_ERRORS = {
    sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY: (-803, "23505", "1", "?"),
    sqlite3.SQLITE_CONSTRAINT_UNIQUE: (-803, "23505", "2", "?"),
    sqlite3.SQLITE_CONSTRAINT_NOTNULL: (-407, "23502", "?"),
    sqlite3.SQLITE_CONSTRAINT_CHECK: (-545, "23513", "?"),
}


class Result(NamedTuple):
    rows: Sequence = ()
    #: The rows that an INSERT, UPDATE, DELETE or MERGE changed.
    count: int | None = None


def _identifier(text):
    return text[1:-1].replace('""', '"') if text.startswith('"') else text.upper()


def _identifiers(text):
    return [_identifier(each) for each in re.findall(NAME, text)]


@lru_cache
def _tokens(sql):
    return _TOKEN.findall(sql)


def _from_hexadecimal(text):
    if text is None:
        return None
    return bytes.fromhex(text)


class Session:
    def __init__(self, file, user, authorities):
        self._user = user
        self._authorities = authorities
        self._sqlite = sqlite3.connect(file, isolation_level=None)
        self._sqlite.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
        self._sqlite.create_function("HEXTORAW", 1, _from_hexadecimal)
        self.catalog = Catalog(self._sqlite)

    def commit(self):
        self._sqlite.commit()

    def roll_back(self):
        self._sqlite.rollback()

    def close(self):
        self._sqlite.close()

    def _holds(self, authority):
        return bool({authority, "DBADM"} & self._authorities)

    def _table(self, text):
        *schema, name = _identifiers(text)
        return Table(self.catalog, schema[0] if schema else self._user, name)

    def _existing_table(self, text):
        table = self._table(text)
        if not table.columns():
            raise SqlError(-204, "42704", table.full_name)
        return table

    # Reading a statement

    def _tables_in(self, sql):
        """Gives each table under the text that names it."""
        tokens = _tokens(sql)
        tables = {}
        for before, token in itertools.pairwise(tokens):
            if before in ("FROM", "JOIN", "INTO", "UPDATE", "USING") and token not in (
                "SET",
                "TABLE",
                "(",
            ):
                tables[token] = self._existing_table(token)
        return tables

    def _columns_in(self, sql):
        columns = dict.fromkeys(["RID", "ROWID"], DataType.parse("BIGINT"))
        for table in self._tables_in(sql).values():
            columns |= table.columns()
        return columns

    def parameter_types(self, sql):
        """A parameter has the type of its cast, its place in an INSERT, or else the column last
        named.
        """
        columns = self._columns_in(sql)
        tokens = _tokens(sql)
        kinds = []
        named = []
        inserted = []
        for index, token in enumerate(tokens):
            if token == "INSERT":
                named = []
            elif token == "VALUES":
                inserted = list(named)
            elif token == "?" and tokens[index + 1 : index + 2] == ["AS"]:
                declaration = re.match(DECLARATION, "".join(tokens[index + 2 :]))
                kinds.append(DataType.parse(declaration[0]))
                del inserted[:1]
            elif token == "?" and not named:
                raise SqlError(-418, "42610")
            elif token == "?":
                kinds.append(inserted.pop(0) if inserted else named[-1])
            elif re.match(NAME, token) and _identifiers(token)[-1] in columns:
                named.append(columns[_identifiers(token)[-1]])
        return kinds

    def result_columns(self, sql):
        if not sql.startswith(("SELECT", "VALUES")):
            return []
        columns = self._columns_in(sql)
        nulls = [None] * _tokens(sql).count("?")
        cursor = self._run(f"SELECT * FROM ({self._translated(sql)}) LIMIT 0", nulls)
        described = []
        for name, *_ in cursor.description:
            is_number = name.isdigit() or name.startswith("COUNT")
            computed = DataType.parse("INTEGER" if is_number else "VARCHAR(128)")
            described.append(
                (name.upper(), columns.get(name) or columns.get(name.upper(), computed))
            )
        return described

    def _translated(self, sql):
        tables = self._tables_in(sql)
        sql = sql.replace(_AUTHORITIES, self._authority_rows())
        sql = re.sub(r"\AVALUES", "SELECT", sql)
        sql = sql.replace("RID(t)", "t.rowid")
        sql = re.sub(rf"\A(UPDATE {TABLE}) t ", r"\1 AS t ", sql)
        sql = re.sub("CURRENT SCHEMA|SESSION_USER", f"'{self._user}'", sql)
        sql = re.sub(r"FETCH FIRST (\d+) ROWS ONLY", r"LIMIT \1", sql)

        def renamed(found):
            token = found[0]
            for text, table in tables.items():
                if token == text or token.startswith(f"{text}."):
                    return table.sql + token.removeprefix(text)
            return token

        return _TOKEN.sub(renamed, sql)

    def _authority_rows(self):
        rows = []
        for name in ("CREATETAB", "DBADM", "IMPLICIT_SCHEMA"):
            holder = "d_public" if name in self._authorities else None
            flags = ", ".join(
                f"'{'Y' if way == holder else 'N'}' AS {way}" for way in _WAYS_TO_HOLD
            )
            rows.append(f"SELECT '{name}' AS authority, {flags}")
        return f"({' UNION '.join(rows)})"

    # Running it

    def execute(self, sql, values):
        if sql.startswith(("SELECT", "VALUES")):
            return Result(self._run(self._translated(sql), self._assigned(sql, values)).fetchall())
        if not self._sqlite.in_transaction:
            self._sqlite.execute("BEGIN IMMEDIATE")
        if sql.startswith(("INSERT", "UPDATE", "DELETE", "MERGE")):
            return Result(count=self._change_rows(sql, self._assigned(sql, values)))
        handlers = {
            rf"CREATE SCHEMA ({NAME})": self._create_schema,
            rf"CREATE TABLE ({TABLE}) \((.*)\)": self._create_table,
            rf"DROP TABLE ({TABLE})": self._drop_table,
            rf"ALTER TABLE ({TABLE}) (.*)": self._alter_table,
            r"CALL SYSPROC.ADMIN_CMD\('REORG TABLE (.*)'\)": self._reorganize,
            r"(SAVEPOINT \w+) ON ROLLBACK RETAIN CURSORS": self._run,
            r"(ROLLBACK TO SAVEPOINT \w+)": self._run,
            r"RELEASE (?:TO )?SAVEPOINT (\w+)": lambda name: self._run(f"RELEASE {name}"),
        }
        for pattern, handler in handlers.items():
            if found := re.fullmatch(pattern, sql, re.DOTALL):
                handler(*found.groups())
                return Result()
        raise SqlError(-104, "42601", sql[:30], "BEGIN-OF-STATEMENT", "<statement>")

    def _assigned(self, sql, values):
        return [
            kind.assign(value)
            for kind, value in zip(self.parameter_types(sql), values, strict=True)
        ]

    def _run(self, sql, values=()):
        try:
            return self._sqlite.execute(sql, values)
        except sqlite3.IntegrityError as error:
            raise SqlError(*_CONSTRAINT_ERRORS[error.sqlite_errorcode]) from None
        except sqlite3.OperationalError as error:
            raise SqlError(-104, "42601", str(error), "", "") from None

    def _change_rows(self, sql, values):
        table = next(iter(self._tables_in(sql).values()))
        if table.needs_reorg():
            raise SqlError(-668, "57016", "7", table.full_name)
        for name in table.generated_columns():
            if quoted(name) in _tokens(sql):
                raise SqlError(-798, "428C9", name)
        merge = _MERGE.fullmatch(sql)
        if not merge:
            return self._run(self._translated(sql), values).rowcount
        _, match, assignments, insertion = merge.groups()
        keys = values[: _tokens(match).count("?")]
        if not self._run(f"SELECT 1 FROM {table.sql} t WHERE {match}", keys).fetchall():
            inserted = values[-_tokens(insertion).count("?") :]
            return self._run(f"INSERT INTO {table.sql} {insertion}", inserted).rowcount
        if not assignments:
            return 0
        assigned = values[len(keys) :][: _tokens(assignments).count("?")]
        return self._run(
            f"UPDATE {table.sql} AS t SET {assignments} WHERE {match}", assigned + keys
        ).rowcount

    def _create_schema(self, text):
        name = _identifier(text)
        if name != self._user and not self._holds("DBADM"):
            raise SqlError(-552, "42502", self._user, "CREATE SCHEMA")
        if self.catalog.has_schema(name):
            raise SqlError(-601, "42710", name, "SCHEMA")
        self.catalog.add_schema(name)

    def _create_table(self, text, body):
        table = self._table(text)
        if not self._holds("CREATETAB"):
            raise SqlError(-552, "42502", self._user, "CREATE TABLE")
        is_new_schema = not self.catalog.has_schema(table.schema)
        if is_new_schema and not self._holds("IMPLICIT_SCHEMA"):
            raise SqlError(-552, "42502", self._user, "IMPLICIT CREATE SCHEMA")
        columns = []
        key = []
        for line in re.findall(rf"(?:{NAME}|\([^)]*\)|[^,])+", body):
            line = line.strip()
            if line.startswith("PRIMARY KEY"):
                key = _identifiers(line.removeprefix("PRIMARY KEY"))
            else:
                name, declaration, *_, rest = re.fullmatch(
                    rf"({NAME}) ({DECLARATION})(.*)", line
                ).groups()
                columns.append((_identifier(name), DataType.parse(declaration), rest))
        table.create(columns, key)
        if is_new_schema:
            self.catalog.add_schema(table.schema)

    def _drop_table(self, text):
        self._existing_table(text).drop()

    def _alter_table(self, text, change):
        table = self._existing_table(text)
        if found := re.fullmatch(rf"ADD ({NAME}) (.*)", change):
            table.add_column(_identifier(found[1]), DataType.parse(found[2]))
        elif found := re.fullmatch(rf"DROP COLUMN ({NAME})", change):
            table.drop_column(_identifier(found[1]))
        elif found := re.fullmatch(rf"RENAME COLUMN ({NAME}) TO ({NAME})", change):
            table.rename_column(_identifier(found[1]), _identifier(found[2]))
        elif found := re.fullmatch(rf"ALTER COLUMN ({NAME}) SET DATA TYPE (.*)", change):
            table.set_type(_identifier(found[1]), DataType.parse(found[2]))
        else:
            raise SqlError(-104, "42601", change[:30], "ALTER TABLE", "<alteration>")

    def _reorganize(self, literal):
        self._existing_table(literal.replace("''", "'")).set_needs_reorg(False)
        self.commit()
