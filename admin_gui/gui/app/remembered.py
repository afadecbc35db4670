"""What the window remembers for its user, such as its layout and the last folder of a dialog.

The values are held in memory. Another thread reads and writes their file.
"""

from __future__ import annotations

import logging
import threading
from pathlib import Path

from PySide6.QtCore import QSettings

log = logging.getLogger(__name__)

_FILE_NAME = "window.ini"


class _Store:
    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.values: dict[str, str] = {}
        self.last_writer: threading.Thread | None = None

    def read(self) -> None:
        settings = self._open()
        self.values = {key: str(settings.value(key)) for key in settings.allKeys()}

    def write(self, key: str, text: str, earlier_writer: threading.Thread | None) -> None:
        if earlier_writer:
            earlier_writer.join()
        settings = self._open()
        settings.setValue(key, text)
        settings.sync()
        if settings.status() != QSettings.Status.NoError:
            log.warning("Cannot write %s.", self.path)

    def _open(self) -> QSettings:
        return QSettings(str(self.path), QSettings.Format.IniFormat)


_store = _Store(None)


def load(config_folder: Path) -> None:
    """Reads the values, before there is a window."""
    flush()
    _store.path = config_folder / _FILE_NAME
    reader = threading.Thread(target=_store.read)
    reader.start()
    reader.join()


def value(key: str, default: str = "") -> str:
    """Returns a remembered text."""
    return _store.values.get(key, default)


def set_value(key: str, text: str) -> None:
    """Remembers a text. It reaches the file a moment later."""
    if _store.values.get(key) == text:
        return
    _store.values[key] = text
    if _store.path:
        writer = threading.Thread(target=_store.write, args=[key, text, _store.last_writer])
        _store.last_writer = writer
        writer.start()


def flush() -> None:
    """Waits until all is written."""
    if _store.last_writer:
        _store.last_writer.join()
