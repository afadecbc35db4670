"""Finds the differences between two snapshots, setting by setting, in the editors' words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import PurePath
from typing import NamedTuple

from admin_gui.model.differences import (
    ABSENT,
    TYPE_KEY,
    UNSET,
    WHOLE_ENTRY_KEY,
    Difference,
    DifferenceKind,
    DifferencePart,
)
from admin_gui.model.entries import folded
from admin_gui.model.naming import written_key
from admin_gui.model.references import MASK, REFERENCE, secret_names
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.model.versions import EntrySnapshot, PackageVersion, SettingsSnapshot
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.parameters import Parameter, Stored, Table
from admin_gui.sdk.plurals import counted

#: Beyond so many changed rows, a table's are only counted.
_MOST_ROWS = 200


class ComparedSide(NamedTuple):
    """One entry's settings, and the fingerprints of the secrets that they may refer to."""

    settings: Mapping[str, Stored]
    secrets: Mapping[str, str]


class _Value(NamedTuple):
    """A setting, a cell or a row, ready to be compared."""

    text: str
    #: Equal for values that mean the same, and empty for no value.
    meaning: str
    is_default: bool = False

    @property
    def is_unset(self) -> bool:
        return self.is_default or self.text == UNSET

    @property
    def caption(self) -> str:
        return f"{self.text} (default)" if self.is_default else self.text


def differences(
    left: SettingsSnapshot, right: SettingsSnapshot, only: str | None = None
) -> list[Difference]:
    """Returns all that differs, or what differs in the source or target that is named `only`."""
    found: list[Difference] = []
    if only:
        names = [only]
    else:
        found += _of_packages(left, right)
        names = list(dict.fromkeys(folded(each.name) for each in left.entries + right.entries))
    left_secrets = left.secrets
    right_secrets = right.secrets
    if left.fingerprint_key_id != right.fingerprint_key_id:
        # Between two hosts, a secret is only set or not set.
        left_secrets = dict.fromkeys(left.secrets, "set")
        right_secrets = dict.fromkeys(right.secrets, "set")
    for name in names:
        old = left.find(name)
        new = right.find(name)
        if old and new and old.kind == new.kind:
            if old.type_name != new.type_name:
                found.append(of_type(new, old.type_name))
            found += of_settings(
                new,
                left.parameters(old) | right.parameters(new),
                ComparedSide(old.settings, left_secrets),
                ComparedSide(new.settings, right_secrets),
            )
            continue
        if old:
            found.append(_swapped(_of_added_entry(left, old)))
        if new:
            found.append(_of_added_entry(right, new))
    return found


def package_text(package: PackageVersion | None, other: PackageVersion | None = None) -> str:
    """Returns a package's version, with a remark if the `other` has that version but other code."""
    if package is None:
        return ABSENT
    text = package.version or "(no version)"
    if other and other.version == package.version and other.code != package.code:
        return f"{text} with other code"
    return text


def of_type(entry: EntrySnapshot, former_type: str) -> Difference:
    """Returns the difference of an entry that had another type."""
    kind = DifferenceKind(entry.kind)
    return Difference(kind, entry.name, TYPE_KEY, "Type", former_type, entry.type_name)


def of_whole_entry(
    entry: EntrySnapshot, text: str, parts: tuple[DifferencePart, ...] = ()
) -> Difference:
    """Returns the difference of an entry that only the right side has."""
    kind = DifferenceKind(entry.kind)
    label = f"The whole {entry.kind}"
    return Difference(
        kind, entry.name, WHOLE_ENTRY_KEY, label, ABSENT, text, parts, is_left_unset=True
    )


def of_settings(
    entry: EntrySnapshot,
    parameters: Mapping[str, Parameter],
    left: ComparedSide,
    right: ComparedSide,
) -> list[Difference]:
    """Returns the settings of one entry that differ, in the order of its editor."""
    found = []
    for key in {**parameters, **left.settings, **right.settings}:
        if _is_plainly_same(key, left, right):
            continue
        parameter = parameters.get(key)
        old = left.settings.get(key)
        new = right.settings.get(key)
        if isinstance(old, list) or isinstance(new, list) or (parameter and parameter.is_table):
            difference = _of_table(entry, key, parameter, left, right)
        else:
            old_value = _value(parameter, old, left.secrets)
            new_value = _value(parameter, new, right.secrets)
            difference = _of_value(entry, key, parameter, old_value, new_value)
        if difference:
            found.append(difference)
    return found


def _is_plainly_same(key: str, left: ComparedSide, right: ComparedSide) -> bool:
    stored = left.settings.get(key)
    if stored != right.settings.get(key):
        return False
    names = secret_names([stored or ""])
    return all(left.secrets.get(name) == right.secrets.get(name) for name in names)


def _of_packages(left: SettingsSnapshot, right: SettingsSnapshot) -> Iterator[Difference]:
    old_packages = _packages_by_title(left)
    new_packages = _packages_by_title(right)
    for title in old_packages | new_packages:
        for old, new in zip_longest(old_packages.get(title, []), new_packages.get(title, [])):
            if old and new and _is_same_package(old, new):
                continue
            yield Difference(
                kind=DifferenceKind.PACKAGE,
                name=title,
                key=title,
                label=title,
                left=package_text(old),
                right=package_text(new, old),
                is_left_unset=old is None,
                is_right_unset=new is None,
            )


def _packages_by_title(snapshot: SettingsSnapshot) -> dict[str, list[PackageVersion]]:
    """Groups the packages by their file's name, since each environment may have its own copy."""
    found: dict[str, list[PackageVersion]] = {}
    for location, version in snapshot.packages.items():
        found.setdefault(PurePath(location).name, []).append(version)
    return found


def _is_same_package(old: PackageVersion, new: PackageVersion) -> bool:
    if old.code or new.code:
        return old.code == new.code
    return old.version == new.version


def _of_added_entry(snapshot: SettingsSnapshot, entry: EntrySnapshot) -> Difference:
    nothing = ComparedSide({}, snapshot.secrets)
    added = ComparedSide(entry.settings, snapshot.secrets)
    settings = of_settings(entry, snapshot.parameters(entry), nothing, added)
    parts = tuple(DifferencePart(each.label, "", each.right) for each in settings)
    return of_whole_entry(entry, entry.type_name, parts)


def _swapped(difference: Difference) -> Difference:
    parts = tuple(DifferencePart(each.label, each.right, each.left) for each in difference.parts)
    return Difference(
        *difference.identity,
        label=difference.label,
        left=difference.right,
        right=difference.left,
        parts=parts,
        is_left_unset=difference.is_right_unset,
        is_right_unset=difference.is_left_unset,
    )


def _label(key: str, parameter: Parameter | None) -> str:
    if parameter:
        return parameter.label
    return "Properties" if key == PROPERTIES else written_key(key)


def _of_value(
    entry: EntrySnapshot, key: str, parameter: Parameter | None, old: _Value, new: _Value
) -> Difference | None:
    if old.meaning == new.meaning:
        return None
    new_caption = new.caption
    if new_caption == old.caption:
        new_caption += " (another)"
    return Difference(
        kind=DifferenceKind(entry.kind),
        name=entry.name,
        key=key,
        label=_label(key, parameter),
        left=old.caption,
        right=new_caption,
        is_left_unset=old.is_unset,
        is_right_unset=new.is_unset,
    )


def _value(parameter: Parameter | None, stored: str | None, secrets: Mapping[str, str]) -> _Value:
    if stored is not None:
        text = stored
    elif parameter and parameter.default is not None:
        text = str(parameter.default)
    else:
        return _Value(UNSET, "")
    if parameter and "${" not in text:
        text = parameter.caption(text)
    fingerprints = [secrets.get(name) for kind, name in REFERENCE.findall(text) if kind == "secret"]
    text = REFERENCE.sub(lambda found: MASK if found[1] == "secret" else found[0], text)
    meaning = text
    if fingerprints:
        meaning += repr(fingerprints)
    if None in fingerprints:
        text += " (not entered)"
    return _Value(text or "(empty)", meaning, is_default=stored is None)


def _of_table(
    entry: EntrySnapshot,
    key: str,
    parameter: Parameter | None,
    left: ComparedSide,
    right: ComparedSide,
) -> Difference | None:
    label = _label(key, parameter)
    table = parameter if parameter and parameter.is_table else Table(key, label, [])
    old = _rows(table, left.settings.get(key), left.secrets)
    new = _rows(table, right.settings.get(key), right.secrets)
    if old == new:
        return None
    return Difference(
        kind=DifferenceKind(entry.kind),
        name=entry.name,
        key=key,
        label=label,
        left=counted(len(old), "row"),
        right=counted(len(new), "row"),
        parts=_changed_rows(old, new),
    )


def _rows(table: Parameter, stored: Stored | None, secrets: Mapping[str, str]) -> list[_Value]:
    try:
        rows = table.rows(stored)
    except InvalidValue:
        return [_Value(str(stored), str(stored))]
    columns = {column.key: column for column in table.columns}
    return [_row(columns, row, secrets) for row in rows]


def _row(columns: dict[str, Parameter], row: dict[str, str], secrets: Mapping[str, str]) -> _Value:
    texts = []
    meanings = []
    for key in {**columns, **row}:
        column = columns.get(key)
        cell = _value(column, row.get(key), secrets)
        meanings.append(cell.meaning)
        if cell.meaning:
            texts.append(f"{_label(key, column)}: {cell.text}")
    return _Value(", ".join(texts), repr(meanings))


def _changed_rows(old: list[_Value], new: list[_Value]) -> tuple[DifferencePart, ...]:
    parts = []
    steps = SequenceMatcher(None, old, new).get_opcodes()
    for step, old_start, old_end, new_start, new_end in steps:
        if step == "equal":
            continue
        for old_at, new_at in zip_longest(range(old_start, old_end), range(new_start, new_end)):
            place = old_at if new_at is None else new_at
            old_text = "" if old_at is None else old[old_at].text
            new_text = "" if new_at is None else new[new_at].text
            parts.append(DifferencePart(f"Row {place + 1:,}", old_text, new_text))
    if len(parts) > _MOST_ROWS:
        rest = DifferencePart(f"{len(parts) - _MOST_ROWS:,} more rows", "", "")
        parts[_MOST_ROWS:] = [rest]
    return tuple(parts)
