"""Puts a list or a group into one column, where a table that exists has an array or JSON column for it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from admin_gui.builtin.database.tables.bookkeeping import Claim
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
    """Returns the sheets with each such field as a column of the first. A child table that it has is still filled."""
    parent, *children = flat_tables
    paths = [*parent.columns, *(flat.path for flat in children)]
    nested_names = dict.fromkeys(str(path[0]) for path in paths if len(path) > 1)
    if not nested_names:
        return flat_tables
    claimed, shape = ownership.table(claim, ())
    if shape is None:
        return flat_tables
    columns = {
        name: column
        for name, column in shape.columns.items()
        if isinstance(column.type, sa.ARRAY | sa.JSON)
    }
    if not columns:
        return flat_tables

    catalog = ownership.catalog
    declared = {field.name: field for field in fields or ()}
    whole_names = set()
    for name in nested_names:
        column_name = catalog.match(catalog.legal(name), columns)
        if column_name is None:
            continue
        values = [record.get(name) for record in records]
        if isinstance(columns[column_name].type, sa.JSON):
            values = list(map(_json_text, values))
        elif name in declared and declared[name].multiple:
            values = [
                typed(items, declared[name]) if isinstance(items, list) else items
                for items in values
            ]
            parent.declared[(name,)] = declared[name]
        parent.columns[(name,)] = values
        whole_names.add(name)

    in_use = {path for path, _ in claimed.columns} | {table.path for table in claim.tables}
    spare = {
        path for path in paths if len(path) > 1 and path[0] in whole_names and path not in in_use
    }
    parent.columns = {path: values for path, values in parent.columns.items() if path not in spare}
    return [parent, *(flat for flat in children if flat.path not in spare)]


def _json_text(value: Any) -> Any:
    return encode_json(value).decode() if isinstance(value, list | dict) else value
