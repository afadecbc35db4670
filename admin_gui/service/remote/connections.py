"""This process's connections, one for each server."""

from __future__ import annotations

import atexit
import threading

import msgspec

from admin_gui.environment import server_list
from admin_gui.model.connection import DEFAULT_PROGRAM
from admin_gui.model.errors import Cancelled
from admin_gui.model.hosts import Server
from admin_gui.service.remote.connection import Connection

_lock = threading.Lock()
#: The latest of each server. One that has failed stays, and so its failure is remembered.
_connections: dict[Server, Connection] = {}


def connect(server: Server, cancel: threading.Event | None = None) -> Connection:
    """Returns the open connection to a server. Raises `Unreachable` or `Cancelled`.

    A failure that needs the user is raised again at once, until `reconnect` is called.
    """
    with _lock:
        connection = _connections.get(server)
        failure = connection.failure if connection else None
        if connection is None or (failure and failure.reason.may_pass):
            connection = Connection(_with_program(server))
            _connections[server] = connection
    connection.wait_until_open(cancel)
    return connection


def has_tried(server: Server) -> bool:
    """Tells whether there is a connection to a server, or the failure of one is remembered."""
    return server in _connections


def reconnect(server: Server, cancel: threading.Event | None = None) -> Connection:
    """Connects because the user asks for it, whatever has failed before.

    A connection that works is kept, unless it runs another program.
    """
    server = _with_program(server)
    with _lock:
        connection = _connections.get(server)
    if connection and (connection.failure or connection.server.program != server.program):
        disconnect(server)
    try:
        return connect(server, cancel)
    except Cancelled:
        disconnect(server)
        raise


def disconnect(server: Server) -> None:
    """Closes a server's connection, and forgets its failure."""
    with _lock:
        connection = _connections.pop(server, None)
    if connection:
        connection.close()


@atexit.register
def disconnect_all() -> None:
    """Does the same for each server."""
    for server in list(_connections):
        disconnect(server)


def _with_program(server: Server) -> Server:
    program = server.program or server_list.program_of(server) or DEFAULT_PROGRAM
    return msgspec.structs.replace(server, program=program)
