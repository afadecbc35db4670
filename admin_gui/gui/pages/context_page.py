"""The read-only tab that shows context.xml, with the selected source or target marked."""

from __future__ import annotations

import re

import shiboken6
from PySide6.QtCore import QEvent
from PySide6.QtGui import QResizeEvent, QShowEvent, QSyntaxHighlighter, QTextCursor, QTextFormat
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from admin_gui.gui.app.background import LatestJob, unless_unreachable
from admin_gui.gui.app.node import NodeKind
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.pages.page import Header, Page, PageKind
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import focus, inputs, layouts, notice_bar
from admin_gui.model.hosts import HostPath
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.saved_settings import ContextText
from admin_gui.service import Host

_TITLE = "context.xml"
#: Above this many characters, colouring would stall the window.
_MAX_COLOURED = 40_000
_MAX_MARKED_LINES = 500
#: Each group has the name of its colour in the theme.
_TOKEN = re.compile(
    r"(?P<muted><!--.*?(?:-->|$)|<\?.*?\?>)"
    r"|(?P<accent></?[\w:.-]+|/?>)"
    r"""|(?P<good>"[^"]*"|'[^']*')"""
)
_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")
#: The state of a line at whose end a comment is open.
_IN_COMMENT = 1


class _XmlHighlighter(QSyntaxHighlighter):
    def highlightBlock(self, line: str) -> None:
        """Colours one line."""
        line = _BEYOND_16_BITS.sub("__", line)  # Qt counts in UTF-16, where an emoji is two
        opening = "<!--" if self.previousBlockState() == _IN_COMMENT else ""
        self.setCurrentBlockState(0)
        for token in _TOKEN.finditer(opening + line):
            start = max(token.start() - len(opening), 0)
            end = token.end() - len(opening)
            self.setFormat(start, end - start, style.colour(token.lastgroup or "text"))
            if token[0].startswith("<!--") and not token[0].endswith("-->"):
                self.setCurrentBlockState(_IN_COMMENT)


class ContextPage(Page):
    """Shows the file, also while it is broken. Then the line at fault is marked."""

    KIND = PageKind.CONTEXT

    def __init__(self, workspace: Workspace, folder: HostPath, shown: ContextText) -> None:
        super().__init__(folder, None)
        self.title = _TITLE
        self.icon = icons.icon("code")
        self._workspace = workspace
        self._shown = shown
        #: Why the environment is not opened although its file can be read, as for a copy.
        self._listing_error = ""
        self._reading = LatestJob(self.background)
        self._highlighter: _XmlHighlighter | None = None
        self.header = Header()
        self.notice = notice_bar.NoticeBar()
        self.view = inputs.text_view(_TITLE, role="page")
        self.view.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setLayout(layouts.column(self.header, self.notice, self.view, gap=0, grow=self.view))
        focus.pass_on(self, self.view)
        workspace.selection_changed.connect(self._mark)
        self._show_header(workspace.environments[folder])
        self._show(shown)

    def follow(self, environment: ListedEnvironment) -> None:
        """Reads the file again."""
        self._show_header(environment)
        service = Host().environment(self.folder)
        self._reading.run(
            lambda cancel: service.settings.context_text(), self._show, unless_unreachable()
        )

    def _show_header(self, environment: ListedEnvironment) -> None:
        self.header.set(environment, self.icon, self.title, f"Read-only · {self.folder / _TITLE}")
        self._listing_error = environment.error

    def _show(self, shown: ContextText) -> None:
        self._shown = shown
        error = shown.error or self._listing_error
        if error:
            advice = "The file is left as it is, and opens once it is mended."
            self.notice.say("error", f"{error} {advice}")
        else:
            self.notice.hide()
        position = self.view.verticalScrollBar().value()
        self._set_text(shown.text)
        self.view.verticalScrollBar().setValue(position)
        self._mark()
        self.changed.emit()

    def _set_text(self, text: str) -> None:
        if self._highlighter and len(text) >= _MAX_COLOURED:
            shiboken6.delete(self._highlighter)
            self._highlighter = None
        elif self._highlighter is None and len(text) < _MAX_COLOURED:
            self._highlighter = _XmlHighlighter(self.view.document())
        self.view.setPlainText(text)

    def _lines_to_mark(self) -> range:
        if self._shown.error_line:
            return range(self._shown.error_line, self._shown.error_line + 1)
        node = self._workspace.selected
        if node is None or node.kind != NodeKind.ENTRY or node.folder != self.folder:
            return range(0)
        if node.name not in self._shown.spans:
            return range(0)
        first, last = self._shown.spans[node.name]
        return range(first, last + 1)[:_MAX_MARKED_LINES]

    def _mark(self) -> None:
        colour = style.colour("error_tint" if self._shown.error_line else "selected")
        marks = []
        for line in self._lines_to_mark():
            mark = QTextEdit.ExtraSelection()
            mark.cursor = QTextCursor(self.view.document().findBlockByNumber(line - 1))
            mark.format.setBackground(colour)
            mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            marks.append(mark)
        self.view.setExtraSelections(marks)
        # By way of the last line, so that as many of them as fit come into view.
        for mark in marks[-1:] + marks[:1]:
            if not mark.cursor.isNull():
                self.view.setTextCursor(mark.cursor)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Keeps a faulty line in view, as when the views below unfold."""
        if self._shown.error_line:
            self.view.ensureCursorVisible()

    def showEvent(self, event: QShowEvent) -> None:
        """Brings the marked lines into view, now that the page has its size."""
        super().showEvent(event)
        self._mark()

    def changeEvent(self, event: QEvent) -> None:
        """Follows a change between light and dark."""
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            if self._highlighter:
                self._highlighter.rehighlight()
            self._mark()
