"""What one source or target is started with. It is fixed at a start that someone asks for, and serves each retry."""

from __future__ import annotations

from admin_gui.adapter import acceptance
from admin_gui.adapter.fingerprint import fingerprint
from admin_gui.adapter.journal import Journal
from admin_gui.adapter.setup import Setup
from admin_gui.environment import settings as standard
from admin_gui.environment.context import Entry
from admin_gui.packages.channel import Message
from admin_gui.packages.descriptions import Launch, Startup
from admin_gui.sdk.errors import AdminError


class Plan:
    def __init__(self, setup: Setup, entry: Entry, journal: Journal) -> None:
        member = journal.member(entry.kind, entry.name)
        assert member is not None
        self.setup, self.entry, self.member = setup, entry, member
        self.gauge_path = journal.gauge_path(member)
        self._first_head = journal.head
        self.launch: Launch | None = None
        self.fingerprint: dict[str, str] = {}
        self.call_limit = float(standard.setting(entry, standard.CALL_LIMIT) or 0)
        self._obstacle = ""
        try:
            self.fingerprint = fingerprint(setup, entry)
            self.launch = setup.launch(entry)
        except AdminError as error:
            self._obstacle = str(error)

    def job(self) -> Message:
        """Raises `AdminError` if it cannot be started."""
        if self.launch is None:
            raise AdminError(self._obstacle)
        for held in acceptance.withheld(self.setup.environment, [self.launch.package]).values():
            raise AdminError(f"{held.package.title}: {held.error}")
        job: Message = {"launch": self.launch.to_json(), "member": self.member}
        if self.entry.kind == "source":
            return {
                **job,
                "limit": int(standard.setting(self.setup.environment.context.own, standard.JOURNAL_LIMIT) * 2**20),
            }
        return {**job, "selection": standard.selection(self.entry), "first_head": self._first_head}

    def labelled(self, startup: Startup) -> Startup:
        return self.setup.labelled(self.entry, startup)
