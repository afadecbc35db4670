"""How an action asks first, whoever called it. Where nobody can answer, the question is raised as an error."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING

from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from admin_gui.model.differences import Difference


class Question(AdminError):
    """Nothing has been done yet. `verb` names the step, and `sides` the two columns of the differences.

    A yes holds only while the `basis` stays the same: what the answer depends on, or else the question's text.
    """

    def __init__(
        self,
        text: str,
        verb: str,
        differences: Sequence[Difference] = (),
        sides: tuple[str, str] = ("Now", "Afterwards"),
        *,
        basis: object = None,
        while_waiting: Callable[
            [], contextlib.AbstractContextManager[None]
        ] = contextlib.nullcontext,
    ) -> None:
        super().__init__(text)
        self.verb = verb
        self.differences = differences
        self.sides = sides
        self._basis = text if basis is None else basis
        #: Whoever waits for a person does so within this, so that the action holds no lock meanwhile.
        self.while_waiting = while_waiting

    def is_same_as(self, other: Question) -> bool:
        return self.verb == other.verb and self._basis == other._basis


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


def given_to(agreed: Sequence[Question]) -> contextlib.AbstractContextManager[None]:
    """Within the block, these questions count as answered with yes. Any other is raised."""

    def answer(question: Question) -> None:
        if not any(question.is_same_as(each) for each in agreed):
            raise question

    return answered_by(answer)
