"""`${secret:NAME}` and `${env:NAME}` in stored settings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from admin_gui.sdk.parameters import Stored

REFERENCE = re.compile(r"\$\{(secret|env):([^{}]+)\}")
MASK = "********"


class Verbatim(str):
    """A secret's own value, even if it reads like a reference."""

    __slots__ = ()


def is_reference(text: str) -> bool:
    """Whether the whole text is one reference. In a secret field, any other text is the secret itself."""
    return not isinstance(text, Verbatim) and REFERENCE.fullmatch(text) is not None


def secret_reference(name: str) -> str:
    return f"${{secret:{name}}}"


def texts(stored: Stored) -> Iterator[str]:
    if isinstance(stored, str):
        yield stored
    else:
        for row in stored:
            yield from row.values()


def map_texts(stored: Stored, change: Callable[[str], str]) -> Stored:
    if isinstance(stored, str):
        return change(stored)
    return [{column: change(text) for column, text in row.items()} for row in stored]


def secret_names(settings: Iterable[Stored]) -> set[str]:
    """The secrets that these settings refer to."""
    return {
        name
        for stored in settings
        for text in texts(stored)
        if "${" in text
        for kind, name in REFERENCE.findall(text)
        if kind == "secret"
    }
