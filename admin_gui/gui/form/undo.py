"""Undo and redo: a step is one setting's stored form before and after."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QUndoCommand

from admin_gui.gui.form.field import CellAddress
from admin_gui.sdk.parameters import Stored

#: Qt's id for a command that merges with no other.
_NEVER_MERGED = -1


class EditLocation(NamedTuple):
    """Names the field, and in a table the cell, where an edit was made."""

    key: str
    cell: CellAddress | None = None


class UndoStep(QUndoCommand):
    """Remembers an edit that has been made. Steps in the same run of typing merge."""

    def __init__(
        self,
        *,
        title: str,
        location: EditLocation,
        before: Stored | None,
        after: Stored | None,
        typing_run: int | None,
        restore: Callable[[EditLocation, Stored | None], None],
    ) -> None:
        super().__init__(title)
        self._location = location
        self._before = before
        self._after = after
        self._typing_run = typing_run
        self._restore = restore
        self._was_undone = False

    def id(self) -> int:
        """Returns the number that steps share if they may merge."""
        if self._typing_run is None:
            return _NEVER_MERGED
        return self._typing_run

    def mergeWith(self, other: QUndoCommand) -> bool:
        """Takes in the next step, if that was typed in the same place."""
        if not isinstance(other, UndoStep) or other._location != self._location:
            return False
        self._after = other._after
        self.setObsolete(self._after == self._before)
        return True

    def undo(self) -> None:
        """Restores the value from before the edit."""
        self._was_undone = True
        self._restore(self._location, self._before)

    def redo(self) -> None:
        """Makes the edit again. The stack also calls this when the step is pushed."""
        if self._was_undone:
            self._restore(self._location, self._after)


def is_undo(event: QKeyEvent) -> bool:
    """Says whether these are the platform's keys for undo."""
    return event.matches(QKeySequence.StandardKey.Undo)


def is_redo(event: QKeyEvent) -> bool:
    """Says whether this is Ctrl+Y or Ctrl+Shift+Z, whichever the platform prefers."""
    control = Qt.KeyboardModifier.ControlModifier
    if event.key() == Qt.Key.Key_Y:
        return event.modifiers() == control
    if event.key() == Qt.Key.Key_Z:
        return event.modifiers() == control | Qt.KeyboardModifier.ShiftModifier
    return False


def leave_to_form(event: QKeyEvent) -> bool:
    """Passes undo and redo by a widget with a history of its own, and says whether it did."""
    if is_undo(event) or is_redo(event):
        event.ignore()
        return True
    return False
