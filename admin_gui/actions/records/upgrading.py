"""Readies the journal for an action that stores what version 1 has no place for."""

from __future__ import annotations

from admin_gui.adapter.journal import membership, upgrade
from admin_gui.adapter.journal.tables import VERSION
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import read_status, sole_charge
from admin_gui.model.status import Status, UpgradeNeeded


def refuse_older_adapter(status: Status) -> None:
    """Refuses while an older adapter runs, whose journal this version must not work on."""
    if status.awaits_upgrade:
        raise UpgradeNeeded


def upgrade_journal(loaded: LoadedEnvironment) -> None:
    """Upgrades a journal of version 1, as a start would. Refuses while that version runs."""
    folder = loaded.folder
    refuse_older_adapter(read_status(folder))
    with membership.existing(folder) as journal:
        if journal is None or journal.version >= VERSION:
            return
    with sole_charge(folder, loaded.name), upgrade.opened_for_start(folder):
        pass
