"""A URL that asks for TLS or for a check of the certificate gets it."""

import gc
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.builtin.database import servers
from tests.builtin.database.asking import failed_step
from tests.builtin.database.store import Store, insert
from tests.builtin.messaging.certificates import make_certificates
from tests.needs import need

TLS_HANDSHAKE = b"\x16\x03"
#: A header, the places of two options, the version, and "encryption is not supported".
PRELOGIN_WITHOUT_TLS = bytes.fromhex("0401001a00000100 00000b0006 0100110001 ff 100000000000 02")


@pytest.fixture(scope="module")
def server():
    need(servers.PostgresqlWithTls.is_installed(), "postgres")
    with servers.PostgresqlWithTls() as started:
        yield started


@pytest.mark.parametrize(
    "options",
    ["sslrootcert={wrong}", "sslrootcert=missing.pem", "sslmode=require&sslrootcert=missing.pem"],
)
def test_postgresql_is_refused_unless_the_named_authority_vouches(server, tmp_path, options):
    options = options.format(wrong=make_certificates(tmp_path) / "ca.pem")
    step = failed_step(tmp_path, url=f"{server.new_database()}?{options}")
    assert step.name == "Secure the connection"


def test_postgresql_is_reached_if_it_does(server, tmp_path):
    store = Store("postgresql", server, tmp_path)
    store.feed(insert(1), url=f"{store.url}?sslrootcert={server.folder / 'ca.pem'}")
    assert store.rows() == [(1,)]


def first_bytes(listener):
    connection, _ = listener.accept()
    with connection:
        return connection.recv(len(TLS_HANDSHAKE), socket.MSG_WAITALL)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("option", ["protocol=tcps", "ssl_server_dn_match=true"])
def test_oracles_first_bytes_are_those_of_tls(tmp_path, option):
    pytest.importorskip("oracledb")
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
        listener.settimeout(120)
        received = thread.submit(first_bytes, listener)
        port = listener.getsockname()[1]
        failed_step(tmp_path, url=f"oracle://ann:word@127.0.0.1:{port}/?service_name=hr&{option}")
    gc.collect()  # the driver leaves the socket of a failed login open
    assert received.result() == TLS_HANDSHAKE


def answer_without_tls(listener):
    """Plays an SQL Server that offers no TLS, and returns what the client sends after that."""
    connection, _ = listener.accept()
    listener.close()
    with connection:
        connection.recv(4096)
        connection.sendall(PRELOGIN_WITHOUT_TLS)
        return connection.recv(4096)


def test_sql_server_gets_no_login_unless_it_offers_tls(tmp_path):
    pytest.importorskip("pymssql")
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
        listener.settimeout(120)
        port = listener.getsockname()[1]
        received = thread.submit(answer_without_tls, listener)
        failed_step(tmp_path, url=f"mssql://ann:word@127.0.0.1:{port}/hr")
    assert received.result() == b""
