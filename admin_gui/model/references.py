"""`${secret:NAME}` and `${env:NAME}` in stored settings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from admin_gui.sdk.credentials import credentials_in
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.parameters import Parameter, Stored

REFERENCE = re.compile(r"\$\{(secret|env):([^{}]+)\}")
MASK = "********"


class Verbatim(str):
    """A secret's own value, even if it reads like a reference."""

    __slots__ = ()


def is_reference(text: str) -> bool:
    """Tells whether the whole text is one reference. In a secret field, any other is the secret."""
    return not isinstance(text, Verbatim) and REFERENCE.fullmatch(text) is not None


def without_braces(name: str) -> str:
    """Returns a name as a reference can hold it."""
    return name.replace("{", "(").replace("}", ")")


def secret_reference(name: str) -> str:
    """Returns the text that refers to the secret of this name."""
    return f"${{secret:{without_braces(name)}}}"


def masked_credentials(text: str) -> str:
    """Returns the text with a mask for all in it that reads like a secret, and is no reference."""
    for found in reversed(credentials_in(text)):
        if not is_reference(text[found.start : found.end]):
            text = text[: found.start] + MASK + text[found.end :]
    return text


def texts(stored: Stored) -> Iterator[str]:
    """Yields a value's text, or that of each of a table's cells."""
    if isinstance(stored, str):
        yield stored
    else:
        for row in stored:
            yield from row.values()


def map_texts(stored: Stored, change: Callable[[str], str]) -> Stored:
    """Returns a value with `change` applied to each of its texts."""
    if isinstance(stored, str):
        return change(stored)
    return [{column: change(text) for column, text in row.items()} for row in stored]


def map_cells(table: Parameter, stored: Stored, change: Callable[[str, str], str]) -> Stored:
    """Returns a table with `change(column, text)` applied to each cell.

    A table that this leaves alone, or that is no table, stays as it was stored.
    """
    try:
        rows = table.rows(stored)
    except InvalidValue:
        return stored
    changed = [{column: change(column, text) for column, text in row.items()} for row in rows]
    return stored if changed == rows else changed


def secret_names(settings: Iterable[Stored]) -> set[str]:
    """Returns the names of the secrets that these settings refer to."""
    return {
        name
        for stored in settings
        for text in texts(stored)
        if "${" in text
        for kind, name in REFERENCE.findall(text)
        if kind == "secret"
    }
