"""The environments that the window shows, and what is selected among them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from admin_gui.gui.app import calling
from admin_gui.gui.app.background import Background, wait_for
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.app.subscription_client import SubscriptionClient
from admin_gui.model.entries import Entry
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.hosts import HostPath
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.packages import Package
from admin_gui.model.problems import Problem, Severity
from admin_gui.model.run_state import RunState
from admin_gui.model.watching import Interest, Subscribed, Update, WatchingFailure
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host

T = TypeVar("T")


class Workspace(QObject):
    """Holds what the subscription has told so far, and signals each change."""

    #: An environment came, went or changed. The argument is its folder.
    changed = Signal(object)
    #: The `SavedSettings` of an entry that has an editor, which may have changed.
    settings_read = Signal(object)
    #: A state or a report has changed, or the settings that it is about.
    run_states_changed = Signal()
    #: A run state was read again, which happens several times a second while its adapter runs.
    figures_changed = Signal()
    problems_changed = Signal()
    validity_changed = Signal()
    search_texts_changed = Signal()
    selection_changed = Signal()

    def __init__(self, subscribed: Subscribed, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.background = Background(self)
        self.subscription = subscribed.subscription
        self.environments = {each.folder: each for each in subscribed.environments}
        self.run_states: dict[HostPath, RunState] = {}
        self.problems: dict[HostPath, list[Problem]] = {}
        #: By environment, the packages and the names of the entries whose settings have an error.
        self.invalid: dict[HostPath, set[str | Package | None]] = {}
        self.selected: Node | None = None
        #: Where several sources or targets are selected: all of them, with `selected`.
        self.selected_together: tuple[Node, ...] = ()
        self._client = SubscriptionClient(self.subscription, self.background, self._take, _raise)
        self._is_started = False
        self._interest_number = 0
        self._wants_figures = False
        self._wants_all_figures = False
        self._edited: list[tuple[HostPath, Entry]] = []

    def start(self) -> None:
        """Begins to follow the environments, which can wait until the window is painted."""
        if not self._is_started:
            self._is_started = True
            self._client.start()
            self._send_interest()

    def close(self) -> None:
        """Ends the subscription and the jobs in the background."""
        self._client.close()
        self.background.close()

    @property
    def current(self) -> ListedEnvironment | None:
        """The environment of the selected row."""
        return self.environments.get(self.selected.folder) if self.selected else None

    def view(self, folder: HostPath) -> EnvironmentView:
        """Returns a listed environment. Raises `AdminError` if it cannot be opened."""
        environment = self.environments.get(folder)
        if environment is None:
            raise AdminError(f"{folder} is no longer in the list of environments.")
        if environment.view is None:
            raise AdminError(environment.error)
        return environment.view

    def entry(self, node: Node | None) -> Entry | None:
        """Returns the source or target that a row stands for, if it does."""
        if node is None or node.kind != NodeKind.ENTRY:
            return None
        environment = self.environments.get(node.folder)
        if environment is None or environment.view is None:
            return None
        return environment.view.find(node.name)

    def select(self, node: Node | None, among: Sequence[Node] = ()) -> None:
        """Selects a row, and those `among` some others that go with it. Commands act on them."""
        together = self._of_same_kind(node, among)
        if node == self.selected and together == self.selected_together:
            return
        self.selected_together = together
        earlier_folder = self._shown_folder
        self.selected = node
        if self._shown_folder != earlier_folder:
            self._send_interest()
        self.selection_changed.emit()

    def _of_same_kind(self, node: Node | None, among: Sequence[Node]) -> tuple[Node, ...]:
        """Returns the entries of the node's environment and kind, if there are several."""
        entry = self.entry(node)
        if node is None or entry is None:
            return ()
        alike = []
        for other in among:
            other_entry = self.entry(other)
            if other.folder == node.folder and other_entry and other_entry.kind == entry.kind:
                alike.append(other)
        return tuple(alike) if len(alike) > 1 else ()

    @property
    def _shown_folder(self) -> HostPath | None:
        return self.selected.folder if self.selected else None

    @property
    def wants_figures(self) -> bool:
        """Whether the selected environment's journal is read for counts and rates."""
        return self._wants_figures

    @wants_figures.setter
    def wants_figures(self, wanted: bool) -> None:
        if wanted != self._wants_figures:
            self._wants_figures = wanted
            self._send_interest()

    def follow_all_figures(self, is_wanted: bool) -> None:
        """Has every environment's journal read for counts and rates, or no longer."""
        self._wants_all_figures = is_wanted
        self._send_interest()

    def follow_settings(self, edited: list[tuple[HostPath, Entry]]) -> None:
        """Names the entries that have an editor. `settings_read` then tells of changes to them."""
        self._edited = edited
        self._send_interest()

    def call(
        self,
        parent: QWidget,
        folder: HostPath | None,
        doing: str,
        work: Callable[[Host], T],
        cancel: threading.Event | None = None,
        on_progress: Callable[[Any], object] | None = None,
    ) -> T:
        """Returns what `work` makes of the host, once its outcome is shown, also if it fails."""
        try:
            return calling.call_host(parent, doing, work, cancel, on_progress)
        finally:
            self.catch_up(parent, folder)

    def catch_up(self, parent: QWidget, folder: HostPath | None = None) -> None:
        """Returns once all that has changed so far is shown, but for the settings' problems.

        It looks harder at one environment, by default the selected one.
        """
        self.start()
        interest = self._next_interest(folder or self._shown_folder)
        wait_for(parent, "Reading the settings", partial(self._client.send, interest))
        self._client.deliver()

    def catch_up_then(self, folder: HostPath, then: Callable[[], object]) -> None:
        """Does what `catch_up` does without holding up the user, and then makes a call."""

        def answered(_: None) -> None:
            self._client.deliver()
            then()

        self.start()
        self.background.run(partial(self._client.send, self._next_interest(folder)), answered)

    def _send_interest(self) -> None:
        if self._is_started:
            self.background.run(partial(self._client.send, self._next_interest(None)))

    def _next_interest(self, touched: HostPath | None) -> Interest:
        self._interest_number += 1
        return Interest(
            self._interest_number,
            self._shown_folder,
            self._wants_figures,
            self._edited,
            touched,
            self._wants_all_figures,
        )

    def _take(self, update: Update) -> None:
        """Stores all of an update before any signal, so that nobody sees half of it."""
        signals = [
            *self._take_environments(update),
            *self._take_run_states(update),
            *self._take_problems(update),
        ]
        for emit in signals:
            emit()
        has_list_changed = update.environments or update.forgotten
        if has_list_changed and self.selected_together:
            self.select(self.selected, self.selected_together)  # some may be gone
        if has_list_changed and self.current is None:
            rows = (Node(NodeKind.ENVIRONMENT, folder) for folder in self.environments)
            self.select(next(rows, None))
        for failure in update.failures:
            self.background.post(partial(_raise, _error_of(failure)))

    def _take_environments(self, update: Update) -> list[Callable[[], object]]:
        signals: list[Callable[[], object]] = []
        for settings in update.settings:
            signals.append(partial(self.settings_read.emit, settings))
        for folder in update.forgotten:
            del self.environments[folder]
            self.run_states.pop(folder, None)
            signals.append(partial(self.changed.emit, folder))
        for environment in update.environments:
            self.environments[environment.folder] = environment
            signals.append(partial(self.changed.emit, environment.folder))
        for folder, search_texts in update.search_texts.items():
            self.environments[folder].search_texts = search_texts
        if update.search_texts:
            signals.append(self.search_texts_changed.emit)
        return signals

    def _take_run_states(self, update: Update) -> list[Callable[[], object]]:
        has_changed = bool(update.environments or update.forgotten)
        for run_state in update.run_states:
            earlier = self.run_states.get(run_state.folder)
            if earlier is None or earlier.outline() != run_state.outline():
                has_changed = True
            self.run_states[run_state.folder] = run_state
        signals: list[Callable[[], object]] = []
        if has_changed:
            signals.append(self.run_states_changed.emit)
        if update.run_states:
            signals.append(self.figures_changed.emit)
        return signals

    def _take_problems(self, update: Update) -> list[Callable[[], object]]:
        earlier_invalid = dict(self.invalid)
        for folder, problems in update.problems.items():
            self.problems[folder] = problems
            self.invalid[folder] = {
                problem.package or problem.name
                for problem in problems
                if problem.severity == Severity.ERROR and not problem.is_of_adapter
            }
        for folder in update.forgotten:
            self.problems.pop(folder, None)
            self.invalid.pop(folder, None)
        signals: list[Callable[[], object]] = []
        if self.invalid != earlier_invalid:
            signals.append(self.validity_changed.emit)
        if update.problems or update.forgotten:
            signals.append(self.problems_changed.emit)
        return signals


def _error_of(failure: WatchingFailure) -> Exception:
    if not failure.traceback:
        return AdminError(failure.message)
    error = RuntimeError(failure.message)
    error.add_note(failure.traceback)
    return error


def _raise(error: Exception) -> None:
    """The window shows and logs an error that nothing catches."""
    raise error
