"""Commands on differences and on the history."""

from __future__ import annotations

from pathlib import Path

import click

from admin_gui.actions.versions import comparing, restoring, snapshots
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.cli import arguments, differences
from admin_gui.environment import registry
from admin_gui.environment.history import History
from admin_gui.sdk.errors import AdminError


def _snapshot(wanted: str) -> tuple[str, snapshots.Snapshot]:
    try:
        setup = LoadedEnvironment.load(registry.locate(wanted))
        return setup.name, snapshots.current(setup)
    except AdminError:
        folder, at, number = wanted.rpartition("@")
        if not (at and number.isdecimal()):
            raise
    setup = LoadedEnvironment.load(registry.locate(folder))
    return f"{setup.name}, version {number}", snapshots.of_version(setup, int(number))


@click.command("diff")
@click.argument("left", metavar="DIR")
@click.argument("right", metavar="DIR")
@click.option("--name", help="Only this source or target.")
@arguments.as_json
def diff(left: str, right: str, name: str | None, as_json: bool) -> None:
    """Compare two environments, setting by setting. DIR@VERSION is one from the history."""
    (left_title, old), (right_title, new) = _snapshot(left), _snapshot(right)
    found = comparing.differences(old, new, name)
    if as_json:
        arguments.print_json(differences.plain(found))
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
        click.echo(
            snapshots.of_version(LoadedEnvironment.load(folder), number).document().text(), nl=False
        )
        return
    rows = [
        {
            "version": each.number,
            "time": each.time,
            "account": each.account,
            "summary": each.summary,
        }
        for each in History(folder).versions()
    ]
    if as_json:
        arguments.print_json(rows)
    else:
        arguments.print_table([[str(cell) for cell in row.values()] for row in rows])


@click.command("restore")
@arguments.environment
@click.argument("number", metavar="VERSION", type=int)
@click.argument("name", required=False)
def restore(folder: Path, number: int, name: str | None) -> None:
    """Bring back a version, or one source or target of it. That can be undone in turn."""
    missing = restoring.restore(LoadedEnvironment.load(folder), number, name)
    click.echo(f"Restored version {number}. Secrets keep their present values.")
    differences.print_secrets_to_enter(missing)
