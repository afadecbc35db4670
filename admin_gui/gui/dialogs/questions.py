"""Shows an action's question."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from admin_gui.gui.dialogs import prompts
from admin_gui.model.consent import ConsentNeeded, Question
from admin_gui.model.errors import Cancelled


def token_of_answer(parent: QWidget, needed: ConsentNeeded) -> str:
    """Asks the user, and returns the token of the answer. Raises `Cancelled`."""
    question = needed.question
    if question.differences:
        answer = _ask_with_differences(parent, question)
    else:
        title = question.title or question.answers[0]
        answer = prompts.choose(
            parent,
            title,
            question.text,
            question.answers,
            risky=question.is_risky,
            refusal=question.refusal,
        )
    if answer is None:
        raise Cancelled
    return needed.tokens[list(question.answers).index(answer)]


def _ask_with_differences(parent: QWidget, question: Question) -> str | None:
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.widgets.difference_tree import DifferenceTree

    answer = question.answers[0]
    dialog = prompts.Dialog(parent, question.title or f"{answer}?", answer, question.text)
    tree = DifferenceTree()
    tree.show_differences(question.differences, question.sides)
    dialog.body.addWidget(tree)
    subjects = {each.subject for each in question.differences}
    rows = len(subjects) + sum(1 + len(each.parts) for each in question.differences)
    dialog.resize(760, min(640, 230 + 27 * rows))
    if question.is_risky:
        dialog.default_to_cancel()
    return answer if dialog.ask() else None
