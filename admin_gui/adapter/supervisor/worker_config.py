"""What one source or target is started with."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from admin_gui.adapter.journal import upgrade
from admin_gui.adapter.journal.source_times import finer_times_of
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads.given import given_of
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.fingerprint import fingerprint
from admin_gui.adapter.workers import messages
from admin_gui.environment.folder import Environment
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.standard_settings import CALL_LIMIT, SET_ASIDE_LIMIT, journal_limit, setting
from admin_gui.packages import trust
from admin_gui.packages.launch import Launch
from admin_gui.packages.process.child import Child
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Stored


def launch_of(
    loaded: LoadedEnvironment, entry: Entry, settings: Mapping[str, Stored] | None = None
) -> Launch:
    """Returns what a child needs: the saved settings or an editor's, and what earlier runs add."""
    launch = loaded.launch(entry, settings)
    is_as_saved = settings is None or settings == loaded.settings(entry)
    if is_as_saved and upgrade.ran_before_upgrade(loaded, entry):
        return replace(launch, ran_before_upgrade=True)
    return launch


class WorkerConfig:
    """The settings of one worker. They are fixed when someone starts it, and serve each retry."""

    def __init__(
        self,
        loaded: LoadedEnvironment,
        entry: Entry,
        journal: Journal,
        only_order: int | None = None,
    ) -> None:
        member = journal.member_for(entry)
        assert member is not None
        self.loaded = loaded
        self.entry = entry
        self.member = member
        self.counters_path = journal.counters_path(member)
        #: The operator's limit for one call in seconds, or 0.
        self.call_limit = float(setting(entry, CALL_LIMIT) or 0)
        self.set_aside_limit = int(setting(entry, SET_ASIDE_LIMIT))
        self.fingerprint: dict[str, str] = {}
        #: None if the settings are at fault.
        self.launch: Launch | None = None
        self._fault = ""
        self.only_order = only_order
        try:
            self.fingerprint = fingerprint(loaded, entry)
            if member.kind == Kind.TARGET:
                self._given = given_of(loaded, entry, journal, member)
            self.launch = launch_of(loaded, entry)
        except AdminError as error:
            self._fault = str(error)

    def start_child(
        self,
        small_batches: messages.SmallBatches,
        on_output: Callable[[str], None],
        *,
        until_idle: bool,
    ) -> Child[messages.Order, messages.WorkerReport]:
        """Starts the worker's process. Raises `AdminError` if that is not possible."""
        launch = self.launch
        if launch is None:
            raise AdminError(self._fault)
        environment = self.loaded.environment
        for held in trust.withheld(environment, [launch.package]).values():
            raise AdminError(f"{held.package.title}: {held.error}")
        if self.member.kind == Kind.TARGET:
            target_job = messages.TargetJob(
                launch, self.member, small_batches, self._given, self.only_order
            )
            return Child(messages.TARGET_WORKER, target_job, launch.time_limit, on_output=on_output)
        # A new size of the journal takes effect without a restart.
        with contextlib.suppress(AdminError):
            environment = Environment.load(self.loaded.folder)
        source_job = messages.SourceJob(
            launch,
            self.member,
            journal_limit(environment.context),
            upgrade.takes_values_as_written(self.loaded, self.entry),
            finer_times_of(self.loaded, self.entry),
            until_idle=until_idle,
        )
        return Child(messages.SOURCE_WORKER, source_job, launch.time_limit, on_output=on_output)
