"""Finds the environment that Promote and Compare propose as the other side."""

from __future__ import annotations

from collections.abc import Mapping

from admin_gui.model.entries import folded
from admin_gui.model.environment_list import DEMO
from admin_gui.model.hosts import HostPath
from admin_gui.model.listed_environment import ListedEnvironment


def counterpart(
    environments: Mapping[HostPath, ListedEnvironment], folder: HostPath
) -> HostPath | None:
    """Returns the environment with the most sources and targets in common, but never the Demo.

    Among equals it is the next in the list, as Production follows Test.
    """
    listed = list(environments.values())
    place = list(environments).index(folder)
    others = listed[place + 1 :] + listed[:place][::-1]
    candidates = [each for each in others if each.view and each.name != DEMO]
    if not candidates:
        return None
    own_names = _names(environments[folder])
    return max(candidates, key=lambda each: len(own_names & _names(each))).folder


def _names(environment: ListedEnvironment) -> set[str]:
    if environment.view is None:
        return set()
    return {folded(entry.name) for entry in environment.view.entries()}
