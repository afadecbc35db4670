"""Whether an environment is protected, and the acceptance of packages."""

from __future__ import annotations

from admin_gui.actions import consent
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.packages import Package
from admin_gui.model.standard_settings import PROTECTED, setting
from admin_gui.packages import trust
from admin_gui.sdk.errors import AdminError


def is_protected(setup: LoadedEnvironment) -> bool:
    return bool(setting(setup.environment.context.own, PROTECTED))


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
