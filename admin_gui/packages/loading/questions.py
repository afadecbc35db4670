"""Asks a source or target, in a child process, for its choices or for the rules that are broken."""

from __future__ import annotations

import threading

from admin_gui.model.choices import MAX_CHOICES, OfferedValues
from admin_gui.packages.launch import Launch
from admin_gui.packages.loading.question_messages import (
    PROTOCOL,
    ChoicesQuestion,
    QuestionProgress,
    RulesQuestion,
)
from admin_gui.packages.process.child import Child
from admin_gui.packages.process.exit_reason import ExitKind
from admin_gui.packages.process.masking import masker
from admin_gui.sdk.errors import AdminError

_LONGEST_TEXT = 1_000


def broken_rules(launch: Launch, cancel: threading.Event | None = None) -> dict[str, str]:
    """Returns a message for each key that breaks a rule. Raises `AdminError` if the rules fail."""
    answer = _ask(RulesQuestion(launch), cancel)
    if answer.reason:
        raise AdminError(answer.reason)
    mask = masker(answer.secrets)
    return {key: mask(message)[:_LONGEST_TEXT] for key, message in answer.faults.items()}


def choices(launch: Launch, key: str, cancel: threading.Event | None = None) -> OfferedValues:
    """Returns the values that are offered for a parameter, or the libraries that this needs.

    Raises `AdminError` for any other failure.
    """
    answer = _ask(ChoicesQuestion(launch, key), cancel)
    if answer.libraries_to_install:
        return OfferedValues([], answer.reason, answer.libraries_to_install)
    if answer.reason:
        raise AdminError(answer.reason)
    mask = masker(answer.secrets)
    fetched = dict.fromkeys(answer.values[:MAX_CHOICES])
    shown = [value for value in fetched if len(value) <= _LONGEST_TEXT and mask(value) == value]
    remarks = []
    if len(answer.values) > MAX_CHOICES:
        remarks.append(f"Only the first {MAX_CHOICES:,} are listed.")
    if len(shown) < len(fetched):
        remarks.append("Those that hold a secret or are too long are left out.")
    return OfferedValues(shown, " ".join(remarks))


def _ask(
    question: RulesQuestion | ChoicesQuestion, cancel: threading.Event | None
) -> QuestionProgress:
    launch = question.launch
    latest = QuestionProgress("Loading", launch.secrets)
    with Child(PROTOCOL, question, launch.time_limit, cancel=cancel) as child:
        for progress in child:
            latest = progress
            child.restart_clock(launch.time_limit)
    assert child.ending
    if child.ending.how != ExitKind.FINISHED:
        latest.reason = child.ending.reason(latest.step)
    latest.reason = masker(latest.secrets)(latest.reason)
    return latest
