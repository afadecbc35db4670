"""The databases, schemas and tables that the editor offers, and Test's word on encryption."""

import pytest

from admin_gui.builtin.database.target import Database
from admin_gui.sdk import AdminError
from admin_gui.sdk.metadata import typed_values
from tests.builtin.database.asking import steps
from tests.builtin.database.store import insert, on_servers, only


def offered(store, key, **parameters):
    target = Database()
    target.environment_folder = store.folder
    stored = {"url": store.url, **parameters}
    target.parameters = typed_values(target.getMetadata(), stored, store.folder)
    return target.list_choices(key)


def test_the_tables_are_offered_without_the_targets_own(store):
    assert offered(store, "table") == []
    assert list(store.folder.iterdir()) == []
    store.feed(insert(1))
    assert offered(store, "table") == ["f"]


@on_servers
def test_the_databases_are_offered_whatever_the_url_names(store):
    server = store.url.rpartition("/")[0]
    for url in (store.url, server, f"{server}/not_there"):
        assert store.database in offered(store, "url", url=url)


@only("postgresql")
def test_the_tables_are_those_of_the_chosen_schema(store):
    store.sql("CREATE SCHEMA other", "CREATE TABLE other.t (a INT)")
    assert offered(store, "schema") == ["other", "public"]
    assert offered(store, "table", schema="other") == ["t"]
    with pytest.raises(AdminError, match='no schema "ohter"'):
        offered(store, "table", schema="ohter")


@on_servers
def test_a_refused_login_is_explained(store):
    with pytest.raises(AdminError, match="refuses the login"):
        offered(store, "url", password="not-this-one")


@on_servers
def test_a_connection_without_tls_is_said_to_be_so(store):
    option = "ssl_disabled=true" if store.is_mysql_family else "sslmode=disable"
    names = [step.name for step in steps(store.folder, url=f"{store.url}?{option}")]
    assert "Connect, not encrypted" in names
