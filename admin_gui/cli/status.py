"""The `status` command."""

from __future__ import annotations

import click
import msgspec

from admin_gui.cli import arguments, calling
from admin_gui.model.alerts import ALL
from admin_gui.model.entries import Kind
from admin_gui.model.hosts import HostPath
from admin_gui.model.readings import OPERATIONS, Overview, Reading
from admin_gui.model.status import UPGRADE_ADVICE
from admin_gui.sdk.errors import AdminError


@click.command("status")
@arguments.environment
@arguments.as_json
def status(folder: HostPath, as_json: bool) -> None:
    """Print whether the adapter runs, and the state, counts, rate and lag of all in it."""
    overview = calling.call(folder, lambda service: service.observing.overview())
    if as_json:
        arguments.print_json(_overview_as_json(overview))
    else:
        _print_heading(overview)
        print_readings(overview)
    if overview.failures:
        raise AdminError(" ".join(overview.failures))


def print_readings(overview: Overview) -> None:
    """Prints a table with a row for each source and target."""
    rows = [["Name", "Kind", "State", *map(str.title, OPERATIONS), "Rate", "Lag", "Remark"]]
    for name, reading in overview.readings.items():
        counts = [f"{count:,}" for count in reading.counts.values()]
        figures = [*counts, f"{reading.rate:,}/s", reading.lag]
        rows.append([name, reading.entry.kind, reading.worker.state, *figures, reading.remark])
    arguments.print_table(rows)


def _print_heading(overview: Overview) -> None:
    adapter = overview.status
    heading = f"{overview.environment_name}: {adapter.state.lower()}"
    if adapter.is_running:
        started = adapter.started[:19].replace("T", " ")
        heading += f" (process {adapter.pid}, started {started} by {adapter.account})"
    click.echo(heading)
    if adapter.awaits_upgrade:
        click.echo(UPGRADE_ADVICE)
    for warning in overview.records.warnings:
        click.echo(arguments.printable(warning))
    for faults in adapter.alert_faults.values():
        click.echo("\n".join(map(arguments.printable, faults)))
    for mute in overview.mutes:
        if mute.name == ALL:
            click.echo(arguments.printable(mute.remark))


def _overview_as_json(overview: Overview) -> dict[str, object]:
    adapter = overview.status
    readings = overview.readings.values()
    return {
        "running": adapter.is_running,
        "pid": adapter.pid if adapter.is_running else None,
        "state": adapter.state,
        "started": adapter.started,
        "account": adapter.account,
        "message": adapter.message,
        "awaits_upgrade": adapter.awaits_upgrade,
        "warnings": overview.records.warnings,
        "alert_faults": adapter.alert_faults,
        "mutes": msgspec.to_builtins(overview.mutes),
        "sources": [_reading_as_json(each) for each in readings if each.entry.kind == Kind.SOURCE],
        "targets": [_reading_as_json(each) for each in readings if each.entry.kind == Kind.TARGET],
    }


def _reading_as_json(reading: Reading) -> dict[str, object]:
    worker = reading.worker
    shown: dict[str, object] = {
        "name": worker.name,
        "state": worker.state,
        "pid": worker.pid,
        "error": worker.error,
        "traceback": worker.traceback,
        "event": worker.event,
        "warnings": worker.warnings,
        "counts": reading.counts,
        "rate": reading.rate,
        "restart_for": reading.restart_for,
        "remark": reading.remark,
        "failure": reading.failure,
        "type": reading.entry.type,
        "set_aside": msgspec.to_builtins(reading.set_aside),
    }
    if worker.kind == Kind.SOURCE:
        shown["progress"] = reading.progress
        shown["open_transactions"] = reading.open_transactions
    else:
        shown["lag_events"] = reading.lag_events
        shown["lag_seconds"] = reading.lag_seconds
        shown["lagging"] = reading.is_lagging
        shown["journal_seconds"] = reading.journal_seconds
        shown["needs_load"] = reading.holdings.needs_load
        shown["load"] = msgspec.to_builtins(reading.holdings.load)
        shown["proved_equal_time"] = reading.verification.proved_time or None
    return shown
