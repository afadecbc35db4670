"""Packages, and what a scan finds in them."""

from __future__ import annotations

from enum import StrEnum
from functools import cached_property
from typing import Any, TypeAlias

import msgspec

from admin_gui.model.entries import Kind
from admin_gui.model.hosts import pure_path_of_text
from admin_gui.sdk.metadata import rebuild
from admin_gui.sdk.parameters import Layout, Parameter

#: The `stamp` of each file or folder, by its path. One that is not there has None.
Stamps: TypeAlias = dict[str, list[int] | None]

#: The name of the `PassedOver` that tells of requirements which are not met, or cannot be read.
REQUIREMENTS = "Requirements"


class PackageForm(StrEnum):
    """Tells how a package is found. In context.xml it is the attribute that holds the location."""

    BUILTIN = "builtin"
    PATH = "path"
    DISTRIBUTION = "distribution"


class JavaSettings(msgspec.Struct, frozen=True):
    """Tells which Java an environment's jars run on, and with what."""

    home: str = ""
    #: With references in place of secrets, since scans are kept on disk and reach front ends.
    options: str = ""
    #: The folder of the jars that are on every jar's class path.
    libraries: str = ""


class Package(msgspec.Struct, frozen=True):
    """Tells where a package lies."""

    form: PackageForm
    #: An absolute path, or the name of an installed distribution.
    location: str
    #: For a jar, those of its environment, since its scan depends on them.
    java: JavaSettings = JavaSettings()

    @property
    def is_jar(self) -> bool:
        """Tells whether it holds Java targets."""
        return self.form == PackageForm.PATH and self.location.lower().endswith(".jar")

    @property
    def title(self) -> str:
        """Returns the name by which the user knows it."""
        if self.form == PackageForm.BUILTIN:
            return "Built-in"
        if self.form == PackageForm.PATH:
            return pure_path_of_text(self.location).name
        return self.location


BUILTIN = Package(PackageForm.BUILTIN, "")


class TypeDescription(msgspec.Struct, eq=False, dict=True):
    """Describes a type of source or target that a package offers."""

    package: Package
    kind: Kind
    name: str
    #: As in context.xml: `audit_trail.AuditTrail`.
    class_name: str
    summary: str = ""
    version: str = ""
    build_date: str = ""
    described_parameters: list[dict[str, Any]] = []
    described_columns: list[dict[str, Any]] = []
    #: A square PNG in base64, 16 to 64 pixels wide. Without one, `icon_problem` says why.
    icon: str = ""
    icon_problem: str = ""
    #: Which library it lacks, and how to install it.
    missing_library: str = ""
    #: pip's names of those, unless its package declares them.
    libraries_to_install: list[str] = []
    #: Whether it is written in Python, and runs the jars of the Java library folder.
    uses_java: bool = False
    has_preview: bool = False
    has_read_back: bool = False
    #: The keys of the parameters that its rules read. A type with no rules has none.
    rule_keys: list[str] = []
    #: The values of its parameters with which it mirrors, as in `visible_when`. None if it never
    #: does, and empty if it always does.
    mirrors_when: dict[str, list[bool | str]] | None = None

    @cached_property
    def parameters(self) -> Layout:
        """Returns its parameters, in their groups."""
        return rebuild(self.described_parameters)

    @cached_property
    def columns(self) -> list[Parameter]:
        """Returns the columns of its property table."""
        return rebuild(self.described_columns)


class PassedOver(msgspec.Struct, frozen=True):
    """Tells why a class or module gave no type."""

    name: str
    reason: str
    #: False for what is harmless, such as an abstract base class.
    is_fault: bool = True
    traceback: str = ""


class Scan(msgspec.Struct, eq=False):
    """Tells what one package holds. With an `error`, it could not be loaded at all."""

    package: Package
    types: list[TypeDescription] = []
    passed_over: list[PassedOver] = []
    version: str = ""
    error: str = ""
    traceback: str = ""
    #: All that this result depends on.
    stamps: Stamps = {}
    #: The time limit that something ran into, if any did. A scan with a higher one tries again.
    timed_out_after: float = 0
    #: It was not looked into, since nobody has accepted its code.
    is_withheld: bool = False
    #: What it declares that it needs, as the lines of a requirements file.
    requirements: list[str] = []
    unmet_requirements: list[str] = []
    #: The libraries for want of which a module has failed, and the command that installs them.
    libraries_to_install: list[str] = []
    install_command: str = ""
