"""Works out which files a change of a target's settings leaves wrong in what it holds."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import product
from typing import NamedTuple

from admin_gui.adapter.journal import known_names
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads.load_state import Given
from admin_gui.adapter.workers.selection import Selection
from admin_gui.model.entries import Kind
from admin_gui.model.known_names import KnownNames
from admin_gui.model.loads import LoadNeed, NeedCause
from admin_gui.model.standard_settings import OMIT, OPERATIONS
from admin_gui.sdk.event_format import Line

_OPERATION_LABELS = {each.key.removeprefix("@"): each.label for each in OPERATIONS}
#: An update does so when it changes a key.
_REMOVING_OPERATIONS = ("update", "delete", "command")


class FilePart(NamedTuple):
    """The records of a file that one source has from one origin, by one subscription."""

    source: int
    origin: str | None
    subscription: str | None


class SelectedFiles:
    """The known files that some settings give a target."""

    def __init__(self, journal: Journal, given: Given) -> None:
        all_sources = journal.members(Kind.SOURCE)
        sources = [source for source in all_sources if given.source in (None, source.id)]
        known_by_source = {
            source.id: known_names.of_one(journal.folder, known_names.owner_name(source))
            for source in sources
        }
        self.known = KnownNames()
        for known in known_by_source.values():
            self.known.merge(known)
        names = [source.name for source in sources if source.name]
        self.selection = Selection(given.choices, self.known, names)
        #: By the name of each file.
        self.parts: dict[str, set[FilePart]] = {}
        for source in sources:
            stand_in = source.name if len(names) > 1 else None
            for name, file in known_by_source[source.id].files.items():
                for origin, subscription in product(
                    file.origins_or_none, file.subscriptions or [None]
                ):
                    line = Line("create", file=name, subscription=subscription)
                    if self.selection.wants(line, origin or stand_in):
                        part = FilePart(source.id, origin, subscription)
                        self.parts.setdefault(name, set()).add(part)

    def left_out(self, file: str) -> set[str]:
        """Returns the names under "Fields to leave out" that concern a file."""
        return self.selection.omitted_names(file)


class _Reason(NamedTuple):
    text: str
    may_lack_deletes: bool = False


class Consequences(NamedTuple):
    """What follows from a change of settings."""

    needs: list[LoadNeed]
    #: The files that it is no longer given, and those that it is given now.
    dropped_files: set[str]
    given_files: set[str]


def consequences(
    journal: Journal, old: Given, new: Given, once_given: Collection[str]
) -> Consequences:
    """Compares what a target has had with what it is to have.

    `once_given` are the files that it had been given before `old`, and then no longer.
    """
    before = SelectedFiles(journal, old)
    after = SelectedFiles(journal, new)
    needs = []
    moved = new.moved_since(old)
    if moved:
        needs.append(
            LoadNeed(NeedCause.DESTINATION, f"{', '.join(moved)} changed.", tuple(after.parts))
        )
    is_selection_changed = (old.choices, old.source) != (new.choices, new.source)
    if is_selection_changed and not (before.known.files or after.known.files):
        # No source has told its files yet, as just after an upgrade.
        needs.append(LoadNeed(NeedCause.SELECTION, "What it is given has changed.", ()))
    by_reason: dict[_Reason, list[str]] = {}
    for file in after.parts:
        for reason in _reasons(file, before, after, once_given):
            by_reason.setdefault(reason, []).append(file)
    for operation in old.choices.refused:
        if operation not in new.choices.refused and after.parts:
            text = f'"{_OPERATION_LABELS[operation]}" was off.'
            by_reason[_Reason(text, operation in _REMOVING_OPERATIONS)] = list(after.parts)
    for reason, files in by_reason.items():
        needs.append(
            LoadNeed(NeedCause.SELECTION, reason.text, tuple(files), reason.may_lack_deletes)
        )
    return Consequences(needs, before.parts.keys() - after.parts.keys(), set(after.parts))


def _reasons(
    file: str, before: SelectedFiles, after: SelectedFiles, once_given: Collection[str]
) -> Iterator[_Reason]:
    if file not in before.parts and file in once_given:
        yield _Reason("It was not given these files for a while.", may_lack_deletes=True)
    elif file not in before.parts:
        yield _Reason("It has not been given these files all along.")
    elif before.parts[file] != after.parts[file]:
        text = "It gets records from other sources, origins or subscriptions than before."
        yield _Reason(text, may_lack_deletes=bool(before.parts[file] - after.parts[file]))
    elif before.left_out(file) != after.left_out(file):
        yield _Reason(f'"{OMIT.label}" changed.')
