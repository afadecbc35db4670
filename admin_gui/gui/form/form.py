"""The form: shows a draft, and sends each edit back to it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from PySide6.QtCore import QEvent, QLocale, Signal
from PySide6.QtGui import QKeyEvent, QUndoStack
from PySide6.QtWidgets import QWidget

from admin_gui.gui.form import field_decorations, undo
from admin_gui.gui.form.field import Edit, Host
from admin_gui.gui.form.field_types import field_type
from admin_gui.gui.form.heading import Heading
from admin_gui.gui.form.lettering import Lettering
from admin_gui.gui.form.rows import FieldRow, GroupRow, Row, carry_over, rows_of
from admin_gui.gui.form.sheet import Sheet
from admin_gui.gui.form.undo import Cell, Place, Step
from admin_gui.model.draft import Draft
from admin_gui.sdk.parameters import Stored


class Form(Sheet):
    #: After each edit, undo or redo.
    changed = Signal()

    def __init__(
        self, draft: Draft, parent: QWidget | None = None, *, removable: Iterable[str] = ()
    ) -> None:
        super().__init__(parent)
        self.draft = draft
        self.undo_stack = QUndoStack(self)
        #: The secrets that a secret field offers to share.
        self.secret_names: Callable[[], list[str]] = list
        self._removable = set(removable)
        self._fields: dict[str, FieldRow] = {}
        self._conditions: set[str] = set()
        self._run = 0
        draft.point_groups_thousands = QLocale().decimalPoint() != "."
        self.rebuild()

    @property
    def removable(self) -> set[str]:
        """The keys of parameters that the type no longer has."""
        return self._removable

    @removable.setter
    def removable(self, keys: set[str]) -> None:
        self._removable = keys
        self._show(row for row in self._fields.values() if row.key in self.draft.parameters)

    def input(self, key: str) -> QWidget:
        """The widget in which a parameter is edited."""
        row = self._fields[key]
        self._make(row)
        return row.widgets()[0]

    def commit(self) -> None:
        """Close any open cell editor. What was typed in it is in the draft."""
        for row in self._fields.values():
            if row.field:
                row.field.commit()

    def apply(self, edits: Mapping[str, Stored | None], title: str) -> None:
        """Make several edits that the user has asked for outside the fields, as one step of undo."""
        self.undo_stack.beginMacro(title)
        for key, stored in edits.items():
            self._record(Place(key), stored, "Edit")
        self.undo_stack.endMacro()

    def refresh(self) -> None:
        """Show the draft's values again, after something else has changed them."""
        self._run += 1
        self._show(self._fields.values())

    def rebuild(self) -> None:
        """Show the draft's new layout. A field whose parameter is the same keeps its widgets."""
        focused = (
            self._focused()
            if self.isAncestorOf(self.window().focusWidget() or self.window())
            else None
        )
        rows = list(rows_of(self.draft.layout))
        dropped = carry_over(self._canvas.rows, rows)
        self._fields = {row.key: row for row in rows if isinstance(row, FieldRow)}
        self._conditions = {
            key for row in self._fields.values() for key in row.parameter.visible_when
        }
        self._arranged_width = 0
        self._set_rows(rows)
        self._measure()
        if isinstance(focused, FieldRow) and focused.field and focused.key in self._fields:
            self.input(focused.key).setFocus()
        for widget in dropped:
            widget.hide()
            widget.setAccessibleName("")
            widget.deleteLater()

    def focus_field(self, key: str, cell: Cell | None = None) -> None:
        """Open the field's groups, scroll to it and focus it. For a hidden one, go to the field that hides it."""
        row, tried = self._fields.get(key), set()
        while row and not row.applies and row not in tried:
            tried.add(row)
            row, cell = self._fields.get(next(iter(row.parameter.visible_when))), None
        if not row:
            return
        for group in row.groups():
            self._open(group, True)
        self._make(row)
        if row.field:
            row.field.focus(cell)
        self._reveal(row)

    def focus_first(self) -> None:
        self.focus_field(next((key for key, row in self._fields.items() if row.applies), ""))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if undo.is_undo(event):
            self.undo_stack.undo()
        elif undo.is_redo(event):
            self.undo_stack.redo()
        else:
            super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and self.font() != self._canvas.lettering.font:
            self._canvas.lettering = Lettering(self.font())
            self._measure()

    def _measure(self) -> None:
        for row in self._fields.values():
            row.label_width = self._canvas.lettering.label_width(row)
        self._arranged_width = 0
        self.refresh()

    def _make_widgets(self, row: Row) -> None:
        if isinstance(row, GroupRow):
            row.heading = Heading(row.label, self._canvas)
            row.heading.setChecked(row.is_open)
            row.heading.toggled.connect(partial(self._open, row))
        elif isinstance(row, FieldRow):
            edited = partial(self._edited, row.key)
            host = Host(self._canvas, self.draft, lambda: self.secret_names(), edited, field_type)
            row.field = row.field_type(row.parameter, host)
            self._dress(row)

    def _open(self, row: GroupRow, is_open: bool) -> None:
        if row.is_open != is_open:
            row.is_open = is_open
            if row.heading:
                row.heading.setChecked(is_open)
            self._invalidate()

    def _show(self, rows: Iterable[FieldRow]) -> None:
        draft, has_moved = self.draft, not self._arranged_width
        for row in rows:
            before = row.applies, row.error, row.size, row.is_removable
            fault = draft.fault(row.key)
            row.error = fault.message if fault else ""
            row.applies = draft.needs_showing(row.key)
            row.size = row.field_type.size(
                row.parameter, draft.get(row.key), self._canvas.lettering.metrics
            )
            row.is_removable = row.key in self._removable
            row.can_reset = (
                draft.get(row.key) is not None if row.is_removable else draft.can_reset(row.key)
            )
            has_moved |= before != (row.applies, row.error, row.size, row.is_removable)
            self._dress(row)
        if has_moved:
            self._invalidate()

    def _dress(self, row: FieldRow) -> None:
        if row.field:
            row.field.show(self.draft.get(row.key), self.draft.saved.get(row.key))
            field_decorations.mark_error(row)
            field_decorations.offer_reset(row, self._reset)

    def _edited(self, key: str, edit: Edit) -> None:
        self._record(
            Place(key, edit.cell), self.draft.enter(key, edit.shown), "Edit", typed=edit.typed
        )

    def _reset(self, key: str) -> None:
        self.input(key).setFocus()
        self._record(Place(key), None, "Remove" if key in self._removable else "Reset")

    def _record(
        self, place: Place, stored: Stored | None, verb: str, *, typed: bool = False
    ) -> None:
        before = self.draft.get(place.key)
        if stored != before:
            self.draft.set(place.key, stored)
            title = f"{verb} {self._fields[place.key].label}"
            self.undo_stack.push(
                Step(title, place, (before, stored), self._run if typed else None, self._restore)
            )
            self._announce(place.key)

    def _restore(self, place: Place, stored: Stored | None) -> None:
        self._run += 1
        if place.key in self._fields:
            self.draft.set(place.key, stored)
            self._announce(place.key)
            self.focus_field(*place)

    def _announce(self, key: str) -> None:
        rows = [self._fields[key]]
        rows += [
            self._fields[other] for other in self.draft.dependent_faults() if other in self._fields
        ]
        if key in self._conditions:
            rows += [row for row in self._fields.values() if row.parameter.visible_when]
        self._show(rows)
        self.changed.emit()
