"""The commands on an environment's packages."""

from __future__ import annotations

from typing import Any

import click

from admin_gui.cli import arguments, calling, requirements
from admin_gui.model.hosts import HostPath
from admin_gui.model.packages import REQUIREMENTS, Package, Scan
from admin_gui.model.registration import PackageContents, why_empty
from admin_gui.sdk.metadata import describe, flatten
from admin_gui.sdk.shell import command_line
from admin_gui.service import EnvironmentService
from admin_gui.service.caller_files import CallerFiles


@click.command("register")
@arguments.environment
@click.argument("location", metavar="PACKAGE", type=click.Path())
@click.option(
    "--replace",
    "replaced",
    metavar="PACKAGE",
    help="The registered package whose targets go over to this one.",
)
@arguments.asks_first
@arguments.takes_reason
def register(folder: HostPath, location: str, replaced: str | None) -> None:
    """Register a package, and print the types found in it.

    If it requires libraries that are not there, it asks whether to install them. If it has no
    types, it asks whether to register it anyway. --yes agrees to both.
    """

    def find_and_register(service: EnvironmentService) -> Scan:
        in_place_of = _registered(service, replaced) if replaced else None
        return CallerFiles(service).register_named(location, in_place_of)

    scan = calling.call(folder, find_and_register, requirements.print_progress)
    if not scan.types:
        message = f"Registered {scan.package.title}, with no types yet. {why_empty(scan)}"
        click.echo(arguments.printable(arguments.with_command(message, scan.install_command)))
        return
    rows = [(each.kind, each.name, each.class_name, each.version) for each in scan.types]
    arguments.print_table(rows)
    for passed in scan.passed_over:
        subject = passed.name if passed.name == REQUIREMENTS else f"Passed over {passed.name}"
        click.echo(arguments.printable(f"{subject}: {passed.reason}"))
    if scan.unmet_requirements:
        command = f"target-admin install DIR {command_line(scan.package.location)}"
        click.echo(arguments.printable(f"To install them, use: {command}"))


@click.command("deregister")
@arguments.environment
@click.argument("location", metavar="PACKAGE", type=click.Path())
@arguments.asks_first
@arguments.takes_reason
def deregister(folder: HostPath, location: str) -> None:
    """Deregister a package. Its targets keep their settings."""
    package = calling.call(folder, lambda service: _registered(service, location))
    user_names = calling.call(folder, lambda service: service.packages.deregister(package))
    message = f"Deregistered {package.title}."
    if user_names:
        message += f" These keep their settings but cannot start: {', '.join(user_names)}."
    click.echo(arguments.printable(message))


def _registered(service: EnvironmentService, text: str) -> Package:
    return service.packages.registered(CallerFiles(service).location_of(text))


@click.command("types")
@arguments.environment
@arguments.as_json
def types(folder: HostPath, as_json: bool) -> None:
    """Print the types of source and target that an environment has."""
    rows = []
    for contents in calling.call(folder, lambda service: service.packages.contents()):
        rows += _json_rows(contents)
    if as_json:
        arguments.print_json(rows)
    else:
        arguments.print_table([_table_row(row) for row in rows])


def _table_row(row: dict[str, Any]) -> list[str]:
    return [row["kind"], row["name"], row["package"], row["error"] or row["version"]]


def _json_rows(contents: PackageContents) -> list[dict[str, Any]]:
    """Returns a row for each of a package's types, and one for each of its faults."""
    scan = contents.scan
    package_row = {
        "kind": "package",
        "package": contents.stored_location or "built-in",
        "version": scan.version,
        "parameters": [],
        "properties": [],
    }
    if not scan.types:
        return [{**package_row, "name": scan.package.title, "error": why_empty(scan)}]
    rows: list[dict[str, Any]] = []
    for found in scan.types:
        type_row = {
            "kind": found.kind,
            "name": found.name,
            "class": found.class_name,
            "version": found.version,
            "parameters": describe(list(flatten(found.parameters))),
            "properties": found.described_columns,
            "error": None,
        }
        rows.append({**package_row, **type_row})
    for passed in scan.passed_over:
        if passed.is_fault:
            rows.append({**package_row, "name": passed.name, "error": passed.reason})
    return rows
