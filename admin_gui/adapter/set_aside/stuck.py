"""Gets a source or target that is stuck going again: at the operator's word, or by its setting."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.set_aside import items, transactions, withholding
from admin_gui.adapter.workers.messages import FailureDetails
from admin_gui.environment.folder import set_aside_folder
from admin_gui.model.entries import Kind
from admin_gui.model.status import FAILING, WorkerStatus
from admin_gui.sdk.errors import AdminError


def refuse_unless_stuck(
    name: str, worker: WorkerStatus | None, shown: int | None = None
) -> WorkerStatus:
    """Returns the worker if it has something to set aside, and raises `AdminError` if not.

    `shown` is the position of the transaction that the operator was asked about.
    """
    if worker is None or worker.state not in FAILING:
        raise transactions.not_stuck(name)
    if worker.needs_setting:
        raise AdminError(
            f"{name} waits for a setting, so setting aside would only lose events. {worker.error}"
        )
    if not worker.can_set_aside:
        raise transactions.not_stuck(name)
    if shown not in (None, worker.stuck_at):
        raise AdminError(
            f"{name} has moved on, and is now stuck on another transaction. Nothing was set aside."
        )
    return worker


def member_of(journal: Journal, worker: WorkerStatus) -> Member:
    """Returns a worker's source or target."""
    member = journal.member(worker.kind, worker.name)
    if member is None:
        raise transactions.not_stuck(worker.name)
    return member


def set_aside(folder: Path, worker: WorkerStatus, account: str, taken: Sequence[str]) -> Path:
    """Sets aside what one that is not running is stuck on. A line takes these transactions along.

    Returns the file in which it is kept, or for a source the folder in which it is about to be.
    """
    with Journal(folder) as journal:
        member = member_of(journal, worker)
        if member.kind == Kind.SOURCE:
            withholding.choose(journal, member, worker, account, taken)
            return set_aside_folder(folder)
        return items.path_of(journal, transactions.take(journal, member, worker, account))


def before_start(folder: Path, member: Member) -> None:
    """Completes the move of a target that a crash has interrupted."""
    if member.kind == Kind.TARGET and set_aside_folder(folder).is_dir():
        with Journal(folder) as journal:
            transactions.finish_moves(journal, member)


def goes_on_by_itself(
    folder: Path, target: Member, worker: WorkerStatus, details: FailureDetails, limit: int
) -> bool:
    """Puts what a target has just failed on onto its list, if it may. Tells whether it has."""
    if not (limit and details.blames_record and worker.can_set_aside):
        return False
    with Journal(folder) as journal:
        if not transactions.has_room(journal, target, limit):
            return False
        transactions.take(journal, target, worker, transactions.ITSELF)
    worker.unstick()
    return True
