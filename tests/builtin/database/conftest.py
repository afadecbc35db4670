"""`store` is an empty database of each of the four kinds that can run here."""

import pytest

from tests.adapter.conftest import bare_plant, plant, recorder_scans  # noqa: F401
from tests.builtin.database import servers
from tests.builtin.database.store import Store
from tests.needs import need


def _running(kind):
    need(kind.is_installed(), kind.programs[1])
    with kind() as server:
        yield server


@pytest.fixture(scope="session")
def postgresql():
    yield from _running(servers.Postgresql)


@pytest.fixture(scope="session")
def mariadb():
    yield from _running(servers.Mariadb)


@pytest.fixture(scope="session")
def mysql():
    yield from _running(servers.Mysql)


@pytest.fixture(params=["sqlite", "postgresql", "mariadb", "mysql"])
def store(request, tmp_path):
    server = None if request.param == "sqlite" else request.getfixturevalue(request.param)
    return Store(request.param, server, tmp_path)
