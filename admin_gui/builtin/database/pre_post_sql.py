"""Runs preSql before a run and postSql after it. How far they have come is kept with the position."""

from __future__ import annotations

import enum
import re

from admin_gui.builtin.database.bookkeeping_tables import Ledger
from admin_gui.builtin.database.connection import Link
from admin_gui.builtin.database.settings import PreSqlRuns, Settings
from admin_gui.sdk import AdminError, Permanent


class Phase(enum.StrEnum):
    """How far a run has come. With no phase, none is under way."""

    BEFORE = "preSql"
    LOADING = "loading"
    AFTER = "postSql"


class Load:
    """`is_first_run`: whether the target is about to get its events from the beginning."""

    def __init__(
        self, link: Link, ledger: Ledger, settings: Settings, *, is_first_run: bool
    ) -> None:
        self._link = link
        self._ledger = ledger
        self._settings = settings
        self._is_first_run = is_first_run
        row = ledger.row()
        self._phase = Phase(row.phase) if row.phase else None
        self._done = int(row.statements or 0)

    def begin(self) -> bool:
        """Begins a run unless one is under way. Returns whether anything was done."""
        is_first_run = self._is_first_run
        self._is_first_run = False
        if self._phase is Phase.LOADING:
            return False
        if self._phase is Phase.AFTER:
            self.end()
        if is_first_run or self._phase is Phase.BEFORE or self._is_due_again():
            self._run(Phase.BEFORE, self._settings.pre_sql)
        self._note(Phase.LOADING, 0)
        return True

    def _is_due_again(self) -> bool:
        if self._settings.pre_sql and self._settings.pre_sql_runs is PreSqlRuns.ASK:
            raise Permanent(
                "This run brings only the events since the last one, so SQL before (preSql) that empties a table would "
                'lose the earlier rows. Nothing was run. Set "Run SQL before" to the first run only (preSqlRuns=first) '
                "or to every run (preSqlRuns=every)."
            )
        return self._settings.pre_sql_runs is PreSqlRuns.EVERY

    def end(self) -> bool:
        """Ends the run if one is under way. Returns whether anything was done."""
        if self._phase not in (Phase.LOADING, Phase.AFTER):
            return False
        self._run(Phase.AFTER, self._settings.post_sql)
        self._note(None, 0)
        return True

    def _run(self, phase: Phase, statements: list[str]) -> None:
        """In one transaction where the database allows it. Elsewhere a retry goes on from the statement that failed."""
        link = self._link
        first = self._done if self._phase is phase else 0
        for number in range(first, len(statements)):
            statement = statements[number]
            is_alone = bool(re.match(link.vendor.untransacted, statement, re.IGNORECASE))
            try:
                if is_alone:
                    self._note(phase, number)
                    link.run_untransacted(statement)
                else:
                    link.run(statement)
            except link.errors as error:
                raise AdminError(f"{phase}, statement {number + 1}: {link.words(error)}") from None
            self._ledger.forget_lost_tables()
            if is_alone or link.vendor.commits_on_ddl:
                self._note(phase, number + 1)

    def _note(self, phase: Phase | None, done: int) -> None:
        self._ledger.note(phase=phase and phase.value, statements=done)
        self._link.commit()
        self._phase = phase
        self._done = done
