"""The running adapter's sources and targets: starts and stops them, and passes news along."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterable

from admin_gui.adapter.journal import enrolment, shared_counters
from admin_gui.adapter.journal.shared_counters import COUNTS, DURABLE_COUNTS, RATES
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.log.writer import LogWriter
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.reports import Report
from admin_gui.adapter.status.status_file import status_path, write_status
from admin_gui.adapter.supervisor import open_files
from admin_gui.adapter.supervisor.rate_sampler import RateSampler
from admin_gui.adapter.supervisor.worker_config import WorkerConfig
from admin_gui.adapter.supervisor.worker_handle import WorkerHandle
from admin_gui.adapter.workers import messages
from admin_gui.environment.files import stamp
from admin_gui.model.entries import Entry, Kind, folded
from admin_gui.model.run_state import Occasion
from admin_gui.model.standard_settings import journal_limit
from admin_gui.model.startup import Startup
from admin_gui.model.status import Status, WorkerState, WorkerStatus
from admin_gui.sdk.errors import AdminError

TICK_SECONDS = 0.2
#: If hundreds of workers loaded their packages at once, each would run into its time limit.
_LOADING_AT_ONCE = 4 * (os.cpu_count() or 1)


def entries_to_start(loaded: LoadedEnvironment, name: str | None) -> list[Entry]:
    """Returns all that is enabled, or with a name one source, or one target after its sources."""
    entries = loaded.environment.entries()
    enabled = [entry for entry in entries if not loaded.view.is_switched_off(entry)]
    if name is None:
        return enabled
    named = loaded.environment.source_or_target(name)
    if loaded.view.is_switched_off(named):
        raise AdminError(f"{named.name} is disabled. Enable it first.")
    if named.kind == Kind.SOURCE:
        return [named]
    sources = [entry for entry in enabled if entry.kind == Kind.SOURCE]
    chosen = folded(named.attribute("source"))
    return [*(source for source in sources if chosen in ("", folded(source.name))), named]


class WorkerPool:
    """Holds a `WorkerHandle` for each source and target that has been started.

    Its dicts are replaced and never changed, since other threads may be walking them.
    """

    def __init__(
        self,
        loaded: LoadedEnvironment,
        log: LogWriter,
        on_fatal: Callable[[str], None],
        *,
        gives_up: bool,
    ) -> None:
        #: As it was at the last start or restart.
        self.loaded = loaded
        self.folder = loaded.folder
        self.log = log
        #: Whether one that keeps failing is given up, so that the run can end by itself.
        self.gives_up = gives_up
        self.is_stopping = False
        self.status = Status()
        self.report = Report(Occasion.START)
        #: Held by whoever starts or stops workers.
        self.steering = threading.Lock()
        #: Wakes the main loop.
        self.news = threading.Event()
        self.loading_turns = threading.Semaphore(_LOADING_AT_ONCE)
        self._on_fatal = on_fatal
        self._handles: dict[str, WorkerHandle] = {}
        self._enabled_source_ids: set[int] = set()
        self._rate_sampler = RateSampler()
        self._has_changed = False
        self._status_path = status_path(self.folder)
        #: The time and size of the status file as it was last written.
        self._published_stamp: list[int] | None = None
        self._head = 0
        self._passing_news = threading.Lock()
        self._publishing = threading.Lock()

    @property
    def handles(self) -> list[WorkerHandle]:
        """All of them, running or not."""
        return list(self._handles.values())

    def find(self, name: str | None) -> WorkerHandle | None:
        """Returns the handle of a source or target, if that has been started."""
        return self._handles.get(folded(name or ""))

    def of_kind(self, kind: Kind) -> list[WorkerHandle]:
        """Returns the handles of the sources, or of the targets."""
        return [handle for handle in self._handles.values() if handle.member.kind == kind]

    # Starting and stopping

    def start(self, loaded: LoadedEnvironment, entries: list[Entry]) -> None:
        """Starts these with their saved settings, the sources first."""
        self.loaded = loaded
        with Journal(self.folder) as journal:
            self._enrol(journal, loaded, entries)
            self._note_enabled_sources(journal, loaded)
            configs = [WorkerConfig(loaded, entry, journal) for entry in entries]
        for config in sorted(configs, key=lambda config: config.member.kind == Kind.TARGET):
            with shared_counters.mapped(config.counters_path, sync=False) as counters:
                for slots in (COUNTS, DURABLE_COUNTS, RATES):
                    shared_counters.fill(counters, slots)
            name = config.entry.name
            status = WorkerStatus(config.member.kind, name, started_with=config.fingerprint)
            old = self.status.workers.get(name)
            if old:
                status.last_well_with = old.last_well_with
            self.run(config, status)
        self.publish()

    def run(self, config: WorkerConfig, status: WorkerStatus) -> None:
        """Starts one source or target with settings that are fixed already."""
        handle = WorkerHandle(self, config, status)
        status.state = WorkerState.STARTING
        status.stopped_by = ""
        status.is_restarting = False
        self.status.workers = {**self.status.workers, status.name: status}
        handle.thread.start()
        self._handles = {**self._handles, folded(status.name): handle}
        self.changed()

    def make_room_for(self, entries: list[Entry]) -> None:
        """Raises `AdminError` if the system does not allow these besides those that run."""
        running = {key for key, handle in self._handles.items() if handle.is_live}
        open_files.allow_for(len(running | {folded(entry.name) for entry in entries}))

    def follow(self, loaded: LoadedEnvironment) -> None:
        """Applies the saved changes that wait for no restart: the journal's size, and removals."""
        for source in self.of_kind(Kind.SOURCE):
            limit = journal_limit(loaded.environment.context)
            source.order_for_good(messages.LimitJournal(limit))

        def is_saved(kind: Kind, name: str) -> bool:
            entry = loaded.environment.find(name)
            return entry is not None and entry.kind == kind

        removed = [each for each in self.handles if not is_saved(each.member.kind, each.name)]
        for handle in removed:
            if handle.is_live:
                text = "It has been removed from context.xml, so it stops."
                self.log.say("WARNING", handle.name, text)
        self.dismiss(removed)
        workers = self.status.workers
        kept = {name: each for name, each in workers.items() if is_saved(each.kind, name)}
        self.status.workers = kept
        with Journal(self.folder) as journal:
            named = [member for member in journal.members() if member.name]
            if any(member.is_present != is_saved(member.kind, member.name) for member in named):
                self._enrol(journal, loaded, [])
            self._note_enabled_sources(journal, loaded)
        if len(kept) != len(workers):
            self.changed()

    def stop(
        self, handles: list[WorkerHandle], meanwhile: Callable[[], object] = lambda: None
    ) -> None:
        """Stops these, and waits until they are closed."""
        for handle in handles:
            handle.stop()
        for handle in handles:
            while handle.thread.is_alive():
                handle.thread.join(TICK_SECONDS)
                self._watch()
                meanwhile()

    def dismiss(self, handles: list[WorkerHandle]) -> None:
        """Stops these, and forgets the settings that they were started with."""
        self.stop(handles)
        self._handles = {key: each for key, each in self._handles.items() if each not in handles}

    def leave_stopped(self, entry: Entry, account: str) -> None:
        """Shows one that is not started as stopped by someone."""
        status = self.status.workers.get(entry.name)
        if status is None:
            status = WorkerStatus(entry.kind, entry.name, WorkerState.STOPPED)
        status.stopped_by = account
        self.status.workers = {**self.status.workers, entry.name: status}

    def show_as_stopped(self, loaded: LoadedEnvironment, workers: Iterable[WorkerStatus]) -> None:
        """Keeps of these only what outlasts a run, and nothing of those that context.xml lacks."""
        kept = dict(self.status.workers)
        for old in workers:
            kept.pop(old.name, None)
            entry = loaded.environment.find(old.name)
            if entry and entry.name == old.name:
                kept[old.name] = WorkerStatus(
                    old.kind,
                    old.name,
                    WorkerState.STOPPED,
                    last_well_with=old.last_well_with,
                )
        self.status.workers = kept

    def _enrol(self, journal: Journal, loaded: LoadedEnvironment, starting: list[Entry]) -> None:
        for name in enrolment.enrol(journal, loaded, starting):
            text = "It is no longer in context.xml, so no more events are kept for it."
            self.log.say("WARNING", name, text)

    def _note_enabled_sources(self, journal: Journal, loaded: LoadedEnvironment) -> None:
        enabled = {folded(entry.name) for entry in entries_to_start(loaded, None)}
        sources = journal.members(Kind.SOURCE)
        self._enabled_source_ids = {each.id for each in sources if folded(each.name) in enabled}

    # Watching

    def tick(self) -> None:
        """Does what is due several times a second."""
        self.pass_on_endings()
        for source in self.of_kind(Kind.SOURCE):
            # A batch that waits for its time-out must not hold a full journal.
            holder = self.find(source.status.holder)
            if holder and holder.caught_up_to is not None:
                holder.caught_up_to = None
                holder.order(messages.Flush())
        status_stamp = self._status_stamp()
        # Someone may have deleted or overwritten it, even before its stamp was noted.
        if status_stamp is None or status_stamp != self._published_stamp:
            self._has_changed = True
        self._watch()

    def pass_on_endings(self) -> None:
        """Tells each target when all of its sources have ended. One that is not started has not."""
        sources = self.of_kind(Kind.SOURCE)
        expected = self._enabled_source_ids | {source.member.id for source in sources}
        ended = {each.member.id for each in sources if each.status.state == WorkerState.ENDED}
        for target in self.of_kind(Kind.TARGET):
            own = set(filter(target.member.reads, expected))
            if own and own <= ended:
                target.order_for_good(messages.SourcesEnded())
            else:
                target.withdraw(messages.SourcesEnded)

    def publish(self) -> None:
        """Writes the status and the report of the start."""
        with self._publishing:
            self._has_changed = False
            try:
                self.report.write(self.folder)
                write_status(self.folder, self.status)
            except AdminError as error:
                self._on_fatal(str(error))
            self._published_stamp = self._status_stamp()

    def watch_workers(self) -> None:
        """Shows each handle its counters."""
        self._rate_sampler.watch(self.handles)

    def _watch(self) -> None:
        self.watch_workers()
        if self._has_changed:
            self.publish()

    def _status_stamp(self) -> list[int] | None:
        match stamp(self._status_path):
            case [modified, _, size, _]:
                return [modified, size]
        return None

    # What the handles tell it

    def changed(self) -> None:
        """Has the status written soon."""
        self._has_changed = True
        self.news.set()

    def came_up(self, startup: Startup) -> None:
        """Adds to the report of the start."""
        with self._passing_news:
            self.report.startups = {**self.report.startups, startup.name: startup}
        self.changed()

    def pass_on(self, handle: WorkerHandle, report: messages.WorkerReport) -> None:
        """Acts on a worker's report that concerns others."""
        match report:
            case messages.DiskFull():
                self._on_fatal(report.reason)
            case messages.IdleChanged() | messages.Paused() | messages.Resumed() if self.gives_up:
                self.news.set()
            case messages.Written():
                self._wake_targets(report.head)
            case messages.CaughtUp():
                handle.caught_up_to = report.head
                self._wake_targets(report.head)

    def source_has_exited(self) -> None:
        """Looks at the journal, since the source may have died before it told of a write."""
        with contextlib.suppress(AdminError), Journal(self.folder) as journal:
            self._wake_targets(journal.head)

    def _wake_targets(self, head: int) -> None:
        with self._passing_news:
            self._head = max(self._head, head)
            # Only one that waits is woken, so that nothing piles up in the pipe of one that hangs.
            for target in self.of_kind(Kind.TARGET):
                seen = target.caught_up_to
                if seen is not None and seen < self._head:
                    target.caught_up_to = None
                    target.order(messages.Wake())
