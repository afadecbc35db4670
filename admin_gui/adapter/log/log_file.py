"""Writes sqlrep.log.

Only the startup block has lines that do not begin with a time, so no text can pass for one.
"""

from __future__ import annotations

import contextlib
import os
import re
from datetime import datetime
from pathlib import Path

from admin_gui.environment import accounts
from admin_gui.environment.file_rights import make_private
from admin_gui.environment.files import locked
from admin_gui.environment.folder import log_path, logs_folder
from admin_gui.model import log
from admin_gui.model.entries import Kind
from admin_gui.model.log import LogLevel
from admin_gui.model.startup import Startup, StartupState
from admin_gui.model.startup_block import block_fields
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

ROLL_BYTES = 10 * 2**20
KEPT_FILES = 5
MAX_LINE = 64 * 1024
BLOCK_HEADING = "ART0411I: User/Generic Target information at startup:"
ADAPTER = log.ADAPTER
account = accounts.account
#: How the line begins that marks a start.
STARTED = "Started by"
#: How the line begins that marks a Check.
CHECKED = "Check by"
#: How the line begins that tells of an alert which has reached a receiver.
ALERT_SENT = "Alert sent:"
#: In what a worker prints, this begins a log record, whose level follows.
RECORD = "\x1e"

_UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")


def one_line(text: str) -> str:
    """Returns a text with its line breaks and control characters escaped, and cut if it is huge."""
    if len(text) > MAX_LINE:
        text = f"{text[:MAX_LINE]}… ({len(text) - MAX_LINE:,} more characters)"
    return _UNPRINTABLE.sub(_escaped, text)


def _escaped(character: re.Match[str]) -> str:
    return character[0].encode("unicode_escape").decode()


def lines(level: str, name: str, text: str) -> str:
    """Returns a text with the time, the level and the name before each of its lines."""
    now = datetime.now().isoformat(" ", "milliseconds")
    prefix = f"{now} {level:<7} [{one_line(name)}] "
    return "".join(f"{prefix}{one_line(line)}\n" for line in text.splitlines())


def startup_text(startup: Startup, occasion: str) -> str:
    """Returns the lines for what a source or target printed as it came up, and how that went."""
    is_disabled = startup.state == StartupState.DISABLED
    level = LogLevel.ERROR
    if is_disabled or startup.state == StartupState.ACTIVE:
        level = LogLevel.INFO
    outcome = f"{occasion}: {startup.state}. {startup.reason}".strip()
    text = lines(LogLevel.INFO, startup.name, startup.output)
    text += lines(LogLevel.ERROR, startup.name, startup.traceback)
    text += lines(level, startup.name, one_line(outcome))
    if startup.kind == Kind.TARGET and not is_disabled:
        text += _block(startup)
    return text


def _block(startup: Startup) -> str:
    rows = [BLOCK_HEADING]
    for label, value in block_fields(startup):
        if value is None:
            rows.append(label)
        else:
            rows.append(f"{label} : {one_line(value)}")
    return "".join(f"{row}\n" for row in rows)


def append(folder: Path, text: str) -> None:
    """Adds text in one write, so that several processes can share the file."""
    path = log_path(folder)
    if logs_folder(folder).is_symlink():
        # The folder may be one that many share, so the files themselves must be private.
        for number in range(KEPT_FILES + 1):
            make_private(rolled(path, number))
    data = text.encode(errors="backslashreplace")
    try:
        if _is_full(path):
            _roll(path)
        with shared_files.open_to_append(path, 0o600) as file:
            # A full disk first cuts a write short, and only then gives an error.
            while data:
                written = file.write(data)
                data = data[written:]
    except OSError as error:
        raise AdminError(f"Cannot write {path}: {error.strerror}.") from None


def add_message(folder: Path, level: LogLevel, name: str, text: str) -> None:
    """Logs a text under the name of a source, a target or the `ADAPTER`."""
    append(folder, lines(level, name, text))


def rolled(path: Path, number: int) -> Path:
    """Returns the name that the log has after so many rolls."""
    if number == 0:
        return path
    return path.with_name(f"{path.name}.{number}")


def _is_full(path: Path) -> bool:
    try:
        return path.stat().st_size >= ROLL_BYTES
    except FileNotFoundError:
        return False


def _roll(path: Path) -> None:
    # Windows refuses to rename a file that another program holds open; the next write tries again.
    with locked(path.with_name(".lock")), contextlib.suppress(PermissionError):
        if not _is_full(path):
            return
        aside = path.with_suffix(".rolling")
        os.replace(path, aside)
        for number in range(KEPT_FILES, 1, -1):
            with contextlib.suppress(FileNotFoundError):
                shared_files.replace(rolled(path, number - 1), rolled(path, number))
        shared_files.replace(aside, rolled(path, 1))
