"""The command that a laptop runs on a server, through ssh."""

from __future__ import annotations

import click

from admin_gui.service.remote import server


@click.command("serve")
@click.option("--stdio", is_flag=True, required=True, help="Use the standard input and output.")
def serve(stdio: bool) -> None:
    """Answer another machine's calls. It starts this itself, through ssh."""
    server.serve_standard_streams()
