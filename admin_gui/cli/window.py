"""Opens the window."""

from __future__ import annotations

from pathlib import Path

import click

from admin_gui.cli.arguments import ENVIRONMENT


@click.command("open")
@click.argument("folder", metavar="[DIR]", type=ENVIRONMENT, required=False)
def open_window(folder: Path | None = None) -> None:
    """Open the window, on DIR if it is given."""
    from admin_gui.gui.app.start import run

    raise SystemExit(run(folder))
