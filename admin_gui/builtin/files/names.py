"""Turns the names in events into those of folders and columns, so that no two meet and each stays a name."""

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

# Readers pass over a name that starts with a dot or an underscore. Windows drops a final dot, and has its devices.
_UNSAFE = re.compile(r"[^\w.-]|^[._]|\.\Z|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|\Z)).", re.I)


def folder_name(file: str, taken: Iterable[str]) -> str:
    """Unsafe characters as in a URL. A digest follows a name that is cut, or that some disks take for another."""
    name = _UNSAFE.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), file)
    short = name.encode()[:MAX_FOLDER_BYTES].decode(errors="ignore")
    if name and name == short and _folded(name) not in map(_folded, taken):
        return name
    return f"{short}~{hashlib.sha256(file.encode()).hexdigest()[:12]}"


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKD", name).casefold()


def column_namer(event_columns: Iterable[str]) -> Callable[[str], str]:
    """Returns a function that names a field's column, so that it meets none of these."""
    is_like_ours = re.compile(f"_*({'|'.join(event_columns)})", re.I).fullmatch
    return lambda field: f"_{field}" if is_like_ours(field) else field
