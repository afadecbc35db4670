"""Puts what a worker prints, and how it has failed, into the log and its status."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Sequence

from msgspec.structs import replace

from admin_gui.adapter.journal import reading
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.log import log_file
from admin_gui.adapter.log.writer import LogWriter
from admin_gui.adapter.supervisor.failure_cause import failure_cause
from admin_gui.adapter.supervisor.worker_config import WorkerConfig
from admin_gui.adapter.workers.messages import Failed, SmallBatches
from admin_gui.model.entries import Kind
from admin_gui.model.run_state import Occasion
from admin_gui.model.startup import Startup
from admin_gui.model.status import WorkerStatus
from admin_gui.packages.process.masking import masker
from admin_gui.sdk.errors import AdminError

KEPT_WARNINGS = 5
#: The `stuck_at` of one that has not failed on a transaction.
NOT_STUCK = -1
_WARNING_LENGTH = 1000
#: Each round of the search for a transaction has batches so many times smaller.
_NARROWING = 8


class WorkerRecord:
    """Keeps the record of one source or target. All that it writes is masked."""

    def __init__(self, config: WorkerConfig, status: WorkerStatus, log: LogWriter) -> None:
        self._config = config
        self._status = status
        self._log = log
        self.mask = masker(config.launch.secrets if config.launch else [])
        #: What the next attempt needs to find the transaction that a batch has failed on.
        self.small_batches = SmallBatches()
        self._logged_outcome = ""

    def note_printed(self, line: str) -> None:
        """Logs a line of the worker's output, which may end in a record with its level."""
        printed, marker, record = line.partition(log_file.RECORD)
        if printed:
            self._log.say("INFO", self._status.name, self.mask(printed))
        if marker:
            level, _, text = record.partition(" ")
            self._log.say(level if level.isalpha() else "INFO", self._status.name, self.mask(text))

    def note_warning(self, text: str) -> None:
        """Keeps a lasting warning, with the latest few others."""
        warning = self.mask(text)[:_WARNING_LENGTH]
        if warning not in self._status.warnings:
            self._status.warnings = [*self._status.warnings, warning][-KEPT_WARNINGS:]

    def note_pause(self, holder: str) -> None:
        """Says why a source is paused."""
        cause = f"events that {holder} has not had" if holder else "events that no target reads"
        note = f"The journal is full of {cause}."
        if note != self._status.note:
            self._log.say("WARNING", self._status.name, f"Paused. {note}")
        self._status.note = note
        self._status.holder = holder

    def note_startup(self, startup: Startup) -> Startup:
        """Logs how it came up, unless a retry has ended as before. Returns that as it is shown."""
        licence = {
            key: text if key == "expiration_date" else self.mask(text)
            for key, text in startup.license.items()
        }
        reason = self.mask(startup.reason)
        traceback = self.mask(startup.traceback)
        masked = replace(startup, reason=reason, traceback=traceback, license=licence)
        shown = self._config.loaded.labelled(self._config.entry, masked)
        outcome = shown.state + shown.reason
        if outcome != self._logged_outcome:
            self._logged_outcome = outcome
            self._log.write(log_file.startup_text(shown, Occasion.START))
        return shown

    def note_failure(self, failure: Failed, *, was_up: bool) -> bool:
        """Puts a failure into the status. Returns whether it differs from the last one."""
        status = self._status
        error = self.mask(failure.startup.reason)
        is_new = error != status.error
        status.error = error
        status.error_time = time.time()
        status.cause = failure_cause(failure.details, was_up=was_up)
        status.failures += 1
        status.traceback = self.mask(failure.startup.traceback)
        status.event = self._shown(failure.details.event)
        status.needs_position = failure.details.needs_position
        status.needs_setting = failure.details.needs_setting
        status.faulty_setting = failure.details.faulty_setting
        status.libraries_to_install = failure.startup.libraries_to_install
        status.is_login_refused = failure.details.is_login_refused
        status.event_at_fault = failure.details.event_at_fault
        status.digest = failure.details.digest
        status.is_stuck_in_load = failure.details.is_stuck_in_load
        status.can_set_aside = bool(status.digest) or status.is_stuck_in_load
        status.stuck_at = NOT_STUCK
        return is_new

    def locate_failure(self, counters: Sequence[int], *, is_new: bool) -> bool:
        """Logs the failure of one that had come up, and looks for the transaction at fault.

        Returns whether smaller batches are to be tried at once, to find it.
        """
        status = self._status
        position = counters[Slot.POSITION]
        last_handed = counters[Slot.LAST_HANDED]
        has_undelivered = self._config.member.kind == Kind.TARGET and last_handed >= position
        text = status.error
        is_in_batch = False
        # No event is to blame for a refused login, and each smaller batch would be one more login.
        if has_undelivered and not status.is_login_refused:
            is_in_batch = counters[Slot.TRANSACTION_START] > position
            if status.event_at_fault is not None and not is_in_batch:
                last_handed = status.event_at_fault
            text += f" (at event {last_handed + 1:,} of the journal)"
            if is_in_batch:
                self._narrow(position, last_handed + 1)
            else:
                self._blame(position, last_handed)
        self._log.say("ERROR", status.name, f"{text}\n{status.traceback if is_new else ''}")
        return is_in_batch

    def _narrow(self, position: int, end: int) -> None:
        size = end - position
        # Each round is smaller than the last, also if one transaction is most of the batch.
        if position < self.small_batches.until:
            size = min(size, self.small_batches.size)
        self.small_batches = SmallBatches(until=end, size=max(1, size // _NARROWING))

    def _blame(self, position: int, event_number: int) -> None:
        with contextlib.suppress(AdminError), Journal(self._config.loaded.folder) as journal:
            culprit = next(reading.onwards(journal, self._config.member, event_number), None)
            if culprit:
                text = culprit.text[: reading.EXCERPT_BYTES].decode(errors="replace")
                self._status.event = self._shown(text)
                # Where a setting is at fault, the next transaction would stop it just the same.
                self._status.can_set_aside = not self._status.needs_setting
                self._status.stuck_at = position

    def _shown(self, event: str) -> str:
        return self.mask(event)[: reading.EXCERPT_BYTES // 2]
