"""Installs the requirements that a package declares, once the user has agreed to them."""

from __future__ import annotations

import threading
from collections.abc import Callable

from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.packages import REQUIREMENTS, Scan
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError


def question(scan: Scan) -> str:
    """What the user agrees to: every line that pip will get."""
    from admin_gui.packages.requirements.libraries import shown

    return (
        f"{scan.package.title} requires {shown(scan.requirements)}. pip fetches these, and what they "
        "need, for this package alone; their code runs with your rights."
    )


def why_nothing_to_install(scan: Scan) -> str:
    """Empty if something is lacking. Raises `AdminError` if that cannot be told."""
    if scan.unmet_requirements:
        return ""
    if scan.requirements:
        return f"{scan.package.title} has all that it requires."
    if fault := next(
        (each.reason for each in scan.passed_over if each.name == REQUIREMENTS), scan.error
    ):
        raise AdminError(f"Nothing can be installed for {scan.package.title}. {fault}")
    return f"{scan.package.title} declares no requirements."


def install(
    setup: LoadedEnvironment,
    scan: Scan,
    on_progress: Callable[[str], object] = lambda line: None,
    cancel: threading.Event | None = None,
) -> Scan:
    """Install what `question` has named, and give the package's new scan."""
    from admin_gui.packages.requirements import installing

    installing.install(scan.package, scan.requirements, on_progress, cancel)
    return catalog.scan([scan.package], setup.view.time_limit, cancel=cancel, force=True)[0]
