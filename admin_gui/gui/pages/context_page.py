"""The read-only tab that shows context.xml, with the selected source or target marked."""

from __future__ import annotations

import re
from pathlib import Path

from PySide6.QtCore import QEvent
from PySide6.QtGui import QColor, QSyntaxHighlighter, QTextCursor, QTextFormat
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from admin_gui.actions.versions import snapshots
from admin_gui.environment import xml_file
from admin_gui.environment.folder import CONTEXT
from admin_gui.gui.app.node import NodeKind
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.pages.page import Header, Page
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import inputs, layouts, notice_bar
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.sdk.errors import AdminError

#: Above this many characters, colouring would stall the window.
_MAX_COLOURED = 40_000
_TOKEN = re.compile(
    r"""(?P<muted><!--.*?(?:-->|$)|<\?.*?\?>)|(?P<accent></?[\w:.-]+|/?>)|(?P<good>"[^"]*"|'[^']*')"""
)


class _Colours(QSyntaxHighlighter):
    def highlightBlock(self, line: str) -> None:
        # Qt counts in UTF-16, where an emoji takes two places.
        line = re.sub("[\U00010000-\U0010ffff]", "__", line)
        opening = "<!--" if self.previousBlockState() == 1 else ""
        self.setCurrentBlockState(0)
        for found in _TOKEN.finditer(opening + line):
            start, end = max(found.start() - len(opening), 0), found.end() - len(opening)
            self.setFormat(
                start, end - start, QColor(getattr(style.colours(), found.lastgroup or "text"))
            )
            self.setCurrentBlockState(
                int(found[0].startswith("<!--") and not found[0].endswith("-->"))
            )


class ContextPage(Page):
    def __init__(self, workspace: Workspace, folder: Path) -> None:
        super().__init__(folder, None)
        self._workspace = workspace
        self.title, self.icon = CONTEXT, icons.icon("code")
        self.header, self.notice = Header(), notice_bar.NoticeBar()
        self.view = inputs.text_view(CONTEXT, role="page")
        self.view.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._colours = _Colours(self)
        self._spans: dict[str, tuple[int, int]] = {}
        self._faulty_line = 0
        self.setLayout(layouts.column(self.header, self.notice, self.view, gap=0, grow=self.view))
        self.setFocusProxy(self.view)
        workspace.selection_changed.connect(self._mark)
        self.follow(workspace.environments[folder])

    def follow(self, environment: ListedEnvironment) -> None:
        self.header.set(environment, self.icon, self.title, f"Read-only · {self.folder / CONTEXT}")
        error, content = environment.error, ""
        try:
            if environment.view:
                content = snapshots.current(self._workspace.setup(self.folder)).document().text()
            else:
                content = xml_file.read_bytes(self.folder / CONTEXT).decode("utf-8-sig", "replace")
        except AdminError as failure:
            error = error or str(failure)
        if error:
            self.notice.say(
                "error", f"{error} The file is left as it is, and opens once it is mended."
            )
        else:
            self.notice.hide()
        self._faulty_line = int(found[1]) if (found := re.search(r", line (\d+):", error)) else 0
        self._spans = {} if error else xml_file.spans(content)
        position = self.view.verticalScrollBar().value()
        self._colours.setDocument(self.view.document() if len(content) < _MAX_COLOURED else None)  # type: ignore[arg-type,unused-ignore]
        self.view.setPlainText(content)
        self.view.verticalScrollBar().setValue(position)
        self._mark()
        self.changed.emit()

    def _mark(self) -> None:
        node, faulty = self._workspace.selected, self._faulty_line
        span = (
            self._spans.get(node.name)
            if node and node.kind == NodeKind.ENTRY and node.folder == self.folder
            else None
        )
        first, last = (faulty, faulty) if faulty else span or (1, 0)
        marks = []
        for line in range(first, min(last, first + 500) + 1):
            mark = QTextEdit.ExtraSelection()
            mark.cursor = QTextCursor(self.view.document().findBlockByNumber(line - 1))
            mark.format.setBackground(
                QColor(style.colours().error_tint if faulty else style.colours().selected)
            )
            mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            marks.append(mark)
        self.view.setExtraSelections(marks)
        for mark in marks[-1:] + marks[:1]:
            if not mark.cursor.isNull():
                self.view.setTextCursor(mark.cursor)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self._colours.rehighlight()
            self._mark()
