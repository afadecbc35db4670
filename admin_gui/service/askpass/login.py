"""Takes the questions of one ssh process, and has the window answer them."""

from __future__ import annotations

import contextlib
import logging
import os
import secrets
import shutil
import sysconfig
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Listener
from typing import Protocol

import msgspec

from admin_gui.model.login_prompt import LoginPrompt, kind_of
from admin_gui.service.askpass import program

#: The user's answer, or None for Cancel. It is cancelled once ssh no longer waits for it.
Answer = Future[str | None]
#: Begins to show a prompt, and returns at once. It is called on any thread.
Asker = Callable[[LoginPrompt, Answer], object]

#: How often an open question looks whether ssh still waits.
_POLL_SECONDS = 0.05

log = logging.getLogger(__name__)

_asker: Asker | None = None


class _ProgramConnection(Protocol):
    """A connection of `multiprocessing`, whose class differs between the systems."""

    def recv_bytes(self) -> bytes: ...
    def send_bytes(self, content: bytes, /) -> None: ...
    def poll(self) -> bool: ...


def set_asker(asker: Asker | None) -> None:
    """Says who answers ssh from now on. With None, ssh asks on the terminal."""
    global _asker
    _asker = asker


class Login:
    """Answers an ssh that is started with `variables`, until the `with` block ends.

    After a Cancel, `on_cancel` must end ssh. Otherwise that would try the empty password, and a
    server may lock an account for it.
    """

    def __init__(self, server_name: str, on_cancel: Callable[[], object]) -> None:
        self._server_name = server_name
        self._on_cancel = on_cancel
        self._asker = _asker
        self._has_ended = threading.Event()
        self._asked_texts: set[str] = set()
        #: What to add to ssh's environment variables.
        self.variables: dict[str, str] = {}
        self.is_asking = False

    def __enter__(self) -> Login:
        if self._asker is None:
            return self
        key = secrets.token_bytes(32)
        listener = Listener(authkey=key)
        self.variables = {
            "SSH_ASKPASS": _program_path(),
            "SSH_ASKPASS_REQUIRE": "force",
            program.ADDRESS_VARIABLE: str(listener.address),
            program.KEY_VARIABLE: key.hex(),
        }
        threading.Thread(target=self._listen, args=[listener], name="login", daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._has_ended.set()
        if not self.variables:
            return
        # Only a connection wakes a listener. One that has ended already refuses it.
        with contextlib.suppress(OSError):
            Client(self.variables[program.ADDRESS_VARIABLE]).close()

    def _listen(self, listener: Listener) -> None:
        with listener:
            while not self._has_ended.is_set():
                try:
                    with listener.accept() as connection:
                        self._answer(connection)
                except (OSError, EOFError, AuthenticationError) as error:
                    log.debug("A connection for ssh's questions has ended: %r", error)

    def _answer(self, connection: _ProgramConnection) -> None:
        question = msgspec.msgpack.decode(connection.recv_bytes(), type=program.SshQuestion)
        kind = kind_of(question.text, question.hint)
        is_repeated = question.text in self._asked_texts
        self._asked_texts.add(question.text)
        prompt = LoginPrompt(self._server_name, kind, question.text, is_repeated)

        answer = self._ask(prompt, connection)
        if answer.cancelled():
            return
        text = answer.result()
        if text is None:
            self._on_cancel()
        else:
            connection.send_bytes(text.encode())

    def _ask(self, prompt: LoginPrompt, connection: _ProgramConnection) -> Answer:
        """Returns the answer once it is given, or cancelled because ssh no longer waits."""
        assert self._asker
        answer = Answer()
        self.is_asking = True
        try:
            self._asker(prompt, answer)
            # The program sends nothing more, so what can be read is its end.
            while not (answer.done() or self._has_ended.is_set() or connection.poll()):
                wait([answer], _POLL_SECONDS)
        finally:
            answer.cancel()
            self.is_asking = False
        return answer


def _program_path() -> str:
    """Returns where pip has put the program, for this Python or for this user alone."""
    user_scheme = sysconfig.get_preferred_scheme("user")
    folders = [sysconfig.get_path("scripts"), sysconfig.get_path("scripts", user_scheme)]
    return shutil.which(program.NAME, path=os.pathsep.join(folders)) or program.NAME
