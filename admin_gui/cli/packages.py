"""Commands on an environment's packages."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import click

from admin_gui.actions.packages import registering, requirements
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.cli import arguments
from admin_gui.cli.requirements import install_now
from admin_gui.environment.folder import Environment
from admin_gui.model.packages import REQUIREMENTS, Scan
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.metadata import describe, flatten


@click.command("register")
@arguments.environment
@click.argument("location", metavar="PACKAGE", type=click.Path())
@click.option(
    "--replace",
    "replaced",
    metavar="PACKAGE",
    help="The registered package whose targets go over to this one.",
)
@arguments.yes
def register(folder: Path, location: str, replaced: str | None, yes: bool) -> None:
    """Register a package, and print the types found in it.

    If it requires libraries that are not there, it asks whether to install them; --yes installs them at once.
    """
    setup = LoadedEnvironment(Environment.load(folder))
    old = registering.registered(setup, replaced) if replaced else None
    scan = registering.look_into(setup, catalog.package_at(location), to_register=True)
    if scan.unmet_requirements:
        if yes or (
            sys.stdin.isatty()
            and click.confirm(f"{requirements.question(scan)} Install them?", err=True)
        ):
            scan = install_now(setup, scan)
        elif not scan.types:
            question = requirements.question(scan)
            raise AdminError(
                f"{scan.package.title} was not registered. {question} Add --yes to install them."
            )
    if not scan.types:
        raise AdminError(f"{scan.package.title} was not registered. {registering.why_empty(scan)}")
    registering.register(setup, scan.package, in_place_of=old)
    arguments.print_table(
        [(each.kind, each.name, each.class_name, each.version) for each in scan.types]
    )
    for passed in scan.passed_over:
        subject = passed.name if passed.name == REQUIREMENTS else f"Passed over {passed.name}"
        click.echo(arguments.printable(f"{subject}: {passed.reason}"))


@click.command("deregister")
@arguments.environment
@click.argument("location", metavar="PACKAGE", type=click.Path())
def deregister(folder: Path, location: str) -> None:
    """Deregister a package. Its targets keep their settings."""
    setup = LoadedEnvironment.load(folder)
    package = registering.registered(setup, location)
    users = ", ".join(entry.name for entry in registering.users_of(setup, package))
    registering.deregister(setup, package)
    click.echo(
        f"Deregistered {package.title}."
        + (f" These keep their settings but cannot start: {users}." if users else "")
    )


@click.command("types")
@arguments.environment
@arguments.as_json
def types(folder: Path, as_json: bool) -> None:
    """Print the types of source and target that an environment has."""
    setup = LoadedEnvironment.load(folder)
    rows = [row for scan in setup.scans.values() if scan for row in _rows(setup, scan)]
    if as_json:
        arguments.print_json(rows)
    else:
        arguments.print_table(
            [(r["kind"], r["name"], r["package"], r["error"] or r["version"]) for r in rows]
        )


def _rows(setup: LoadedEnvironment, scan: Scan) -> list[dict[str, Any]]:
    package = setup.stored_location(scan.package) or "built-in"
    blank = {
        "kind": "package",
        "package": package,
        "version": scan.version,
        "parameters": [],
        "properties": [],
    }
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
    return rows + [
        {**blank, "name": each.name, "error": each.reason}
        for each in scan.passed_over
        if each.is_fault
    ]
