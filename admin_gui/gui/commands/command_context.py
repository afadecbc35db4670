"""What a command of the window works with."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtWidgets import QApplication, QWidget

from admin_gui.gui.app import calling
from admin_gui.gui.app.activity import Activity, Transition
from admin_gui.gui.app.node import Node
from admin_gui.gui.app.window_controls import ViewName, WindowControls
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.dialogs.questions import with_answer
from admin_gui.gui.window.tabs import Tabs
from admin_gui.model.consent import NO_CONSENT, Consent, ConsentNeeded
from admin_gui.model.entries import Entry
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.errors import Cancelled
from admin_gui.model.hosts import HostPath, Server
from admin_gui.model.verification import Verification, VerifyProgress
from admin_gui.sdk.errors import AdminError
from admin_gui.service import EnvironmentService, Host, Request
from admin_gui.service.user_list import UserList

if TYPE_CHECKING:
    from admin_gui.service.caller_files import CallerFiles

T = TypeVar("T")


@dataclass
class CommandContext:
    """Gives a command the selection, the tabs and the way to the service."""

    workspace: Workspace
    activity: Activity
    tabs: Tabs
    window: WindowControls

    def say(self, message: str) -> None:
        """Shows a short message in the status bar."""
        self.window.say(message)

    def show_view(self, name: ViewName) -> None:
        """Brings a view below the tabs to the front."""
        self.window.show_view(name)

    @property
    def parent(self) -> QWidget:
        """Where a dialog belongs."""
        return QApplication.activeModalWidget() or self.tabs.window()

    @property
    def node(self) -> Node:
        """The selected row."""
        if self.workspace.selected is None:
            raise AdminError("Select an environment first.")
        return self.workspace.selected

    @property
    def folder(self) -> HostPath:
        """The folder of the selected environment."""
        return self.node.folder

    @property
    def view(self) -> EnvironmentView:
        """The selected environment."""
        return self.workspace.view(self.folder)

    @property
    def entry(self) -> Entry:
        """The selected source or target, with its standard settings only."""
        return self.view.entry(self.node.name)

    def call(
        self,
        folder: HostPath,
        doing: str,
        work: Callable[[EnvironmentService], T],
        cancel: threading.Event | None = None,
        on_progress: Callable[[Any], object] | None = None,
    ) -> T:
        """Returns what `work` makes of an environment's service, once the outcome is shown."""

        def work_on_host(host: Host) -> T:
            return work(host.environment(folder))

        return self.workspace.call(self.parent, folder, doing, work_on_host, cancel, on_progress)

    def call_host(
        self,
        server: Server | None,
        doing: str,
        work: Callable[[Host], T],
        cancel: threading.Event | None = None,
    ) -> T:
        """Returns what `work` makes of the host, once the outcome is shown.

        `server` is the one that the work needs, if any.
        """
        with self.workspace.showing_outcome(self.parent, None, doing):
            return calling.call_on(self.parent, server, doing, work, cancel)

    def call_list(self, server: Server | None, doing: str, work: Callable[[UserList], T]) -> T:
        """Does the same with the user's list."""
        return self.call_host(server, doing, lambda host: work(UserList(host)))

    def call_with_files(self, folder: HostPath, doing: str, work: Callable[[CallerFiles], T]) -> T:
        """Does what `call` does, for a call that uploads or downloads. The user can cancel it."""
        # Imported on first use, to keep the window's start quick.
        from admin_gui.service.caller_files import CallerFiles

        cancel = threading.Event()
        return self.call(folder, doing, lambda service: work(CallerFiles(service)), cancel)

    def steer(
        self,
        folder: HostPath,
        transition: Transition,
        work: Callable[[EnvironmentService], object],
        on_error: Callable[[Exception], object] | None = None,
        consent: Consent = NO_CONSENT,
    ) -> None:
        """Begins a long call on an adapter, which is shown as busy until the outcome is.

        The call is repeated once the user has answered its question. An error goes to `on_error`,
        or else is shown.
        """
        again = partial(self.steer, folder, transition, work, on_error)
        failed = partial(self._ask_or_report, consent, again, on_error or self.activity.failed.emit)
        service = Host(Request(consent)).environment(folder)
        self.activity.steer(folder, transition, lambda: work(service), failed)

    def verify(
        self,
        folder: HostPath,
        name: str,
        work: Callable[[EnvironmentService], Verification],
        consent: Consent = NO_CONSENT,
    ) -> None:
        """Begins a Verify or a Repair of a target, which goes on whichever tabs are open.

        The call is repeated once the user has answered its question.
        """

        def call(cancel: threading.Event, on_progress: Callable[[VerifyProgress], None]) -> None:
            result = work(Host(Request(consent, cancel, on_progress)).environment(folder))
            self.workspace.background.post(partial(self.say, f"{name}: {result.summary}"))

        again = partial(self.verify, folder, name, work)
        report = partial(self._report_unverified, name)
        failed = partial(self._ask_or_report, consent, again, report)
        self.activity.verify(folder, name, call, failed)

    def _report_unverified(self, name: str, error: Exception) -> None:
        """Names the target, since the user may have turned to something else meanwhile."""
        if isinstance(error, AdminError) and not isinstance(error, Cancelled):
            prompts.tell(self.parent, f"{name} was not verified", str(error))
        else:
            self.activity.failed.emit(error)

    def _ask_or_report(
        self,
        consent: Consent,
        again: Callable[[Consent], object],
        report: Callable[[Exception], object],
        error: Exception,
    ) -> None:
        """Puts a long call's question, and repeats the call with the answer."""
        if not isinstance(error, ConsentNeeded):
            report(error)
            return
        try:
            answered = with_answer(self.parent, error, consent)
        except Cancelled:
            return
        again(answered)
