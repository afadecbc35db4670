"""Try: sends a few events to one target, outside the adapter, and records each call."""

from __future__ import annotations

import contextlib
import logging
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from typing import Any, TextIO

from admin_gui.actions.running import trial_events, unknown_names
from admin_gui.actions.running.call_recorder import CallRecorder
from admin_gui.adapter.journal import membership
from admin_gui.adapter.log import log_file
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import read_status
from admin_gui.adapter.supervisor.worker_config import launch_of
from admin_gui.adapter.workers import positions, target_origins, trial_input, try_worker
from admin_gui.adapter.workers.choices import choices_of
from admin_gui.adapter.workers.selection import Recipient
from admin_gui.adapter.workers.trial_messages import TRY_WORKER, TryJob
from admin_gui.environment import registry
from admin_gui.model import standard_settings as standard
from admin_gui.model.consent import Consent, Question
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.log import LogLevel
from admin_gui.model.trials import (
    TryBegun,
    TryEvents,
    TryInput,
    TryOutcome,
    TryProgress,
    try_warning,
)
from admin_gui.packages.process.channel import SCRATCH_PREFIX, SCRATCH_VARIABLE
from admin_gui.packages.process.child import Child
from admin_gui.packages.process.exit_reason import ExitKind
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.events import Commit
from admin_gui.sdk.parameters import Stored

OnProgress = Callable[[TryProgress], object]


class PreparedTry:
    """Holds a Try that is ready to run. All that can be refused is refused on making it."""

    def __init__(
        self,
        loaded: LoadedEnvironment,
        entry: Entry,
        events: TryEvents,
        settings: Mapping[str, Stored] | None = None,
        cancel: threading.Event | None = None,
    ) -> None:
        """Without an editor's `settings`, the saved ones count."""
        registry.refuse_copy(loaded.environment)
        self._loaded = loaded
        self._events = events
        if entry.kind == Kind.SOURCE:
            raise AdminError(
                f"{entry.name} is a source, not a target. Name no events, to see its first ones."
            )
        self._target = trial_events.as_edited(loaded, entry, settings)
        self._launch = launch_of(loaded, entry, settings)
        self._refuse_if_running()
        self._lines = trial_events.gather(loaded, self._target, events)
        self._choices = choices_of(self._target, loaded.environment.context.own)
        unknown_names.learn_names(loaded, [self._target], cancel)
        self._name_faults = unknown_names.describe(loaded, self._target)
        self._event_count = self._count_selected_events()
        self._mark = os.urandom(16).hex()

    def run(
        self, consent: Consent, on_progress: OnProgress, cancel: threading.Event | None = None
    ) -> TryOutcome:
        """Asks first, and sends the events in a child process. Raises `Cancelled`."""
        recorder = self._begin(consent, on_progress)
        call_name = "Loading"
        with Child(
            TRY_WORKER,
            self._job(),
            self._launch.time_limit,
            cancel=cancel,
            on_output=recorder.read,
        ) as child:
            for allowed in child:
                call_name = allowed.call
                child.restart_clock(allowed.seconds)
        assert child.ending
        if child.ending.how != ExitKind.FINISHED:
            recorder.fail(child.ending.reason(call_name), child.ending.traceback)
        return self._outcome(recorder)

    def debug(self, consent: Consent, on_progress: OnProgress) -> TryOutcome:
        """Asks first, and sends the events in this process, with its terminal and no time limit."""
        recorder = self._begin(consent, on_progress)
        job = self._job()
        scratch = tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, ignore_cleanup_errors=True)
        with (
            scratch,
            contextlib.chdir(self._loaded.folder),
            contextlib.redirect_stdout(_MaskedStream(sys.stdout, recorder)),
            contextlib.redirect_stderr(_MaskedStream(sys.stderr, recorder)),
        ):
            os.environ[SCRATCH_VARIABLE] = scratch.name
            logging.basicConfig(format="%(levelname)s %(message)s", stream=sys.stdout)
            try_worker.TryWorker(job, recorder.take, lambda allowed: None).run()
        return self._outcome(recorder)

    def _count_selected_events(self) -> int:
        selection = trial_input.selection_for(
            self._lines, self._choices, self._loaded.folder, Recipient.of(self._launch)
        )
        selection.refuse_unknown_fields()
        trial_input.refuse_second_origin(self._lines, selection, self._earlier_origins())
        items = trial_input.selected(self._lines, selection)
        count = sum(not isinstance(item, Commit) for item in items)
        if not count:
            refusal = (
                f'The settings of {self._target.name} under "What it is given" '
                "leave out all of these events."
            )
            raise AdminError(" ".join([refusal, *self._name_faults]))
        return count

    def _earlier_origins(self) -> dict[str, str]:
        if self._events.input is TryInput.SAMPLE:
            return {}  # its origin is invented, and its keys are those of no real record
        with membership.existing(self._loaded.folder) as journal:
            if journal is None:
                return {}
            member = journal.member_for(self._target)
            if member is None:
                return {}
            return target_origins.stored_origins(journal, member)

    def _refuse_if_running(self) -> None:
        # A second instance would write beside the first, and could put back an old position.
        if read_status(self._loaded.folder).is_live(self._target.name):
            raise AdminError(f"{self._target.name} is running. Stop it, and then try it.")

    def _begin(self, consent: Consent, on_progress: OnProgress) -> CallRecorder:
        view = self._loaded.view
        warning = "\n\n".join([try_warning(view, self._target.name), *self._name_faults])
        is_risky = view.is_protected or bool(self._name_faults)
        consent.require(Question(warning, ["Send"], is_risky=is_risky), self._basis(warning))
        self._refuse_if_running()  # looking into the sources may have taken a while

        note = (
            f"{log_file.account()} sends it {self._event_count:,} events with Try. "
            "Its position does not move."
        )
        log_file.add_message(self._loaded.folder, LogLevel.INFO, self._target.name, note)
        on_progress(TryBegun(warning))
        return CallRecorder(self._mark, self._launch.secrets, on_progress)

    def _outcome(self, recorder: CallRecorder) -> TryOutcome:
        calls = recorder.finish()
        return TryOutcome(self._target.name, calls, self._event_count, self._name_faults)

    def _basis(self, warning: str) -> object:
        """Returns all that a yes depends on."""
        basis = ["try", warning, self._target, self._loaded.environment.context.own, self._events]
        # The journal's latest events change while the user reads, and are no reason to ask again.
        if self._events.input is not TryInput.LATEST:
            basis.append(self._lines)
        return basis

    def _job(self) -> TryJob:
        return TryJob(
            launch=self._launch,
            lines=self._lines,
            choices=self._choices,
            position_owner=self._position_owner(),
            call_limit=float(standard.setting(self._target, standard.CALL_LIMIT) or 0),
            mark=self._mark,
        )

    def _position_owner(self) -> str:
        with membership.existing(self._loaded.folder) as journal:
            if journal is None:
                return ""
            member = journal.member_for(self._target)
            if member is None:
                return ""
            return positions.owner(journal, member)


class _MaskedStream:
    """Stands in for a standard stream, and masks the secrets in what is written to it."""

    def __init__(self, stream: TextIO, recorder: CallRecorder) -> None:
        self._stream = stream
        self._recorder = recorder

    def write(self, text: str) -> int:
        """Writes the text without its secrets."""
        self._stream.write(self._recorder.mask(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
