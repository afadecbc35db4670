"""Which settings lie on which tab of an editor."""

from __future__ import annotations

from enum import StrEnum

from admin_gui.model.entries import Kind
from admin_gui.sdk.metadata import flatten
from admin_gui.sdk.parameters import Group, Layout, Parameter

#: The settings that say which files, fields and records a target gets, and under which names.
DATA_KEYS = ("@files", "@omit", "@filter", "@mapping", "@confirmedNames")


class EditorTab(StrEnum):
    """Names a tab within an editor. The value is its title."""

    SETTINGS = "Settings"
    DATA = "Data"
    DELIVERY = "Delivery"


def layouts_by_tab(kind: Kind, layout: Layout) -> dict[EditorTab, Layout]:
    """Shares out an entry's layout. Only a target has more than one tab."""
    if kind != Kind.TARGET:
        return {EditorTab.SETTINGS: layout}
    *own, delivery = layout
    assert isinstance(delivery, Group)
    data = [each for each in flatten(delivery.parameters) if each.key in DATA_KEYS]
    return {
        EditorTab.SETTINGS: own,
        EditorTab.DATA: data,
        EditorTab.DELIVERY: _without_data(delivery.parameters),
    }


def _without_data(layout: Layout) -> Layout:
    kept: list[Parameter | Group] = []
    for item in layout:
        if isinstance(item, Group):
            kept.append(Group(item.label, _without_data(item.parameters)))
        elif item.key not in DATA_KEYS:
            kept.append(item)
    return kept
