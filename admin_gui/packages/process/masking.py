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
    """A function that masks each secret, however it was escaped, and all else that reads like one."""
    forms = {form for secret in secrets for part in _parts(secret) for form in _forms(part)}
    # The longest first, so that a secret that holds another one is masked whole.
    known = (
        re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))))
        if forms
        else None
    )

    def mask(text: str) -> str:
        if known:
            text = known.sub(MASK, text)
        return masked_credentials(text)

    return mask


def _parts(secret: str) -> Iterator[str]:
    if secret.strip():
        yield secret
        yield secret.strip()
        if token := _AFTER_SCHEME.fullmatch(secret):
            yield token[1]
        # A line such as the `{` of a key file gives nothing away, and would be masked everywhere.
        yield from (line.strip() for line in secret.splitlines() if any(map(str.isalnum, line)))


def _forms(text: str) -> Iterator[str]:
    data = text.encode(errors="backslashreplace")
    yield from (text, quote(data), quote(data, safe=""), quote_plus(data))
    yield from (json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
    yield from (repr(text)[1:-1], ascii(text)[1:-1], repr(data)[2:-1])
    # repr escapes an apostrophe only when the text around it has a double quote too.
    yield repr(text + '"')[1:-2]
