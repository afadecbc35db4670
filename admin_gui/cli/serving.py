"""The command that a laptop runs on a server, through ssh."""

from __future__ import annotations

import click


@click.command("serve")
@click.option("--stdio", is_flag=True, required=True, help="Use the standard input and output.")
def serve(stdio: bool) -> None:
    """Answer another machine's calls. It starts this itself, through ssh."""
    # Imported here, since the help loads every command's module.
    from admin_gui.service.remote import server

    server.serve_standard_streams()
