"""Commands that set something aside, and list and settle it."""

from __future__ import annotations

from datetime import datetime
from typing import BinaryIO

import click

from admin_gui.cli import arguments, calling
from admin_gui.model.hosts import HostPath
from admin_gui.model.set_aside import RecordAtFault, SetAsideItem
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.plurals import counted
from admin_gui.service import EnvironmentService

#: One byte more than an event may have, so that a longer one is refused and not cut.
_MOST_READ = 64 * 2**20 + 1
#: Its limit keeps it within what SQLite can hold.
_ITEM_NUMBER = click.IntRange(1, 2**62)
_some_items = click.option(
    "--item",
    "ids",
    type=_ITEM_NUMBER,
    metavar="N",
    multiple=True,
    help="Just this item.",
)


@click.command("set-aside")
@arguments.environment
@click.argument("name")
@click.option(
    "--tx", "named", metavar="ID", multiple=True, help="An unreadable line is of this transaction."
)
@click.option("--alone", is_flag=True, help="An unreadable line is of no open transaction.")
@arguments.asks_first
@arguments.takes_reason
def set_aside(folder: HostPath, name: str, named: tuple[str, ...], alone: bool) -> None:
    """Put what a target or source is stuck on onto its list, and go on."""
    if named and alone:
        raise click.UsageError("Give --tx or --alone, not both.")
    transactions = list(named) if named or alone else None
    path = calling.call(folder, lambda service: service.running.set_aside(name, transactions))
    click.echo(f"Set aside in {path}")


@click.command("list-aside")
@arguments.environment
@click.argument("name", required=False)
@click.option("--all", "with_settled", is_flag=True, help="Also the latest items that are settled.")
@arguments.as_json
def list_aside(folder: HostPath, name: str | None, with_settled: bool, as_json: bool) -> None:
    """Print what is set aside. With --json, each item has its record at fault."""
    listed = calling.call(folder, lambda service: service.set_aside.listed(name))
    shown = [item for item in listed.items if with_settled or not item.state.is_settled]
    if as_json:
        arguments.print_json(calling.call(folder, lambda service: _as_json(service, shown)))
    elif shown:
        heading = ["Item", "Name", "State", "When", "By", "What", "Why"]
        arguments.print_table([heading, *map(_row, shown)])
    else:
        click.echo("Nothing is set aside.")
    if listed.left_out:
        click.echo(f"{listed.left_out:,} more are not shown.", err=True)


def _time_of(item: SetAsideItem) -> str:
    return datetime.fromtimestamp(item.time).astimezone().isoformat(timespec="seconds")


def _row(item: SetAsideItem) -> list[str]:
    when = _time_of(item)[:19].replace("T", " ")
    why = f"{item.reason} {item.note}"
    return [str(item.id), item.name, item.state, when, item.account, item.what, why]


def _as_json(service: EnvironmentService, shown: list[SetAsideItem]) -> list[dict[str, object]]:
    return [_item_as_json(item, service.set_aside.record_at_fault(item.id)) for item in shown]


def _item_as_json(item: SetAsideItem, record: RecordAtFault) -> dict[str, object]:
    return {
        "item": item.id,
        "name": item.name,
        "kind": item.kind,
        "state": item.state,
        "time": _time_of(item),
        "account": item.account,
        "reason": item.reason,
        "note": item.note,
        "events": item.events,
        "files": item.files,
        "transactions": item.transactions,
        "record": record.text,
        "mended": record.mended,
        "path": record.path,
    }


@click.command("mend")
@arguments.environment
@click.argument("item", type=_ITEM_NUMBER)
@click.argument("file", type=click.File("rb"))
def mend(folder: HostPath, item: int, file: BinaryIO) -> None:
    """Put the events in FILE, or with - standard input, in the place of an unreadable line."""
    text = file.read(_MOST_READ)
    fault = calling.call(folder, lambda service: service.set_aside.mend(item, text))
    if fault:
        raise AdminError(fault)
    click.echo("Mended. It can be resent.")


@click.command("resend")
@arguments.environment
@click.argument("name")
@_some_items
@arguments.asks_first
@arguments.takes_reason
def resend(folder: HostPath, name: str, ids: tuple[int, ...]) -> None:
    """Resend what was set aside for a target, or a source's mended lines."""
    events = calling.call(folder, lambda service: service.set_aside.resend(name, ids))
    if not events:
        click.echo("Nothing on its list waits to be resent.")
    elif calling.call(folder, lambda service: service.set_aside.wait_for_resend(name, ids)):
        click.echo(f"Resent {counted(events, 'event')}.")
    else:
        click.echo(f"It will get {counted(events, 'event')} when it next runs.")


@click.command("discard")
@arguments.environment
@click.argument("name")
@_some_items
@arguments.asks_first
@arguments.takes_reason
def discard(folder: HostPath, name: str, ids: tuple[int, ...]) -> None:
    """Delete what was set aside. A target that lacks it stays marked."""
    events = calling.call(folder, lambda service: service.set_aside.discard(name, ids))
    click.echo(f"Discarded {counted(events, 'event')}.")


@click.command("accept-difference")
@arguments.environment
@click.argument("name")
@_some_items
@arguments.asks_first
@arguments.takes_reason
def accept_difference(folder: HostPath, name: str, ids: tuple[int, ...]) -> None:
    """Let a target count as well, although it lacks discarded events."""
    events = calling.call(folder, lambda service: service.set_aside.accept(name, ids))
    click.echo(f"Accepted that it lacks {counted(events, 'event')}.")
