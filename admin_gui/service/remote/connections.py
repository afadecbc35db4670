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

#: The latest of each server. One that has failed stays, and so its failure is remembered.
_connections: dict[Server, Connection] = {}
#: Each guards one server's entry above, so that a slow server holds up no other.
_locks: dict[Server, threading.Lock] = {}


def connect(server: Server, cancel: threading.Event | None = None) -> Connection:
    """Returns the open connection to a server. Raises `Unreachable` or `Cancelled`.

    A failure that needs the user is raised again at once, until `reconnect` is called.
    """
    with _lock_of(server):
        connection = _connections.get(server)
        if connection is None or connection.may_come_back:
            # The list comes first, since a path may be older than the user's last change there.
            connection = _start(server, server_list.program_of(server) or server.program)
    connection.wait_until_open(cancel)
    return connection


def has_tried(server: Server) -> bool:
    """Tells whether there is a connection to a server, or the failure of one is remembered."""
    return server in _connections


def reconnect(server: Server, cancel: threading.Event | None = None) -> Connection:
    """Connects because the user asks for it, whatever has failed before.

    A connection that works is kept, unless it runs another program.
    """
    program = server.program or server_list.program_of(server) or DEFAULT_PROGRAM
    with _lock_of(server):
        connection = _connections.get(server)
        if connection is None or connection.failure or connection.server.program != program:
            _close(server)
            connection = _start(server, program)
    try:
        connection.wait_until_open(cancel)
    except Cancelled:
        connection.cancel_login()
        raise
    return connection


def disconnect(server: Server) -> None:
    """Closes a server's connection, and forgets its failure."""
    with _lock_of(server):
        _close(server)


@atexit.register
def disconnect_all() -> None:
    """Closes every connection, and forgets every failure."""
    for server in list(_connections):
        disconnect(server)


def _lock_of(server: Server) -> threading.Lock:
    return _locks.setdefault(server, threading.Lock())


def _start(server: Server, program: str) -> Connection:
    connection = Connection(msgspec.structs.replace(server, program=program or DEFAULT_PROGRAM))
    _connections[server] = connection
    return connection


def _close(server: Server) -> None:
    connection = _connections.pop(server, None)
    if connection:
        connection.close()
