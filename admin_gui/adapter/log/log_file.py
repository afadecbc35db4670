"""Writes sqlrep.log. Only the startup block has lines that do not begin with a time, so no text can pass for one."""

from __future__ import annotations

import contextlib
import getpass
import os
import re
from datetime import date, datetime
from functools import partial
from pathlib import Path

from admin_gui.environment.files import locked
from admin_gui.environment.folder import log_path, logs_folder, make_private
from admin_gui.model.startup import Startup
from admin_gui.sdk.errors import AdminError

ROLL_BYTES = 10 * 2**20
KEPT_FILES = 5
MAX_LINE = 64 * 1024
BLOCK_HEADING = "ART0411I: User/Generic Target information at startup:"
ADAPTER = "adapter"
#: How the line begins that marks a start, and a Check.
STARTED, CHECKED = "Started by", "Check by"
#: In what a worker prints, this begins a log record, whose level follows.
RECORD = "\x1e"

_UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")
_LICENSE_LABELS = {
    "serial_number": "Serial Number",
    "license_key": "License Key",
    "customer_id": "Customer ID",
    "customer_name": "Customer Name",
    "operating_system": "Operating System",
    "product_name": "Product Name",
    "product_code": "Product Code",
    "product_version": "Product Version",
}


def account() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "an unnamed account"


def one_line(text: str) -> str:
    if len(text) > MAX_LINE:
        text = f"{text[:MAX_LINE]}… ({len(text) - MAX_LINE:,} more characters)"
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def lines(level: str, name: str, text: str) -> str:
    prefix = f"{datetime.now().isoformat(' ', 'milliseconds')} {level:<7} [{one_line(name)}] "
    return "".join(f"{prefix}{one_line(line)}\n" for line in text.splitlines())


def days_remaining(startup: Startup) -> int | None:
    try:
        return (date.fromisoformat(startup.license.get("expiration_date", "")) - date.today()).days
    except ValueError:
        return None


def block_fields(startup: Startup) -> list[tuple[str, str | None]]:
    """The labels and values of the startup block. A heading has no value."""
    version = f"{startup.version} [{startup.build_date}]" if startup.build_date else startup.version
    fields: list[tuple[str, str | None]] = [
        ("Type", startup.type),
        ("Name", startup.name),
        ("Description", startup.description),
        ("Version", version.strip()),
    ]
    if startup.license:
        fields.append(("License Details", None))
        fields += [
            (label, startup.license[key])
            for key, label in _LICENSE_LABELS.items()
            if startup.license.get(key)
        ]
        if (days := days_remaining(startup)) is not None:
            left = f"{days} days remaining" if days >= 0 else f"expired {-days} days ago"
            fields.append(
                (
                    "Expiration Date",
                    f"{startup.license['expiration_date'].replace('-', '/')} ({left})",
                )
            )
    fields.append(("State", startup.state))
    return [*fields, ("Reason", startup.reason)] if startup.reason else fields


def startup_text(startup: Startup, occasion: str) -> str:
    """What one source or target printed while it came up, and then how that went."""
    level = "INFO" if startup.state in ("Active", "Disabled") else "ERROR"
    text = lines("INFO", startup.name, startup.output) + lines(
        "ERROR", startup.name, startup.traceback
    )
    text += lines(
        level, startup.name, one_line(f"{occasion}: {startup.state}. {startup.reason}".strip())
    )
    if startup.kind == "target" and startup.state != "Disabled":
        rows = (
            label if value is None else f"{label} : {one_line(value)}"
            for label, value in block_fields(startup)
        )
        text += "\n".join([BLOCK_HEADING, *rows, ""])
    return text


def append(folder: Path, text: str) -> None:
    """Add text in one write, so that several processes can share the file."""
    path = log_path(folder)
    if logs_folder(folder).is_symlink():
        for number in range(KEPT_FILES + 1):
            make_private(rolled(path, number))
    try:
        if _is_full(path):
            _roll(path)
        with open(path, "ab", buffering=0, opener=partial(os.open, mode=0o600)) as file:
            data = text.encode(errors="backslashreplace")
            while data:  # a full disk first cuts a write short, and only then gives an error
                data = data[file.write(data) :]
    except OSError as error:
        raise AdminError(f"Cannot write {path}: {error.strerror}.") from None


def rolled(path: Path, number: int) -> Path:
    return path.with_name(f"{path.name}.{number}") if number else path


def _is_full(path: Path) -> bool:
    try:
        return path.stat().st_size >= ROLL_BYTES
    except FileNotFoundError:
        return False


def _roll(path: Path) -> None:
    # Windows refuses to rename a file that a reader holds open; the next write tries again.
    with locked(path.with_name(".lock")), contextlib.suppress(PermissionError):
        if not _is_full(path):
            return
        aside = path.with_suffix(".rolling")
        os.replace(path, aside)
        for number in range(KEPT_FILES, 1, -1):
            with contextlib.suppress(FileNotFoundError):
                os.replace(rolled(path, number - 1), rolled(path, number))
        os.replace(aside, rolled(path, 1))
