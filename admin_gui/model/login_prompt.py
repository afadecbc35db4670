"""What ssh asks the user while it logs in to a server."""

from __future__ import annotations

import re
from enum import Enum

import msgspec


class PromptKind(Enum):
    """What ssh wants."""

    #: Whether to trust a server that it has not seen before.
    HOST_KEY = "host key"
    #: What unlocks a key file on this machine.
    PASSPHRASE = "passphrase"
    #: A password, or whatever else a server asks for, such as a one-time code.
    PASSWORD = "password"
    #: Yes or no to anything else.
    CONFIRMATION = "confirmation"
    #: No answer. It tells the user to do something, such as to touch a security key.
    NOTICE = "notice"


#: The values of `SSH_ASKPASS_PROMPT`.
_HINTED_KINDS = {"confirm": PromptKind.CONFIRMATION, "none": PromptKind.NOTICE}
#: For the others ssh gives only its words. A server's own begin with "(user@host)", and so they
#: cannot pass for any of these.
_BEGINNINGS = {
    "The authenticity of host ": PromptKind.HOST_KEY,
    "Enter passphrase for ": PromptKind.PASSPHRASE,
    "Warning: the ": PromptKind.CONFIRMATION,
    "Accept updated hostkeys?": PromptKind.CONFIRMATION,
}
#: How ssh ends a question that it expects to be answered on a terminal.
_WORDS_TO_TYPE = re.compile(r" \(yes/no[^)]*\)(?=[?:]\s*$)")


class LoginPrompt(msgspec.Struct, frozen=True):
    """One question of ssh's."""

    server_name: str
    kind: PromptKind
    text: str
    #: The same was asked before in this login, so the answer was not accepted.
    is_repeated: bool = False

    @property
    def wording(self) -> str:
        """Its text, without the list of the words that a terminal would take."""
        return _WORDS_TO_TYPE.sub("", self.text).strip()


def kind_of(text: str, hint: str) -> PromptKind:
    """Tells what a prompt is for, by its text and by ssh's `SSH_ASKPASS_PROMPT`."""
    if hint in _HINTED_KINDS:
        return _HINTED_KINDS[hint]
    for beginning, kind in _BEGINNINGS.items():
        if text.startswith(beginning):
            return kind
    return PromptKind.PASSWORD
