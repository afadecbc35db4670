"""Commands on differences and on the history."""

from __future__ import annotations

from pathlib import Path

import click

from admin_gui.cli import arguments, differences
from admin_gui.cli.calling import call, call_host
from admin_gui.model import comparison
from admin_gui.model.differences import Difference
from admin_gui.model.naming import written_key
from admin_gui.model.versions import SettingsSnapshot
from admin_gui.sdk.errors import AdminError


@click.command("diff")
@click.argument("left", metavar="DIR")
@click.argument("right", metavar="DIR")
@click.option("--name", help="Only this source or target.")
@arguments.as_json
def diff(left: str, right: str, name: str | None, as_json: bool) -> None:
    """Compare two environments, setting by setting. DIR@VERSION is one from the history."""
    left_title, left_snapshot = _titled_snapshot(left)
    right_title, right_snapshot = _titled_snapshot(right)
    if name and not left_snapshot.find(name) and not right_snapshot.find(name):
        raise AdminError(f'Neither side has a source or target named "{name}".')
    found = comparison.differences(left_snapshot, right_snapshot, name)
    if as_json:
        arguments.print_json([_as_json(each) for each in found])
    elif found:
        differences.print_differences(found, (left_title, right_title))
    else:
        click.echo("No differences.")


@click.command("history")
@arguments.environment
@click.argument("number", metavar="[VERSION]", type=int, required=False)
@arguments.as_json
def history(folder: Path, number: int | None, as_json: bool) -> None:
    """List the saved versions, or print the context.xml of one."""
    if number is not None:
        files = call(folder, lambda service: service.versions.files(number))
        click.echo(files.context, nl=False)
        return
    rows = [
        {
            "version": version.number,
            "time": version.time,
            "account": version.account,
            "summary": version.summary,
        }
        for version in call(folder, lambda service: service.versions.history())
    ]
    if as_json:
        arguments.print_json(rows)
    else:
        arguments.print_table([[str(cell) for cell in row.values()] for row in rows])


@click.command("restore")
@arguments.environment
@click.argument("number", metavar="VERSION", type=int)
@click.argument("name", required=False)
@arguments.asks_first
def restore(folder: Path, number: int, name: str | None) -> None:
    """Bring back a version, or one source or target of it. That can be undone in turn."""
    restored = call(folder, lambda service: service.versions.restore(number, name))
    click.echo(f"Restored version {number}. Secrets keep their present values.")
    differences.print_secrets_to_enter(restored.secrets_to_enter)


def _titled_snapshot(argument: str) -> tuple[str, SettingsSnapshot]:
    folder, number = _folder_and_version(argument)
    snapshot = call(folder, lambda service: service.versions.snapshot(number))
    if number is None:
        return snapshot.name, snapshot
    return f"{snapshot.name}, version {number}", snapshot


def _folder_and_version(argument: str) -> tuple[Path, int | None]:
    """A folder's own name may end in @ and a number, so the whole argument is tried first."""
    try:
        return call_host(lambda host: host.environments.locate(argument)), None
    except AdminError:
        folder_or_name, at_sign, number = argument.rpartition("@")
        if not at_sign or not number.isdecimal():
            raise
    return call_host(lambda host: host.environments.locate(folder_or_name)), int(number)


def _as_json(difference: Difference) -> dict[str, object]:
    return {
        "kind": difference.kind,
        "name": difference.name,
        "key": written_key(difference.key),
        "label": difference.label,
        "left": difference.left,
        "right": difference.right,
        "parts": difference.parts,
    }
