"""Packages, and what a scan finds in them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from admin_gui.sdk.metadata import rebuild
from admin_gui.sdk.parameters import Layout, Parameter


class Package(NamedTuple):
    """Where a package lies: an absolute path, or the name of an installed distribution."""

    form: Literal["builtin", "path", "distribution"]
    location: str
    #: For a jar, the `JavaSettings` of its environment, on which its scan depends. `Setup.package` fills them in.
    java: str = ""

    @property
    def is_jar(self) -> bool:
        return self.form == "path" and self.location.lower().endswith(".jar")

    @property
    def title(self) -> str:
        return {"builtin": "Built-in", "path": Path(self.location).name}.get(
            self.form, self.location
        )


BUILTIN = Package("builtin", "")


@dataclass(eq=False)
class TypeDescription:
    """A kind of target or source that a package offers."""

    package: Package
    kind: Literal["target", "source"]
    name: str
    #: As in context.xml: `audit_trail.AuditTrail`.
    class_name: str
    summary: str = ""
    version: str = ""
    build_date: str = ""
    described_parameters: list[dict[str, Any]] = field(default_factory=list)
    described_columns: list[dict[str, Any]] = field(default_factory=list)
    #: A square PNG in base64, 16 to 64 pixels wide. Without one, `icon_problem` says why.
    icon: str = ""
    icon_problem: str = ""
    #: Which library it lacks, and the command that installs it.
    missing_library: str = ""
    has_preview: bool = False

    @cached_property
    def parameters(self) -> Layout:
        return rebuild(self.described_parameters)

    @cached_property
    def columns(self) -> list[Parameter]:
        """The columns of the property table."""
        return rebuild(self.described_columns)


#: The name of the `PassedOver` that tells of requirements which are not met, or cannot be read.
REQUIREMENTS = "Requirements"


class PassedOver(NamedTuple):
    """A class or module that gave no type. `is_fault` is false for what is harmless, such as an abstract base."""

    name: str
    reason: str
    is_fault: bool = True
    traceback: str = ""


@dataclass(eq=False)
class Scan:
    """What one package holds. With an `error` it could not be loaded at all."""

    package: Package
    types: list[TypeDescription] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    version: str = ""
    error: str = ""
    traceback: str = ""
    #: The `stamp` of each file or folder that this result depends on, by path.
    stamps: dict[str, list[int] | None] = field(default_factory=dict)
    #: The time limit that something ran into, if any did. A scan with a higher one tries again.
    timed_out_after: float = 0
    #: It was not looked into, since nobody has accepted its code.
    is_withheld: bool = False
    #: What it declares that it needs, as the lines of a requirements file, and those of them that are not met.
    requirements: list[str] = field(default_factory=list)
    unmet_requirements: list[str] = field(default_factory=list)
