"""How an action asks first, whoever called it. Where nobody can answer, the question is raised as an error."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING

from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from admin_gui.actions.comparing import Difference


class Question(AdminError):
    """Nothing has been done yet. `verb` names the step, and `sides` the two columns of the differences."""

    def __init__(
        self,
        text: str,
        verb: str,
        differences: Sequence[Difference] = (),
        sides: tuple[str, str] = ("Now", "Afterwards"),
    ) -> None:
        super().__init__(text)
        self.verb, self.differences, self.sides = verb, differences, sides


_answering: ContextVar[Callable[[Question], object] | None] = ContextVar("answering", default=None)


def ask(question: Question) -> None:
    """Returns only if the user agrees."""
    answer = _answering.get()
    if answer is None:
        raise question
    answer(question)


@contextlib.contextmanager
def answered_by(answer: Callable[[Question], object]) -> Iterator[None]:
    """Within the block, `answer` gets each question. It declines by raising."""
    token = _answering.set(answer)
    try:
        yield
    finally:
        _answering.reset(token)


def given() -> contextlib.AbstractContextManager[None]:
    return answered_by(lambda question: None)
