"""The arguments and the ways of printing that the commands share."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from admin_gui.cli import streams
from admin_gui.model.hosts import HostPath, ServerPath, is_url, refuse_other_address
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host
from admin_gui.service.user_list import UserList

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


class _EnvironmentType(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """Takes an environment's folder, its URL, or its name in the user's list."""

    name = "environment"

    def __init__(self, *, asks_server: bool = True) -> None:
        self._asks_server = asks_server

    def convert(
        self, value: str | HostPath, param: click.Parameter | None, ctx: click.Context | None
    ) -> HostPath:
        """Returns the environment's folder."""
        return UserList(Host()).locate(str(value), asks_server=self._asks_server)

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        """Offers the listed names that begin so, or else folders."""
        # Imported here, since no command needs it.
        from click.shell_completion import CompletionItem

        names = [listed.name for listed in UserList(Host()).listed()]
        matches = [CompletionItem(name) for name in names if name.startswith(incomplete)]
        return matches or [CompletionItem(incomplete, type="dir")]


class LocalPath(click.Path):
    """Takes a path on this machine. A server's address would become folders of that name here."""

    def __init__(self, *, dir_okay: bool = True) -> None:
        super().__init__(dir_okay=dir_okay, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Returns a `Path`."""
        if is_url(str(value)):
            self.fail("It takes a path on this machine, and no URL.", param, ctx)
        refuse_other_address(str(value))
        return super().convert(value, param, ctx)


class PathOrUrl(LocalPath):
    """Takes a path on this machine, or the URL of one on a server."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Returns a `HostPath`."""
        if is_url(str(value)):
            return ServerPath.from_url(str(value))
        return super().convert(value, param, ctx)


def _note_yes(context: click.Context, option: click.Parameter, is_given: bool) -> None:
    context.meta["yes"] = is_given


def _note_reason(context: click.Context, option: click.Parameter, reason: str) -> None:
    context.meta["reason"] = reason


ENVIRONMENT = _EnvironmentType()
#: The window opens at once, and tells by itself of a server that it cannot reach.
ENVIRONMENT_OF_WINDOW = _EnvironmentType(asks_server=False)
#: Gives a command its argument DIR, as the parameter `folder`.
environment = click.argument("folder", metavar="DIR", type=ENVIRONMENT)
#: Gives a command --json, as the parameter `as_json`.
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
#: Gives --yes to a command that may ask. It is no parameter: `confirm` and `calling` heed it.
asks_first = click.option(
    "--yes", "-y", is_flag=True, expose_value=False, callback=_note_yes, help="Do not ask first."
)
#: Gives --reason to a command that the history lists. It is no parameter: `calling` heeds it.
takes_reason = click.option(
    "--reason",
    default="",
    expose_value=False,
    callback=_note_reason,
    help="Say why, for the history.",
)
#: Gives a command --csv, as the parameter `as_csv`.
as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
#: Gives --program to a command that may name a server for the first time. See `with_program`.
program = click.option(
    "--program",
    default="",
    metavar="PATH",
    help="Where target-admin is on the server, if it is not on the path there.",
)
debug = click.option("--debug", is_flag=True, help="Log what the window does, and print that log.")


def with_program(folder: HostPath, program: str) -> HostPath:
    """Returns a folder whose server is reached with what was given as --program."""
    if not program:
        return folder
    if not isinstance(folder, ServerPath):
        raise click.UsageError("--program is for a folder on a server, which begins with ssh://.")
    return ServerPath.from_url(str(folder), program)


def has_said_yes() -> bool:
    """Tells whether the running command was given --yes."""
    return bool(click.get_current_context().meta.get("yes"))


def given_reason() -> str:
    """Returns what the running command was given as --reason."""
    return str(click.get_current_context().meta.get("reason", ""))


def confirm(question: str) -> None:
    """Asks on a terminal, and ends the command on a no. A script must say --yes."""
    if has_said_yes():
        return
    if not streams.is_terminal(sys.stdin):
        raise AdminError(f"{question} Add --yes to go on.")
    click.confirm(f"{question} Go on?", abort=True, err=True)


def with_command(message: str, command: str) -> str:
    """Returns a message, followed by the command line that mends it if there is one."""
    if command:
        return f"{message} Use: {command}"
    return message


def print_json(data: object) -> None:
    """Prints plain data as indented JSON."""
    click.echo(json.dumps(data, indent=2))


def printable(text: str) -> str:
    """Returns a user's text on one line, with nothing in it that a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    if character.isprintable():
        return character
    return character.encode("unicode_escape").decode()


def print_table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    """Prints rows with their columns aligned."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        line = indent + "  ".join(cells)
        click.echo(line.rstrip())
