"""Shows one page of the manual at a time, and follows its links."""

from __future__ import annotations

from collections.abc import Iterator

from PySide6.QtCore import QEvent, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QResizeEvent,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QFrame, QTextBrowser

from admin_gui.gui.manual.pages import Manual, anchor_of
from admin_gui.gui.theme import style
from admin_gui.gui.widgets import labels

_MARGIN = 28
#: Pictures are fitted once the window's size has stood for so long.
_FITTING_DELAY_MS = 100


class ManualBrowser(QTextBrowser):
    """Draws Markdown from memory, so that the window's thread reads no file."""

    #: Another page is shown. The argument is its name.
    turned = Signal(str)
    #: A link leads to a file that is no part of the manual. The argument is its name.
    missed = Signal(str)

    def __init__(self, manual: Manual) -> None:
        super().__init__()
        labels.named(self, "Page", openLinks=False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        # Or its coming and going would change the width of the pictures, and so the height.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._manual = manual
        self._document: QTextDocument | None = None
        self._soon = QTimer(self, singleShot=True, interval=_FITTING_DELAY_MS)
        self._soon.timeout.connect(self._draw_again)
        self.page = ""
        #: The page and the scroll position from which each link was followed.
        self.trail: list[tuple[str, int]] = []
        self.anchorClicked.connect(self._follow)

    def go_to(self, topic: str) -> None:
        """Shows a page, or a heading of one. `#heading` alone is on the present page."""
        page, _, anchor = topic.partition("#")
        page = page or self.page
        if page not in self._manual.pages:
            self.missed.emit(page.rpartition("/")[2])
            return
        if self.page:
            self.trail.append((self.page, self.verticalScrollBar().value()))
        self._show(page)
        self._scroll_to(anchor)

    def go_back(self) -> None:
        """Returns to the place from which the last link was followed."""
        if self.trail:
            page, position = self.trail.pop()
            self._show(page)
            self.verticalScrollBar().setValue(position)

    def find_next(self, wanted: str) -> None:
        """Selects the next place with this text, and begins again at the end of the page."""
        if not self.find(wanted):
            self.moveCursor(QTextCursor.MoveOperation.Start)
            self.find(wanted)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fits the pictures to the new width."""
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width() and "![" in self._text:
            self._soon.start()

    def changeEvent(self, event: QEvent) -> None:
        """Follows a change of theme."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self._soon.start()

    @property
    def _text(self) -> str:
        return self._manual.pages.get(self.page, "")

    def _draw_again(self) -> None:
        position = self.verticalScrollBar().value()
        self._draw()
        self.verticalScrollBar().setValue(position)

    def _follow(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
        else:
            self.go_to(link.toString())

    def _show(self, page: str) -> None:
        self.page = page
        self._soon.stop()
        self._draw()
        self.turned.emit(page)

    def _draw(self) -> None:
        """Makes a new document, so that the view never lays out one that is half made."""
        document = QTextDocument(self)
        document.setDefaultFont(self.font())
        _fill(document, self._text)
        for path in self._manual.pictures:
            if f"]({path})" in self._text:
                kind = QTextDocument.ResourceType.ImageResource
                document.addResource(kind, QUrl(path), self._picture(path))
        earlier = self._document
        self._document = document
        self.setDocument(document)
        if earlier:
            earlier.deleteLater()
        document.size()  # lays it all out, so that the scroll bar has its range

    def _picture(self, path: str) -> QImage:
        """Returns a picture, no wider than the page."""
        image = QImage.fromData(self._manual.pictures[path])
        scale = self.devicePixelRatioF()
        room = round((self.viewport().width() - 2 * _MARGIN) * scale)
        if 0 < room < image.width():
            image = image.scaledToWidth(room, Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(scale)
        return image

    def _scroll_to(self, anchor: str) -> None:
        for block in _blocks(self.document()):
            if block.blockFormat().headingLevel() and anchor_of(block.text()) == anchor:
                self.setTextCursor(QTextCursor(block))
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(round(top) - style.MEDIUM)
                return


def _fill(document: QTextDocument, markdown: str) -> None:
    document.setUndoRedoEnabled(False)
    features = QTextDocument.MarkdownFeature
    document.setMarkdown(markdown, features.MarkdownDialectGitHub | features.MarkdownNoHTML)
    document.setDocumentMargin(_MARGIN)
    for block in _blocks(document):
        _space_out(block)
        _set_fonts_and_colours(block)
    for frame in document.rootFrame().childFrames():
        if isinstance(frame, QTextTable):
            _draw_lines(frame)


def _blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    block = document.begin()
    while block.isValid():
        yield block
        block = block.next()


def _space_out(block: QTextBlock) -> None:
    cursor = QTextCursor(block)
    layout = block.blockFormat()
    if layout.headingLevel():
        layout.setTopMargin(style.WIDE)
        layout.setBottomMargin(style.SMALL)
    elif layout.hasProperty(QTextFormat.Property.BlockCodeFence):
        layout.setBackground(style.colour("window"))
        layout.setNonBreakableLines(False)
    elif not cursor.currentTable() and not block.textList():
        layout.setTopMargin(style.MEDIUM)
        layout.setBottomMargin(style.MEDIUM)
    cursor.setBlockFormat(layout)


def _set_fonts_and_colours(block: QTextBlock) -> None:
    """Gives links the theme's colour, and code the font that it has elsewhere in the window."""
    cursor = QTextCursor(block)
    is_code_block = block.blockFormat().hasProperty(QTextFormat.Property.BlockCodeFence)
    for part in block.textFormats():
        change = QTextCharFormat()
        if part.format.isAnchor():
            change.setForeground(style.colour("accent"))
        if is_code_block or part.format.fontFixedPitch():
            change.setFontFamilies(style.fixed_font().families())
        start = block.position() + part.start
        cursor.setPosition(start)
        cursor.setPosition(start + part.length, QTextCursor.MoveMode.KeepAnchor)
        cursor.mergeCharFormat(change)


def _draw_lines(table: QTextTable) -> None:
    layout = table.format()
    layout.setBorder(1)
    layout.setBorderCollapse(True)
    layout.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
    layout.setBorderBrush(style.colour("strong_border"))
    layout.setCellSpacing(0)
    layout.setCellPadding(6)
    table.setFormat(layout)
