"""Whether an environment is protected, and the acceptance of packages."""

from __future__ import annotations

from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.packages import Package
from admin_gui.model.standard_settings import PROTECTED, setting


def is_protected(setup: LoadedEnvironment) -> bool:
    return bool(setting(setup.environment.context.own, PROTECTED))


def withheld(setup: LoadedEnvironment) -> list[Package]:
    return [package for package, scan in setup.scans.items() if scan and scan.is_withheld]
