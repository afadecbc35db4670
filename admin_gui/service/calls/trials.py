"""The calls of `EnvironmentService.trials`."""

from __future__ import annotations

from admin_gui.actions import captures
from admin_gui.actions.running import checking, previewing, source_trying
from admin_gui.actions.running.trying import PreparedTry
from admin_gui.actions.settings import type_questions
from admin_gui.actions.versions import auditing
from admin_gui.model.choices import OfferedValues
from admin_gui.model.operations import OperationKind
from admin_gui.model.startup import Startup
from admin_gui.model.trials import FirstEvents, Preview, TryEvents, TryOutcome, TryProgress
from admin_gui.sdk.inspection import Capture
from admin_gui.sdk.parameters import Stored
from admin_gui.service.marks import local_only, reads, reports
from admin_gui.service.request import EnvironmentCalls
from admin_gui.service.under_adapter.mark import under_adapter


class TrialCalls(EnvironmentCalls):
    """Checks, tests, tries and previews sources and targets, apart from those that run.

    `settings` are an editor's unsaved values. Where they are None, the saved ones count.
    """

    @reads
    @reports(Startup)
    @under_adapter
    def check(self, name: str | None = None) -> list[Startup]:
        """Starts one entry, or all that are enabled, with no events, and records how that went.

        Its progress is each `Startup` as it comes.
        """
        return checking.check(self._folder, name, self._request.on_progress, self._request.cancel)

    @reads
    @reports(Startup)
    @under_adapter
    def check_several(self, names: list[str]) -> list[Startup]:
        """Does what `check` does to some entries. No names stand for all that are enabled."""
        request = self._request
        return checking.check_several(self._folder, names, request.on_progress, request.cancel)

    @reads
    @under_adapter
    def test(self, name: str, settings: dict[str, Stored]) -> Startup:
        """Starts one entry with no events, and tells how it came up. Nothing is recorded."""
        loaded = self._load()
        entry = loaded.environment.source_or_target(name)
        return checking.test(loaded, entry, settings, self._request.cancel)

    @reads
    def broken_rules(self, name: str, settings: dict[str, Stored]) -> dict[str, str]:
        """Has an entry check its parameters together, and returns a message for each at fault."""
        loaded = self._load()
        entry = loaded.environment.source_or_target(name)
        return type_questions.broken_rules(loaded, entry, settings, self._request.cancel)

    @reads
    @under_adapter
    def choices(
        self, name: str, key: str, settings: dict[str, Stored] | None = None
    ) -> OfferedValues:
        """Asks an entry which values its server has for a parameter."""
        loaded = self._load()
        entry = loaded.environment.source_or_target(name)
        return type_questions.choices(loaded, entry, key, settings, self._request.cancel)

    @reads
    @under_adapter
    def preview(self, name: str, settings: dict[str, Stored] | None = None) -> Preview:
        """Tells what a target would make of its sources' files."""
        loaded = self._load()
        entry = loaded.environment.entry(name)
        return previewing.preview(loaded, entry, settings, self._request.cancel)

    @reads
    @under_adapter
    def capture_of(self, name: str, settings: dict[str, Stored] | None = None) -> Capture | None:
        """Returns a source's file and first layout, or None unless it reads binary messages."""
        loaded = self._load()
        return captures.capture_of(loaded, loaded.environment.entry(name), settings)

    @reports(TryProgress)
    @under_adapter
    def try_events(
        self, name: str, events: TryEvents, settings: dict[str, Stored] | None = None
    ) -> TryOutcome:
        """Asks first, and sends a few events to one target. Its progress is `TryProgress`."""
        prepared = self._prepare_try(name, events, settings)
        request = self._request
        with auditing.recorded(self._folder, OperationKind.TRY, name, request.consent):
            return prepared.run(request.consent, request.on_progress, request.cancel)

    @reads
    @under_adapter
    def first_events(self, name: str, settings: dict[str, Stored] | None = None) -> FirstEvents:
        """Reads the first events of one source, which does not move."""
        loaded = self._load()
        entry = loaded.environment.source_or_target(name)
        return source_trying.first_events(loaded, entry, settings, self._request.cancel)

    @local_only
    @reports(TryProgress)
    def debug_events(self, name: str, events: TryEvents) -> TryOutcome:
        """Does what `try_events` does, but in this process, so that `breakpoint()` works.

        It is for a command. A package's code must never run in the window's process.
        """
        prepared = self._prepare_try(name, events, None)
        request = self._request
        with auditing.recorded(self._folder, OperationKind.TRY, name, request.consent):
            return prepared.debug(request.consent, request.on_progress)

    def _prepare_try(
        self, name: str, events: TryEvents, settings: dict[str, Stored] | None
    ) -> PreparedTry:
        loaded = self._load()
        entry = loaded.environment.entry(name)
        return PreparedTry(loaded, entry, events, settings, self._request.cancel)
