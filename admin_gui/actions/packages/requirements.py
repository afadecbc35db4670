"""Installs the requirements that a package declares, once the user has agreed to them."""

from __future__ import annotations

import threading
from collections.abc import Callable

from admin_gui.actions.packages import rescanning
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.consent import Consent, Question
from admin_gui.model.packages import REQUIREMENTS, Package, Scan
from admin_gui.model.registration import (
    InstallOutcome,
    InstallProgress,
    PipLine,
    RequirementsInstalled,
)
from admin_gui.packages.requirements import installing, libraries
from admin_gui.sdk.errors import AdminError

OnProgress = Callable[[InstallProgress], object]


def ask_and_install(
    loaded: LoadedEnvironment,
    package: Package,
    consent: Consent,
    on_progress: OnProgress,
    cancel: threading.Event | None = None,
) -> InstallOutcome:
    """Installs a package's requirements if some are not met, once the user has agreed."""
    scan = rescanning.rescan(loaded, package, consent, cancel)
    if not scan.unmet_requirements:
        return InstallOutcome(scan, _why_nothing_to_install(scan))
    ask(scan, consent, ["Install"])
    return InstallOutcome(install(loaded, scan, on_progress, cancel))


def ask(scan: Scan, consent: Consent, answers: list[str], fallback: str = "") -> str:
    """Returns the user's answer to a question that lists every line that pip will get."""
    text = (
        f"{scan.package.title} requires {libraries.shown(scan.requirements)}. pip fetches these, "
        "and what they need, for this package alone; their code runs with your rights."
    )
    title = f"Requirements of {scan.package.title}"
    question = Question(text, answers, is_risky=False, fallback=fallback, title=title)
    return consent.require(question, ("install", scan.package, scan.requirements))


def install(
    loaded: LoadedEnvironment,
    scan: Scan,
    on_progress: OnProgress,
    cancel: threading.Event | None = None,
) -> Scan:
    """Installs what `ask` has listed, and returns the package's new scan."""
    package = scan.package
    installing.install(package, scan.requirements, lambda line: on_progress(PipLine(line)), cancel)
    on_progress(RequirementsInstalled(package))
    return rescanning.scan_even_if_withheld(loaded, package, cancel=cancel)


def _why_nothing_to_install(scan: Scan) -> str:
    """Raises `AdminError` if it cannot be told what the package requires."""
    title = scan.package.title
    if scan.requirements:
        return f"{title} has all that it requires."
    faults = [each.reason for each in scan.passed_over if each.name == REQUIREMENTS]
    fault = faults[0] if faults else scan.error
    if fault:
        raise AdminError(f"Nothing can be installed for {title}. {fault}")
    return f"{title} declares no requirements."
