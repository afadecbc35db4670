"""Decides when a running target needs the values that an event leaves out as unchanged."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads.target_loads import TargetLoads
from admin_gui.adapter.set_aside import items
from admin_gui.adapter.workers.admission import Admission, SourceState
from admin_gui.sdk.event_format import Line

if TYPE_CHECKING:
    from admin_gui.adapter.records.unchanged_values import UnchangedValues


class EventCompletion:
    """Completes one target's events from the kept records."""

    def __init__(
        self,
        journal: Journal,
        target: Member,
        admission: Admission,
        loads: TargetLoads,
        *,
        mirrors: bool,
    ) -> None:
        self._journal = journal
        self._target = target
        self._mirrors = mirrors
        self._admission = admission
        self._loads = loads

    def completed(self, line: Line, source: SourceState, number: int) -> Line:
        """Fills in the values that an event leaves unchanged, if the target may lack them."""
        verdict = self._admission.verdict_on(line, source)
        is_filtered = verdict.shape is not None and verdict.shape.has_filter
        is_lacking = verdict.listed_name in self._loads.lacking_files
        if is_filtered or is_lacking or line.file in self._files_set_aside:
            return self._unchanged_values.completed(source.id, number, line)
        return line

    @cached_property
    def _files_set_aside(self) -> set[str]:
        """The files of which a mirror has events set aside, and so may hold outdated values.

        A change of key would take such values to the new key, where a resend does not mend them.
        Setting something aside ends the worker's process, so they are looked up only once.
        """
        files: set[str] = set()
        if self._mirrors:
            for item in items.select(self._journal, member=self._target):
                files.update(item.files)
        return files

    @cached_property
    def _unchanged_values(self) -> UnchangedValues:
        from admin_gui.adapter.records.unchanged_values import UnchangedValues  # few need it

        return UnchangedValues(self._journal.folder)
