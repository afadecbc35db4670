"""The form as a flat list of rows, each a group's heading or a field.

A row knows its state before it has a widget, so that a long form opens at once.
"""

from __future__ import annotations

from collections.abc import Iterator

from PySide6.QtWidgets import QSpacerItem

from admin_gui.gui.form.field import Placement
from admin_gui.gui.form.field_types import field_type
from admin_gui.gui.form.heading import GroupHeading
from admin_gui.gui.form.labelled_field import LabelledField
from admin_gui.gui.theme import style
from admin_gui.sdk.parameters import Group, Layout, Parameter


class FormRow:
    """Holds what headings and fields have in common."""

    widget: GroupHeading | LabelledField | None = None
    #: Whether it has more space around it, as a heading or a table does.
    is_set_apart = True

    def __init__(self, label: str, group: GroupRow | None) -> None:
        self.label = label
        self.group = group
        self.depth: int = group.depth + 1 if group else 0
        #: Whether `visible_when` holds; for a group, of any field in it.
        self.applies = True
        #: Whether it applies and lies in no closed group.
        self.is_shown = True
        self.space_above = 0
        #: Lies above the widget in the layout, and keeps its place free until it is made.
        self.spacer = QSpacerItem(0, 0)

    def groups(self) -> Iterator[GroupRow]:
        """Yields the groups that it lies in, from the inside out."""
        group = self.group
        while group:
            yield group
            group = group.group

    def top(self) -> int:
        """Returns where the layout has put it."""
        return self.spacer.geometry().top()

    def keep_free(self, height: int) -> None:
        """Sets the height of the spacer."""
        self.spacer.changeSize(0, height)

    def least_height(self, line_height: int) -> int:
        """Returns a height that its widget will have at least."""
        return line_height + style.TIGHT


class GroupRow(FormRow):
    """Stands for a group's heading."""

    widget: GroupHeading | None = None

    def __init__(self, label: str, group: GroupRow | None) -> None:
        super().__init__(label, group)
        self.is_open = True
        self.holds_a_fault = False

    @property
    def path(self) -> tuple[str, ...]:
        """Tells it from other groups, by its label and those of the groups around it."""
        return (self.label, *(group.label for group in self.groups()))


class FieldRow(FormRow):
    """Stands for a parameter's field."""

    widget: LabelledField | None = None

    def __init__(self, parameter: Parameter, group: GroupRow | None) -> None:
        super().__init__(parameter.label, group)
        self.parameter = parameter
        self.key = parameter.key
        self.placement = field_type(parameter).placement
        self.is_set_apart = self.placement is Placement.UNDER_LABEL
        self.error = ""

    def least_height(self, line_height: int) -> int:
        """Counts one line for the field, and half a one for help below it."""
        height = line_height + style.SMALL
        if self.parameter.help and self.placement is not Placement.BEFORE_HELP:
            height += line_height // 2
        return height


def rows_of(layout: Layout, group: GroupRow | None = None) -> Iterator[FormRow]:
    """Yields a row for each group and each parameter, from top to bottom."""
    for item in layout:
        if isinstance(item, Group):
            heading = GroupRow(item.label, group)
            yield heading
            yield from rows_of(item.parameters, heading)
        else:
            yield FieldRow(item, group)


def update_groups(rows: list[FormRow]) -> None:
    """Works out what each group takes from its fields, and what each row takes from its groups."""
    for row in rows:
        if isinstance(row, GroupRow):
            row.applies = False
            row.holds_a_fault = False
        elif isinstance(row, FieldRow) and row.applies:
            for group in row.groups():
                group.applies = True
                group.holds_a_fault |= bool(row.error)
    for row in rows:
        is_in_the_open = row.group is None or (row.group.is_shown and row.group.is_open)
        row.is_shown = row.applies and is_in_the_open
        if isinstance(row, GroupRow) and row.widget:
            row.widget.show_fault(row.holds_a_fault)


def space_between(previous: FormRow | None, row: FormRow) -> int:
    """Returns the extra space that sets a group or a table apart from its neighbours."""
    if previous is None or previous is row.group:
        return 0
    if row.depth < previous.depth or row.is_set_apart or previous.is_set_apart:
        return style.SMALL
    return 0


def keep_groups_closed(old_rows: list[FormRow], new_rows: list[FormRow]) -> None:
    """Closes each new group that was closed among the old rows."""
    closed = {row.path for row in old_rows if isinstance(row, GroupRow) and not row.is_open}
    for row in new_rows:
        if isinstance(row, GroupRow):
            row.is_open = row.path not in closed


def hand_on_widgets(old_rows: dict[str, FieldRow], new_rows: dict[str, FieldRow]) -> None:
    """Moves the widget of each parameter that has not changed to its new row."""
    for key, old in old_rows.items():
        new = new_rows.get(key)
        if old.widget and new and new.parameter.describe() == old.parameter.describe():
            new.widget = old.widget
            old.widget = None
