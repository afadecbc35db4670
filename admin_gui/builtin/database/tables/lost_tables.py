"""Notices that a claimed table has been dropped, and tells the adapter that its file needs a load.

Whoever finds a table gone notes that in each claim on it. So its owner learns of it even if another
target, or Try, has made the table again.
"""

from __future__ import annotations

from admin_gui.builtin.database.settings import DatabaseSettings
from admin_gui.builtin.database.tables.catalog import Catalog
from admin_gui.builtin.database.tables.claim_store import ClaimStore
from admin_gui.builtin.database.tables.claims import Claim, ClaimedTable
from admin_gui.sdk import AbstractTarget


class LostTables:
    """Finds and reports the lost tables of one target."""

    def __init__(
        self,
        catalog: Catalog,
        claims: ClaimStore,
        settings: DatabaseSettings,
        target: AbstractTarget,
    ) -> None:
        self._catalog = catalog
        self._claims = claims
        self._settings = settings
        self._target = target

    def has_any(self) -> bool:
        """Tells whether `report_all` has anything to do. It only reads."""
        names = set(self._catalog.table_names())
        return any(
            claim.lost_tables or not names.issuperset(table.name for table in claim.tables)
            for claim in self._claims.own_as_stored()
        )

    def report_all(self) -> None:
        """Gives up each of this target's tables that is gone. The claims must be newly read."""
        names = set(self._catalog.table_names())
        for claim in self._claims.own_with_lost():
            for claimed in list(claim.tables):
                if claimed.name not in names:
                    claim.lose(claimed)
            if claim.lost_tables:
                self._report(claim)
                self._claims.save(claim)

    def give_up(self, claim: Claim, claimed: ClaimedTable) -> None:
        """Takes a table that is gone out of a claim, which may be another target's."""
        claim.lose(claimed)
        is_running = not self._target.trying and self._catalog.script is None
        if is_running and self._claims.is_own(claim):
            self._report(claim)
        self._claims.save(claim)

    def _report(self, claim: Claim) -> None:
        # The tables of an earlier setting are no longer written, and so are not missed.
        if claim.is_written_with(self._settings.table):
            names = ", ".join(claim.lost_tables)
            subject = f"The table {names} is"
            if len(claim.lost_tables) > 1:
                subject = f"The tables {names} are"
            reason = f"{subject} gone, with the rows written so far."
            self._target.log.warning("%s", reason)
            self._target.needs_load(claim.file, reason)
        claim.lost_tables = []
