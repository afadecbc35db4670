"""Logins, TLS, poolers, lists of hosts, and the limits of a server."""

import contextlib
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from admin_gui.builtin.connections import plain_login
from admin_gui.builtin.database.connecting.url import parse
from admin_gui.builtin.database.dialects import mysql_wide_tables
from admin_gui.builtin.database.target import Database
from admin_gui.sdk import AdminError, LoginRefused
from tests.builtin.database import servers
from tests.builtin.database.asking import failed_step, steps
from tests.builtin.database.servers import PASSWORD
from tests.builtin.database.store import (
    Store,
    create,
    delete,
    field,
    insert,
    on_mysql_family,
    on_servers,
    only,
    update,
)
from tests.builtin.messaging.certificates import make_certificates
from tests.needs import need

#: Enough rows to take each database's way for many.
MANY = 120
_POSTGRESQL_USES_TLS = (
    "CREATE TABLE seen AS SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
)


@pytest.fixture(scope="module")
def postgresql_with_tls():
    need(servers.PostgresqlWithTls.is_installed(), "postgres")
    with servers.PostgresqlWithTls() as server:
        for user in ("plain", "no_tls"):
            servers.execute(server.url(), f"CREATE USER {user} SUPERUSER PASSWORD '{PASSWORD}'")
        yield server


@pytest.fixture
def tls_store(postgresql_with_tls, tmp_path):
    return Store("postgresql", postgresql_with_tls, tmp_path)


@pytest.fixture
def wrong_authority(tmp_path):
    return make_certificates(tmp_path) / "ca.pem"


@pytest.fixture
def on_another_machine(monkeypatch):
    """The servers on loopback count as another machine's."""
    monkeypatch.setattr(plain_login, "is_this_machine", lambda host: False)


@pytest.fixture
def closed_port():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield closed.getsockname()[1]


def _at(store, *ports):
    """Returns the store's URL with other ports."""
    return store.url.replace(
        f"127.0.0.1:{store.server.port}", ",".join(f"127.0.0.1:{port}" for port in ports)
    )


@on_servers
def test_a_wrong_password_is_a_refused_login(store):
    with pytest.raises(LoginRefused, match="refuses the login"):
        store.feed(insert(1), password="not-this-one")


@on_servers
def test_other_failures_are_no_refused_login(store, closed_port):
    for url in (_at(store, closed_port), f"{store.url}x"):
        with pytest.raises(AdminError) as caught:
            store.feed(insert(1), url=url)
        assert not isinstance(caught.value, LoginRefused)


@only("postgresql")
@pytest.mark.parametrize("value", ["authentication failed", "refused"])
def test_a_value_that_reads_like_a_cause_is_not_taken_for_it(store, value):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY, v TEXT CHECK (v = ''))")
    message = store.failure(insert(1, v=value))
    assert message.startswith("f, ISN 1: ")


@pytest.mark.parametrize("hosts", [1, 2])
def test_postgresql_gets_a_wrong_password_once(tls_store, hosts):
    server = tls_store.server
    before = server.log.count("password authentication failed")
    with pytest.raises(LoginRefused):
        tls_store.feed(
            insert(1), url=_at(tls_store, *[server.port] * hosts), password="not-this-one"
        )
    assert server.log.count("password authentication failed") == before + 1


def test_the_adapter_sends_a_wrong_password_once(tls_store, plant):
    before = tls_store.server.log.count("password authentication failed")
    plant.feed(insert(1))
    plant.target(type_name="Database", url=tls_store.url.replace(PASSWORD, "not-this-one"))
    plant.start()
    plant.until(lambda: "refuses the login" in plant.log)
    plant.stop()
    assert tls_store.server.log.count("password authentication failed") == before + 1


@only("mariadb")
def test_mariadb_gets_a_wrong_password_once(store):
    def refusals():
        return int(store.sql("SHOW GLOBAL STATUS LIKE 'Access_denied_errors'")[0][1])

    before = refusals()
    store.failure(insert(1), password="not-this-one")
    assert refusals() == before + 1


@pytest.mark.parametrize(("user", "uses_tls"), [("tester", True), ("no_tls", False)])
def test_postgresql_is_reached_with_tls_where_it_allows_that(tls_store, user, uses_tls):
    tls_store.feed(insert(1), username=user, preSql=_POSTGRESQL_USES_TLS)
    assert tls_store.rows("seen") == [(uses_tls,)]
    names = [step.name for step in steps(tls_store.folder, url=tls_store.url, username=user)]
    assert ("Connect, encrypted with TLS" in names) == uses_tls


def test_postgresql_gets_the_password_itself_only_through_tls_or_by_leave(
    tls_store, on_another_machine
):
    without_tls = f"{tls_store.url}?sslmode=disable"
    message = tls_store.failure(insert(1), url=without_tls, username="plain")
    assert "allowPlain" in message
    assert "allowPlain" in tls_store.failure(
        insert(1), url=f"{without_tls}&require_auth=password", username="plain"
    )
    tls_store.feed(insert(1), url=without_tls, username="plain", allowPlain=True)
    tls_store.feed(insert(2), username="plain")
    tls_store.feed(insert(3), url=without_tls)
    assert tls_store.rows() == [(1,), (2,), (3,)]


def test_this_machine_gets_the_password_itself(tls_store):
    tls_store.feed(insert(1), url=f"{tls_store.url}?sslmode=disable", username="plain")
    assert tls_store.rows() == [(1,)]


def test_a_login_that_ran_so_before_the_upgrade_goes_on_with_a_warning(
    tls_store, on_another_machine, monkeypatch
):
    warnings = []
    monkeypatch.setattr(Database, "ran_before_upgrade", True)
    monkeypatch.setattr(Database, "warn", lambda _, text: warnings.append(text))
    tls_store.feed(insert(1), url=f"{tls_store.url}?sslmode=disable", username="plain")
    assert tls_store.rows() == [(1,)]
    assert "unencrypted" in warnings[0]


def _ask_for_the_password(listener, plugin):
    """Plays a MySQL server with no TLS up to the request for the password. Returns the answer to
    that.
    """
    protocol_41, secure_connection, plugin_auth = 1 << 9, 1 << 15, 1 << 19
    capabilities = protocol_41 | secure_connection | plugin_auth
    greeting = b"\x0a9.0.0\0" + bytes(4) + b"12345678\0"
    greeting += struct.pack("<HBHHB10x", capabilities & 0xFFFF, 45, 2, capabilities >> 16, 21)
    greeting += b"123456789012\0mysql_native_password\0"
    prompt = b"\x05Password: " if plugin == "dialog" else b""
    connection, _ = listener.accept()
    with connection, connection.makefile("rb") as stream:
        for number, packet in ((0, greeting), (2, b"\xfe" + plugin.encode() + b"\0" + prompt)):
            connection.sendall(len(packet).to_bytes(3, "little") + bytes([number]) + packet)
            answer = stream.read(int.from_bytes(stream.read(4)[:3], "little"))
    return answer


@pytest.mark.parametrize("plugin", ["mysql_clear_password", "dialog"])
@pytest.mark.parametrize("is_allowed", [False, True])
def test_mysql_gets_the_password_itself_only_by_leave(
    tmp_path, on_another_machine, plugin, is_allowed
):
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        listener.settimeout(60)
        answer = pool.submit(_ask_for_the_password, listener, plugin)
        url = f"mysql://u:{PASSWORD}@127.0.0.1:{listener.getsockname()[1]}/d"
        step = failed_step(tmp_path, url=url, allowPlain=str(is_allowed).lower())
    assert (PASSWORD.encode() in answer.result()) == is_allowed
    assert ("allowPlain" in step.explanation) != is_allowed


@only("mysql")
def test_the_steps_say_that_mysql_is_reached_with_tls(store):
    names = [step.name for step in steps(store.folder, url=store.url)]
    assert "Connect, encrypted with TLS" in names


@on_mysql_family
def test_a_login_that_only_proves_the_password_needs_no_tls(store, on_another_machine):
    store.feed(insert(1), url=f"{store.url}?ssl_disabled=true")
    assert store.rows() == [(1,)]


@pytest.mark.parametrize("fault", ["authority", "name", "file"])
def test_postgresqls_certificate_is_named_as_the_cause(tls_store, wrong_authority, fault):
    authorities = {
        "authority": wrong_authority,
        "name": tls_store.server.folder / "ca.pem",
        "file": "missing.pem",
    }
    step = failed_step(
        tls_store.folder,
        url=f"{tls_store.url}?sslmode=verify-full&sslrootcert={authorities[fault]}",
    )
    assert step.name == "Secure the connection"
    assert "certificate" in step.explanation


@only("postgresql", "mariadb")
def test_a_server_with_no_tls_is_refused_where_the_url_asks_for_it(store):
    option = "ssl_disabled=false" if store.is_mysql_family else "sslmode=require"
    assert failed_step(store.folder, url=f"{store.url}?{option}").name == "Secure the connection"


@only("mysql")
@pytest.mark.parametrize(
    ("host", "options"),
    [
        ("127.0.0.1", ""),
        ("127.0.0.1", "ssl_disabled=false"),
        ("127.0.0.1", "ssl_ca={ca}&ssl_verify_cert=true"),
        ("127.0.0.1", "ssl_ca={ca}&ssl_check_hostname=false"),
        ("127.0.0.1", "ssl_ca={ca}&ssl_verify_identity=false"),
        ("localhost", "ssl_ca={ca}"),
        ("localhost", "ssl_ca={ca}&ssl_verify_cert=true&ssl_verify_identity=true"),
    ],
)
def test_mysql_is_reached_with_tls(store, host, options):
    user = f"u{store.database}"
    store.server.new_user(user)
    store.sql(f"GRANT ALL ON * TO {user}", f"ALTER USER {user} REQUIRE SSL")
    query = options.format(ca=store.server.folder / "ca.pem")
    url = f"{store.url.replace('127.0.0.1', host)}?{query}"
    store.feed(insert(1), url=url, username=user)
    assert store.rows() == [(1,)]


@only("mysql")
@pytest.mark.parametrize(
    ("host", "options"),
    [
        ("localhost", "ssl_ca={wrong}"),
        ("localhost", "ssl_ca={wrong}&ssl_verify_cert=true"),
        ("localhost", "ssl_ca={wrong}&ssl_disabled=false"),
        ("localhost", "ssl_verify_cert=true"),
        ("localhost", "ssl_verify_identity=true"),
        ("localhost", "ssl_ca=missing.pem"),
        ("127.0.0.1", "ssl_ca={ca}"),
        ("127.0.0.1", "ssl_ca={ca}&ssl_verify_cert=true&ssl_verify_identity=true"),
    ],
)
def test_mysqls_certificate_is_checked_and_named_as_the_cause(
    store, wrong_authority, host, options
):
    options = options.format(ca=store.server.folder / "ca.pem", wrong=wrong_authority)
    step = failed_step(store.folder, url=f"{store.url.replace('127.0.0.1', host)}?{options}")
    assert step.name == "Secure the connection"
    assert "certificate verify failed" in step.explanation or "missing.pem" in step.explanation


@only("postgresql")
@pytest.mark.parametrize("mode", ["transaction", "session"])
def test_a_pooler_lends_on_a_connection_with_nothing_set(store, mode):
    need(servers.Pgbouncer.is_installed(), "pgbouncer")
    state = """SELECT pg_backend_pid(), name, setting FROM pg_settings
        WHERE name != 'application_name'
        UNION SELECT 0, relname, '' FROM pg_class WHERE relpersistence = 't'
        UNION SELECT 0, name, '' FROM pg_prepared_statements ORDER BY 1, 2"""
    with servers.Pgbouncer(store.server, mode) as pooler:
        url = pooler.url(store.database)
        servers.execute(url, "CREATE TEMPORARY TABLE theirs AS SELECT 1", "DROP TABLE theirs")
        before = servers.execute(url, state)
        assert all(step.is_okay for step in steps(store.folder, url=url))
        with store.target(url=url) as harness:
            harness.feed([insert(number, v=1, m=[1]) for number in range(MANY)])
            harness.feed([update(number, v=2, m=[2]) for number in range(MANY)])
            harness.feed([delete(number) for number in range(1, MANY)])
        assert servers.execute(url, state) == before
        with pytest.raises(LoginRefused):
            store.feed(insert(1), url=url, password="not-this-one")
    assert store.rows() == [(0, 2)]


@only("postgresql")
def test_of_several_hosts_the_one_that_takes_writes_is_used(
    store, postgresql_with_tls, closed_port
):
    standby = postgresql_with_tls
    servers.execute(standby.url(), f"CREATE DATABASE {store.database}")
    servers.execute(
        standby.url(), f"ALTER DATABASE {store.database} SET default_transaction_read_only = on"
    )
    store.feed(insert(1), url=_at(store, closed_port, standby.port, store.server.port))
    assert store.rows() == [(1,)]
    step = failed_step(store.folder, url=_at(store, closed_port, standby.port))
    assert "read-only" in step.explanation


@only("postgresql")
def test_a_url_with_two_hosts_works_in_the_adapter_and_leaves_its_password_in_no_file(
    store, plant, closed_port
):
    plant.feed(insert(1))
    plant.target(type_name="Database", url=_at(store, closed_port, store.server.port))
    plant.run()
    assert store.rows() == [(1,)]
    assert plant.files_with(PASSWORD) == []


@pytest.mark.parametrize(
    ("url", "server"),
    [
        ("postgresql://u:p,@a:1,[::1]:2,c/d?sslmode=require", "a:1, ::1:2, c"),
        ("postgresql://a,b", "a, b"),
        ("postgresql:///d?host=a:1&host=b:2", "a:1, b:2"),
        ("postgresql://u:a,b@h:1/d", "h:1"),
    ],
)
def test_a_list_of_hosts_is_read(tmp_path, url, server):
    assert parse(url, None, None, tmp_path).server == server


def test_a_driver_that_takes_one_host_says_so(tmp_path):
    with pytest.raises(AdminError, match="takes one host"):
        parse("mysql://a:1,b:2/d", None, None, tmp_path)


@only("mariadb")
@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
def test_a_row_beyond_the_servers_packet_names_the_setting(store, key):
    store.sql(f"CREATE TABLE f (isn INT {key}, v LONGTEXT)")
    message = store.failure(insert(1, v="small"), insert(2, v="x" * 30_000_000))
    assert "column v" in message
    assert "max_allowed_packet allows 16,777,216" in message
    assert store.rows() == []


@on_mysql_family
def test_statements_stay_within_a_small_packet(store):
    rows = [(number, "😀" * 1000) for number in range(100)]
    with _global_setting(store, "max_allowed_packet", 2**16):
        store.feed(*(insert(number, v=text) for number, text in rows))
        assert "f, ISN 7, column v" in store.failure(insert(7, v="😀" * 2**14))
    assert store.rows() == rows


@contextlib.contextmanager
def _global_setting(store, name, value):
    ((former,),) = store.sql(f"SELECT @@global.{name}")
    store.sql(f"SET GLOBAL {name} = {value}")
    try:
        yield
    finally:
        store.sql(f"SET GLOBAL {name} = {former}")


@pytest.fixture
def ordinary_user(store):
    """Gives a user who has all rights in the database, and none on the server."""
    user = f"u{store.database}"
    store.server.new_user(user)
    store.sql(f"GRANT ALL ON * TO {user}")
    return user


def _texts(count, text):
    return {f"c{number}": text for number in range(count)}


@only("mysql")
@pytest.mark.parametrize("length", [None, 20, 253])
@pytest.mark.parametrize("count", [196, 197, 300])
def test_an_ordinary_user_makes_a_table_of_many_texts(store, ordinary_user, count, length):
    declaration = create(*(field(name, length=length) for name in _texts(count, "")))
    store.feed(declaration, insert(1, **_texts(count, "x")), username=ordinary_user)
    store.feed(declaration, insert(2, **_texts(count, "é" * 10)), username=ordinary_user)
    assert store.rows() == [(1, *["x"] * count), (2, *["é" * 10] * count)]


@only("mysql")
def test_the_long_texts_of_a_wide_table_get_the_long_columns(store, ordinary_user):
    values = _texts(250, "x") | {"c0": "y" * 100, "c249": "z" * 100_000}
    store.feed(insert(1, **values), username=ordinary_user)
    assert store.rows() == [(1, *values.values())]


@only("mysql")
def test_a_wide_table_that_must_grow_names_the_right_for_that(store, ordinary_user):
    store.feed(insert(1, **_texts(250, "x")), username=ordinary_user)
    longer = insert(1, **_texts(250, "y" * 64))
    assert "SESSION_VARIABLES_ADMIN" in store.failure(longer, username=ordinary_user)
    store.sql(f"GRANT SESSION_VARIABLES_ADMIN ON *.* TO {ordinary_user}")
    store.feed(longer, username=ordinary_user)
    assert store.rows() == [(1, *["y" * 64] * 250)]


@only("mysql")
def test_a_wide_table_whose_making_was_cut_short_is_finished(store, ordinary_user, monkeypatch):
    event = insert(1, **_texts(250, "text"))
    with monkeypatch.context() as patch:
        patch.setattr(mysql_wide_tables, "lengthening", Mock(side_effect=AdminError("Cut short.")))
        store.failure(event, username=ordinary_user)
    store.feed(event, username=ordinary_user)
    assert store.rows() == [(1, *["text"] * 250)]
