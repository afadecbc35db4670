"""A target as its saved settings have it, and what the operator can decide about its loads."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from functools import cached_property

from admin_gui.actions.records import load_questions
from admin_gui.actions.records.load_questions import ReloadPlan
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import holdings, load_state, needs, orders
from admin_gui.adapter.loads.given import given_of
from admin_gui.adapter.loads.given_files import files_named, given_files
from admin_gui.adapter.loads.load_state import LoadOrder, LoadState, Task
from admin_gui.adapter.loads.target_loads import forget_proof_unless_like
from admin_gui.adapter.log import log_file
from admin_gui.adapter.records.snapshot import Snapshot
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.fingerprint import changes
from admin_gui.adapter.status.status_file import read_status, status_path
from admin_gui.adapter.supervisor import control_client
from admin_gui.adapter.supervisor.control_requests import RestartRequest, StopRequest
from admin_gui.adapter.workers.admission import Admission
from admin_gui.model.consent import Consent, Question
from admin_gui.model.entries import Entry
from admin_gui.model.known_names import KnownFile
from admin_gui.model.loads import (
    FileContents,
    LoadNeed,
    NeedCause,
    file_list,
)
from admin_gui.model.log import LogLevel
from admin_gui.model.records import Completeness
from admin_gui.model.status import FAILING, WorkerState, WorkerStatus
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.load import LoadKind


class SavedTarget:
    """A target that has been started before. A `files` of None stands for all of its files."""

    def __init__(
        self, loaded: LoadedEnvironment, entry: Entry, journal: Journal, member: Member
    ) -> None:
        self.loaded = loaded
        self.entry = entry
        self.given = given_of(loaded, entry, journal, member)
        self._journal = journal
        self._member = member

    # Looking

    @cached_property
    def files(self) -> list[FileContents]:
        """The files that it is given, with what is kept of each now."""
        journal = self._journal
        member = self._member._replace(source=self.given.source)
        admission = Admission(journal, member, self.given.choices, only_looks=True)
        loaded_files = load_state.read(journal, member).loaded_files
        with Snapshot(journal.folder, source_id=member.source) as snapshot:
            return [
                FileContents(
                    name,
                    file.count(snapshot),
                    is_unbroken=file.completeness != Completeness.BROKEN,
                    is_whole=file.completeness == Completeness.WHOLE,
                    reason=file.break_reason,
                    loaded_at=loaded_files.get(name),
                )
                for name, file in given_files(snapshot, admission).items()
            ]

    def named_files(self, written_names: Sequence[str]) -> list[str] | None:
        """Returns the files that the operator has named, as they are spelt."""
        if not written_names:
            return None
        known = needs.selected_files(self._journal, self.given).known.files
        origins_by_file = {
            file.file: known.get(file.file, KnownFile()).origins_or_none for file in self.files
        }
        return files_named(written_names, origins_by_file)

    def plan(self, files: Sequence[str] | None, *, with_refresh: bool = False) -> ReloadPlan:
        """Returns what a reload would give it."""
        chosen = [file for file in self.files if files is None or file.file in files]
        return ReloadPlan(self.given, chosen, files is None, with_refresh)

    def needs(self, files: Sequence[str] | None, *, with_ordered: bool) -> list[LoadNeed]:
        """Returns its needs. `with_ordered` adds what an unfinished load or its end has left."""
        state = holdings.state_as_saved(self.loaded, self.entry, self._journal, self._member)
        found = needs.unmet(state, self._journal, self._member)
        if with_ordered:
            found += _unfinished(state)
        if files is None:
            return found
        return [need for need in found if not need.files or set(need.files) & set(files)]

    def obstacle_to(self, plan: ReloadPlan) -> str:
        """Says why a reload cannot run. Empty if it can."""
        name = self.entry.name
        if "populate" in self.given.choices.refused:
            return f'{name} cannot be loaded while "Initial state" (populate) is off.'
        if plan.files and not any(file.records or file.is_unbroken for file in plan.files):
            file = plan.files[0]
            return f"No records of {file.file} are kept, since {file.reason}."
        return ""

    def why_reload_is_no_help(self, found: Sequence[LoadNeed], plan: ReloadPlan) -> str:
        """Says why a reload would leave all these needs as they are. Empty if it would not."""
        obstacle = self.obstacle_to(plan)
        if obstacle or any(self._is_met_by_reload(need, plan) for need in found):
            return obstacle
        if all(need.cause == NeedCause.BROKEN_FILE for need in found):
            return "A reload would give it the same part again, until the kept records are whole."
        return "A reload cannot remove the records that it should not hold."

    def _is_met_by_reload(self, need: LoadNeed, plan: ReloadPlan) -> bool:
        files = [file for file in plan.files if not need.files or file.file in need.files]
        if need.cause == NeedCause.BROKEN_FILE:
            return any(file.is_unbroken for file in files)
        if need.cause not in needs.MET_BY_EMPTYING:
            return True
        if not self.given.choices.takes_all_removals:
            return False
        uncounted = load_state.read(self._journal, self._member).uncounted_files
        return any(file.is_whole and file.file not in uncounted for file in files)

    def refuse_unless_loadable(self, plan: ReloadPlan) -> None:
        """Raises `AdminError` if a reload cannot run."""
        obstacle = self.obstacle_to(plan)
        if obstacle:
            raise AdminError(obstacle)

    def ask(
        self, paragraphs: Sequence[str], answers: Sequence[str], outline: object, consent: Consent
    ) -> str:
        """Returns the operator's answer, or raises `ConsentNeeded`."""
        paragraphs = list(paragraphs)
        if self.loaded.view.is_protected:
            paragraphs.insert(0, f"{self.loaded.name} is protected.")
        if self._has_old_settings():
            paragraphs.append(load_questions.RESTART_NOTE)
        question = Question("\n\n".join(paragraphs), answers, title=f"Load {self.entry.name}")
        settings = self.loaded.settings(self.entry)
        return consent.require(
            question, ["load", self.loaded.folder, self.entry, settings, outline]
        )

    # Deciding

    def reload(self, plan: ReloadPlan) -> None:
        """Orders a reload. One of all files takes the place of the loads before it."""
        files = None if plan.is_of_all_files else [file.file for file in plan.files]
        replaces_loads = files is None and self._has_ordered_load()
        is_moving = self._is_moving()
        text = f"has ordered a reload of {file_list(files or ['all files'])}"
        with self._deciding(text, must_stop=replaces_loads) as state:
            if replaces_loads:
                orders.withdraw_loads(state)
            state.accepts_new_store |= files is None or is_moving
            order = LoadOrder(
                LoadKind.RELOAD, Task.LOAD_FILES, files=files, with_refresh=plan.with_refresh
            )
            orders.add(state, order)
        orders.announce(self._journal, self._member)

    def go_on_with_changes_only(self, files: Sequence[str] | None, plan: ReloadPlan) -> None:
        """Ends its needs with a lasting remark, and gives up the loads that are ordered."""
        is_moving = self._is_moving()
        text = "has chosen that it gets changes only"
        with self._deciding(text, must_stop=self._has_ordered_load()) as state:
            for need in _unfinished(state):
                needs.add(state, need)
            orders.withdraw_loads(state)
            state.accepts_new_store |= is_moving
            unmet = needs.unmet(state, self._journal, self._member)
            given = [file.file for file in plan.files]
            needed = {file for need in unmet for file in need.files or given}
            accepted = sorted(file for file in needed if files is None or file in files)
            needs.remove(state, files)
            needs.forget_remarks(state, accepted)
            state.changes_only_files |= dict.fromkeys(accepted, time.time())

    def go_on_at_new_address(self, files: Sequence[str] | None) -> None:
        """Ends the needs that come from a change of its destination."""
        with self._deciding("has said that its data is at its new address") as state:
            needs.remove(state, files, [NeedCause.DESTINATION])

    @contextlib.contextmanager
    def _deciding(self, log_text: str, *, must_stop: bool = False) -> Iterator[LoadState]:
        """Yields its load state to be changed, and logs the decision.

        A worker that fails, has old settings or `must_stop` is stopped first. Afterwards it is
        started with the saved settings.
        """
        journal = self._journal
        folder = journal.folder
        account = log_file.account()
        worker = self._started_worker()
        is_restarted = worker and (must_stop or worker.state in FAILING or self._has_old_settings())
        if is_restarted:
            with contextlib.suppress(control_client.NotRunning):
                control_client.ask(folder, StopRequest(self.entry.name, account))
        try:
            forget_proof_unless_like(journal, self._member, self.given)
            with load_state.changing(journal, self._member) as state:
                needs.follow_settings(state, journal, self.given, journal.position(self._member))
                yield state
                state.earlier = None
            text = f"{account} {log_text}."
            log_file.add_message(folder, LogLevel.INFO, self.entry.name, text)
            # The window learns of it by the status, also while the adapter is stopped.
            with contextlib.suppress(OSError):
                os.utime(status_path(folder))
        finally:
            if is_restarted and not self.loaded.view.is_switched_off(self.entry):
                with contextlib.suppress(control_client.NotRunning):
                    control_client.ask(folder, RestartRequest([self.entry.name], account))

    def _is_moving(self) -> bool:
        """Tells whether it has a new destination, at which it has yet to come up."""
        old = load_state.read(self._journal, self._member).given
        if old is None:
            return bool(self.given.changed_since_upgrade)
        return bool(self.given.moved_since(old))

    def _has_ordered_load(self) -> bool:
        ordered = load_state.read(self._journal, self._member).orders
        return any(order.task == Task.LOAD_FILES for order in ordered)

    def _started_worker(self) -> WorkerStatus | None:
        """Returns its status if the running adapter has it, and the operator has not stopped it."""
        status = read_status(self._journal.folder)
        worker = status.find(self.entry.name)
        if not status.is_running or worker is None:
            return None
        if worker.stopped_by or worker.state == WorkerState.STOPPED:
            return None
        return worker

    def _has_old_settings(self) -> bool:
        worker = self._started_worker()
        return bool(worker and changes(self.loaded, self.entry, worker.started_with))


def _unfinished(state: LoadState) -> list[LoadNeed]:
    """Returns what a target lacks, or has too much of, if its loads go no further."""
    found = []
    for order in state.orders:
        if order.task == Task.LOAD_FILES:
            reason = f"Its {order.kind} is not finished."
            found.append(LoadNeed(NeedCause.MISSED_EVENTS, reason, tuple(order.files or ())))
    if state.left_over:
        reason = "A reload has left rows that the source lacks."
        found.append(LoadNeed(NeedCause.MISSED_EVENTS, reason, tuple(state.left_over)))
    return found
