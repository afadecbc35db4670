"""The parameter types for files and folders."""

from __future__ import annotations

import os
from pathlib import Path

from admin_gui.sdk.parameters.base import Parameter, parameter_type


@parameter_type
class File(Parameter):
    """Takes a file's path. The target gets an absolute `Path`."""

    kind = "file"
    is_path = True

    @property
    def takes_any_text(self) -> bool:
        """Says yes, since the file need not exist."""
        return True

    def _parse(self, text: str, folder: Path | None) -> Path:
        path = os.path.join(folder or "", os.path.expanduser(text))
        return Path(os.path.abspath(path))


@parameter_type
class Directory(File):
    """Takes a folder's path. The target gets an absolute `Path`."""

    kind = "directory"
