"""The tab that compares two environments, or two versions of one."""

from __future__ import annotations

import threading
from functools import partial

from PySide6.QtCore import QObject, Signal

from admin_gui.gui.app.background import Background, LatestJob
from admin_gui.gui.app.counterpart import counterpart
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs.csv_file import save_csv
from admin_gui.gui.pages.page import Header, Page, PageKind
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import focus, inputs, labels, layouts, text
from admin_gui.gui.widgets.difference_tree import DifferenceTree
from admin_gui.model import audit, comparison, drift
from admin_gui.model.differences import Difference
from admin_gui.model.hosts import HostPath, host_path
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.versions import SavedVersion
from admin_gui.service import Host, Request

_LONGEST_SUMMARY = 60
#: The list of versions starts with the present state and the latest version, which are alike.
_ROW_OF_PREVIOUS_VERSION = 2


class _VersionPicker(QObject):
    """Lets the user choose an environment, and one of its versions."""

    #: The choice is complete, and may be another than before.
    picked = Signal()

    def __init__(self, side: str, workspace: Workspace, background: Background) -> None:
        super().__init__(background)
        self._workspace = workspace
        self._listing = LatestJob(background)
        #: Whether to choose the version before the latest, once the versions are in.
        self.wants_previous_version = False
        self.environment = inputs.choice(f"{side} environment")
        self.version = inputs.choice(f"{side} version")
        self.environment.activated.connect(lambda: self.show(self.folder))
        self.version.activated.connect(self.picked)

    @property
    def is_ready(self) -> bool:
        return not self._listing.is_running

    @property
    def folder(self) -> HostPath:
        return host_path(self.environment.currentData() or "")

    @property
    def number(self) -> int | None:
        """The chosen version, or None for the environment as it is now."""
        return self.version.currentData() or None

    @property
    def title(self) -> str:
        name = self.environment.currentText()
        return f"{name}, version {self.number}" if self.number else name

    def show(self, folder: HostPath, number: int | None = None) -> None:
        """Fills both lists anew, and chooses this environment and version if they still exist."""
        self.environment.clear()
        for environment in self._workspace.environments.values():
            icon = icons.icon("environment", environment.colour)
            name = self._workspace.distinct_name(environment.folder)
            self.environment.addItem(icon, name, str(environment.folder))
        self.environment.setCurrentIndex(max(0, self.environment.findData(str(folder))))
        service = Host().environment(self.folder)
        kept_number = number if self.folder == folder else None
        self._listing.run(
            lambda cancel: service.versions.history(),
            lambda versions: self._show_versions(versions, kept_number),
            lambda error: self._show_versions([], None),
        )

    def _show_versions(self, versions: list[SavedVersion], number: int | None) -> None:
        self.version.clear()
        self.version.addItem("As it is now", 0)
        for version in reversed(versions):
            summary = version.summary[:_LONGEST_SUMMARY]
            caption = f"{version.number}: {summary}, {text.when(version.time)}"
            self.version.addItem(caption, version.number)
        row = max(0, self.version.findData(number))
        if self.wants_previous_version:
            row = min(_ROW_OF_PREVIOUS_VERSION, self.version.count() - 1)
            self.wants_previous_version = False
        self.version.setCurrentIndex(row)
        self.picked.emit()


class ComparePage(Page):
    """Compares its environment with another one, or if there is none, with its own past."""

    KIND = PageKind.COMPARE

    def __init__(self, context: CommandContext, folder: HostPath) -> None:
        super().__init__(folder, None)
        workspace = context.workspace
        self._context = context
        self._differences: list[Difference] = []
        self._sides = ("", "")
        self._workspace = workspace
        self._comparing = LatestJob(self.background)
        #: Why the environment that it compares its own with cannot be read, if it cannot.
        self._outage = ""
        self.title = "Compare"
        self.icon = icons.icon("compare")
        self.save_button = inputs.tool_button("Save as CSV…", "save", self._save)
        self.save_button.setEnabled(False)
        self.header = Header(self.save_button)
        self.tree = DifferenceTree(role="page")
        self.left = _VersionPicker("Left", workspace, self.background)
        self.right = _VersionPicker("Right", workspace, self.background)
        self._lay_out()

        other = counterpart(workspace.environments, folder)
        self.left.wants_previous_version = other is None
        self.left.picked.connect(self._compare)
        self.right.picked.connect(self._compare)
        self.left.show(folder)
        self.right.show(other or folder)
        self._show_header(workspace.environments[folder])
        workspace.changed.connect(self._follow_other)
        workspace.contacts_changed.connect(self._follow_contacts)

    def follow(self, environment: ListedEnvironment) -> None:
        """Compares again, since either side may have changed."""
        self._show_header(environment)
        for picker in (self.left, self.right):
            picker.show(picker.folder, picker.number)

    def _lay_out(self) -> None:
        bar = layouts.row(margins=(style.LARGE, style.SMALL))
        bar.addWidget(self.left.environment, 2)
        bar.addWidget(self.left.version, 3)
        bar.addWidget(labels.label("with", "muted"))
        bar.addWidget(self.right.environment, 2)
        bar.addWidget(self.right.version, 3)
        pickers = layouts.frame(bar, "header")
        self.setLayout(layouts.column(self.header, pickers, self.tree, gap=0, grow=self.tree))
        focus.pass_on(self, self.tree)

    def _show_header(self, environment: ListedEnvironment) -> None:
        subtitle = "Saved settings. Secrets are compared, and never shown."
        self.header.set(environment, self.icon, self.title, subtitle)
        self.changed.emit()

    def _follow_other(self, folder: HostPath) -> None:
        if folder != self.folder and self.folder in self._workspace.environments:
            self.follow(self._workspace.environments[self.folder])

    def _follow_contacts(self) -> None:
        if self._outage != self._outage_of_other():
            self._compare()

    def _outage_of_other(self) -> str:
        """Its own environment's is left out, since the bar above the tabs tells of that."""
        for picker in (self.left, self.right):
            outage = self._workspace.outage(picker.folder)
            if outage and not self._workspace.outage(self.folder):
                return f"{picker.environment.currentText()}: {outage.state}. {outage.reason}"
        return ""

    def _compare(self) -> None:
        if not self.left.is_ready or not self.right.is_ready:
            return
        sides = [(picker.folder, picker.number) for picker in (self.left, self.right)]
        titles = (self.left.title, self.right.title)
        is_one_environment = self.left.folder == self.right.folder

        def work(cancel: threading.Event) -> list[Difference]:
            host = Host(Request(cancel=cancel))
            snapshots = [host.environment(folder).versions.snapshot(at) for folder, at in sides]
            found = comparison.differences(snapshots[0], snapshots[1])
            if is_one_environment:
                return found
            return drift.with_expected_marked(found, snapshots[0], snapshots[1])

        self.save_button.setEnabled(False)
        self._outage = self._outage_of_other()
        if self._outage:
            self._comparing.cancel()
            self.tree.show_differences([], titles, self._outage)
            return
        self._comparing.run(
            work,
            partial(self._show_differences, titles),
            lambda error: self.tree.show_differences([], titles, str(error)),
        )

    def _show_differences(self, sides: tuple[str, str], differences: list[Difference]) -> None:
        self._differences = differences
        self._sides = sides
        self.tree.show_differences(differences, sides)
        self.save_button.setEnabled(True)

    def _save(self) -> None:
        subject = " compared with ".join(self._sides)
        make_text = partial(audit.comparison_csv, self._differences, self._sides)
        save_csv(self._context, subject, make_text)
