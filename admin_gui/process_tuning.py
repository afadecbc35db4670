"""Tunes the interpreter for each kind of process. A process calls its function once, at its entry.

These settings hold for all threads, so no other module changes them.

The switch interval is how long a thread waits for the interpreter while another one is busy. By
default that is 5 ms, which is long for a thread that needs it often and briefly.
"""

import atexit
import gc
import sys

_REUSED_BYTES = 8 * 2**20


def tune_command_process() -> None:
    """Tunes the program's own process, which for most commands lasts a tenth of a second."""
    # Imports make many objects and no garbage, and the last collection only delays the exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    _reuse_freed_memory()


def tune_source_process() -> None:
    """Tunes a process that reads a source."""
    # The journal's writer needs the interpreter for moments only, between long calls into SQLite.
    sys.setswitchinterval(0.0003)
    _reuse_freed_memory()


def tune_target_process() -> None:
    """Tunes a process that delivers events to a target."""
    # A thread that talks to a server waits for the interpreter after each of its answers.
    sys.setswitchinterval(0.0001)
    # Records form no cycles, yet the collector would walk through those of a batch again and again.
    gc.set_threshold(200_000)
    _reuse_freed_memory()


def tune_window_process() -> None:
    """Tunes the window's process, which collects its garbage in `gui.app.gui_thread_gc`."""
    # Each call from Qt into Python waits this long for a busy background thread.
    sys.setswitchinterval(0.00005)
    # Python would collect on any thread, and destroying a Qt object on the wrong one is a crash.
    gc.disable()


def keep_existing_objects() -> None:
    """Spares the collector all objects so far, for a process in which they live to its end."""
    gc.freeze()


def _reuse_freed_memory() -> None:
    """Keeps the memory of one journal block for the next, where fresh pages would cost more.

    The GNU C library gives memory back to the system once twice its largest freed piece is free.
    """
    large_piece = bytes(_REUSED_BYTES)
    del large_piece
