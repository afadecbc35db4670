"""Identifies a row of the tree. The selected one is what the window's commands act on."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from admin_gui.model.entries import Kind
from admin_gui.model.hosts import HostPath
from admin_gui.model.packages import Package


class NodeKind(StrEnum):
    """Says what a row of the tree stands for."""

    ENVIRONMENT = "environment"
    SOURCES = "sources"
    TARGETS = "targets"
    PACKAGES = "packages"
    TYPE = "type"
    #: The fold of the built-in types that no target has.
    OTHER_TYPES = "other types"
    #: A source or a target.
    ENTRY = "entry"
    PACKAGE = "package"
    #: A remark, such as that the environment cannot be opened.
    NOTE = "note"

    @classmethod
    def section_of(cls, entry_kind: str) -> NodeKind:
        """Returns the section that lists the entries of this kind."""
        return cls.SOURCES if entry_kind == Kind.SOURCE else cls.TARGETS


class Node(NamedTuple):
    """Identifies a row of the tree."""

    kind: NodeKind
    folder: HostPath
    #: An entry's name, or a type's class.
    name: str = ""
    package: Package | None = None

    @classmethod
    def of_entry(cls, folder: HostPath, name: str) -> Node:
        """Returns the row of a source or target, or for the empty name that of the environment."""
        if name:
            return cls(NodeKind.ENTRY, folder, name)
        return cls(NodeKind.ENVIRONMENT, folder)
