"""The files that a target could be given, and what it would get of one, as the Data tab shows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import msgspec

from admin_gui.model.known_names import KnownNames


class SourceField(msgspec.Struct):
    """Describes a field or a group, under the source's names."""

    name: str
    #: From the top of the record, such as `INCOME.SALARY`.
    path: str
    #: Empty for a group, and where the source does not say.
    type: str = ""
    is_multiple: bool = False
    is_key: bool = False
    #: One of its values, as text.
    sample: str = ""
    members: list[SourceField] = []


class SampleLine(msgspec.Struct, frozen=True):
    """Holds a `create` or a record in our format, with its source's name and `key` parameter."""

    source: str
    key: str
    text: str


class SourceFile(msgspec.Struct):
    """Describes all that is known under one file name."""

    name: str
    origins: list[str] = []
    fields: list[SourceField] = []
    #: None if its records are not kept.
    kept_records: int | None = None
    #: Its `create` and first records, where they are not kept.
    lines: list[SampleLine] = []
    #: False for a name that only the target's settings have.
    is_known: bool = True

    @property
    def origins_or_none(self) -> Sequence[str | None]:
        """The origins, or just None for a file whose events name none."""
        return self.origins or (None,)

    def all_fields(self) -> Iterator[SourceField]:
        """Yields each field and group, a group before its members."""
        return with_members(self.fields)


def with_members(fields: Sequence[SourceField]) -> Iterator[SourceField]:
    """Yields some fields, and after each group all that lies in it."""
    for field in fields:
        yield field
        if field.members:
            yield from with_members(field.members)


class SourceFiles(msgspec.Struct):
    """Lists the files of a target's sources."""

    files: list[SourceFile]
    #: For each source that could not be looked into: its name and why.
    gaps: list[str]
    #: By a source's name, the names in its first lines, where those were read.
    sampled_names: dict[str, KnownNames] = {}


class GivenRecords(msgspec.Struct):
    """Shows the first records of one file as a target would get them."""

    #: The file's name, as it is given.
    name: str
    #: The place of each value that any of the records has, such as `INCOME[1].SALARY`.
    places: list[str] = []
    #: Each record's values as text, by place.
    records: list[dict[str, str]] = []
    #: Why the target would stop at these records, if it would.
    error: str = ""


class Matches(msgspec.Struct):
    """Tells how many of a file's records meet its condition."""

    given: GivenRecords
    matching: int
    #: Less than `total` while the count goes on.
    judged: int
    total: int
    #: Otherwise they are the first records of a source.
    are_kept: bool
