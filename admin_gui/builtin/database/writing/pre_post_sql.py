"""Runs preSql before a run and postSql after it. How far they have come is kept with the position."""

from __future__ import annotations

import enum
import re

from admin_gui.builtin.database.connecting.connection import DatabaseConnection
from admin_gui.builtin.database.settings import DatabaseSettings, PreSqlRuns
from admin_gui.builtin.database.tables.bookkeeping import Bookkeeping
from admin_gui.sdk import AdminError, Permanent


class RunPhase(enum.StrEnum):
    """How far a run has come. With no phase, none is under way."""

    BEFORE = "preSql"
    LOADING = "loading"
    AFTER = "postSql"


class RunScripts:
    """`is_first_run`: whether the target is about to get its events from the beginning."""

    def __init__(
        self,
        database: DatabaseConnection,
        bookkeeping: Bookkeeping,
        settings: DatabaseSettings,
        *,
        is_first_run: bool,
    ) -> None:
        self._database = database
        self._bookkeeping = bookkeeping
        self._settings = settings
        self._is_first_run = is_first_run
        row = bookkeeping.row()
        self._phase = RunPhase(row.phase) if row.phase else None
        self._done = int(row.statements or 0)

    def begin(self) -> bool:
        """Begins a run unless one is under way. Returns whether anything was done."""
        is_first_run = self._is_first_run
        self._is_first_run = False
        if self._phase is RunPhase.LOADING:
            return False
        if self._phase is RunPhase.AFTER:
            self.end()
        if is_first_run or self._phase is RunPhase.BEFORE or self._is_due_again():
            self._run(RunPhase.BEFORE, self._settings.pre_sql)
        self._note(RunPhase.LOADING, 0)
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
        if self._phase not in (RunPhase.LOADING, RunPhase.AFTER):
            return False
        self._run(RunPhase.AFTER, self._settings.post_sql)
        self._note(None, 0)
        return True

    def _run(self, phase: RunPhase, statements: list[str]) -> None:
        """In one transaction where the database allows it. Elsewhere a retry goes on from the statement that failed."""
        database = self._database
        first = self._done if self._phase is phase else 0
        for number in range(first, len(statements)):
            statement = statements[number]
            is_alone = bool(re.match(database.dialect.untransacted, statement, re.IGNORECASE))
            try:
                if is_alone:
                    self._note(phase, number)
                    database.run_untransacted(statement)
                else:
                    database.run(statement)
            except database.errors as error:
                raise AdminError(
                    f"{phase}, statement {number + 1}: {database.words(error)}"
                ) from None
            self._bookkeeping.forget_lost_tables()
            if is_alone or database.dialect.commits_on_ddl:
                self._note(phase, number + 1)

    def _note(self, phase: RunPhase | None, done: int) -> None:
        self._bookkeeping.note(phase=phase and phase.value, statements=done)
        self._database.commit()
        self._phase = phase
        self._done = done
