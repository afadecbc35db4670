"""Collects garbage on the window's thread alone.

Left to itself, Python collects on any thread, and destroying a Qt object on the wrong one crashes.
"""

from __future__ import annotations

import gc

from PySide6.QtCore import QObject, QTimer

#: So many new objects are worth a collection.
_YOUNG_OBJECTS = 2_000
#: A full collection walks every environment, so it is done once in so many small ones.
_FULL_EVERY = 200


class GarbageCollector(QObject):
    """Stands in for the automatic collection, which `tune_window_process` switches off."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._timer = QTimer(self, interval=200)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def close(self) -> None:
        """Stops collecting."""
        self._timer.stop()

    def _collect(self) -> None:
        young_objects, _, small_collections = gc.get_count()
        if young_objects <= _YOUNG_OBJECTS:
            return
        if small_collections >= _FULL_EVERY:
            gc.collect()
        else:
            gc.collect(generation=1)
