"""Lets the user accept the code of packages that are held back."""

from __future__ import annotations

from admin_gui.adapter.log import log_file
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.consent import NO_CONSENT, Consent, Question
from admin_gui.model.log import LogLevel
from admin_gui.model.packages import Package
from admin_gui.packages import trust


def accept(
    loaded: LoadedEnvironment, only: Package | None = None, consent: Consent = NO_CONSENT
) -> list[Package]:
    """Lets all withheld packages run as they are now, or `only` one. Returns those accepted."""
    packages = [each for each in loaded.view.withheld_packages if only in (None, each)]
    if not packages:
        return []
    environment = loaded.environment
    sentences = ["A package is a program, and runs with all the rights of this account."]
    for package in packages:
        sentences.append(f"{package.title}: {trust.why_withheld(environment, package)}.")
    code = [trust.code_of(environment, package) for package in packages]
    consent.require(Question(" ".join(sentences), ["Accept"]), (loaded.folder, packages, code))
    trust.accept(environment, packages)
    titles = ", ".join(package.title for package in packages)
    message = f"{log_file.account()} has accepted {titles}."
    log_file.add_message(loaded.folder, LogLevel.INFO, log_file.ADAPTER, message)
    return packages
