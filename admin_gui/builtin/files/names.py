"""Turns the names in events into names of folders and columns that are safe and distinct."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterable

#: The columns that stand before a record's own.
EVENT_COLUMNS = ("_op", "_sequence", "_tx", "_time", "_before", "_unchanged")
#: It follows them where several origins share a file.
ORIGIN_COLUMN = "_origin"
MAX_FOLDER_BYTES = 120

_UNSAFE_CHARACTER = re.compile(
    r"""
      [^\w.-]
    | ^[._]                                           # readers pass over such a name
    | \.\Z                                            # Windows drops a final dot
    | ^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|\Z)).      # and keeps these for its devices
    """,
    re.IGNORECASE | re.VERBOSE,
)


def folder_name(file_name: str, taken: Iterable[str]) -> str:
    """Returns the name of a file's folder, with unsafe characters written as in a URL.

    A digest follows a name that is cut, or that some disks would not tell from a taken one.
    """
    name = _UNSAFE_CHARACTER.sub(_percent_encoded, file_name)
    shortened = name.encode()[:MAX_FOLDER_BYTES].decode(errors="ignore")
    if name and name == shortened and _folded(name) not in map(_folded, taken):
        return name
    digest = hashlib.sha256(file_name.encode()).hexdigest()[:12]
    return f"{shortened}~{digest}"


def column_namer(event_columns: Iterable[str]) -> Callable[[str], str]:
    """Returns a function that gives a field's column a name that none of these has."""
    alternatives = "|".join(event_columns)
    like_an_event_column = re.compile(f"_*({alternatives})", re.IGNORECASE)

    def column_name(field_name: str) -> str:
        if like_an_event_column.fullmatch(field_name):
            return f"_{field_name}"
        return field_name

    return column_name


def _percent_encoded(match: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in match[0].encode())


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKD", name).casefold()
