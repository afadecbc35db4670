"""Writes the window's own log, on a thread of its own.

A module logs through `logging.getLogger(__name__)`. No log line may hold a setting's value, since
any of them may be a secret. An exception's words often quote one, so most are left out here.
"""

from __future__ import annotations

import contextlib
import logging
import queue
import threading
import traceback
from collections.abc import Iterator
from io import TextIOWrapper
from logging.handlers import QueueHandler, QueueListener, RotatingFileHandler
from pathlib import Path
from typing import Any

_MAX_BYTES = 1_000_000
_OLD_FILES = 3
_FORMAT = "%(asctime)s %(levelname)-7s [%(process)d] %(name)s: %(message)s"
#: The words of these name code, and not the user's data.
_QUOTABLE_ERRORS = (AttributeError, ImportError, NameError)

log = logging.getLogger(__name__)
_current_file: Path | None = None


def current_file() -> Path | None:
    """Returns the file that the log goes to, if it is being written."""
    return _current_file


@contextlib.contextmanager
def writing_to(file: Path, *, debug: bool = False) -> Iterator[None]:
    """Writes the log while the block runs. `debug` adds details, and prints each line too."""
    global _current_file
    records: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    sender = QueueHandler(records)
    sender.setFormatter(_FormatterWithoutSecrets(_FORMAT))
    log_file = _LogFile(
        file,
        maxBytes=_MAX_BYTES,
        backupCount=_OLD_FILES,
        encoding="utf-8",
        errors="backslashreplace",
        delay=True,
    )
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.DEBUG if debug else logging.ERROR)
    writer = QueueListener(records, log_file, terminal, respect_handler_level=True)

    logger = logging.getLogger("admin_gui")
    logger.setLevel(logging.DEBUG if debug else logging.INFO)
    logger.addHandler(sender)
    former_hook = threading.excepthook
    threading.excepthook = _log_end_of_thread
    _current_file = file
    writer.start()
    try:
        yield
    finally:
        _current_file = None
        threading.excepthook = former_hook
        logger.removeHandler(sender)
        logger.setLevel(logging.NOTSET)
        writer.stop()
        log_file.close()


def _log_end_of_thread(failure: threading.ExceptHookArgs) -> None:
    log.error("A thread has ended with an error.", exc_info=failure.exc_value)


class _LogFile(RotatingFileHandler):
    """Makes its folder with the first line. A log that cannot be written stops nothing."""

    def _open(self) -> TextIOWrapper:
        Path(self.baseFilename).parent.mkdir(parents=True, exist_ok=True)
        return super()._open()


class _FormatterWithoutSecrets(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        """Formats a record afresh, since another handler may have left its full text in it."""
        record.exc_text = None
        return super().format(record)

    def formatException(self, exc_info: Any) -> str:
        """Returns the type and the calls of an exception, and of those that led to it."""
        lines: list[str] = []
        seen: list[BaseException] = []
        error: BaseException | None = exc_info[1]
        while error is not None and error not in seen:
            prefix = "Caused by " if seen else ""
            lines.append(f"  {prefix}{_summary(error)}")
            # Without the lines of source, for which the window's thread would read files.
            for frame, line in traceback.walk_tb(error.__traceback__):
                lines.append(f"    {frame.f_code.co_filename}:{line} in {frame.f_code.co_name}")
            seen.append(error)
            error = error.__cause__ or error.__context__
        return "\n".join(lines)


def _summary(error: BaseException) -> str:
    name = type(error).__name__
    if isinstance(error, _QUOTABLE_ERRORS):
        return f"{name}: {error}"
    if isinstance(error, OSError) and error.strerror:
        return f"{name}: {error.strerror}"
    return name
