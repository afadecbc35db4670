"""Finds a new field that may be a hidden one under another name, where no `create` has said so."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from admin_gui.model.known_names import FieldArrival


class Renaming(NamedTuple):
    """A field that first came in a record which lacked a hidden one."""

    hidden_path: str
    new_path: str


def possible_renaming(
    arrivals: Sequence[FieldArrival],
    is_hidden: Callable[[str], bool],
    is_confirmed: Callable[[str], bool],
) -> Renaming | None:
    """Returns the first one of a file that the operator has not settled. Both tests take a path."""
    earlier_hidden: list[tuple[str, FieldArrival]] = []
    for arrival in arrivals:
        hidden = [path for path in arrival.new_paths if is_hidden(path)]
        shown = [path for path in arrival.new_paths if path not in hidden]
        doubtful = [path for path in shown if not is_confirmed(path)]
        if doubtful and not (arrival.is_of_new_place or arrival.was_delivered):
            for path, its_arrival in earlier_hidden:
                # What one `create` drops from another is left to `DroppedFields`.
                are_declared = arrival.is_declared and its_arrival.is_declared
                if arrival.lacks(path) and not are_declared:
                    return Renaming(path, doubtful[0])
        earlier_hidden += [(path, arrival) for path in hidden if not is_confirmed(path)]
    return None
