"""Runs preSql and postSql, each once for a load. How far they have come is kept with the position."""

from __future__ import annotations

import re

from admin_gui.sdk import AdminError
from admin_gui.targets.database.ledger import Ledger
from admin_gui.targets.database.link import Link
from admin_gui.targets.database.settings import Settings

#: With no phase, no load is under way.
BEFORE, LOADING, AFTER = "preSql", "loading", "postSql"


class Load:
    def __init__(self, link: Link, ledger: Ledger, settings: Settings) -> None:
        self._link, self._ledger = link, ledger
        self._scripts = {BEFORE: settings.pre_sql, AFTER: settings.post_sql}
        row = ledger.row()
        self._phase, self._done = row.phase, int(row.statements or 0)

    def begin(self) -> bool:
        """Returns whether anything was run."""
        if self._phase == LOADING:
            return False
        if self._phase == AFTER:
            self.end()
        self._run(BEFORE, LOADING)
        return True

    def end(self) -> bool:
        if self._phase not in (LOADING, AFTER):
            return False
        self._run(AFTER, None)
        return True

    def _run(self, script: str, then: str | None) -> None:
        """In one transaction where the database allows it. Elsewhere a retry goes on from the statement that failed."""
        link, vendor, statements = self._link, self._link.vendor, self._scripts[script]
        for number in range(self._done if self._phase == script else 0, len(statements)):
            statement = statements[number]
            try:
                if is_alone := bool(re.match(vendor.untransacted, statement, re.IGNORECASE)):
                    self._note(script, number)
                    link.run_untransacted(statement)
                else:
                    link.run(statement)
            except link.errors as error:
                raise AdminError(f"{script}, statement {number + 1}: {link.words(error)}") from None
            self._ledger.forget_lost_tables()
            if is_alone or vendor.commits_on_ddl:
                self._note(script, number + 1)
        self._note(then, 0)

    def _note(self, phase: str | None, done: int) -> None:
        self._ledger.note(phase=phase, statements=done)
        self._link.commit()
        self._phase, self._done = phase, done
