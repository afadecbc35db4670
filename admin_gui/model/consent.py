"""How an action asks first, whichever front end has called it.

The action raises its question, having changed nothing. The front end shows it, and repeats the call
with the token of the answer. The token binds what was shown, so a yes never covers what has changed
since. It holds only in the process that has asked.
"""

from __future__ import annotations

import hmac
import os
from collections.abc import Sequence

import msgspec

from admin_gui.model.differences import Difference
from admin_gui.model.references import masked_credentials
from admin_gui.sdk.errors import AdminError

#: The most characters in the reason that a user gives for the history.
LONGEST_REASON = 500

#: A basis may hold a secret that was typed into a file, and a token may go to another machine.
#: Without this key, nobody can test a guess against it.
_token_key = os.urandom(32)


class Question(msgspec.Struct, frozen=True):
    """What the user must agree to."""

    text: str
    #: The ways to go on, as a button would name them, such as Save.
    answers: Sequence[str]
    differences: Sequence[Difference] = ()
    #: The headings of the differences' two columns.
    sides: tuple[str, str] = ("Now", "Afterwards")
    #: Whether Enter cancels, so that a habit cannot agree.
    is_risky: bool = True
    #: Whether a command goes on without asking. The window always asks.
    is_window_only: bool = False
    #: The answer that a command takes if the user says no, or nobody can be asked. Else it stops.
    fallback: str = ""
    #: What it is about. One with a single answer needs none, since that answer says it.
    title: str = ""
    #: What the button says that gives no answer.
    refusal: str = "Cancel"
    #: Whether the window offers a line for the reason, which may stay empty.
    asks_for_reason: bool = False


class ConsentNeeded(AdminError):
    """Nothing has been done yet. `tokens` has one for each of the question's answers."""

    def __init__(self, question: Question, tokens: list[str]) -> None:
        super().__init__(question.text)
        self.question = question
        self.tokens = tokens


class Consent(msgspec.Struct, frozen=True):
    """The tokens of the answers that the user has given, and their reason for the history."""

    tokens: frozenset[str] = frozenset()
    reason: str = ""

    @property
    def reason_to_keep(self) -> str:
        """The reason on one line, with a mask for any password that was pasted into it."""
        one_line = " ".join(self.reason.split())
        return masked_credentials(one_line)[:LONGEST_REASON]

    def adding(self, token: str) -> Consent:
        """Returns this consent with one more answer."""
        return Consent(self.tokens | {token}, self.reason)

    def with_reason(self, reason: str) -> Consent:
        """Returns this consent with another reason."""
        return Consent(self.tokens, reason)

    def require(self, question: Question, basis: object) -> str:
        """Returns the user's answer, or raises `ConsentNeeded`.

        `basis` is plain data that names the action, its subject and all that the answer depends on.
        Counts that grow while the user reads do not belong in it.
        """
        tokens = [_token(answer, basis) for answer in question.answers]
        for answer, token in zip(question.answers, tokens, strict=True):
            if token in self.tokens:
                return answer
        raise ConsentNeeded(question, tokens)


NO_CONSENT = Consent()


def token_key() -> bytes:
    """Returns the key of this process's tokens, for a process that makes one of its calls."""
    return _token_key


def use_token_key(key: bytes) -> None:
    """Has this process make the same tokens as the one whose key that is."""
    global _token_key
    _token_key = key


def _token(answer: str, basis: object) -> str:
    plain = msgspec.to_builtins([answer, basis], enc_hook=str, order="deterministic")
    # repr escapes the half characters of a path that is not UTF-8.
    return hmac.new(_token_key, repr(plain).encode(), "sha256").hexdigest()
