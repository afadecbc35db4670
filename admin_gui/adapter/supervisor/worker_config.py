"""What one source or target is started with. It is fixed at a start that someone asks for, and serves each retry."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping

from msgspec.structs import replace

from admin_gui.adapter.journal import upgrade
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.fingerprint import fingerprint
from admin_gui.environment.folder import Environment
from admin_gui.model import standard_settings as standard
from admin_gui.model.entries import Entry
from admin_gui.model.startup import Startup
from admin_gui.packages import trust
from admin_gui.packages.launch import Launch
from admin_gui.packages.process.channel import Message
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Stored


def launch_of(
    setup: LoadedEnvironment, entry: Entry, settings: Mapping[str, Stored] | None = None
) -> Launch:
    """What a child process needs, with what earlier runs add to the saved settings or to an editor's."""
    launch = setup.launch(entry, settings)
    is_as_saved = settings is None or settings == setup.settings(entry)
    if is_as_saved and upgrade.ran_before_upgrade(setup, entry):
        return replace(launch, ran_before_upgrade=True)
    return launch


class WorkerConfig:
    def __init__(self, setup: LoadedEnvironment, entry: Entry, journal: Journal) -> None:
        member = journal.member(entry.kind, entry.name)
        assert member is not None
        self.setup, self.entry, self.member = setup, entry, member
        self.gauge_path = journal.gauge_path(member)
        self.launch: Launch | None = None
        self.fingerprint: dict[str, str] = {}
        self.call_limit = float(standard.setting(entry, standard.CALL_LIMIT) or 0)
        self._obstacle = ""
        try:
            self.fingerprint = fingerprint(setup, entry)
            self.launch = launch_of(setup, entry)
        except AdminError as error:
            self._obstacle = str(error)

    def job(self) -> Message:
        """Raises `AdminError` if it cannot be started."""
        if self.launch is None:
            raise AdminError(self._obstacle)
        for held in trust.withheld(self.setup.environment, [self.launch.package]).values():
            raise AdminError(f"{held.package.title}: {held.error}")
        job: Message = {"launch": self.launch.to_json(), "member": self.member}
        if self.entry.kind == "source":
            as_written = upgrade.takes_values_as_written(self.setup, self.entry)
            return {**job, "limit": self._journal_limit(), "takes_values_as_written": as_written}
        return {
            **job,
            "selection": standard.selection(self.entry, self.setup.environment.context.own),
        }

    def _journal_limit(self) -> int:
        """As it is saved now, since a new size takes effect without a restart."""
        environment = self.setup.environment
        with contextlib.suppress(AdminError):
            environment = Environment.load(self.setup.folder)
        return int(standard.setting(environment.context.own, standard.JOURNAL_LIMIT) * 2**20)

    def labelled(self, startup: Startup) -> Startup:
        return self.setup.labelled(self.entry, startup)
