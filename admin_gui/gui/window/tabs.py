"""The open tabs, and saving or closing them."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QTabWidget, QWidget

from admin_gui.gui.app.activity import Activity
from admin_gui.gui.app.background import pass_turn
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.pages.page import Page
from admin_gui.gui.widgets import labels, text
from admin_gui.model.entries import Entry, folded
from admin_gui.model.hosts import HostPath, host_path
from admin_gui.model.saved_settings import DraftState, SavedSettings
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host

if TYPE_CHECKING:
    from admin_gui.gui.pages.editor import Editor

P = TypeVar("P", bound=Page)
_MAX_TITLE_PIXELS = 320
_SAVE = "Save"


class Tabs(QTabWidget):
    """Holds the editors and the other pages, and keeps them up with the workspace."""

    #: A tab opened, closed, came to the front, or changed between saved and unsaved.
    changed = Signal()
    #: An editor that was being opened is there, or has failed to open.
    opening_ended = Signal()
    #: An editor's Try, Preview or Contents was pressed, and its entry is selected.
    try_pressed = Signal()
    preview_pressed = Signal()
    contents_pressed = Signal()

    def __init__(self, workspace: Workspace, activity: Activity) -> None:
        super().__init__()
        labels.named(self, "Editors", tabsClosable=True, movable=True, usesScrollButtons=True)
        self.setElideMode(Qt.TextElideMode.ElideNone)
        self._workspace = workspace
        self._activity = activity
        #: In the order of the tabs. The tree asks for each row that it paints, and Qt is slow.
        self._pages: list[Page] = []
        self._editors: dict[Page, Editor] = {}
        #: By environment, the page that was in front last.
        self._latest: dict[HostPath, Page] = {}
        self._is_keeping_selection = False
        #: Whether the selected row's editor is about to come to the front.
        self.is_opening = False
        self.tabBar().tabMoved.connect(self._moved)
        self.tabCloseRequested.connect(lambda index: self.close_pages([self._pages[index]]))
        self.currentChanged.connect(self._came_to_front)
        workspace.changed.connect(self._follow)
        workspace.contacts_changed.connect(self._mark_outdated)
        workspace.settings_read.connect(self._follow_settings)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._focus_changed)

    def pages(self, folder: HostPath | None = None) -> list[Page]:
        """Returns the pages of one environment, or of all."""
        return [page for page in self._pages if folder in (None, page.folder)]

    def latest_page(self, folder: HostPath) -> Page | None:
        """Returns the page of an environment that was in front last, if it has any."""
        pages = self.pages(folder)
        latest = self._latest.get(folder)
        if latest in pages:
            return latest
        return next(iter(pages), None)

    @contextlib.contextmanager
    def keeping_selection(self) -> Iterator[None]:
        """Keeps the tabs that come to the front meanwhile from selecting their rows."""
        was_keeping = self._is_keeping_selection
        self._is_keeping_selection = True
        try:
            yield
        finally:
            self._is_keeping_selection = was_keeping

    def editors(self, folder: HostPath | None = None) -> list[Editor]:
        """Returns the pages that are editors."""
        return [self._editors[page] for page in self.pages(folder) if page in self._editors]

    def unsaved(self, folder: HostPath | None = None) -> list[Editor]:
        """Returns the editors that have unsaved edits."""
        return [editor for editor in self.editors(folder) if editor.is_dirty]

    def editor_of(self, folder: HostPath, name: str) -> Editor | None:
        """Returns an entry's editor, if it is open."""
        for editor in self.editors(folder):
            if folded(editor.draft.entry.name) == folded(name):
                return editor
        return None

    @property
    def editor(self) -> Editor | None:
        """The tab in front, if it is an editor."""
        page = self.currentWidget()
        return self._editors.get(page) if isinstance(page, Page) else None

    def edit(self, folder: HostPath, name: str) -> Editor:
        """Opens a source or target, or with the empty name the environment's own settings."""
        editor = self.editor_of(folder, name)
        if editor is None:
            entry = self._workspace.view(folder).entry(name)
            with self._opening(Node.of_entry(folder, entry.name)):
                editor = self._open_editor(folder, entry, None)
                pass_turn()  # showing it makes its fields, which takes as long again
            if editor not in self._pages:
                raise AdminError(f"{entry.name or folder} is no longer there.")
        self.setCurrentWidget(editor)
        editor.focus()
        return editor

    @contextlib.contextmanager
    def _opening(self, node: Node) -> Iterator[None]:
        """Selects a row at once, so that the tree is painted while the settings are read."""
        was_opening = self.is_opening
        self.is_opening = True
        try:
            if not self._is_keeping_selection:
                self._workspace.select(node)
            yield
        finally:
            self.is_opening = was_opening
            self.opening_ended.emit()

    def recover(self, state: DraftState) -> Editor:
        """Opens an editor with the edits that a crashed window has left."""
        editor = self._open_editor(host_path(state.folder), Entry(*state.entry), state)
        self.setCurrentWidget(editor)
        return editor

    def _open_editor(self, folder: HostPath, entry: Entry, state: DraftState | None) -> Editor:
        # Imported on first use, to keep the window's start quick.
        from admin_gui.gui.pages.editor import Editor
        from admin_gui.model.entry_draft import EntryDraft

        def make_draft(host: Host) -> EntryDraft:
            draft = EntryDraft(host.environment(folder).settings.open(entry), state)
            draft.faults()  # a large table takes a while, the first time
            return draft

        doing = f"Opening {entry.name or 'the settings'}"
        draft = self._workspace.wait_for_call(self, folder, doing, make_draft)
        self._workspace.view(folder)  # it may have left the list meanwhile
        earlier = self.editor_of(folder, entry.name)
        if earlier and state is None:
            return earlier
        if earlier and not earlier.is_dirty:
            self.discard(earlier)
        editor = Editor(self._workspace, self._activity, draft)
        self._editors[editor] = editor
        self._add(editor)
        self._follow_edited()
        return editor

    def page_of(self, kind: type[P], folder: HostPath, name: str | None = None) -> P | None:
        """Returns the one page of this kind, of an environment or its entry, if it is open."""
        for page in self.pages(folder):
            if isinstance(page, kind) and page.name == name:
                return page
        return None

    def show_page(
        self, kind: type[P], folder: HostPath, make: Callable[[], P], name: str | None = None
    ) -> P:
        """Brings the page that `page_of` finds to the front, and makes it if need be."""
        page = self.ensure_page(kind, folder, make, name)
        self.setCurrentWidget(page)
        page.focus()
        return page

    def ensure_page(
        self, kind: type[P], folder: HostPath, make: Callable[[], P], name: str | None = None
    ) -> P:
        """Returns the page that `page_of` finds, or else makes it behind the one in front."""
        page = self.page_of(kind, folder, name)
        if page is None:
            page = make()
            self._add(page)
        return page

    def _add(self, page: Page) -> None:
        page.changed.connect(self._label_all)
        page.try_pressed.connect(self._came_to_front)
        page.try_pressed.connect(self.try_pressed)
        page.preview_pressed.connect(self._came_to_front)
        page.preview_pressed.connect(self.preview_pressed)
        page.contents_pressed.connect(self._came_to_front)
        page.contents_pressed.connect(self.contents_pressed)
        page.finished.connect(lambda: self.discard(page))
        self._pages.append(page)
        self.addTab(page, "")
        self._mark_outdated()
        self._label_all()

    def _mark_outdated(self) -> None:
        for page in self._pages:
            page.show_outdated(self._workspace.outage(page.folder) is not None)

    def _moved(self, old_index: int, new_index: int) -> None:
        self._pages.insert(new_index, self._pages.pop(old_index))

    def _label_all(self) -> None:
        for index, page in enumerate(self._pages):
            self._label(index, page)
        self.changed.emit()

    def _label(self, index: int, page: Page) -> None:
        full_title = page.title
        if page.is_of_one_environment:
            full_title += f" [{self._workspace.distinct_name(page.folder)}]"
        middle = Qt.TextElideMode.ElideMiddle
        title = text.no_mnemonic(
            self.fontMetrics().elidedText(full_title, middle, _MAX_TITLE_PIXELS)
        )
        if page.is_dirty:
            title += " *"
        has_same_icon = self.tabIcon(index).cacheKey() == page.icon.cacheKey()
        if title != self.tabText(index) or not has_same_icon:
            self.setTabText(index, title)
            self.setTabIcon(index, page.icon)
            self.setTabToolTip(index, text.tooltip(full_title))

    def _came_to_front(self) -> None:
        page = self.currentWidget()
        if isinstance(page, Page) and page.is_of_one_environment:
            self._latest[page.folder] = page
            if not self._is_keeping_selection:
                self._select_row_of(page)
        self.changed.emit()

    def _select_row_of(self, page: Page) -> None:
        selected = self._workspace.selected
        if page.node:
            self._workspace.select(page.node)
        elif selected is None or selected.folder != page.folder:
            self._workspace.select(Node(NodeKind.ENVIRONMENT, page.folder))

    def _focus_changed(self, _: QWidget | None, focused: QWidget | None) -> None:
        """Commands act on the selection, so that must be the page in which the user works."""
        if focused and self.count() and self.currentWidget().isAncestorOf(focused):
            self._came_to_front()

    def _follow(self, folder: HostPath) -> None:
        environment = self._workspace.environments.get(folder)
        for page in self.pages(folder):
            if environment:
                page.follow(environment)
            elif not page.is_dirty:
                self.discard(page)
        self._mark_outdated()
        self._label_all()  # another environment's name may no longer stand alone

    def _follow_edited(self) -> None:
        self._workspace.follow_settings(
            [(each.folder, each.draft.entry) for each in self.editors()]
        )

    def _follow_settings(self, on_disk: SavedSettings) -> None:
        for editor in self.editors(on_disk.view.folder):
            if folded(editor.draft.entry.name) == folded(on_disk.entry.name):
                editor.follow_settings(on_disk)

    def save(self, editors: Iterable[Editor]) -> bool:
        """Returns whether all were saved. The first that was not is brought to the front."""
        failed = [editor for editor in editors if not editor.save()]
        if failed:
            self.setCurrentWidget(failed[0])
        return not failed

    def settle(self, pages: Iterable[Page], before: str, other_answer: str = "Discard") -> bool:
        """Asks what is to become of unsaved edits. False if the user cancels, or saving fails."""
        editors = [self._editors[page] for page in pages if page in self._editors]
        for editor in editors:
            editor.form.commit()
        unsaved = [editor for editor in editors if editor.is_dirty]
        if not unsaved:
            return True
        question = f"Save your edits to {self.titles_of(unsaved)} before {before}?"
        answers = [_SAVE, other_answer] if other_answer else [_SAVE]
        answer = prompts.choose(self, "Unsaved edits", question, answers)
        if answer == _SAVE:
            return self.save(unsaved)
        return answer is not None

    def agrees_to_lose_unsent(self, pages: Iterable[Page]) -> bool:
        """Asks about text that an outage keeps from being saved. False if the user cancels."""
        for page in pages:
            if page.has_unsent_text and self._workspace.outage(page.folder):
                name = self._workspace.distinct_name(page.folder)
                question = (
                    f"What you have typed in {page.title} [{name}] has not reached the server. "
                    "If the tab stays open, it is saved once the server is back."
                )
                if not prompts.choose(self, "Unsaved edits", question, ["Discard"], risky=True):
                    return False
        return True

    def titles_of(self, editors: Iterable[Editor]) -> str:
        """Returns the titles of editors, each with its environment."""
        titles = []
        for editor in editors:
            name = editor.draft.view.name
            if editor.folder in self._workspace.environments:
                name = self._workspace.distinct_name(editor.folder)
            titles.append(f"{editor.title} [{name}]")
        return ", ".join(titles)

    def close_pages(self, pages: list[Page]) -> bool:
        """Closes pages once their edits are settled, and returns whether it did."""
        if not self.agrees_to_lose_unsent(pages) or not self.settle(pages, "closing"):
            return False
        # Each would come to the front in turn, and only the one that stays there counts.
        with self.keeping_selection():
            for page in pages:
                self.discard(page)
        self._came_to_front()
        return True

    def discard(self, page: Page) -> None:
        """Closes a page without asking."""
        if page not in self._pages:
            return
        self._pages.remove(page)
        if self._editors.pop(page, None):
            self._follow_edited()
        self.removeTab(self.indexOf(page))
        page.shut()
        page.deleteLater()
        self.changed.emit()

    def step(self, by: int) -> None:
        """Goes to the next tab, or with -1 to the one before."""
        if self.count():
            self.setCurrentIndex((self.currentIndex() + by) % self.count())
            self._pages[self.currentIndex()].focus()
