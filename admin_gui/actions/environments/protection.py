"""What a protected environment asks before it is stopped, and the acceptance of packages."""

from __future__ import annotations

from admin_gui.actions import consent
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.entries import folded
from admin_gui.model.packages import Package
from admin_gui.model.standard_settings import PROTECTED, setting
from admin_gui.packages import trust
from admin_gui.sdk.errors import AdminError


def is_protected(setup: LoadedEnvironment) -> bool:
    return bool(setting(setup.environment.context.own, PROTECTED))


def before_stopping(
    setup: LoadedEnvironment, names: list[str] | None = None, *, restarting: bool = False
) -> None:
    """Ask, with what is running and what waits for it."""
    if not is_protected(setup):
        return
    from admin_gui.adapter.status import monitor
    from admin_gui.model.differences import Difference, DifferenceKind

    overview, changes = monitor.overview(setup), []
    for name, reading in overview.readings.items():
        if overview.status.is_live(name) and (names is None or folded(name) in map(folded, names)):
            if restarting and setup.view.withheld_from(reading.entry):
                raise AdminError(
                    f"{name} would not come up again. {setup.view.why_missing(reading.entry)}"
                )
            waiting = f", {reading.lag_events:,} events waiting" if reading.lag_events else ""
            anew = (
                f", with a change to: {', '.join(reading.restart_for)}"
                if reading.restart_for
                else ""
            )
            after = f"Restarted{anew}" if restarting else "Stopped"
            changes.append(
                Difference(DifferenceKind.ADAPTER, name, "", name, reading.worker.state + waiting, after)
            )
    if changes:
        verb = "Restart" if restarting else "Stop"
        text = f"{setup.name} is protected. This will {verb.lower()} the following."
        # The counts grow while the user reads them, and are no reason to ask again.
        basis = [(each.name, each.right) for each in changes]
        consent.ask(consent.Question(text, verb, changes, basis=basis))


def withheld(setup: LoadedEnvironment) -> list[Package]:
    return [package for package, scan in setup.scans.items() if scan and scan.is_withheld]


def accept(setup: LoadedEnvironment, packages: list[Package]) -> None:
    """Let packages run as they are now, once the user has agreed."""
    from admin_gui.adapter.log import log_file

    causes = [
        f"{each.title}: {scan.error.partition(', so it')[0]}."
        for each in packages
        if (scan := setup.scans[each])
    ]
    text = (
        f"A package is a program, and runs with all the rights of this account. {' '.join(causes)}"
    )
    code = [trust.code_of(setup.environment, package) for package in packages]
    consent.ask(consent.Question(text, "Accept", basis=code))
    if code != [trust.code_of(setup.environment, package) for package in packages]:
        raise AdminError(
            "The code has changed again meanwhile, so nothing was accepted. Do it again to see how."
        )
    trust.accept(setup.environment, packages)
    titles = ", ".join(package.title for package in packages)
    log_file.append(
        setup.folder,
        log_file.lines("INFO", log_file.ADAPTER, f"{log_file.account()} has accepted {titles}."),
    )
