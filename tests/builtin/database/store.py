"""A database with a target that writes to it, and short ways to write events."""

import pytest
import sqlalchemy as sa

from admin_gui.builtin.database.target import Database
from admin_gui.sdk import AdminError
from admin_gui.sdk.testing import Harness
from tests.builtin.database import servers


def only(*kinds):
    return pytest.mark.parametrize("store", kinds, indirect=True)


on_servers = only("postgresql", "mariadb", "mysql")
on_mysql_family = only("mariadb", "mysql")


def field(name, kind="string", **more):
    return {"name": name, "type": kind, **more}


def create(*fields, file="f", key=("ISN",)):
    return {"op": "create", "file": file, "key": key, "fields": [field("ISN", "integer"), *fields]}


def change(op, number, /, file="f", tx=None, **data):
    return {"op": op, "file": file, "tx": tx, "data": {"ISN": number, **data}}


def insert(number, /, **data):
    return change("insert", number, **data)


def update(number, /, **data):
    return change("update", number, **data)


def delete(number, /, **data):
    return change("delete", number, **data)


def command(name, file="f"):
    return {"op": "command", "command": name, "file": file}


def transaction(*events):
    return [*(each | {"tx": "t"} for each in events), {"op": "commit", "tx": "t"}]


class Store:
    def __init__(self, kind, server, folder):
        self.kind, self.server, self.folder = kind, server, folder
        self.url = server.new_database() if server else f"sqlite:///{folder}/test.db"
        self.is_mysql_family = kind in ("mariadb", "mysql")
        self.database = self.url.rpartition("/")[2]

    def target(self, name="Test", checking=False, trying=False, owner=None, **parameters):
        parameters = {"url": self.url, **parameters}
        harness = Harness(
            Database, parameters, self.folder, name=name, checking=checking, trying=trying
        )
        if owner:
            harness.position_owner = owner
        return harness

    def feed(self, *events, **parameters):
        """One life of the target, with one batch."""
        with self.target(**parameters) as harness:
            harness.feed(events)

    def failure(self, *events, **parameters):
        with pytest.raises(AdminError) as caught:
            self.feed(*events, **parameters)
        return str(caught.value)

    def sql(self, *statements):
        return servers.execute(self.url, *statements)

    def rows(self, table="f", columns="*"):
        return sorted(
            self.sql(f"SELECT {columns} FROM {table}"),
            key=lambda row: [(v is None, v) for v in row],
        )

    def tables(self, with_own=False):
        names = sa.inspect(servers.engine(self.url)).get_table_names()
        return sorted(name for name in names if with_own or not name.startswith("target_adapter"))

    def columns(self, table="f"):
        with servers.engine(self.url).connect() as connection:
            return list(connection.exec_driver_sql(f"SELECT * FROM {table} WHERE 1 = 0").keys())

    def indexes(self, table="f"):
        found = sa.inspect(servers.engine(self.url)).get_indexes(table)
        return {index["name"]: index["column_names"] for index in found}

    def folded(self, *names):
        return [name.lower() if self.kind == "postgresql" else name for name in names]
