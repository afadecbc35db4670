"""What lasts of a target's Verifies, in files of the state folder.

Each target has a small file that comes with every reading, one with each file's last comparison,
and for each file that differs a list of the damaged records' keys.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from admin_gui.adapter.journal import membership
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.verification.places import verification_folder
from admin_gui.environment.files import locked, write_file
from admin_gui.environment.folder import Environment
from admin_gui.model.entries import Kind
from admin_gui.model.verification import (
    Damage,
    FileComparison,
    Verification,
    VerifyOutcome,
    VerifyStatus,
    damage_text,
)
from admin_gui.sdk import shared_files

_StoredT = TypeVar("_StoredT")
_UNREADABLE = "The result of its last Verify cannot be read. Verify it again."


class StoredStatus(msgspec.Struct):
    """The content of a target's small file. The fields are keys there."""

    status: VerifyStatus = VerifyStatus()
    #: The digest of the destination and the selection that were proved equal.
    proved_settings: str = ""
    #: The same by file, of those with which it was last compared.
    compared_settings: dict[str, str] = {}
    #: The files that differ, and of which events have been resent since they were compared.
    resent_files: set[str] = set()
    #: The setting of the daily Verify as the adapter last saw it.
    daily_at: str = ""
    #: Each daily Verify that was due up to this moment has been run.
    daily_done_until: float = 0


class TargetResults:
    """Reads and changes what is stored for one target."""

    def __init__(self, journal: Journal, target: Member) -> None:
        self._folder = verification_folder(journal.folder)
        # Neither a rename nor a new journal lets a result pass to another target.
        self._stem = f"{journal.id}-{target.id}"

    def path(self, ending: str) -> Path:
        """Returns one of the target's files."""
        return self._folder / f"{self._stem}.{ending}"

    def keys_path(self, file: str) -> Path:
        """Returns where the keys of a file's damaged records are listed."""
        digest = hashlib.sha256(file.encode(errors="backslashreplace")).hexdigest()[:16]
        return self.path(f"{digest}.keys")

    def stored(self) -> StoredStatus:
        """Returns the content of the small file."""
        try:
            return _read(self.path("status"), StoredStatus) or StoredStatus()
        except ValueError:
            return StoredStatus(VerifyStatus(doubt=_UNREADABLE, is_lost=True))

    def latest(self) -> Verification | None:
        """Returns each file's last comparison, or None if there is none."""
        try:
            return _read(self.path("result"), Verification)
        except ValueError:
            return None

    @contextlib.contextmanager
    def changing(self) -> Iterator[StoredStatus]:
        """Gives the small file's content to be changed, and keeps other writers out."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with locked(self.path("writing")):
            stored = self.stored()
            yield stored
            _write(self.path("status"), stored)

    def note_result(self, result: Verification, settings: str, keys: dict[str, Path]) -> None:
        """Stores a result, and takes over the lists of keys, which are given by file."""
        with self.changing() as stored:
            merged = self._with_other_files(result)
            for file, path in keys.items():
                shared_files.replace(path, self.keys_path(file))
            stored.resent_files -= {file.file for file in result.files}
            self._keep(merged, stored)
            stored.compared_settings |= dict.fromkeys(keys, settings)
            status = replace(stored.status, verified_time=result.time)
            if result.is_of_all_files:
                status = replace(status, error="", error_time=0, is_error_of_daily=False)
            if result.is_of_all_files and result.outcome == VerifyOutcome.EQUAL:
                status = replace(status, proved_time=result.time, proof_limit=result.limit)
                stored.proved_settings = settings
            stored.status = status

    def note_error(self, reason: str, moment: float, *, is_daily: bool) -> None:
        """Stores why a Verify could not run. What earlier ones have found stays."""
        with self.changing() as stored:
            is_daily = is_daily or stored.status.is_error_of_daily
            stored.status = replace(
                stored.status, error=reason, error_time=moment, is_error_of_daily=is_daily
            )

    def forget_differences(self, files: Collection[str] | None, *, but_extras: bool) -> None:
        """Forgets the damage in these files, or in all."""
        if not self.path("result").exists():
            return
        with self.changing() as stored:
            latest = self.latest()
            if latest is None:
                return
            kept = []
            for file in latest.files:
                if not file.damaged or (files is not None and file.file not in files):
                    kept.append(file)
                elif but_extras and file.extra:
                    kept.append(_extras_of(file))
            is_of_all_files = latest.is_of_all_files and len(kept) == len(latest.files)
            self._keep(replace(latest, files=kept, is_of_all_files=is_of_all_files), stored)

    def note_resent(self, files: Collection[str]) -> None:
        """Notes that a resend may have mended the damage in these files. Only a Verify can tell."""
        if not self.path("result").exists():
            return
        with self.changing() as stored:
            latest = self.latest()
            if latest:
                stored.resent_files.update(files)
                self._keep(latest, stored)

    def erase_values(self) -> None:
        """Erases all keys and values of records. The counts stay, and so does a failure."""
        if not self.path("result").exists():
            return
        with self.changing():
            latest = self.latest()
            if latest:
                files = [replace(file, examples=[]) for file in latest.files]
                _write(self.path("result"), replace(latest, files=files))
            for path in self._folder.glob(f"{self._stem}.*.keys"):
                shared_files.remove(path)

    def _with_other_files(self, result: Verification) -> Verification:
        earlier = self.latest()
        if result.is_of_all_files or earlier is None:
            return result
        files = {file.file: file for file in [*earlier.files, *result.files]}
        return replace(
            result,
            files=list(files.values()),
            is_of_all_files=earlier.is_of_all_files,
            gap=earlier.gap,
        )

    def _keep(self, latest: Verification, stored: StoredStatus) -> None:
        if latest.files or latest.is_of_all_files:
            _write(self.path("result"), latest)
        else:
            shared_files.remove(self.path("result"))
        damaged = {file.file for file in latest.files if file.damaged}
        stored.resent_files &= damaged
        needed = {self.keys_path(file) for file in damaged}
        for path in self._folder.glob(f"{self._stem}.*.keys"):
            if path not in needed:
                shared_files.remove(path)
        doubt = ""
        if latest.outcome == VerifyOutcome.UNPROVED and (latest.files or latest.is_of_all_files):
            doubt = f"It could not be proved equal. {latest.summary}"
        stored.status = replace(
            stored.status,
            damage=damage_text(latest.files),
            is_damage_outdated=bool(stored.resent_files),
            doubt=doubt,
            is_doubt_by_choice=latest.lacks_only_files_not_kept,
            is_lost=False,
        )


def note_reloaded(
    journal: Journal, target: Member, files: Collection[str] | None, has_left_overs: bool
) -> None:
    """Ends the differences of files that were reloaded, or of all. Left-over rows stay extra."""
    TargetResults(journal, target).forget_differences(files, but_extras=has_left_overs)


def forget_proof(journal: Journal, target: Member) -> None:
    """Ends a target's proof for good, since it has started with another destination."""
    results = TargetResults(journal, target)
    if results.stored().status.proved_time:
        with results.changing() as stored:
            stored.status = replace(stored.status, proved_time=0, proof_limit="")


def erase_values_of_removed(folder: Path) -> None:
    """Erases the records' values from the results of each target that the settings now lack."""
    if not verification_folder(folder).exists():
        return
    environment = Environment.load(folder)
    with membership.existing(folder) as journal:
        if journal is None:
            return
        for target in journal.members(Kind.TARGET):
            if not target.name or environment.find(target.name) is None:
                TargetResults(journal, target).erase_values()


def _extras_of(file: FileComparison) -> FileComparison:
    extras = [record for record in file.examples if record.kind == Damage.EXTRA]
    return replace(file, missing=0, different=0, examples=extras)


def _read(path: Path, stored_type: type[_StoredT]) -> _StoredT | None:
    try:
        return msgspec.convert(json.loads(shared_files.read_bytes(path)), stored_type)
    except FileNotFoundError:
        return None
    except (OSError, msgspec.ValidationError) as error:
        raise ValueError(str(error)) from None


def _write(path: Path, content: object) -> None:
    # Unlike msgspec, json can store the half characters that a package's texts may have.
    write_file(path, json.dumps(msgspec.to_builtins(content)).encode(), private=True)
