"""The URL, Test and the preview."""

import socket
import sys

import pytest
import sqlalchemy as sa

from admin_gui.builtin.database.connecting.url import parse
from admin_gui.sdk import AdminError, read_events
from admin_gui.sdk.errors import MissingLibrary
from admin_gui.sdk.testing import sample_events
from tests.builtin.database.asking import failed_step, previewed, steps
from tests.builtin.database.servers import PASSWORD
from tests.builtin.database.store import create, field, insert, on_servers, only


def test_every_step_passes_and_nothing_changes(store):
    assert all(
        each.is_okay
        for each in steps(store.folder, url=store.url, table="t", preSql="CREATE TABLE x (a INT)")
    )
    assert list(store.folder.iterdir()) == [] and store.tables(with_own=True) == []
    store.feed(insert(1, m=[1]))
    found = steps(store.folder, url=store.url)
    assert all(each.is_okay for each in found) and found[-1].name == "Check the rights"


@on_servers
def test_a_wrong_host_password_and_database_are_told_apart(store):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        elsewhere = store.url.replace(f":{store.server.port}/", f":{closed.getsockname()[1]}/")
        assert failed_step(store.folder, url=elsewhere).name == "Reach the host"
    login = failed_step(store.folder, url=store.url, password="not-this-one")
    assert login.name == "Log in" and "not-this-one" not in login.explanation
    assert failed_step(store.folder, url=store.url, username="nobody").name == "Log in"
    assert failed_step(store.folder, url=f"{store.url}x").name == "Open the database"


@on_servers
def test_a_missing_right_is_named_and_the_least_rights_do(store):
    user = f"u{store.database}"
    store.server.new_user(user)
    assert failed_step(store.folder, url=store.url, username=user).name == "Check the rights"
    store.sql(f"GRANT SELECT ON {'*' if store.is_mysql_family else 'pg_class'} TO {user}")
    assert "may not create" in failed_step(store.folder, url=store.url, username=user).explanation
    assert "A right is missing" in store.failure(insert(1), username=user)
    store.feed(insert(1, v=1))
    store.sql(
        *(
            f"GRANT SELECT, INSERT, UPDATE, DELETE ON {name} TO {user}"
            for name in store.tables(with_own=True)
        )
    )
    store.sql(f"REVOKE DELETE ON f FROM {user}")
    assert (
        "lacks DELETE on the table f"
        in failed_step(store.folder, url=store.url, username=user).explanation
    )
    store.sql(f"GRANT DELETE ON f TO {user}")
    if store.kind == "postgresql":
        store.sql(f"REVOKE TEMPORARY ON DATABASE {store.database} FROM PUBLIC")
    assert all(each.is_okay for each in steps(store.folder, url=store.url, username=user))
    store.feed(*(insert(number, v=2) for number in range(100)), username=user)
    assert len(store.rows()) == 100


@only("mariadb", "mysql")
def test_a_column_that_could_not_be_added_is_not_ours_when_someone_else_adds_it(store):
    user = f"u{store.database}"
    store.server.new_user(user)
    store.sql(f"GRANT SELECT, INSERT, UPDATE, DELETE, CREATE ON * TO {user}")
    store.feed(insert(1), username=user)
    assert "A right is missing" in store.failure(insert(2, v="long"), username=user)
    store.sql("ALTER TABLE f ADD v CHAR(1)")
    assert "does not fit" in store.failure(insert(2, v="long"))


@pytest.mark.parametrize(
    ("scheme", "module", "distribution"),
    [
        ("postgresql", "psycopg", "psycopg[binary]"),
        ("mysql", "pymysql", "PyMySQL"),
        ("db2", "ibm_db_sa", "ibm_db_sa"),
        ("oracle", "oracledb", "oracledb"),
        ("mssql", "pymssql", "pymssql"),
    ],
)
def test_a_missing_driver_names_the_library_to_install(
    tmp_path, monkeypatch, scheme, module, distribution
):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingLibrary) as missing:
        failed_step(tmp_path, url=f"{scheme}://127.0.0.1/d")
    assert missing.value.library == distribution


def test_a_file_that_cannot_be_a_database_says_why(tmp_path):
    (tmp_path / "text").write_text(
        "no database, but long enough to be read as the head of one " * 20
    )
    assert "not a database" in failed_step(tmp_path, url="sqlite:///text").explanation
    assert "is not a folder" in failed_step(tmp_path, url="sqlite:///text/a/b.db").explanation
    assert "is a folder" in failed_step(tmp_path, url="sqlite:///.").explanation


@only("sqlite")
def test_a_relative_file_counts_from_the_environment_and_only_a_real_start_makes_its_folder(store):
    with store.target(checking=True, url="sqlite:///out/a b.db"):
        assert not (store.folder / "out").exists()
    store.feed(insert(1), url="sqlite:///out/a b.db")
    assert (store.folder / "out" / "a b.db").is_file()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" postgres://u:p@s/s:#?@h:1/d ", "postgresql+psycopg://u:p%40s%2Fs%3A%23%3F@h:1/d"),
        ("mariadb+mysqldb://u:p%40@h/d?unix_socket=s", "mysql+pymysql://u:p%40@h/d?unix_socket=s"),
        ("HOSTNAME=h;PORT=1;DATABASE=d", "db2+ibm_db://h:1/d?CONNECTTIMEOUT=10"),
        (
            "database=d; hostname=h; uid=u; pwd={p=}; Security=SSL;",
            "db2+ibm_db://u:p%3D@h:50000/d?CONNECTTIMEOUT=10&SECURITY=SSL",
        ),
    ],
)
def test_urls_work_as_they_are_typed(tmp_path, text, expected):
    assert parse(text, None, None, tmp_path).url == sa.make_url(expected)


@pytest.mark.parametrize(
    "text",
    [
        "hunter2",
        "redis://u:hunter2@h",
        "postgresql://u:hunter2@h:port/d",
        "postgresql://u:hunter2@h:99999/d",
        "sqlite://",
        "sqlite:///:memory:",
        "HOSTNAME=h;PWD=hunter2",
        "HOSTNAME=h;DATABASE=d;PWD={hunter2;UID=other}",
        "HOSTNAME=h;DATABASE=d;hunter2",
    ],
)
def test_a_url_that_cannot_work_is_refused_without_quoting_its_password(tmp_path, text):
    with pytest.raises(AdminError) as caught:
        parse(text, None, None, tmp_path)
    assert "hunter2" not in str(caught.value)


@only("postgresql")
def test_a_password_typed_into_the_url_reaches_the_server_and_no_file(store, plant):
    plant.feed(insert(1))
    plant.target(type_name="Database", url=store.url)
    plant.target("Db2", "Database", url=f"HOSTNAME=127.0.0.1;DATABASE=d;UID=u;PWD={PASSWORD}")
    plant.save({"@enabled": "false"}, "Db2")
    plant.run()
    assert store.rows() == [(1,)] and plant.files_with(PASSWORD) == []
    assert plant.values("Db2")["url"].endswith(f"PWD={PASSWORD}")


def test_the_preview_changes_nothing_and_its_script_makes_the_tables_of_a_real_run(store):
    events = [each for each in read_events(sample_events()) if hasattr(each, "operation")]
    text = previewed(store.folder, events, url=store.url)
    assert list(store.folder.iterdir()) == [] and store.tables(with_own=True) == []
    assert "-- EMPLOYEES.INCOME goes to {}\n".format(*store.folded("EMPLOYEES_INCOME")) in text
    store.sql(*text.split(";\n")[:-1])
    tables = store.tables(with_own=True)
    store.feed(*sample_events())
    assert store.tables(with_own=True) == tables and store.rows("EMPLOYEES_INCOME")
    assert "need no change" in previewed(store.folder, events, url=store.url)


def test_the_preview_shows_what_would_be_altered_or_would_fail(store):
    store.sql("CREATE TABLE g (isn INT)")
    store.feed(create(field("v", "integer")))
    text = previewed(
        store.folder,
        read_events([insert(1, v=2**70, w=1), insert(1, file="g", x=1)]),
        url=store.url,
    )
    assert " ADD " in text and "Problem: g, ISN 1, field x" in text
    assert store.columns() == store.folded("ISN", "v")


@only("sqlite")
def test_the_command_shows_the_preview(store, plant, admin):
    plant.feed(create(field("v")))
    plant.target(type_name="Database", url=store.url)
    assert 'CREATE TABLE "f"' in admin("preview", plant.folder, "Out").output
