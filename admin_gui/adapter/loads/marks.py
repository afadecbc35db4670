"""How far a target's loads have come, as a part of the position that it may store."""

from __future__ import annotations

import re
from typing import NamedTuple

_ENDING = re.compile(r"\+(\d{1,18})\.(\d{1,18})$")


class LoadMark(NamedTuple):
    """So many steps of an attempt are taken. A later mark is the greater one."""

    attempt: int = 0
    steps: int = 0

    @property
    def ending(self) -> str:
        """What a position's text ends with. Empty for a target that has had no load."""
        if not self.attempt:
            return ""
        return f"+{self.attempt}.{self.steps}"


NO_LOAD = LoadMark()


def split(position_text: str) -> tuple[str, LoadMark]:
    """Returns a position's text without its mark, and the mark."""
    found = _ENDING.search(position_text)
    if found is None:
        return position_text, NO_LOAD
    return position_text[: found.start()], LoadMark(int(found[1]), int(found[2]))
