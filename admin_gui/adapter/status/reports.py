"""The record of a Check or of a real start, kept in the state folder for the Startup view."""

from __future__ import annotations

import json
from datetime import datetime
from pathlib import Path

import msgspec

from admin_gui.adapter.log import log_file
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE, state_folder
from admin_gui.model.run_state import Occasion
from admin_gui.model.startup import Startup
from admin_gui.sdk import shared_files


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


class Report(msgspec.Struct):
    """How each source and target came up on one occasion. The fields are keys in its file."""

    occasion: Occasion
    time: str = msgspec.field(default_factory=_now)
    account: str = msgspec.field(default_factory=log_file.account)
    startups: dict[str, Startup] = {}
    #: Of a Check, the `fingerprint` of each entry's settings.
    fingerprints: dict[str, dict[str, str]] = {}

    def write(self, folder: Path) -> None:
        """Replaces the last report of its occasion."""
        state_folder(folder)
        # Unlike msgspec, json can store the half characters that a package's texts may have.
        content = json.dumps(msgspec.to_builtins(self))
        write_file(report_path(folder, self.occasion), content.encode())


def report_path(folder: Path, occasion: Occasion) -> Path:
    """Returns where the last report of an occasion is kept."""
    return folder / STATE / f"{occasion.lower()}.json"


def last_report(folder: Path, occasion: Occasion) -> Report | None:
    """Returns the last report of an occasion, or None if there is none or it is damaged."""
    try:
        content = shared_files.read_bytes(report_path(folder, occasion))
        return msgspec.convert(json.loads(content), Report)
    except (OSError, ValueError, msgspec.ValidationError):
        return None
