"""ssh's questions reach the asker through the real askpass program."""

import logging
import os
import queue
import shutil
import subprocess

import pytest

from admin_gui.model.login_prompt import LoginPrompt, PromptKind, kind_of
from admin_gui.service.askpass import login as logins
from admin_gui.service.askpass import program
from admin_gui.service.askpass.login import Login
from tests.needs import need

PATIENCE = 120
PASSWORD_PROMPT = "etl@db1's password: "
HOST_KEY_PROMPT = (
    "The authenticity of host 'db1 (192.0.2.1)' can't be established.\n"
    "ED25519 key fingerprint is SHA256:abc.\n"
    "Are you sure you want to continue connecting (yes/no/[fingerprint])? "
)


@pytest.fixture
def asked():
    """Each prompt with its answer to come."""
    prompts = queue.Queue()
    logins.set_asker(lambda prompt, answer: prompts.put((prompt, answer)))
    yield prompts
    logins.set_asker(None)


def start_askpass(login, text, **variables):
    return subprocess.Popen(
        [login.variables["SSH_ASKPASS"], text],
        env=os.environ | login.variables | variables,
        stdout=subprocess.PIPE,
    )


def test_with_no_asker_ssh_is_left_to_its_terminal():
    with Login("db1", lambda: None) as login:
        assert login.variables == {}


def test_the_answer_is_printed_as_typed_and_is_not_logged(asked, caplog):
    caplog.set_level(logging.DEBUG)
    with Login("db1", lambda: None) as login, start_askpass(login, PASSWORD_PROMPT) as askpass:
        prompt, answer = asked.get(timeout=PATIENCE)
        assert login.is_asking
        answer.set_result(' pä"ß $(w) 秘 ')
        assert askpass.stdout.read().decode() == ' pä"ß $(w) 秘 \n'
    assert prompt == LoginPrompt("db1", PromptKind.PASSWORD, PASSWORD_PROMPT)
    assert askpass.returncode == 0
    assert "秘" not in caplog.text


def test_a_question_that_comes_again_is_marked(asked):
    repeats = []
    with Login("db1", lambda: None) as login:
        for _ in range(2):
            with start_askpass(login, PASSWORD_PROMPT) as askpass:
                prompt, answer = asked.get(timeout=PATIENCE)
                answer.set_result("wrong")
                askpass.stdout.read()
            repeats.append(prompt.is_repeated)
    assert repeats == [False, True]


def test_cancel_ends_ssh_before_that_learns_of_it(asked):
    exit_codes = []
    login = Login("db1", on_cancel=lambda: exit_codes.append(askpass.poll()))
    with login, start_askpass(login, PASSWORD_PROMPT) as askpass:
        asked.get(timeout=PATIENCE)[1].set_result(None)
        assert askpass.stdout.read() == b""
    assert exit_codes == [None]
    assert askpass.returncode == 1


def test_the_question_is_withdrawn_when_the_login_ends(asked):
    cancels = []
    with Login("db1", lambda: cancels.append(True)) as login:
        askpass = start_askpass(login, PASSWORD_PROMPT)
        _, answer = asked.get(timeout=PATIENCE)
    assert askpass.communicate()[0] == b""
    assert answer.cancelled()
    assert not cancels


def test_a_notice_is_withdrawn_when_ssh_ends_the_program(asked):
    withdrawn = queue.Queue()
    with Login("db1", lambda: None) as login:
        with start_askpass(login, "Confirm user presence", SSH_ASKPASS_PROMPT="none") as askpass:
            prompt, answer = asked.get(timeout=PATIENCE)
            answer.add_done_callback(withdrawn.put)
            askpass.terminate()
        assert withdrawn.get(timeout=PATIENCE).cancelled()
    assert prompt.kind is PromptKind.NOTICE


def test_a_program_without_the_key_cannot_ask(asked):
    with Login("db1", lambda: None) as login:
        askpass = start_askpass(login, PASSWORD_PROMPT, **{program.KEY_VARIABLE: "00"})
        assert askpass.communicate()[0] == b""
    assert askpass.returncode == 1
    assert asked.empty()


def test_openssh_unlocks_a_key_with_the_answer(asked, tmp_path):
    keygen = shutil.which("ssh-keygen")
    need(keygen, "OpenSSH's client")
    key = tmp_path / "key"
    subprocess.run([keygen, "-q", "-t", "ed25519", "-N", "sésame", "-f", key], check=True)
    with Login("db1", lambda: None) as login:
        reader = subprocess.Popen(
            [keygen, "-y", "-f", key], env=os.environ | login.variables, stdout=subprocess.PIPE
        )
        asked.get(timeout=PATIENCE)[1].set_result("sésame")
        public_key = reader.communicate()[0]
    assert public_key.split()[1] == key.with_suffix(".pub").read_bytes().split()[1]


@pytest.mark.parametrize(
    ("text", "hint", "kind"),
    [
        (HOST_KEY_PROMPT, "", PromptKind.HOST_KEY),
        ("Enter passphrase for key '/home/a/.ssh/id': ", "", PromptKind.PASSPHRASE),
        ("(etl@db1) Enter passphrase for key 'id': ", "", PromptKind.PASSWORD),
        ("(etl@db1) Verification code: ", "", PromptKind.PASSWORD),
        ("Allow use of key id?", "confirm", PromptKind.CONFIRMATION),
    ],
)
def test_a_prompt_is_told_by_its_words_and_its_hint(text, hint, kind):
    assert kind_of(text, hint) is kind


def test_the_wording_leaves_out_what_to_type_on_a_terminal():
    prompt = LoginPrompt("db1", PromptKind.HOST_KEY, HOST_KEY_PROMPT)
    assert prompt.wording.endswith("continue connecting?")
