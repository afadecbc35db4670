"""Scans a package afresh, whatever is remembered of it."""

from __future__ import annotations

import threading

from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.consent import NO_CONSENT, Consent
from admin_gui.model.packages import Package, Scan
from admin_gui.packages import trust
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError


def rescan(
    loaded: LoadedEnvironment,
    package: Package,
    consent: Consent = NO_CONSENT,
    cancel: threading.Event | None = None,
) -> Scan:
    """Scans a package. Raises `AdminError` for one whose code waits to be accepted."""
    package = loaded.own(package)
    withheld = trust.withheld(loaded.environment, [package])
    if withheld:
        raise AdminError(f"{package.title}: {withheld[package].error}")
    return scan_even_if_withheld(loaded, package, consent, cancel)


def scan_even_if_withheld(
    loaded: LoadedEnvironment,
    package: Package,
    consent: Consent = NO_CONSENT,
    cancel: threading.Event | None = None,
) -> Scan:
    """Scans a package, which runs its code.

    A call that is repeated with an answer takes the scan that its question was about, unless the
    package has changed since.
    """
    is_repeated = bool(consent.tokens)
    time_limit = loaded.view.time_limit
    [scan] = catalog.scan([loaded.own(package)], time_limit, cancel=cancel, force=not is_repeated)
    return scan
