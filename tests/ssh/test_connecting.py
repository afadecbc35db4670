"""Each way in which a real ssh can fail to reach an environment is told apart."""

import json
import shlex
import socket
import subprocess

import pytest
from msgspec.structs import replace

from admin_gui.model.connection import ConnectionFailure, Unreachable
from admin_gui.model.login_prompt import PromptKind
from admin_gui.service import Host
from admin_gui.service.askpass import login
from admin_gui.service.remote import connections
from tests.adapter.older import released_archive
from tests.ssh.sshd import ADDRESS


@pytest.fixture(autouse=True)
def user(monkeypatch):
    """`user.answers` are given to ssh's questions in turn, and then Cancel. It notes `prompts`."""

    class User:
        def __init__(self):
            self.answers = []
            self.prompts = []

        def __call__(self, prompt, answer):
            self.prompts.append(prompt)
            answer.set_result(self.answers.pop(0) if self.answers else None)

        @property
        def kinds(self):
            return [prompt.kind for prompt in self.prompts]

    user = User()
    monkeypatch.setattr(login, "_asker", user)
    return user


def failure(server):
    with pytest.raises(Unreachable) as raised:
        connections.reconnect(server)
    return raised.value


def with_program(sshd, script):
    """Returns the server, with a shell script as its program."""
    program = sshd.write("program", f"#!/bin/sh\n{script}\n")
    program.chmod(0o700)
    return replace(sshd.server, program=str(program))


def test_a_closed_port_is_no_route(sshd):
    with socket.socket() as closed:
        closed.bind((ADDRESS, 0))  # no other program can take it, and nothing listens
        error = failure(replace(sshd.server, port=closed.getsockname()[1]))
    assert error.reason == ConnectionFailure.NO_ROUTE
    assert "Connection refused" in error.details


def test_a_refused_login_is_not_tried_again_unasked(sshd):
    sshd.new_client_key(is_authorized=False)
    assert failure(sshd.server).reason == ConnectionFailure.LOGIN_REFUSED
    with pytest.raises(Unreachable):
        connections.connect(sshd.server)
    assert sshd.logins == 1


def test_a_new_host_key_is_shown_and_remembered_only_after_a_yes(sshd, user):
    sshd.known_hosts.write_text("")
    assert failure(sshd.server).reason == ConnectionFailure.LOGIN_CANCELLED
    assert sshd.known_hosts.read_text() == ""
    assert "Accepted" not in sshd.log

    user.answers = ["yes"]
    connections.reconnect(sshd.server)
    assert user.kinds == [PromptKind.HOST_KEY] * 2
    assert "SHA256:" in user.prompts[0].text
    assert f"[{ADDRESS}]:{sshd.port} ssh-ed25519" in sshd.known_hosts.read_text()


def test_a_script_never_accepts_a_new_host_key(sshd, laptop):
    sshd.known_hosts.write_text("")
    refusal = laptop("status", sshd.url("Production"), status=1).stderr
    assert "has not been accepted" in refusal
    assert sshd.known_hosts.read_text() == ""


def test_a_changed_host_key_stops_the_login_with_no_question(sshd, user):
    known = sshd.known_hosts.read_text()
    sshd.change_host_key()
    assert failure(sshd.server).reason == ConnectionFailure.HOST_KEY_CHANGED
    assert user.prompts == []
    assert sshd.known_hosts.read_text() == known
    assert "Accepted" not in sshd.log


def test_a_passphrase_is_asked_for_again_after_a_wrong_one(sshd, user):
    sshd.new_client_key("öffne $(dich)")
    user.answers = ["wrong", "öffne $(dich)"]
    connections.reconnect(sshd.server)
    assert user.kinds == [PromptKind.PASSPHRASE] * 2


def test_a_password_is_asked_for_and_a_cancel_sends_none(sshd, user):
    sshd.ask_for_password("s3cret word")
    assert failure(sshd.server).reason == ConnectionFailure.LOGIN_CANCELLED
    sshd.cut()
    assert "Failed password" not in sshd.log

    user.answers = ["wrong"] * 3
    assert failure(sshd.server).reason == ConnectionFailure.LOGIN_REFUSED
    user.answers = ["s3cret word"]
    connections.reconnect(sshd.server)
    assert set(user.kinds) == {PromptKind.PASSWORD}


def test_a_missing_program_is_named_and_its_path_stays_text(sshd):
    error = failure(replace(sshd.server, program="a b;$(touch ran)'`touch ran`"))
    assert error.reason == ConnectionFailure.PROGRAM_MISSING
    assert "a b;$(touch ran)" in str(error)
    assert not (sshd.home / "ran").exists()


def test_a_program_in_the_home_with_an_odd_name_is_found(sshd):
    (sshd.home / "it's $here").symlink_to(sshd.program)
    assert not connections.reconnect(replace(sshd.server, program="~/it's $here")).closed.is_set()


def test_another_version_does_not_fit(sshd):
    sshd.write("sitecustomize.py", "import admin_gui\nadmin_gui.__version__ = '99.0'\n")
    server = with_program(sshd, f'PYTHONPATH=$HOME exec {shlex.quote(sshd.program)} "$@"')
    error = failure(server)
    assert error.reason == ConnectionFailure.OTHER_VERSION
    assert "99.0" in error.details


def test_the_first_release_does_not_fit(sshd):
    archive = released_archive()
    subprocess.run(["tar", "-x", "-C", sshd.home], input=archive, check=True)
    server = with_program(sshd, f'PYTHONPATH=$HOME exec {shlex.quote(sshd.program)} "$@"')
    assert failure(server).reason == ConnectionFailure.OTHER_VERSION


def test_a_program_that_cannot_start_shows_its_last_words(sshd):
    error = failure(with_program(sshd, "echo No module named click >&2; exit 1"))
    assert error.reason == ConnectionFailure.PROGRAM_FAILED
    assert "No module named click" in error.details


def test_a_folder_that_the_account_cannot_read_is_not_called_missing(sshd, laptop):
    sshd.admin("init", "Production")
    (sshd.home / "Production").chmod(0)
    connect = ["connect", "--program", sshd.program]
    refusal = laptop(*connect, sshd.url("Production"), status=1).stderr
    assert "Permission denied" in refusal
    assert "Production" in refusal
    assert "context.xml" in laptop(*connect, sshd.url("."), status=1).stderr


def test_a_folder_that_is_closed_later_is_not_called_missing(sshd):
    sshd.admin("init", "Production")
    (sshd.home / "Production").chmod(0)
    [problem] = Host().environment(sshd.path("Production")).settings.problems()
    assert "Permission denied" in problem.message


def test_a_login_script_that_prints_does_no_harm(sshd, laptop):
    sshd.admin("init", "Production")
    noise = r"printf 'Welcome\n\033[1m\377\000 no end of line'; seq 5000; echo Warning >&2"
    sshd.write(".bashrc", f"{noise}\ntouch ~/has-printed\n")
    laptop("connect", sshd.url("Production"), "--program", sshd.program)
    shown = laptop("show", "Production", "--json")
    assert (sshd.home / "has-printed").exists()
    assert json.loads(shown.stdout)["name"] == "Production"
    assert shown.stderr == ""
