"""What the window remembers for its user, such as its layout and the last folder of a dialog.

The values are held in memory. Another thread reads and writes their file.
"""

from __future__ import annotations

import logging
import os
import threading
from pathlib import Path

import msgspec
from PySide6.QtCore import QSettings

from admin_gui.sdk import shared_files

log = logging.getLogger(__name__)

# Not `QSettings`, which holds the interpreter, and so the window, until the disk has the file.
_FILE_NAME = "window.json"
#: Is read until there is the other.
_FORMER_FILE_NAME = "window.ini"


class _Store:
    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.values: dict[str, str] = {}
        self.last_writer: threading.Thread | None = None

    def read(self) -> None:
        assert self.path
        try:
            self.values = _stored_values(self.path)
        except OSError:
            log.warning("Cannot read %s.", self.path)


def _stored_values(path: Path) -> dict[str, str]:
    try:
        return msgspec.json.decode(shared_files.read_bytes(path), type=dict[str, str])
    except FileNotFoundError:
        former = QSettings(str(path.with_name(_FORMER_FILE_NAME)), QSettings.Format.IniFormat)
        return {key: str(former.value(key)) for key in former.allKeys()}
    except (ValueError, msgspec.DecodeError):
        log.warning("%s is damaged.", path)
        return {}


def _write(path: Path, key: str, text: str, earlier_writer: threading.Thread | None) -> None:
    """Changes one value, and keeps what other windows have stored meanwhile."""
    if earlier_writer:
        earlier_writer.join()
    draft = path.with_suffix(f".{os.getpid()}.new")
    try:
        content = msgspec.json.encode(_stored_values(path) | {key: text})
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        shared_files.replace(draft, path)
    except (OSError, ValueError):
        log.warning("Cannot write %s.", path)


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
        writer = threading.Thread(target=_write, args=[_store.path, key, text, _store.last_writer])
        _store.last_writer = writer
        writer.start()


def flush() -> None:
    """Waits until all is written."""
    if _store.last_writer:
        _store.last_writer.join()
