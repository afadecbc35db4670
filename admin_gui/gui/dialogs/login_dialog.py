"""The dialog in which the user answers one question of ssh's."""

from __future__ import annotations

from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from admin_gui.gui.dialogs import prompts
from admin_gui.gui.theme import style
from admin_gui.gui.widgets import labels, layouts, text
from admin_gui.model.login_prompt import LoginPrompt, PromptKind


class _Wording(NamedTuple):
    #: With `{}` for the server.
    title: str
    verb: str
    advice: str
    #: The label of the hidden text that the user types, if there is one.
    secret: str = ""


_WORDINGS = {
    PromptKind.HOST_KEY: _Wording(
        "A new host key for {}",
        "Trust This Key",
        "Trust it only if its fingerprint is the one that the server's administrator gives you. "
        "ssh then remembers it.",
    ),
    PromptKind.PASSPHRASE: _Wording(
        "Unlock your key for {}",
        "Unlock",
        "The passphrase stays on this computer, and is not stored.",
        "Passphrase",
    ),
    PromptKind.PASSWORD: _Wording(
        "Log in to {}", "Log In", "Your answer goes to the server, and is not stored.", "Password"
    ),
    PromptKind.CONFIRMATION: _Wording("Connect to {}", "Yes", "ssh asks:"),
    PromptKind.NOTICE: _Wording("Log in to {}", "", "ssh waits for you."),
}
_LONGEST_PROMPT = 1500
_WIDTH = 540


class LoginDialog(prompts.Dialog):
    """Shows ssh's own words, since only they name the key or the jump host that is meant."""

    def __init__(self, parent: QWidget, prompt: LoginPrompt) -> None:
        wording = _WORDINGS[prompt.kind]
        title = wording.title.format(prompt.server_name)
        super().__init__(parent, title, wording.verb, wording.advice)
        self.setMinimumWidth(_WIDTH)
        # On a line of its own, a fingerprint is not wrapped at one of its slashes.
        words = prompt.wording.replace(" SHA256:", "\nSHA256:")
        self.words = labels.label(text.shortened(words, _LONGEST_PROMPT), wrap=True)
        self.words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        box = layouts.bordered(layouts.row(self.words, margins=style.MEDIUM))
        self.body.insertWidget(0, box)
        self.body.setSpacing(style.MEDIUM)

        self._secret: QLineEdit | None = None
        if wording.secret:
            self._secret = self.add_line(wording.secret)
            self._secret.setEchoMode(QLineEdit.EchoMode.Password)
            self._secret.setFocus()
        elif wording.verb:
            self.default_to_cancel()
        else:
            self.buttons.buttons()[0].setText("Cancel")
        if wording.secret and prompt.is_repeated:
            self.error.setText("That was not accepted. Try again.")
            self.error.show()
        self.resize(_WIDTH, self.heightForWidth(_WIDTH))

    def answer(self) -> str | None:
        """Shows the dialog, and returns what ssh is to be told. None is Cancel."""
        is_accepted = self.ask()
        answer = "yes"
        if self._secret:
            answer = self._secret.text()
            self._secret.setText("")
        return answer if is_accepted else None
