"""The earlier versions of an environment: an index, and each content once, in a file named by its digest."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from admin_gui.environment.document import Document
from admin_gui.environment.files import write_files
from admin_gui.environment.folder import CONTEXT, HISTORY
from admin_gui.sdk.errors import AdminError

#: Format 1 may hold secrets that were not known as such, in headers, options of URLs and property tables.
FORMAT_VERSION = 2
MAX_VERSIONS = 200
MAX_BYTES = 50 * 2**20


class Version(NamedTuple):
    number: int
    time: str
    account: str
    summary: str
    #: The digest of its manifest, a JSON object in which `context` and each value of `tables` are digests.
    manifest: str
    #: From old name to new, for the sources and targets that this version renamed.
    renamed: dict[str, str]


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


class History:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.index = folder / HISTORY / "index.json"
        self._contents = folder / HISTORY / "contents"

    def versions(self) -> list[Version]:
        """Oldest first."""
        try:
            return [Version(**each) for each in json.loads(self.index.read_bytes())["versions"]]
        except FileNotFoundError:
            return []
        except (OSError, ValueError, TypeError, LookupError) as error:
            raise AdminError(f"Cannot read {self.index} ({error}). Mend or remove it.") from None

    def is_outdated(self) -> bool:
        """Tells whether an earlier program wrote the index last."""
        try:
            return bool(json.loads(self.index.read_bytes())["formatVersion"] < FORMAT_VERSION)
        except (OSError, ValueError, TypeError, LookupError):
            return False

    def latest_name(self) -> str:
        """Returns the name that the environment had when it was last saved, or nothing if that is not known."""
        try:
            context = self.content(self.manifest(self.versions()[-1])["context"])
            return Document(context, self._folder / CONTEXT).context().name
        except (AdminError, LookupError):
            return ""

    def version(self, number: int) -> Version:
        versions = self.versions()
        for version in versions:
            if version.number == number:
                return version
        kept = (
            f"It has {versions[0].number} to {versions[-1].number}."
            if versions
            else "Nothing has been saved yet."
        )
        raise AdminError(f"The history has no version {number}. {kept}")

    def content(self, name: str) -> bytes:
        with contextlib.suppress(OSError):
            if name.isalnum() and digest(data := (self._contents / name).read_bytes()) == name:
                return data
        raise AdminError(
            f"{self._contents / name} is missing or damaged, so that version cannot be read."
        )

    def manifest(self, version: Version) -> dict[str, Any]:
        return json.loads(self.content(version.manifest))  # type: ignore[no-any-return]

    def add(self, versions: list[Version], contents: Iterable[bytes]) -> None:
        """Write the index anew, with the contents of its last version. Call it under the environment's lock."""
        files = {
            path: data for data in contents if not (path := self._contents / digest(data)).exists()
        }
        self._write(versions, files)
        sizes = {each.name: each.stat().st_size for each in os.scandir(self._contents)}
        if len(versions) > MAX_VERSIONS or sum(sizes.values()) > MAX_BYTES:
            self._prune(versions, sizes)

    def replace(self, versions: list[Version], contents: Iterable[bytes]) -> None:
        """Keep these versions with these contents, and nothing else. Call it under the environment's lock."""
        files = {self._contents / digest(data): data for data in contents}
        self._write(versions, {path: data for path, data in files.items() if not path.exists()})
        for path in set(self._contents.glob("*")) - files.keys():
            path.unlink(missing_ok=True)

    def _write(self, versions: list[Version], files: dict[Path, bytes]) -> None:
        index = {"formatVersion": FORMAT_VERSION, "versions": [each._asdict() for each in versions]}
        files = {**files, self.index: json.dumps(index, indent=1).encode()}
        write_files(files, private=tuple(files))
        for path in files:  # as open to others as context.xml is, and no more
            with contextlib.suppress(OSError):
                path.chmod(stat.S_IMODE((self._folder / CONTEXT).stat().st_mode) | stat.S_IWUSR)

    def _prune(self, versions: list[Version], sizes: dict[str, int]) -> None:
        """Down to nine tenths of each limit, so that this is seldom needed. The last save can always be undone."""
        kept: list[Version] = []
        used: set[str] = set()
        for version in reversed(versions[-(MAX_VERSIONS * 9 // 10) :]):
            with contextlib.suppress(AdminError):
                manifest = self.manifest(version)
                more = used | {version.manifest, manifest["context"], *manifest["tables"].values()}
                if (
                    len(kept) >= 2
                    and sum(sizes.get(name, 0) for name in more) > MAX_BYTES * 9 // 10
                ):
                    break
                kept, used = [version, *kept], more
        self._write(kept, {})
        for name in sizes.keys() - used:
            (self._contents / name).unlink(missing_ok=True)
