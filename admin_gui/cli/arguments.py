"""The arguments and the ways of printing that the commands share."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from admin_gui.environment import registry
from admin_gui.sdk.errors import AdminError


class _Environment(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "environment"

    def convert(
        self, value: str | Path, param: click.Parameter | None, ctx: click.Context | None
    ) -> Path:
        return registry.locate(str(value))

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list:  # type: ignore[type-arg]
        from click.shell_completion import CompletionItem

        names = [
            CompletionItem(name)
            for name in registry.listed().values()
            if name.startswith(incomplete)
        ]
        return names or [CompletionItem(incomplete, type="dir")]


ENVIRONMENT = _Environment()
environment = click.argument("folder", metavar="DIR", type=ENVIRONMENT)
#: For the commands that leave an environment's sources and targets disabled.
HOW_TO_ENABLE = "Check their addresses, and then enable them with: target-admin enable-all DIR"
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")


def _note_yes(context: click.Context, option: click.Parameter, is_given: bool) -> None:
    context.meta["yes"] = is_given


asks_first = click.option(
    "--yes", "-y", is_flag=True, expose_value=False, callback=_note_yes, help="Do not ask first."
)


def confirm(question: str, agreed: bool = False) -> None:
    """Ask on a terminal. A script must say --yes."""
    if agreed or click.get_current_context().meta.get("yes"):
        return
    if not sys.stdin.isatty():
        raise AdminError(f"{question} Add --yes to go on.")
    click.confirm(f"{question} Go on?", abort=True, err=True)


def confirm_listed(lines: Sequence[str], question: str, agreed: bool = False) -> None:
    """Print what is about to be copied, and ask if someone is at the terminal. A script goes on."""
    for line in lines:
        click.echo(printable(line))
    if sys.stdin.isatty():
        confirm(question, agreed)


def print_json(data: object) -> None:
    click.echo(json.dumps(data, indent=2))


def printable(text: str) -> str:
    """Users' text on one line, with nothing in it that a terminal would obey."""
    return (
        text
        if text.isprintable()
        else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    )


def print_table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo(
            (
                indent
                + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
            ).rstrip()
        )
