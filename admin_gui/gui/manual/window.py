"""The window of the manual: its pages on the left, and one of them on the right."""

from __future__ import annotations

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from admin_gui.gui.manual.browser import ManualBrowser
from admin_gui.gui.manual.pages import Manual
from admin_gui.gui.theme import style
from admin_gui.gui.widgets import inputs, labels, layouts
from admin_gui.gui.widgets.notice_bar import NoticeBar

_FIRST_SIZE = QSize(1080, 760)
_LIST_WIDTH = 260
_PAGE = Qt.ItemDataRole.UserRole


class ManualWindow(QWidget):
    """Stays open beside the main window, so that the user can read and work."""

    def __init__(self, parent: QWidget, manual: Manual) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self._manual = manual
        self.browser = ManualBrowser(manual)
        self.notice = NoticeBar()
        self.back = inputs.tool_button("Back", "undo", self.browser.go_back)
        self.search = inputs.search_box("Search")
        self.contents = labels.named(QListWidget(), "Pages", role="sidebar")
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._lay_out()

        self.browser.turned.connect(self._mark_page)
        self.browser.missed.connect(self._tell_missing)
        self.contents.currentItemChanged.connect(self._turn_to)
        self.search.textChanged.connect(self._list_pages)
        self.search.returnPressed.connect(self._find_next)
        QShortcut(QKeySequence.StandardKey.Back, self, self.browser.go_back)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        QShortcut(QKeySequence.StandardKey.Cancel, self, self.close)
        self._list_pages()

    def show_topic(self, topic: str) -> None:
        """Comes to the front, with a page or a heading of one."""
        self.search.clear()
        self.show()
        self.raise_()
        self.activateWindow()
        self.browser.go_to(topic)
        self.browser.setFocus()

    def _lay_out(self) -> None:
        top = layouts.row(self.back, self.search, margins=style.SMALL, grow=self.search)
        left = layouts.frame(layouts.column(top, self.contents, gap=0, grow=self.contents), "")
        left.setFixedWidth(_LIST_WIDTH)
        right = layouts.column(self.notice, self.browser, gap=0, grow=self.browser)
        self.setLayout(layouts.row(left, right, gap=0, grow=right))
        self.resize(_FIRST_SIZE.boundedTo(self.screen().availableSize() * 0.9))

    def _list_pages(self) -> None:
        self.contents.clear()
        for page in self._manual.pages_with(self.search.text()):
            item = QListWidgetItem(self._manual.title(page), self.contents)
            item.setData(_PAGE, page)
            if page == self.browser.page:
                self.contents.setCurrentItem(item)

    def _mark_page(self, page: str) -> None:
        self.notice.hide()
        self.setWindowTitle(f"Manual: {self._manual.title(page)}")
        self.back.setEnabled(bool(self.browser.trail))
        items = [self.contents.item(row) for row in range(self.contents.count())]
        pages = [item.data(_PAGE) for item in items]
        self.contents.setCurrentRow(pages.index(page) if page in pages else -1)

    def _turn_to(self, item: QListWidgetItem | None) -> None:
        if item is None or item.data(_PAGE) == self.browser.page:
            return
        self.browser.go_to(item.data(_PAGE))
        if self.search.text():
            self.browser.find_next(self.search.text())

    def _find_next(self) -> None:
        if self.contents.currentItem():
            self.browser.find_next(self.search.text())
        else:
            self.contents.setCurrentRow(0)

    def _tell_missing(self, name: str) -> None:
        self.notice.say("info", f"{name} is no part of the manual. It lies with the source code.")
