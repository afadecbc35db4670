"""Debian's ActiveMQ on loopback, with a JMS client and a plain STOMP client to look at it."""

import base64
import contextlib
import os
import queue
import shutil
import socket
import subprocess
from pathlib import Path

from tests.builtin.messaging.certificates import KEY_PASSWORD
from tests.needs import need

os.environ.setdefault("STOMP_SKIP_HOSTNAME_SCAN", "1")

LIBRARIES = Path("/usr/share/activemq/lib")
PASSWORD = r"pa:ss\word\n"


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for _ in range(count)
        ]


@contextlib.contextmanager
def stomp_client(port, *login, virtual_host=None):
    """A connection of stomp.py's own, and the queue of the frames that it gets."""
    import stomp

    frames = queue.SimpleQueue()
    listener = stomp.ConnectionListener()
    listener.on_message = listener.on_receipt = frames.put
    connection = stomp.Connection12(
        [("127.0.0.1", port)], vhost=virtual_host, auto_decode=False, auto_content_length=False
    )
    connection.set_listener("frames", listener)
    connection.connect(*login, wait=True)
    try:
        yield connection, frames
    finally:
        connection.disconnect(receipt="end")


class ActiveMQ:
    """Anyone may use the destinations `open.*`, and `operator` also the queues `closed.*`."""

    def __init__(self, folder, certificates):
        need(LIBRARIES.is_dir() and shutil.which("javac"), "activemq with a JDK")
        self.folder = folder
        self.certificates = certificates
        self.jms_port, self.port, self.tls_port, self.mutual_port = free_ports(4)
        self._class_path = os.pathsep.join([str(folder), f"{LIBRARIES}/*"])
        source = Path(__file__).with_name("Broker.java")
        subprocess.run(
            ["javac", "-nowarn", "-cp", self._class_path, "-d", folder, source], check=True
        )
        self.start()

    def start(self):
        properties = {"password": PASSWORD}
        for store, name in (("keyStore", "server"), ("trustStore", "ca")):
            properties[f"javax.net.ssl.{store}"] = self.certificates / f"{name}.p12"
            properties[f"javax.net.ssl.{store}Password"] = KEY_PASSWORD
        connectors = [
            f"tcp://127.0.0.1:{self.jms_port}",
            f"stomp://127.0.0.1:{self.port}",
            f"stomp+ssl://127.0.0.1:{self.tls_port}",
            f"stomp+ssl://127.0.0.1:{self.mutual_port}?needClientAuth=true",
        ]
        options = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        options += [f"-D{name}={value}" for name, value in properties.items()]
        with open(self.folder / "errors.txt", "ab") as errors:
            self.process = subprocess.Popen(
                ["java", *options, "-cp", self._class_path, "Broker", *connectors],
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        assert self.process.stdout.readline() == "ready\n", (self.folder / "errors.txt").read_text()

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def jms(self, order, destination, text=""):
        place = destination.lstrip("/").replace("/", "://", 1)
        print(
            order,
            place,
            base64.b64encode(text.encode()).decode(),
            file=self.process.stdin,
            flush=True,
        )
        return self.process.stdout.readline().strip()

    def jms_receive(self, destination):
        """Returns whether `listen`'s next message is persistent, its `source`, and its text."""
        is_persistent, source, text = self.jms("receive", destination).split()
        return is_persistent == "true", source, base64.b64decode(text).decode()

    def depth(self, destination):
        return int(self.jms("depth", destination))

    def client(self):
        return stomp_client(self.port)

    def put_bytes(self, destination, bodies):
        """With its length, each becomes a BytesMessage."""
        self.put(destination, bodies, lambda body: {"content-length": len(body)})

    def put(self, destination, bodies, headers_of=lambda body: {}):
        with self.client() as (connection, frames):
            for start in range(0, len(bodies), 1000):
                batch = connection.begin()
                for body in bodies[start : start + 1000]:
                    headers = {"transaction": batch, "persistent": "true", **headers_of(body)}
                    connection.send(destination, body, headers=headers)
                connection.commit(batch, receipt=batch)
                frames.get(timeout=60)

    def take(self, destination):
        """The bodies of all that is on a queue."""
        count = self.depth(destination)
        with self.client() as (connection, frames):
            connection.subscribe(destination, "all")
            return [frames.get(timeout=60).body for _ in range(count)]
