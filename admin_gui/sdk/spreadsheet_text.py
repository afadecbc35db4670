"""Keeps a spreadsheet from running a text as a formula."""

from __future__ import annotations

import re

#: The start of a text that gets an apostrophe. One that starts with an apostrophe gets another
#: too, so that a reader can always take one off.
RISKY_START = re.compile(r"['\t\r\n]|[\s\0]*[-=+@－＝＋＠]")


def guarded(text: str) -> str:
    """Returns a text with an apostrophe in front, if a spreadsheet might run it."""
    if RISKY_START.match(text):
        return f"'{text}"
    return text
