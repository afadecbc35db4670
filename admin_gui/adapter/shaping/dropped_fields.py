"""Notices the fields that a file's `create` has had, and that a later one no longer has."""

from __future__ import annotations

from admin_gui.model.known_names import declared_paths
from admin_gui.sdk.event_format import Line, origin_of
from admin_gui.sdk.origins import may_be_same
from admin_gui.sdk.schema import decode_exactly


class DroppedFields:
    """Follows the `create`s of one source. Paths are in folded letter case."""

    def __init__(self) -> None:
        #: By file and origin, the paths of all its `create`s, and those that the latest lacks.
        self._declared: dict[str | None, dict[str | None, set[str]]] = {}
        self._dropped: dict[str | None, dict[str | None, set[str]]] = {}

    def follow(self, create: Line) -> None:
        """Takes in a `create`. One without fields tells nothing."""
        fields = decode_exactly(create.fields or b"[]")
        present = {path.casefold() for path in declared_paths(fields)}
        if not present:
            return
        origin = origin_of(create)
        declared = self._declared.setdefault(create.file, {})
        dropped = self._dropped.setdefault(create.file, {})
        paths = set(present)
        for other in [each for each in declared if may_be_same(each, origin)]:
            paths |= declared.pop(other)
            del dropped[other]
        declared[origin] = paths
        dropped[origin] = paths - present

    def of(self, line: Line) -> set[str]:
        """Returns the paths that a line's file no longer has."""
        paths: set[str] = set()
        for origin, dropped in self._dropped.get(line.file, {}).items():
            if may_be_same(origin, origin_of(line)):
                paths |= dropped
        return paths
