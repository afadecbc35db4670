"""Try: send a few events to one target, outside the adapter, and record each call."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from admin_gui.actions import consent
from admin_gui.actions.running import trial_events
from admin_gui.adapter.journal import membership
from admin_gui.adapter.log import log_file
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import read_status
from admin_gui.adapter.workers import positions, trial_input
from admin_gui.environment import registry
from admin_gui.environment.folder import Environment
from admin_gui.model import standard_settings as standard
from admin_gui.model.entries import Entry
from admin_gui.packages.process.channel import SCRATCH_PREFIX, SCRATCH_VARIABLE, Message
from admin_gui.packages.process.child import Child
from admin_gui.packages.process.masking import masker
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.events import Commit
from admin_gui.sdk.parameters import Stored

#: Of what one call prints, so many characters are kept.
MAX_PRINTED = 20_000


@dataclass
class Call:
    """One call into the target. All its texts are masked."""

    name: str
    #: Such as `EMPLOYEES ISN 593`.
    subject: str = ""
    given: str = ""
    printed: str = ""
    reason: str = ""
    traceback: str = ""
    is_over: bool = False


def warning(setup: LoadedEnvironment, entry: Entry) -> str:
    """What the operator must be told first."""
    is_protected = standard.setting(setup.environment.context.own, standard.PROTECTED)
    where = f"the protected environment {setup.name}" if is_protected else setup.name
    return f"{entry.name} in {where} will really write these events, and nothing undoes that. No position moves."


class Trial:
    """All that can be refused is refused here, before anything is written. `which` is as for `trial_events.gather`."""

    def __init__(
        self,
        setup: LoadedEnvironment,
        entry: Entry,
        which: str | Path,
        settings: Mapping[str, Stored] | None = None,
    ) -> None:
        registry.refuse_copy(setup.environment)
        self._folder, self._name = setup.folder, entry.name
        edited = trial_events.as_edited(entry, settings)
        self._launch = setup.launch(entry, settings)
        self._refuse_if_running()
        lines, selection = (
            trial_events.gather(setup, edited, which),
            standard.selection(edited, setup.environment.context.own),
        )
        #: The events and commands that the target gets.
        self.count = sum(
            not isinstance(each, Commit) for each in trial_input.items(lines, selection)
        )
        if not self.count:
            raise AdminError(
                f'The settings of {entry.name} under "What it is given" leave out all of these events.'
            )
        with membership.existing(setup.folder) as journal:
            member = journal.member("target", entry.name) if journal else None
            owner = positions.owner(journal, member) if journal and member else ""
        self._job: Message = {
            "launch": self._launch.to_json(),
            "lines": lines,
            "selection": selection,
            "owner": owner,
            "call_limit": float(standard.setting(edited, standard.CALL_LIMIT) or 0),
            "mark": os.urandom(16).hex(),
        }

    def _ask_if_protected(self) -> None:
        # As it is on disk, since it may have been protected while the dialog was open.
        environment = Environment.load(self._folder)
        if standard.setting(environment.context.own, standard.PROTECTED):
            events = f"{self.count:,} event{'s' * (self.count != 1)}"
            text = f"{environment.name} is protected. {self._name} will really write {events}, and nothing undoes that."
            # The journal's latest events grow in number while the user reads this.
            consent.ask(consent.Question(text, "Send", basis=(self._name, self._launch.parameters)))

    def _refuse_if_running(self) -> None:
        # A second instance would write beside the first, and could put back a position that has moved on since.
        if read_status(self._folder).is_live(self._name):
            raise AdminError(f"{self._name} is running. Stop it, and then try it.")

    def _begin(self, on_call: Callable[[Call], object]) -> _Record:
        self._ask_if_protected()
        self._refuse_if_running()
        words = f"{log_file.account()} sends it {self.count:,} events with Try. Its position does not move."
        log_file.append(self._folder, log_file.lines("INFO", self._name, words))
        return _Record(self._job["mark"], self._launch.secrets, on_call)

    def run(
        self,
        on_call: Callable[[Call], object] = lambda call: None,
        cancel: threading.Event | None = None,
    ) -> list[Call]:
        """`on_call` gets each call as it begins, and again when it is over, on another thread. Raises `Cancelled`."""
        record, name, limit = self._begin(on_call), "Loading", self._launch.time_limit
        with Child(
            "admin_gui.adapter.workers.try_worker",
            self._job,
            limit,
            cancel=cancel,
            on_output=record.read,
        ) as child:
            for message in child:
                name = message["call"]
                child.restart_clock(message["limit"])
        assert child.ending
        if child.ending.how != "finished":
            record.take({"reason": child.ending.reason(name), "traceback": child.ending.traceback})
        return record.finish()

    def debug(self, on_call: Callable[[Call], object]) -> list[Call]:
        """In this very process, with its terminal and no time limit. For a command, never for the window."""
        from admin_gui.adapter.workers import try_worker

        record = self._begin(on_call)
        with (
            tempfile.TemporaryDirectory(
                prefix=SCRATCH_PREFIX, ignore_cleanup_errors=True
            ) as scratch,
            contextlib.chdir(self._folder),
            contextlib.redirect_stdout(_Masked(sys.stdout, record)),
            contextlib.redirect_stderr(_Masked(sys.stderr, record)),
        ):
            os.environ[SCRATCH_VARIABLE] = scratch
            logging.basicConfig(format="%(levelname)s %(message)s", stream=sys.stdout)
            try_worker.Trial(self._job, record.take, lambda call, limit: None).run()
        return record.finish()


def failure(calls: list[Call]) -> Call | None:
    return next((call for call in calls if call.reason), None)


class _Record:
    """Makes calls of what the child announces and prints."""

    def __init__(self, mark: str, secrets: list[str], on_call: Callable[[Call], object]) -> None:
        self._mark, self._on_call, self.mask = mark, on_call, masker(secrets)
        self._calls: list[Call] = []

    def read(self, line: str) -> None:
        printed, mark, message = line.partition(self._mark)
        if printed or not mark:
            call = self._current()
            if len(call.printed) <= MAX_PRINTED:
                call.printed += self.mask(printed) + "\n"
                if len(call.printed) > MAX_PRINTED:
                    call.printed = f"{call.printed[:MAX_PRINTED]}\n[The rest is left out.]\n"
        if mark:
            with contextlib.suppress(
                ValueError
            ):  # another thread of the target has printed into it
                self.take(json.loads(message))

    def take(self, message: Message) -> None:
        if "secrets" in message:
            self.mask = masker(message["secrets"])
        elif "reason" in message:
            call = self._current()
            call.reason, call.traceback = (
                self.mask(message["reason"]),
                self.mask(message["traceback"]),
            )
        else:
            self.finish()
            subject, given = (self.mask(message.get(key, "")) for key in ("subject", "given"))
            self._calls.append(Call(message["call"], subject, given))
            self._on_call(self._calls[-1])

    def _current(self) -> Call:
        if not self._calls:
            self.take({"call": "Loading"})
        return self._calls[-1]

    def finish(self) -> list[Call]:
        for call in self._calls[-1:]:
            call.is_over = True
            self._on_call(call)
        return self._calls


class _Masked:
    def __init__(self, stream: TextIO, record: _Record) -> None:
        self._stream, self._record = stream, record

    def write(self, text: str) -> int:
        self._stream.write(self._record.mask(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
