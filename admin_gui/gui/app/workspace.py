"""The environments that the window shows, kept up with their files, and what is selected among them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from admin_gui.actions.environments import environment_view
from admin_gui.actions.environments.environment_view import Picture
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import registry
from admin_gui.environment.files import stamp
from admin_gui.gui.app.background import Background, wait_for
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.model.entries import Entry
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.packages import Package, Scan
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from admin_gui.model.problems import Problem

T = TypeVar("T")
POLL_MS = 300


class Workspace(QObject):
    #: An environment came, went or changed; the argument is its folder.
    changed = Signal(object)
    problems_changed = Signal()
    validity_changed = Signal()
    selection_changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.background = Background(self)
        self._pictures: dict[Path, Picture] = {}
        self.environments: dict[Path, ListedEnvironment] = {}
        self.problems: dict[Path, list[Problem]] = {}
        self._settings_problems: dict[Path, list[Problem]] = {}
        self._adapter_problems: dict[Path, list[Problem]] = {}
        self.invalid: dict[Path, set[str | Package | None]] = {}
        self.selected: Node | None = None
        self._scanning: set[Package] = set()
        self._table_stamps: dict[Picture, object] = {}
        self._unexamined: dict[Path, Picture] = {}
        self._is_examining = False
        self._list_stamp = stamp(registry.path())
        known: dict[Package, Scan | None] = {}
        try:
            listed = registry.listed()
        except AdminError:
            listed = {}
            self._list_stamp = (
                None  # the first poll reads it again, when there is a window for the message
            )
        for folder, name in listed.items():
            self._pictures[folder] = environment_view.take(folder, name, known=known)
            self.environments[folder] = self._pictures[folder].listed()
        self._timer = QTimer(self, singleShot=True, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)

    def start(self) -> None:
        """Begin the work that can wait until the window is painted."""
        self._look_deeper(self._pictures.values())
        self._timer.start()

    def close(self) -> None:
        self._timer.stop()
        self.background.close()

    @property
    def current(self) -> ListedEnvironment | None:
        return self.environments.get(self.selected.folder) if self.selected else None

    def select(self, node: Node | None) -> None:
        if node != self.selected:
            self.selected = node
            self.selection_changed.emit()

    def setup(self, folder: Path) -> LoadedEnvironment:
        picture = self._pictures.get(folder)
        if picture is None or picture.setup is None:
            raise AdminError(
                picture.error if picture else f"{folder} is no longer in the list of environments."
            )
        return picture.setup

    def view(self, folder: Path) -> EnvironmentView:
        """Returns a listed environment. Raises `AdminError` if it cannot be opened."""
        return self.setup(folder).view

    def catch_up(self, parent: QWidget) -> None:
        """Returns once all that has changed so far is shown."""
        self.reload_list()
        for folder in list(self._pictures):
            if environment_view.is_outdated(self._pictures[folder], {}) or self._tables_changed(
                self._pictures[folder]
            ):
                self.change(parent, folder, "Reading the settings", lambda: None)

    def entry(self, node: Node | None) -> Entry | None:
        picture = self._pictures.get(node.folder) if node and node.kind == NodeKind.ENTRY else None
        return (
            picture.setup.environment.find(node.name)
            if node and picture and picture.setup
            else None
        )

    def change(self, parent: QWidget, folder: Path, doing: str, work: Callable[[], T]) -> T:
        """Do something to an environment's files, and show how they are afterwards, also if it failed."""
        earlier, taken = self._pictures.get(folder), []

        def work_and_look() -> T:
            try:
                return work()
            finally:
                if earlier:
                    taken.append(environment_view.take(folder, earlier.name, earlier))

        try:
            return wait_for(parent, doing, work_and_look)
        finally:
            if taken and folder in self._pictures:
                self._show(taken[-1])

    def examine_again(self, folder: Path) -> None:
        if picture := self._pictures.get(folder):
            self._look_deeper([picture])

    def reload_list(self) -> None:
        # Noted first, so that a list that cannot be read is reported once, and not at each poll.
        self._list_stamp = stamp(registry.path())
        listed = registry.listed()
        for folder in [folder for folder in self._pictures if folder not in listed]:
            del self._pictures[folder]
            del self.environments[folder]
            self._adapter_problems.pop(folder, None)
            self._found_problems(folder, [])
            self.changed.emit(folder)
        for folder, name in listed.items():
            if folder not in self._pictures:
                self._show(environment_view.take(folder, name))
        if self.current is None:
            self.select(
                next((Node(NodeKind.ENVIRONMENT, folder) for folder in self._pictures), None)
            )

    def _show(self, picture: Picture) -> None:
        self._pictures[picture.folder] = picture
        self.environments[picture.folder] = picture.listed()
        self.changed.emit(picture.folder)
        self._look_deeper([picture])

    def _look_deeper(self, pictures: Iterable[Picture]) -> None:
        by_limit: dict[float, list[Package]] = {}
        for picture in pictures:
            self._unexamined[picture.folder] = picture
            for package in picture.unscanned:
                if picture.setup and package not in self._scanning:
                    self._scanning.add(package)
                    by_limit.setdefault(picture.setup.view.time_limit, []).append(package)
        for limit, packages in by_limit.items():
            self.background.run(partial(self._scan, packages, limit))
        self._examine_next()

    def _scan(self, packages: list[Package], limit: float) -> None:
        def found(scan: Scan) -> None:
            self.background.post(lambda: self.rescanned(scan))

        catalog.scan(packages, limit, on_result=found, cancel=self.background.closed)

    def rescanned(self, scan: Scan) -> None:
        self._scanning.discard(scan.package)
        for picture in list(self._pictures.values()):
            if picture.setup and scan.package in picture.setup.scans:
                self._show(
                    environment_view.take(
                        picture.folder, picture.name, picture, {scan.package: scan}
                    )
                )

    def _examine_next(self) -> None:
        """Find the problems of one environment at a time, the selected one first."""
        if self._is_examining or not self._unexamined:
            return
        first = self.selected.folder if self.selected else None
        picture = self._unexamined.pop(
            first if first in self._unexamined and first else next(iter(self._unexamined))
        )

        def examine() -> list[Problem]:
            from admin_gui.actions.environments.problems import of_settings
            from admin_gui.model.problems import Problem, Severity

            if picture.setup is None:
                return [Problem(Severity.ERROR, picture.folder, picture.error)]
            self._table_stamps[picture] = environment_view.table_stamps(picture)
            return of_settings(picture.setup)

        def examined(found: list[Problem]) -> None:
            self._is_examining = False
            if picture.folder in self._pictures:
                self._found_problems(picture.folder, found)
            self._examine_next()

        def failed(error: Exception) -> None:
            examined([])
            raise error

        self._is_examining = True
        self.background.run(examine, examined, failed)

    def _found_problems(self, folder: Path, found: list[Problem]) -> None:
        self._settings_problems[folder] = found
        invalid = {each.package or each.name for each in found if each.severity == "error"}
        if invalid != self.invalid.get(folder, set()):
            self.invalid[folder] = invalid
            self.validity_changed.emit()
        self._join_problems(folder)

    def show_adapter_problems(self, folder: Path, found: list[Problem]) -> None:
        if folder in self._pictures:
            self._adapter_problems[folder] = found
            self._join_problems(folder)

    def _join_problems(self, folder: Path) -> None:
        joined = self._adapter_problems.get(folder, []) + self._settings_problems.get(folder, [])
        if joined != self.problems.get(folder, []):
            self.problems[folder] = joined
            self.problems_changed.emit()

    def _poll(self) -> None:
        # Polling, because change notices miss network drives, and files that an editor replaces.
        pictures, current = list(self._pictures.values()), self.current

        def look() -> list[tuple[Picture, Picture]]:
            fresh: dict[Scan, bool] = {}
            known: dict[Package, Scan | None] = {}
            return [
                (each, environment_view.take(each.folder, each.name, each, known))
                for each in pictures
                if environment_view.is_outdated(each, fresh)
                or (current and each.folder == current.folder and self._tables_changed(each))
            ]

        def looked(renewed: list[tuple[Picture, Picture]]) -> None:
            self._timer.start()
            for old, new in renewed:
                if self._pictures.get(old.folder) is old:
                    self._show(new)
            for picture in self._table_stamps.copy().keys() - self._pictures.values():
                del self._table_stamps[picture]
            if stamp(registry.path()) != self._list_stamp:
                self.reload_list()

        self.background.run(look, looked, lambda error: looked([]))

    def _tables_changed(self, picture: Picture) -> bool:
        return picture in self._table_stamps and self._table_stamps[
            picture
        ] != environment_view.table_stamps(picture)
