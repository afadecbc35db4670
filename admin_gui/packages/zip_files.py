"""Opens a zip file, wheel or jar, and puts what is wrong with it into the user's words."""

from __future__ import annotations

import contextlib
import zipfile
from collections.abc import Iterator
from pathlib import Path

from admin_gui.sdk.errors import AdminError


@contextlib.contextmanager
def open_zip(path: Path, *, action: str, noun: str) -> Iterator[zipfile.ZipFile]:
    """Opens it for a `with` block, and turns any error in that block into an `AdminError`.

    The messages read "Cannot `action` it" and "It cannot be read as a `noun`".
    """
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except AdminError:
        raise
    except OSError as error:
        raise AdminError(f"Cannot {action} {path}: {error.strerror or error}.") from None
    except Exception as error:
        # zipfile raises errors of many kinds for a damaged file.
        raise AdminError(
            f"{path} cannot be read as a {noun} ({error}). Build or fetch it again."
        ) from None
