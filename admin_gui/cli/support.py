"""The commands that describe an environment to Prometheus and to support."""

from __future__ import annotations

from pathlib import Path

import click

from admin_gui.cli import arguments, calling
from admin_gui.model.hosts import HostPath


@click.command("metrics")
@arguments.environment
def metrics(folder: HostPath) -> None:
    """Print the metrics in Prometheus' text format."""
    text = calling.call(folder, lambda service: service.support.metrics())
    # The format is UTF-8 with plain line feeds, whatever the terminal's is.
    click.echo(text.encode(), nl=False)


@click.command("support-bundle")
@arguments.environment
@click.argument("archive", type=arguments.LocalPath(dir_okay=False))
@click.option(
    "--with-messages",
    is_flag=True,
    help="Also what packages and drivers have said, which may quote records.",
)
@arguments.asks_first
def support_bundle(folder: HostPath, archive: Path, with_messages: bool) -> None:
    """Write a zip file for support, with no secret and no record's value in it."""
    if archive.exists():
        arguments.confirm(f"{archive} is there already, and would be replaced.")
    archive.write_bytes(calling.call(folder, lambda service: service.support.bundle(with_messages)))
    click.echo(arguments.printable(f"Wrote {archive}."))
