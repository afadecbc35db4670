"""Lists of names as operators type them: of files, subscriptions or fields."""

from __future__ import annotations

import re
from collections.abc import Callable


def split_names(text: str, is_known: Callable[[str], bool] = lambda name: False) -> list[str]:
    """Splits at commas, semicolons and line breaks, and at spaces where the whole is unknown and each part is known."""
    names = []
    for piece in re.split(r"[,;\r\n]", text):
        name = re.sub(r"\s*:\s*", ":", piece.strip())
        parts = name.split()
        if len(parts) > 1 and not is_known(name) and all(map(is_known, parts)):
            names += parts
        elif name:
            names.append(name)
    return names
