"""What registering, installing and writing a package give."""

from __future__ import annotations

from pathlib import Path

import msgspec

from admin_gui.model.packages import Package, Scan


class PackageContents(msgspec.Struct):
    """Holds what was found in one of an environment's packages."""

    #: How context.xml names the package. It is empty for the built-in one.
    stored_location: str
    scan: Scan


class PipLine(msgspec.Struct, frozen=True, tag=True):
    """Holds a line that pip has printed."""

    text: str


class RequirementsInstalled(msgspec.Struct, frozen=True, tag=True):
    """Tells that pip has installed all that a package requires."""

    package: Package


InstallProgress = PipLine | RequirementsInstalled


class InstallOutcome(msgspec.Struct):
    """Tells what came of installing a package's requirements."""

    scan: Scan
    #: Empty if something was installed.
    why_nothing_to_install: str = ""


class NewPackage(msgspec.Struct):
    """Describes a package that has just been written."""

    type_name: str
    folder: Path
    #: The module, which is what is registered.
    code: Path
    #: The lines that go to the folder, install the SDK there, and run the tests.
    test_commands: list[str]
    #: The lines that register it in Demo, and try it.
    use_commands: list[str]


def why_empty(scan: Scan) -> str:
    """Says why a package has no types."""
    if scan.error:
        return scan.error
    reasons = [f"{each.name}: {each.reason}" for each in scan.passed_over]
    return " ".join(reasons) or "It has no class that extends AbstractTarget or AbstractReader."
