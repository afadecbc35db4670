"""What a target is told of its environment before its first call, and how it reports back."""

from __future__ import annotations

from collections.abc import Callable

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads.target_loads import TargetLoads
from admin_gui.adapter.workers import positions
from admin_gui.adapter.workers.admission import Admission
from admin_gui.sdk.feeding import Introduction


def introduction_of(
    journal: Journal, target: Member, admission: Admission, still_working: Callable[[], object]
) -> Introduction:
    """Returns the introduction of a target whose reports go nowhere, as in Verify Data."""
    return Introduction(
        position_owner=positions.owner(journal, target),
        source_names=[source.name for source in journal.sources_of(target)],
        retired_owners=positions.retired_owners(journal),
        confirmed_names=admission.selection.confirmed,
        # The admission replaces its selection whenever it learns new names.
        shares=lambda given_name: admission.selection.shares_given(given_name),
        still_working=still_working,
    )


def with_reports(
    introduction: Introduction, admission: Admission, loads: TargetLoads
) -> Introduction:
    """Adds the calls by which a running target reports records that are gone or left over."""

    def note_gone(given_name: str, reason: str) -> None:
        if not loads.is_former_name(given_name):
            loads.note_gone(admission.selection.listed_name_of_given(given_name), reason)

    def note_left_over(given_name: str, count: int | None) -> None:
        if not loads.is_former_name(given_name):
            loads.note_left_over(admission.selection.listed_name_of_given(given_name), count)
        elif count != 0:
            loads.note_uncleared_name(given_name)

    return introduction._replace(
        is_former_name=loads.is_former_name, needs_load=note_gone, report_left_over=note_left_over
    )
