"""The unsaved edits of one editor, and what is wrong with them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from admin_gui.model.references import REFERENCE, is_reference, secret_names
from admin_gui.sdk.errors import InvalidValue, WrongKind
from admin_gui.sdk.metadata import applies, flatten
from admin_gui.sdk.parameters import (
    TO_ENTER,
    Layout,
    Parameter,
    Stored,
)

#: The key of the property table among an entry's settings.
PROPERTIES = "@properties"

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class Fault(NamedTuple):
    """What is wrong with a field. A `refused` edit is not saved; any other is, and shows in Problems."""

    message: str
    refused: bool = False
    #: The row and the column's key, in a table.
    cell: tuple[int, str] | None = None


class Draft:
    """Settings by key: what is `saved`, and the `edits` on top of it, where None means back to the default.

    Stored values are never changed in place: an edit to a table is a new list, which may share unchanged rows.
    """

    def __init__(
        self, layout: Layout, saved: Mapping[str, Stored], folder: Path | None = None
    ) -> None:
        self.saved = dict(saved)
        self.edits: dict[str, Stored | None] = {}
        #: Relative paths count from here.
        self.folder = folder
        #: Whether the user's locale writes 1.000 for a thousand.
        self.point_groups_thousands = False
        #: Judging a large table takes a while, so each verdict is kept with the rows and columns that it was for.
        self._table_faults: dict[str, tuple[Stored | None, object, Fault | None]] = {}
        # Each text of a column is judged once, so that a key press in a long table does not judge them all again.
        self._cell_faults: dict[tuple[str, str], dict[str | None, Fault | None]] = {}
        self.set_layout(layout)

    def set_layout(self, layout: Layout) -> None:
        self.layout = layout
        self.parameters = {parameter.key: parameter for parameter in flatten(layout)}

    def get(self, key: str) -> Stored | None:
        """The stored form, or None where the default is in force."""
        return self.edits[key] if key in self.edits else self.saved.get(key)

    def set(self, key: str, stored: Stored | None) -> None:
        saved = self.saved.get(key)
        if stored == saved and type(stored) is type(saved):
            self.edits.pop(key, None)
        else:
            self.edits[key] = stored

    def enter(self, key: str, shown: Stored) -> Stored | None:
        """What to store when a field shows `shown`: nothing, if it was unset and is back at its default."""
        default = self.parameters[key].default
        if not shown and not default:
            return None if self.saved.get(key) != shown else shown
        return None if shown == default and key not in self.saved else shown

    def can_reset(self, key: str) -> bool:
        """Whether the field has a default and shows something else."""
        default, stored = self.parameters[key].default, self.get(key)
        return default is not None and stored is not None and stored != default

    def locate(self, text: str) -> Path:
        """Where a stored path leads."""
        return Path(self.folder or "", os.path.expanduser(text))

    def stored_path(self, path: Path) -> str:
        """A path inside the environment's folder is stored relative, so that the folder can be moved."""
        for folder in (self.folder, self.folder.resolve()) if self.folder else ():
            if path.is_relative_to(folder):
                return path.relative_to(folder).as_posix()
        return str(path)

    @property
    def is_dirty(self) -> bool:
        return bool(self.edits)

    def settings(self) -> dict[str, Stored]:
        """The saved settings with the edits applied."""
        return {
            key: stored
            for key, stored in {**self.saved, **self.edits}.items()
            if stored is not None
        }

    def applies(self, key: str) -> bool:
        """Whether the field's `visible_when` holds."""
        parameter = self.parameters[key]
        return not parameter.visible_when or applies(parameter, self.parameters, self.get)

    def needs_showing(self, key: str) -> bool:
        """Whether the field applies, or holds an edit that cannot be saved and must stay within reach."""
        return self.applies(key) or (
            key in self.edits and (fault := self.fault(key)) is not None and fault.refused
        )

    def fault(self, key: str) -> Fault | None:
        parameter, stored = self.parameters[key], self.get(key)
        if not parameter.is_table:
            return self.value_fault(parameter, stored, key)
        known, rules = (
            self._table_faults.get(key),
            (parameter.columns, parameter.required, parameter.default),
        )
        if known is None or known[0] is not stored or known[1] != rules:
            if known is None or known[1] != rules:
                self._cell_faults = {
                    cells: judged for cells, judged in self._cell_faults.items() if cells[0] != key
                }
            known = self._table_faults[key] = stored, rules, self._table_fault(parameter, stored)
        return known[2]

    def faults(self) -> dict[str, Fault]:
        """The fault of each field that is shown, or whose edit cannot be saved."""
        return {
            key: fault
            for key in self.parameters
            if (fault := self.fault(key)) and self.needs_showing(key)
        }

    def dependent_faults(self) -> list[str]:
        """Returns the keys of the fields whose fault an edit to another field can end or bring back."""
        return []

    def value_fault(self, parameter: Parameter, stored: Stored | None, key: str) -> Fault | None:
        """The fault of one value under `key`: of that parameter itself, or of a cell in one of its columns."""
        try:
            if isinstance(stored, str):
                in_xml = key != PROPERTIES and not parameter.secret
                if found := (_NOT_XML if in_xml else _HALF_A_CHARACTER).search(stored):
                    raise WrongKind(
                        f"Holds the character U+{ord(found[0]):04X}, which cannot be saved."
                    )
                # What a reference stands for is known only when the target starts.
                if "${" in stored and _holds_reference(parameter, stored, key):
                    return None
                if self.point_groups_thousands and key in self.edits:
                    self._refuse_new_ambiguity(parameter, stored, key)
                if parameter.takes_any_text and stored.strip() and stored != TO_ENTER:
                    return None
            parameter.value(stored, self.folder)
        except InvalidValue as error:
            return Fault(str(error), isinstance(error, WrongKind))
        return None

    def _refuse_new_ambiguity(self, parameter: Parameter, text: str, key: str) -> None:
        try:
            parameter.refuse_thousands_point(text)
        except WrongKind:
            saved = self.saved.get(key)
            if not isinstance(saved, list) or all(row.get(parameter.key) != text for row in saved):
                raise

    def _table_fault(self, table: Parameter, stored: Stored | None) -> Fault | None:
        try:
            rows = table.rows(stored)
        except InvalidValue as error:
            return Fault(str(error), refused=True)
        if table.required and not rows:
            return Fault("Needs at least one row.")
        first = None
        for column in table.columns:
            cells = [row.get(column.key) for row in rows]
            known = self._cell_faults.setdefault((table.key, column.key), {})
            for text in _suspects(column, cells):
                if text not in known:
                    known[text] = self.value_fault(column, text, table.key)
                fault = known[text]
                if fault and (first is None or fault.refused):
                    number = cells.index(text)
                    message = f"Row {number + 1}, {column.label}: {fault.message}"
                    first = Fault(message, fault.refused, (number, column.key))
                    if fault.refused:
                        return first
        return first


def _holds_reference(parameter: Parameter, text: str, key: str) -> bool:
    if parameter.secret:
        return is_reference(text)
    if key == PROPERTIES:
        return bool(secret_names([text]))
    return REFERENCE.search(text) is not None


def _suspects(column: Parameter, cells: list[str | None]) -> Iterable[str | None]:
    """The different texts in a column that may be at fault. One search clears most of a column of free text."""
    if column.takes_any_text and not _NOT_XML.search("".join(filter(None, cells))):
        return {text: None for text in cells if not text or text.isspace() or text == TO_ENTER}
    return dict.fromkeys(cells)
