"""Carries out a target's orders in its worker, and keeps the record of what it then holds."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import load_state, needs, orders, tasks
from admin_gui.adapter.loads.given_files import GivenFile, given_files
from admin_gui.adapter.loads.handover import Handover, LoadingWorker
from admin_gui.adapter.loads.load_state import Attempt, Given, LoadOrder, LoadState, Task
from admin_gui.adapter.loads.marks import LoadMark
from admin_gui.adapter.loads.target_loads import gap_command
from admin_gui.adapter.loads.tasks import Rewriting
from admin_gui.adapter.records.snapshot import KeptRecord, Snapshot, earliest_position
from admin_gui.adapter.search import delivery_log
from admin_gui.adapter.search.delivery_log import SpanKind
from admin_gui.adapter.set_aside import load_records, settling
from admin_gui.adapter.set_aside.blame import blames_record, is_named_by
from admin_gui.adapter.shaping.errors import ValueDoesNotFit
from admin_gui.adapter.verification import results
from admin_gui.adapter.workers.admission import Admission
from admin_gui.adapter.workers.worker_base import log
from admin_gui.model.loads import LoadNeed, NeedCause, file_list
from admin_gui.model.records import Completeness
from admin_gui.sdk.events import Event
from admin_gui.sdk.load import Load, LoadKind
from admin_gui.sdk.plurals import counted


def position_of_first_load(
    journal: Journal, target: Member, admission: Admission, position: int
) -> int:
    """Returns where a new target's load lies, so that no event comes both in it and after it."""
    earliest = earliest_position(journal.folder, target.source)
    if earliest <= position:
        return position
    with Snapshot(journal.folder, earliest, target.source) as snapshot:
        files = given_files(snapshot, admission.apart()).values()
        if snapshot.gaps or any(file.completeness == Completeness.BROKEN for file in files):
            return position  # the journal has events that the records do not make up for
    delivery_log.note_jump(journal, target, SpanKind.BEGAN_LATER, position, earliest)
    return earliest


class OrderRun:
    """One order, carried out at the target's position. `flush` makes all so far durable."""

    def __init__(
        self,
        worker: LoadingWorker,
        journal: Journal,
        target: Member,
        given: Given,
        admission: Admission,
        order: LoadOrder,
    ) -> None:
        self._worker = worker
        self._journal = journal
        self._target = target
        self._given = given
        self._admission = admission.apart()
        self._order = order
        self._files: dict[str, GivenFile] = {}
        #: The record on which the target has failed, if one is to blame.
        self.rejected: KeptRecord | None = None

    def run(self, position: int, flush: Callable[[], object]) -> None:
        """Hands over what is not yet durable, and tells the target when all of it is."""
        order = self._order
        feeder = self._worker.feeder
        feeder.method = "The load"
        with contextlib.ExitStack() as held:
            snapshot = None
            if order.task != Task.DELIVER_EVENTS:
                snapshot = held.enter_context(self._snapshot(position))
                self._files = given_files(snapshot, self._admission)
            handover = self._begin(snapshot, position)
            feeder.begin_load(self._load(handover, snapshot))
            if order.kind == LoadKind.FIRST:
                feeder.begin(starts_from_beginning=handover.steps == 0)
            if snapshot and order.task == Task.LOAD_FILES:
                with self._finding_rejected(handover, snapshot):
                    self._load_files(handover, snapshot)
                    flush()
            else:
                self._hand_items(handover, snapshot)
        flush()
        feeder.finish_load()
        self._note_finished(handover.attempt)

    def _load(self, handover: Handover, snapshot: Snapshot | None) -> Load:
        record_counts = {}
        files = {}
        if self._order.task == Task.LOAD_FILES:
            for name, count in handover.attempt.totals.items():
                file = self._files.get(name)
                if file and file.completeness != Completeness.BROKEN:
                    record_counts[file.given_name] = count
                    files[file.given_name] = file

        def events_of(file_name: str) -> Iterable[Event]:
            if snapshot is None or file_name not in files:
                return ()
            file = files[file_name]
            is_filling = self._is_filling(handover, file)
            return handover.look_ahead(file.records(snapshot), is_filling=is_filling)

        order = self._order
        is_resumed = handover.resumed_at > 0
        return Load(order.kind, order.is_of_all_files, is_resumed, record_counts, events_of)

    def _snapshot(self, position: int) -> Snapshot:
        """Where the records of its position are gone, a target gets later ones, and catches up."""
        kept_position = max(position, earliest_position(self._journal.folder, self._target.source))
        still_working = self._worker.still_working
        return Snapshot(self._journal.folder, kept_position, self._target.source, still_working)

    @contextlib.contextmanager
    def _finding_rejected(self, handover: Handover, snapshot: Snapshot) -> Iterator[None]:
        """Notes the record that an error is about, so that it can be set aside."""
        try:
            yield
        except Exception as error:
            method = self._worker.feeder.method
            if blames_record(error, method):
                self.rejected = self._blamed(handover, snapshot, error, method)
            if self.rejected:
                load_records.note_rejected(self._journal, self._target, self._order, self.rejected)
            raise

    def _blamed(
        self, handover: Handover, snapshot: Snapshot, error: BaseException, method: str
    ) -> KeptRecord | None:
        """Returns the record that an error names, or else the one in whose call it was raised.

        A target that writes batches may fail on any record that it holds, so it must name one.
        """
        is_of_last_handed = method == "populate" and not self._worker.feeder.writes_batches
        durable_steps = self._worker.counters[Slot.LOAD_STEPS_DURABLE]
        is_of_last_handed |= isinstance(error, ValueDoesNotFit)
        selection = self._admission.selection
        in_call = None
        for name, first_step in handover.attempt.first_record_steps.items():
            file = self._files.get(name)
            if file is None or first_step + handover.attempt.totals[name] <= durable_steps:
                continue
            for step, record in enumerate(file.records(snapshot), first_step):
                self._worker.still_working()
                if step > handover.steps:
                    return in_call
                if step < durable_steps:
                    continue
                if is_named_by(error, record.line, snapshot.schemas(record.file.source), selection):
                    return record
                if step == handover.steps and is_of_last_handed:
                    in_call = record
        return in_call

    # The beginning

    def _begin(self, snapshot: Snapshot | None, position: int) -> Handover:
        attempt = self._order.attempt
        mark = self._worker.load_mark
        is_resumed = attempt and attempt.position == position and attempt.number == mark.attempt
        if attempt is None or not is_resumed or not mark.steps:
            attempt = self._new_attempt(snapshot, position, attempt, mark)
            mark = LoadMark(attempt.number, 0)
        self._order.attempt = attempt
        self._worker.load_mark = mark
        counters = self._worker.counters
        counters[Slot.LOAD_STEPS_DURABLE] = mark.steps
        counters[Slot.LOAD_STEPS_TAKEN] = mark.steps
        counters[Slot.LOAD_ATTEMPT] = mark.attempt
        records = counted(sum(attempt.totals.values()), "record")
        verb = "goes on" if mark.steps else "begins"
        log.info("A %s %s: %s (%s).", self._order.kind, verb, records, file_list(attempt.totals))
        return Handover(self._worker, self._admission, attempt, mark.steps)

    def _new_attempt(
        self, snapshot: Snapshot | None, position: int, last: Attempt | None, mark: LoadMark
    ) -> Attempt:
        order = self._order
        totals = {file_list(order.item_counts): sum(order.item_counts.values())}
        if snapshot and order.task == Task.LOAD_FILES:
            totals = {}
            for name, file in self._files.items():
                if order.loads(name) and "populate" not in self._given.choices.refused:
                    self._worker.still_working()
                    totals[name] = file.count(snapshot)
        with load_state.changing(self._journal, self._target) as state:
            # A repeat has the ids of the first try, so that a receiver can tell it for one.
            if last and last.position == position and last.number >= mark.attempt:
                number = last.number
            else:
                number = max(state.attempts_begun, mark.attempt) + 1
                state.attempts_begun = number
            attempt = Attempt(number, position, totals, order.task, time.time())
            state.earlier = None  # what it writes now stays, also if the settings are changed back
            for stored in state.orders:
                if stored.number == order.number:
                    stored.attempt = attempt
            if snapshot and order.task == Task.LOAD_FILES:
                self._replace_needs(state, snapshot, attempt)
        return attempt

    def _replace_needs(self, state: LoadState, snapshot: Snapshot, attempt: Attempt) -> None:
        """Ends the needs that this load meets, so that any that comes up during it stays."""
        if "populate" in self._given.choices.refused:
            if self._order.kind == LoadKind.FIRST:
                needs.add(state, LoadNeed(NeedCause.MISSED_EVENTS, '"Initial state" was off.', ()))
            else:
                text = 'It was not reloaded, since "Initial state" was off.'
                needs.add(state, LoadNeed(NeedCause.REPORTED, text, tuple(self._order.files or ())))
            return
        needs.begin_load(state, self._order.files)
        needs.forget_remarks(state, self._order.files or [*state.changes_only_files])
        needs.forget_remarks(state, attempt.totals)
        for name in attempt.totals:
            self._note_if_broken(state, name)
        if self._order.is_of_all_files:
            self._note_unkept_files(state, snapshot)

    def _note_unkept_files(self, state: LoadState, snapshot: Snapshot) -> None:
        """Notes the files that a gap may have swallowed whole."""
        selected = needs.selected_files(self._journal, self._given)
        unkept = tuple(name for name in selected.parts if name not in self._files)
        if unkept or not self._files:
            for reason in snapshot.gaps.values():
                text = f"Some of its files have no kept records, since {reason.value}."
                needs.add(state, LoadNeed(NeedCause.BROKEN_FILE, text, unkept))

    def _note_if_broken(self, state: LoadState, name: str) -> None:
        file = self._files.get(name)
        if file is None or file.completeness == Completeness.BROKEN:
            cause = file.break_reason if file else "they have been removed"
            text = f"It was loaded from kept records that are not complete, since {cause}."
            log.warning("%s: %s", name, text)
            needs.add(state, LoadNeed(NeedCause.BROKEN_FILE, text, (name,)))

    # The steps

    def _load_files(self, handover: Handover, snapshot: Snapshot) -> None:
        attempt = handover.attempt
        if handover.steps == 0 and self._order.kind == LoadKind.FIRST:
            self._tell_of_gaps(handover, snapshot)
        for name, first_step in attempt.first_record_steps.items():
            end = first_step + attempt.totals[name]
            if handover.steps >= end:
                continue
            file = self._files.get(name)
            if file:
                self._load_file(handover, snapshot, file, first_step)
            if handover.steps != end:  # its records were given up, or its selection has changed
                handover.steps = end
                with load_state.changing(self._journal, self._target) as state:
                    text = "Its records changed while it was loaded."
                    needs.add(state, LoadNeed(NeedCause.BROKEN_FILE, text, (name,)))

    def _load_file(
        self, handover: Handover, snapshot: Snapshot, file: GivenFile, first_step: int
    ) -> None:
        if handover.steps < first_step:
            if self._order.kind != LoadKind.FIRST:
                tasks.describe_file(handover, file)
            if self._may_refresh(file):
                former_names = needs.former_names(self._journal, self._target, file.name)
                tasks.refresh_file(handover, file, former_names)
            handover.step()
        handover.is_filling = self._is_filling(handover, file)
        in_parts = not self._is_replacing(handover, file)
        still_working = self._worker.still_working
        set_aside = self._order.set_aside
        tasks.hand_records(handover, snapshot, file, still_working, set_aside, in_parts=in_parts)

    def _is_filling(self, handover: Handover, file: GivenFile) -> bool:
        """Tells whether the target holds nothing of a file when its records come."""
        return self._order.kind == LoadKind.FIRST or self._is_replacing(handover, file)

    def _is_replacing(self, handover: Handover, file: GivenFile) -> bool:
        """Tells whether a mirror gets a `refresh` and a file's records as one transaction."""
        # One that was begun by key goes on by key, whatever the settings are by now.
        was_begun = handover.resumed_at >= handover.attempt.first_record_steps[file.name]
        return self._given.mirrors and not was_begun and self._may_refresh(file)

    def _may_refresh(self, file: GivenFile) -> bool:
        """Tells whether all that the target holds of a file may go for the kept records."""
        if self._order.kind == LoadKind.FIRST or file.completeness != Completeness.WHOLE:
            return False
        if len(file.origins) > 1 or self._admission.selection.shares(file.kept_files[0].name):
            return False
        if self._given.mirrors:
            return self._given.choices.takes_all_removals
        return self._order.with_refresh

    def _cleared_files(self, attempt: Attempt) -> list[str]:
        """Returns the files of which a mirror's other records are gone, or counted as left over."""
        uncounted = load_state.read(self._journal, self._target).uncounted_files
        return [
            name
            for name, file in self._files.items()
            if name in attempt.totals and name not in uncounted and self._may_refresh(file)
        ]

    def _tell_of_gaps(self, handover: Handover, snapshot: Snapshot) -> None:
        """Sends `gap` for each source whose trimmed events the kept records do not make up for."""
        kept_files = [kept for file in self._files.values() for kept in file.kept_files]
        broken = {kept.source for kept in kept_files if kept.completeness == Completeness.BROKEN}
        has_records = "populate" not in self._given.choices.refused
        for source in self._journal.sources_of(self._target):
            is_made_up_for = has_records and source.id not in (*broken, *snapshot.gaps)
            if source.trimmed and not is_made_up_for:
                handover.hand(gap_command(source), source.id)
                handover.commit(None)

    def _hand_items(self, handover: Handover, snapshot: Snapshot | None) -> None:
        items = islice(orders.items_of(self._journal, self._order), handover.steps, None)
        if snapshot is None:
            tasks.deliver_events(handover, items)
            return
        rewriting = Rewriting(
            snapshot,
            self._files,
            self._order.kind,
            self._given.choices.refused,
            self._admission,
            self._worker.still_working,
        )
        with contextlib.closing(rewriting):
            handover.hand_steps(map(rewriting.present_state, items), in_parts=True)
        if rewriting.files_with_unknown_keys:
            text = "Some records were not written again, since the kept records are not complete."
            files = tuple(sorted(rewriting.files_with_unknown_keys))
            with load_state.changing(self._journal, self._target) as state:
                needs.add(state, LoadNeed(NeedCause.BROKEN_FILE, text, files))

    # The end

    def _files_with_records_set_aside(self) -> set[str]:
        ids = {record.kept_file for record in self._order.set_aside}
        return {
            name
            for name, file in self._files.items()
            if any(kept.id in ids for kept in file.kept_files)
        }

    def _source_names(self, names: list[str]) -> list[str]:
        """Names files as their sources do, since a mapping may have parted a file's origins."""
        if not any(row.names_origin for row in self._given.choices.mappings):
            return names
        files = [self._files[name] for name in names if name in self._files]
        return [name for file in files for name in file.names_with_origins] or names

    def _note_resent(self) -> None:
        files = []
        for source_name in self._order.item_counts:
            files += needs.listed_names(self._journal, self._target, source_name)
        results.TargetResults(self._journal, self._target).note_resent(files)

    def _note_finished(self, attempt: Attempt) -> None:
        order = self._order
        journal = self._journal
        cleared: list[str] = []
        lacking = self._files_with_records_set_aside()
        given_in_full = [name for name in attempt.totals if name not in lacking]
        if order.task == Task.LOAD_FILES and given_in_full:
            names = self._source_names(given_in_full)
            delivery_log.note_load(journal, self._target, attempt.position, names)
            unbroken = [
                name
                for name, file in self._files.items()
                if name in given_in_full and file.completeness != Completeness.BROKEN
            ]
            if self._given.mirrors:
                cleared = self._cleared_files(attempt)
                doubtful = [name for name in unbroken if name not in cleared]
                settling.note_reloaded(journal, self._target, attempt.position, unbroken, doubtful)
                left_over = load_state.read(journal, self._target).left_over
                # Where no `refresh` has emptied a file, what Verify found extra is still there.
                for name in unbroken:
                    has_extras = name in left_over or name in doubtful
                    results.note_reloaded(journal, self._target, [name], has_extras)
        if order.kind == LoadKind.RESEND and self._given.mirrors:
            self._note_resent()
        with load_state.changing(journal, self._target) as state:
            state.orders = [each for each in state.orders if each.number != order.number]
            state.finished = self._worker.stored_mark
            if order.task == Task.LOAD_FILES:
                needs.end_load(state, attempt.totals, cleared)
                # Its store has a position now, whose loss must stop it again.
                state.accepts_new_store = any(each.is_of_all_files for each in state.orders)
                state.loaded_files |= dict.fromkeys(attempt.totals, time.time())
        orders.delete_items(journal, order)
        log.info("The %s is done.", order.kind)
