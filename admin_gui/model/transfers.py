"""What is carried from one environment to another, and what the operator sees of it first."""

from __future__ import annotations

from enum import StrEnum

import msgspec

from admin_gui.model.differences import Difference
from admin_gui.model.hosts import HostPath
from admin_gui.model.packages import Package, TypeDescription
from admin_gui.model.versions import PackageVersion, SettingsSnapshot

#: Said of a file that goes along, but not as it is.
MASKED_NOTE = "with a mask for its password"


class ReasonToStay(StrEnum):
    """Why a file is not copied, in the words that are shown."""

    KEY = "a key"
    OUTPUT = "a target may write it"
    HIDDEN = "hidden"
    UNUSED = "no package loads or declares it"


class CopyPreview(msgspec.Struct, frozen=True):
    """The files that an export or a clone takes and leaves, each as the environment stores it."""

    environment_name: str
    files: list[str]
    #: Those of the files whose passwords stay behind.
    masked: list[str]
    left_behind: dict[str, ReasonToStay]

    def lines(self) -> list[str]:
        """Returns the text that the operator reads before anything is copied."""
        lines = ["Goes along:", "  context.xml and property tables, without secrets"]
        for name in self.files:
            note = f" ({MASKED_NOTE})" if name in self.masked else ""
            lines.append(f"  {name}{note}")
        if self.left_behind:
            lines.append("Stays behind:")
        for name, reason in self.left_behind.items():
            lines.append(f"  {name} ({reason})")
        return lines


class ImportPreview(msgspec.Struct, frozen=True):
    """Tells what an archive is, before it is imported."""

    #: Whether it holds an adapter's state, which an import leaves out.
    is_backup: bool


class Imported(msgspec.Struct, frozen=True):
    """An environment that has been made from an archive."""

    folder: HostPath
    name: str
    has_entries: bool
    #: Each as `Target: Label (name)`.
    secrets_to_enter: list[str]


class BundledFile(msgspec.Struct, frozen=True):
    """One file of a package."""

    #: Its path from the folder that holds the package, with slashes.
    name: str
    content: bytes
    #: In seconds since 1970. It is a package's build date.
    modified: float
    mode: int
    is_masked: bool


class BundledPackage(msgspec.Struct, frozen=True):
    """A package with all that it loads. An installed distribution has no files."""

    package: Package
    version: PackageVersion
    files: list[BundledFile] = []
    left_behind: dict[str, ReasonToStay] = {}
    #: What its origin has found in it, for a destination that may not run it yet.
    types: list[TypeDescription] = []


class UploadedPackage(msgspec.Struct, frozen=True):
    """A package of the caller's, on its way to an environment on a server."""

    #: The name of its file or folder.
    title: str
    files: list[BundledFile]


class BundledEntry(msgspec.Struct, frozen=True):
    """What tells the type of a source or target. Its settings are in the bundle's snapshot."""

    name: str
    class_name: str
    package: Package


class Provenance(StrEnum):
    """Where a bundle comes from, as its destination sees it."""

    SAME_HOST = "same host"
    #: The user's own machine, which is not the destination's.
    CALLER = "caller"
    #: A server that is not the destination's. Its packages are held until they are accepted.
    SERVER = "server"


class Bundle(msgspec.Struct, frozen=True):
    """Sources and targets with their packages, packed for a promotion. No secret is in it."""

    #: The environment that packed it. A destination on another host gets None.
    folder: HostPath | None
    settings: SettingsSnapshot
    #: The sources come first.
    entries: list[BundledEntry]
    packages: list[BundledPackage]
    provenance: Provenance = Provenance.SAME_HOST


class PromotionPreview(msgspec.Struct, frozen=True):
    """What a bundle would change, with the destination as it is now on the left."""

    destination_name: str
    differences: list[Difference]
    warnings: list[str]
    #: The consent of a user who has read this, which holds until either side changes.
    token: str


class Promoted(msgspec.Struct, frozen=True):
    """What is left to do after a promotion."""

    #: The titles of the packages that do not run until they are accepted.
    held_packages: list[str]
    #: Each as `Target: Label`.
    secrets_to_enter: list[str]

    @property
    def advice(self) -> list[str]:
        """A sentence for each kind of thing to do."""
        advice = []
        if self.held_packages:
            advice.append(held_note(self.held_packages))
        if self.secrets_to_enter:
            advice.append(f"Enter these secrets: {'; '.join(self.secrets_to_enter)}.")
        return advice


def held_note(titles: list[str]) -> str:
    """Says that these packages have to be accepted."""
    return f"What comes from a server does not run until you accept it: {', '.join(titles)}."
