"""Packs what support needs to know of an environment, with no secret and no record's value."""

from __future__ import annotations

import importlib.metadata
import io
import json
import os
import platform
import time
import zipfile
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import msgspec

from admin_gui import __version__
from admin_gui.actions.environments import problems
from admin_gui.actions.running import run_state
from admin_gui.actions.support import own_lines
from admin_gui.actions.versions import snapshots
from admin_gui.adapter.log import log_file
from admin_gui.adapter.metrics import families
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.trends import reading as trend_reading
from admin_gui.environment.folder import CONTEXT, log_path
from admin_gui.environment.history import History
from admin_gui.environment.operations import OperationLog
from admin_gui.model.audit import HistoryItem
from admin_gui.model.readings import Reading
from admin_gui.model.trends import KEPT_SECONDS
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

#: So much of the log's end goes in.
LOG_BYTES = 8 * 2**20
_DAY_SECONDS = 24 * 3600

_ABOUT = """\
A support bundle of the environment {name}, made on {time}.

versions.json   the program, Python, the system, the libraries and the registered packages
context.xml     the settings, without secrets; properties.json has the property tables
status.json     the state, counts and lag of each source and target, and each kind of cause
metrics.txt     the same for Prometheus
history.json    who saved, started or stopped what, and when
trends.json     rate, lag and failures for a day and for 30 days, with starts, stops and alerts
sqlrep.log      the end of the log

{messages}
"""
_WITHOUT_MESSAGES = "What packages and drivers have said is left out, since it may quote records."
_WITH_MESSAGES = (
    "On request, it has what packages and drivers have said, also in problems.json.\n"
    "Secrets are masked in that, but it may quote records."
)


def pack(loaded: LoadedEnvironment, *, with_messages: bool) -> bytes:
    """Returns a zip file. A part that cannot be read is named, and stops no other."""
    parts = _Parts(loaded, with_messages)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, make in parts.makers().items():
            try:
                content = make()
            except (AdminError, OSError) as error:
                # Such an error may quote the line of a file, with a secret in it.
                name = f"{name}.unreadable"
                content = f"It cannot be read ({type(error).__name__}). Problems says why.\n"
            packed.writestr(name, content.encode(errors="backslashreplace"))
    return archive.getvalue()


class _Parts:
    """Makes the text of each file in the bundle."""

    def __init__(self, loaded: LoadedEnvironment, with_messages: bool) -> None:
        self._loaded = loaded
        self._with_messages = with_messages

    def makers(self) -> dict[str, Callable[[], str]]:
        """Returns what makes each file, by the file's name."""
        makers: dict[str, Callable[[], str]] = {
            "README.txt": self._about,
            "versions.json": self._versions,
            CONTEXT: lambda: self._snapshot.files().context,
            "properties.json": lambda: _as_json(self._snapshot.files().tables),
            "status.json": self._status,
            "metrics.txt": partial(families.as_text, self._loaded),
            "history.json": self._history,
            "trends.json": self._trends,
            "sqlrep.log": self._log,
        }
        if self._with_messages:
            makers["problems.json"] = self._problems
        return makers

    @cached_property
    def _snapshot(self) -> snapshots.FilesSnapshot:
        return snapshots.for_copy(self._loaded)

    def _about(self) -> str:
        messages = _WITH_MESSAGES if self._with_messages else _WITHOUT_MESSAGES
        made = time.strftime("%Y-%m-%d %H:%M:%S %Z")
        return _ABOUT.format(name=self._loaded.name, time=made, messages=messages)

    def _versions(self) -> str:
        libraries = {each.name: each.version for each in importlib.metadata.distributions()}
        packages = {
            package.title: {found.name: found.version for found in scan.types}
            for package, scan in self._loaded.scans.items()
            if scan
        }
        return _as_json(
            {
                "program": __version__,
                "python": platform.python_version(),
                "system": platform.platform(),
                "processors": os.cpu_count(),
                "packages": packages,
                "libraries": dict(sorted(libraries.items(), key=str)),
            }
        )

    def _status(self) -> str:
        overview = run_state.readable_overview(self._loaded, with_figures=True)
        status = overview.status
        shown = {
            "state": status.state,
            "started": status.started,
            "account": status.account,
            "has_message": bool(status.message),
            "alert_faults": status.alert_faults,
            "mutes": overview.mutes,
            "sources_and_targets": [self._of_reading(each) for each in overview.readings.values()],
        }
        if self._with_messages:
            shown["message"] = status.message
        return _as_json(shown)

    def _of_reading(self, reading: Reading) -> dict[str, object]:
        worker = reading.worker
        shown: dict[str, object] = {
            "name": reading.entry.name,
            "kind": reading.entry.kind,
            "type": reading.entry.type,
            "state": worker.state,
            "stopped_by": worker.stopped_by,
            "counts": reading.counts,
            "rate": reading.rate,
            "lag_events": reading.lag_events,
            "lag_seconds": reading.lag_seconds,
            "open_transactions": len(reading.open_transactions),
            "changed_since_start": reading.changed_since_start,
            "needs_load": reading.holdings.needs_load,
            "damage": reading.verification.damage,
            "set_aside": reading.set_aside,
            "warnings": len(worker.warnings),
            "failures": worker.failures,
        }
        if worker.error:
            shown["failure_time"] = worker.error_time
            shown["cause"] = worker.cause.text
            shown["frames"] = own_lines.frames(self._loaded.environment, worker.traceback)
        if self._with_messages:
            shown["error"] = worker.error
            shown["traceback"] = worker.traceback
            shown["warnings"] = worker.warnings
        return shown

    def _history(self) -> str:
        folder = self._loaded.folder
        saves = [_without_reason(each) for each in History(folder).versions()]
        operations = [_without_reason(each) for each in OperationLog(folder).read()]
        return _as_json({"saves": saves, "operations": operations})

    def _trends(self) -> str:
        now = time.time()
        environment = self._loaded.environment
        shown = {}
        for title, seconds in {"day": _DAY_SECONDS, "30 days": KEPT_SECONDS}.items():
            trend = trend_reading.trend(environment, "", seconds, now, now)
            points = [msgspec.structs.asdict(point) for point in trend.points]
            shown[title] = {"step": trend.step, "marks": trend.marks, "points": points}
        return _as_json(shown)

    def _log(self) -> str:
        lines = _last_lines(self._loaded.folder)
        if not self._with_messages:
            lines = list(own_lines.own_lines(self._loaded.environment, lines))
        return "".join(f"{line}\n" for line in lines)

    def _problems(self) -> str:
        return _as_json(
            [
                {"severity": problem.severity, "name": problem.name, "message": problem.message}
                for problem in problems.problems(self._loaded)
            ]
        )


def _without_reason(item: HistoryItem) -> dict[str, str]:
    """Returns who did what and when. The reason is free text, and may name a record."""
    return {"time": item.time, "account": item.account, "summary": item.summary}


def _last_lines(folder: Path) -> list[str]:
    """Returns the whole lines in the last `LOG_BYTES` of the log, also from before a roll."""
    data = b""
    for number in (0, 1):
        path = log_file.rolled(log_path(folder), number)
        if len(data) < LOG_BYTES and path.exists():
            with shared_files.open_to_read(path) as file:
                wanted = LOG_BYTES - len(data)
                file.seek(max(0, path.stat().st_size - wanted))
                data = file.read(wanted) + data
    lines = data.decode(errors="replace").split("\n")[:-1]
    if len(data) >= LOG_BYTES:
        return lines[1:]  # the first may lack its beginning
    return lines


def _as_json(data: object) -> str:
    return json.dumps(msgspec.to_builtins(data), indent=1) + "\n"
