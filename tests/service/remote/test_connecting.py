"""How ssh is started, and what is made of each way in which that can fail."""

import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from admin_gui.model.connection import ConnectionFailure, Unreachable
from admin_gui.model.errors import Cancelled
from admin_gui.model.hosts import Server
from admin_gui.sdk import AdminError
from admin_gui.sdk.shell import command_line
from admin_gui.service.remote import connection, connections, ssh
from tests.builtin.messaging.adapters import until
from tests.needs import need
from tests.service.remote_fixture import REFUSALS

WAITS_FOR_INPUT = "import sys; sys.stdin.read(); sys.exit()"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it needs a POSIX shell")


def failure_of(server):
    with pytest.raises(Unreachable) as raised:
        connections.connect(server)
    return raised.value


@pytest.mark.parametrize("reason", REFUSALS)
def test_each_failure_is_told_apart_with_the_words_of_ssh(remote, reason):
    remote.refuse(reason)
    failure = failure_of(remote.server)
    assert failure.reason == reason
    assert failure.details == REFUSALS[reason][1].format(host=remote.server.host)


@pytest.mark.parametrize(
    ("errors", "reason"),
    [
        ("ssh: connect to host h port 22: Permission denied", "NO_ROUTE"),
        ("ssh: Could not resolve hostname h: Name or service not known", "NO_ROUTE"),
        ("Connection timed out during banner exchange", "NO_ROUTE"),
        ("Permission denied, please try again.\nConnection closed by h port 22", "LOGIN_REFUSED"),
        ("a@jump: Permission denied (publickey).\nConnection closed by UNKNOWN", "LOGIN_REFUSED"),
        ("Received disconnect from h: Too many authentication failures", "LOGIN_REFUSED"),
        ("", "SSH_FAILED"),
    ],
)
def test_only_a_network_failure_counts_as_one(errors, reason):
    assert ssh.failure_of(255, errors) == ConnectionFailure[reason]


def test_a_refused_login_is_not_tried_again_until_the_user_asks(remote):
    remote.refuse(ConnectionFailure.LOGIN_REFUSED)
    failure_of(remote.server)
    remote.allow()
    assert failure_of(remote.server).reason == ConnectionFailure.LOGIN_REFUSED
    assert remote.starts == 1
    assert connections.reconnect(remote.server).failure is None


def test_a_missing_route_is_tried_again(remote):
    remote.refuse(ConnectionFailure.NO_ROUTE)
    failure_of(remote.server)
    remote.allow()
    assert connections.connect(remote.server).failure is None


def test_reconnecting_keeps_a_working_connection_unless_the_program_differs(remote):
    working = connections.connect(remote.server)
    assert connections.reconnect(remote.server) is working
    with pytest.raises(Unreachable, match="no program /no/such program"):
        connections.reconnect(msgspec.structs.replace(remote.server, program="/no/such program"))


def test_a_missing_ssh_is_named(remote, monkeypatch, tmp_path):
    monkeypatch.setenv("TARGET_ADMIN_SSH", command_line(str(tmp_path / "no ssh")))
    assert failure_of(remote.server).reason == ConnectionFailure.NO_SSH


def test_another_version_is_named(remote):
    remote.login_script = "import admin_gui; admin_gui.__version__ = '9.1'"
    failure = failure_of(remote.server)
    assert failure.reason == ConnectionFailure.OTHER_VERSION
    assert "9.1" in failure.details


def test_a_login_script_that_waits_for_input_is_given_up(remote, monkeypatch):
    monkeypatch.setattr(connection, "GREETING_SECONDS", 0.2)
    remote.login_script = WAITS_FOR_INPUT
    assert failure_of(remote.server).reason == ConnectionFailure.PROGRAM_FAILED


def test_connecting_can_be_cancelled(remote):
    remote.login_script = WAITS_FOR_INPUT
    cancel = threading.Event()
    with ThreadPoolExecutor() as pool:
        connecting = pool.submit(connections.reconnect, remote.server, cancel)
        until(lambda: remote.processes)
        cancel.set()
        assert isinstance(connecting.exception(), Cancelled)
    assert remote.processes[0].wait(60) == 0


def test_the_servers_words_are_cut_and_cannot_steer_a_terminal(remote):
    remote.login_script = "import os; os.write(2, b'\\x1b[2Jline\\n' * 300); os._exit(1)"
    assert failure_of(remote.server).details.splitlines() == ["[2Jline"] * 20


def test_the_greeting_tells_the_servers_clock(remote):
    remote.variables["TZ"] = "XXX-9"
    remote.login_script = "import time; now = time.time; time.time = lambda: now() + 86400"
    clock = connections.connect(remote.server).clock
    assert clock.utc_offset_seconds == 9 * 3600
    assert round(clock.ahead_seconds / 3600) == 24


def test_the_host_follows_the_end_of_the_options():
    words = ssh.arguments(Server("Prod", "anna", 2222))
    assert words[-7:] == ["-l", "anna", "-p", "2222", "--", "Prod", "target-admin serve --stdio"]


def test_no_option_touches_the_host_key_check():
    options = " ".join(ssh.arguments(Server("prod"))).lower()
    assert "hostkey" not in options
    assert "knownhosts" not in options


@pytest.mark.parametrize("program", ["-oProxyCommand=x", "a\nb", "a\\';b", "a!b"])
def test_a_program_that_no_quoting_makes_safe_is_refused(program):
    with pytest.raises(AdminError, match="cannot be the program's path"):
        ssh.arguments(Server("prod", program=program))


@posix_only
@pytest.mark.parametrize("name", ["a b;$(c)", 'it\'s `x` "y"', "A=b", "*", "größe"])
@pytest.mark.parametrize("folder", ["~/", ""])
def test_a_program_stays_one_word_in_a_real_shell(tmp_path, folder, name):
    (tmp_path / name).write_text('#!/bin/sh\necho "$@"\n')
    (tmp_path / name).chmod(0o700)
    line = ssh.arguments(Server("prod", program=folder + name))[-1]
    variables = {"PATH": str(tmp_path)}
    printed = subprocess.check_output(["/bin/sh", "-c", line], cwd=tmp_path, env=variables)
    assert printed == b"serve --stdio\n"


def test_the_users_command_is_split_by_the_rules_of_this_system(monkeypatch):
    own = ["-F", os.path.join("my files", "config")]
    printing = "import json, sys; print(json.dumps(sys.argv[1:]))"
    monkeypatch.setenv("TARGET_ADMIN_SSH", command_line(sys.executable, "-c", printing, *own))
    server = Server("prod", program="a b")
    assert json.loads(subprocess.check_output(ssh.command(server))) == own + ssh.arguments(server)


@posix_only
def test_a_command_with_an_open_quote_is_refused(monkeypatch):
    monkeypatch.setenv("TARGET_ADMIN_SSH", "ssh 'x")
    with pytest.raises(AdminError, match="TARGET_ADMIN_SSH is no command"):
        ssh.command(Server("prod"))


@pytest.mark.parametrize(
    ("config", "limit"),
    [
        ("", ["-oConnectTimeout=15"]),
        ("ConnectTimeout 40", []),
        ("ProxyJump jump.invalid", []),
        ("ProxyCommand false", []),
    ],
)
def test_no_time_limit_runs_while_the_user_logs_in_to_a_jump_host(
    write, monkeypatch, config, limit
):
    real_ssh = need(shutil.which("ssh"), "ssh")
    monkeypatch.setenv("TARGET_ADMIN_SSH", command_line(real_ssh, "-F", str(write("c", config))))
    assert ssh._time_limit(Server("prod.invalid")) == limit  # ssh only prints its config


def test_a_command_prints_what_to_do_and_the_last_words_of_ssh(remote, admin):
    remote.refuse(ConnectionFailure.NO_ROUTE)
    errors = admin("status", remote.url("/srv/Prod"), status=1).stderr
    assert "Cannot reach prod.invalid" in errors
    assert "No route to host" in errors


def test_a_new_program_is_tried_before_it_replaces_the_listed_one(site, remote, admin):
    admin("connect", remote.url(site.folder), "--program", "target-admin")
    connections.disconnect_all()
    errors = admin("connect", remote.url(site.folder), "--program", "/gone", status=1).stderr
    assert "no program /gone" in errors
