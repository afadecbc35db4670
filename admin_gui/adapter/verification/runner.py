"""Runs one Verify from its start to its stored result, in the supervisor or in an action."""

from __future__ import annotations

import contextlib
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import filelock

from admin_gui.adapter.journal import membership
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import load_state, needs
from admin_gui.adapter.loads.load_state import Task
from admin_gui.adapter.log import log_file
from admin_gui.adapter.set_aside import settling
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.supervisor.worker_config import launch_of
from admin_gui.adapter.verification import messages
from admin_gui.adapter.verification.compared_settings import refuse_outdated_worker, settings_digest
from admin_gui.adapter.verification.obstacles import obstacle
from admin_gui.adapter.verification.places import verification_folder
from admin_gui.adapter.verification.progress_note import ProgressNote
from admin_gui.adapter.verification.results import TargetResults
from admin_gui.adapter.workers.choices import choices_of
from admin_gui.model.entries import Entry
from admin_gui.model.errors import Cancelled
from admin_gui.model.loads import LoadNeed
from admin_gui.model.log import LogLevel
from admin_gui.model.standard_settings import CALL_LIMIT, setting
from admin_gui.model.verification import Verification, VerifyOutcome, VerifyProgress
from admin_gui.packages.process.child import Child
from admin_gui.packages.process.masking import masker
from admin_gui.sdk.errors import AdminError


class TargetBusy(AdminError):
    """A target cannot be verified just now, and can be later."""


def started_target(folder: Path, entry: Entry) -> AbstractContextManager[tuple[Journal, Member]]:
    """Gives the journal and a target's member in it. Refuses one that has never been started."""
    return membership.started(folder, entry, "it has had no records")


def verify(
    loaded: LoadedEnvironment,
    entry: Entry,
    files: Sequence[str],
    cancel: threading.Event,
    on_progress: Callable[[VerifyProgress], object] = lambda progress: None,
    *,
    is_daily: bool = False,
) -> Verification:
    """Compares these files of a target, or all, and stores the result or the failure."""
    with started_target(loaded.folder, entry) as (journal, member):
        run = _Run(loaded, entry, journal, member, on_progress)
        try:
            return run.result(files, cancel)
        except (Cancelled, TargetBusy):
            raise
        except (AdminError, OSError) as error:
            reason = str(error)
        if not files:
            run.results.note_error(reason, time.time(), is_daily=is_daily)
        text = f"Verify Data could not run: {reason}"
        log_file.add_message(loaded.folder, LogLevel.ERROR, entry.name, text)
        raise AdminError(f"{entry.name} cannot be verified. {reason}")


class _Run:
    def __init__(
        self,
        loaded: LoadedEnvironment,
        entry: Entry,
        journal: Journal,
        member: Member,
        on_progress: Callable[[VerifyProgress], object],
    ) -> None:
        self._loaded = loaded
        self._entry = entry
        self._journal = journal
        self._member = member
        self._on_progress = on_progress
        self.results = TargetResults(journal, member)
        self._note = ProgressNote(self.results.path("progress"))
        self._work_folder = self.results.path("work")
        self._compared: list[messages.FileCompared] = []

    def result(self, files: Sequence[str], cancel: threading.Event) -> Verification:
        """Returns what the comparison has found, once that is stored."""
        reason = obstacle(self._loaded, self._entry)
        if reason:
            raise AdminError(reason)
        refuse_outdated_worker(self._loaded, self._entry, self._journal, self._member)
        with self._sole_use():
            loads_before = self._finished_loads()
            needs_before = load_state.read(self._journal, self._member).needs
            self._report(VerifyProgress())
            ending = self._compare_in_child(files, cancel)
            if self._finished_loads() != loads_before:
                raise TargetBusy(f"{self._entry.name} was reloaded meanwhile. Verify it again.")
            result = Verification(
                self._entry.name,
                self._loaded.name,
                time.time(),
                [each.comparison for each in self._compared],
                is_of_all_files=not files,
                gap=ending.gap,
            )
            self._store(result, ending.position, needs_before)
        return result

    @contextlib.contextmanager
    def _sole_use(self) -> Iterator[None]:
        verification_folder(self._loaded.folder).mkdir(mode=0o700, exist_ok=True)
        lock = filelock.FileLock(self.results.path("running"), timeout=0)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise TargetBusy(f"{self._entry.name} is being verified already.") from None
        try:
            shutil.rmtree(self._work_folder, ignore_errors=True)  # of one that was killed
            self._work_folder.mkdir(mode=0o700)
            yield
        finally:
            shutil.rmtree(self._work_folder, ignore_errors=True)
            self._note.clear()
            lock.release()

    def _finished_loads(self) -> dict[str, float]:
        """Returns when each file was last loaded. Refuses while a load is still to be done."""
        state = load_state.read(self._journal, self._member)
        if any(order.task == Task.LOAD_FILES for order in state.orders):
            raise TargetBusy(
                f"{self._entry.name} has a load to finish. Let it run, and verify it then."
            )
        return state.loaded_files

    def _report(self, progress: VerifyProgress) -> None:
        self._note.write(progress)
        self._on_progress(progress)

    def _compare_in_child(
        self, files: Sequence[str], cancel: threading.Event
    ) -> messages.AllCompared:
        launch = launch_of(self._loaded, self._entry)
        job = messages.VerifyJob(
            launch,
            self._member,
            choices_of(self._entry, self._loaded.environment.context.own),
            list(files),
            float(setting(self._entry, CALL_LIMIT) or 0),
            self._work_folder,
        )
        step = messages.StepEntered("Loading", launch.time_limit, launch.secrets)
        ending: messages.AllCompared | messages.ComparingFailed | None = None
        with Child(messages.PROTOCOL, job, launch.time_limit, cancel=cancel) as child:
            for report in child:
                match report:
                    case messages.StepEntered():
                        step = report
                    case messages.Progressed():
                        self._report(report.progress)
                    case messages.FileCompared():
                        self._compared.append(report)
                    case _:
                        ending = report
                child.restart_clock(step.time_limit)
        if isinstance(ending, messages.AllCompared):
            return ending
        assert child.ending
        reason = ending.reason if ending else child.ending.reason(step.name)
        raise AdminError(masker(step.secrets)(reason))

    def _store(self, result: Verification, position: int, needs_before: list[LoadNeed]) -> None:
        keys = {each.comparison.file: self._work_folder / each.keys_name for each in self._compared}
        settings = settings_digest(self._loaded, self._entry, self._journal, self._member)
        self.results.note_result(result, settings, keys)
        is_equal = result.outcome == VerifyOutcome.EQUAL
        level = LogLevel.INFO if is_equal else LogLevel.WARNING
        text = f"Verify Data: {result.summary}"
        log_file.add_message(self._loaded.folder, level, self._entry.name, text)

        equal = [each for each in self._compared if each.comparison.outcome == VerifyOutcome.EQUAL]
        files = [each.comparison.file for each in equal]
        # A row that could not be judged may be one whose delete the target has missed.
        doubtful = [each.comparison.file for each in equal if each.has_doubtful_rows]
        needs.note_proved_equal(self._journal, self._member, files, doubtful, needs_before)
        is_all = result.is_of_all_files and is_equal and not doubtful
        settled = None if is_all else files
        settling.note_verified(self._journal, self._member, position, settled, doubtful)
