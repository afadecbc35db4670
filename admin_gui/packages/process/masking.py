"""Keeps secrets out of what a package prints or raises."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote, quote_plus

from admin_gui.model.references import MASK, masked_credentials

#: A server that refuses an Authorization header may quote its token without the scheme.
_AFTER_SCHEME = re.compile(r"\s*(?:Bearer|Basic|Token|ApiKey)\s+(\S+)\s*", re.IGNORECASE)


def masker(secrets: Iterable[str]) -> Callable[[str], str]:
    """Returns a function that masks these secrets, however escaped, and all that reads like one."""
    spellings: set[str] = set()
    for secret in secrets:
        for part in _parts(secret):
            spellings.update(_spellings(part))
    if not spellings:
        return masked_credentials

    # A secret that holds another one is to be masked whole.
    longest_first = sorted(spellings, key=len, reverse=True)
    known = re.compile("|".join(map(re.escape, longest_first)))

    def mask(text: str) -> str:
        return masked_credentials(known.sub(MASK, text))

    return mask


def _parts(secret: str) -> Iterator[str]:
    """Yields a secret, and each part of it that may be printed by itself."""
    if not secret.strip():
        return
    yield secret
    yield secret.strip()
    token = _AFTER_SCHEME.fullmatch(secret)
    if token:
        yield token[1]
    for line in secret.splitlines():
        # A line such as the `{` of a key file gives nothing away, and would be masked everywhere.
        if any(character.isalnum() for character in line):
            yield line.strip()


def _spellings(text: str) -> list[str]:
    """Returns a text as it is, and as it would stand in a URL, in JSON and in Python."""
    data = text.encode(errors="backslashreplace")
    return [
        text,
        quote(data),
        quote(data, safe=""),
        quote_plus(data),
        json.dumps(text)[1:-1],
        json.dumps(text, ensure_ascii=False)[1:-1],
        repr(text)[1:-1],
        ascii(text)[1:-1],
        repr(data)[2:-1],
        # repr escapes an apostrophe only when the text around it has a double quote too.
        repr(text + '"')[1:-2],
    ]
