"""The kept files that a target is given, as it sees them: one for each name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from admin_gui.adapter.records.snapshot import KeptFile, KeptRecord, Snapshot, completeness_of
from admin_gui.adapter.workers.admission import Admission
from admin_gui.model.loads import file_list
from admin_gui.model.records import Completeness
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.origins import may_be_same, names_file


class GivenFile(NamedTuple):
    """All that comes to a target under one file name."""

    #: The source's, but for an origin that the mapping has given a name of its own.
    name: str
    #: For each origin, the kept files that feed it. Among those the latest change wins.
    origins: list[list[KeptFile]]
    #: The name under which the target gets it.
    given_name: str

    @property
    def kept_files(self) -> list[KeptFile]:
        """Those of all its origins."""
        return list(chain.from_iterable(self.origins))

    @property
    def completeness(self) -> Completeness:
        """That of the least complete of its kept files."""
        return completeness_of(self.kept_files)

    @property
    def break_reason(self) -> str:
        """A clause on why it is broken. Empty if it is not."""
        return next((file.reason.value for file in self.kept_files if file.reason), "")

    @property
    def names_with_origins(self) -> list[str]:
        """The source's names for it, as `ORIGIN:FILE` where the origin is known."""
        names = {":".join(filter(None, (kept.origin, kept.name))) for kept in self.kept_files}
        return sorted(names)

    def count(self, snapshot: Snapshot) -> int:
        """Counts its records."""
        return sum(map(snapshot.count, self.origins))

    def records(self, snapshot: Snapshot) -> Iterator[KeptRecord]:
        """Yields its records, always in the same order."""
        return chain.from_iterable(map(snapshot.records, self.origins))


def given_files(snapshot: Snapshot, admission: Admission) -> dict[str, GivenFile]:
    """Returns the files of a snapshot that a target's selection wants, by name."""
    by_name: dict[str, dict[str | None, list[KeptFile]]] = {}
    given_names = {}
    for file in snapshot.files:
        source = admission.state_of(file.source, snapshot.position)
        # As a `create`, it is judged by its names, whichever operations are off.
        verdict = admission.judge(replace(file.sample_line, op="create"), source)
        if not verdict.is_wanted:
            continue
        given_names[verdict.listed_name] = verdict.shape.name if verdict.shape else file.name
        origin = admission.selection.same_origins.representative(file.origin)
        by_origin = by_name.setdefault(verdict.listed_name, {})
        same = next((each for each in by_origin if may_be_same(each, origin)), origin)
        by_origin.setdefault(same, []).append(file)
    return {
        name: GivenFile(name, list(by_origin.values()), given_names[name])
        for name, by_origin in sorted(by_name.items())
    }


def files_named(
    written_names: Sequence[str], origins_by_file: Mapping[str, Iterable[str | None]]
) -> list[str]:
    """Returns those of a target's files that the operator has named as `FILE` or `ORIGIN:FILE`."""
    found = set()
    for written in written_names:
        matches = [
            name
            for name, origins in origins_by_file.items()
            if any(names_file(written, name, origin) for origin in origins)
        ]
        if not matches:
            raise AdminError(
                f'It is given no file "{written}". '
                f"Its files are: {file_list(origins_by_file) or 'none yet'}."
            )
        found.update(matches)
    return [name for name in origins_by_file if name in found]
