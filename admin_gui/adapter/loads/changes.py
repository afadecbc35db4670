"""Works out which files a change of a target's settings leaves wrong in what it holds."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import product
from typing import NamedTuple

from msgspec.structs import replace

from admin_gui.adapter.journal import known_names
from admin_gui.adapter.journal.members import includes_source
from admin_gui.adapter.journal.schemas import schemas_at
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads.load_state import Given
from admin_gui.adapter.workers.selection import Selection
from admin_gui.model.entries import Kind
from admin_gui.model.known_names import KnownNames
from admin_gui.model.loads import LoadNeed, NeedCause
from admin_gui.model.naming import written_key
from admin_gui.model.shaping.rules import FilterRow, MappingRow
from admin_gui.model.standard_settings import FILTER, MAPPING, MASK_KEY, OMIT, OPERATIONS
from admin_gui.sdk.event_format import Line

_OPERATION_LABELS = {written_key(each.key): each.label for each in OPERATIONS}
#: The operations that can remove a record. An update does when it changes the key.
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
        sources = [source for source in all_sources if includes_source(given.source, source.id)]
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
        #: By the same names, what the source calls each file, and one of its origins.
        self._files: dict[str, tuple[str, str | None]] = {}
        self._journal = journal
        for source in sources:
            stand_in = source.name if len(names) > 1 else None
            for name, file in known_by_source[source.id].files.items():
                for origin, subscription in product(
                    file.origins_or_none, file.subscriptions or [None]
                ):
                    line = Line("create", file=name, subscription=subscription)
                    if self.selection.wants(line, origin or stand_in):
                        part = FilePart(source.id, origin, subscription)
                        listed_name = self.selection.listed_name(name, origin or stand_in)
                        self.parts.setdefault(listed_name, set()).add(part)
                        self._files[listed_name] = (name, origin or stand_in)

    def given_name(self, file: str) -> str:
        """Returns the name under which the target gets a file."""
        return self.selection.given_name(*self._files[file])

    def gives_as(self, given_name: str) -> bool:
        """Tells whether the target gets any file under a name."""
        return given_name.casefold() in self._given_names

    @cached_property
    def _given_names(self) -> set[str]:
        return {self.given_name(file).casefold() for file in self.parts}

    def source_name(self, file: str) -> str:
        """Returns what the source calls a file."""
        return self._files[file][0]

    def listed_names(self, source_name: str) -> list[str]:
        """Returns the files that the source has under one name: at most one for each origin."""
        return [file for file in self.parts if self.source_name(file) == source_name]

    def left_out(self, file: str) -> set[str]:
        """Returns the names under "Fields to leave out" that concern a file."""
        return self.selection.omitted_names(self._files[file][0])

    def filters(self, file: str) -> set[FilterRow]:
        """Returns the filter's rows about a file, from any of its origins."""
        name, _ = self._files[file]
        return {
            row for each in self._origins(file) for row in self.selection.filters_of(name, each)
        }

    def mappings(self, file: str) -> set[MappingRow]:
        """Returns the mapping's rows about a file, from any of its origins."""
        name, _ = self._files[file]
        return {
            row for each in self._origins(file) for row in self.selection.mappings_of(name, each)
        }

    def key_conversions(self, file: str) -> set[MappingRow]:
        """Returns those rows of the mapping that convert a field of a file's key."""
        name, origin = self._files[file]
        key: set[str] = set()
        for source_id in {part.source for part in self.parts[file]}:
            source = self._journal.source_with_id(source_id)
            schemas = schemas_at(self._journal, source, self._journal.head)
            key.update(schemas.schema_of(Line("insert", file=name, origin=origin)).key)
        folded = {each.casefold() for each in key}
        converting = [row for row in self.mappings(file) if row.conversion]
        return {replace(row, name="") for row in converting if row.field.casefold() in folded}

    def _origins(self, file: str) -> set[str | None]:
        _, stand_in = self._files[file]
        return {part.origin or stand_in for part in self.parts[file]}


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
    if new.masks_otherwise_than(old):
        needs += _needs_after_new_mask_key(after)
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
    # Also if it has moved: another `column` or `url` may leave the data where it was.
    if new.mirrors:
        needs += _needs_after_renaming(before, after)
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
    if file not in before.parts:
        return
    if before.filters(file) != after.filters(file):
        yield _Reason(f'"{FILTER.label}" changed.')
    if before.mappings(file) != after.mappings(file):
        # Writing under the new keys leaves each record under its old one too.
        has_other_keys = before.key_conversions(file) != after.key_conversions(file)
        yield _Reason(f'"{MAPPING.label}" changed.', may_lack_deletes=has_other_keys)


def _needs_after_renaming(before: SelectedFiles, after: SelectedFiles) -> Iterator[LoadNeed]:
    for old_file, old_parts in before.parts.items():
        name = before.given_name(old_file)
        if after.gives_as(name):
            continue
        reason = (
            f"It still holds records under the former name {name}, perhaps with values that are "
            "now hidden. If a reload leaves them, delete them yourself and choose Changes Only."
        )
        for file in after.listed_names(before.source_name(old_file)):
            if after.parts[file] & old_parts:
                yield LoadNeed(NeedCause.FORMER_NAME, reason, (file,), former_name=name)


def _needs_after_new_mask_key(selected: SelectedFiles) -> Iterator[LoadNeed]:
    reason = f'The environment\'s "{MASK_KEY.label}" ({MASK_KEY.key}) has changed.'
    for file in selected.parts:
        if any(row.is_mask for row in selected.mappings(file)):
            has_other_keys = any(row.is_mask for row in selected.key_conversions(file))
            yield LoadNeed(NeedCause.MASK_KEY, reason, (file,), has_other_keys)
