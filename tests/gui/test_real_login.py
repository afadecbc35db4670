"""An operator logs in to OpenSSH's server through the window's dialogs."""

import pytest

from admin_gui.model.connection import ConnectionFailure, Unreachable
from admin_gui.service import Host

pytestmark = pytest.mark.usefixtures("opened")


@pytest.fixture
def production(sshd):
    sshd.admin("init", "Production")
    return sshd.path("Production")


def adding(operator, folder):
    return operator.filling("Add", Host=str(folder), Program=folder.server.program)


def is_up_to_date(operator, folder):
    workspace = operator.window.workspace
    return folder in workspace.environments and not workspace.outage(folder)


def test_a_new_host_key_and_a_passphrase_are_asked_for(operator, sshd, production):
    sshd.known_hosts.write_text("")
    sshd.new_client_key("open sesame")

    def trust(dialog):
        assert "SHA256:" in dialog.words.text()
        operator.press("Trust This Key", dialog)

    unlock = operator.filling("Unlock", Passphrase="open sesame")
    operator.choose("On a Server", adding(operator, production), trust, unlock)
    operator.until(lambda: is_up_to_date(operator, production))
    assert "ssh-ed25519" in sshd.known_hosts.read_text()
    assert sshd.logins == 1


def test_after_a_cancel_nothing_logs_in_until_reconnect(operator, sshd, production):
    sshd.ask_for_password("s3cret")
    wrong = operator.filling("Log In", Password="secret")
    right = operator.filling("Log In", Password="s3cret")
    operator.choose("On a Server", adding(operator, production), wrong, right)
    operator.until(lambda: is_up_to_date(operator, production))

    operator.expect("Cancel")
    sshd.cut()
    operator.until(operator.has_answered_all)
    with pytest.raises(Unreachable) as raised:
        Host().at(production).environments.listed()
    assert raised.value.reason is ConnectionFailure.LOGIN_CANCELLED
    assert sshd.logins == 2
    assert sshd.log.count("Failed password") == 1

    operator.choose("Reconnect", right)
    operator.until(lambda: is_up_to_date(operator, production))


@pytest.mark.parametrize("within", ["", "Production"])
def test_a_folder_that_the_account_cannot_read_is_told_from_none(operator, sshd, within):
    closed = sshd.home / "closed"
    closed.mkdir(0o700)

    def answer(dialog):
        operator.type("Host", sshd.url(closed / within), dialog)
        operator.type("Program", sshd.program, dialog)
        operator.press("Add", dialog)
        assert "Permission denied. Give the account the right" in dialog.error.text()
        operator.press("Cancel", dialog)

    operator.choose("On a Server", answer)
