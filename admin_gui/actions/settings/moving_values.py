"""Moves or drops a stored value whose parameter or column the type no longer has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from admin_gui.actions.settings.editing import EntryDraft
from admin_gui.adapter.settings.type_layouts import NO_TABLE
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Rows, Stored


def edits_to_move(
    draft: EntryDraft, table: str, key: str, new_key: str
) -> dict[str, Stored | None]:
    """Returns the edits that put the value of a parameter, or the cells of a table's column, under a new key."""
    if table == NO_TABLE:
        return {new_key: draft.get(key), key: None}
    rows = [dict(row) for row in _rows(draft, table)]
    for row in rows:
        if key in row:
            row[new_key] = row.pop(key)
    return {table: rows}


def edits_to_drop(draft: EntryDraft, table: str, key: str) -> dict[str, Stored | None]:
    """Returns the edits that remove the value of a parameter, or the cells of a table's column."""
    if table == NO_TABLE:
        return {key: None}
    rows = [dict(row) for row in _rows(draft, table)]
    for row in rows:
        row.pop(key, None)
    return {table: rows}


def enter(draft: EntryDraft, moves: Sequence[str], drops: Sequence[str]) -> None:
    """Puts a command's moves, each `OLD=NEW`, and its drops into the draft. A column is named `TABLE.COLUMN`."""
    for move in moves:
        name, _, new_name = move.partition("=")
        table, key = _find_unused(draft, name)
        new_key = _find_successor(draft, table, new_name)
        edits = edits_to_move(draft, table, key, new_key)
        _apply(draft, edits)
        if refusal := draft.refusals().get(table or new_key):
            raise AdminError(f'{draft.entry.name}: "{name}" cannot be moved there. {refusal}')
    for name in drops:
        table, key = _find_unused(draft, name)
        _apply(draft, edits_to_drop(draft, table, key))


def _apply(draft: EntryDraft, edits: Mapping[str, Stored | None]) -> None:
    for key, stored in edits.items():
        draft.set(key, stored)


def _rows(draft: EntryDraft, table: str) -> Rows:
    stored = draft.get(table)
    return stored if isinstance(stored, list) else []


def _find_unused(draft: EntryDraft, name: str) -> tuple[str, str]:
    """Returns the table and the key of the stored value that a command names."""
    unused = {key: (NO_TABLE, key) for key in sorted(draft.strays) if draft.get(key) is not None}
    for table in draft.parameters.values():
        if table.is_table:
            stored_keys: set[str] = set().union(*_rows(draft, table.key))
            for key in sorted(stored_keys - {column.key for column in table.columns}):
                unused[f"{table.key.lstrip('@')}.{key}"] = (table.key, key)
    if name not in unused:
        names = ", ".join(unused) or "none"
        raise AdminError(f'{draft.entry.name} has no unused setting "{name}". It has: {names}.')
    return unused[name]


def _find_successor(draft: EntryDraft, table: str, name: str) -> str:
    parameter = draft.parameters.get(table)
    if parameter and parameter.is_table:
        keys = [column.key for column in parameter.columns]
        name = name.removeprefix(f"{table.lstrip('@')}.")
    else:
        keys = [
            key for key in draft.parameters if key not in draft.strays and not key.startswith("@")
        ]
    if name not in keys:
        raise AdminError(
            f'{draft.entry.name}: nothing can be moved to "{name}". Name one of: {", ".join(keys)}.'
        )
    return name
