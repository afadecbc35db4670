"""Looks at the listed environments in rounds, and tells a window what has changed.

It polls, since the system's change notices miss network drives, and files that an editor replaces.
One thread makes the rounds and owns all state. Scans and the search for problems take long, so
they have threads of their own, and leave their results in the inbox.
"""

from __future__ import annotations

import contextlib
import queue
import threading
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from admin_gui.actions.environments import problems
from admin_gui.actions.settings import reading
from admin_gui.actions.watching.figure_budget import FigureBudget
from admin_gui.actions.watching.watched_adapter import WatchedAdapter
from admin_gui.actions.watching.watched_environment import WatchedEnvironment
from admin_gui.actions.watching.watched_list import WatchedFolders, WatchedList
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import registry
from admin_gui.model.entries import Entry, folded
from admin_gui.model.errors import Cancelled
from admin_gui.model.hosts import local_path
from admin_gui.model.packages import Package, Scan
from admin_gui.model.problems import Problem, Severity
from admin_gui.model.saved_settings import SavedSettings
from admin_gui.model.watching import Interest, Update, WatchingFailure
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError

_PAUSE_SECONDS = 0.3
_PATIENCE_AT_END_SECONDS = 2

#: What other threads ask of the rounds: a new `Interest`, or a function for their thread to call.
Inbox = queue.SimpleQueue[Interest | Callable[[], object]]


@dataclass
class _Told:
    """Notes what the window has of one environment."""

    environment: WatchedEnvironment
    has_search_texts: bool = False
    adapter: WatchedAdapter | None = None
    #: The folded names of the entries whose editors are up to date.
    edited: set[str] = field(default_factory=set)
    adapter_problems: list[Problem] = field(default_factory=list)
    #: None until they were first looked for.
    settings_problems: list[Problem] | None = None
    needs_examining: bool = True


class Subscription:
    """Goes on from the environments that the window has been given."""

    def __init__(
        self,
        watched: WatchedFolders,
        inbox: Inbox,
        cancel: threading.Event,
        give_way: Callable[[], object] = lambda: None,
    ) -> None:
        self._give_way = give_way
        self._watched = watched
        self._inbox = inbox
        self._cancel = cancel
        self._told = {folder: _Told(each) for folder, each in watched.environments.items()}
        self._interest = Interest()
        self._touched: set[Path] = set()
        self._update = Update()
        self._failures_of_last_round: set[WatchingFailure] = set()
        self._failures_of_this_round: set[WatchingFailure] = set()
        self._is_examining = False
        self._threads: list[threading.Thread] = []

    def run(self, on_update: Callable[[Update], object]) -> None:
        """Makes rounds until it is cancelled."""
        self._in_background(self._cancel.wait)  # its end wakes the rounds
        answered = 0
        pause = 0.0
        while not self._cancel.is_set():
            self._update = Update(answers=answered)
            self._empty_inbox(pause)
            if self._cancel.is_set():
                break
            self._make_round()
            self._update.answers = self._interest.number
            update = self._to_send(is_awaited=self._update.answers != answered)
            if update != Update(answers=answered):
                on_update(update)
            answered = self._interest.number
            pause = _PAUSE_SECONDS
        for thread in self._threads:
            thread.join(_PATIENCE_AT_END_SECONDS)

    def _follow_list(self) -> None:
        """Has `_watched` hold the environments that are to be followed now."""
        raise NotImplementedError

    def _to_send(self, *, is_awaited: bool) -> Update:
        return self._update

    def _empty_inbox(self, pause: float) -> None:
        with contextlib.suppress(queue.Empty):
            self._take(self._inbox.get(timeout=pause))
            while True:
                self._take(self._inbox.get_nowait())

    def _take(self, message: Interest | Callable[[], object]) -> None:
        if not isinstance(message, Interest):
            message()
            return
        if message.touched:
            self._touched.add(local_path(message.touched))
        if message.number > self._interest.number:
            self._interest = message

    def _make_round(self) -> None:
        self._follow_list()
        for folder in self._told.keys() - self._watched.environments.keys():
            del self._told[folder]
            self._update.forgotten.append(folder)
        for folder in self._touched:
            with self._reporting():
                self._watched.recall_scans(folder)
        edited_folders = [folder for folder, _ in self._interest.edited]
        in_use = {self._interest.shown, *self._touched, *edited_folders}
        for folder in list(self._watched.environments):
            self._give_way()
            with self._reporting():
                self._watched.follow_files(folder, in_use)
            with self._reporting():
                self._tell_of(self._watched.environments[folder])
        self._touched = set()
        self._failures_of_last_round = self._failures_of_this_round
        self._failures_of_this_round = set()
        self._watched.scans.end_round()
        self._scan_what_is_new()
        self._examine_next()

    def _tell_of(self, environment: WatchedEnvironment) -> None:
        folder = environment.folder
        environment.note_tables()
        told = self._told.get(folder)
        if told is None or told.environment is not environment:
            told = self._told.setdefault(folder, _Told(environment))
            told.environment = environment
            told.edited = set()
            told.needs_examining = True
            self._update.environments.append(environment.listed(environment.search_texts()))
        elif not told.has_search_texts:
            self._update.search_texts[folder] = environment.search_texts()
        told.has_search_texts = True
        self._tell_of_adapter(told)
        if environment.loaded:
            self._tell_editors(told, environment.loaded)

    def _tell_of_adapter(self, told: _Told) -> None:
        """Adds the adapter's run state and problems to the update, if they have changed.

        While context.xml is broken, it goes by the last settings that could be read.
        """
        folder = told.environment.folder
        loaded = told.environment.loaded
        if loaded and (told.adapter is None or told.adapter.loaded is not loaded):
            told.adapter = WatchedAdapter(loaded)
        if told.adapter is None:
            return
        is_shown = folder == self._interest.shown
        earlier_findings = told.adapter.findings_stamp
        wants_figures = is_shown and self._interest.wants_figures
        state = told.adapter.news(
            is_shown=is_shown,
            is_touched=folder in self._touched,
            with_figures=wants_figures or self._interest.wants_all_figures,
        )
        if state is None:
            return
        self._update.run_states.append(state)
        if told.adapter.findings_stamp != earlier_findings:
            # A licence may end soon, a name match nothing, or a type have been seen to change.
            told.needs_examining = True
            told.edited = set()
        found = problems.of_adapter(folder, state.overview)
        if found != told.adapter_problems:
            told.adapter_problems = found
            self._tell_problems(told)

    def _tell_editors(self, told: _Told, loaded: LoadedEnvironment) -> None:
        entries = [entry for folder, entry in self._interest.edited if folder == loaded.folder]
        for entry in entries:
            if folded(entry.name) not in told.edited:
                self._give_way()
                self._update.settings.append(_settings_or_error(loaded, entry))
        told.edited = {folded(entry.name) for entry in entries}

    def _tell_problems(self, told: _Told) -> None:
        found = problems.merged(told.adapter_problems, told.settings_problems or [])
        self._update.problems[told.environment.folder] = found

    def _scan_what_is_new(self) -> None:
        scans = self._watched.scans
        by_time_limit: dict[float, list[Package]] = {}
        for environment in self._watched.environments.values():
            for package in environment.unscanned:
                if environment.loaded and package not in scans.under_way:
                    scans.under_way.add(package)
                    by_time_limit.setdefault(environment.loaded.view.time_limit, []).append(package)

        def on_result(scan: Scan) -> None:
            self._inbox.put(partial(scans.add, scan))

        for limit, packages in by_time_limit.items():
            self._in_background(
                partial(catalog.scan, packages, limit, on_result=on_result, cancel=self._cancel)
            )

    def _examine_next(self) -> None:
        """Looks for the problems in one environment's settings at a time, the shown one first."""
        waiting = [told for told in self._told.values() if told.needs_examining]
        if self._is_examining or not waiting:
            return
        shown = [told for told in waiting if told.environment.folder == self._interest.shown]
        told = (shown or waiting)[0]
        told.needs_examining = False
        self._is_examining = True
        self._in_background(partial(self._examine, told.environment))

    def _examine(self, environment: WatchedEnvironment) -> None:
        found = None
        try:
            if environment.loaded:
                found = problems.of_settings(environment.loaded, self._give_way)
            else:
                found = [Problem(Severity.ERROR, environment.folder, environment.error)]
        finally:
            self._inbox.put(partial(self._examined, environment.folder, found))

    def _examined(self, folder: Path, found: list[Problem] | None) -> None:
        self._is_examining = False
        told = self._told.get(folder)
        if told and found is not None and found != told.settings_problems:
            told.settings_problems = found
            self._tell_problems(told)

    def _in_background(self, work: Callable[[], object]) -> None:
        def run() -> None:
            try:
                work()
            except Exception as error:
                self._inbox.put(partial(self._report, error))
            else:
                self._inbox.put(lambda: None)

        thread = threading.Thread(target=run, name="watching", daemon=True)
        self._threads = [each for each in self._threads if each.is_alive()]
        self._threads.append(thread)
        thread.start()

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        """Tells the window of an error in the block, and lets the round go on."""
        try:
            yield
        except Exception as error:
            self._report(error)

    def _report(self, error: Exception) -> None:
        """Adds an error to the update.

        An error that comes again in each round is told once.
        """
        if isinstance(error, Cancelled):
            return
        if isinstance(error, AdminError):
            failure = WatchingFailure(str(error))
        else:
            failure = WatchingFailure(str(error), "".join(traceback.format_exception(error)))
        if failure not in self._failures_of_last_round | self._failures_of_this_round:
            self._update.failures.append(failure)
        self._failures_of_this_round.add(failure)


class ListSubscription(Subscription):
    """Follows the user's list, for a window on this machine."""

    def __init__(
        self,
        watched: WatchedList,
        inbox: Inbox,
        cancel: threading.Event,
        give_way: Callable[[], object],
    ) -> None:
        super().__init__(watched, inbox, cancel, give_way)
        self._list = watched

    def _follow_list(self) -> None:
        with self._reporting():
            self._list.follow_list()
        earlier = self._list.on_servers
        with self._reporting():
            self._list.follow_server_list()
        if self._list.on_servers != earlier:
            self._update.on_servers = self._list.on_servers


class ServerSubscription(Subscription):
    """Follows the folders that the `Interest` names, for a window on another machine."""

    def __init__(self, inbox: Inbox, cancel: threading.Event) -> None:
        super().__init__(WatchedFolders(), inbox, cancel)
        self._budget = FigureBudget()

    def _follow_list(self) -> None:
        folders = [local_path(folder) for folder in self._interest.folders]
        if set(folders) == self._watched.environments.keys():
            return
        # This account's own list is what tells a copied folder from its original.
        listed = {}
        with self._reporting():
            listed = registry.listed()
        with self._reporting():
            self._watched.follow_folders({folder: listed.get(folder, "") for folder in folders})

    def _to_send(self, *, is_awaited: bool) -> Update:
        return self._budget.thinned(self._update, is_awaited=is_awaited)


def _settings_or_error(loaded: LoadedEnvironment, entry: Entry) -> SavedSettings:
    try:
        return reading.for_editor(loaded, entry)
    except AdminError as error:
        return SavedSettings(loaded.front_end_view, entry, error=str(error))
