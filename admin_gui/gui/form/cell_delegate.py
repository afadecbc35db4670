"""Draws a table's cells, and edits each in the field that its column would have in the form."""

from __future__ import annotations

from PySide6.QtCore import QAbstractItemModel, QEvent, QObject, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QPainter, QPen
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from admin_gui.gui.form.field import FieldEdit, FormField
from admin_gui.gui.form.table_model import CellIndex, TableFieldModel
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import inputs

_ICON_SIZE = 14
_HAS_FOCUS = QStyle.StateFlag.State_HasFocus
_SELECTED = QStyle.StateFlag.State_Selected
#: Why an editor loses the focus to a file dialog or a menu of its own.
_PASSING_FOCUS_LOSS = (Qt.FocusReason.ActiveWindowFocusReason, Qt.FocusReason.PopupFocusReason)


class CellDelegate(QStyledItemDelegate):
    """Sends each key press to the model at once, so that a save misses no open editor's text."""

    def __init__(self, model: TableFieldModel, parent: QWidget) -> None:
        super().__init__(parent)
        self._model = model
        #: The field that is open, its cell, and what that held before.
        self._field: FormField | None = None
        self._index = QPersistentModelIndex()
        self._before: str | None = None

    def finish(self) -> None:
        """Closes the editor that is open, if there is one."""
        if self._field:
            self.closeEditor.emit(self._field.widget, self.EndEditHint.NoHint)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: CellIndex) -> None:
        """Draws a cell, with an icon for a fault or for its type."""
        colours = style.colours()
        rect = option.rect
        is_faulty = self._model.fault(index) is not None
        if option.state & _SELECTED:
            painter.fillRect(rect, QColor(colours.selected))
        elif is_faulty:
            painter.fillRect(rect, QColor(colours.error_tint))

        icon = self._model.field_types[index.column()].cell_icon
        icon_colour = "muted"
        if is_faulty:
            icon = "error"
            icon_colour = "error"
        icon_room = _ICON_SIZE + style.SMALL if icon else 0
        content = QStyleOptionViewItem(option)
        content.state &= ~(_HAS_FOCUS | _SELECTED)
        content.rect = rect.adjusted(style.TIGHT, 0, -icon_room, 0)
        super().paint(painter, content, index)

        if icon:
            left = rect.right() - _ICON_SIZE - style.TIGHT
            top = rect.center().y() - _ICON_SIZE // 2 + 1
            icons.paint(painter, QRect(left, top, _ICON_SIZE, _ICON_SIZE), icon, icon_colour)
        if option.state & _HAS_FOCUS:
            painter.setPen(QPen(QColor(colours.accent), 1))
            painter.drawRect(rect.toRectF().adjusted(0.5, 0.5, -0.5, -0.5))

    def createEditor(
        self, parent: QWidget, option: QStyleOptionViewItem, index: CellIndex
    ) -> QWidget:
        """Opens the column's field on a cell."""
        self._index = QPersistentModelIndex(index)
        self._before = self._model.stored(index)
        column = self._model.columns[index.column()]
        field_type = self._model.field_types[index.column()]
        host = self._model.host._replace(parent=parent, edited=self._edited, in_cell=True)
        self._field = field_type(column, host)
        self._field.widget.setProperty("role", "cell")
        self._field.show(self._before, self._before)
        self._field.open_in_cell(self.finish)
        return self._field.widget

    def destroyEditor(self, editor: QWidget, index: CellIndex) -> None:
        """Forgets the field along with its widget."""
        if self._field and self._field.widget is editor:
            self._field = None
        super().destroyEditor(editor, index)

    def setEditorData(self, editor: QWidget, index: CellIndex) -> None:
        """Shows the cell's text in the open field."""
        if self._field:
            self._field.show(self._model.stored(index), self._before)

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: CellIndex) -> None:
        """Does nothing, since the model has had each edit already."""

    def updateEditorGeometry(
        self, editor: QWidget, option: QStyleOptionViewItem, index: CellIndex
    ) -> None:
        """Puts the editor on its cell. One that is larger is moved to stay in view."""
        rect = QRect(option.rect)
        viewport = editor.parentWidget()
        if self._field and viewport:
            size = self._field.size_in_cell(rect.size())
            if size != rect.size():
                rect.setSize(size.boundedTo(viewport.size()))
                rect.moveRight(min(rect.right(), viewport.width() - 1))
                rect.moveBottom(min(rect.bottom(), viewport.height() - 1))
        editor.setGeometry(rect)

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        """Takes the edit back on Esc, and closes the editor on Enter."""
        if isinstance(event, QFocusEvent) and event.reason() in _PASSING_FOCUS_LOSS:
            return False
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if event.key() == Qt.Key.Key_Escape and self._index.isValid():
                self._model.set_cell(self._index, self._before, typed=True)
            is_enter = inputs.is_enter(event)
            if is_enter and not (self._field and self._field.uses_enter(event)):
                self.finish()
                return True
        return super().eventFilter(editor, event)

    def _edited(self, edit: FieldEdit) -> None:
        if self._index.isValid() and isinstance(edit.shown, str):
            self._model.set_cell(self._index, edit.shown, typed=edit.typed)
