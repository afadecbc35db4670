"""Takes what cannot be delivered or read out of the way, into a file that can be fed in again."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from admin_gui.adapter.journal import reading, shared_counters
from admin_gui.adapter.journal.store import Journal, Member
from admin_gui.adapter.log import log_file
from admin_gui.environment.folder import state_folder
from admin_gui.model.naming import file_name
from admin_gui.model.status import FAILING, WorkerStatus
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import decode_line, encode_json


def place(folder: Path) -> Path:
    return state_folder(folder) / "set-aside"


def keep(folder: Path, name: str, lines: Iterable[bytes]) -> Path:
    path = place(folder) / f"{file_name(name)}-{datetime.now():%Y%m%d-%H%M%S-%f}.jsonl"
    try:
        path.parent.mkdir(exist_ok=True)
        with open(path, "xb") as file:
            file.writelines(line + b"\n" for line in lines)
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
    """`shown` is the position of the transaction that the operator was asked about."""
    if worker is None or worker.state not in FAILING or not worker.can_set_aside:
        raise AdminError(f"{name} is not stuck on a transaction.")
    if shown not in (None, worker.stuck_at):
        raise AdminError(
            f"{name} has moved on, and is now stuck on another transaction. Nothing was set aside."
        )
    return worker


def count_events(folder: Path, name: str, stuck_at: int) -> int:
    """How many events `transaction` would take from a target."""
    with Journal(folder) as journal:
        target = journal.member("target", name)
        if target is None:
            raise AdminError(f"{name} is not stuck on a transaction.")
        return sum(
            excerpt.head.op != "commit"
            for excerpt in reading.transaction(journal, target, stuck_at)
        )


def transaction(folder: Path, name: str, stuck_at: int, account: str) -> Path:
    """Move a target that is not running past the transaction that it has failed on, if it is still there."""
    with Journal(folder) as journal:
        target = journal.member("target", name)
        if (
            target is None
            or journal.position(target) != stuck_at
            or not journal.lag(target, stuck_at)[0]
        ):
            raise AdminError(f"{name} is not stuck on a transaction.")
        path = _move_past(journal, target)
    log_file.append(
        folder, log_file.lines("WARNING", name, f"{account} has set a transaction aside in {path}.")
    )
    return path


def _move_past(journal: Journal, target: Member) -> Path:
    start = end = journal.position(target)
    sources = {source.id: source for source in journal.members("source")}

    def lines() -> Iterator[bytes]:
        nonlocal end
        declared: dict[str | None, bytes] | None = None
        for excerpt in reading.transaction(journal, target, start):
            if declared is None:
                declared = {
                    decode_line(text).file: text
                    for text in journal.creates(sources[excerpt.source], start)
                }
            # The file's `create` comes along, or the values would lose their types when they are fed in again.
            if (create := declared.pop(excerpt.head.file, None)) and excerpt.head.op != "create":
                head = decode_line(create)
                head.tx = None
                yield encode_json(head)
            end = excerpt.number + (excerpt.head.op != "commit")
            yield excerpt.text

    path = keep(journal.folder, target.name, lines())
    with shared_counters.mapped(journal.gauge_path(target)) as slots:
        slots[shared_counters.POSITION] = end
    return path
