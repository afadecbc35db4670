"""Each kind of target, as someone sees and damages it who reaches its database directly."""

import contextlib
import json
from collections import Counter
from decimal import Decimal, InvalidOperation

import sqlalchemy as sa

from tests.adapter.complete_targets.replay import FILE_OF_BOTH, FILES, RICH_FILE
from tests.builtin.database import servers

#: A target that is told to refuse it cannot take a record of this NAME.
REFUSED_NAME = "refused"
#: The rows that another program has written to the shared table.
_FOREIGN_KEYS = [9001, 9002]
_FILES_OF_ONE_SOURCE = [file for file in FILES if file != FILE_OF_BOTH]


def _comparable(record):
    """Returns a record's values, whatever type its PAY is stored with."""
    pay = record.get("PAY")
    with contextlib.suppress(InvalidOperation):
        pay = Decimal(str(pay))
    return (record.get("NAME"), pay, record.get("LANG") or [])


class Target:
    """A Database target that mirrors into tables of its own."""

    type_name = "Database"
    #: Whether a record that the source lacks is known to be no other writer's.
    has_extras = True

    def __init__(self, name, url, files=_FILES_OF_ONE_SOURCE):
        self.name = name
        self.url = url
        self.files = list(files)
        self.omitted = ""

    @property
    def settings(self):
        return {"url": self.url, "@files": ",".join(self.files), "@setAsideLimit": "100"}

    def prepare(self):
        """Makes what is there before its first start."""

    def move(self, url):
        """Returns the settings that give it another database."""
        self.url = url
        return {"url": url}

    def table(self, file):
        return file.lower()

    def sql(self, *statements):
        return servers.execute(self._patient_url, *statements)

    @property
    def _patient_url(self):
        if self.url.startswith("sqlite"):
            return f"{self.url}?timeout=90"
        return self.url

    def _rows(self, table, query):
        if not sa.inspect(servers.engine(self._patient_url)).has_table(table):
            return []
        return self.sql(query)

    # What it holds

    def expected(self, replay, file):
        return {
            key: _comparable(record | {self.omitted: None})
            for key, record in replay.records[file].items()
        }

    def held(self, file):
        return {key: _comparable(record) for key, record in self._records(file).items()}

    def _records(self, file):
        table = self.table(file)
        pay = "pay"
        if not self._has_column(table, pay):
            pay = "NULL"
        rows = self._rows(table, f"SELECT isn, name, {pay} FROM {table}")
        records = {key: {"NAME": name, "PAY": pay, "LANG": []} for key, name, pay in rows}
        if file == RICH_FILE:
            query = f"SELECT isn, lang FROM {table}_lang ORDER BY lang_index"
            for key, language in self._rows(f"{table}_lang", query):
                records.setdefault(key, {"LANG": []})["LANG"].append(language)
        return records

    def _has_column(self, table, name):
        inspector = sa.inspect(servers.engine(self._patient_url))
        if not inspector.has_table(table):
            return False
        return any(column["name"].lower() == name for column in inspector.get_columns(table))

    # Damage

    def delete(self, file, key):
        self.sql(f"DELETE FROM {self.table(file)} WHERE isn = {key}")

    def rename(self, file, key):
        self.sql(f"UPDATE {self.table(file)} SET name = 'damaged' WHERE isn = {key}")

    def add(self, file, key):
        self.sql(f"INSERT INTO {self.table(file)} (isn, name) VALUES ({key}, 'damaged')")

    def refuse(self, file):
        table = self.table(file)
        if not self.url.startswith("sqlite"):
            check = f"CHECK (name <> '{REFUSED_NAME}') NOT VALID"
            self.sql(f"ALTER TABLE {table} ADD CONSTRAINT refuse {check}")
            return
        for operation in ("INSERT", "UPDATE"):
            self.sql(
                f"CREATE TRIGGER refuse_{operation} BEFORE {operation} ON {table} "
                f"WHEN NEW.name = '{REFUSED_NAME}' BEGIN SELECT RAISE(ABORT, 'refused'); END"
            )

    def stop_refusing(self, file):
        if self.url.startswith("sqlite"):
            self.sql("DROP TRIGGER refuse_INSERT", "DROP TRIGGER refuse_UPDATE")
        else:
            self.sql(f"ALTER TABLE {self.table(file)} DROP CONSTRAINT refuse")


class ExistingTable(Target):
    """A Database target that mirrors into a table that it has not made."""

    def __init__(self, name, url):
        super().__init__(name, url, ["CARS"])

    @property
    def settings(self):
        return super().settings | {"clearExisting": "true"}

    def prepare(self):
        self.sql("CREATE TABLE cars (isn INTEGER PRIMARY KEY, name TEXT, pay INTEGER)")


class SharedTable(Target):
    """A Database target that mirrors three files into a table with another program's rows."""

    has_extras = False

    def __init__(self, name, url):
        super().__init__(name, url, ["STOCK", "PARTS", FILE_OF_BOTH])

    @property
    def settings(self):
        sharing = {"table": "goods", "shareTables": "true", "clearExisting": "true"}
        return super().settings | sharing

    def prepare(self):
        self.sql("CREATE TABLE goods (isn INTEGER PRIMARY KEY, name TEXT, pay INTEGER)")
        for key in _FOREIGN_KEYS:
            self.sql(f"INSERT INTO goods VALUES ({key}, 'foreign', 1)")

    def table(self, file):
        return "goods"

    def expected(self, replay, file):
        foreign = dict.fromkeys(_FOREIGN_KEYS, _comparable({"NAME": "foreign", "PAY": 1}))
        return super().expected(replay, file) | foreign

    def held(self, file):
        held = super().held(file)
        return {key: held[key] for key in held if key in FILES[file].keys or key in _FOREIGN_KEYS}


class History(Target):
    """A Database target that appends. It holds each write once, and what reloads have added."""

    def __init__(self, name, url):
        super().__init__(name, url, ["STOCK", "PARTS"])
        self._reloaded = {file: Counter() for file in self.files}

    @property
    def settings(self):
        return super().settings | {"writeMode": "insert"}

    def note_reload(self, replay, file):
        records = replay.records[file]
        self._reloaded[file].update((key, record["NAME"]) for key, record in records.items())

    def expected(self, replay, file):
        return replay.writes[file] + self._reloaded[file]

    def held(self, file):
        return Counter(self.sql(f"SELECT isn, name FROM {self.table(file)}"))


class UsersMirror(Target):
    """The manual's Mirror, which is always on SQLite."""

    type_name = "Gated Mirror"

    def __init__(self, name, url):
        super().__init__(name, url, FILES)

    @property
    def settings(self):
        return self.move(self.url)

    def move(self, url):
        self.url = url
        return {"file": url.removeprefix("sqlite:///")}

    def _records(self, file):
        rows = self._rows("records", f"SELECT key, record FROM records WHERE file = '{file}'")
        return {json.loads(key)[0]: json.loads(record) for key, record in rows}

    def delete(self, file, key):
        self.sql(f"DELETE FROM records WHERE key = '[{key}]'")

    def rename(self, file, key):
        record = "json_set(record, '$.NAME', 'damaged')"
        self.sql(f"UPDATE records SET record = {record} WHERE key = '[{key}]'")

    def add(self, file, key):
        self.sql(f"INSERT INTO records VALUES ('{file}', '[{key}]', json_object('ISN', {key}))")
