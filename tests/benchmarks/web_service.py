"""Web Service against a bare httpx loop whose keys outlast a crash: it notes each batch's end
before it posts.

"The target" and "the adapter" are as in files.py. The service, in its own process, parses each
request.
"""

import functools
import hashlib
import os
import subprocess
import sys
from itertools import chain, islice

import httpx

from admin_gui.builtin.web_service.target import WebService
from admin_gui.sdk.harness import Harness
from tests.benchmarks.adapter import write_events
from tests.benchmarks.files import (
    ADAPTER_TARGET,
    EVENTS,
    TARGET,
    blocks,
    decode,
    encode,
    feed,
    run_adapter,
    timed,
)
from tests.benchmarks.timing import best_of, scratch_user, start_afresh

SERVICE = """
import http.server, msgspec

class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, counts = "HTTP/1.1", True, {}

    def answer(self, text=""):
        self.wfile.write(
            f"HTTP/1.1 200 OK\\r\\nContent-Length: {len(text)}\\r\\n\\r\\n{text}".encode())

    def do_POST(self):
        events = msgspec.json.decode(self.rfile.read(int(self.headers["Content-Length"])))
        self.counts[self.headers["Idempotency-Key"]] = len(events)
        self.answer()

    def do_DELETE(self):
        total = sum(self.counts.values())
        self.counts.clear()
        self.answer(str(total))

    do_HEAD = answer

server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""


def bare(url, path):
    events, position = map(decode, chain.from_iterable(blocks(path))), 0
    with (
        httpx.Client(trust_env=False) as client,
        open(path.with_name("position"), "wb", buffering=0) as notes,
    ):
        while batch := list(islice(events, 1000)):
            body, position = encode(batch), position + len(batch)
            notes.write(b"%d\n" % position)
            os.fsync(notes.fileno())
            key = hashlib.sha256(b"%d" % position + body).hexdigest()
            client.post(url, content=body, headers={"Idempotency-Key": key}).raise_for_status()


def measure():
    with (
        scratch_user() as scratch,
        subprocess.Popen([sys.executable, "-c", SERVICE], stdout=subprocess.PIPE) as service,
    ):
        try:
            url, path = (
                f"http://127.0.0.1:{int(service.stdout.readline())}/in",
                scratch / "events.jsonl",
            )
            write_events(path, EVENTS)

            def checked(work):
                start_afresh(scratch)
                taken = work()
                assert int(httpx.delete(url, trust_env=False).text) == EVENTS + 1
                return taken

            works = [
                lambda: timed(feed, Harness(WebService, {"url": url}, scratch), path),
                lambda: run_adapter(scratch / "Site", path, "Web Service", {"url": url}),
                lambda: timed(bare, url, path),
            ]
            target, whole, theirs = best_of(
                2, *(functools.partial(checked, work) for work in works)
            )
        finally:
            service.kill()
    yield (
        f"Web Service, {EVENTS:,} records in requests of 1,000: the target",
        target,
        theirs,
        "a bare loop",
        TARGET,
    )
    yield "the same: the adapter, from its start", whole, theirs, "a bare loop", ADAPTER_TARGET
