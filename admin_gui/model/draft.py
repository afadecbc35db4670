"""The unsaved edits of one editor, and what is wrong with them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from admin_gui.model import naming
from admin_gui.model.hidden_secrets import PLACEHOLDER
from admin_gui.model.hosts import HostPath, ServerPath, pure_path
from admin_gui.model.references import REFERENCE, is_reference, secret_names
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.sdk.errors import InvalidValue, WrongKind
from admin_gui.sdk.metadata import applies, flatten
from admin_gui.sdk.parameters import (
    TO_ENTER,
    Layout,
    Parameter,
    Stored,
)

#: Finds a character that XML cannot hold.
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class Fault(NamedTuple):
    """Says what is wrong with a field."""

    message: str
    #: Whether the edit is not saved. Any other is, and shows in Problems.
    refused: bool = False
    #: The row and the column's key, in a table.
    cell: tuple[int, str] | None = None


class _TableVerdict:
    """Keeps what was found in a table, so that a key press does not judge every cell again."""

    def __init__(self, table: Parameter) -> None:
        self.rules = _rules_of(table)
        #: The rows that `fault` is about. Before the first verdict, it equals no stored value.
        self.stored: object = self
        self.fault: Fault | None = None
        #: By a column's key, the fault of each text that has been in it.
        self.cell_faults: dict[str, dict[str | None, Fault | None]] = {}


def _rules_of(table: Parameter) -> object:
    return table.columns, table.required, table.default


class Draft:
    """Holds settings by key: what is `saved`, and the `edits` on top of it.

    An edit of None means back to the default. Stored values are never changed in place: an edit to
    a table is a new list, which may share unchanged rows.
    """

    def __init__(
        self, layout: Layout, saved: Mapping[str, Stored], folder: HostPath | None = None
    ) -> None:
        self.saved = dict(saved)
        self.edits: dict[str, Stored | None] = {}
        #: Relative paths count from here.
        self.folder = folder
        #: Whether the user's locale writes 1.000 for a thousand.
        self.point_groups_thousands = False
        self._table_verdicts: dict[str, _TableVerdict] = {}
        self.set_layout(layout)

    def set_layout(self, layout: Layout) -> None:
        """Gives the draft other fields. Its values stay."""
        self.layout = layout
        self.parameters = {parameter.key: parameter for parameter in flatten(layout)}

    def get(self, key: str) -> Stored | None:
        """Returns the stored form, or None where the default is in force."""
        return self.edits[key] if key in self.edits else self.saved.get(key)

    def set(self, key: str, stored: Stored | None) -> None:
        """Makes an edit. One that equals the saved value is no edit."""
        saved = self.saved.get(key)
        if stored == saved and type(stored) is type(saved):
            self.edits.pop(key, None)
        else:
            self.edits[key] = stored

    def enter(self, key: str, shown: Stored) -> Stored | None:
        """Returns what to store for what a field shows. A field that was unset can stay so."""
        default = self.parameters[key].default
        if not shown and not default:
            was_saved_empty = self.saved.get(key) == shown
            return shown if was_saved_empty else None
        if shown == default and key not in self.saved:
            return None
        return shown

    def can_reset(self, key: str) -> bool:
        """Tells whether the field has a default and shows something else."""
        default = self.parameters[key].default
        stored = self.get(key)
        return default is not None and stored is not None and stored != default

    def stands_for_several(self, key: str) -> bool:
        """Tells whether the field is empty for differing values. The empty value resets them."""
        return False

    def locate(self, text: str) -> HostPath:
        """Returns where a stored path leads."""
        if isinstance(self.folder, ServerPath):
            return self.folder / text
        return (self.folder or Path()) / os.path.expanduser(text)

    def stored_path(self, path: HostPath) -> str:
        """Returns a path as it is stored: relative if inside the folder, which can then move."""
        if self.folder is None:
            return str(path)
        return naming.stored_path(pure_path(self.folder), pure_path(path))

    @property
    def is_dirty(self) -> bool:
        """Whether anything is unsaved."""
        return bool(self.edits)

    def settings(self) -> dict[str, Stored]:
        """Returns the saved settings with the edits applied."""
        merged = {**self.saved, **self.edits}
        return {key: stored for key, stored in merged.items() if stored is not None}

    def applies(self, key: str) -> bool:
        """Tells whether the field's `visible_when` holds."""
        parameter = self.parameters[key]
        return not parameter.visible_when or applies(parameter, self.parameters, self.get)

    def needs_showing(self, key: str) -> bool:
        """Tells whether the field applies, or holds a refused edit that must stay within reach."""
        if self.applies(key):
            return True
        if key not in self.edits:
            return False
        fault = self.fault(key)
        return fault is not None and fault.refused

    def fault(self, key: str) -> Fault | None:
        """Returns what is wrong with a field, if anything is."""
        return self.own_fault(key)

    def own_fault(self, key: str) -> Fault | None:
        """Returns what the field's own parameter finds wrong with its value."""
        parameter = self.parameters[key]
        stored = self.get(key)
        if not parameter.is_table:
            return self.value_fault(parameter, stored, key)
        verdict = self._table_verdicts.get(key)
        if verdict is None or verdict.rules != _rules_of(parameter):
            verdict = self._table_verdicts[key] = _TableVerdict(parameter)
        if verdict.stored is not stored:
            verdict.fault = self._table_fault(parameter, stored, verdict)
            verdict.stored = stored
        return verdict.fault

    def faults(self) -> dict[str, Fault]:
        """Returns the fault of each field that is shown, or whose edit cannot be saved."""
        faults = {}
        for key in self.parameters:
            fault = self.fault(key)
            if fault and self.needs_showing(key):
                faults[key] = fault
        return faults

    def dependent_faults(self) -> list[str]:
        """Returns the keys of the fields whose fault an edit to another can end or bring back."""
        return []

    def value_fault(self, parameter: Parameter, stored: Stored | None, key: str) -> Fault | None:
        """Returns the fault of one value under `key`: the field's own, or one of its cells."""
        try:
            self._check(parameter, stored, key)
        except InvalidValue as error:
            return Fault(str(error), refused=isinstance(error, WrongKind))
        return None

    def _check(self, parameter: Parameter, stored: Stored | None, key: str) -> None:
        if isinstance(stored, str):
            _refuse_unsavable_characters(parameter, stored, key)
            if "${" in stored and _holds_reference(parameter, stored, key):
                return  # what it stands for is known only when the target starts
            if self.point_groups_thousands and key in self.edits:
                self._refuse_new_ambiguity(parameter, stored, key)
            if parameter.takes_any_text and stored.strip() and stored != TO_ENTER:
                return
        parameter.value(stored, self.folder if isinstance(self.folder, Path) else None)

    def _refuse_new_ambiguity(self, parameter: Parameter, text: str, key: str) -> None:
        try:
            parameter.refuse_thousands_point(text)
        except WrongKind:
            saved = self.saved.get(key)
            if not isinstance(saved, list) or all(row.get(parameter.key) != text for row in saved):
                raise

    def _table_fault(
        self, table: Parameter, stored: Stored | None, verdict: _TableVerdict
    ) -> Fault | None:
        """Returns the first fault that refuses the table, or else the first of all."""
        try:
            rows = table.rows(stored)
        except InvalidValue as error:
            return Fault(str(error), refused=True)
        if table.required and not rows:
            return Fault("Needs at least one row.")
        first = None
        for column in table.columns:
            cells = [row.get(column.key) for row in rows]
            judged = verdict.cell_faults.setdefault(column.key, {})
            for text in _suspects(column, cells):
                if text not in judged:
                    judged[text] = self.value_fault(column, text, table.key)
                fault = judged[text]
                if fault and fault.refused:
                    return _in_cell(fault, cells.index(text), column)
                if fault and first is None:
                    first = _in_cell(fault, cells.index(text), column)
        return first


def _in_cell(fault: Fault, row: int, column: Parameter) -> Fault:
    message = f"Row {row + 1}, {column.label}: {fault.message}"
    return Fault(message, fault.refused, (row, column.key))


def _refuse_unsavable_characters(parameter: Parameter, text: str, key: str) -> None:
    is_in_xml = key != PROPERTIES and not parameter.secret
    unsavable = NOT_IN_XML if is_in_xml else _HALF_A_CHARACTER
    found = unsavable.search(text)
    if found:
        raise WrongKind(f"Holds the character U+{ord(found[0]):04X}, which cannot be saved.")


def _holds_reference(parameter: Parameter, text: str, key: str) -> bool:
    if PLACEHOLDER.search(text):
        return True
    if parameter.secret:
        return is_reference(text)
    if key == PROPERTIES:
        return bool(secret_names([text]))
    return REFERENCE.search(text) is not None


def _suspects(column: Parameter, cells: list[str | None]) -> Iterable[str | None]:
    """Returns the different texts in a column that may be at fault."""
    # One search clears most of a column of free text.
    if column.takes_any_text and not NOT_IN_XML.search("".join(filter(None, cells))):
        return {text: None for text in cells if not text or text.isspace() or text == TO_ENTER}
    return dict.fromkeys(cells)
