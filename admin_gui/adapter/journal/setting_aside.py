"""Takes what cannot be delivered or read out of the way, into a file that can be fed in again."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from admin_gui.adapter.journal import reading, shared_counters
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.log import log_file
from admin_gui.environment.folder import state_folder
from admin_gui.model.entries import Kind
from admin_gui.model.naming import file_name
from admin_gui.model.status import FAILING, WorkerStatus
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import Line, decode_line, encode_json, origin_of
from admin_gui.sdk.origins import may_be_same


def place(folder: Path) -> Path:
    """Returns the folder of all that has been set aside in an environment."""
    return state_folder(folder) / "set-aside"


def keep(folder: Path, name: str, texts: Iterable[bytes]) -> Path:
    """Writes the lines of a source or target to a new file, and returns that."""
    path = place(folder) / f"{file_name(name)}-{datetime.now():%Y%m%d-%H%M%S-%f}.jsonl"
    try:
        path.parent.mkdir(exist_ok=True)
        with open(path, "xb") as file:
            file.writelines(text + b"\n" for text in texts)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        with contextlib.suppress(OSError):
            path.unlink()
        raise AdminError(f"Cannot write {path}: {error.strerror}.") from None
    return path


def refuse_unless_stuck(
    name: str, worker: WorkerStatus | None, shown: int | None = None
) -> WorkerStatus:
    """Returns the worker if it has something to set aside, and raises `AdminError` if not.

    `shown` is the position of the transaction that the operator was asked about.
    """
    if worker is None or worker.state not in FAILING:
        raise _not_stuck(name)
    if worker.needs_setting:
        raise AdminError(
            f"{name} waits for a setting, so setting aside would only lose events. {worker.error}"
        )
    if not worker.can_set_aside:
        raise _not_stuck(name)
    if shown not in (None, worker.stuck_at):
        raise AdminError(
            f"{name} has moved on, and is now stuck on another transaction. Nothing was set aside."
        )
    return worker


def count_events(folder: Path, name: str, stuck_at: int) -> int:
    """Counts the events that `transaction` would take from a target."""
    with Journal(folder) as journal:
        target = journal.member(Kind.TARGET, name)
        if target is None:
            raise _not_stuck(name)
        excerpts = reading.transaction(journal, target, stuck_at)
        return sum(not excerpt.is_commit for excerpt in excerpts)


def transaction(folder: Path, name: str, stuck_at: int, account: str) -> Path:
    """Moves a target that is not running past the transaction that it has failed on.

    Returns the file in which that is kept.
    """
    with Journal(folder) as journal:
        target = journal.member(Kind.TARGET, name)
        if target is None or journal.position(target) != stuck_at:
            raise _not_stuck(name)
        if not journal.lag(target, stuck_at).events:
            raise _not_stuck(name)
        end = max(excerpt.end for excerpt in reading.transaction(journal, target, stuck_at))
        path = keep(folder, target.name, _with_creates(journal, target, stuck_at))
        shared_counters.write(journal.counters_path(target), Slot.POSITION, end)
    text = f"{account} has set a transaction aside in {path}."
    log_file.append(folder, log_file.lines("WARNING", name, text))
    return path


def _not_stuck(name: str) -> AdminError:
    return AdminError(f"{name} is not stuck on a transaction.")


def _with_creates(journal: Journal, target: Member, position: int) -> Iterator[bytes]:
    """Yields a transaction with its files' `create`s, by which its values keep their types."""
    first = next(reading.transaction(journal, target, position))
    creates: dict[str | None, list[Line]] = {}
    for text in journal.creates(journal.source_with_id(first.source), position):
        create = decode_line(text)
        create.tx = None
        creates.setdefault(create.file, []).append(create)
    for excerpt in reading.transaction(journal, target, position):
        of_file = creates.get(excerpt.line.file, [])
        origin = origin_of(excerpt.line)
        fitting = [create for create in of_file if may_be_same(origin_of(create), origin)]
        if fitting and excerpt.line.op != "create":
            yield encode_json(fitting[-1])
        creates[excerpt.line.file] = [create for create in of_file if create not in fitting]
        yield excerpt.text
