"""Makes a command's calls on the service, and puts their questions to the user."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from admin_gui.cli import arguments, streams
from admin_gui.cli.differences import print_differences
from admin_gui.model.carrying import CarryProgress
from admin_gui.model.consent import LONGEST_REASON, Consent, ConsentNeeded, Question
from admin_gui.model.hosts import HostPath
from admin_gui.service import EnvironmentService, Host, Request

T = TypeVar("T")
OnProgress = Callable[[Any], object] | None


def call(
    folder: HostPath, work: Callable[[EnvironmentService], T], on_progress: OnProgress = None
) -> T:
    """Returns what `work` makes of an environment's service. It is repeated after each yes."""
    return call_host(lambda host: work(host.environment(folder)), on_progress)


def call_host(work: Callable[[Host], T], on_progress: OnProgress = None) -> T:
    """Returns what `work` makes of the host. A yes stands for a question's first answer."""
    consent = first_consent()

    def take_progress(progress: object) -> None:
        if isinstance(progress, CarryProgress):
            _print_carried(progress)
        elif on_progress:
            on_progress(progress)

    while True:
        try:
            return work(Host(Request(consent, on_progress=take_progress)))
        except ConsentNeeded as needed:
            answer = _answer_to(needed.question)
            index = list(needed.question.answers).index(answer)
            consent = consent.adding(needed.tokens[index])


def _print_carried(progress: CarryProgress) -> None:
    """Writes over one line of a terminal, and ends it with the last byte."""
    if streams.is_terminal(sys.stderr):
        is_last = progress.done == progress.total
        click.echo(f"\r{arguments.printable(progress.caption)}", nl=is_last, err=True)


def first_consent() -> Consent:
    """Returns what a call begins with: no answer yet, and the command's --reason."""
    reason = arguments.given_reason()
    if len(reason) > LONGEST_REASON:
        raise click.UsageError(f"--reason takes at most {LONGEST_REASON} characters.")
    # Bytes that are no text could not be stored.
    return Consent(reason=reason.encode(errors="replace").decode())


def _answer_to(question: Question) -> str:
    first_answer = question.answers[0]
    if question.is_window_only:
        return first_answer
    print_differences(question.differences, question.sides)
    if arguments.has_said_yes():
        return first_answer
    if not question.fallback:
        arguments.confirm(question.text)
        return first_answer
    if streams.is_terminal(sys.stdin) and click.confirm(
        f"{question.text} {first_answer}?", err=True
    ):
        return first_answer
    return question.fallback
