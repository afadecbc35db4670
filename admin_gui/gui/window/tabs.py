"""The open tabs, and saving or closing them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QTabWidget, QWidget

from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment.files import stamp
from admin_gui.gui.app.activity import Activity
from admin_gui.gui.app.background import wait_for
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.pages.page import Page
from admin_gui.gui.widgets import labels, text
from admin_gui.model.entries import Entry, folded

if TYPE_CHECKING:
    from admin_gui.gui.pages.editor import Editor

P = TypeVar("P", bound=Page)
_QUICK_TABLE_BYTES = 8_000


class Tabs(QTabWidget):
    #: A tab opened, closed, came to the front, or changed between saved and unsaved.
    changed = Signal()
    #: An editor's Try or Preview was pressed, and its entry is selected.
    try_pressed = Signal()
    preview_pressed = Signal()

    def __init__(self, workspace: Workspace, activity: Activity) -> None:
        super().__init__()
        labels.named(self, "Editors", tabsClosable=True, movable=True, usesScrollButtons=True)
        self.setElideMode(Qt.TextElideMode.ElideNone)
        self._workspace, self._activity = workspace, activity
        #: In the order of the tabs. The tree asks for each row that it paints, and asking Qt would be slow.
        self._pages: list[Page] = []
        self.tabBar().tabMoved.connect(
            lambda old, new: self._pages.insert(new, self._pages.pop(old))
        )
        self.tabCloseRequested.connect(lambda index: self.close_pages([self.pages()[index]]))
        self.currentChanged.connect(self._came_to_front)
        workspace.changed.connect(self._follow)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._focus_changed)

    def pages(self, folder: Path | None = None) -> list[Page]:
        return [page for page in self._pages if folder in (None, page.folder)]

    def editors(self, folder: Path | None = None) -> list[Editor]:
        return [page for page in self.pages(folder) if page.name is not None]  # type: ignore[misc]

    def unsaved(self, folder: Path | None = None) -> list[Editor]:
        return [editor for editor in self.editors(folder) if editor.is_dirty]

    def editor_of(self, folder: Path, name: str) -> Editor | None:
        return next(
            (each for each in self.editors(folder) if folded(each.name or "") == folded(name)), None
        )

    @property
    def editor(self) -> Editor | None:
        """The tab in front, if it is an editor."""
        return next((editor for editor in self.editors() if editor is self.currentWidget()), None)

    def edit(self, folder: Path, name: str) -> Editor:
        """Open a source or target, or with the empty name the environment's settings. Raises `AdminError`."""
        from admin_gui.actions.settings.editing import EntryDraft
        from admin_gui.gui.pages.editor import Editor

        editor = self.editor_of(folder, name)
        if editor is None:
            setup = self._workspace.setup(folder)
            entry = setup.environment.entry(name)

            def read() -> EntryDraft:
                (draft := EntryDraft(setup, entry)).faults()
                return draft

            is_large = (stamp(setup.properties_path(entry)) or [0, 0, 0])[2] > _QUICK_TABLE_BYTES
            draft = (
                wait_for(self, f"Opening {name}", read) if is_large else EntryDraft(setup, entry)
            )
            editor = self.editor_of(folder, name) or self._add(
                Editor(self._workspace, self._activity, draft)
            )
        self.setCurrentWidget(editor)
        editor.focus()
        return editor

    def recover(self, setup: LoadedEnvironment, kept: dict[str, Any]) -> Editor:
        """Open an editor with the edits that a crashed window left."""
        from admin_gui.actions.settings.editing import EntryDraft
        from admin_gui.gui.pages.editor import Editor

        draft = EntryDraft(setup, Entry(*kept["entry"]))
        draft.recover(kept)
        if (old := self.editor_of(setup.folder, draft.entry.name)) and not old.is_dirty:
            self.discard(old)
        self.setCurrentWidget(editor := self._add(Editor(self._workspace, self._activity, draft)))
        return editor

    def show_page(self, kind: type[P], folder: Path, make: Callable[[], P]) -> P:
        """Bring an environment's one page of this kind to the front."""
        page = next(
            (each for each in self.pages(folder) if isinstance(each, kind)), None
        ) or self._add(make())
        self.setCurrentWidget(page)
        page.focus()
        return page

    def _add(self, page: P) -> P:
        page.changed.connect(self._label_all)
        page.try_pressed.connect(self._came_to_front)
        page.try_pressed.connect(self.try_pressed)
        page.preview_pressed.connect(self._came_to_front)
        page.preview_pressed.connect(self.preview_pressed)
        page.finished.connect(lambda: self.discard(page))
        self._pages.append(page)
        self.addTab(page, "")
        self._label_all()
        return page

    def _label_all(self) -> None:
        for index, page in enumerate(self.pages()):
            environment = self._workspace.environments.get(page.folder)
            full = f"{page.title} [{environment.name if environment else page.folder.name}]"
            title = text.no_mnemonic(
                self.fontMetrics().elidedText(full, Qt.TextElideMode.ElideMiddle, 320)
            )
            title += " *" * page.is_dirty
            if (
                title != self.tabText(index)
                or self.tabIcon(index).cacheKey() != page.icon.cacheKey()
            ):
                self.setTabText(index, title)
                self.setTabIcon(index, page.icon)
                self.setTabToolTip(index, text.tooltip(full))
        self.changed.emit()

    def _came_to_front(self) -> None:
        page, selected = self.currentWidget(), self._workspace.selected
        if isinstance(page, Page) and (
            page.node or selected is None or selected.folder != page.folder
        ):
            self._workspace.select(page.node or Node(NodeKind.ENVIRONMENT, page.folder))
        self.changed.emit()

    def _focus_changed(self, _: QWidget | None, focused: QWidget | None) -> None:
        """Commands act on the selection, so that must be the page in which the user works."""
        if focused and self.count() and self.currentWidget().isAncestorOf(focused):
            self._came_to_front()

    def _follow(self, folder: Path) -> None:
        environment = self._workspace.environments.get(folder)
        for page in self.pages(folder):
            if environment:
                page.follow(environment)
            elif not page.is_dirty:
                self.discard(page)

    def save(self, editors: Iterable[Editor]) -> bool:
        """Whether all were saved. The first that was not is brought to the front."""
        failed = [editor for editor in editors if not editor.save()]
        if failed:
            self.setCurrentWidget(failed[0])
        return not failed

    def settle(self, pages: Iterable[Page], before: str, other_answer: str = "Discard") -> bool:
        """Ask what is to become of unsaved edits. False if the user cancels, or saving fails."""
        editors = [editor for editor in self.editors() if editor in list(pages)]
        for editor in editors:
            editor.form.commit()
        if not (unsaved := [editor for editor in editors if editor.is_dirty]):
            return True
        names = ", ".join(f"{each.title} [{each.draft.setup.name}]" for each in unsaved)
        answers = ["Save", other_answer] if other_answer else ["Save"]
        answer = prompts.choose(
            self, "Unsaved edits", f"Save your edits to {names} before {before}?", answers
        )
        return self.save(unsaved) if answer == "Save" else answer is not None

    def close_pages(self, pages: list[Page]) -> bool:
        if not self.settle(pages, "closing"):
            return False
        for page in pages:
            self.discard(page)
        return True

    def discard(self, page: Page) -> None:
        if page in self._pages:
            self._pages.remove(page)
            self.removeTab(self.indexOf(page))
            page.shut()
            page.deleteLater()
            self.changed.emit()

    def step(self, by: int) -> None:
        if self.count():
            self.setCurrentIndex((self.currentIndex() + by) % self.count())
            self.pages()[self.currentIndex()].focus()
