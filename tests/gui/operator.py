"""Drives the main window as an operator does: through its menus, keys, buttons and dialogs."""

import contextlib
import os
from concurrent.futures import ThreadPoolExecutor

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QProgressDialog,
    QTreeWidgetItemIterator,
    QWidget,
)

from admin_gui.environment import registry
from admin_gui.gui.app.start import open_window
from admin_gui.gui.dialogs.server_browser import ServerBrowser
from admin_gui.gui.pages.editor_tabs import TabbedForm
from admin_gui.gui.pages.page import PageKind
from admin_gui.gui.tree.badges import badge
from admin_gui.model.contact import ContactState
from admin_gui.service import Host
from tests.gui.far_sites import list_on

PATIENCE = int(os.environ.get("GUI_PATIENCE_MS", 60_000))


def plain(text):
    """Returns a button's or an action's text as the user reads it."""
    return text.replace("&&", "\0").replace("&", "").replace("\0", "&").rstrip("…")


class Operator:
    """Uses a window, and answers each dialog as the test has said in advance."""

    def __init__(self, qtbot, remote=None):
        self.qtbot = qtbot
        #: The server that has the environments, unless they are local.
        self.remote = remote
        self.window = None
        #: The text of each message box that was answered.
        self.messages = []
        self._keeps_overview = False
        self._answers = []
        self._handled = []
        self._failures = []
        self._timer = QTimer(interval=10)
        self._timer.timeout.connect(self._look_for_dialog)
        self._timer.start()

    def start(self, folder=None, *, keep_overview=False, waits_for_servers=True):
        """Opens the window, and waits until its tabs are back and its packages scanned.

        The Overview is closed, now and after Start, so that a test sees only its own tabs.
        """
        if self.remote:
            folder = self._move_to_server(folder)
        self.window = open_window(folder)
        self.window.activateWindow()
        self.until(lambda: self.window.session.is_open)
        environments = self.window.workspace.environments.values()
        if waits_for_servers:
            self.until(lambda: not self._is_connecting())
        self.until(lambda: not any(each.unscanned for each in environments))
        self.until(lambda: not self.window.session.is_restoring)
        self._keeps_overview = keep_overview
        self._close_overviews()
        return self.window

    def path(self, folder):
        """Returns a folder that was listed at the start, as the window has it."""
        return self.remote.path(folder) if self.remote else folder

    def _move_to_server(self, folder):
        """Has the list name each of its folders as the server's, which sees the same disk."""

        def move():
            Host().environments.prepare_window(folder)
            for each, name in registry.listed().items():
                list_on(self.remote, each, name)

        # Some tests watch that the window's thread touches no file.
        with ThreadPoolExecutor() as pool:
            pool.submit(move).result()
        return folder and self.path(folder)

    def _is_connecting(self):
        workspace = self.window.workspace
        outages = filter(None, map(workspace.outage, workspace.environments))
        return any(each.state == ContactState.CONNECTING for each in outages)

    def _close_overviews(self):
        for page in self.window.tabs.pages():
            if page.KIND == PageKind.OVERVIEW and not self._keeps_overview:
                self.window.tabs.discard(page)

    def quit(self):
        """Closes the window, and gives up any unsaved edits."""
        if self.window is not None:
            self.window.session.close()
            for page in self.window.tabs.pages():
                self.window.tabs.discard(page)
            self.window.close()
            self.window.deleteLater()
            self.window = None
            self.qtbot.wait(1)

    def finish(self):
        """Ends the test, which fails if a dialog did not go as expected."""
        self.quit()
        self._timer.stop()
        self._raise()
        assert not self._answers, "a dialog that the test expected never came"

    def until(self, condition):
        """Lets the window work until the condition holds."""
        self.qtbot.waitUntil(lambda: bool(self._failures or condition()), timeout=PATIENCE)
        self._raise()

    @contextlib.contextmanager
    def meanwhile(self, do):
        """Does something again and again, while the block waits for the window."""
        timer = QTimer(interval=10)
        timer.timeout.connect(do)
        timer.start()
        try:
            yield
        finally:
            timer.stop()

    def _raise(self):
        if self._failures:
            raise self._failures.pop()

    def expect(self, *answers):
        """What to do in each of the next dialogs: a button's text, or a function of the dialog."""
        self._answers += answers

    def has_answered_all(self):
        """Tells whether each expected dialog has come."""
        return not self._answers

    def way_out_of(self, dialog):
        """Returns the text of the button that leaves a dialog unused."""
        buttons = dialog.findChildren(QAbstractButton)
        texts = [plain(button.text()) for button in buttons if button.isVisible()]
        return "Cancel" if "Cancel" in texts else "Close"

    def _look_for_dialog(self):
        dialog = QApplication.activeModalWidget()
        if (
            dialog is None
            or isinstance(dialog, QProgressDialog)
            or any(dialog is each for each in self._handled)
        ):
            return
        self._handled.append(dialog)
        # From a timer of its own, since this one does not fire again while its slot runs.
        QTimer.singleShot(0, lambda: self._answer(dialog))

    def _answer(self, dialog):
        try:
            if isinstance(dialog, QMessageBox):
                self.messages.append(dialog.text())
            assert self._answers, (
                f"unexpected dialog {dialog.windowTitle()!r}: {self.messages[-1:]}"
            )
            answer = self._answers.pop(0)
            if isinstance(answer, str):
                self.press(answer, dialog)
            else:
                answer(dialog)
        except BaseException as failure:
            self._failures.append(failure)
            dialog.reject()

    def action(self, text):
        """Returns the action of the command with this text."""
        found = [
            each
            for each in self.window.findChildren(QAction)
            if plain(each.text()) == text and not each.menu()
        ]
        return next(each for each in found if each.parent() is self.window)

    def choose(self, text, *answers):
        """Picks a menu's item once it is enabled, and answers the dialogs that follow."""

        def check_enabled():
            assert self.action(text).isEnabled(), f"{text} is not enabled"

        self.expect(*answers)
        self.qtbot.waitUntil(check_enabled, timeout=PATIENCE)
        self.action(text).trigger()
        self._raise()
        if text == "Start":
            self._close_overviews()
        # With no window manager, nothing else hands the keyboard back after a dialog.
        self.window.activateWindow()
        QApplication.processEvents()

    def press(self, text, within=None, *answers):
        """Clicks a button once it is offered, and answers the dialogs that follow."""

        def offered():
            buttons = (within or self.window).findChildren(QAbstractButton)
            return [each for each in buttons if each.isVisible() and each.isEnabled()]

        def check_offered():
            texts = [plain(each.text()) for each in offered()]
            assert text in texts, f"no button {text!r} among {texts}"

        self.expect(*answers)
        self.qtbot.waitUntil(check_offered, timeout=PATIENCE)
        next(each for each in offered() if plain(each.text()) == text).click()
        self._raise()

    def field(self, label, within=None):
        """Waits for the widget with this label, by default in the tab in front."""
        within = within or self.window.tabs.currentWidget()
        self._turn_to_field(label, within)

        def find():
            return [each for each in within.findChildren(QWidget) if each.accessibleName() == label]

        self.until(find)
        return find()[0]

    @staticmethod
    def _turn_to_field(label, page):
        """Brings the tab of an editor to the front that has the field, as a user would."""
        form = getattr(page, "form", None)
        if not isinstance(form, TabbedForm):
            return
        for key, parameter in form.draft.parameters.items():
            if parameter.label == label:
                form.show_tab_of(key)
                return

    def type(self, label, text, within=None):
        """Types over what a field holds."""
        field = self.field(label, within)
        field.setFocus()
        field.selectAll()
        self.qtbot.keyClick(field, Qt.Key.Key_Delete)
        self.qtbot.keyClicks(field, text)

    def filling(self, button, **fields):
        """An answer that types into a dialog's fields and presses its button."""

        def answer(dialog):
            for label, text in fields.items():
                self.type(label, str(text), dialog)
            self.press(button, dialog)
            assert not dialog.isVisible(), dialog.error.text()

        return answer

    @staticmethod
    def picking(path):
        """Returns an answer that picks this path in a file dialog."""

        def answer(dialog):
            assert isinstance(dialog, QFileDialog)
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            dialog.accept()

        return answer

    def picking_on_server(self, path):
        """Returns an answer that types a path into the server's browser."""

        def answer(browser):
            assert isinstance(browser, ServerBrowser)
            self.until(lambda: not browser.is_listing)
            self.filling("Choose", Name=path)(browser)

        return answer

    def items(self, tree):
        """Yields the items of a dialog's or a page's tree."""
        iterator = QTreeWidgetItemIterator(tree)
        while item := iterator.value():
            yield item
            iterator += 1

    def indexes(self):
        """Yields the index of each row of the main tree that is not within a closed one."""
        tree = self.window.tree
        index = tree.model().index(0, 0)
        while index.isValid():
            yield index
            index = tree.indexBelow(index)

    def rows(self, tree=None):
        """Returns the texts of a tree's rows, by default the main tree's."""
        if tree is None:
            return [index.data() for index in self.indexes()]
        return [item.text(0) for item in self.items(tree)]

    def index_of(self, text, number=0):
        """Waits for a row of the main tree. `number` picks among rows with the same text."""
        self.until(lambda: text in self.rows() or self._unfold_type(text))
        return [index for index in self.indexes() if index.data() == text][number]

    def _unfold_type(self, text):
        """Opens Other types if it holds this one, and returns whether it does."""
        tree = self.window.tree
        for index in self.indexes():
            row = tree.row_at(index)
            if row.text == "Other types" and text in [each.text for each in row.make_children()]:
                tree.expand(index)
                return True
        return False

    def select(self, text, number=0):
        """Selects a row of the main tree, and returns its `TreeRow`."""
        index = self.index_of(text, number)
        self.window.tree.setCurrentIndex(index)
        return self.window.tree.row_at(index)

    def expand(self, text):
        """Selects a row of the main tree, and shows the rows below it."""
        self.select(text)
        self.window.tree.expand(self.window.tree.currentIndex())

    def open(self, text, number=0):
        """Presses Enter on a row of the main tree, and returns the tab in front."""
        self.select(text, number)
        self.qtbot.keyClick(self.window.tree, Qt.Key.Key_Return)
        return self.window.tabs.currentWidget()

    def badge(self, text):
        """Returns the badge of a row of the main tree."""
        return badge(self.window.context, self.window.tree.row_at(self.index_of(text)).node)

    def tabs(self):
        """Returns the title of each tab."""
        return [self.window.tabs.tabText(index) for index in range(self.window.tabs.count())]

    def check(self, *answers):
        """Press Check, and return the Startup view's rows by name."""
        self.choose("Check", *answers)
        self.until(lambda: not self.window.activity.checks)
        return {row[0]: row[1:] for row in self.window.views.view("Startup").listing.texts()}
