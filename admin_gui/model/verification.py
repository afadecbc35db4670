"""What Verify Data has found in a target, and what lasts of that."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum

import msgspec

from admin_gui.model.loads import file_list
from admin_gui.model.moments import moment_text
from admin_gui.sdk.plurals import counted

#: So many records of a file are shown for each kind of damage. All are counted, and repaired.
MAX_EXAMPLES = 500
KEYLESS_ADVICE = (
    "Repair cannot delete an extra record whose key is null, or of another type than the "
    "source's. Delete it by hand, and verify again."
)


class Damage(StrEnum):
    """How a record in a target differs from the kept one."""

    MISSING = "missing"
    EXTRA = "extra"
    DIFFERENT = "different"


class VerifyOutcome(StrEnum):
    """What a Verify comes to, for one file or for all."""

    EQUAL = "equal"
    DIFFERENT = "different"
    #: Nothing differs, but the kept records are only a part of what the target should hold.
    UNPROVED = "not proved"


class FieldDifference(msgspec.Struct, frozen=True):
    """One field that differs. The values are text for showing, and None where there is none."""

    #: Such as NAME, or INCOME[2].SALARY. Occurrences count from 1.
    field: str
    expected: str | None
    found: str | None


class DamagedRecord(msgspec.Struct, frozen=True):
    """One record that is missing, extra or different."""

    kind: Damage
    #: The key's values, by the names of its fields.
    key: dict[str, int | str | None]
    #: Of a record that is different.
    fields: list[FieldDifference] = []

    @property
    def key_text(self) -> str:
        """The key as an operator would write it, such as `ISN=4711`."""
        return ", ".join(f"{name}={value}" for name, value in self.key.items())


class FileComparison(msgspec.Struct):
    """How one file in a target compares with its kept records. The numbers count records."""

    file: str
    expected: int = 0
    missing: int = 0
    extra: int = 0
    different: int = 0
    examples: list[DamagedRecord] = []
    #: Records that the target holds besides, which cannot be called extra. `note` says why.
    unknown: int = 0
    #: Whether the kept records are only a part of the file.
    is_broken: bool = False
    #: Whether that is because the settings say not to keep it.
    is_not_kept: bool = False
    #: False if the file has had no initial state, so that it may have records that were never sent.
    is_whole: bool = True
    #: What limits this comparison. Empty if nothing does.
    note: str = ""
    #: When it ended, in seconds since 1970.
    time: float = 0
    #: Those of the extra records that no event could name, so that Repair cannot delete them.
    keyless: int = 0

    @property
    def damaged(self) -> int:
        """How many records are missing, extra or different."""
        return self.missing + self.extra + self.different

    @property
    def outcome(self) -> VerifyOutcome:
        """What it comes to."""
        if self.damaged:
            return VerifyOutcome.DIFFERENT
        if self.is_broken:
            return VerifyOutcome.UNPROVED
        return VerifyOutcome.EQUAL


class Verification(msgspec.Struct):
    """The result of Verify Data for one target."""

    target: str
    environment_name: str = ""
    #: When it ended, in seconds since 1970.
    time: float = 0
    files: list[FileComparison] = []
    #: False if only some files were asked for.
    is_of_all_files: bool = True
    #: Why whole files may be lacking among the kept records. Empty if none can be.
    gap: str = ""

    @property
    def outcome(self) -> VerifyOutcome:
        """What it comes to. With no file to compare, nothing is proved."""
        outcomes = {file.outcome for file in self.files}
        if VerifyOutcome.DIFFERENT in outcomes:
            return VerifyOutcome.DIFFERENT
        if outcomes == {VerifyOutcome.EQUAL} and not self.gap:
            return VerifyOutcome.EQUAL
        return VerifyOutcome.UNPROVED

    @property
    def summary(self) -> str:
        """The outcome in one sentence, with its numbers."""
        if self.outcome == VerifyOutcome.DIFFERENT:
            return f"It differs from the kept records: {damage_text(self.files)}."
        if not self.files:
            return "Nothing is proved, since no records are kept of any file that it is given."
        broken = [file.file for file in self.files if file.is_broken]
        if broken:
            return f"No difference was found, but not all records are kept of {file_list(broken)}."
        if self.gap:
            return f"No difference was found, but {self.gap}."
        records = counted(sum(file.expected for file in self.files), "record")
        files = counted(len(self.files), "file")
        return f"It equals the kept records: {records} in {files}. {self.limit}".rstrip()

    @property
    def lacks_only_files_not_kept(self) -> bool:
        """Whether it has compared all that the operator has chosen to keep, and that is some."""
        kept = [file for file in self.files if not file.is_not_kept]
        return bool(kept) and not self.gap and not any(file.is_broken for file in kept)

    @property
    def limit(self) -> str:
        """What a proof does not cover, as a sentence. Empty if it covers all."""
        names = [file.file for file in self.files if not file.is_whole]
        if not names:
            return ""
        return f"With no initial state of {file_list(names)}, that covers only what was sent."


class VerifyProgress(msgspec.Struct, frozen=True):
    """How far a Verify or a Repair has come."""

    #: Empty while it starts.
    file: str = ""
    files_done: int = 0
    file_count: int = 0
    #: The records of this file that have been read back, and how many are expected.
    records_done: int = 0
    record_count: int = 0
    #: True while Repair writes, before it verifies again.
    is_repairing: bool = False

    @property
    def text(self) -> str:
        """The same in words."""
        if self.is_repairing:
            return "Repairing"
        if not self.file:
            return "Verifying"
        place = f"file {self.files_done + 1} of {self.file_count}"
        records = f"{self.records_done:,} of {counted(self.record_count, 'record')}"
        return f"Verifying {self.file} ({place}): {records}"


class VerifyStatus(msgspec.Struct, frozen=True):
    """What lasts of a target's Verifies. It is small, since it comes with every reading."""

    #: When all its files were last proved equal, at its present destination. 0 if never.
    proved_time: float = 0
    #: What that proof does not cover.
    proof_limit: str = ""
    #: What differs and has not been mended, such as "3 missing in EMPLOYEES". Empty if nothing.
    damage: str = ""
    #: Whether events of a file that differs have been resent since, which may have mended it.
    is_damage_outdated: bool = False
    #: When the last Verify came to a result. 0 if none has.
    verified_time: float = 0
    #: Why the last Verify proved nothing, although it found no difference.
    doubt: str = ""
    #: Whether that is only for files that the settings say not to keep.
    is_doubt_by_choice: bool = False
    #: Whether the target is set to be verified every day.
    is_daily: bool = False
    #: Whether what was stored cannot be read, so that a difference may have been forgotten.
    is_lost: bool = False
    #: Why the last Verify could not run, and when. Empty if it could.
    error: str = ""
    error_time: float = 0
    #: Whether that was the daily one, on which the operator relies.
    is_error_of_daily: bool = False
    #: Of the Verify that is under way.
    progress: VerifyProgress | None = None

    @property
    def failure(self) -> str:
        """Why the target counts as failing. Empty if it does not."""
        if not self.damage:
            return ""
        if self.is_damage_outdated:
            return (
                f"Verify Data found {self.damage}, but events have been resent since. "
                "Verify it again."
            )
        return f"It differs from the kept records: {self.damage}. Repair it, or reload it."

    @property
    def warning(self) -> str:
        """Why a result on which the operator relies is lacking. Empty if none is."""
        if self.error and self.is_error_of_daily:
            return f"The daily Verify of {moment_text(self.error_time)} could not run: {self.error}"
        if self.is_lost or (self.is_daily and not self.is_doubt_by_choice):
            return self.doubt
        return ""

    @property
    def remarks(self) -> list[str]:
        """What an operator should know, the most pressing first."""
        remarks = [self.failure, self.warning or self.doubt]
        if self.progress:
            remarks.append(f"{self.progress.text}.")
        return [remark for remark in remarks if remark]

    @property
    def proof(self) -> str:
        """When it was last proved equal, as a sentence."""
        if not self.proved_time:
            return "It has not been proved equal."
        return f"Last proved equal on {moment_text(self.proved_time)}. {self.proof_limit}".rstrip()


class ReportFormat(StrEnum):
    """The forms in which a result can be saved. Each is also the ending of the file's name."""

    HTML = "html"
    CSV = "csv"
    JSON = "json"


def damage_text(files: Iterable[FileComparison]) -> str:
    """Returns what differs in words, such as "100 missing and 1 different in EMPLOYEES"."""
    damaged = [file for file in files if file.damaged]
    totals = {
        Damage.MISSING: sum(file.missing for file in damaged),
        Damage.EXTRA: sum(file.extra for file in damaged),
        Damage.DIFFERENT: sum(file.different for file in damaged),
    }
    parts = [f"{count:,} {kind}" for kind, count in totals.items() if count]
    if not parts:
        return ""
    counts = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    if len(damaged) == 1:
        return f"{counts} in {damaged[0].file}"
    return f"{counts} in {len(damaged)} files"
