"""Which events, and which of their fields, a target is given."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from admin_gui.adapter.shaping.errors import setting_needed
from admin_gui.adapter.workers.choices import Choices
from admin_gui.adapter.workers.same_origins import SameOrigins
from admin_gui.model.known_names import FieldArrival, KnownNames, names_field
from admin_gui.model.name_lists import (
    NameKind,
    confirmed_names,
    explain,
    recogniser,
    unknown_names,
)
from admin_gui.model.shaping.rules import FilterRow, MappingRow, renaming_row
from admin_gui.model.standard_settings import (
    CONFIRMED_NAMES,
    FILES,
    FILTER,
    MAPPING,
    OMIT,
    SUBSCRIPTIONS,
)
from admin_gui.sdk.errors import SettingNeeded
from admin_gui.sdk.event_format import Line
from admin_gui.sdk.events import Command, Event
from admin_gui.sdk.name_lists import split_names
from admin_gui.sdk.origins import names_file

if TYPE_CHECKING:
    from admin_gui.adapter.shaping.file_shape import FileShape
    from admin_gui.model.shaping.checks import ShapingFault
    from admin_gui.packages.launch import Launch

_ALL = "*"


class Recipient(NamedTuple):
    """What the shaping of records needs to know beyond a target's choices."""

    mirrors: bool = False
    #: Without it, a record with a field to mask raises `SettingNeeded`.
    mask_key: str = ""

    @classmethod
    def of(cls, launch: Launch) -> Recipient:
        """Returns the target that is started with a launch."""
        return cls(launch.mirrors, launch.mask_key)


#: Serves callers that ask only about files and names, and shape no record.
ANY_RECIPIENT = Recipient()


class Selection:
    """Applies a target's choices.

    Names count in any letter case, and a list of files or subscriptions that is empty or has `*`
    means all. `source_names` are those that may stand in for an event's missing origin.
    """

    def __init__(
        self,
        choices: Choices,
        known: KnownNames,
        source_names: Collection[str] = (),
        recipient: Recipient = ANY_RECIPIENT,
    ) -> None:
        self._recipient = recipient
        self._choices = choices
        self._known = known
        self._source_names = {name.casefold() for name in source_names}
        self.same_origins = SameOrigins(choices.same_origins)
        self.confirmed = confirmed_names(choices.confirmed)
        self._files = self._names(choices.files, NameKind.FILES) or [_ALL]
        self._subscriptions = self._names(choices.subscriptions, NameKind.SUBSCRIPTIONS) or [_ALL]
        self._shared = self._names(choices.share, NameKind.FILES)
        self._omit = self._fields_to_omit()
        self._shapes: dict[tuple[str, str | None], FileShape | None] = {}

    def _names(self, text: str, kind: NameKind) -> list[str]:
        is_known = recogniser(self._known, kind, self.confirmed)
        return [name.casefold() for name in split_names(text, is_known)]

    def _fields_to_omit(self) -> list[str]:
        """Returns the names to leave out. An unknown one with spaces also counts word by word."""
        names = []
        for name in split_names(self._choices.omit.casefold()):
            names.append(name)
            if " " in name and not self._known.has_field(name):
                names += name.split()
        return names

    def _unknown(self, text: str, kind: NameKind) -> list[str]:
        return unknown_names(text, self._known, kind, self.confirmed)

    def unknown_fields(self) -> list[str]:
        """Returns the names that are to hold data back, and match nothing known."""
        in_rows = [fault.unknown_name for fault in self._unknown_in_rows()]
        return self._unknown(self._choices.omit, NameKind.FIELDS) + in_rows

    def _unknown_in_rows(self) -> list[ShapingFault]:
        """Returns a fault for each unknown name in the filter, or in a row that hides."""
        filters = self._choices.filters
        mappings = self._choices.mappings
        if not filters and not mappings:
            return []
        from admin_gui.model.shaping.checks import unknown_name_faults  # few targets need it

        return [
            fault
            for fault in unknown_name_faults(filters, mappings, self._known, self.confirmed)
            if fault.key == FILTER.key or (fault.cell and mappings[fault.cell[0]].hides)
        ]

    def refuse_unknown_fields(self) -> None:
        """Raises `SettingNeeded` for a misspelt name, which would let its field out."""
        if _ALL in self._omit:
            raise setting_needed(OMIT, '"*" is no field. Name each one to leave out.')
        self.refuse_unknown_in_rows()
        names = self.unknown_fields()
        if names:
            raise setting_needed(OMIT, explain(names, self._known, NameKind.FIELDS))

    def refuse_unknown_in_rows(self) -> None:
        """Raises `SettingNeeded` for an unknown name in the filter, or in a row that hides."""
        for fault in self._unknown_in_rows():
            table = FILTER if fault.key == FILTER.key else MAPPING
            raise setting_needed(table, fault.message)

    def refuse_dropped_fields(self, file: str, origin: str | None, paths: Collection[str]) -> None:
        """Raises `SettingNeeded` if a field to leave out is gone, since it may have a new name."""
        for path in paths:
            for written in self._omit_names_of(file, origin, path):
                if self.confirmed.isdisjoint([written, path, f"{file}.{path}".casefold()]):
                    raise setting_needed(
                        OMIT,
                        f"The source now describes {file} without the field "
                        f'"{written}". If it has a new name, leave that out too. Then add the old '
                        f'name to "{CONFIRMED_NAMES.label}" (confirmedNames).',
                    )

    @property
    def shapes_records(self) -> bool:
        """Whether it has a filter, a mapping or a field to leave out."""
        return bool(self._omit or self._choices.filters or self._choices.mappings)

    @property
    def hides_fields(self) -> bool:
        """Whether any field is left out or masked by its name."""
        return bool(self._omit) or any(row.is_mask for row in self._choices.mappings)

    def refuse_renamed_fields(
        self, file: str, origin: str | None, arrivals: Sequence[FieldArrival]
    ) -> None:
        """Raises `SettingNeeded` if a field has first come in a record that lacked a hidden one."""
        from admin_gui.adapter.shaping.renamed_fields import possible_renaming
        from admin_gui.model.shaping.checks import is_confirmed  # few targets need these
        from admin_gui.model.shaping.field_rules import unlisted_test

        rows = self.mappings_of(file, origin)
        masked = {row.field.casefold() for row in rows if row.is_mask}
        is_unlisted = unlisted_test(row.field for row in rows)
        leaves_others_out = any(row.leaves_others_out for row in rows)

        def is_hidden(path: str) -> bool:
            steps = accumulate(path.split("."), "{}.{}".format)
            return any(
                each.casefold() in masked or self._is_named_in_omit(file, origin, each)
                for each in steps
            )

        def is_settled(path: str) -> bool:
            if is_confirmed(file, path, self.confirmed):
                return True
            if not self.confirmed.isdisjoint(self._omit_names_of(file, origin, path)):
                return True
            return leaves_others_out and is_unlisted(path)

        found = possible_renaming(arrivals, is_hidden, is_settled)
        if found is None:
            return
        setting = MAPPING if found.hidden_path.casefold() in masked else OMIT
        text = (
            f'The field "{found.new_path}" of {file} first came in a record without '
            f'"{found.hidden_path}". If that is its new name, hide it too. If not, add it to '
            f'"{CONFIRMED_NAMES.label}" (confirmedNames), or add "{found.hidden_path}" to be '
            "asked about no later field."
        )
        raise setting_needed(setting, text)

    def doubt_about(self, line: Line) -> SettingNeeded | None:
        """Returns the error to raise if it cannot be told whether a line is wanted.

        That is so where its name is one word of a name that is not known.
        """
        lists = (
            (FILES, self._choices.files, NameKind.FILES, line.file),
            (SUBSCRIPTIONS, self._choices.subscriptions, NameKind.SUBSCRIPTIONS, line.subscription),
        )
        for parameter, text, kind, own_name in lists:
            if not own_name or " " not in text:
                continue
            for name in self._unknown(text, kind):
                words = [word.rpartition(":")[2] for word in name.casefold().split()]
                if len(words) > 1 and own_name.casefold() in words:
                    return setting_needed(parameter, explain([name], self._known, kind))
        return None

    def wants_file(self, file: str, origin: str | None) -> bool:
        """Tells whether a file is selected, by this origin or one that is declared the same."""
        if _ALL in self._files:
            return True
        origins = self._all_names(origin)
        return any(names_file(written, file, each) for written in self._files for each in origins)

    def shares(self, file: str) -> bool:
        """Tells whether several origins may come under a file name."""
        return any(written == _ALL or names_file(written, file, None) for written in self._shared)

    def wants(self, line: Line, origin: str | None) -> bool:
        """Tells whether the target gets a line.

        A `create` or a command that names no file or no subscription concerns them all.
        """
        if line.op in self._choices.refused:
            return False
        if line.file and not self.wants_file(line.file, origin):
            return False
        if _ALL in self._subscriptions:
            return True
        if not line.subscription:
            return line.op in ("create", "command")
        return line.subscription.casefold() in self._subscriptions

    def shape_of(self, file: str, origin: str | None) -> FileShape | None:
        """Returns what changes a file's events for the target, or None if nothing does."""
        if (file, origin) not in self._shapes:
            self._shapes[file, origin] = self._new_shape(file, origin)
        return self._shapes[file, origin]

    def shaped(self, item: Event | Command) -> Event | Command | None:
        """Returns a wanted event or command as the target gets it. None if it is filtered out."""
        if isinstance(item, Command):
            if item.file_name and self._choices.mappings:
                return item._replace(file_name=self.given_name(item.file_name, item.origin))
            return item
        shape = self.shape_of(item.file_name, item.origin)
        return shape.shaped(item) if shape else item

    def filters_of(self, file: str, origin: str | None) -> list[FilterRow]:
        """Returns the filter's rows about a file."""
        return [row for row in self._choices.filters if self._names_file(row.file, file, origin)]

    def mappings_of(self, file: str, origin: str | None) -> list[MappingRow]:
        """Returns the mapping's rows about a file."""
        return [row for row in self._choices.mappings if self._names_file(row.file, file, origin)]

    def given_name(self, file: str, origin: str | None) -> str:
        """Returns the name under which the target gets a file."""
        row = renaming_row(self.mappings_of(file, origin))
        return row.name if row else file

    def gives_as(self, file: str, origin: str | None, given_name: str) -> bool:
        """Tells whether a file is selected, and comes to the target under a name."""
        is_named = self.given_name(file, origin).casefold() == given_name.casefold()
        return is_named and self.wants_file(file, origin)

    def listed_name(self, file: str, origin: str | None) -> str:
        """Returns the name under which loads and Verify Data list a file.

        That is the source's, unless the mapping has given this origin a name of its own.
        """
        row = renaming_row(self.mappings_of(file, origin))
        return row.name if row and row.file.casefold() != file.casefold() else file

    def listed_name_of_given(self, given_name: str) -> str:
        """Returns the `listed_name` of the file that the target knows under a name."""
        for file, origin in self._files_given_as(given_name):
            return self.listed_name(file, origin)
        return given_name

    def shares_given(self, given_name: str) -> bool:
        """Tells whether several origins may come under the name that the target knows."""
        files = [file for file, _ in self._files_given_as(given_name)]
        return any(map(self.shares, files or [given_name]))

    def refuse_collision(self, file: str, origin: str | None) -> None:
        """Raises `SettingNeeded` if the mapping gives a file the name of another."""
        given = self.given_name(file, origin)
        for other, _ in self._files_given_as(given):
            if other.casefold() != file.casefold():
                text = f"The files {other} and {file} would both be called {given}."
                raise setting_needed(MAPPING, text)

    def _files_given_as(self, given_name: str) -> Iterator[tuple[str, str | None]]:
        if not self._choices.mappings:
            return
        for file, known in self._known.files.items():
            for origin in known.origins_or_none:
                if self.gives_as(file, origin, given_name):
                    yield file, origin

    def _new_shape(self, file: str, origin: str | None) -> FileShape | None:
        filters = self.filters_of(file, origin)
        mappings = self.mappings_of(file, origin)
        if not (filters or mappings or self._omit):
            return None
        # Most targets take events as they are, and start sooner without these modules.
        from admin_gui.adapter.shaping.file_shape import FileRules, FileShape

        is_left_out = None
        if self._omit:
            is_left_out = lru_cache(maxsize=100_000)(partial(self._is_named_in_omit, file, origin))
        rules = FileRules(
            file,
            filters,
            mappings,
            is_left_out,
            self.confirmed,
            self._choices.refused,
            self._recipient.mirrors,
            self._recipient.mask_key,
        )
        return FileShape(rules)

    def omitted_names(self, file: str) -> set[str]:
        """Returns the names to leave out that a file has, or may have since no file has them."""
        of_file = KnownNames(files={file: self._known.files[file]})
        return {
            name
            for name in self._omit
            if of_file.has_field(name)
            or not (self._known.has_field(name) or name in self.confirmed)
        }

    def _all_names(self, origin: str | None) -> Sequence[str | None]:
        return [None] if origin is None else self.same_origins.all_names(origin)

    def _origins_to_try(self, written: str, origin: str | None) -> Sequence[str | None]:
        has_true_origin = (origin or "").casefold() not in self._source_names
        if not has_true_origin and written.partition(":")[0].casefold() not in self._source_names:
            return [None]  # it may be from the origin that is written
        return self._all_names(origin)

    def _names_file(self, written: str, file: str, origin: str | None) -> bool:
        if not names_file(written, file, None):
            return False
        return any(
            names_file(written, file, each) for each in self._origins_to_try(written, origin)
        )

    def _is_named_in_omit(self, file: str, origin: str | None, path: str) -> bool:
        return any(self._omit_names_of(file, origin, path))

    def _omit_names_of(self, file: str, origin: str | None, path: str) -> Iterator[str]:
        for written in self._omit:
            for each in self._origins_to_try(written, origin):
                if names_field(written, file, each, path):
                    yield written
