"""Verify Data and Repair: prove that a mirror equals the kept records, and mend what differs."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import msgspec

from admin_gui.actions.records.upgrading import upgrade_journal
from admin_gui.adapter.journal import membership
from admin_gui.adapter.loads import orders
from admin_gui.adapter.log import log_file
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import read_status
from admin_gui.adapter.supervisor import control_client, single_order
from admin_gui.adapter.supervisor.control_requests import CancelVerifyRequest, VerifyRequest
from admin_gui.adapter.verification import runner
from admin_gui.adapter.verification.compared_settings import refuse_outdated_worker, settings_digest
from admin_gui.adapter.verification.obstacles import obstacle
from admin_gui.adapter.verification.progress_note import ProgressNote
from admin_gui.adapter.verification.results import TargetResults
from admin_gui.environment import registry
from admin_gui.model.consent import NO_CONSENT, Consent, Question
from admin_gui.model.entries import Entry
from admin_gui.model.errors import raise_if_cancelled
from admin_gui.model.log import LogLevel
from admin_gui.model.moments import moment_text
from admin_gui.model.verification import (
    KEYLESS_ADVICE,
    FileComparison,
    Verification,
    VerifyProgress,
    damage_text,
)
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import decode_line
from admin_gui.sdk.load import LoadKind
from admin_gui.sdk.origins import names_file
from admin_gui.sdk.plurals import counted

OnProgress = Callable[[VerifyProgress], object]

_POLL_SECONDS = 0.2


def verify(
    loaded: LoadedEnvironment,
    name: str,
    files: Sequence[str] = (),
    on_progress: OnProgress = lambda progress: None,
    cancel: threading.Event | None = None,
) -> Verification:
    """Compares these files of a target, or all, with the kept records at its position."""
    cancel = cancel or threading.Event()
    entry = _verifiable(loaded, name)
    if read_status(loaded.folder).is_running:
        # An adapter that ends by itself meanwhile leaves it to this process.
        with contextlib.suppress(control_client.NotRunning):
            return _verify_in_adapter(loaded.folder, entry, files, on_progress, cancel)
    return runner.verify(loaded, entry, files, cancel, on_progress)


def repair(
    loaded: LoadedEnvironment,
    name: str,
    files: Sequence[str] = (),
    on_progress: OnProgress = lambda progress: None,
    cancel: threading.Event | None = None,
    *,
    consent: Consent = NO_CONSENT,
) -> Verification:
    """Asks first, writes the records that the last Verify found damaged, and verifies again."""
    cancel = cancel or threading.Event()
    entry = _verifiable(loaded, name)
    upgrade_journal(loaded)
    with runner.started_target(loaded.folder, entry) as (journal, member):
        results = TargetResults(journal, member)
        settings = settings_digest(loaded, entry, journal, member)
        damaged = _damaged_files(entry, results, files, settings)
        refuse_outdated_worker(loaded, entry, journal, member)
        basis = ["repair", loaded.folder, entry.name, [(each.file, each.time) for each in damaged]]
        consent.require(_repair_question(loaded, entry, damaged), basis)
        on_progress(VerifyProgress(is_repairing=True))
        number = orders.rewrite_keys(journal, member, LoadKind.REPAIR, _keys(results, damaged))
    text = f"{log_file.account()} has asked for a repair: {damage_text(damaged)}."
    log_file.add_message(loaded.folder, LogLevel.WARNING, entry.name, text)
    single_order.carry_out(loaded, entry, number, cancel)
    return verify(loaded, name, files, on_progress, cancel)


def latest(loaded: LoadedEnvironment, name: str) -> Verification | None:
    """Returns each file's last comparison, or None if the target has none.

    That a file was equal with another destination or selection says nothing now, and is left out.
    """
    entry = loaded.environment.source_or_target(name)
    with membership.existing(loaded.folder) as journal:
        member = journal.member_for(entry) if journal else None
        if journal is None or member is None:
            return None
        results = TargetResults(journal, member)
        result = results.latest()
        if result is None:
            return None
        settings = settings_digest(loaded, entry, journal, member)
    compared_settings = results.stored().compared_settings
    files = [
        file
        for file in result.files
        if file.damaged or compared_settings.get(file.file) == settings
    ]
    if result.files and not files:
        return None
    result.is_of_all_files = result.is_of_all_files and len(files) == len(result.files)
    result.files = files
    result.target = entry.name  # it may have been renamed
    return result


def _verifiable(loaded: LoadedEnvironment, name: str) -> Entry:
    registry.refuse_copy(loaded.environment)
    entry = loaded.environment.source_or_target(name)
    reason = obstacle(loaded, entry)
    if reason:
        raise AdminError(f"{entry.name} cannot be verified. {reason}")
    return entry


def _verify_in_adapter(
    folder: Path,
    entry: Entry,
    files: Sequence[str],
    on_progress: OnProgress,
    cancel: threading.Event,
) -> Verification:
    """Has the running adapter verify a target, and passes on progress and cancelling.

    The adapter may have a variable or a right that the target needs, and this process lacks.
    """
    with runner.started_target(folder, entry) as (journal, member):
        note = ProgressNote(TargetResults(journal, member).path("progress"))
    request = VerifyRequest(entry.name, list(files), os.urandom(8).hex())
    with ThreadPoolExecutor(1) as asking:
        answer = asking.submit(control_client.ask, folder, request)
        try:
            while not wait([answer], _POLL_SECONDS).done:
                raise_if_cancelled(cancel)
                on_progress(note.read() or VerifyProgress())
        finally:
            # Repeated, since the adapter may not have begun when it is first told.
            while not answer.done():
                with contextlib.suppress(AdminError):
                    control_client.ask(folder, CancelVerifyRequest(request.run_id))
                wait([answer], _POLL_SECONDS)
    return msgspec.json.decode(str(answer.result()), type=Verification)


def _damaged_files(
    entry: Entry, results: TargetResults, files: Sequence[str], settings: str
) -> list[FileComparison]:
    last = results.latest()
    damaged = [file for file in last.files if file.damaged] if last else []
    if files:
        damaged = [
            file for file in damaged if any(names_file(each, file.file, None) for each in files)
        ]
    if not damaged:
        raise AdminError(f"No difference of {entry.name} is known. Verify it first.")
    compared_settings = results.stored().compared_settings
    if any(compared_settings.get(file.file) != settings for file in damaged):
        raise AdminError(
            f"The destination of {entry.name}, or what it is given, has changed since it was "
            "verified. Verify it again."
        )
    if all(file.keyless == file.damaged for file in damaged):
        raise AdminError(f"{entry.name} has {damage_text(damaged)}. {KEYLESS_ADVICE}")
    return damaged


def _repair_question(
    loaded: LoadedEnvironment, entry: Entry, damaged: list[FileComparison]
) -> Question:
    written = sum(file.missing + file.different for file in damaged)
    deleted = sum(file.extra - file.keyless for file in damaged)
    steps = []
    if written:
        steps.append(f"writes {counted(written, 'record')} from the kept ones")
    if deleted:
        steps.append(f"deletes {counted(deleted, 'record')} that the source does not have")
    when = moment_text(min(file.time for file in damaged))
    text = (
        f"On {when}, {entry.name} had {damage_text(damaged)}. "
        f"Repair {' and '.join(steps)}, and touches no others."
    )
    if any(file.keyless for file in damaged):
        text += f" {KEYLESS_ADVICE}"
    if loaded.view.is_protected:
        text = f"{loaded.name} is protected.\n\n{text}"
    return Question(text, ["Repair"])


def _keys(results: TargetResults, damaged: list[FileComparison]) -> Iterator[orders.OrderItem]:
    for file in damaged:
        try:
            with shared_files.open_to_read(results.keys_path(file.file)) as lines:
                for line in lines:
                    yield orders.OrderItem(decode_line(line))
        except (FileNotFoundError, msgspec.DecodeError):
            raise AdminError(
                f"The list of the damaged records of {file.file} is lost. Verify it again."
            ) from None
