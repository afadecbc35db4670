"""The tables of the stand-in, its SYSCAT views, and the rules by which DB2 lets tables be made and
altered.
"""

from tests.builtin.database.db2_server.data_types import DataType, SqlError

#: The bytes of an index key, with pages of 4 KB.
KEY_LIMIT = 1024
_NAME = DataType("VARCHAR", 128)
_NUMBER = DataType("INTEGER", 4)
_NUMBER_COLUMNS = {"COLNO", "LENGTH", "SCALE", "CODEPAGE", "COLSEQ"}
_SYSTEM_TABLES = {
    "SYSCAT.SCHEMATA": "SCHEMANAME",
    "SYSCAT.TABLES": "TABSCHEMA TABNAME TYPE",
    "SYSCAT.VIEWS": "VIEWSCHEMA VIEWNAME",
    "SYSCAT.COLUMNS": (
        "TABSCHEMA TABNAME COLNAME COLNO TYPENAME LENGTH SCALE NULLS CODEPAGE GENERATED "
        "IDENTITY DEFAULT REMARKS"
    ),
    "SYSCAT.TABCONST": "TABSCHEMA TABNAME CONSTNAME TYPE",
    "SYSCAT.KEYCOLUSE": "TABSCHEMA TABNAME CONSTNAME COLNAME COLSEQ",
    "SYSCAT.REFERENCES": "REFTABSCHEMA REFTABNAME",
    "SYSIBMADM.ADMINTABINFO": "TABSCHEMA TABNAME REORG_PENDING",
    "SYSIBM.SYSDUMMY1": "IBMREQD",
}
_THIS_TABLE = "TABSCHEMA = ? AND TABNAME = ?"


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Catalog:
    """Keeps each table's description in SQLite too, so that DDL is transactional as in DB2."""

    def __init__(self, sqlite):
        self.sqlite = sqlite

    def make(self):
        for name, columns in _SYSTEM_TABLES.items():
            listed = ", ".join(f"{quoted(each)} COLLATE RTRIM" for each in columns.split())
            self.sqlite.execute(f"CREATE TABLE {quoted(name)} ({listed})")
        self.insert("SYSIBM.SYSDUMMY1", "Y")

    def insert(self, system_table, *values):
        marks = ", ".join("?" * len(values))
        self.sqlite.execute(f"INSERT INTO {quoted(system_table)} VALUES ({marks})", values)

    def has_schema(self, name):
        return bool(
            self.sqlite.execute(
                'SELECT 1 FROM "SYSCAT.SCHEMATA" WHERE SCHEMANAME = ?', [name]
            ).fetchall()
        )

    def add_schema(self, name):
        self.insert("SYSCAT.SCHEMATA", name.ljust(8))  # DB2 pads a schema's name


class Table:
    def __init__(self, catalog, schema, name):
        self._catalog = catalog
        self._sqlite = catalog.sqlite
        self._place = (schema.ljust(8), name)
        self.schema = schema
        self.full_name = f"{schema}.{name}"
        #: Its name in SQLite.
        self.sql = quoted(self.full_name)

    def _select(self, columns, system_table, ending=""):
        query = f"SELECT {columns} FROM {quoted(system_table)} WHERE {_THIS_TABLE} {ending}"
        return self._sqlite.execute(query, self._place).fetchall()

    def _update_column(self, system_table, name, **values):
        assignments = ", ".join(f"{each} = ?" for each in values)
        statement = (
            f"UPDATE {quoted(system_table)} SET {assignments} WHERE {_THIS_TABLE} AND COLNAME = ?"
        )
        self._sqlite.execute(statement, [*values.values(), *self._place, name])

    def columns(self):
        """Gives the type of each column. A table that does not exist has none."""
        if self.full_name in _SYSTEM_TABLES:
            names = _SYSTEM_TABLES[self.full_name].split()
            return {name: _NUMBER if name in _NUMBER_COLUMNS else _NAME for name in names}
        rows = self._select("COLNAME, TYPENAME, LENGTH, SCALE", "SYSCAT.COLUMNS", "ORDER BY COLNO")
        return {name: DataType(*kind) for name, *kind in rows}

    def generated_columns(self):
        return [
            name for (name,) in self._select("COLNAME", "SYSCAT.COLUMNS", "AND GENERATED = 'A'")
        ]

    def key(self):
        return [name for (name,) in self._select("COLNAME", "SYSCAT.KEYCOLUSE", "ORDER BY COLSEQ")]

    def needs_reorg(self):
        return ("Y",) in self._select("REORG_PENDING", "SYSIBMADM.ADMINTABINFO")

    def set_needs_reorg(self, is_needed):
        statement = f'UPDATE "SYSIBMADM.ADMINTABINFO" SET REORG_PENDING = ? WHERE {_THIS_TABLE}'
        self._sqlite.execute(statement, ["Y" if is_needed else "N", *self._place])

    def create(self, columns, key):
        """Each column is a name, a type, and the rest of its definition."""
        if self.columns():
            raise SqlError(-601, "42710", self.full_name, "TABLE")
        self._check_key({name: kind for name, kind, _ in columns}, key)
        definitions = [self._define(*each) for each in columns]
        if key:
            definitions.append(f"PRIMARY KEY ({', '.join(map(quoted, key))})")
            self._catalog.insert("SYSCAT.TABCONST", *self._place, "SQL1", "P")
        for number, name in enumerate(key, 1):
            self._catalog.insert("SYSCAT.KEYCOLUSE", *self._place, "SQL1", name, number)
        self._sqlite.execute(f"CREATE TABLE {self.sql} ({', '.join(definitions)})")
        self._catalog.insert("SYSCAT.TABLES", *self._place, "T")
        self._catalog.insert("SYSIBMADM.ADMINTABINFO", *self._place, "N")

    def _check_key(self, columns, key):
        for name in key:
            if columns[name].is_large:
                raise SqlError(-350, "42962", name)
        if sum(columns[name].stored_bytes for name in key) > KEY_LIMIT:
            raise SqlError(-613, "54008", f"{key[0]}...")

    def _define(self, name, kind, rest):
        """Lists a column in SYSCAT, and gives its definition for SQLite."""
        ((number,),) = self._select("COALESCE(MAX(COLNO) + 1, 0)", "SYSCAT.COLUMNS")
        nulls = "N" if "NOT NULL" in rest else "Y"
        code_page = 1208 if kind.is_text else 0
        generated = "A" if "GENERATED ALWAYS" in rest else " "
        details = (nulls, code_page, generated, "N", None, None)
        self._catalog.insert("SYSCAT.COLUMNS", *self._place, name, number, *kind, *details)
        # DB2 compares text as if the shorter were padded with spaces.
        return f"{quoted(name)} COLLATE RTRIM {rest}"

    def drop(self):
        self._sqlite.execute(f"DROP TABLE {self.sql}")
        for name, columns in _SYSTEM_TABLES.items():
            if "TABNAME" in columns.split():
                self._sqlite.execute(f"DELETE FROM {quoted(name)} WHERE {_THIS_TABLE}", self._place)

    def add_column(self, name, kind):
        if name in self.columns():
            raise SqlError(-612, "42711", name)
        self._sqlite.execute(f"ALTER TABLE {self.sql} ADD {self._define(name, kind, '')}")

    def drop_column(self, name):
        if name in self.key():
            raise SqlError(-478, "42893", "COLUMN", name, "PRIMARY KEY")
        self._sqlite.execute(f"ALTER TABLE {self.sql} DROP COLUMN {quoted(name)}")
        self._sqlite.execute(
            f'DELETE FROM "SYSCAT.COLUMNS" WHERE {_THIS_TABLE} AND COLNAME = ?',
            [*self._place, name],
        )
        self.set_needs_reorg(True)

    def rename_column(self, name, new_name):
        self._sqlite.execute(
            f"ALTER TABLE {self.sql} RENAME COLUMN {quoted(name)} TO {quoted(new_name)}"
        )
        for system_table in ("SYSCAT.COLUMNS", "SYSCAT.KEYCOLUSE"):
            self._update_column(system_table, name, COLNAME=new_name)

    def set_type(self, name, new):
        columns = self.columns()
        old = columns[name]
        is_longer = old.name == new.name and new.length >= old.length
        is_castable = not (old.is_text or old.is_binary or new.is_large or new.is_binary)
        if not (is_longer or is_castable):
            raise SqlError(-190, "42837", self.full_name, name)
        self._check_key(columns | {name: new}, self.key())
        code_page = 1208 if new.is_text else 0
        self._update_column(
            "SYSCAT.COLUMNS",
            name,
            TYPENAME=new.name,
            LENGTH=new.length,
            SCALE=new.scale,
            CODEPAGE=code_page,
        )
        if is_longer and new.name.startswith("VAR"):
            return
        for row, value in self._sqlite.execute(
            f"SELECT rowid, {quoted(name)} FROM {self.sql}"
        ).fetchall():
            cast = new.assign(old.cast_to_text(value) if new.is_text else value)
            self._sqlite.execute(
                f"UPDATE {self.sql} SET {quoted(name)} = ? WHERE rowid = ?", [cast, row]
            )
        self.set_needs_reorg(True)
