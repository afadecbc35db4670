"""Adds to each target's reading what lasts of its Verifies."""

from __future__ import annotations

import contextlib

from msgspec.structs import replace

from admin_gui.adapter.journal import membership
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.verification.compared_settings import settings_digest
from admin_gui.adapter.verification.progress_note import ProgressNote
from admin_gui.adapter.verification.results import TargetResults
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.readings import Overview
from admin_gui.model.standard_settings import VERIFY_AT, setting
from admin_gui.model.verification import VerifyStatus
from admin_gui.sdk.errors import AdminError


def add_verify_statuses(loaded: LoadedEnvironment, overview: Overview) -> None:
    """Fills in each reading's `verification`. A journal that cannot be used is named elsewhere."""
    with contextlib.suppress(AdminError), membership.existing(loaded.folder) as journal:
        if journal is None:
            return
        for member in journal.members(Kind.TARGET):
            entry = member.entry_in(loaded.environment)
            if entry:
                overview.readings[entry.name].verification = _status(loaded, entry, journal, member)


def _status(
    loaded: LoadedEnvironment, entry: Entry, journal: Journal, target: Member
) -> VerifyStatus:
    results = TargetResults(journal, target)
    stored = results.stored()
    status = replace(
        stored.status,
        progress=ProgressNote(results.path("progress")).read(),
        is_daily=bool(setting(entry, VERIFY_AT)),
    )
    if not status.proved_time:
        return status
    if stored.proved_settings != settings_digest(loaded, entry, journal, target):
        return replace(status, proved_time=0, proof_limit="")
    return status
