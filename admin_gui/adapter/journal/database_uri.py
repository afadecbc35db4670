"""Names a database so that SQLite opens it in a given mode."""

from __future__ import annotations

import os
from pathlib import Path
from urllib.parse import quote


def database_uri(path: Path, mode: str) -> str:
    """Returns the URI of a file, in a form that holds for a share of Windows too."""
    return f"file:{quote(os.fsencode(path), safe='')}?mode={mode}"
