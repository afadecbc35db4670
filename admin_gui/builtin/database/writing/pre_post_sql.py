"""Runs preSql before a run and postSql after it. Their progress is kept with the position."""

from __future__ import annotations

import enum
import re

from admin_gui.builtin.database.connecting.connection import DatabaseConnection
from admin_gui.builtin.database.settings import DatabaseSettings, PreSqlRuns
from admin_gui.builtin.database.tables.bookkeeping import Bookkeeping
from admin_gui.sdk import AdminError, SettingNeeded


class RunPhase(enum.StrEnum):
    """How far a run has come. With no phase, none is under way."""

    BEFORE = "preSql"
    LOADING = "loading"
    AFTER = "postSql"
    #: A reload has ended with postSql. The events that follow go on from its rows, with no preSql.
    RELOADED = "reloaded"


class RunScripts:
    """Begins and ends runs. `is_first_run` says that the events come from their beginning."""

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
        row = bookkeeping.row_of(bookkeeping.owner)
        self._phase = RunPhase(row.phase) if row.phase else None
        self._statements_done = int(row.statements or 0)

    def begin_run(self) -> bool:
        """Begins a run unless one is under way. Returns whether anything was done."""
        is_first_run = self._is_first_run
        self._is_first_run = False
        # Each batch resets the count of statements. With no batch since preSql, this is a retry.
        has_written_batch = self._bookkeeping.has_position and not self._statements_done
        starts_over = is_first_run and has_written_batch
        if self._phase is RunPhase.LOADING and not starts_over:
            return False
        if self._phase is RunPhase.AFTER:
            self.end_run()
        statements_done = 0
        if is_first_run or self._is_pre_sql_due_again():
            self._run_script(RunPhase.BEFORE, self._settings.pre_sql)
            statements_done = len(self._settings.pre_sql)
        self._commit_progress(RunPhase.LOADING, statements_done)
        return True

    def _is_pre_sql_due_again(self) -> bool:
        if self._phase is RunPhase.BEFORE:
            return True
        if self._phase is RunPhase.RELOADED:
            return False
        if self._settings.pre_sql and self._settings.pre_sql_runs is PreSqlRuns.ASK:
            raise SettingNeeded(
                "This run brings only the events since the last one, so SQL before (preSql) that "
                "empties a table would lose the earlier rows. Nothing was run. "
                'Set "Run SQL before" to the first run only (preSqlRuns=first) '
                "or to every run (preSqlRuns=every)."
            )
        return self._settings.pre_sql_runs is PreSqlRuns.EVERY

    def end_run(self) -> bool:
        """Ends the run if one is under way. Returns whether anything was done."""
        if self._phase is RunPhase.RELOADED:
            self._commit_progress(None, 0)
        return self._run_post_sql(then=None)

    def end_reload(self) -> bool:
        """Ends the run that a reload of all files has begun. Returns whether anything was done."""
        return self._run_post_sql(then=RunPhase.RELOADED)

    def _run_post_sql(self, then: RunPhase | None) -> bool:
        if self._phase not in (RunPhase.LOADING, RunPhase.AFTER):
            return False
        self._run_script(RunPhase.AFTER, self._settings.post_sql)
        self._commit_progress(then, 0)
        return True

    def _run_script(self, phase: RunPhase, statements: list[str]) -> None:
        """Runs a script in one transaction, or else so that a retry goes on where it failed."""
        database = self._database
        first = self._statements_done if self._phase is phase else 0
        for number in range(first, len(statements)):
            statement = statements[number]
            is_untransacted = re.match(database.dialect.untransacted, statement, re.IGNORECASE)
            try:
                if is_untransacted:
                    self._commit_progress(phase, number)
                    database.run_untransacted(statement)
                else:
                    database.run(statement)
            except database.errors as error:
                reason = database.driver_message(error)
                raise AdminError(f"{phase}, statement {number + 1}: {reason}") from None
            self._bookkeeping.claims.forget_lost_tables()
            if is_untransacted or database.dialect.commits_on_ddl:
                self._commit_progress(phase, number + 1)

    def _commit_progress(self, phase: RunPhase | None, statements_done: int) -> None:
        stored_phase = phase.value if phase else None
        self._bookkeeping.update_own_row(phase=stored_phase, statements=statements_done)
        self._database.commit()
        self._phase = phase
        self._statements_done = statements_done
