"""Starts the system's ssh, and tells from its last words why it has failed."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from typing import IO, cast

from admin_gui.model.connection import DEFAULT_PROGRAM, ConnectionFailure, Unreachable
from admin_gui.model.hosts import Server
from admin_gui.sdk import shell
from admin_gui.sdk.errors import AdminError

COMMAND_VARIABLE = "TARGET_ADMIN_SSH"

#: They follow the user's own, which ssh prefers. None touches the login or the host-key check.
_OPTIONS = [
    "-T",  # a terminal would change the bytes
    "-a",  # the server gets neither the agent, the display nor a port of this machine
    "-x",
    "-oClearAllForwardings=yes",
    "-oRemoteCommand=none",
    "-oLogLevel=INFO",  # failures are told apart by its words
]
#: Without it, a host that drops packets is waited for for minutes.
_TIME_LIMIT = "-oConnectTimeout=15"
#: The lines of `ssh -G` that rule the limit out. Behind a jump host it would also count the time
#: in which the user logs in there.
_OWN_WAY_TO_CONNECT = r"(?m)^(proxyjump |proxycommand |connecttimeout \d)"
#: The exit status of ssh's own failures. Any other is that of the server's shell.
_SSH_FAILED = 255
_SHELL_CANNOT_RUN = (126, 127)
#: The first that matches counts.
_SSH_FAILURES = {
    ConnectionFailure.HOST_KEY_CHANGED: r"HOST IDENTIFICATION HAS CHANGED|REVOKED HOST KEY",
    ConnectionFailure.HOST_KEY_UNKNOWN: r"Host key verification failed",
    ConnectionFailure.LOGIN_REFUSED: (
        r"Permission denied( \(|, please)|Too many authentication failures|Authentication failed"
    ),
    ConnectionFailure.NO_ROUTE: (
        r"Could not resolve hostname|connect to host|kex_exchange_identification|banner exchange"
        r"|Connection (closed|reset|timed out)|closed by remote host|Broken pipe"
    ),
}
_KEPT_ERROR_BYTES = 16 * 2**10
_LAST_LINES = 20
#: How long ssh gets to end, and a helper of its own to let go of the standard error.
_ENDING_SECONDS = 5
#: How long ssh gets to read its config, which may look up names.
_CONFIG_SECONDS = 10


def arguments(server: Server, *options: str) -> list[str]:
    """Returns what follows the user's ssh command. `Server` has checked the host and account."""
    words = [*options, *_OPTIONS]
    if server.user:
        words += ["-l", server.user]
    if server.port is not None:
        words += ["-p", str(server.port)]
    program = _quoted_program(server.program or DEFAULT_PROGRAM)
    return [*words, "--", server.host, f"{program} serve --stdio"]


def command(server: Server, *options: str) -> list[str] | str:
    """Returns the whole command, in the form that this system starts a process with."""
    users_command = os.environ.get(COMMAND_VARIABLE, "").strip() or "ssh"
    if sys.platform == "win32":
        # There a process gets one line, and splits it by the system's rules.
        return f"{users_command} {subprocess.list2cmdline(arguments(server, *options))}"
    try:
        return [*shlex.split(users_command), *arguments(server, *options)]
    except ValueError as error:
        raise AdminError(f"{COMMAND_VARIABLE} is no command: {error}.") from None


def _time_limit(server: Server) -> list[str]:
    """Returns the option that limits connecting, unless the user's config has its own way."""
    try:
        config = subprocess.run(
            command(server, "-G"),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_CONFIG_SECONDS,
            creationflags=shell.console_flags(),
        )
    except subprocess.TimeoutExpired:
        return []
    if re.search(_OWN_WAY_TO_CONNECT, config.stdout.decode(errors="replace")):
        return []
    return [_TIME_LIMIT]


def _quoted_program(program: str) -> str:
    """Returns a program's path as one word for the server's shell, whichever that is."""
    # Shells differ in what these mean between single quotes.
    if program.startswith("-") or not program.isprintable() or "\\" in program or "!" in program:
        raise AdminError(
            f"{program!r} cannot be the program's path. It must not begin with a hyphen, or hold "
            "a backslash, an exclamation mark or a control character."
        )
    if program.startswith("~/"):
        program = "." + program.removeprefix("~")  # a login begins in the home folder
    if re.fullmatch(r"[\w./:-]+", program, re.ASCII):
        return program
    return "'" + program.replace("'", "'\"'\"'") + "'"


def failure_of(exit_status: int | None, errors: str) -> ConnectionFailure:
    """Tells why ssh has ended before the server's greeting."""
    if exit_status == _SSH_FAILED:
        for failure, pattern in _SSH_FAILURES.items():
            if re.search(pattern, errors):
                return failure
        return ConnectionFailure.SSH_FAILED
    if exit_status in _SHELL_CANNOT_RUN or re.search("Command not found|not recognized", errors):
        return ConnectionFailure.PROGRAM_MISSING
    if re.search("No such command 'serve'", errors):
        return ConnectionFailure.OTHER_VERSION
    return ConnectionFailure.PROGRAM_FAILED


class SshProcess:
    """One running ssh. Whoever takes its two pipes closes them."""

    def __init__(self, server: Server, variables: Mapping[str, str]) -> None:
        try:
            line = command(server, *_time_limit(server))
            self._process = _start(line, {**os.environ, **variables})
        except OSError as error:
            raise Unreachable(server, ConnectionFailure.NO_SSH, error.strerror or "") from None
        self.incoming = cast(IO[bytes], self._process.stdout)
        self.outgoing = cast(IO[bytes], self._process.stdin)
        self._errors = b""
        self._error_reader = threading.Thread(target=self._read_errors, name="ssh", daemon=True)
        self._error_reader.start()

    @property
    def last_words(self) -> str:
        """The last lines of its standard error, without what could steer a terminal."""
        lines = self._errors.decode(errors="replace").splitlines()
        printable = ["".join(filter(str.isprintable, line)).strip() for line in lines]
        not_empty = [line for line in printable if line]
        return "\n".join(not_empty[-_LAST_LINES:])

    def failure(self) -> ConnectionFailure:
        """Tells why its output has ended before the greeting."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_ENDING_SECONDS)
        self._error_reader.join(_ENDING_SECONDS)
        return failure_of(self._process.returncode, self._errors.decode(errors="replace"))

    def end(self) -> None:
        """Ends it, and waits for that."""
        # Gently at first, so that it gives the terminal its echo back after a password prompt.
        self._process.terminate()
        try:
            self._process.wait(_ENDING_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def end_with_helpers(self) -> None:
        """Ends it and all that it has started.

        The ssh to a jump host is such a helper, and may be the one that asks for a password.
        """
        import psutil  # slow to import, and needed only if a login fails

        helpers = []
        if self._process.poll() is None:
            with contextlib.suppress(psutil.Error):
                helpers = psutil.Process(self._process.pid).children(recursive=True)
        self.end()
        for helper in helpers:
            with contextlib.suppress(psutil.Error):
                helper.terminate()

    def _read_errors(self) -> None:
        with cast(IO[bytes], self._process.stderr) as errors:
            while data := errors.read(_KEPT_ERROR_BYTES):
                self._errors = (self._errors + data)[-_KEPT_ERROR_BYTES:]


def _start(line: list[str] | str, variables: dict[str, str]) -> subprocess.Popen[bytes]:
    """Starts ssh so that Ctrl+C spares it, since a cancelled call still needs its connection."""
    flags = shell.console_flags()
    with contextlib.ExitStack() as afterwards:
        if sys.platform == "win32":
            flags |= subprocess.CREATE_NEW_PROCESS_GROUP
        else:
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            afterwards.callback(signal.pthread_sigmask, signal.SIG_SETMASK, blocked)
        return subprocess.Popen(
            line,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=variables,
            creationflags=flags,
        )
