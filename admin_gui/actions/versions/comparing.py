"""The differences between two snapshots, setting by setting, in the words that the editors use."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from pathlib import PurePath
from typing import NamedTuple

from admin_gui.actions.versions.snapshots import Snapshot
from admin_gui.model.differences import ABSENT, UNSET, Difference
from admin_gui.model.entries import Entry, folded
from admin_gui.model.references import MASK, REFERENCE
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.parameters import Parameter, Rows, Stored, Table

#: The keys of a difference in an entry's type, and in whether the entry is there at all.
TYPE, WHOLE = "@type", "@"
#: Beyond so many changed rows, a table's are only counted.
_MOST_ROWS = 200


class Side(NamedTuple):
    snapshot: Snapshot
    settings: Mapping[str, Stored]


def differences(left: Snapshot, right: Snapshot, only: str | None = None) -> list[Difference]:
    found = [] if only else list(_of_packages(left, right))
    entries = [each.setup.environment.context.entries for each in (left, right)]
    pairs = [
        (entries[0].get(key), entries[1].get(key))
        for key in {**entries[0], **entries[1]}
        if only is None or folded(only) == key
    ]
    own = (
        [] if only else [(left.setup.environment.context.own, right.setup.environment.context.own)]
    )
    for old, new in [*own, *pairs]:
        if old and new and old.kind == new.kind:
            found += _of_entry(left, old, right, new)
        else:
            found += [_one_sided(left, old, is_left=True)] if old else []
            found += [_one_sided(right, new, is_left=False)] if new else []
    return found


def package_text(version: str, code: str, other: list[str] | None = None) -> str:
    is_disguised = other is not None and other[0] == version and other[1] != code
    return (version or "(no version)") + (" with other code" if is_disguised else "")


def _of_packages(left: Snapshot, right: Snapshot) -> Iterator[Difference]:
    """A package is matched by its file's name, since each environment may have its own copy."""
    sides: list[dict[str, list[list[str]]]] = [{}, {}]
    for side, snapshot in zip(sides, (left, right), strict=True):
        for location, described in snapshot.packages.items():
            side.setdefault(PurePath(location).name, []).append(described)
    for title in {**sides[0], **sides[1]}:
        for old, new in zip_longest(sides[0].get(title, []), sides[1].get(title, [])):
            if old is None or new is None or old[1] != new[1] or (old[0] != new[0] and not old[1]):
                texts = (
                    package_text(*old) if old else ABSENT,
                    package_text(new[0], new[1], old) if new else ABSENT,
                )
                yield Difference("package", title, title, title, *texts)


def _of_entry(left: Snapshot, old: Entry, right: Snapshot, new: Entry) -> list[Difference]:
    parameters = {**left.setup.view.parameters(old), **right.setup.view.parameters(new)}
    has_same_secrets = left.secrets == right.secrets and left.plain_secrets == right.plain_secrets
    if old == new and left.tables.get(old.name) == right.tables.get(new.name) and has_same_secrets:
        return []
    types = [
        found.name if (found := side.setup.view.type_of(entry)) else entry.type
        for side, entry in ((left, old), (right, new))
    ]
    found_here = (
        [Difference(new.kind, new.name, TYPE, "Type", types[0], types[1])]
        if types[0] != types[1]
        else []
    )
    return found_here + of_settings(
        new, parameters, Side(left, left.settings(old)), Side(right, right.settings(new))
    )


def _one_sided(snapshot: Snapshot, entry: Entry, *, is_left: bool) -> Difference:
    changed = of_settings(
        entry,
        snapshot.setup.view.parameters(entry),
        Side(snapshot, {}),
        Side(snapshot, snapshot.settings(entry)),
    )
    parts = tuple(
        (each.label, each.right, "") if is_left else (each.label, "", each.right)
        for each in changed
    )
    texts = (entry.type, ABSENT) if is_left else (ABSENT, entry.type)
    return Difference(entry.kind, entry.name, WHOLE, f"The whole {entry.kind}", *texts, parts)


def of_settings(
    entry: Entry, parameters: Mapping[str, Parameter], left: Side, right: Side
) -> list[Difference]:
    found = []
    for key in {**parameters, **left.settings, **right.settings}:
        old, new, parameter = left.settings.get(key), right.settings.get(key), parameters.get(key)
        if old is None and new is None:
            continue
        label = (
            parameter.label if parameter else "Properties" if key == PROPERTIES else key.lstrip("@")
        )
        if (parameter and parameter.is_table) or isinstance(old, list) or isinstance(new, list):
            table = parameter if parameter and parameter.is_table else Table(key, label, [])
            rows = [
                _rows(table, stored, side.snapshot) for stored, side in ((old, left), (new, right))
            ]
            if rows[0] != rows[1]:
                counts = [f"{len(each):,} row{'' if len(each) == 1 else 's'}" for each in rows]
                found.append(
                    Difference(
                        entry.kind,
                        entry.name,
                        key,
                        label,
                        counts[0],
                        counts[1],
                        _changed_rows(*rows),
                    )
                )
            continue
        (was, meant), (now, means) = (
            _shown(parameter, old, left.snapshot),
            _shown(parameter, new, right.snapshot),
        )
        if meant != means:
            found.append(
                Difference(
                    entry.kind,
                    entry.name,
                    key,
                    label,
                    was,
                    now + (" (another)" if was == now else ""),
                )
            )
    return found


def _shown(parameter: Parameter | None, stored: str | None, snapshot: Snapshot) -> tuple[str, str]:
    """The text to show, and another that is equal for equal meanings."""
    text = (
        str(parameter.default)
        if stored is None and parameter and parameter.default is not None
        else stored
    )
    if text is None:
        return UNSET, ""
    if parameter and "${" not in text:
        text = parameter.caption(text)
    secrets = [snapshot.secret(name) for kind, name in REFERENCE.findall(text) if kind == "secret"]
    text = REFERENCE.sub(lambda found: MASK if found[1] == "secret" else found[0], text)
    note = " (default)" if stored is None else " (not entered)" if None in secrets else ""
    return (text or "(empty)") + note, text + (repr(secrets) if secrets else "")


def _rows(table: Parameter, stored: Stored | None, snapshot: Snapshot) -> list[tuple[str, str]]:
    try:
        rows: Rows = table.rows(stored)
    except InvalidValue:
        return [(str(stored), str(stored))]
    columns = {column.key: column for column in table.columns}
    made = []
    for row in rows:
        cells = {
            key: _shown(columns.get(key), row.get(key), snapshot) for key in {**columns, **row}
        }
        words = (
            f"{columns[key].label if key in columns else key}: {shown.removesuffix(' (default)')}"
            for key, (shown, means) in cells.items()
            if means
        )
        made.append((", ".join(words), repr([means for _, means in cells.values()])))
    return made


def _changed_rows(
    old: list[tuple[str, str]], new: list[tuple[str, str]]
) -> tuple[tuple[str, str, str], ...]:
    from difflib import SequenceMatcher

    parts = []
    for verb, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        for was, now in (
            zip_longest(range(start, end), range(new_start, new_end)) if verb != "equal" else ()
        ):
            texts = "" if was is None else old[was][0], "" if now is None else new[now][0]
            parts.append((f"Row {(was if now is None else now) + 1:,}", *texts))
    more = [(f"{len(parts) - _MOST_ROWS:,} more rows", "", "")] if len(parts) > _MOST_ROWS else []
    return tuple(parts[:_MOST_ROWS] + more)
