"""A real server to reach through ssh, and a laptop's command that cannot read its folders."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.needs import need
from tests.ssh import installation
from tests.ssh.sshd import Sshd, programs


@contextlib.contextmanager
def _open_folder():
    """pytest's own folders are closed to other accounts."""
    need(installation.is_open_to_all(tempfile.gettempdir()), "a folder that is open to all")
    folder = Path(tempfile.mkdtemp(prefix="ssh-test-"))
    try:
        folder.chmod(0o755)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="session")
def server_program():
    """`target-admin`, as the server has it."""
    programs()
    with _open_folder() as folder:
        yield installation.install(folder)


@pytest.fixture
def sshd(server_program, tmp_path_factory, monkeypatch):
    """An `Sshd`, which TARGET_ADMIN_SSH leads to."""
    from admin_gui.service.remote import connection, connections

    # On a busy machine, no silence may break the connection.
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 500)
    with _open_folder() as folder:
        client = tmp_path_factory.mktemp("ssh")
        with contextlib.closing(Sshd(folder, client, server_program)) as sshd:
            monkeypatch.setenv("TARGET_ADMIN_SSH", sshd.command)
            for name in ("SSH_ASKPASS", "SSH_ASKPASS_REQUIRE", "SSH_AUTH_SOCK"):
                monkeypatch.delenv(name, raising=False)
            yield sshd
            connections.disconnect_all()


@pytest.fixture
def laptop(sshd):
    """`laptop("status", url)` runs a command as anna, with no terminal and no way into the server.

    Without these two capabilities, root obeys the modes of files as any account does.
    """
    dropped = "-dac_override,-dac_read_search"
    unprivileged = ["setpriv", f"--bounding-set={dropped}", f"--inh-caps={dropped}"]

    def run(*command, input=""):
        return subprocess.run(
            [*unprivileged, *map(str, command)],
            env={**os.environ, "LOGNAME": "anna", "SSH_ASKPASS_REQUIRE": "never"},
            input=input,
            capture_output=True,
            text=True,
            start_new_session=True,
        )

    def laptop(*arguments, status=0, input=""):
        done = run(sys.executable, "-m", "admin_gui", *arguments, input=input)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    assert "Permission denied" in run("env", "LC_ALL=C", "ls", sshd.home).stderr
    return laptop
