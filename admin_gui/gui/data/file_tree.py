"""The tree of files and fields, in which they are ticked, renamed and converted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from PySide6.QtCore import QAbstractItemModel, QEvent, QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QIcon, QKeyEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from admin_gui.gui.app.time_slice import TimeSlice
from admin_gui.gui.theme import icons, style
from admin_gui.gui.tree.tree_model import Index
from admin_gui.gui.widgets import inputs, labels, text
from admin_gui.model.data_choices import DataChoices, RowState, conversions_for
from admin_gui.model.source_files import SourceField, SourceFile
from admin_gui.sdk.plurals import counted

_OWN_KEYS = (Qt.Key.Key_F2, Qt.Key.Key_Delete)
_FLAGS = (
    Qt.ItemFlag.ItemIsEnabled
    | Qt.ItemFlag.ItemIsSelectable
    | Qt.ItemFlag.ItemIsUserCheckable
    | Qt.ItemFlag.ItemIsEditable
)


class TreeColumn(IntEnum):
    """Numbers the tree's columns."""

    SOURCE_NAME = 0
    NEW_NAME = 1
    CONVERSION = 2
    SAMPLE = 3


#: The share of the width for each column but the last.
_SHARES = (0.38, 0.19, 0.2)
#: However narrow the tree, the columns of new names and of conversions have room for these.
_LEAST_TEXTS = ("", "New name", "natural-date")
#: No column widens for a text beyond so many characters.
_MOST_CHARACTERS = 36
#: With room for fewer characters, the samples give way. The records beside the tree have them too.
_LEAST_SAMPLE_CHARACTERS = 10


class TreePlace(NamedTuple):
    """Names a file, or one of its fields."""

    file: SourceFile
    field: SourceField | None = None


class _Row(QTreeWidgetItem):
    """Stands for a file or a field."""

    def __init__(self, place: TreePlace) -> None:
        super().__init__()
        self.place = place
        #: What it shows.
        self.state: RowState | None = None
        self.members: list[_Row] = []
        self.setFlags(_FLAGS)
        file, field = place
        if field:
            self.setText(TreeColumn.SOURCE_NAME, field.name)
            self.setText(TreeColumn.SAMPLE, field.sample)
        else:
            self.setText(TreeColumn.SOURCE_NAME, file.name)
            self.setText(TreeColumn.SAMPLE, _about_file(file))
            if file.fields:
                self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)

    def show_state(self, state: RowState) -> None:
        """Shows its tick, its new name, its conversion and its fault."""
        earlier_fault = self.state.fault if self.state else None
        self.state = state
        tick = Qt.CheckState.Checked if state.is_ticked else Qt.CheckState.Unchecked
        self.setCheckState(TreeColumn.SOURCE_NAME, tick)
        self.setText(TreeColumn.NEW_NAME, state.new_name)
        self.setText(TreeColumn.CONVERSION, state.conversion)
        if state.fault != earlier_fault:
            self._show_fault(state.fault.text if state.fault else "")

    def _show_fault(self, fault: str) -> None:
        """Marks the row, or takes the mark away."""
        self.setIcon(TreeColumn.NEW_NAME, icons.icon("error", "error") if fault else QIcon())
        for column in (TreeColumn.NEW_NAME, TreeColumn.CONVERSION):
            self.setToolTip(column, text.tooltip(fault) if fault else "")
        self.setData(TreeColumn.SOURCE_NAME, Qt.ItemDataRole.AccessibleDescriptionRole, fault)


def _about_file(file: SourceFile) -> str:
    if not file.is_known:
        return "not known yet"
    if file.kept_records is None:
        return ""
    return counted(file.kept_records, "record")


def _about_field(field: SourceField) -> str:
    words = [field.type or ("group" if field.members else "")]
    if field.is_multiple:
        words.append("multiple")
    if field.is_key:
        words.append("key")
    return "\n".join(filter(None, [field.path, ", ".join(filter(None, words)), field.sample]))


class _CellDelegate(QStyledItemDelegate):
    """Edits a new name or a conversion, and tells the tree instead of changing the row."""

    def __init__(self, tree: FileTree) -> None:
        super().__init__(tree)
        self._tree = tree

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        """Mutes samples and what is left out, and has the current row say what can be typed."""
        super().initStyleOption(option, index)
        row = self._tree.row_at(index)
        is_muted = index.column() == TreeColumn.SAMPLE or not (row.state and row.state.is_ticked)
        if not option.text and row is self._tree.currentItem():
            option.text = _prompt(row.place, index.column())
            option.features |= QStyleOptionViewItem.ViewItemFeature.HasDisplay
            option.font.setItalic(True)
            is_muted = True
        if is_muted:
            option.palette.setColor(QPalette.ColorRole.Text, style.colour("muted"))

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        """Returns a line for a name, or a list of conversions in which one can be typed."""
        field = self._tree.row_at(index).place.field
        if field is None or index.column() == TreeColumn.NEW_NAME:
            return labels.named(QLineEdit(parent), "New name", styleSheet="padding: 0 2px")
        box = labels.named(QComboBox(parent), "Conversion", editable=True)
        box.setStyleSheet("QComboBox { padding-top: 0; padding-bottom: 0 }")
        box.addItems(["", *conversions_for(field)])
        box.view().setMinimumWidth(box.view().sizeHintForColumn(0) + style.WIDE)
        box.activated.connect(lambda: self.commitData.emit(box))
        return box

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        """Begins a new name from the old one."""
        row = self._tree.row_at(index)
        if isinstance(editor, QComboBox):
            editor.setEditText(row.text(TreeColumn.CONVERSION))
        elif isinstance(editor, QLineEdit):
            editor.setText(row.text(TreeColumn.NEW_NAME) or row.text(TreeColumn.SOURCE_NAME))

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        """Tells what was entered."""
        place = self._tree.row_at(index).place
        if isinstance(editor, QComboBox):
            self._tree.converted.emit(place, editor.currentText())
        elif isinstance(editor, QLineEdit):
            self._tree.renamed.emit(place, editor.text())


def _prompt(place: TreePlace, column: int) -> str:
    """Returns what invites an entry in an empty cell. It is empty for a cell that takes none."""
    if column == TreeColumn.NEW_NAME:
        return "Rename…"
    if column == TreeColumn.CONVERSION and place.field:
        return "Convert…"
    return ""


class FileTree(QTreeWidget):
    """Shows a target's choices among some files. Its rows are made and renewed in idle time."""

    #: Each has a `TreePlace`, and what the user has entered for it.
    ticked = Signal(object, bool)
    renamed = Signal(object, str)
    converted = Signal(object, str)

    def __init__(self) -> None:
        super().__init__()
        labels.named(self, "Files and fields", role="page", uniformRowHeights=True)
        self.setIndentation(style.LARGE)
        self.setHeaderLabels(["File or field", "New name", "Convert", "Sample"])
        self.setItemDelegate(_CellDelegate(self))
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self._file_rows: list[_Row] = []
        self._files: Sequence[SourceFile] = ()
        self._choices: DataChoices | None = None
        self._wanted = ""
        self._steps: Iterator[None] = iter(())
        self._idle_timer = QTimer(self, singleShot=True, interval=0)
        self._idle_timer.timeout.connect(lambda: self._take_steps(TimeSlice()))
        self._is_renewing = False
        #: For each column but the last, the width that its texts so far need.
        self._needed_widths = [self._width_of(each) for each in _LEAST_TEXTS]
        self.itemChanged.connect(self._row_changed)
        self.itemExpanded.connect(self._renew)
        self.clicked.connect(self._edit_cell)

    @property
    def is_complete(self) -> bool:
        """Whether every row in an open file is there, and up to date."""
        return not self._idle_timer.isActive()

    @property
    def current_file(self) -> SourceFile | None:
        """The file of the current row."""
        row = self.currentItem()
        return row.place.file if isinstance(row, _Row) else None

    def row_at(self, index: Index) -> _Row:
        """Returns the row of a valid index."""
        row = self.itemFromIndex(index)
        assert isinstance(row, _Row)
        return row

    def show_files(self, files: Sequence[SourceFile], current: SourceFile | None) -> None:
        """Replaces the rows, and opens one file."""
        self._steps = iter(())
        self.clear()
        self._files = files
        self._file_rows = [_Row(TreePlace(file)) for file in files]
        self.addTopLevelItems(self._file_rows)
        for row in self._file_rows:
            if row.place.file is current:
                self.setCurrentItem(row)
                row.setExpanded(True)

    def show_choices(self, choices: DataChoices, time_slice: TimeSlice) -> None:
        """Shows what is ticked, renamed and converted. What outlasts the slice waits a turn."""
        self._choices = choices
        self._steps = self._renewal(choices)
        self._take_steps(time_slice)

    def set_filter(self, wanted: str) -> None:
        """Shows only the files and fields whose names have this text."""
        self._wanted = wanted.strip().casefold()
        self._renew()

    def commit(self) -> None:
        """Ends the editing of a cell. What was typed in it counts."""
        if self.state() == QTreeWidget.State.EditingState:
            editor = self.indexWidget(self.currentIndex())
            self.commitData(editor)
            self.closeEditor(editor, QStyledItemDelegate.EndEditHint.NoHint)

    # Making and renewing rows

    def _renew(self) -> None:
        if self._choices and not self._is_renewing:
            self.show_choices(self._choices, TimeSlice())

    def _take_steps(self, time_slice: TimeSlice) -> None:
        earlier_widths = list(self._needed_widths)
        self._idle_timer.stop()
        self._is_renewing = True
        try:
            for _ in self._steps:
                if time_slice.is_over:
                    self._idle_timer.start()
                    return
        finally:
            self._is_renewing = False
            if self._needed_widths != earlier_widths:
                self._fit_columns()

    def _renewal(self, choices: DataChoices) -> Iterator[None]:
        """Brings the rows up to date, and pauses after each."""
        for row in self._file_rows:
            self._show_state(row, choices.state_of(row.place.file))
            yield
        current = self.current_file
        for row in sorted(self._file_rows, key=lambda each: each.place.file is not current):
            file = row.place.file
            is_named = self._wanted in file.name.casefold()
            wanted = "" if is_named else self._wanted
            self._show_row(row, is_named or any(_has(each, wanted) for each in file.fields))
            yield
            if row.isExpanded():
                yield from self._renew_members(row, file.fields, choices, wanted)

    def _renew_members(
        self, parent: _Row, fields: Sequence[SourceField], choices: DataChoices, wanted: str
    ) -> Iterator[None]:
        file = parent.place.file
        for number, field in enumerate(fields):
            state = choices.state_of(file, field)
            if number == len(parent.members):
                self._add_member(parent, field, state)
            row = parent.members[number]
            self._show_state(row, state)
            self._show_row(row, _has(field, wanted))
            yield
            if field.members:
                yield from self._renew_members(row, field.members, choices, wanted)

    def _show_state(self, row: _Row, state: RowState) -> None:
        """Shows a row's state, and notes how wide its texts are."""
        if state == row.state:
            return
        row.show_state(state)
        file, field = row.place
        depth = 2 + field.path.count(".") if field else 1
        widths = (
            depth * self.indentation() + style.WIDE + self._width_of((field or file).name),
            self._width_of(state.new_name) + (style.WIDE if state.fault else 0),
            self._width_of(state.conversion),
        )
        self._needed_widths = list(map(max, self._needed_widths, widths))

    def _add_member(self, parent: _Row, field: SourceField, state: RowState) -> None:
        row = _Row(TreePlace(parent.place.file, field))
        self._show_state(row, state)
        row.setToolTip(TreeColumn.SOURCE_NAME, text.tooltip(_about_field(field)))
        parent.members.append(row)
        parent.addChild(row)
        if field.members:
            row.setExpanded(True)

    @staticmethod
    def _show_row(row: _Row, is_shown: bool) -> None:
        if row.isHidden() == is_shown:
            row.setHidden(not is_shown)

    # Clicks and keys

    def _row_changed(self, row: QTreeWidgetItem) -> None:
        if self._is_renewing or not isinstance(row, _Row) or row.state is None:
            return
        is_ticked = row.checkState(TreeColumn.SOURCE_NAME) == Qt.CheckState.Checked
        if is_ticked != row.state.is_ticked:
            row.state = row.state._replace(is_ticked=is_ticked)
            self.setCurrentItem(row)
            self.ticked.emit(row.place, is_ticked)

    def _edit_cell(self, index: QModelIndex) -> None:
        if index.isValid() and _prompt(self.row_at(index).place, index.column()):
            self.setCurrentIndex(index)
            self.edit(index)

    def event(self, event: QEvent) -> bool:
        """Keeps F2 and Delete from the window, where they would rename or delete the target."""
        is_offered = event.type() == QEvent.Type.ShortcutOverride
        if is_offered and isinstance(event, QKeyEvent) and event.key() in _OWN_KEYS:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Ticks with Space, renames with F2 or Enter, and converts with Shift and those."""
        index = self.currentIndex()
        is_editing = self.state() == QTreeWidget.State.EditingState
        if not is_editing and (event.key() == Qt.Key.Key_F2 or inputs.is_enter(event)):
            has_shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            column = TreeColumn.CONVERSION if has_shift else TreeColumn.NEW_NAME
            self._edit_cell(index.siblingAtColumn(column))
            return
        if event.key() == Qt.Key.Key_Space:
            self.setCurrentIndex(index.siblingAtColumn(TreeColumn.SOURCE_NAME))
        super().keyPressEvent(event)

    # The columns

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Shares a new width among the columns."""
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit_columns()

    def _width_of(self, shown: str) -> int:
        return self.fontMetrics().horizontalAdvance(shown[:_MOST_CHARACTERS]) + style.LARGE

    def _fit_columns(self) -> None:
        """Cuts no name. Where even the names do not fit, the tree scrolls sideways."""
        width = self.viewport().width()
        least_sample = _LEAST_SAMPLE_CHARACTERS * self.fontMetrics().averageCharWidth()
        shares = [int(width * share) for share in _SHARES]
        widths = list(map(max, self._needed_widths, shares))
        if width - sum(widths) < least_sample:
            widths = self._needed_widths
        self.setColumnHidden(TreeColumn.SAMPLE, width - sum(widths) < least_sample)
        for column, column_width in enumerate(widths):
            self.setColumnWidth(column, column_width)
        self.setColumnWidth(TreeColumn.SAMPLE, least_sample)


def _has(field: SourceField, wanted: str) -> bool:
    """Tells whether the path of a field, or of one of its members, has a text."""
    return wanted in field.path.casefold() or any(_has(each, wanted) for each in field.members)
