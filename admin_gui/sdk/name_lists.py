"""Lists of names as operators type them: of files, subscriptions or fields."""

from __future__ import annotations

import re
from collections.abc import Callable


def split_names(text: str, is_known: Callable[[str], bool] = lambda name: False) -> list[str]:
    """Splits a list at commas, semicolons and line breaks.

    Spaces separate too, where the whole is no known name and each word is one.
    """
    names = []
    for piece in re.split(r"[,;\r\n]", text):
        name = re.sub(r"\s*:\s*", ":", piece.strip())
        words = name.split()
        if len(words) > 1 and not is_known(name) and all(map(is_known, words)):
            names += words
        elif name:
            names.append(name)
    return names
