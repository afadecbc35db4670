"""Draws a table's cells, and edits each in the field that its column would have in the form."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import (
    QAbstractItemModel,
    QEvent,
    QObject,
    QPersistentModelIndex,
    QRect,
    Qt,
    QTimer,
)
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QPainter, QPen
from PySide6.QtWidgets import (
    QComboBox,
    QPlainTextEdit,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from admin_gui.gui.form.field import Edit, Field
from admin_gui.gui.form.table_model import Index, TableModel
from admin_gui.gui.theme import icons
from admin_gui.gui.theme import style as theme
from admin_gui.sdk.parameters import Choice

_ICON = 14
_NARROWEST_EDITOR = 220
_STAYS_OPEN = (Qt.FocusReason.ActiveWindowFocusReason, Qt.FocusReason.PopupFocusReason)


class Cells(QStyledItemDelegate):
    """Each key press goes to the model at once, so an open editor never holds text that a save would miss."""

    def __init__(self, model: TableModel, parent: QWidget) -> None:
        super().__init__(parent)
        self._model = model
        self._field: Field | None = None
        self._index = QPersistentModelIndex()
        self._before: str | None = None

    def finish(self) -> None:
        if self._field:
            self.closeEditor.emit(self._field.widget, self.EndEditHint.NoHint)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, rect, style = theme.colours(), option.rect, QStyleOptionViewItem(option)
        is_current = bool(option.state & QStyle.StateFlag.State_HasFocus)
        is_faulty = self._model.fault(index) is not None
        mark = (
            "error"
            if is_faulty
            else "expanded"
            if isinstance(self._model.columns[index.column()], Choice)
            else ""
        )
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(rect, QColor(colours.selected))
        elif is_faulty:
            painter.fillRect(rect, QColor(colours.error_tint))
        style.state &= ~(QStyle.StateFlag.State_HasFocus | QStyle.StateFlag.State_Selected)
        style.rect = rect.adjusted(theme.TIGHT, 0, -_ICON - theme.SMALL if mark else 0, 0)
        super().paint(painter, style, index)
        if mark:
            corner = QRect(
                rect.right() - _ICON - theme.TIGHT, rect.center().y() - _ICON // 2 + 1, _ICON, _ICON
            )
            icons.paint(painter, corner, mark, "error" if is_faulty else "muted")
        if is_current:
            painter.setPen(QPen(QColor(colours.accent), 1))
            painter.drawRect(rect.toRectF().adjusted(0.5, 0.5, -0.5, -0.5))

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        column, host = self._model.columns[index.column()], self._model.host
        self._index, self._before = QPersistentModelIndex(index), self._model.stored(index)
        self._field = host.field_type(column)(
            column, host._replace(parent=parent, edited=self._edited, in_cell=True)
        )
        editor = self._field.widget
        editor.setProperty("role", "cell")
        if isinstance(editor, QComboBox):
            editor.activated.connect(self.finish)
            QTimer.singleShot(0, editor, partial(self._drop_down, editor))
        elif isinstance(editor, QPlainTextEdit):
            editor.setPlaceholderText("Shift+Enter starts a new line")
        return editor

    def destroyEditor(self, editor: QWidget, index: Index) -> None:
        if self._field and self._field.widget is editor:
            self._field = None
        super().destroyEditor(editor, index)

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        if self._field:
            self._field.show(self._model.stored(index), self._before)
            if isinstance(editor, QPlainTextEdit) and not editor.isVisible():
                editor.selectAll()

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        pass

    def updateEditorGeometry(
        self, editor: QWidget, option: QStyleOptionViewItem, index: Index
    ) -> None:
        rect, viewport = QRect(option.rect), editor.parentWidget()
        column = self._model.columns[index.column()]
        if viewport and (column.secret or isinstance(editor, QPlainTextEdit)):
            rect.setWidth(min(max(rect.width(), _NARROWEST_EDITOR), viewport.width()))
            rect.moveRight(min(rect.right(), viewport.width() - 1))
            if isinstance(editor, QPlainTextEdit):
                rect.setHeight(min(4 * rect.height(), viewport.height()))
                rect.moveBottom(min(rect.bottom(), viewport.height() - 1))
        editor.setGeometry(rect)

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent) and event.reason() in _STAYS_OPEN:
            return False  # a file dialog or a menu of the editor's own has the focus
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if event.key() == Qt.Key.Key_Escape and self._index.isValid():
                self._model.set_cell(self._index, self._before, typed=True)
            is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
            is_new_line = (
                isinstance(editor, QPlainTextEdit)
                and event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            )
            if is_enter and not is_new_line:
                self.finish()
                return True
        return super().eventFilter(editor, event)

    def _drop_down(self, editor: QComboBox) -> None:
        if editor.isVisible():
            editor.showPopup()

    def _edited(self, edit: Edit) -> None:
        if self._index.isValid() and isinstance(edit.shown, str):
            self._model.set_cell(self._index, edit.shown, typed=edit.typed)
