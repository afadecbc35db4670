"""Makes the files of a batch appear whole and once, with the position that they reach.

Files are written under hidden names. One atomic write then records the position and each file's final name, and only
then are they moved there. So after a crash, a hidden file that the record names is still to be moved, and any other
is from a batch that will come again. Finished files are never looked at: a consumer may move or delete them.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
import secrets
import time
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from typing import IO, Any, Protocol

from admin_gui.sdk import AdminError

#: Event File, pyarrow.dataset, Spark and a shell's `*` all pass over a name that starts with a dot.
HIDDEN = ".target-adapter"
#: Of the record of a position. Version 1 had no such member.
VERSION = 2
_STAGED = re.compile(r"\w+\.\w+\.tmp")
_FINAL = re.compile(r"([^./\\:][^/\\:]*/)?\w[\w.-]*")


class Store(Protocol):
    """A folder or a bucket. Paths are relative to it, with `/`. A change is durable when its method returns."""

    where: str
    check_title: str

    def check(self) -> str:
        """Changes nothing. Returns a remark, or raises `AdminError`."""

    def explained(self, error: OSError) -> AdminError: ...
    def names(self, folder: str) -> list[str]: ...
    def exists(self, path: str) -> bool: ...
    def read(self, path: str) -> bytes: ...
    def replace(self, path: str, data: bytes) -> None: ...
    def begin(self, path: str) -> IO[bytes]: ...
    def end(self, path: str, file: IO[bytes]) -> None: ...
    def move(self, moves: Sequence[tuple[str, str]]) -> None: ...
    def delete(self, path: str) -> None: ...


@dataclass
class _Record:
    target: str = ""
    position: str | None = None
    #: The time in the latest file's name, in milliseconds.
    stamp: int = 0
    #: From each hidden name of the latest batch to its final path, in the order in which they are to appear.
    moves: dict[str, str] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)
    version: int = 1


def _tag_of(owner: str) -> str:
    return hashlib.sha256(owner.encode()).hexdigest()[:10]


def _record_name(owner: str) -> str:
    return f"{_tag_of(owner)}.position"


class Publisher:
    """`title` is what the operator calls the target. In a trial, the record and its files are left as they are."""

    def __init__(self, store: Store, owner: str, title: str, *, is_trial: bool) -> None:
        self._store, self._title, self._is_trial = store, title, is_trial
        self._tag = f"try{secrets.token_hex(4)}" if is_trial else _tag_of(owner)
        self._record_name = _record_name(owner)
        self._found = store.names(HIDDEN)
        self._record = (
            self._read(self._record_name) if self._record_name in self._found else _Record()
        )
        self._open: dict[IO[bytes], str] = {}
        self._moves: dict[str, str] = {}
        #: What a writer must know of earlier files. It is stored with the position, as JSON.
        self.notes = {} if is_trial else self._record.notes
        if not is_trial:
            self._recover()

    def _read(self, name: str) -> _Record:
        path = f"{self._store.where}/{HIDDEN}/{name}"
        try:
            stored = json.loads(self._store.read(f"{HIDDEN}/{name}"))
            if stored.get("version", 1) > VERSION:
                raise AdminError(
                    f"{path} is from a newer version of this program. Upgrade this one."
                )
            record = _Record(**stored)
            if all(
                _STAGED.fullmatch(staged) and _FINAL.fullmatch(final)
                for staged, final in record.moves.items()
            ):
                return record
        except (ValueError, TypeError, AttributeError):
            pass
        raise AdminError(f"{path} is damaged. Delete it, and choose where its target starts.")

    def _recover(self) -> None:
        left = {
            name
            for name in self._found
            if name.startswith(f"{self._tag}.") and _STAGED.fullmatch(name)
        }
        # A bucket moves by copy and delete, and may have got half way.
        due = {
            staged: final
            for staged, final in self._record.moves.items()
            if staged in left and not self._store.exists(final)
        }
        self._move(due)
        for name in left - due.keys():
            self._store.delete(f"{HIDDEN}/{name}")

    def position(self, retired_owners: Collection[str]) -> str | None:
        """Returns its own position, or else that of a target that may have been this one. The adapter then asks.

        Such a target is a namesake from before the journal was lost, or one that has gone from this environment.
        """
        if self._record.position:
            return self._record.position
        retired_names = {_record_name(owner) for owner in retired_owners}
        for name in self._found:
            if name.endswith(".position"):
                other = self._read(name)
                if name in retired_names or other.target == self._title:
                    return other.position
        return None

    def begin(self, folder: str, extension: str) -> IO[bytes]:
        """A new file. Its name sorts after every earlier one, even if the clock was set back."""
        stamp = self._record.stamp = max(self._record.stamp + 1, time.time_ns() // 10**6)
        name = f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime(stamp // 1000))}{stamp % 1000:03}Z-{self._tag}.{extension}"
        staged = f"{self._tag}.{secrets.token_hex(8)}.tmp"
        file = self._store.begin(f"{HIDDEN}/{staged}")
        self._open[file], self._moves[staged] = staged, f"{folder}/{name}" if folder else name
        return file

    def end(self, file: IO[bytes]) -> None:
        self._store.end(f"{HIDDEN}/{self._open[file]}", file)
        del self._open[file]
        file.close()

    def publish(self, position: str) -> None:
        if self._moves.keys() - self._store.names(HIDDEN):
            raise AdminError(
                f"Unfinished files were deleted from {self._store.where}/{HIDDEN}. Leave that folder alone."
            )
        # A write that fails may yet have taken effect, so from here on `close` must keep the files.
        moves, self._moves = self._moves, {}
        if not self._is_trial:
            record = self._record
            record.target, record.position, record.moves = self._title, position, moves
            record.version = VERSION
            self._store.replace(
                f"{HIDDEN}/{self._record_name}", json.dumps(asdict(record)).encode()
            )
        self._move(moves)

    def _move(self, moves: dict[str, str]) -> None:
        self._store.move([(f"{HIDDEN}/{staged}", final) for staged, final in moves.items()])

    def close(self) -> None:
        """Drop what was not published. Whatever cannot be deleted now is deleted at the next start."""
        for file in self._open:
            with contextlib.suppress(OSError):
                file.close()
        with contextlib.suppress(OSError):
            for staged in self._moves:
                self._store.delete(f"{HIDDEN}/{staged}")
