"""Readies the journal for an action that stores what version 1 has no place for."""

from __future__ import annotations

from admin_gui.adapter.journal import membership, upgrade
from admin_gui.adapter.journal.tables import VERSION
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import read_status, sole_charge
from admin_gui.model.status import UPGRADE_ADVICE
from admin_gui.sdk.errors import AdminError


def upgrade_journal(loaded: LoadedEnvironment) -> None:
    """Upgrades a journal of version 1, as a start would. Refuses while that version runs."""
    folder = loaded.folder
    if read_status(folder).awaits_upgrade:
        raise AdminError(UPGRADE_ADVICE)
    with membership.existing(folder) as journal:
        if journal is None or journal.version >= VERSION:
            return
    with sole_charge(folder, loaded.name), upgrade.opened_for_start(folder):
        pass
