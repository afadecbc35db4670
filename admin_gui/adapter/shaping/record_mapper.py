"""Renames, converts and leaves out the fields of one file's records, and of its `create`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from admin_gui.adapter.shaping.errors import ValueDoesNotFit, setting_needed
from admin_gui.adapter.shaping.masks import MASK_LENGTH
from admin_gui.model.shaping.conversions import Conversion, ConversionKind, value_converter
from admin_gui.model.shaping.field_rules import NO_RULE, FieldRule
from admin_gui.model.standard_settings import MAPPING
from admin_gui.sdk.field import Field
from admin_gui.sdk.mapped_field import MappedField
from admin_gui.sdk.record_checks import shown

Record = dict[str, Any]
_Convert = Callable[[Any], Any]
_MASK = Conversion(ConversionKind.MASK)
#: So many plans are kept. The records of one group seldom differ in which fields they have.
_KEPT_PLANS = 512


class MappedFile(NamedTuple):
    """What a target's settings say about the fields of one file."""

    name: str
    #: By each field's path, in folded letter case.
    rules: Mapping[str, FieldRule]
    #: Is asked with a field's path. None if the target has no field to leave out.
    is_left_out: Callable[[str], bool] | None
    mask: _Convert


class _Plan(NamedTuple):
    """What to do with a record that has certain fields, in a certain order."""

    dropped: list[str]
    converted: list[tuple[str, _Convert]]
    #: The fields that become several, each with how many.
    spread: dict[str, int]
    #: The names in the result. None if they stay.
    names: list[str] | None


class RecordMapper:
    """Maps a file's records, or with `prefix` those of one of its groups.

    Every event passes through here, so what to do is worked out once for each set of names.
    """

    def __init__(
        self,
        file: MappedFile,
        declared: Sequence[Field] | None,
        prefix: str = "",
        *,
        masks_all: bool = False,
    ) -> None:
        self._file = file
        self._declared = {field.name: field for field in declared or ()}
        self._prefix = prefix
        self._masks_all = masks_all
        self._groups: dict[str, RecordMapper] = {}
        self._plan_for = lru_cache(maxsize=_KEPT_PLANS)(self._plan)

    def mapped(self, record: Record) -> Record:
        """Returns a record as the target gets it. The one that is passed in is used up."""
        dropped, converted, spread, names = self._plan_for(tuple(record))
        for name in dropped:
            del record[name]
        for name, convert in converted:
            value = record[name]
            if value is not None:
                record[name] = convert(value)
        if names is None:
            return record
        values = self._spread_values(record, spread) if spread else record.values()
        return dict(zip(names, values, strict=True))

    def given_names(self, name: str) -> list[str]:
        """Returns the names under which the target gets a field: none if it is left out."""
        if self._is_left_out(name):
            return []
        return self.rule(name).given_names(name)

    def given_paths(self, path: str) -> list[str]:
        """Returns the paths under which the target gets a field that may lie within a group."""
        group, dot, rest = path.partition(".")
        if not dot or path in self._declared:
            return self.given_names(path)
        inner = self.group(group).given_paths(rest)
        return [f"{outer}.{each}" for outer in self.given_names(group) for each in inner]

    def given_fields(self) -> list[Field]:
        """Returns the declared fields as the target gets them."""
        self._refuse_collision(self._declared)
        given = []
        for name, field in self._declared.items():
            if self._is_left_out(name):
                continue
            rule = self.rule(name)
            if field.fields is not None:
                field = Field(field, fields=self.group(name).given_fields())
            field = self._converted_field(field, rule)
            given += [Field(field, name=each) for each in rule.given_names(name)]
        return given

    def mapped_fields(self, paths: Iterable[str]) -> dict[str, MappedField]:
        """Returns those of some fields that it renames or converts, as `Event.mapped_fields`."""
        found = {}
        for path in paths:
            mapped = MappedField(path.casefold())
            conversion = self._conversion_at(path)
            if conversion:
                mapped = MappedField(path.casefold(), str(conversion), conversion.result_type)
            for given in self.given_paths(path):
                if conversion or given.casefold() != mapped.source_path:
                    found[given.casefold()] = mapped
        return found

    def _conversion_at(self, path: str) -> Conversion | None:
        group, dot, rest = path.partition(".")
        if not dot or path in self._declared:
            return self.rule(path).conversion
        return self.group(group)._conversion_at(rest)

    def rule(self, name: str) -> FieldRule:
        """Returns what the mapping says about one of its fields."""
        rule = self._file.rules.get((self._prefix + name).casefold(), NO_RULE)
        if self._masks_all:
            return rule._replace(conversion=_MASK)
        return rule

    def _is_left_out(self, name: str) -> bool:
        is_left_out = self._file.is_left_out
        return is_left_out is not None and is_left_out(self._prefix + name)

    def group(self, name: str) -> RecordMapper:
        """Returns the mapper of a group's members."""
        if name not in self._groups:
            members = self._declared[name].fields if name in self._declared else None
            is_masked = self.rule(name).conversion == _MASK
            prefix = f"{self._prefix}{name}."
            self._groups[name] = RecordMapper(self._file, members, prefix, masks_all=is_masked)
        return self._groups[name]

    def _place(self, name: str) -> str:
        return f"{self._prefix}{name} of {self._file.name}"

    # A `create`

    def _converted_field(self, field: Field, rule: FieldRule) -> Field:
        if rule.columns:
            if not field.multiple:
                raise setting_needed(
                    MAPPING,
                    f"{self._place(field.name)} is no multiple field and no periodic group, "
                    "so it cannot become columns.",
                )
            field = Field({key: value for key, value in field.items() if key != "multiple"})
        conversion = rule.conversion
        if conversion is None or (field.fields is not None and conversion == _MASK):
            return field
        if conversion != _MASK and field.type not in ("integer", "decimal", "float", "string"):
            raise setting_needed(
                MAPPING,
                f"{self._place(field.name)} is of the type {field.type or 'group'}, "
                f"and {conversion} takes a number.",
            )
        return _in_new_type(field, conversion)

    def _refuse_collision(self, names: Iterable[str]) -> None:
        owners: dict[str, str] = {}
        for name in names:
            for given in self.given_names(name):
                other = owners.setdefault(given.casefold(), name)
                if other != name and (given != name or self.given_names(other) != [other]):
                    raise setting_needed(
                        MAPPING,
                        f"The fields {other} and {self._place(name)} would both be called {given}.",
                    )

    # Records

    def _plan(self, names: tuple[str, ...]) -> _Plan:
        self._refuse_collision(dict.fromkeys([*self._declared, *names]))
        kept = [name for name in names if not self._is_left_out(name)]
        converters = {name: self.converter(name) for name in kept}
        given = [each for name in kept for each in self.given_names(name)]
        return _Plan(
            dropped=[name for name in names if name not in converters],
            converted=[(name, convert) for name, convert in converters.items() if convert],
            spread={name: self.rule(name).columns for name in kept if self.rule(name).columns},
            names=None if given == kept else given,
        )

    def converter(self, name: str) -> _Convert | None:
        """Returns what changes a field's value, or None if nothing in it changes."""
        conversion = self.rule(name).conversion
        convert_single = self._single_converter(name, conversion) if conversion else None
        field = self._declared.get(name)
        is_plain = field is not None and field.fields is None
        if convert_single is None and (is_plain or not self._may_change_within(name)):
            return None
        if field is not None and is_plain and not field.multiple:
            return convert_single
        map_group: _Convert = self.group(name).mapped
        if conversion and conversion != _MASK:
            map_group = self._refusing_group(name, conversion)

        def convert(value: Any) -> Any:
            if isinstance(value, dict):
                return map_group(value)
            if isinstance(value, list):
                return [convert(each) for each in value]
            if value is None or convert_single is None:
                return value
            return convert_single(value)

        return convert

    def _may_change_within(self, name: str) -> bool:
        prefix = f"{self._prefix}{name}.".casefold()
        has_rule = any(path.startswith(prefix) for path in self._file.rules)
        return has_rule or self._file.is_left_out is not None

    def _refusing_group(self, name: str, conversion: Conversion) -> Callable[[Record], Record]:
        def refuse(record: Record) -> Record:
            raise setting_needed(
                MAPPING, f"{self._place(name)} is a group, and {conversion} takes a number."
            )

        return refuse

    def _single_converter(self, name: str, conversion: Conversion) -> _Convert:
        if conversion == _MASK:
            return self._file.mask
        convert = value_converter(conversion)

        def checked(value: Any) -> Any:
            try:
                return convert(value)
            except (ValueError, TypeError, ArithmeticError):
                raise ValueDoesNotFit(
                    f"{self._place(name)} holds {shown(value)}, which does not fit {conversion}."
                ) from None

        return checked

    def _spread_values(self, record: Record, spread: dict[str, int]) -> list[Any]:
        values = list(record.values())
        names = list(record)
        # From the end, so that the places of the others hold.
        for name in reversed(spread):
            index = names.index(name)
            values[index : index + 1] = self._columns(name, values[index], spread[name])
        return values

    def _columns(self, name: str, occurrences: Any, count: int) -> list[Any]:
        if occurrences is None:
            occurrences = []
        if not isinstance(occurrences, list):
            raise ValueDoesNotFit(f"{self._place(name)} holds no list, so it has no columns.")
        if len(occurrences) <= count:
            return occurrences + [None] * (count - len(occurrences))
        if any(each is not None for each in occurrences[count:]):
            raise ValueDoesNotFit(
                f"{self._place(name)} has {len(occurrences)} occurrences, "
                f"which do not fit columns:{count}."
            )
        return occurrences[:count]


def _in_new_type(field: Field, conversion: Conversion) -> Field:
    converted = Field(name=field.name, type=conversion.result_type)
    if field.multiple:
        converted["multiple"] = True
    if conversion == _MASK:
        converted["length"] = MASK_LENGTH
    is_scale_known = field.type == "integer" or field.scale is not None
    if conversion.kind is ConversionKind.SCALE and is_scale_known:
        converted["scale"] = (field.scale or 0) + conversion.number
        if field.precision:
            converted["precision"] = max(field.precision, converted["scale"])
    return converted
