"""The form: shows a draft, and sends each edit back to it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from PySide6.QtCore import QEvent, QLocale, Signal
from PySide6.QtGui import QKeyEvent, QUndoStack
from PySide6.QtWidgets import QWidget

from admin_gui.gui.form import undo
from admin_gui.gui.form.field import CellAddress, ChooseValue, FieldEdit, FieldHost, FormField
from admin_gui.gui.form.field_types import field_type
from admin_gui.gui.form.heading import GroupHeading
from admin_gui.gui.form.labelled_field import LabelledField, ResetOffer
from admin_gui.gui.form.rows import (
    FieldRow,
    FormRow,
    GroupRow,
    hand_on_widgets,
    keep_groups_closed,
    rows_of,
    update_groups,
)
from admin_gui.gui.form.scrolling_rows import ScrollingRows
from admin_gui.gui.form.undo import EditLocation, UndoStep
from admin_gui.model.draft import Draft
from admin_gui.sdk.parameters import Layout, Stored


class Form(ScrollingRows):
    """Edits the settings in a draft, with a field for each parameter."""

    #: After each edit, undo or redo.
    changed = Signal()

    def __init__(
        self,
        draft: Draft,
        parent: QWidget | None = None,
        *,
        removable: Iterable[str] = (),
        secret_names: Callable[[], list[str]] = list,
        choose: ChooseValue | None = None,
    ) -> None:
        super().__init__(parent)
        self.draft = draft
        self.undo_stack = QUndoStack(self)
        #: Gives the secrets that a secret field offers to share.
        self.secret_names = secret_names
        self._choose = choose
        self._removable = set(removable)
        self._field_rows: dict[str, FieldRow] = {}
        #: The keys that some parameter's `visible_when` names.
        self._condition_keys: set[str] = set()
        #: Typing merges into one step of undo until this number changes.
        self._typing_run = 0
        self._font_of_rows = self.font()
        draft.point_groups_thousands = QLocale().decimalPoint() != "."
        self.rebuild()

    @property
    def removable(self) -> set[str]:
        """Holds the keys of the settings that the type no longer has."""
        return self._removable

    @removable.setter
    def removable(self, keys: set[str]) -> None:
        self._removable = keys
        # The draft may have a new layout already, which `rebuild` is about to show.
        self._show(row for row in self._field_rows.values() if row.key in self.draft.parameters)

    def input(self, key: str) -> QWidget:
        """Returns the widget in which a parameter is edited."""
        return self._field(key).widget

    def commit(self) -> None:
        """Closes any open cell editor. What was typed in it is in the draft."""
        for row in self._field_rows.values():
            if row.widget:
                row.widget.field.commit()

    def apply(self, edits: Mapping[str, Stored | None], title: str) -> None:
        """Makes edits that the user has asked for outside the fields, as one step of undo."""
        self.undo_stack.beginMacro(title)
        for key, stored in edits.items():
            self._record(EditLocation(key), stored, "Edit")
        self.undo_stack.endMacro()

    def refresh(self) -> None:
        """Shows the draft's values again, after something else has changed them."""
        self._typing_run += 1
        self._show(self._field_rows.values())

    def rebuild(self) -> None:
        """Shows the draft's new layout. A field whose parameter is the same keeps its widget."""
        focused_key = self._focused_key()
        old_rows = self._rows
        rows = list(rows_of(self._shown_layout()))
        field_rows = {row.key: row for row in rows if isinstance(row, FieldRow)}
        keep_groups_closed(old_rows, rows)
        if self.font() == self._font_of_rows:
            hand_on_widgets(self._field_rows, field_rows)
        self._font_of_rows = self.font()
        self._field_rows = field_rows
        self._condition_keys = {
            key for row in field_rows.values() for key in row.parameter.visible_when
        }
        self._typing_run += 1
        for field_row in field_rows.values():
            self._read_draft(field_row)
        self._set_rows(rows)
        if focused_key in field_rows:
            self.input(focused_key).setFocus()
        # Only now, since hiding the widget that has the focus would pass it to the next field.
        for row in old_rows:
            if row.widget:
                row.widget.hide()
                row.widget.tab_stops()[0].setAccessibleName("")
                row.widget.deleteLater()

    def focus_field(self, key: str, cell: CellAddress | None = None) -> None:
        """Opens the field's groups, scrolls to it and focuses it.

        For a hidden field, it goes to the one that hides it.
        """
        row = self._row_to_focus(key)
        if row is None:
            return
        for group in row.groups():
            self._set_open(group, True)
        if row.key != key:
            cell = None
        self._field(row.key).focus(cell)
        self._reveal(row)

    def focus_first(self) -> None:
        """Focuses the first field that applies."""
        for key, row in self._field_rows.items():
            if row.applies:
                self.focus_field(key)
                return

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Undoes and redoes, whichever field has the focus."""
        if undo.is_undo(event):
            self.undo_stack.undo()
        elif undo.is_redo(event):
            self.undo_stack.redo()
        else:
            super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        """Makes the rows anew for another font, from which all their sizes follow."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and self.font() != self._font_of_rows:
            self.rebuild()

    def _shown_layout(self) -> Layout:
        """Returns the part of the draft's layout that this form has fields for."""
        return self.draft.layout

    def _field(self, key: str) -> FormField:
        row = self._field_rows[key]
        if row.widget is None:
            self._make([row])
        assert row.widget is not None
        return row.widget.field

    def _focused_key(self) -> str | None:
        focused = self.window().focusWidget()
        if focused is None or not self.isAncestorOf(focused):
            return None
        row = self._focused_row()
        if not isinstance(row, FieldRow):
            return None
        return row.key

    def _row_to_focus(self, key: str) -> FieldRow | None:
        row = self._field_rows.get(key)
        tried = set()
        while row and not row.applies and row not in tried:
            tried.add(row)
            hiding_key = next(iter(row.parameter.visible_when))
            row = self._field_rows.get(hiding_key)
        return row

    def _make_widget(self, row: FormRow) -> GroupHeading | LabelledField:
        if isinstance(row, GroupRow):
            row.widget = GroupHeading(row.label, self._body)
            row.widget.setChecked(row.is_open)
            row.widget.show_fault(row.holds_a_fault)
            row.widget.toggled.connect(partial(self._set_open, row))
            return row.widget
        assert isinstance(row, FieldRow)
        host = FieldHost(
            parent=self._body,
            draft=self.draft,
            secret_names=lambda: self.secret_names(),
            edited=partial(self._edited, row.key),
            field_type=field_type,
            choose=self._choose,
        )
        row.widget = LabelledField(row.parameter, host, partial(self._reset, row.key))
        self._show_in_widget(row)
        return row.widget

    def _set_open(self, row: GroupRow, is_open: bool) -> None:
        if row.is_open == is_open:
            return
        row.is_open = is_open
        if row.widget:
            row.widget.setChecked(is_open)
        self._update_rows()
        self._make_rows_in_view()

    def _show(self, rows: Iterable[FieldRow]) -> None:
        """Brings these rows up to date with the draft, and others only if that bears on them."""
        is_shown_or_hidden = False
        is_fault_changed = False
        for row in rows:
            applied = row.applies
            had_error = bool(row.error)
            self._read_draft(row)
            is_shown_or_hidden |= row.applies != applied
            is_fault_changed |= bool(row.error) != had_error
        if is_shown_or_hidden:
            self._update_rows()
            self._make_rows_in_view()
        elif is_fault_changed:
            update_groups(self._rows)

    def _read_draft(self, row: FieldRow) -> None:
        fault = self.draft.fault(row.key)
        row.error = fault.message if fault else ""
        row.applies = self.draft.needs_showing(row.key)
        self._show_in_widget(row)

    def _show_in_widget(self, row: FieldRow) -> None:
        if row.widget:
            row.widget.field.show(self.draft.get(row.key), self.draft.saved.get(row.key))
            row.widget.show_state(row.error, self._reset_offer(row.key))

    def _reset_offer(self, key: str) -> ResetOffer:
        is_unset = self.draft.get(key) is None
        if self.draft.stands_for_several(key):
            return ResetOffer.RESET_ALL if is_unset else ResetOffer.KEEP_EACH
        if is_unset:
            return ResetOffer.NOTHING
        if key in self._removable:
            return ResetOffer.REMOVE
        if self.draft.can_reset(key):
            return ResetOffer.RESET
        return ResetOffer.NOTHING

    def _edited(self, key: str, edit: FieldEdit) -> None:
        stored = self.draft.enter(key, edit.shown)
        self._record(EditLocation(key, edit.cell), stored, "Edit", typed=edit.typed)

    def _reset(self, key: str) -> None:
        self.input(key).setFocus()
        verb = "Remove" if key in self._removable else "Reset"
        stored: Stored | None = None
        if self._reset_offer(key) is ResetOffer.RESET_ALL:
            stored = [] if self.draft.parameters[key].is_table else ""
        self._record(EditLocation(key), stored, verb)

    def _record(
        self, location: EditLocation, stored: Stored | None, verb: str, *, typed: bool = False
    ) -> None:
        """Puts an edit into the draft and onto the undo stack."""
        before = self.draft.get(location.key)
        if stored == before:
            return
        self.draft.set(location.key, stored)
        step = UndoStep(
            title=f"{verb} {self._field_rows[location.key].label}",
            location=location,
            before=before,
            after=stored,
            typing_run=self._typing_run if typed else None,
            restore=self._restore,
        )
        self.undo_stack.push(step)
        self._show_edit(location.key)

    def _restore(self, location: EditLocation, stored: Stored | None) -> None:
        self._typing_run += 1
        if location.key in self._field_rows:
            self.draft.set(location.key, stored)
            self._show_edit(location.key)
            self.focus_field(location.key, location.cell)

    def _show_edit(self, key: str) -> None:
        """Updates the edited row and those that depend on it."""
        keys = [key, *self.draft.dependent_faults()]
        rows = [self._field_rows[each] for each in keys if each in self._field_rows]
        if key in self._condition_keys:
            rows += [row for row in self._field_rows.values() if row.parameter.visible_when]
        self._show(rows)
        self.changed.emit()
