"""The commands that mute and test alerts."""

from __future__ import annotations

import re

import click

from admin_gui.cli import arguments, calling
from admin_gui.model.alerts import ALL
from admin_gui.model.hosts import HostPath
from admin_gui.sdk.errors import AdminError

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 24 * 3600}


def _seconds(context: click.Context, option: click.Parameter, text: str) -> float:
    found = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([smhd])", text.strip().lower())
    if found is None:
        raise click.BadParameter("Give a number and a unit, such as 90s, 30m, 2h or 1d.")
    return float(found[1]) * _UNIT_SECONDS[found[2]]


@click.command("mute")
@arguments.environment
@click.argument("name", default=ALL, required=False)
@click.option(
    "--for",
    "seconds",
    default="1h",
    metavar="TIME",
    callback=_seconds,
    help="Such as 30m, 2h or 1d. Default: 1h.",
)
def mute(folder: HostPath, name: str, seconds: float) -> None:
    """Send no alerts for a time, of one source or target or of all."""
    muted = calling.call(folder, lambda service: service.alerts.mute(name, seconds))
    prefix = f"{muted.name}: " if muted.name else ""
    click.echo(arguments.printable(prefix + muted.remark))


@click.command("unmute")
@arguments.environment
@click.argument("name", default=ALL, required=False)
def unmute(folder: HostPath, name: str) -> None:
    """End the mute of one source or target, or every mute."""
    has_ended = calling.call(folder, lambda service: service.alerts.unmute(name))
    click.echo("Alerts are sent again." if has_ended else "There was no such mute.")


@click.command("test-alert")
@arguments.environment
def test_alert(folder: HostPath) -> None:
    """Send a test to each receiver of alerts."""
    results = calling.call(folder, lambda service: service.alerts.send_test())
    for result in results:
        click.echo(arguments.printable(result.text))
    failed = [result.title for result in results if result.fault]
    if failed:
        raise AdminError(f"The test has not reached: {', '.join(failed)}.")
