"""The keepers of the running adapter: starts and stops them, and passes news from one to another."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from admin_gui.adapter.journal import membership, shared_counters
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.log.writer import LogWriter
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.reports import Report
from admin_gui.adapter.status.status_file import status_path, write_status
from admin_gui.adapter.supervisor import open_files
from admin_gui.adapter.supervisor.rate_sampler import RateSampler
from admin_gui.adapter.supervisor.worker_config import WorkerConfig
from admin_gui.adapter.supervisor.worker_handle import WorkerHandle
from admin_gui.environment.files import stamp
from admin_gui.model.entries import Entry, folded
from admin_gui.model.standard_settings import JOURNAL_LIMIT, setting
from admin_gui.model.startup import Startup
from admin_gui.model.status import LIVE, Status, WorkerState, WorkerStatus
from admin_gui.packages.process.channel import Message
from admin_gui.sdk.errors import AdminError

TICK = 0.2
#: If hundreds of workers loaded their packages at once, each would run into its time limit.
_LOADING_AT_ONCE = 4 * (os.cpu_count() or 1)


def wanted(setup: LoadedEnvironment, name: str | None) -> list[Entry]:
    """What a start of this name is about: all that is enabled, one source, or one target after its sources."""
    entries = [each for each in setup.environment.entries() if not setup.view.is_switched_off(each)]
    if name is None:
        return entries
    entry = setup.environment.source_or_target(name)
    if setup.view.is_switched_off(entry):
        raise AdminError(f"{entry.name} is disabled. Enable it first.")
    sources = [each for each in entries if each.kind == "source" and entry.kind == "target"]
    return [
        *(each for each in sources if folded(entry.attribute("source")) in ("", folded(each.name))),
        entry,
    ]


class WorkerPool:
    """Its dicts are replaced and never changed, since other threads may be walking them."""

    def __init__(
        self, folder: Path, log: LogWriter, on_fatal: Callable[[str], None], *, gives_up: bool
    ) -> None:
        self.folder, self.log, self.gives_up = folder, log, gives_up
        self.keepers: dict[str, WorkerHandle] = {}
        self.status, self.report = Status(), Report("Start")
        #: Held by whoever starts or stops keepers.
        self.steering = threading.Lock()
        self.news, self.has_changed = threading.Event(), False
        self.meters = RateSampler()
        self.loading_turns = threading.Semaphore(_LOADING_AT_ONCE)
        #: The time and size of the status file as it was last written.
        self._published: list[int] | None = None
        self._on_fatal, self._head = on_fatal, 0
        self._waking, self._writing = threading.Lock(), threading.Lock()

    def find(self, name: str | None) -> WorkerHandle | None:
        return self.keepers.get(folded(name or ""))

    def of_kind(self, kind: str) -> list[WorkerHandle]:
        return [keeper for keeper in self.keepers.values() if keeper.member.kind == kind]

    def start(self, setup: LoadedEnvironment, entries: list[Entry]) -> None:
        with Journal(self.folder) as journal:
            self._enrol(journal, setup, entries)
            plans = [WorkerConfig(setup, entry, journal) for entry in entries]
        for plan in sorted(plans, key=lambda plan: plan.entry.kind):
            with shared_counters.mapped(plan.gauge_path, sync=False) as slots:
                for figures in (
                    shared_counters.COUNTS,
                    shared_counters.DURABLE_COUNTS,
                    shared_counters.RATES,
                ):
                    shared_counters.fill(slots, figures)
            status = WorkerStatus(plan.entry.kind, plan.entry.name, started_with=plan.fingerprint)
            if old := self.status.workers.get(plan.entry.name):
                status.last_well_with, status.skip = old.last_well_with, old.skip
            self.keep(plan, status)
        self.publish()

    def make_room_for(self, entries: list[Entry]) -> None:
        """Raises `AdminError` if the system does not allow these besides those that run."""
        running = {key for key, keeper in self.keepers.items() if keeper.status.state in LIVE}
        open_files.allow_for(len(running | {folded(entry.name) for entry in entries}))

    def _enrol(self, journal: Journal, setup: LoadedEnvironment, starting: list[Entry]) -> None:
        for name in membership.enrol(journal, setup, starting):
            self.log.say(
                "WARNING",
                name,
                "It is no longer in context.xml, so no more events are kept for it.",
            )

    def follow(self, setup: LoadedEnvironment) -> None:
        """Apply the saved changes that wait for no restart: the journal's size, and what has been removed."""
        environment = setup.environment
        limit = int(setting(environment.context.own, JOURNAL_LIMIT) * 2**20)
        for source in self.of_kind("source"):
            source.limit_journal(limit)

        def is_saved(kind: str, name: str) -> bool:
            entry = environment.find(name)
            return entry is not None and entry.kind == kind

        removed = [
            keeper
            for keeper in self.keepers.values()
            if not is_saved(keeper.member.kind, keeper.name)
        ]
        for keeper in removed:
            if keeper.status.state in LIVE:
                self.log.say(
                    "WARNING", keeper.name, "It has been removed from context.xml, so it stops."
                )
        self.dismiss(removed)
        workers = self.status.workers
        self.status.workers = {
            name: each for name, each in workers.items() if is_saved(each.kind, name)
        }
        with Journal(self.folder) as journal:
            named = [member for member in journal.members() if member.name]
            if any(member.is_present != is_saved(member.kind, member.name) for member in named):
                self._enrol(journal, setup, [])
        if len(workers) != len(self.status.workers):
            self.changed()

    def keep(self, plan: WorkerConfig, status: WorkerStatus) -> None:
        keeper = WorkerHandle(self, plan, status)
        status.state = WorkerState.STARTING
        status.stopped_by = ""
        self.status.workers = {**self.status.workers, status.name: status}
        keeper.thread.start()
        self.keepers = {**self.keepers, folded(status.name): keeper}
        self.changed()

    def stop(
        self, keepers: Iterable[WorkerHandle], meanwhile: Callable[[], object] = lambda: None
    ) -> None:
        keepers = list(keepers)
        for keeper in keepers:
            keeper.stop()
        for keeper in keepers:
            while keeper.thread.is_alive():
                keeper.thread.join(TICK)
                self._watch()
                meanwhile()

    def dismiss(self, keepers: list[WorkerHandle]) -> None:
        """Stop these, and forget the settings that they were started with."""
        self.stop(keepers)
        self.keepers = {key: each for key, each in self.keepers.items() if each not in keepers}

    def leave_stopped(self, entry: Entry, account: str) -> None:
        status = self.status.workers.get(entry.name) or WorkerStatus(
            entry.kind, entry.name, WorkerState.STOPPED
        )
        status.stopped_by = account
        self.status.workers = {**self.status.workers, entry.name: status}

    def rest(self, setup: LoadedEnvironment, workers: Iterable[WorkerStatus]) -> None:
        """Keep of these only what outlasts a run, and nothing of those that have left context.xml."""
        kept = dict(self.status.workers)
        for old in workers:
            kept.pop(old.name, None)
            if (entry := setup.environment.find(old.name)) and entry.name == old.name:
                kept[old.name] = WorkerStatus(
                    old.kind,
                    old.name,
                    WorkerState.STOPPED,
                    skip=old.skip,
                    last_well_with=old.last_well_with,
                )
        self.status.workers = kept

    def tick(self) -> None:
        self.pass_on_endings()
        for source in self.of_kind("source"):
            # A batch that waits for its time-out must not hold a full journal.
            if (holder := self.find(source.status.holder)) and holder.caught_up is not None:
                holder.caught_up = None
                holder.order("flush")
        if self._published != self._status_stamp():  # someone has deleted or overwritten it
            self.has_changed = True
        self._watch()

    def _watch(self) -> None:
        self.meters.watch(self.keepers.values())
        if self.has_changed:
            self.publish()

    def publish(self) -> None:
        with self._writing:
            self.has_changed = False
            try:
                self.report.write(self.folder)
                write_status(self.folder, self.status)
            except AdminError as error:
                self._on_fatal(str(error))
            self._published = self._status_stamp()

    def _status_stamp(self) -> list[int] | None:
        match stamp(status_path(self.folder)):
            case [modified, _, size, _]:
                return [modified, size]
        return None

    def changed(self) -> None:
        self.has_changed = True
        self.news.set()

    def came_up(self, startup: Startup) -> None:
        with self._waking:
            self.report.startups = {**self.report.startups, startup.name: startup}
        self.changed()

    def heard(self, keeper: WorkerHandle, message: Message) -> None:
        if "fatal" in message:
            self._on_fatal(message["fatal"])
        elif self.gives_up and message.keys() & {"idle", "paused"}:
            self.news.set()
        elif "gone" in message and keeper.member.kind == "source":
            # It may have died between a write and telling of it.
            with contextlib.suppress(AdminError), Journal(self.folder) as journal:
                self.heard(keeper, {"head": journal.head})
        elif message.keys() & {"head", "caught_up"}:
            with self._waking:
                self._head = max(self._head, message.get("head", 0))
                keeper.caught_up = message.get("caught_up")
                # Only one that waits is woken, so that nothing piles up in the pipe of one that hangs.
                for target in self.of_kind("target"):
                    seen = target.caught_up
                    if seen is not None and seen < self._head:
                        target.caught_up = None
                        target.order("wake")

    def pass_on_endings(self) -> None:
        for target in self.of_kind("target"):
            sources = [
                each
                for each in self.of_kind("source")
                if target.member.source in (None, each.member.id)
            ]
            if sources and all(source.status.state == WorkerState.ENDED for source in sources):
                target.stand("sources_ended")
            elif "sources_ended" in target.standing:
                target.standing.remove("sources_ended")
