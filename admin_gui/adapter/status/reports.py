"""The record of a Check or of a real start, kept in the state folder for the Startup view."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from admin_gui.adapter.log.log_file import account
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE, state_folder
from admin_gui.model.startup import Startup

Occasion = Literal["Check", "Start"]


@dataclass
class Report:
    occasion: Occasion
    time: str = field(
        default_factory=lambda: datetime.now().astimezone().isoformat(timespec="milliseconds")
    )
    account: str = field(default_factory=account)
    startups: dict[str, Startup] = field(default_factory=dict)
    #: Of a Check, the `fingerprint` of each entry's settings.
    fingerprints: dict[str, dict[str, str]] = field(default_factory=dict)

    def write(self, folder: Path) -> None:
        state_folder(folder)
        write_file(report_path(folder, self.occasion), json.dumps(asdict(self)).encode())


def report_path(folder: Path, occasion: Occasion) -> Path:
    return folder / STATE / f"{occasion.lower()}.json"


def last_report(folder: Path, occasion: Occasion) -> Report | None:
    try:
        plain = json.loads(report_path(folder, occasion).read_bytes())
        return Report(
            **{
                **plain,
                "startups": {name: Startup(**each) for name, each in plain["startups"].items()},
            }
        )
    except (OSError, ValueError, TypeError, LookupError, AttributeError):
        return None
