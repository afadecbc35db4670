"""The earlier versions of an environment.

An index lists them. Each content is kept once, in a file that is named by its digest.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict

from admin_gui.environment import file_rights
from admin_gui.environment.document import Document
from admin_gui.environment.files import write_files
from admin_gui.environment.folder import CONTEXT, HISTORY
from admin_gui.model.entries import Context
from admin_gui.model.versions import SavedVersion
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

#: Earlier formats may hold secrets in headers, URLs, property tables and comments.
FORMAT_VERSION = 3
MAX_VERSIONS = 200
MAX_BYTES = 50 * 2**20

#: So many are kept however large they are, so that the last save can always be undone.
_FEWEST_VERSIONS = 2


class Manifest(TypedDict):
    """What one version consists of."""

    #: The digest of context.xml.
    context: str
    #: The digest of each properties file, by its entry's name.
    tables: dict[str, str]
    #: By each package's stored location, its version and a digest of its code.
    packages: dict[str, list[str]]
    #: By each secret's name, a digest of its encrypted form.
    secrets: dict[str, str]
    #: Why a table is not among `tables`, by its entry's name.
    unread: dict[str, str]


def digest(data: bytes) -> str:
    """Returns the name under which a content is kept."""
    return hashlib.sha256(data).hexdigest()[:32]


def share_like_context(folder: Path, paths: Iterable[Path]) -> None:
    """Makes files as open to others as the environment's context.xml is, and no more."""
    with contextlib.suppress(OSError):
        for path in paths:
            file_rights.copy(folder / CONTEXT, path)


def _stored(version: SavedVersion) -> dict[str, object]:
    """Leaves an empty reason out, since an earlier program does not know that key."""
    fields = version._asdict()
    if not version.reason:
        del fields["reason"]
    return fields


def _index_of(versions: list[SavedVersion]) -> bytes:
    index = {"formatVersion": FORMAT_VERSION, "versions": [_stored(each) for each in versions]}
    return json.dumps(index, indent=1).encode()


class History:
    """Reads and writes the history of one environment. Write only under the environment's lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.index = folder / HISTORY / "index.json"
        self._contents = folder / HISTORY / "contents"

    def versions(self) -> list[SavedVersion]:
        """Returns the versions that are kept, the oldest first."""
        try:
            index = json.loads(shared_files.read_bytes(self.index))
            return [SavedVersion(**each) for each in index["versions"]]
        except FileNotFoundError:
            return []
        except (OSError, ValueError, TypeError, LookupError) as error:
            raise AdminError(f"Cannot read {self.index} ({error}). Mend or remove it.") from None

    def is_outdated(self) -> bool:
        """Tells whether an earlier program wrote the index last."""
        try:
            index = json.loads(shared_files.read_bytes(self.index))
            return bool(index["formatVersion"] < FORMAT_VERSION)
        except (OSError, ValueError, TypeError, LookupError):
            return False

    def latest_name(self) -> str:
        """Returns the name under which the environment was last saved, if that is known."""
        try:
            return self.latest_context().name
        except (AdminError, LookupError):
            return ""

    def latest_context(self) -> Context:
        """Returns what context.xml said at the last save. Raises `AdminError`."""
        versions = self.versions()
        if not versions:
            raise AdminError("Nothing has been saved yet.")
        manifest = self.manifest(versions[-1])
        return Document(self.content(manifest["context"]), self._folder / CONTEXT).context()

    def version(self, number: int) -> SavedVersion:
        """Returns the version with a number. Raises `AdminError`."""
        versions = self.versions()
        for version in versions:
            if version.number == number:
                return version
        kept = "Nothing has been saved yet."
        if versions:
            kept = f"It has {versions[0].number} to {versions[-1].number}."
        raise AdminError(f"The history has no version {number}. {kept}")

    def content(self, name: str) -> bytes:
        """Returns the content with a digest. Raises `AdminError`."""
        path = self._contents / name
        if name.isalnum():
            with contextlib.suppress(OSError):
                data = shared_files.read_bytes(path)
                if digest(data) == name:
                    return data
        raise AdminError(f"{path} is missing or damaged, so that version cannot be read.")

    def manifest(self, version: SavedVersion) -> Manifest:
        """Returns what a version consists of. Raises `AdminError`."""
        manifest: Manifest = json.loads(self.content(version.manifest))
        return manifest

    def add(self, versions: list[SavedVersion], contents: Iterable[bytes]) -> None:
        """Writes the index anew, with the contents of its last version."""
        self._write(versions, self._by_path(contents))
        sizes = {each.name: each.stat().st_size for each in os.scandir(self._contents)}
        if len(versions) > MAX_VERSIONS or sum(sizes.values()) > MAX_BYTES:
            self._prune(versions, sizes)

    def replace(self, versions: list[SavedVersion], contents: Iterable[bytes]) -> None:
        """Keeps these versions with these contents, and nothing else."""
        files = self._by_path(contents)
        self._write(versions, files)
        for path in set(self._contents.glob("*")) - files.keys():
            shared_files.remove(path)

    def files_of(
        self, versions: list[SavedVersion], contents: Iterable[bytes]
    ) -> dict[Path, bytes]:
        """Returns the files of a history that has these versions with these contents."""
        return {**self._by_path(contents), self.index: _index_of(versions)}

    def _by_path(self, contents: Iterable[bytes]) -> dict[Path, bytes]:
        return {self._contents / digest(data): data for data in contents}

    def _write(self, versions: list[SavedVersion], contents: dict[Path, bytes]) -> None:
        files = {path: data for path, data in contents.items() if not path.exists()}
        files[self.index] = _index_of(versions)
        write_files(files, private=tuple(files))
        share_like_context(self._folder, files)

    def _prune(self, versions: list[SavedVersion], sizes: dict[str, int]) -> None:
        """Goes down to nine tenths of each limit, so that this is seldom needed."""
        most_versions = MAX_VERSIONS * 9 // 10
        most_bytes = MAX_BYTES * 9 // 10
        kept: list[SavedVersion] = []
        used: set[str] = set()
        for version in reversed(versions[-most_versions:]):
            try:
                manifest = self.manifest(version)
            except AdminError:
                continue
            needed = used | {version.manifest, manifest["context"], *manifest["tables"].values()}
            size = sum(sizes.get(name, 0) for name in needed)
            if size > most_bytes and len(kept) >= _FEWEST_VERSIONS:
                break
            kept.insert(0, version)
            used = needed
        self._write(kept, {})
        for name in sizes.keys() - used:
            shared_files.remove(self._contents / name)
