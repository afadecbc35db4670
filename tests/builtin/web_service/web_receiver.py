"""A web service on loopback that takes each idempotency key once, and answers as a test tells it
to.
"""

import contextlib
import json
import socket
import threading
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

#: In place of an answer: take the events, and close the connection.
HANG_UP = "hang up"


class Seen(NamedTuple):
    method: str
    headers: Any
    body: bytes

    @property
    def key(self):
        return self.headers["Idempotency-Key"]

    @property
    def events(self):
        return json.loads(self.body, parse_float=Decimal)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.connections.append(self.connection)

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    def do_POST(self):
        receiver = self.server.receiver
        size = int(self.headers["Content-Length"] or 0)
        if len(body := self.rfile.read(size)) < size:
            raise ConnectionError
        receiver.seen.append(seen := Seen(self.command, self.headers, body))
        answer = (
            receiver.answer(seen)
            if self.command == "POST"
            else receiver.looks.get(self.command, 405)
        )
        if self.command == "POST" and answer in (None, HANG_UP):
            assert receiver.taken.setdefault(seen.key, seen).body == body
        if answer == HANG_UP:
            raise ConnectionError
        status, headers, text = answer if isinstance(answer, tuple) else (answer or 204, {}, b"")
        self.send_response_only(status)
        for name, value in {"Content-Length": len(text), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else text)

    do_HEAD = do_OPTIONS = do_GET = do_POST


class Receiver:
    def __init__(self, tls=None):
        self.seen = []
        self.taken = {}
        self.tls = tls
        self.port = 0
        #: The answers to the next POSTs: None to take one, HANG_UP, a status, or (status, headers,
        #: body).
        self.script = []
        #: The same for other methods, by method.
        self.looks = {}
        self.start()
        self.url = (
            f"https://localhost:{self.port}/in" if tls else f"http://127.0.0.1:{self.port}/in"
        )

    def answer(self, seen):
        return self.script.pop(0) if self.script else None

    def start(self):
        server = self._server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        server.receiver = self
        server.connections = []
        self.port = server.server_port
        if self.tls:
            server.socket = self.tls.wrap_socket(
                server.socket, server_side=True, do_handshake_on_connect=False
            )
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        for connection in self._server.connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._server.server_close()

    def posts(self):
        return [seen for seen in self.seen if seen.method == "POST"]

    def events(self):
        return [event for seen in list(self.taken.values()) for event in seen.events]

    def numbers(self):
        return [event["data"]["ISN"] for event in self.events() if "data" in event]
