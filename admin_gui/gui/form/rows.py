"""The form as a flat list of rows, each a group's heading or a field, whose widgets are made when needed."""

from __future__ import annotations

from collections.abc import Iterator

from PySide6.QtCore import QRect
from PySide6.QtWidgets import QToolButton, QWidget

from admin_gui.gui.form.field import Field
from admin_gui.gui.form.field_types import field_type
from admin_gui.gui.form.heading import Heading
from admin_gui.sdk.metadata import describe
from admin_gui.sdk.parameters import Group, Layout, Parameter


class Row:
    def __init__(self, label: str, group: GroupRow | None) -> None:
        self.label, self.group = label, group
        self.depth: int = group.depth + 1 if group else 0
        #: Whether `visible_when` holds; for a group, of any field in it.
        self.applies = True
        #: Whether it applies and lies in no closed group.
        self.is_shown = True
        self.top = self.bottom = 0
        #: Where the widgets belong, and where they were last put.
        self.rect = QRect()
        self.placed: tuple[QRect, bool] | None = None

    def groups(self) -> Iterator[GroupRow]:
        group = self.group
        while group:
            yield group
            group = group.group

    def widgets(self) -> list[QWidget]:
        """Those that exist, in the order of the Tab key."""
        raise NotImplementedError


class GroupRow(Row):
    def __init__(self, label: str, group: GroupRow | None) -> None:
        super().__init__(label, group)
        self.is_open = True
        self.holds_a_fault = False
        self.heading: Heading | None = None

    @property
    def path(self) -> tuple[str, ...]:
        return self.label, *(group.label for group in self.groups())

    def widgets(self) -> list[QWidget]:
        return [self.heading] if self.heading else []


class FieldRow(Row):
    def __init__(self, parameter: Parameter, group: GroupRow | None) -> None:
        super().__init__(parameter.label, group)
        self.parameter, self.key, self.field_type = parameter, parameter.key, field_type(parameter)
        self.size = 0, 0
        self.error = ""
        self.is_removable = False
        self.label_width = 0
        self.label_lines = [self.label]
        self.label_rect = self.error_rect = self.help_rect = self.reset_rect = self.rect
        self.field: Field | None = None
        self.reset: QToolButton | None = None
        self.can_reset = False

    def widgets(self) -> list[QWidget]:
        if not self.field:
            return []
        return [self.field.widget, *self.field.buttons, *([self.reset] if self.reset else [])]


def rows_of(layout: Layout, group: GroupRow | None = None) -> Iterator[Row]:
    for item in layout:
        if isinstance(item, Group):
            yield (inner := GroupRow(item.label, group))
            yield from rows_of(item.parameters, inner)
        else:
            yield FieldRow(item, group)


def settle_groups(rows: list[Row]) -> None:
    """Work out what each group takes from its fields, and what each row takes from its groups."""
    for row in rows:
        if isinstance(row, GroupRow):
            row.applies = row.holds_a_fault = False
        elif isinstance(row, FieldRow) and row.applies:
            for group in row.groups():
                group.applies = True
                group.holds_a_fault |= bool(row.error)
    for row in rows:
        row.is_shown = row.applies and (
            row.group is None or (row.group.is_shown and row.group.is_open)
        )


def carry_over(old: list[Row], new: list[Row]) -> list[QWidget]:
    """Keep closed groups closed, and hand on the widgets of unchanged parameters. Returns those that are left over."""
    closed = {row.path for row in old if isinstance(row, GroupRow) and not row.is_open}
    made = {row.key: row for row in old if isinstance(row, FieldRow) and row.field}
    for row in new if old else ():
        if isinstance(row, GroupRow):
            row.is_open = row.path not in closed
        elif isinstance(row, FieldRow) and row.key in made:
            earlier = made[row.key]
            if describe([earlier.parameter]) == describe([row.parameter]):
                row.field, row.reset, earlier.field = earlier.field, earlier.reset, None
    return [widget for row in old for widget in row.widgets()]
