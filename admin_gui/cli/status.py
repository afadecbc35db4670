"""The `status` command."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status import monitor
from admin_gui.cli import arguments
from admin_gui.model.readings import OPERATIONS, Overview, Reading
from admin_gui.model.status import FAILING, UPGRADE_ADVICE
from admin_gui.sdk.errors import AdminError


def print_readings(overview: Overview) -> None:
    rows = [["Name", "Kind", "State", *map(str.title, OPERATIONS), "Rate", "Lag", "Remark"]]
    for name, each in overview.readings.items():
        counts = [f"{count:,}" for count in each.counts.values()]
        rows.append(
            [
                name,
                each.entry.kind,
                each.worker.state,
                *counts,
                f"{each.rate:,}/s",
                each.lag,
                each.remark,
            ]
        )
    arguments.print_table(rows)


def _plain(reading: Reading) -> dict[str, Any]:
    worker = reading.worker
    shown = {
        name: getattr(worker, name)
        for name in ("name", "state", "pid", "error", "traceback", "event", "warnings")
    }
    shown |= {
        name: getattr(reading, name)
        for name in ("counts", "rate", "restart_for", "remark", "failure")
    }
    own = ["lag_events", "lag_seconds", "journal_seconds"]
    if worker.kind == "source":
        own = ["progress", "open_transactions"]
    return {**shown, "type": reading.entry.type, **{name: getattr(reading, name) for name in own}}


@click.command("status")
@arguments.environment
@arguments.as_json
def status(folder: Path, as_json: bool) -> None:
    """Print whether the adapter runs, and each source's and target's state, counts, rate and lag."""
    overview = monitor.overview(setup := LoadedEnvironment.load(folder))
    found, readings = overview.status, overview.readings.values()
    if as_json:
        whole = {"running": found.is_running, "pid": found.pid if found.is_running else None}
        whole |= {
            name: getattr(found, name)
            for name in ("state", "started", "account", "message", "awaits_upgrade")
        }
        members = {
            f"{kind}s": [_plain(each) for each in readings if each.entry.kind == kind]
            for kind in ("source", "target")
        }
        arguments.print_json({**whole, **members})
    else:
        since = f" (process {found.pid}, started {found.started[:19].replace('T', ' ')} by {found.account})"
        click.echo(f"{setup.name}: {found.state.lower()}{since if found.is_running else ''}")
        if found.awaits_upgrade:
            click.echo(UPGRADE_ADVICE)
        print_readings(overview)
    causes = [found.message] if found.message else []
    if failing := [each.entry.name for each in readings if each.worker.state in FAILING]:
        causes.append(f"Failing: {', '.join(failing)}.")
    causes += [
        f"{each.entry.name} is paused. {each.blockage}" for each in readings if each.blockage
    ]
    if causes:
        raise AdminError(" ".join(causes))
