"""Servers on loopback that play the few steps for which no real broker is at hand."""

import contextlib
import socketserver
import struct
import threading


@contextlib.contextmanager
def serving(handler, **attributes):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        vars(server).update(attributes, port=server.server_address[1], daemon_threads=True, seen=[])
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class StompHandler(socketserver.BaseRequestHandler):
    """Answers CONNECT with `server.greeting`, gives receipts but for `server.unconfirmed`, and
    notes each frame.
    """

    def handle(self):
        unread = b""
        while data := self.request.recv(2**16):
            *frames, unread = (unread + data).split(b"\0")
            for frame in frames:
                command, *lines = frame.lstrip(b"\n").partition(b"\n\n")[0].decode().split("\n")
                headers = dict(line.split(":", 1) for line in lines)
                self.server.seen.append((command, headers))
                if command == "CONNECT":
                    self.request.sendall(f"{self.server.greeting}\n\n\0".encode())
                elif "receipt" in headers and command != self.server.unconfirmed:
                    self.request.sendall(f"RECEIPT\nreceipt-id:{headers['receipt']}\n\n\0".encode())


def stomp_broker(greeting, unconfirmed=None):
    return serving(StompHandler, greeting=greeting, unconfirmed=unconfirmed)


_METADATA = 3
_HANDSHAKE = 17
_VERSIONS = 18
_AUTHENTICATE = 36
_AUTHENTICATION_FAILED = 58


class RefusingKafkaHandler(socketserver.StreamRequestHandler):
    """Refuses each SASL PLAIN login, and notes what was sent for it."""

    def handle(self):
        with contextlib.suppress(ConnectionError):
            while size := self.rfile.read(4):
                request = self.rfile.read(int.from_bytes(size, "big"))
                answer = request[4:8] + self._answer(int.from_bytes(request[:2], "big"), request)
                self.wfile.write(struct.pack(">i", len(answer)) + answer)

    def _answer(self, kind, request):
        if kind == _VERSIONS:
            known = [
                (_METADATA, 0, 1),
                (_HANDSHAKE, 0, 1),
                (_VERSIONS, 0, 3),
                (_AUTHENTICATE, 0, 0),
            ]
            listed = b"".join(struct.pack(">hhhb", *each, 0) for each in known)
            return struct.pack(">hb", 0, len(known) + 1) + listed + struct.pack(">ib", 0, 0)
        if kind == _HANDSHAKE:
            return struct.pack(">hih", 0, 1, 5) + b"PLAIN"
        self.server.seen.append(request)
        words = b"Authentication failed: Invalid username or password"
        return struct.pack(">hh", _AUTHENTICATION_FAILED, len(words)) + words + struct.pack(">i", 0)


def refusing_kafka():
    return serving(RefusingKafkaHandler)
