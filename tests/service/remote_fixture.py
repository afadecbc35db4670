"""The fixture `remote`: servers that are real `serve --stdio` processes behind a stand-in for ssh.

They see this machine's disk, and have user folders of their own. No host name is ever looked up.
"""

import contextlib
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import threading

import pytest

from admin_gui.environment import user_folders
from admin_gui.model.connection import DEFAULT_PROGRAM, ConnectionFailure
from admin_gui.model.hosts import Server, ServerPath
from admin_gui.sdk.shell import command_line
from admin_gui.service.remote import connection, connections, ssh
from tests.service import ssh_stand_in
from tests.service.relay import Conditions, Moment, Relay, end_ssh

#: OpenSSH's and a shell's exit status and words.
REFUSALS = {
    ConnectionFailure.NO_ROUTE: (255, "ssh: connect to host {host} port 22: No route to host"),
    ConnectionFailure.LOGIN_REFUSED: (255, "{host}: Permission denied (publickey,password)."),
    ConnectionFailure.HOST_KEY_CHANGED: (
        255,
        "@ WARNING: REMOTE HOST IDENTIFICATION HAS CHANGED! @\nHost key verification failed.",
    ),
    ConnectionFailure.HOST_KEY_UNKNOWN: (255, "Host key verification failed."),
    ConnectionFailure.SSH_FAILED: (255, "config: line 1: Bad configuration option: hots"),
    ConnectionFailure.PROGRAM_MISSING: (127, "sh: 1: target-admin: not found"),
    ConnectionFailure.PROGRAM_FAILED: (1, "ModuleNotFoundError: No module named 'click'"),
    ConnectionFailure.OTHER_VERSION: (2, "Error: No such command 'serve'."),
}


class RemoteHost:
    """One server, and the network to it."""

    BEFORE = Moment.BEFORE
    AFTER = Moment.AFTER

    def __init__(self, network, name, home):
        self.server = Server(name)
        #: Its TARGET_ADMIN_HOME.
        self.home = home
        #: Further environment variables of its processes. None removes one.
        self.variables = {}
        #: Python that its process runs first, as a login script would.
        self.login_script = ""
        #: What each ssh was started with.
        self.ssh_arguments = []
        self._network = network
        self._conditions = Conditions()
        self._refusal = None
        self._relays = []

    def path(self, path):
        return ServerPath(self.server, str(path))

    def url(self, path):
        return str(self.path(path))

    def other(self, name):
        """Returns another host, with user folders of its own."""
        return self._network.host(name)

    @property
    def starts(self):
        """How often ssh has been started."""
        return len(self.ssh_arguments)

    @property
    def calls(self):
        """The name of each call that has been sent. A test may clear the list."""
        return self._conditions.calls

    @property
    def bytes_to_server(self):
        return self._conditions.bytes_to_server

    @property
    def bytes_to_laptop(self):
        return self._conditions.bytes_to_laptop

    @property
    def processes(self):
        """Each `serve` that has been started."""
        return [relay.process for relay in self._relays]

    def delay(self, round_trip_seconds):
        self._conditions.round_trip_seconds = round_trip_seconds

    def refuse(self, reason=ConnectionFailure.NO_ROUTE):
        """Fails each ssh from now on. One that is connected stays so."""
        self._refusal = reason

    def allow(self):
        self._refusal = None

    def cut(self):
        """Breaks the connection, and returns once this process has noticed."""
        self._break(Relay.cut)

    def kill_server(self):
        """Kills `serve`, and returns once this process has noticed."""
        self._break(lambda relay: relay.process.kill())

    def hang(self, silence_seconds=None):
        """Loses all from now on, and tells nobody. A new connection works."""
        for relay in self._relays:
            relay.is_hanging = True
        current = connections._connections.get(self.server)
        if current and silence_seconds is not None:
            current._channel.keep_alive(silence_seconds)

    def cut_at(self, call_name, moment=Moment.AFTER, *, stays_down=False):
        """Cuts off the next call of that name. With `stays_down`, it then refuses."""
        self._conditions.call_to_cut = (call_name, moment)
        self._conditions.on_cut = self.refuse if stays_down else None

    def cut_after(self, *, to_server=None, to_laptop=None, stays_down=False):
        """Cuts once so many more bytes have passed. Messages under 512 kB are compressed."""
        if to_server is not None:
            self._conditions.most_to_server = self.bytes_to_server + to_server
        if to_laptop is not None:
            self._conditions.most_to_laptop = self.bytes_to_laptop + to_laptop
        self._conditions.on_cut = self.refuse if stays_down else None

    def log_in(self, laptop, from_laptop, arguments):
        self.ssh_arguments.append(arguments)
        if self._refusal:
            status, errors = REFUSALS[self._refusal]
            end_ssh(laptop, status, errors.format(host=self.server.host).encode())
            return
        words = shlex.split(arguments[-1])
        if words[0] == DEFAULT_PROGRAM:
            script = f"{self.login_script}\nfrom admin_gui.cli import main\nmain()"
            words[:1] = [sys.executable, "-c", script]
        pipe = subprocess.PIPE
        try:
            process = subprocess.Popen(
                words, stdin=pipe, stdout=pipe, stderr=pipe, env=self._environment(), cwd=self.home
            )
        except OSError:
            end_ssh(laptop, 127, f"sh: 1: {words[0]}: not found".encode())
            return
        relay = Relay(laptop, from_laptop, process, self._conditions)
        self._relays.append(relay)  # first, so that a test finds whatever has answered it
        relay.start()

    def close(self):
        for relay in self._relays:
            relay.cut()
        for relay in self._relays:
            with contextlib.suppress(subprocess.TimeoutExpired):
                relay.process.wait(60)
            relay.process.kill()
            relay.process.wait()
            relay.join()

    def _break(self, do_to_relay):
        current = connections._connections.get(self.server)
        for relay in list(self._relays):  # not the one that a reconnection adds
            do_to_relay(relay)
        if current:
            assert current.closed.wait(60)

    def _environment(self):
        # With the laptop's key and scans, an environment that a test has made there opens at once.
        if user_folders.cache_folder().exists() and not (self.home / "cache").exists():
            # A scan may be putting its file in place meanwhile. All else is copied all the same.
            with contextlib.suppress(shutil.Error):
                shutil.copytree(user_folders.cache_folder(), self.home / "cache")
        variables = os.environ | {
            user_folders.HOME_VARIABLE: str(self.home),
            user_folders.KEY_VARIABLE: str(user_folders.key_file()),
        }
        variables |= self.variables
        return {name: value for name, value in variables.items() if value is not None}


class Network:
    """Takes each stand-in for ssh to the host that it names."""

    def __init__(self, make_home):
        self._make_home = make_home
        self._hosts = {}
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._opened = contextlib.ExitStack()
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._is_closing = False
        self._thread.start()

    @property
    def ssh_command(self):
        port = self._listener.getsockname()[1]
        return command_line(sys.executable, "-I", "-S", ssh_stand_in.__file__, str(port))

    def host(self, name):
        if name not in self._hosts:
            self._hosts[name] = RemoteHost(self, name, self._make_home())
        return self._hosts[name]

    def close(self):
        self._is_closing = True
        socket.create_connection(self._listener.getsockname()).close()  # wakes the thread
        self._thread.join()
        self._listener.close()
        connections.disconnect_all()
        for host in self._hosts.values():
            host.close()
        self._opened.close()

    def _accept(self):
        while not self._is_closing:
            laptop = self._opened.enter_context(self._listener.accept()[0])
            from_laptop = self._opened.enter_context(laptop.makefile("rb"))
            with contextlib.suppress(OSError):
                laptop.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if line := from_laptop.readline():
                    arguments = json.loads(line)
                    self.host(arguments[-2]).log_in(laptop, from_laptop, arguments)


@contextlib.contextmanager
def remote_host(make_home, monkeypatch):
    """What the fixture does, for a benchmark."""
    network = Network(make_home)
    monkeypatch.setenv(ssh.COMMAND_VARIABLE, network.ssh_command)
    try:
        yield network.host("prod.invalid")
    finally:
        network.close()


@pytest.fixture
def remote(tmp_path_factory, monkeypatch):
    """A server. On a busy machine no silence breaks its connection, unless `hang` says so."""
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 500)
    with remote_host(lambda: tmp_path_factory.mktemp("server"), monkeypatch) as host:
        yield host
