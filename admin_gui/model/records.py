"""The kept records, as the front ends see them: the latest record for each key of each file."""

from __future__ import annotations

from enum import StrEnum

import msgspec

#: The share of their room from which the kept records are warned of.
WARNING_SHARE = 0.8


class Completeness(StrEnum):
    """How far the kept records of a file can be relied on."""

    #: Unbroken, and it has had an initial state or a `refresh`: no other record exists.
    WHOLE = "whole"
    #: They have the effect of every event that the source has sent.
    UNBROKEN = "unbroken"
    #: They lack the effect of some events.
    BROKEN = "broken"


class BreakReason(StrEnum):
    """Why a file is broken. Each value is a clause that can follow "because"."""

    TRIMMED_BY_VERSION_1 = "its earlier events were trimmed before records were kept"
    RECORDS_LOST = "its kept records were lost or damaged, or did not fit the journal"
    NO_KEY = "a record had no value for its key"
    KEY_CHANGED = "the fields of its key have changed"
    GIVEN_UP = "it was given up for lack of room"
    NOT_KEPT = "the settings say not to keep it"
    WAS_NOT_KEPT = "it was not kept for a while"
    SOURCE_REMOVED = "its records went when its source was removed"
    UNCLEAR_DELETE = "a delete did not show which of two records it meant"
    VAGUE_CLEARING = "a refresh or a drop named no file"
    SKIPPED = "its source skipped events"
    DISCARDED = "events of its source were discarded"
    LOST = "its source reported a loss"
    RESTORED = "it was restored from a backup, and its source cannot read again what came since"


class KeptFileSummary(msgspec.Struct, frozen=True):
    """What is kept of one file of one source, subscription and origin."""

    source: str
    name: str
    subscription: str | None
    origin: str | None
    records: int
    bytes: int
    completeness: Completeness
    reason: BreakReason | None
    #: Whether an initial state has come since it broke, which the operator may call complete.
    can_confirm: bool


class KeptRecordsSummary(msgspec.Struct, frozen=True):
    """All that is kept in an environment."""

    files: list[KeptFileSummary] = []
    #: What it takes on disk.
    bytes: int = 0
    #: The bytes that it may take: `recordsLimit`, or less on a small disk. 0: none are kept.
    limit: int = 0


class RecordsHealth(msgspec.Struct, frozen=True):
    """What the operator must know about the room of the kept records."""

    #: The percentage of their room that they take, once that is worth a warning.
    percent: int | None = None
    #: Whether the free disk sets that room, and not `recordsLimit`.
    is_disk_short: bool = False
    #: The names of the files that were given up for room.
    given_up: tuple[str, ...] = ()

    @property
    def warnings(self) -> list[str]:
        """What is wrong and what to do, in a sentence or two for each thing."""
        remedy = 'Raise "Kept records (MB)" (recordsLimit)'
        if self.is_disk_short:
            remedy = "Make room on the disk"
        warnings = []
        if self.percent is not None:
            warnings.append(
                f"The kept records take {self.percent}% of their room. "
                f"At 100% the largest file is given up. {remedy}, or name files not to keep."
            )
        if self.given_up:
            warnings.append(
                f"The kept records of {', '.join(self.given_up)} were given up for lack of room, "
                f"so no target can be loaded or verified from them. {remedy} and have the source "
                "send them again, or name them as files not to keep."
            )
        return warnings


class Backup(msgspec.Struct, frozen=True):
    """A backup that has been written."""

    environment_name: str
    bytes: int
    #: The key that its secrets need, which is never in it. Empty if it has no secrets.
    key_file: str
    #: The packages and property tables outside the environment's folder, and private keys.
    left_out: list[str]
    #: Whether the environment has secrets, which have stayed on its server.
    lacks_secrets: bool = False

    @property
    def advice(self) -> list[str]:
        """What else a restore needs, in a sentence for each thing."""
        advice = []
        if self.key_file:
            advice.append(f"Its secrets need the key {self.key_file}. Keep a copy of that apart.")
        if self.lacks_secrets:
            advice.append(
                "Its secrets stay on the server. After a restore they must be entered again, "
                "which is not possible for a mask key that was made there. For a backup that has "
                "them, write it to the server: target-admin backup DIR ssh://HOST/FOLDER/NAME.zip"
            )
        if self.left_out:
            advice.append(f"These are not in it: {', '.join(self.left_out)}.")
        return advice
