"""One change to an environment's files.

It is made on what is on disk now, under a lock, and written whole or not at all.
"""

from __future__ import annotations

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path

from admin_gui.environment import xml_file
from admin_gui.environment.document import Document
from admin_gui.environment.files import locked, sweep, write_file, write_files
from admin_gui.environment.folder import LOCK, Environment, read_document
from admin_gui.sdk import properties, shared_files
from admin_gui.sdk.errors import AdminError


class ChangedMeanwhile(AdminError):
    """Someone else has changed an environment since the user was shown what would happen to it."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"Someone else has changed {name} meanwhile, so nothing was saved. "
            "Do it again to see how."
        )


class Change:
    """Gathers edits to context.xml, the properties files and the secrets."""

    def __init__(self, folder: Path, summary: str) -> None:
        self.summary = summary
        self.document = read_document(folder)
        #: context.xml as it is on disk.
        self.original = self.document.original
        self.before = Environment(folder, self.document.context())
        self.secrets = self.before.secrets
        #: New contents of properties files; None removes one.
        self.files: dict[Path, bytes | None] = {}
        #: Secrets that nothing refers to once the change is made.
        self.unused_secrets: set[str] = set()
        self.old_tokens = dict(self.secrets.readable_tokens())
        #: From old name to new, for the history.
        self.renamed: dict[str, str] = {}
        #: Entered only if anything is to be written. It can still call the change off, by raising.
        self.around_write: contextlib.AbstractContextManager[None] = contextlib.nullcontext()

    def now(self) -> Environment:
        """Returns the environment with the edits so far."""
        environment = Environment(self.before.folder, self.document.context())
        environment.secrets = self.secrets
        return environment

    def content(self, path: Path) -> bytes | None:
        """Returns a properties file with the edits so far."""
        if path in self.files:
            return self.files[path]
        return on_disk(path)

    def _commit(self) -> None:
        contents = self._changed_contents()
        removed = [path for path, data in self.files.items() if data is None]
        if not contents and not any(map(os.path.exists, removed)):
            return
        with self.around_write:
            # What context.xml no longer refers to goes last, so that a crash between two files
            # leaves at worst something unused.
            write_files(contents, private=(self.secrets.path,))
            _remove_files(removed, contents)
            self._note_key()
            self._drop_unused_secrets()

    def _changed_contents(self) -> dict[Path, bytes]:
        """Returns the files to write, with context.xml last, since it refers to the others."""
        contents: dict[Path, bytes] = {}
        if self.secrets.readable_tokens() != self.old_tokens:
            contents[self.secrets.path] = self.secrets.to_bytes()
        for path, data in self.files.items():
            if data is not None and data != (on_disk(path) or b""):
                contents[path] = data
        context = self.document.to_bytes()
        if context != self.original:
            _refuse_unreadable(context, self.document.path)
            contents[self.document.path] = context
        return contents

    def _note_key(self) -> None:
        key = self.secrets.key()
        if key:
            # The change is made, and the secrets themselves still tell their key.
            with contextlib.suppress(AdminError):
                self.before.note_key(key.note)

    def _drop_unused_secrets(self) -> None:
        unused = self.unused_secrets & self.secrets.readable_tokens().keys()
        if not unused:
            return
        for name in unused:
            del self.secrets.tokens[name]
        # The change is made, and must not be reported as failed.
        with contextlib.suppress(AdminError):
            write_file(self.secrets.path, self.secrets.to_bytes(), private=True)


def _refuse_unreadable(context: bytes, path: Path) -> None:
    if len(context) > xml_file.MAX_BYTES:
        raise AdminError(f"{path} would pass the limit of {xml_file.MAX_BYTES // 2**20} MB.")
    Document(context, path).context()


def _remove_files(paths: list[Path], written: dict[Path, bytes]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            # Where letter case does not count, a renamed file is still the old one.
            if not any(path.samefile(kept) for kept in written):
                shared_files.remove(path)


def on_disk(path: Path) -> bytes | None:
    """Returns the bytes of a properties file, or None if there is none."""
    try:
        return properties.read_bytes(path)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENAMETOOLONG):
            return None
        raise AdminError(f"Cannot read {path}: {error.strerror}.") from None


@contextlib.contextmanager
def changing(folder: Path, summary: str) -> Iterator[Change]:
    """Yields a `Change` to edit, and writes it when the block ends without an exception."""
    if not (folder / LOCK).exists():
        read_document(folder).context()  # a folder that is not ours does not even get a lock file
    with locked(folder / LOCK):
        sweep(folder)
        change = Change(folder, summary)
        yield change
        change._commit()
