"""Puts a list or a group into one column, where an existing table has an array or JSON for it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from admin_gui.builtin.database.tables.claims import Claim
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.builtin.database.values.flatten import FlatTable, typed
from admin_gui.sdk import Field, encode_json


def keep_whole(
    ownership: TableOwnership,
    claim: Claim,
    flat_tables: list[FlatTable],
    records: list[dict[str, Any]],
    fields: Sequence[Field] | None,
) -> list[FlatTable]:
    """Returns the flat tables with each such field as a column of the first.

    A child table or a column that the field already has is still filled.
    """
    parent, *children = flat_tables
    paths = [*parent.columns, *(child.path for child in children)]
    nested_paths = [path for path in paths if len(path) > 1]
    if not nested_paths:
        return flat_tables
    claimed, table = ownership.table(claim, ())
    if table is None:
        return flat_tables
    columns = {
        name: column
        for name, column in table.columns.items()
        if isinstance(column.type, sa.ARRAY | sa.JSON)
    }
    if not columns:
        return flat_tables

    catalog = ownership.catalog
    declared = {field.name: field for field in fields or ()}
    whole_names = set()
    for name in dict.fromkeys(str(path[0]) for path in nested_paths):
        column_name = catalog.match(catalog.legal_name(name), columns)
        if column_name is None:
            continue
        values = [record.get(name) for record in records]
        if isinstance(columns[column_name].type, sa.JSON):
            values = list(map(_json_text, values))
        elif name in declared and declared[name].multiple:
            values = [_typed_list(value, declared[name]) for value in values]
            parent.declared[(name,)] = declared[name]
        parent.columns[(name,)] = values
        whole_names.add(name)

    in_use = {path for path, _ in claimed.columns} | {child.path for child in claim.tables}
    needless = {path for path in nested_paths if path[0] in whole_names and path not in in_use}
    for path in needless:
        parent.columns.pop(path, None)
    return [parent, *(child for child in children if child.path not in needless)]


def _json_text(value: Any) -> Any:
    if isinstance(value, list | dict):
        return encode_json(value).decode()
    return value


def _typed_list(value: Any, field: Field) -> Any:
    if isinstance(value, list):
        return typed(value, field)
    return value
