"""A receiver of alerts and heartbeats on loopback."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Webhook(ThreadingHTTPServer):
    """Answers with `status`, once `is_open` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.status = 200
        self.is_open = threading.Event()
        self.is_open.set()
        self.attempts = 0
        self.messages = []
        self.beats = []
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"json://{self.address}/hook"

    @property
    def titles(self):
        return [message["title"] for message in self.messages]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._answer(self.server.messages, message)

    def do_GET(self):
        self._answer(self.server.beats, (self.path, self.headers["Authorization"]))

    def _answer(self, taken, item):
        status = self.server.status
        self.server.attempts += 1
        self.server.is_open.wait()
        if status == 200:
            taken.append(item)
        with contextlib.suppress(OSError):
            self.send_response(status)
            self.end_headers()

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving():
    with Webhook() as webhook:
        threading.Thread(target=webhook.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield webhook
        finally:
            webhook.is_open.set()
            webhook.shutdown()
