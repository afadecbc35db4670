"""Shows an action's question."""

from __future__ import annotations

from PySide6.QtWidgets import QLineEdit, QWidget

from admin_gui.gui.dialogs import prompts
from admin_gui.gui.widgets import labels
from admin_gui.model.consent import LONGEST_REASON, Consent, ConsentNeeded, Question
from admin_gui.model.errors import Cancelled


def with_answer(parent: QWidget, needed: ConsentNeeded, consent: Consent) -> Consent:
    """Asks the user, and returns the consent with that answer too. Raises `Cancelled`."""
    question = needed.question
    # The line goes with its dialog, so what is typed is noted meanwhile.
    typed = [consent.reason]
    line = None
    if question.asks_for_reason:
        line = reason_line(consent.reason)
        line.textChanged.connect(typed.append)
    if question.differences:
        answer = _ask_with_differences(parent, question, line)
    else:
        title = question.title or question.answers[0]
        answer = prompts.choose(
            parent,
            title,
            question.text,
            question.answers,
            risky=question.is_risky,
            refusal=question.refusal,
            line=line,
        )
    if answer is None:
        raise Cancelled
    token = needed.tokens[list(question.answers).index(answer)]
    return consent.adding(token).with_reason(typed[-1])


def reason_line(initial: str = "") -> QLineEdit:
    """Makes the line in which a protected environment asks why."""
    line = labels.named(QLineEdit(initial), "Reason", maxLength=LONGEST_REASON)
    line.setPlaceholderText("Reason, for the history (optional)")
    return line


def _ask_with_differences(
    parent: QWidget, question: Question, line: QLineEdit | None
) -> str | None:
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
    if line:
        dialog.body.addWidget(line)
        line.setFocus()
    return answer if dialog.ask() else None
