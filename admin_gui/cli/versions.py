"""Commands on differences and on the history."""

from __future__ import annotations

import click

from admin_gui.cli import arguments, differences
from admin_gui.cli.calling import call
from admin_gui.cli.load_hints import print_needed_loads
from admin_gui.model import audit, comparison, drift
from admin_gui.model.differences import EXPECTED_HEADING, Difference
from admin_gui.model.hosts import HostPath
from admin_gui.model.naming import written_key
from admin_gui.model.operations import Operation
from admin_gui.model.versions import SavedVersion, SettingsSnapshot
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host
from admin_gui.service.user_list import UserList


@click.command("diff")
@click.argument("left", metavar="DIR")
@click.argument("right", metavar="DIR")
@click.option("--name", help="Only this source or target.")
@arguments.as_json
@arguments.as_csv
def diff(left: str, right: str, name: str | None, as_json: bool, as_csv: bool) -> None:
    """Compare two environments, setting by setting. DIR@VERSION is one from the history."""
    _refuse_both(as_json, as_csv)
    left_folder, left_number = _folder_and_version(left)
    left_title, left_snapshot = _titled_snapshot(left_folder, left_number)
    right_folder, right_number = _folder_and_version(right)
    right_title, right_snapshot = _titled_snapshot(right_folder, right_number)
    if name and not left_snapshot.find(name) and not right_snapshot.find(name):
        raise AdminError(f'Neither side has a source or target named "{name}".')
    found = comparison.differences(left_snapshot, right_snapshot, name)
    if left_folder != right_folder:
        found = drift.with_expected_marked(found, left_snapshot, right_snapshot)
    sides = (left_title, right_title)
    if as_json:
        arguments.print_json([_as_json(each) for each in found])
    elif as_csv:
        _print_csv(audit.comparison_csv(found, sides))
    elif found:
        _print_drift_first(found, sides)
    else:
        click.echo("No differences.")


@click.command("history")
@arguments.environment
@click.argument("number", metavar="[VERSION]", type=int, required=False)
@click.option("--operations", "only_operations", is_flag=True, help="List only the operations.")
@arguments.as_json
@arguments.as_csv
def history(
    folder: HostPath, number: int | None, only_operations: bool, as_json: bool, as_csv: bool
) -> None:
    """List the saved versions and the operations, or print the context.xml of a version.

    JSON has the versions, or with --operations the operations.
    """
    _refuse_both(as_json, as_csv)
    if number is not None:
        files = call(folder, lambda service: service.versions.files(number))
        click.echo(files.context, nl=False)
        return
    versions: list[SavedVersion] = []
    operations: list[Operation] = []
    if not only_operations:
        versions = call(folder, lambda service: service.versions.history())
    if only_operations or not as_json:
        operations = call(folder, lambda service: service.versions.operations())
    items = audit.in_order(versions, operations)
    if as_json:
        arguments.print_json([_item_as_json(item) for item in items])
    elif as_csv:
        _print_csv(audit.history_csv(items))
    else:
        arguments.print_table([_item_as_row(item) for item in items])


@click.command("restore")
@arguments.environment
@click.argument("number", metavar="VERSION", type=int)
@click.argument("name", required=False)
@arguments.asks_first
@arguments.takes_reason
def restore(folder: HostPath, number: int, name: str | None) -> None:
    """Bring back a version, or one source or target of it. That can be undone in turn."""
    restored = call(folder, lambda service: service.versions.restore(number, name))
    click.echo(f"Restored version {number}. Secrets keep their present values.")
    differences.print_secrets_to_enter(restored.secrets_to_enter)
    print_needed_loads(folder)


def _titled_snapshot(folder: HostPath, number: int | None) -> tuple[str, SettingsSnapshot]:
    snapshot = call(folder, lambda service: service.versions.snapshot(number))
    if number is None:
        return snapshot.name, snapshot
    return f"{snapshot.name}, version {number}", snapshot


def _folder_and_version(argument: str) -> tuple[HostPath, int | None]:
    """Reads `DIR` or `DIR@VERSION`.

    A folder's own name may end in @ and a number, so the whole argument is tried first.
    """
    user_list = UserList(Host())
    try:
        return user_list.locate(argument, asks_server=True), None
    except AdminError:
        folder_or_name, at_sign, number = argument.rpartition("@")
        if not at_sign or not number.isdecimal():
            raise
    return user_list.locate(folder_or_name, asks_server=True), int(number)


def _as_json(difference: Difference) -> dict[str, object]:
    return {
        "kind": difference.kind,
        "name": difference.name,
        "key": written_key(difference.key),
        "label": difference.label,
        "left": difference.left,
        "right": difference.right,
        "parts": difference.parts,
        "expected": difference.is_expected,
    }


def _item_as_json(item: audit.HistoryItem) -> dict[str, object]:
    fields = {
        "time": item.time,
        "account": item.account,
        "summary": item.summary,
        "reason": item.reason,
    }
    if isinstance(item, Operation):
        return {"operation": item.kind, "name": item.name or None, **fields}
    return {"version": item.number, **fields}


def _item_as_row(item: audit.HistoryItem) -> list[str]:
    number = "-" if isinstance(item, Operation) else str(item.number)
    return [number, item.time, item.account, audit.with_reason(item)]


def _print_drift_first(found: list[Difference], sides: tuple[str, str]) -> None:
    expected = [each for each in found if each.is_expected]
    unexpected = [each for each in found if not each.is_expected]
    differences.print_differences(unexpected, sides)
    if expected and unexpected:
        click.echo()
    if expected:
        click.echo(f"{EXPECTED_HEADING}:")
        differences.print_differences(expected, sides)


def _print_csv(text: str) -> None:
    """Prints bytes, so that no system changes the ends of its lines."""
    click.echo(text.encode(errors="backslashreplace"), nl=False)


def _refuse_both(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise click.UsageError("Give only one of --json and --csv.")
