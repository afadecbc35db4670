"""The window answers what ssh asks through the real askpass program."""

import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLineEdit

from admin_gui.gui.dialogs.login_dialog import LoginDialog
from admin_gui.service.askpass.login import Login
from tests.service.test_askpass import HOST_KEY_PROMPT, PASSWORD_PROMPT, start_askpass

pytestmark = pytest.mark.usefixtures("opened")


def printed_by(operator, askpass):
    operator.until(lambda: askpass.poll() is not None)
    return askpass.communicate()[0].decode()


def test_a_password_is_typed_unseen_and_a_wrong_one_is_said_to_be_so(operator):
    errors = []

    def log_in(dialog):
        assert dialog.windowTitle() == "Log in to db1"
        assert operator.field("Password", dialog).echoMode() == QLineEdit.EchoMode.Password
        errors.append(dialog.error.text())
        operator.filling("Log In", Password=" s3cret ")(dialog)

    operator.expect(log_in, log_in)
    with Login("db1", lambda: None) as login:
        for _ in range(2):
            assert printed_by(operator, start_askpass(login, PASSWORD_PROMPT)) == " s3cret \n"
    assert errors == ["", "That was not accepted. Try again."]


def test_a_host_key_is_trusted_by_its_button(operator):
    def trust(dialog):
        assert "SHA256:abc." in dialog.words.text().splitlines()
        operator.press("Trust This Key", dialog)

    operator.expect(trust)
    with Login("db1", lambda: None) as login:
        assert printed_by(operator, start_askpass(login, HOST_KEY_PROMPT)) == "yes\n"


def test_enter_does_not_trust_a_host_key(operator, qtbot):
    operator.expect(lambda dialog: qtbot.keyClick(dialog, Qt.Key.Key_Return))
    cancelled = threading.Event()
    with Login("db1", cancelled.set) as login:
        assert printed_by(operator, start_askpass(login, HOST_KEY_PROMPT)) == ""
    assert cancelled.is_set()


def test_a_second_server_waits_until_the_first_is_answered(operator):
    def log_in(dialog):
        operator.until(lambda: first.is_asking and second.is_asking)
        QApplication.processEvents()
        shown = [each for each in operator.window.findChildren(LoginDialog) if each.isVisible()]
        assert shown == [dialog]
        operator.filling("Log In", Password=dialog.windowTitle())(dialog)

    operator.expect(log_in, operator.filling("Log In", Password="later"))
    with Login("db1", lambda: None) as first, Login("db2", lambda: None) as second:
        programs = [start_askpass(login, PASSWORD_PROMPT) for login in (first, second)]
        answers = [printed_by(operator, each).strip() for each in programs]
    assert answers in (["Log in to db1", "later"], ["later", "Log in to db2"])


def test_the_dialog_goes_when_ssh_no_longer_waits(operator):
    operator.expect(lambda dialog: askpass.kill())
    cancelled = threading.Event()
    with Login("db1", cancelled.set) as login:
        askpass = start_askpass(login, PASSWORD_PROMPT)
        printed_by(operator, askpass)
        operator.until(lambda: QApplication.activeModalWidget() is None)
    assert not cancelled.is_set()


def test_a_closed_window_cancels_the_login(operator):
    cancelled = threading.Event()
    with Login("db1", cancelled.set) as login:
        operator.quit()
        assert printed_by(operator, start_askpass(login, PASSWORD_PROMPT)) == ""
    assert cancelled.is_set()
