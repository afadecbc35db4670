"""The table of a target's files, with each one's load and its latest comparison."""

from __future__ import annotations

from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QAbstractItemView, QStyledItemDelegate, QStyleOptionViewItem

from admin_gui.gui.pages.completeness import meaning
from admin_gui.gui.pages.contents.facts import TargetFacts
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import text
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, Index, RowTable
from admin_gui.model.loads import FileContents, FileProgress, Holdings
from admin_gui.model.readings import Reading
from admin_gui.model.records import Completeness
from admin_gui.model.status import FAILING, WorkerState
from admin_gui.model.verification import FileComparison, VerifyOutcome
from admin_gui.sdk.load import LoadKind

_COLUMNS = [
    ColumnSpec("File"),
    ColumnSpec("Kept records", is_number=True),
    ColumnSpec("State", least=14),
    ColumnSpec("Loaded", is_number=True, least=26),
    ColumnSpec("Missing", is_number=True, gap=style.LARGE),
    ColumnSpec("Extra", is_number=True, gap=style.LARGE),
    ColumnSpec("Different", is_number=True, gap=style.LARGE),
    ColumnSpec("Remark"),
]
_STATE_COLUMN = 2
_LOAD_COLUMN = 3
_DAMAGE_COLUMNS = (4, 5, 6)
_BAR_HEIGHT = 6
#: For each outcome, its word, icon and colour.
_OUTCOMES = {
    VerifyOutcome.EQUAL: ("Equal", "good", "good"),
    VerifyOutcome.DIFFERENT: ("Differs", "error", "error"),
    VerifyOutcome.UNPROVED: ("Not proved", "warning", "warning"),
}


@dataclass
class FileRow:
    """Holds all that is known of one file in a target."""

    name: str
    kept: FileContents | None = None
    progress: FileProgress | None = None
    comparison: FileComparison | None = None

    @property
    def is_damaged(self) -> bool:
        """Whether Verify Data has found differences in it that are not mended."""
        return bool(self.comparison and self.comparison.damaged)


class FileTable(RowTable[FileRow]):
    """Lists the files. Columns appear only while they have something to say."""

    def __init__(self) -> None:
        super().__init__("Files", _COLUMNS, self._cells)
        self._holdings = Holdings()
        self._can_be_verified = False
        self._is_load_running = False
        #: Whether it may have fallen behind its sources since a file was found equal.
        self._may_lack_events = False
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.table.setItemDelegateForColumn(_LOAD_COLUMN, _LoadBar(self))

    def show_files(self, facts: TargetFacts | None, reading: Reading) -> None:
        """Shows the files that the facts and the load name."""
        holdings = reading.holdings
        self._holdings = holdings
        self._is_load_running = reading.worker.state == WorkerState.LOADING
        self._may_lack_events = reading.worker.state in FAILING or bool(reading.set_aside)
        self._can_be_verified = facts is not None and not facts.obstacle
        rows = _rows(facts, holdings)
        self.show_rows(rows)
        is_loading = any(row.progress for row in rows)
        is_damaged = any(row.is_damaged for row in rows)
        has_states = self._can_be_verified or holdings.load or holdings.failure
        self.table.setColumnHidden(_STATE_COLUMN, not has_states)
        self.table.setColumnHidden(_LOAD_COLUMN, not is_loading)
        for column in _DAMAGE_COLUMNS:
            self.table.setColumnHidden(column, is_loading or not is_damaged)

    def scroll_to_damage(self) -> None:
        """Brings the first file that differs into view."""
        for number, row in enumerate(self.rows):
            if row.is_damaged:
                self.table.scrollTo(self.table.model().index(number, 0))
                return

    def _cells(self, row: FileRow) -> list[Cell | str]:
        comparison = row.comparison or FileComparison(row.name)
        counts = (comparison.missing, comparison.extra, comparison.different)
        return [
            Cell(row.name, icons.icon("file")),
            _records_text(row),
            self._state_cell(row),
            f"{row.progress.done:,}" if row.progress else "",
            *(Cell(f"{count:,}", colour="error" if count else "faint") for count in counts),
            Cell(_remark(row), colour="muted"),
        ]

    def _state_cell(self, row: FileRow) -> Cell:
        holdings = self._holdings
        if row.progress and holdings.load:
            if self._is_load_running and row.progress == holdings.load.present_file:
                return _cell("Loading", "load", "accent")
            if row.progress.done < row.progress.total:
                return _cell("Waiting", "waiting", "muted")
            return _cell("Loaded", "good", "muted")
        if holdings.load and holdings.load.kind == LoadKind.FIRST:
            # Its events are all still in the journal, and follow the load.
            return _cell("Waiting", "waiting", "muted")
        if holdings.needs_load and any(row.name in need.files for need in holdings.needs):
            return _cell("Needs a load", "error", "error")
        if row.name in holdings.left_over and not row.is_damaged:
            return _cell("Rows left over", "error", "error")
        if row.comparison is None:
            return Cell("Not verified" if self._can_be_verified else "", colour="muted")
        if row.comparison.outcome == VerifyOutcome.EQUAL and self._is_in_doubt(row):
            return _cell("Was equal", "history", "muted")
        return _cell(*_OUTCOMES[row.comparison.outcome])

    def _is_in_doubt(self, row: FileRow) -> bool:
        is_broken = row.kept is not None and not row.kept.is_unbroken
        return is_broken or self._may_lack_events


def _cell(word: str, icon: str, colour: str) -> Cell:
    return Cell(word, icons.icon(icon, colour), colour)


def _rows(facts: TargetFacts | None, holdings: Holdings) -> list[FileRow]:
    rows: dict[str, FileRow] = {}

    def row_of(name: str) -> FileRow:
        return rows.setdefault(name, FileRow(name))

    if facts:
        for kept in facts.contents.files:
            row_of(kept.file).kept = kept
    if facts and facts.result:
        for comparison in facts.result.files:
            row_of(comparison.file).comparison = comparison
    if holdings.load:
        for progress in holdings.load.files:
            if progress.file:
                row_of(progress.file).progress = progress
    return sorted(rows.values(), key=lambda row: row.name)


def _records_text(row: FileRow) -> str:
    if row.kept:
        return f"{row.kept.records:,}"
    if row.progress:
        return f"{row.progress.total:,}"
    return ""


def _remark(row: FileRow) -> str:
    sentences = []
    kept = row.kept
    if row.comparison and row.comparison.note:
        sentences.append(row.comparison.note)
    elif kept and not kept.is_unbroken:
        sentences.append(meaning(Completeness.BROKEN, kept.reason))
    if row.comparison:
        sentences.append(f"Verified {text.moment(row.comparison.time)}.")
    if kept and kept.loaded_at and not row.progress:
        sentences.append(f"Loaded {text.moment(kept.loaded_at)}.")
    return " ".join(sentences)


class _LoadBar(QStyledItemDelegate):
    """Paints how much of a file is loaded, to the left of the figure."""

    def __init__(self, listing: FileTable) -> None:
        super().__init__(listing)
        self._listing = listing

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        """Paints the cell, and then the bar."""
        super().paint(painter, option, index)
        progress = self._listing.rows[index.row()].progress
        if progress is None:
            return
        figure_width = option.fontMetrics.horizontalAdvance("00,000,000") + style.MEDIUM
        margin = (option.rect.height() - _BAR_HEIGHT) / 2
        track = QRectF(option.rect).adjusted(style.SMALL, margin, -figure_width, -margin)
        filled = QRectF(track)
        if progress.done < progress.total:
            filled.setWidth(track.width() * progress.done / progress.total)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        for area, colour in ((track, "border"), (filled, "accent")):
            painter.setBrush(style.colour(colour))
            painter.drawRoundedRect(area, _BAR_HEIGHT / 2, _BAR_HEIGHT / 2)
        painter.restore()
