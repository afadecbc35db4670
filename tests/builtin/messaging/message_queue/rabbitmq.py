"""Debian's RabbitMQ with its STOMP plug-in, on loopback, under a port mapper of its own."""

import contextlib
import os
import shutil
import socket
import subprocess
import uuid
from pathlib import Path

import psutil

from tests.builtin.messaging.adapters import until
from tests.builtin.messaging.message_queue.activemq import PASSWORD, free_ports, stomp_client
from tests.needs import need

PROGRAM = Path("/usr/lib/rabbitmq/bin/rabbitmq-server")

_CONFIGURATION = """
[
 {{rabbit, [
   {{tcp_listeners, []}},
   {{default_user, <<"operator">>}},
   {{default_pass, <<"{password}">>}},
   {{default_permissions, [<<"^open.*">>, <<"^(open.*|amq.default|amq.topic)$">>, <<"^open.*">>]}},
   {{disk_free_limit, 1000000}}
 ]}},
 {{rabbitmq_stomp, [{{tcp_listeners, [{{"127.0.0.1", {port}}}]}}]}},
 {{kernel, [{{inet_dist_use_interface, {{127, 0, 0, 1}}}}]}}
].
"""


class RabbitMQ:
    """The user `operator` may use the queues `open.*` of the virtual host `/`."""

    def __init__(self, folder):
        need(PROGRAM.exists() and shutil.which("epmd"), "rabbitmq-server")
        self.folder = folder
        self.port, self._mapper_port, self._distribution_port = free_ports(3)
        self._processes = []
        password = PASSWORD.replace("\\", "\\\\")
        (folder / "advanced.config").write_text(
            _CONFIGURATION.format(port=self.port, password=password)
        )
        (folder / "enabled_plugins").write_text("[rabbitmq_stomp].\n")

    def start(self):
        self._run(
            ["epmd", "-port", str(self._mapper_port), "-address", "127.0.0.1"], self._mapper_port
        )
        self._run([PROGRAM], self.port)

    def _run(self, command, port):
        """Returns once the program listens at the port."""
        output_path = self.folder / "output.txt"
        with open(output_path, "ab") as output:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self._processes.append(process)
        until(lambda: process.poll() is not None or _is_listening(port), seconds=180)
        assert process.poll() is None, output_path.read_text()

    def _environment(self):
        return {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "HOME": str(self.folder),
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(self._mapper_port),
            "RABBITMQ_NODENAME": "tests@localhost",
            "RABBITMQ_DIST_PORT": str(self._distribution_port),
            "RABBITMQ_CONF_ENV_FILE": str(self.folder / "rabbitmq-env.conf"),
            "RABBITMQ_CONFIG_FILE": str(self.folder / "rabbitmq.conf"),
            "RABBITMQ_ADVANCED_CONFIG_FILE": str(self.folder / "advanced.config"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(self.folder / "enabled_plugins"),
            "RABBITMQ_MNESIA_BASE": str(self.folder / "data"),
            "RABBITMQ_LOG_BASE": str(self.folder / "logs"),
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": (
                "+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none -start_epmd false"
            ),
        }

    def processes(self):
        """All that run for this broker, with their children."""
        parents = [
            psutil.Process(process.pid) for process in self._processes if process.poll() is None
        ]
        return parents + [child for parent in parents for child in parent.children(recursive=True)]

    def settings(self):
        """For a new queue."""
        login = {"username": "operator", "password": PASSWORD, "virtualHost": "/"}
        return {
            "host": "127.0.0.1",
            "port": self.port,
            "destination": f"/queue/open.{uuid.uuid4().hex}",
            **login,
        }

    def put(self, destination, bodies):
        """As a producer that gives its messages no ids."""
        with self._client() as (connection, frames):
            for number, body in enumerate(bodies):
                connection.send(destination, body, receipt=str(number))
            for _ in bodies:
                frames.get(timeout=60)

    def take(self, destination):
        """The bodies of all that is on a queue."""
        self.put(destination, [b"the end"])
        with self._client() as (connection, frames):
            connection.subscribe(destination, "all")
            return list(iter(lambda: frames.get(timeout=60).body, b"the end"))

    def _client(self):
        return stomp_client(self.port, "operator", PASSWORD.replace("\\", "\\\\"), virtual_host="/")

    def close(self):
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        for process in self._processes:
            process.wait()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
