"""What passes between a scan and its child.

The child reports as it goes, so that a hang or a crash costs only the step that it is in.
"""

from __future__ import annotations

from typing import TypeAlias

import msgspec

from admin_gui.model.packages import Package, PassedOver, TypeDescription
from admin_gui.packages.process.protocol import ChildProtocol


class ScanJob(msgspec.Struct):
    """Tells the child what to scan."""

    package: Package
    #: The modules and classes that ended an earlier child.
    skip: list[str] = []
    #: The module or class from which on nothing is tried.
    stop_at: str = ""


class ScanStep(msgspec.Struct, tag=True):
    """Announces what the child does next, which has the whole time limit."""

    #: What is being done, as the subject of a sentence.
    action: str
    #: The module or class that it is done with, if any.
    name: str = ""
    #: False if something would be left to scan without it.
    is_essential: bool = True


class PathWatched(msgspec.Struct, tag=True):
    """Names a file or folder on which the scan depends."""

    path: str
    stamp: list[int] | None


class RequirementsRead(msgspec.Struct, tag=True):
    """Tells what the package requires, and what of that is lacking."""

    lines: list[str]
    unmet: list[str]
    problem: str


class VersionFound(msgspec.Struct, tag=True):
    """Gives the version of the package as a whole."""

    version: str


class TypeFound(msgspec.Struct, tag=True):
    """Describes one of the package's types."""

    description: TypeDescription


class NoTypeFound(msgspec.Struct, tag=True):
    """Tells why a module or class gave no type."""

    passed_over: PassedOver


class LibraryMissed(msgspec.Struct, tag=True):
    """Names a library for want of which a step has failed."""

    library: str


class NothingImported(msgspec.Struct, tag=True):
    """Tells that none of the package's modules could be imported."""


class ScanFailed(msgspec.Struct, tag=True):
    """Tells why the package could not be loaded at all."""

    reason: str
    traceback: str


ScanReport: TypeAlias = (
    ScanStep
    | PathWatched
    | RequirementsRead
    | VersionFound
    | TypeFound
    | NoTypeFound
    | LibraryMissed
    | NothingImported
    | ScanFailed
)

PROTOCOL: ChildProtocol[ScanJob, None, ScanReport] = ChildProtocol(
    "admin_gui.packages.scan.scan_worker", version=1, job_type=ScanJob, report_type=ScanReport
)
