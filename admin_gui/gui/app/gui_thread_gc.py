"""Collects garbage on the window's thread alone.

Left to itself Python would collect on any thread, and destroying a Qt object on the wrong one is a crash.
"""

from __future__ import annotations

import gc

from PySide6.QtCore import QObject, QTimer

#: A full collection walks every environment, so it is done once in so many small ones.
_FULL_EVERY = 200


class Collector(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        self._timer = QTimer(self, interval=200)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def _collect(self) -> None:
        young, _, small_collections = gc.get_count()
        if young > 2_000:
            gc.collect(2 if small_collections >= _FULL_EVERY else 1)

    def close(self) -> None:
        self._timer.stop()
        gc.enable()
