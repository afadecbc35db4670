"""The environments that the window shows, and what is selected among them."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from admin_gui.gui.app import calling
from admin_gui.gui.app.background import Background, wait_for
from admin_gui.gui.app.contact_words import clock_text, outage_text
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.app.subscriptions import AwaitedAnswer, Subscriptions
from admin_gui.gui.app.unsettled_calls import UNSETTLED, UnsettledCalls
from admin_gui.model.contact import Contact, ContactState
from admin_gui.model.entries import Entry, folded
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.figures import with_figures
from admin_gui.model.hosts import HostPath, Server, host_path, server_of
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.packages import Package
from admin_gui.model.problems import Problem, Severity
from admin_gui.model.run_state import RunState
from admin_gui.model.saved_settings import DraftState, SaveOutcome
from admin_gui.model.watching import Interest, Subscribed, Update, WatchingFailure
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host

T = TypeVar("T")

_CONNECTING = Contact(ContactState.CONNECTING)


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
    #: A server has become unreachable, or is connected again.
    contacts_changed = Signal()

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
        #: For each server that has answered or failed.
        self.contacts: dict[Server, Contact] = {}
        #: The name of each environment on a server, as the user's list has it.
        self._names_on_servers: dict[HostPath, str] = {}
        self.unsettled = UnsettledCalls(self.background, self._contact_with)
        self._subscriptions = Subscriptions(
            self.subscription, self.background, self._take, self._take_contact
        )
        self._wants_figures = False
        self._wants_all_figures = False
        self._edited: list[tuple[HostPath, Entry]] = []
        self._take_servers(subscribed.on_servers)

    def start(self) -> None:
        """Begins to follow the environments, which can wait until the window is painted."""
        self._subscriptions.start()

    def close(self) -> None:
        """Ends the subscription and the jobs in the background."""
        self._subscriptions.close()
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
            self.require_contact(folder)
            raise AdminError(environment.error)
        return environment.view

    def distinct_name(self, folder: HostPath) -> str:
        """Returns an environment's name, with its server if another has that name too."""
        environment = self.environments.get(folder)
        if environment is None:
            return folder.name
        for other in self.environments.values():
            if other is not environment and folded(other.name) == folded(environment.name):
                return environment.title
        return environment.name

    def outage(self, folder: HostPath | None) -> Contact | None:
        """Returns how the window stands with an environment's server, unless all is up to date."""
        server = server_of(folder)
        if server is None or folder not in self.environments:
            return None
        contact = self.contacts.get(server, _CONNECTING)
        if not contact.is_connected:
            return contact
        if self.environments[folder].is_unread:
            return _CONNECTING
        return None

    def problems_of(self, folder: HostPath) -> list[Problem]:
        """Returns what is amiss in an environment, after what is amiss with its server."""
        problems = self.problems.get(folder, [])
        server = server_of(folder)
        if server is None or server not in self.contacts:
            return problems
        contact = self.contacts[server]
        if contact.is_connected:
            severity = Severity.INFO
            message = clock_text(server, contact)
        else:
            severity = Severity.ERROR
            message = outage_text(server, contact)
        if not message:
            return problems
        return [Problem(severity, folder, message, is_of_server=True), *problems]

    def all_problems(self) -> list[Problem]:
        """Returns those of every environment."""
        return [each for folder in self.environments for each in self.problems_of(folder)]

    def require_contact(self, folder: HostPath | None) -> None:
        """Raises `AdminError` during an outage, which a call would only wait for."""
        outage = self.outage(folder)
        if outage is not None:
            raise AdminError(outage.reason or f"Still connecting to {server_of(folder)}.")

    def retry(self, server: Server) -> None:
        """Has an unreachable server tried again at once."""
        self._subscriptions.retry(server)

    def now(self, folder: HostPath) -> float:
        """Returns the time by the clock of an environment's host."""
        server = server_of(folder)
        if server is None:
            return time.time()
        return time.time() + self.contacts.get(server, _CONNECTING).ahead_seconds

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
        folder: HostPath,
        doing: str,
        work: Callable[[Host], T],
        cancel: threading.Event | None = None,
        on_progress: Callable[[Any], object] | None = None,
    ) -> T:
        """Returns what `work` makes of the host, once its outcome is shown, also if it fails."""
        with self.showing_outcome(parent, folder, doing):
            return self.wait_for_call(parent, folder, doing, work, cancel, on_progress)

    @contextlib.contextmanager
    def showing_outcome(
        self, parent: QWidget, folder: HostPath | None, doing: str
    ) -> Iterator[None]:
        """Shows what the block's call has changed. If its answer does not come, that is later."""
        listed_before = set(self._names_on_servers)
        try:
            yield
        except UNSETTLED as call:
            raise self.unsettled.report_later(call, doing) from None
        except BaseException:
            self.catch_up(parent, folder)
            raise
        self.catch_up(parent, folder, listed_before)

    def wait_for_call(
        self,
        parent: QWidget,
        folder: HostPath | None,
        doing: str,
        work: Callable[[Host], T],
        cancel: threading.Event | None = None,
        on_progress: Callable[[Any], object] | None = None,
    ) -> T:
        """Returns what `work` makes of the host. The user need not wait for a server that hangs."""
        self.require_contact(folder)
        return calling.call_on(parent, server_of(folder), doing, work, cancel, on_progress)

    def save(self, parent: QWidget, folder: HostPath, doing: str, draft: DraftState) -> SaveOutcome:
        """Saves an editor's edits, and shows the outcome, in one round trip.

        Raises one of `UNSETTLED` if the answer does not come.
        """
        self.require_contact(folder)
        answer = self._subscriptions.prepare(server_of(folder), folder)

        def save(host: Host) -> SaveOutcome:
            return host.at(folder).watching.save_and_attend(folder, draft, answer.attention)

        try:
            outcome = self.wait_for_call(parent, folder, doing, save)
        except UNSETTLED:
            raise
        except BaseException:
            self.catch_up(parent, folder)
            raise
        if answer.is_next:
            self._wait_for_answer(parent, answer, server_of(folder))
        else:
            self.catch_up(parent, folder)
        return outcome

    def catch_up(
        self,
        parent: QWidget,
        folder: HostPath | None = None,
        listed_before: set[HostPath] | None = None,
    ) -> None:
        """Returns once all that has changed so far is shown, but for the settings' problems.

        It looks harder at one environment, by default the selected one. Of the servers, it waits
        only for that one's, and for those of which the list has got an environment that is not
        among `listed_before`. By default those are the ones that the window has now.
        """
        folder = folder or self._shown_folder
        if listed_before is None:
            listed_before = set(self._names_on_servers)
        self._wait_for_answer(parent, self._subscriptions.ask(None, folder), None)
        awaited = self._names_on_servers.keys() - listed_before
        if folder in self._names_on_servers and self.outage(folder) is None:
            awaited.add(folder)
        for server in set(map(server_of, awaited)):
            self._wait_for_answer(parent, self._subscriptions.ask(server, folder), server)

    def catch_up_then(self, folder: HostPath, then: Callable[[], object]) -> None:
        """Catches up with one environment without holding up the user, and then makes a call."""

        def answered(_: None) -> None:
            self._subscriptions.deliver()
            then()

        self.background.run(self._subscriptions.ask(server_of(folder), folder).wait, answered)

    def _wait_for_answer(
        self, parent: QWidget, answer: AwaitedAnswer, server: Server | None
    ) -> None:
        cancel = None if server is None else threading.Event()
        wait_for(parent, "Reading the settings", partial(answer.wait, cancel), cancel)
        self._subscriptions.deliver()

    def _send_interest(self) -> None:
        interest = Interest(
            shown=self._shown_folder,
            wants_figures=self._wants_figures,
            edited=self._edited,
            wants_all_figures=self._wants_all_figures,
        )
        self._subscriptions.show(interest)

    def _contact_with(self, server: Server) -> Contact | None:
        """Returns None for a server that has no environment in the list."""
        if server not in map(server_of, self._names_on_servers):
            return None
        return self.contacts.get(server, _CONNECTING)

    def _take_contact(self, server: Server, contact: Contact) -> None:
        self.contacts[server] = contact
        self.unsettled.follow_contacts()
        self.contacts_changed.emit()
        self.run_states_changed.emit()
        self.problems_changed.emit()

    def _take(self, server: Server | None, update: Update) -> None:
        """Stores all of an update before any signal, so that nobody sees half of it."""
        if server is not None:
            update = _as_listed(update, self._names_on_servers)
        elif update.on_servers is not None:
            for_list = self._take_servers(update.on_servers)
            update.environments += for_list.environments
            update.forgotten += for_list.forgotten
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

    def _take_servers(self, names_by_url: Mapping[str, str]) -> Update:
        """Follows the environments on servers that the list has. Returns what that changes."""
        names = {host_path(url): name for url, name in names_by_url.items()}
        update = Update(forgotten=list(self._names_on_servers.keys() - names.keys()))
        for folder, name in names.items():
            if name != self._names_on_servers.get(folder):
                known = self.environments.get(folder, ListedEnvironment(folder, name))
                self.environments[folder] = replace(known, name=name)
                update.environments.append(self.environments[folder])
            if folder in self.run_states:
                self.run_states[folder].name = name
        self._names_on_servers = names
        for server in self.contacts.keys() - set(map(server_of, names)):
            del self.contacts[server]
        self._subscriptions.follow_on_servers(names)
        self.unsettled.follow_contacts()
        return update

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
        for folder in update.figures.keys() & self.run_states.keys():
            self.run_states[folder] = with_figures(self.run_states[folder], update.figures[folder])
        signals: list[Callable[[], object]] = []
        if has_changed:
            signals.append(self.run_states_changed.emit)
        if update.run_states or update.figures:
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


def _as_listed(update: Update, names: Mapping[HostPath, str]) -> Update:
    """Returns a server's update under the names of the user's list, and only what that has."""
    environments = [each for each in update.environments if each.folder in names]
    run_states = [each for each in update.run_states if each.folder in names]
    return Update(
        environments=[replace(each, name=names[each.folder]) for each in environments],
        settings=update.settings,
        run_states=[replace(each, name=names[each.folder]) for each in run_states],
        figures=update.figures,
        problems={folder: each for folder, each in update.problems.items() if folder in names},
        failures=update.failures,
    )


def _error_of(failure: WatchingFailure) -> Exception:
    if not failure.traceback:
        return AdminError(failure.message)
    error = RuntimeError(failure.message)
    error.add_note(failure.traceback)
    return error


def _raise(error: Exception) -> None:
    """The window shows and logs an error that nothing catches."""
    raise error
