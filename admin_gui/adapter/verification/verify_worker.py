"""The child's side of Verify Data: starts a second instance of a target, and only reads it."""

from __future__ import annotations

import contextlib
import logging
import sqlite3
import time
from collections.abc import Iterator

from msgspec.structs import replace

from admin_gui.adapter.journal import shared_counters
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads.given_files import GivenFile, files_named, given_files
from admin_gui.adapter.records.snapshot import Snapshot
from admin_gui.adapter.records.store import RecordsGone
from admin_gui.adapter.records.unchanged_values import UnchangedValues
from admin_gui.adapter.verification import messages
from admin_gui.adapter.verification.damage_tally import DamageTally
from admin_gui.adapter.verification.expected_file import ExpectedFile
from admin_gui.adapter.verification.in_flight import ChangesInFlight
from admin_gui.adapter.verification.messages import VerifyJob, VerifyReport
from admin_gui.adapter.verification.mirror_reading import MirrorReader
from admin_gui.adapter.verification.scratch import scratch_database
from admin_gui.adapter.workers.admission import Admission
from admin_gui.adapter.workers.introduction import introduction_of
from admin_gui.adapter.workers.selection import Recipient
from admin_gui.model.records import BreakReason, Completeness
from admin_gui.model.verification import KEYLESS_ADVICE, VerifyProgress
from admin_gui.packages.loading import lifecycle
from admin_gui.packages.process import failures
from admin_gui.packages.process.channel import Channel
from admin_gui.packages.process.masking import masker
from admin_gui.process_tuning import tune_target_process
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.feeding import give
from admin_gui.sdk.target import AbstractTarget

PROTOCOL = messages.PROTOCOL
_REPORT_SECONDS = 0.05
_KEPT_RECORDS_STEP = "Reading the kept records"
_READING_STEP = "Reading the target back"


def work(job: VerifyJob, channel: Channel[None, VerifyReport]) -> None:
    """Compares each file, and reports on it."""

    def enter(step: str, hosted: lifecycle.HostedComponent) -> None:
        channel.send(messages.StepEntered(step, job.launch.time_limit, hosted.secrets))

    tune_target_process()
    logging.basicConfig(format="%(levelname)s %(message)s")
    hosted = lifecycle.make(job.launch, checking=True, on_step=enter)
    lifecycle.start(hosted)
    try:
        if hosted.has_failed:
            raise AdminError(hosted.startup.reason)
        with Journal(job.launch.folder) as journal:
            _TargetComparer(job, channel, hosted, journal).run()
    except BaseException as error:
        channel.send(messages.ComparingFailed(failures.reason(error, _READING_STEP)))
    lifecycle.close(hosted)


class _TargetComparer:
    def __init__(
        self,
        job: VerifyJob,
        channel: Channel[None, VerifyReport],
        hosted: lifecycle.HostedComponent,
        journal: Journal,
    ) -> None:
        self._job = job
        self._send = channel.send
        self._hosted = hosted
        self._journal = journal
        self._member = job.member
        own_limit = getattr(hosted.instance, "call_time_limit", AbstractTarget.call_time_limit)
        self._call_limit = job.call_limit or float(own_limit)
        self._reader = MirrorReader(hosted.instance, self._count_record, self._still_working)
        self._progress = VerifyProgress()
        self._records_done = 0
        self._next_report = 0.0

    def run(self) -> None:
        """Compares each file at the position that the target has when its turn comes."""
        self._enter(_KEPT_RECORDS_STEP, None)
        self._introduce()
        with self._snapshot() as snapshot:
            first_position = snapshot.position
            names = self._chosen(given_files(snapshot, self._new_admission()))
            for index, name in enumerate(names):
                self._enter(_KEPT_RECORDS_STEP, None)
                snapshot.move_to(max(snapshot.position, self._journal.position(self._member)))
                self._progress = VerifyProgress(name, index, len(names))
                self._compare(snapshot, name, f"{index}.keys")
            self._send(messages.AllCompared(first_position, self._gap(snapshot)))

    def _introduce(self) -> None:
        admission = self._new_admission()
        # The target is shown each record that it should hold, so no hidden field may slip through.
        admission.selection.refuse_unknown_fields()
        introduction = introduction_of(self._journal, self._member, admission, self._still_working)
        give(self._hosted.instance, **introduction._asdict())

    def _new_admission(self) -> Admission:
        job = self._job
        recipient = Recipient.of(job.launch)
        return Admission(
            self._journal, self._member, job.choices, only_looks=True, recipient=recipient
        )

    @contextlib.contextmanager
    def _snapshot(self) -> Iterator[Snapshot]:
        with contextlib.ExitStack() as held:
            while True:
                position = self._journal.position(self._member)
                try:
                    snapshot = Snapshot(self._journal.folder, position, self._member.source)
                    held.enter_context(snapshot)
                    break
                except RecordsGone:
                    # The target may have moved on just now, and the journal been trimmed.
                    if self._journal.position(self._member) == position:
                        raise
            yield snapshot

    def _chosen(self, files: dict[str, GivenFile]) -> list[str]:
        if not self._job.files:
            return list(files)
        origins_by_file = {
            name: [kept.origin for kept in file.kept_files] for name, file in files.items()
        }
        return files_named(self._job.files, origins_by_file)

    def _gap(self, snapshot: Snapshot) -> str:
        if self._job.files:
            return ""
        for source_id, reason in snapshot.gaps.items():
            source = self._journal.source_with_id(source_id)
            return f"whole files of {source.name} may not be kept, since {reason.value}"
        return ""

    def _compare(self, snapshot: Snapshot, name: str, keys_name: str) -> None:
        given = given_files(snapshot, self._new_admission()).get(name)
        if given is None:
            raise AdminError(f"The source of {name} has been removed meanwhile. Verify it again.")
        admission = self._new_admission()
        file = ExpectedFile(snapshot, given, admission, self._count_record, self._still_working)
        self._progress = replace(self._progress, record_count=file.count)
        self._records_done = 0
        self._enter(_READING_STEP, self._call_limit)
        self._still_working()
        is_shared = self._reader.is_shared(file.description)
        note = self._why_nothing_is_extra(file, is_shared)
        is_broken = file.completeness == Completeness.BROKEN
        with (
            contextlib.closing(file),
            scratch_database(self._job.work_folder / "scratch.db") as scratch,
            self._in_flight(file, scratch) as in_flight,
            open(self._job.work_folder / keys_name, "wb") as keys,
        ):
            mask = masker(self._hosted.secrets)
            tally = DamageTally(
                file,
                self._reader,
                in_flight,
                scratch,
                keys,
                mask,
                may_call_extra=not note,
                owns_kept_keys=not is_shared and "delete" not in self._job.choices.refused,
            )
            # Of a broken file nothing may be kept, not even a key to read it back by.
            if file.count or not is_broken:
                for discrepancy in self._reader.discrepancies(file, scratch):
                    tally.judge(discrepancy)
                    self._still_working()
        comparison = tally.comparison()
        comparison.note = note
        if comparison.keyless:
            comparison.note = KEYLESS_ADVICE
        comparison.is_broken = is_broken
        comparison.is_not_kept = file.break_reason == BreakReason.NOT_KEPT
        comparison.is_whole = file.completeness == Completeness.WHOLE
        comparison.time = time.time()
        has_doubtful_rows = is_shared or comparison.unknown > 0
        self._send(messages.FileCompared(comparison, keys_name, has_doubtful_rows))

    @contextlib.contextmanager
    def _in_flight(
        self, file: ExpectedFile, scratch: sqlite3.Connection
    ) -> Iterator[ChangesInFlight]:
        journal = self._journal
        with (
            shared_counters.mapped(journal.counters_path(self._member), sync=False) as counters,
            contextlib.closing(UnchangedValues(journal.folder)) as unchanged_values,
        ):
            yield ChangesInFlight(
                journal,
                self._member,
                counters,
                self._new_admission(),
                file,
                unchanged_values,
                scratch,
                self._still_working,
            )

    def _why_nothing_is_extra(self, file: ExpectedFile, is_shared: bool) -> str:
        if file.break_reason == BreakReason.NOT_KEPT:
            return f"Nothing was compared, since {file.break_reason}."
        if file.break_reason:
            return (
                f"It is broken, since {file.break_reason}. Only the kept records were "
                "compared. A refresh makes it whole, or a new initial state that you confirm."
            )
        if file.completeness != Completeness.WHOLE:
            return "It has had no initial state, so no record counts as extra."
        if is_shared:
            return "Others write there too, so no record counts as extra."
        if not self._job.choices.takes_all_removals:
            return "The target is not given all deletes and commands, so no record counts as extra."
        return ""

    def _enter(self, step: str, time_limit: float | None) -> None:
        self._send(messages.StepEntered(step, time_limit, self._hosted.secrets))

    def _count_record(self) -> None:
        self._records_done += 1
        self._still_working()

    def _still_working(self) -> None:
        now = time.monotonic()
        if now >= self._next_report:
            self._next_report = now + _REPORT_SECONDS
            done = min(self._records_done, self._progress.record_count)
            self._send(messages.Progressed(replace(self._progress, records_done=done)))
