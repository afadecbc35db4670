"""Notes each operation in the history, and has a protected environment ask for its reason."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from admin_gui.actions.protection import is_protected, protected_environment
from admin_gui.adapter.log import log_file
from admin_gui.environment.folder import Environment
from admin_gui.environment.operations import OperationLog
from admin_gui.model.consent import Consent, ConsentNeeded, Question
from admin_gui.model.log import ADAPTER, LogLevel
from admin_gui.model.operations import Operation, OperationKind
from admin_gui.sdk.errors import AdminError

_LONGEST_DETAIL = 500


@dataclass
class OperationOutcome:
    """Holds what is known of an operation only once it is done."""

    kind: OperationKind
    #: Each source or target gets a line of its own. None at all stands for the whole adapter.
    names: list[str]
    detail: str = ""
    #: False if there turned out to be nothing to do.
    has_happened: bool = True


@contextlib.contextmanager
def recorded(
    folder: Path, kind: OperationKind, name: str | None, consent: Consent, detail: str = ""
) -> Iterator[OperationOutcome]:
    """Notes the operation that the block carries out, unless that is refused or only asks.

    One that fails after the user has agreed to it may have had effects, and is noted too.
    """
    outcome = OperationOutcome(kind, [name] if name else [], detail)
    began = _now()
    try:
        with asking_for_reason(folder):
            yield outcome
    except ConsentNeeded:
        raise
    except AdminError:
        if consent.tokens:
            outcome.detail = "it did not finish"
            _add(folder, began, outcome, consent)
        raise
    if outcome.has_happened:
        _add(folder, began, outcome, consent)


def record(folder: Path, outcome: OperationOutcome, consent: Consent) -> None:
    """Notes an operation that has just been carried out."""
    _add(folder, _now(), outcome, consent)


@contextlib.contextmanager
def asking_for_reason(folder: Path) -> Iterator[None]:
    """Has the block's question ask for a reason too, if the environment is protected."""
    try:
        yield
    except ConsentNeeded as needed:
        if is_protected(folder):
            needed.question = replace(needed.question, asks_for_reason=True)
        raise


def ask_before_starting(folder: Path, name: str | None, consent: Consent) -> None:
    """Asks in a protected environment, where a start has no other question for its reason."""
    environment = protected_environment(folder)
    if environment is None:
        return
    text = f"{environment.name} is protected. This will start {name or 'its adapter'}."
    question = Question(text, ["Start"], is_risky=False, is_window_only=True)
    consent.require(question, ["start", folder, name])


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def _as_saved(folder: Path, names: list[str]) -> list[str]:
    """Returns names in the letter case that they have in context.xml."""
    try:
        environment = Environment.load(folder)
    except AdminError:
        return names  # a slip in context.xml must keep no adapter from stopping
    saved = []
    for name in names:
        entry = environment.find(name)
        saved.append(entry.name if entry else name)
    return saved


def _add(folder: Path, time: str, outcome: OperationOutcome, consent: Consent) -> None:
    account = log_file.account()
    detail = outcome.detail[:_LONGEST_DETAIL]
    for name in _as_saved(folder, outcome.names) or [""]:
        _write(folder, Operation(time, account, outcome.kind, name, detail, consent.reason_to_keep))


def _write(folder: Path, operation: Operation) -> None:
    """Adds an operation to the history.

    The operation is done, so a history that cannot be written only leaves a warning.
    """
    try:
        OperationLog(folder).add(operation)
    except (AdminError, OSError, UnicodeError) as error:
        warning = f"The history lacks this: {operation.summary}, by {operation.account}. {error}"
        with contextlib.suppress(AdminError):
            log_file.add_message(folder, LogLevel.WARNING, ADAPTER, warning)
