"""The tab that compares two environments, or two versions of one."""

from __future__ import annotations

import contextlib
from pathlib import Path

from admin_gui.actions.versions import comparing, snapshots
from admin_gui.environment.history import History
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.pages.page import Header, Page, PageKind
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import inputs, labels, layouts, text
from admin_gui.gui.widgets.difference_tree import DifferenceTree
from admin_gui.model.differences import Difference
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.sdk.errors import AdminError


class _Picker:
    """An environment, and one of its versions."""

    def __init__(self, side: str, workspace: Workspace) -> None:
        self._workspace = workspace
        self.environment, self.version = (
            inputs.choice(f"{side} environment"),
            inputs.choice(f"{side} version"),
        )

    @property
    def folder(self) -> Path:
        return Path(self.environment.currentData() or "")

    @property
    def title(self) -> str:
        return self.environment.currentText() + (
            f", version {number}" if (number := self.version.currentData()) else ""
        )

    def fill(self, folder: Path | None = None) -> None:
        was, number = self.folder, self.version.currentData()
        self.environment.clear()
        for environment in self._workspace.environments.values():
            self.environment.addItem(
                icons.icon("environment", environment.colour),
                environment.name,
                str(environment.folder),
            )
        self.environment.setCurrentIndex(max(0, self.environment.findData(str(folder or was))))
        self.version.clear()
        self.version.addItem("As it is now", 0)
        with contextlib.suppress(AdminError):
            for version in reversed(History(self.folder).versions()):
                self.version.addItem(
                    f"{version.number}: {version.summary[:60]}, {text.when(version.time)}",
                    version.number,
                )
        self.version.setCurrentIndex(max(0, self.version.findData(number)) if folder is None else 0)


class ComparePage(Page):
    KIND = PageKind.COMPARE

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        super().__init__(folder, None)
        self._workspace = workspace
        self.title, self.icon = "Compare", icons.icon("compare")
        self._asked: object = None
        self.header, self.tree = Header(), DifferenceTree(role="page")
        self.left, self.right = _Picker("Left", workspace), _Picker("Right", workspace)
        self.left.fill(folder)
        self.right.fill(
            next((other for other in workspace.environments if other != folder), folder)
        )
        if self.right.folder == folder:
            self.left.version.setCurrentIndex(min(2, self.left.version.count() - 1))
        for picker in (self.left, self.right):
            picker.environment.activated.connect(
                lambda _, picker=picker: picker.fill(picker.folder)
            )
            picker.environment.activated.connect(self._compare)
            picker.version.activated.connect(self._compare)
        boxes = (
            self.left.environment,
            self.left.version,
            labels.label("with", "muted"),
            self.right.environment,
            self.right.version,
        )
        bar = layouts.row(*boxes, margins=(style.LARGE, style.SMALL))
        for place, stretch in enumerate((2, 3, 0, 2, 3)):
            bar.setStretch(place, stretch)
        self.setLayout(
            layouts.column(
                self.header, layouts.frame(bar, "header"), self.tree, gap=0, grow=self.tree
            )
        )
        self.setFocusProxy(self.tree)
        workspace.changed.connect(self._other_changed)
        self.follow(workspace.environments[folder])

    def _other_changed(self, folder: Path) -> None:
        if folder != self.folder and self.folder in self._workspace.environments:
            self.follow(self._workspace.environments[self.folder])

    def follow(self, environment: ListedEnvironment) -> None:
        self.header.set(
            environment,
            self.icon,
            self.title,
            "Saved settings. Secrets are compared, and never shown.",
        )
        self.left.fill()
        self.right.fill()
        self._compare()
        self.changed.emit()

    def _compare(self) -> None:
        asked = self._asked = object()
        sides = [
            (picker.folder, picker.version.currentData()) for picker in (self.left, self.right)
        ]

        def work() -> list[Difference]:
            setups = [(self._workspace.setup(folder).scanned(), number) for folder, number in sides]
            left, right = (
                snapshots.of_version(setup, number) if number else snapshots.current(setup)
                for setup, number in setups
            )
            return comparing.differences(left, right)

        def done(found: list[Difference] | Exception) -> None:
            if asked is self._asked:
                titles = self.left.title, self.right.title
                rows, note = (
                    ([], str(found)) if isinstance(found, Exception) else (found, "No differences.")
                )
                self.tree.show_differences(rows, titles, note)

        self.background.run(work, done, done)
