"""Makes the files of a batch appear whole and once, with the position that they reach.

Files are staged under hidden names. One atomic write then records the position and each file's
final name, and only then are they moved there. So after a crash, a staged file that the record
names is still to be moved, and any other is from a batch that will come again. Finished files are
never looked at: a consumer may move or delete them.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
import secrets
import time
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from typing import IO, Any

from admin_gui.builtin.files.store import HIDDEN_FOLDER, FileStore
from admin_gui.sdk import AdminError

#: Of the record of a position. Version 1 had no such member.
VERSION = 2
_RECORD_SUFFIX = ".position"
_STAGED_NAME = re.compile(r"\w+\.\w+\.tmp")
_FINAL_PATH = re.compile(r"([^./\\:][^/\\:]*/)?\w[\w.-]*")


@dataclass
class _PositionRecord:
    #: What the operator calls the target.
    target: str = ""
    position: str | None = None
    #: The time in the latest file's name, in milliseconds.
    stamp: int = 0
    #: From each staged name of the latest batch to its final path, in the order of appearing.
    moves: dict[str, str] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)
    version: int = 1

    def has_sound_moves(self) -> bool:
        """Tells whether each move has names that a publisher could have given."""
        return all(
            _STAGED_NAME.fullmatch(staged) and _FINAL_PATH.fullmatch(final)
            for staged, final in self.moves.items()
        )


class Publisher:
    """Stages one target's files, and publishes them a batch at a time.

    `title` is what the operator calls the target. A trial leaves the record of the position, and
    the files that it names, as they are.
    """

    def __init__(self, store: FileStore, owner: str, title: str, *, is_trial: bool) -> None:
        self._store = store
        self._title = title
        self._is_trial = is_trial
        self._record_name = _record_name(owner)
        self._names_at_start = store.names(HIDDEN_FOLDER)
        self._record = _PositionRecord()
        if self._record_name in self._names_at_start:
            self._record = self._read_record(self._record_name)
        #: The staged name of each file that is being written.
        self._open_files: dict[IO[bytes], str] = {}
        #: From each staged name of this batch to its final path.
        self._moves: dict[str, str] = {}
        #: What a writer must know of earlier files. It is stored with the position, as JSON.
        self.notes: dict[str, Any] = {}
        if is_trial:
            self._tag = f"try{secrets.token_hex(4)}"
        else:
            self._tag = _tag_of(owner)
            self.notes = self._record.notes
            self._recover()

    def position(self, retired_owners: Collection[str]) -> str | None:
        """Returns its own position, or else that of a target that may have been this one.

        Such a target is a namesake from before the journal was lost, or one that has gone from
        this environment. The adapter knows that position for another's, and asks the operator.
        """
        if self._record.position:
            return self._record.position
        retired_names = {_record_name(owner) for owner in retired_owners}
        for name in self._names_at_start:
            if name.endswith(_RECORD_SUFFIX):
                other = self._read_record(name)
                if name in retired_names or other.target == self._title:
                    return other.position
        return None

    def begin(self, folder: str, extension: str) -> IO[bytes]:
        """Opens a new file of this batch."""
        name = f"{self._next_time_text()}-{self._tag}.{extension}"
        staged = f"{self._tag}.{secrets.token_hex(8)}.tmp"
        file = self._store.begin(_hidden(staged))
        self._open_files[file] = staged
        self._moves[staged] = f"{folder}/{name}" if folder else name
        return file

    def end(self, file: IO[bytes]) -> None:
        """Makes a file durable under its staged name, and closes it."""
        self._store.end(_hidden(self._open_files[file]), file)
        del self._open_files[file]
        file.close()

    def publish(self, position: str) -> None:
        """Records the position, and gives the batch's files their final names."""
        missing = self._moves.keys() - self._store.names(HIDDEN_FOLDER)
        if missing:
            raise AdminError(
                f"Unfinished files were deleted from {self._store.location}/{HIDDEN_FOLDER}. "
                "Leave that folder alone."
            )
        # A write that fails may yet have taken effect, so from here on `close` must keep the files.
        moves = self._moves
        self._moves = {}
        if not self._is_trial:
            self._write_record(position, moves)
        self._move(moves)

    def close(self) -> None:
        """Drops what was not published. What cannot be deleted now is deleted at the next start."""
        for file in self._open_files:
            with contextlib.suppress(OSError):
                file.close()
        with contextlib.suppress(OSError):
            for staged in self._moves:
                self._store.delete(_hidden(staged))

    def _next_time_text(self) -> str:
        """Returns a time that sorts after every earlier one, even if the clock was set back."""
        now = time.time_ns() // 10**6
        self._record.stamp = max(self._record.stamp + 1, now)
        seconds, milliseconds = divmod(self._record.stamp, 1000)
        to_the_second = time.strftime("%Y%m%dT%H%M%S", time.gmtime(seconds))
        return f"{to_the_second}{milliseconds:03}Z"

    def _read_record(self, name: str) -> _PositionRecord:
        shown = f"{self._store.location}/{_hidden(name)}"
        with contextlib.suppress(ValueError, TypeError, AttributeError):
            stored = json.loads(self._store.read(_hidden(name)))
            if stored.get("version", 1) > VERSION:
                raise AdminError(
                    f"{shown} is from a newer version of this program. Upgrade this one."
                )
            record = _PositionRecord(**stored)
            if record.has_sound_moves():
                return record
        raise AdminError(f"{shown} is damaged. Delete it, and choose where its target starts.")

    def _write_record(self, position: str, moves: dict[str, str]) -> None:
        self._record.target = self._title
        self._record.position = position
        self._record.moves = moves
        self._record.version = VERSION
        content = json.dumps(asdict(self._record)).encode()
        self._store.replace(_hidden(self._record_name), content)

    def _recover(self) -> None:
        """Completes the moves that a crash has cut short, and deletes the other staged files."""
        left_behind = {
            name
            for name in self._names_at_start
            if name.startswith(f"{self._tag}.") and _STAGED_NAME.fullmatch(name)
        }
        # A bucket moves by copy and delete, and may have got half way.
        due = {
            staged: final
            for staged, final in self._record.moves.items()
            if staged in left_behind and not self._store.exists(final)
        }
        self._move(due)
        for name in left_behind - due.keys():
            self._store.delete(_hidden(name))

    def _move(self, moves: dict[str, str]) -> None:
        self._store.move([(_hidden(staged), final) for staged, final in moves.items()])


def _hidden(name: str) -> str:
    return f"{HIDDEN_FOLDER}/{name}"


def _tag_of(owner: str) -> str:
    return hashlib.sha256(owner.encode()).hexdigest()[:10]


def _record_name(owner: str) -> str:
    return _tag_of(owner) + _RECORD_SUFFIX
