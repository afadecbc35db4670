"""Notes each time that the main thread touches a file under a folder."""

import functools
import os
import sys
import threading
import traceback

import pytest
from PySide6.QtCore import QSettings

from admin_gui.gui.app import remembered

#: Python raises no audit event for these.
_UNAUDITED = ("stat", "lstat", "access", "readlink")
_watches = []


def _note(event, arguments):
    if _watches and threading.current_thread() is threading.main_thread():
        _watches[-1].note(event, arguments)


@functools.cache
def _add_audit_hook():
    sys.addaudithook(_note)  # it cannot be removed again


def _noting(function):
    def noting(*arguments, **keywords):
        _note(function.__name__, arguments)
        return function(*arguments, **keywords)

    return noting


class DiskWatch:
    """Within its block, `touches` gets the file and our own frames of each."""

    def __init__(self, folder):
        self.touches = []
        self._folder = str(folder)
        self._patches = pytest.MonkeyPatch()

    def __enter__(self):
        _add_audit_hook()
        for name in _UNAUDITED:
            self._patches.setattr(os, name, _noting(getattr(os, name)))
        self._patches.setattr(remembered, "QSettings", _NotingSettings)
        _watches.append(self)
        return self

    def __exit__(self, *_):
        _watches.remove(self)
        self._patches.undo()

    def note(self, event, arguments):
        if not arguments or not isinstance(arguments[0], str | bytes | os.PathLike):
            return
        path = os.fsdecode(arguments[0])
        if path.startswith(self._folder):
            frames = [each for each in traceback.extract_stack() if "admin_gui" in each.filename]
            self.touches.append((event, path, [f"{each.name}:{each.lineno}" for each in frames]))


class _NotingSettings(QSettings):
    """Qt reads this file itself, where no hook of Python's sees it."""

    def __init__(self, path, *arguments):
        _note("QSettings", [path])
        super().__init__(path, *arguments)
