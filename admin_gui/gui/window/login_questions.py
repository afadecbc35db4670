"""Puts ssh's questions to the user of a window."""

from __future__ import annotations

import contextlib
from collections import deque
from concurrent.futures import InvalidStateError
from functools import partial

from PySide6.QtWidgets import QApplication, QWidget

from admin_gui.gui.app.background import Background
from admin_gui.gui.dialogs.login_dialog import LoginDialog
from admin_gui.model.login_prompt import LoginPrompt
from admin_gui.service.askpass import login
from admin_gui.service.askpass.login import Answer


class LoginQuestions:
    """Shows one at a time, or what is being typed for one server might go to another."""

    def __init__(self, window: QWidget) -> None:
        self._window = window
        self._background = Background(window)
        #: The first is on screen.
        self._waiting: deque[tuple[LoginPrompt, Answer]] = deque()
        self._unanswered: set[Answer] = set()
        self._dialog: LoginDialog | None = None
        login.set_asker(self._ask)

    def close(self) -> None:
        """Cancels each login that asks, now or later."""
        self._background.close()
        for answer in list(self._unanswered):
            _give(answer, None)
        self._close_answered_dialog()

    def _ask(self, prompt: LoginPrompt, answer: Answer) -> None:
        """Runs on another thread."""
        self._unanswered.add(answer)
        answer.add_done_callback(self._forget)
        if self._background.closed.is_set():
            _give(answer, None)
        self._background.post(partial(self._take, prompt, answer))

    def _forget(self, answer: Answer) -> None:
        """Runs on any thread."""
        self._unanswered.discard(answer)
        self._background.post(self._close_answered_dialog)

    def _take(self, prompt: LoginPrompt, answer: Answer) -> None:
        self._waiting.append((prompt, answer))
        if len(self._waiting) > 1:
            return
        while self._waiting:
            self._show(*self._waiting[0])
            self._waiting.popleft()

    def _show(self, prompt: LoginPrompt, answer: Answer) -> None:
        if answer.done():
            return
        self._dialog = LoginDialog(QApplication.activeModalWidget() or self._window, prompt)
        _give(answer, self._dialog.answer())
        self._dialog = None

    def _close_answered_dialog(self) -> None:
        if self._dialog and self._waiting[0][1].done():
            self._dialog.reject()


def _give(answer: Answer, text: str | None) -> None:
    # ssh may have stopped waiting.
    with contextlib.suppress(InvalidStateError):
        answer.set_result(text)
