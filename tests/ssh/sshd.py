"""OpenSSH's server on loopback, for an account that exists only in the test.

It has keys, a config and known hosts of its own, and reads nothing in the user's ~/.ssh. The test
holds the port, and starts `sshd -i` for each connection.
"""

import contextlib
import glob
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import threading

import psutil

from admin_gui.model.hosts import Server, ServerPath
from tests.needs import need

ACCOUNT = "adapter"
#: Debian gives this number to no account.
ACCOUNT_ID = 65100
ADDRESS = "127.0.0.1"


def programs():
    """Returns sshd, and the library that gives it a list of accounts of its own."""
    need(sys.platform == "linux" and os.geteuid() == 0, "a way to become another account")
    sshd = need(shutil.which("sshd", path="/usr/sbin"), "openssh-server")
    wrappers = need(glob.glob("/usr/lib/*/libnss_wrapper.so"), "libnss-wrapper")
    need(shutil.which("setpriv"), "setpriv")
    return sshd, wrappers[0]


def make_key(path, passphrase=""):
    """Makes a pair of keys, and returns the public one."""
    path.unlink(missing_ok=True)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", path], check=True)
    return path.with_suffix(".pub").read_text()


class Sshd:
    """A server whose host key is known, and which lets the client's key in.

    `home` belongs to the server's account alone. `client` has ssh's own files.
    """

    def __init__(self, folder, client, program):
        self.home = folder / "home"
        self.client = client
        self.program = str(program)
        self.known_hosts = client / "known_hosts"
        #: How many connections it has taken.
        self.logins = 0
        self._settings = folder / "etc"
        self._listener = socket.create_server((ADDRESS, 0))
        self.port = self._listener.getsockname()[1]
        self._connections = []
        self._accepting = threading.Thread(target=self._accept, daemon=True)
        for own in (self.home, self._settings):
            own.mkdir(0o700)
        self._write_server_files()
        self._write_client_files()
        self._accepting.start()

    @property
    def command(self):
        """What TARGET_ADMIN_SSH holds."""
        return shlex.join(["ssh", "-F", str(self.client / "config")])

    @property
    def server(self):
        return Server(ADDRESS, ACCOUNT, self.port, self.program)

    def path(self, folder):
        """A folder of the server's. A relative one lies in its home."""
        return ServerPath(self.server, str(self.home / folder))

    def url(self, folder):
        return str(self.path(folder))

    def write(self, name, text):
        """Makes a file in the home, as the server's account would."""
        path = self.home / name
        path.write_text(text)
        os.chown(path, ACCOUNT_ID, ACCOUNT_ID)
        return path

    def admin(self, *arguments, **variables):
        """Runs a command on the server itself, and returns its output."""
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            env={"HOME": str(self.home), "LOGNAME": ACCOUNT, "PATH": os.defpath, **variables},
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            **_AS_ACCOUNT,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def change_host_key(self):
        """Returns the new key's line for known_hosts."""
        public_key = make_key(self._settings / "host_key")
        self._hand_over_settings()
        return f"[{ADDRESS}]:{self.port} {public_key}"

    def new_client_key(self, passphrase="", is_authorized=True):
        public_key = make_key(self.client / "key", passphrase)
        if is_authorized:
            (self._settings / "authorized_keys").write_text(public_key)
            self._hand_over_settings()

    def ask_for_password(self, password):
        """From now on it takes this password, and no key."""
        hashed = subprocess.check_output(["openssl", "passwd", "-6", password], text=True)
        self._write_accounts(hashed.strip())
        config = self._settings / "config"
        first = "PasswordAuthentication yes\nPubkeyAuthentication no\n"
        config.write_text(first + config.read_text())

    def cut(self):
        """Breaks each connection, and waits until its sshd has ended."""
        for connection, process in list(self._connections):  # not one that a reconnection adds
            self._connections.remove((connection, process))
            with connection, contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            process.wait(60)

    def serving_processes(self):
        """Returns the processes of the connections that are open."""
        found = []
        for _, process in self._connections:
            if process.poll() is None:
                with contextlib.suppress(psutil.NoSuchProcess):
                    found += psutil.Process(process.pid).children(recursive=True)
        return found

    @property
    def log(self):
        return (self._settings / "log").read_text()

    def close(self):
        """Also ends the adapters that the test has left running."""
        self._listener.shutdown(socket.SHUT_RDWR)
        self._accepting.join()
        self._listener.close()
        left = self.serving_processes()
        self.cut()
        for status in self.home.glob("**/state/status.json"):
            with contextlib.suppress(psutil.Error):
                adapter = psutil.Process(json.loads(status.read_bytes())["pid"])
                if adapter.cwd() == str(status.parents[1]):
                    left += [adapter, *adapter.children(recursive=True)]
        for process in left:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()

    def _accept(self):
        sshd, wrapper = programs()
        variables = {
            "LD_PRELOAD": wrapper,
            "NSS_WRAPPER_PASSWD": str(self._settings / "passwd"),
            "NSS_WRAPPER_GROUP": str(self._settings / "group"),
        }
        command = [sshd, "-i", "-f", self._settings / "config", "-E", self._settings / "log"]
        while True:
            try:
                connection, _ = self._listener.accept()
            except OSError:
                return
            self.logins += 1
            streams = {"stdin": connection, "stdout": connection, "stderr": subprocess.DEVNULL}
            process = subprocess.Popen(command, env=variables, cwd="/", **streams, **_AS_ACCOUNT)
            self._connections.append((connection, process))
            threading.Thread(target=_hang_up_after, args=[process, connection], daemon=True).start()

    def _write_server_files(self):
        os.chown(self.home, ACCOUNT_ID, ACCOUNT_ID)
        self._write_accounts("x")
        (self._settings / "group").write_text(f"{ACCOUNT}:x:{ACCOUNT_ID}:\n")
        lines = [
            f"HostKey {self._settings}/host_key",
            f"AuthorizedKeysFile {self._settings}/authorized_keys",
            "PasswordAuthentication no",
            "KbdInteractiveAuthentication no",
            "StrictModes no",  # the folder for temporary files is open to all
            "LoginGraceTime 0",
        ]
        (self._settings / "config").write_text("\n".join(lines) + "\n")
        self.known_hosts.write_text(self.change_host_key())

    def _write_accounts(self, password):
        entry = f"{ACCOUNT}:{password}:{ACCOUNT_ID}:{ACCOUNT_ID}::{self.home}:/bin/bash\n"
        (self._settings / "passwd").write_text(entry)

    def _write_client_files(self):
        self.new_client_key()
        lines = [
            f'IdentityFile "{self.client}/key"',
            "IdentitiesOnly yes",
            "IdentityAgent none",
            f'UserKnownHostsFile "{self.known_hosts}"',
            "GlobalKnownHostsFile /dev/null",
            "GSSAPIAuthentication no",
            "ConnectTimeout 120",  # the machine may be busy
        ]
        (self.client / "config").write_text("\n".join(lines) + "\n")

    def _hand_over_settings(self):
        for path in (self._settings, *self._settings.iterdir()):
            os.chown(path, ACCOUNT_ID, ACCOUNT_ID)


_AS_ACCOUNT = {"user": ACCOUNT_ID, "group": ACCOUNT_ID, "extra_groups": []}


def _hang_up_after(process, connection):
    """The test's own hold on the socket would keep the client waiting."""
    process.wait()
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
