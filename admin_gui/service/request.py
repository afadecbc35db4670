"""What comes with every call besides its arguments."""

from __future__ import annotations

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from admin_gui.model.consent import NO_CONSENT, Consent

if TYPE_CHECKING:
    from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment


class Request:
    """The user's answers so far, what cancels the call, and who is told of its progress.

    A call's docstring says what it gives to `on_progress`. That is plain data too, and may come on
    any thread.
    """

    def __init__(
        self,
        consent: Consent = NO_CONSENT,
        cancel: threading.Event | None = None,
        on_progress: Callable[[Any], object] | None = None,
        *,
        give_way: Callable[[], object] = lambda: None,
        is_remote: bool = False,
    ) -> None:
        self.consent = consent
        self.cancel = cancel or threading.Event()
        self.on_progress = on_progress or _ignore
        #: Long work calls it between its steps, so that a window in this process goes first.
        self.give_way = give_way
        #: Whether the call has come from another host, to which its result will go.
        self.is_remote = is_remote


def _ignore(progress: object) -> None:
    pass


class HostCalls:
    """A group of calls that need no environment. Each public method is a call."""

    def __init__(self, request: Request) -> None:
        self._request = request


class EnvironmentCalls(HostCalls):
    """A group of calls on one environment. Each public method is a call."""

    def __init__(self, folder: Path, request: Request) -> None:
        super().__init__(request)
        self._folder = folder

    def _load(self) -> LoadedEnvironment:
        """Reads the environment, and scans those of its packages that are new or have changed."""
        return self._load_unscanned().scanned(self._request.cancel)

    def _load_unscanned(self) -> LoadedEnvironment:
        """Reads the environment, and runs none of its packages."""
        # Imported here, since every command imports this module and some load no environment.
        from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
        from admin_gui.environment.folder import Environment

        return LoadedEnvironment(Environment.load(self._folder))
