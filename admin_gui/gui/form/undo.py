"""Undo and redo: a step is one setting's stored form before and after."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QUndoCommand

from admin_gui.sdk.parameters import Stored

Cell: TypeAlias = tuple[int, str]


class Place(NamedTuple):
    key: str
    cell: Cell | None = None


class Step(QUndoCommand):
    """An edit that has been made. It merges with the step before if both belong to the same `run` of typing."""

    def __init__(
        self,
        title: str,
        place: Place,
        values: tuple[Stored | None, Stored | None],
        run: int | None,
        restore: Callable[[Place, Stored | None], None],
    ) -> None:
        super().__init__(title)
        self._place, self._run, self._restore = place, run, restore
        self._before, self._after = values
        self._was_undone = False

    def id(self) -> int:
        return -1 if self._run is None else self._run

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, Step) or other._place != self._place:
            return False
        self._after = other._after
        self.setObsolete(self._after == self._before)
        return True

    def undo(self) -> None:
        self._was_undone = True
        self._restore(self._place, self._before)

    def redo(self) -> None:
        # The stack also calls this when the step is pushed.
        if self._was_undone:
            self._restore(self._place, self._after)


def is_undo(event: QKeyEvent) -> bool:
    return event.matches(QKeySequence.StandardKey.Undo)


def is_redo(event: QKeyEvent) -> bool:
    """Both of the usual keys, whichever the platform prefers."""
    control, shift = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
    pressed = event.key(), event.modifiers()
    return pressed in ((Qt.Key.Key_Y, control), (Qt.Key.Key_Z, control | shift))


def passes_up(event: QKeyEvent) -> bool:
    """Leave undo and redo to the form, past a widget that has a history of its own."""
    if is_undo(event) or is_redo(event):
        event.ignore()
        return True
    return False
