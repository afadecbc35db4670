"""Runs each target's daily Verify when it is due, one target after the other."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.verification import runner
from admin_gui.adapter.verification.daily_times import latest_due
from admin_gui.adapter.verification.obstacles import obstacle
from admin_gui.adapter.verification.places import verification_folder
from admin_gui.adapter.verification.results import TargetResults
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.errors import Cancelled
from admin_gui.model.standard_settings import VERIFY_AT, setting
from admin_gui.sdk.errors import AdminError

_DAY_SECONDS = 86_400
#: As long as the longest pause after a refused login, so that no server locks the account.
_RETRY_SECONDS = 3_600


class DailySchedule:
    """Knows what is due from the saved settings, the stored results and a clock.

    A time that has passed while the adapter was stopped is made up for, once. One that could not
    run is tried again each hour.
    """

    def __init__(self, folder: Path, clock: Callable[[], float] = time.time) -> None:
        self._folder = folder
        self._clock = clock

    def due(self, loaded: LoadedEnvironment) -> list[Entry]:
        """Returns the targets whose daily Verify is due, and notes each time that is newly set."""
        targets = loaded.environment.entries(Kind.TARGET)
        is_any_set = any(setting(target, VERIFY_AT) for target in targets)
        if not is_any_set and not verification_folder(self._folder).exists():
            return []
        with Journal(self._folder) as journal:
            return [target for target in targets if self._is_due(journal, loaded, target)]

    def run(self, loaded: LoadedEnvironment, target: Entry, cancel: threading.Event) -> None:
        """Verifies a target that is due. It stays due if it is busy, or this is cancelled."""
        begun = self._clock()
        try:
            runner.verify(loaded, target, (), cancel, is_daily=True)
        except (Cancelled, runner.TargetBusy):
            return
        except AdminError:
            pass  # it is stored and logged, and shows as a warning
        with (
            runner.started_target(self._folder, target) as (journal, member),
            TargetResults(journal, member).changing() as stored,
        ):
            stored.daily_done_until = begun

    def _is_due(self, journal: Journal, loaded: LoadedEnvironment, target: Entry) -> bool:
        member = journal.member_for(target)
        if member is None:
            return False
        time_of_day = ""
        if not loaded.view.is_switched_off(target):
            time_of_day = setting(target, VERIFY_AT) or ""
        results = TargetResults(journal, member)
        stored = results.stored()
        now = self._clock()
        if not time_of_day:
            if stored.daily_at:
                _begin_anew(results, "", now)
            return False
        has_clock_gone_back = stored.daily_done_until > now + _DAY_SECONDS
        if time_of_day != stored.daily_at or has_clock_gone_back:
            _begin_anew(results, time_of_day, now)
            return False
        if stored.status.is_error_of_daily and not obstacle(loaded, target):
            return now >= stored.daily_done_until + _RETRY_SECONDS
        return latest_due(time_of_day, now) > stored.daily_done_until


def _begin_anew(results: TargetResults, time_of_day: str, now: float) -> None:
    with results.changing() as stored:
        stored.daily_at = time_of_day
        stored.daily_done_until = now
        if not time_of_day:
            stored.status = replace(stored.status, is_error_of_daily=False)
