"""Commands on an environment's packages."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from admin_gui.actions import registering
from admin_gui.adapter.setup import Setup
from admin_gui.cli import arguments
from admin_gui.environment.folder import Environment
from admin_gui.packages import catalog
from admin_gui.packages.descriptions import Scan
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.metadata import describe, flatten


@click.command("register")
@arguments.environment
@click.argument("location", metavar="PACKAGE", type=click.Path())
@click.option(
    "--replace", "replaced", metavar="PACKAGE", help="The registered package whose targets go over to this one."
)
def register(folder: Path, location: str, replaced: str | None) -> None:
    """Register a package, and print the types found in it."""
    setup = Setup(Environment.load(folder))
    scan = registering.look_into(setup, catalog.package_at(location))
    if not scan.types:
        raise AdminError(f"{scan.package.title} was not registered. {registering.why_empty(scan)}")
    registering.register(setup, scan.package, in_place_of=registering.registered(setup, replaced) if replaced else None)
    arguments.print_table([(each.kind, each.name, each.class_name, each.version) for each in scan.types])
    for passed in scan.passed_over:
        click.echo(arguments.printable(f"Passed over {passed.name}: {passed.reason}"))


@click.command("deregister")
@arguments.environment
@click.argument("location", metavar="PACKAGE", type=click.Path())
def deregister(folder: Path, location: str) -> None:
    """Deregister a package. Its targets keep their settings."""
    setup = Setup.load(folder)
    package = registering.registered(setup, location)
    users = ", ".join(entry.name for entry in registering.users_of(setup, package))
    registering.deregister(setup, package)
    click.echo(
        f"Deregistered {package.title}." + (f" These keep their settings but cannot start: {users}." if users else "")
    )


@click.command("types")
@arguments.environment
@arguments.as_json
def types(folder: Path, as_json: bool) -> None:
    """Print the types of source and target that an environment has."""
    setup = Setup.load(folder)
    rows = [row for scan in setup.scans.values() if scan for row in _rows(setup, scan)]
    if as_json:
        arguments.print_json(rows)
    else:
        arguments.print_table([(r["kind"], r["name"], r["package"], r["error"] or r["version"]) for r in rows])


def _rows(setup: Setup, scan: Scan) -> list[dict[str, Any]]:
    package = setup.stored_location(scan.package) or "built-in"
    blank = {"kind": "package", "package": package, "version": scan.version, "parameters": [], "properties": []}
    rows = [
        {
            **blank,
            "kind": each.kind,
            "name": each.name,
            "class": each.class_name,
            "version": each.version,
            "parameters": describe(list(flatten(each.parameters))),
            "properties": each.described_columns,
            "error": None,
        }
        for each in scan.types
    ]
    if not rows:
        return [{**blank, "name": scan.package.title, "error": registering.why_empty(scan)}]
    return rows + [{**blank, "name": each.name, "error": each.reason} for each in scan.passed_over if each.is_fault]
