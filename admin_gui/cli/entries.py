"""Commands on sources and targets."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from admin_gui.actions.settings import entries, moving_values, secret_fields
from admin_gui.actions.settings.assignments import enter_all
from admin_gui.actions.settings.editing import Conflict, EntryDraft
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.cli import arguments
from admin_gui.environment.folder import read_document
from admin_gui.model.entries import Entry
from admin_gui.model.references import Verbatim
from admin_gui.model.standard_settings import PROPERTIES

_pairs = click.argument("pairs", metavar="[KEY=VALUE]...", nargs=-1)
_reset = click.option(
    "--reset", metavar="KEY", multiple=True, help="Put a parameter back to its default."
)


def _standard_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option(
            "--enable/--disable", "enabled", default=None, help="Whether the adapter starts it."
        ),
        click.option(
            "--properties",
            metavar="ROWS",
            help="The property table, as a JSON list of objects, or -.",
        ),
        click.option("--description", metavar="TEXT"),
        click.option("--source", metavar="NAME", help="The one source whose events a target gets."),
    ):
        command = option(command)
    return command


def _given(
    pairs: tuple[str, ...], reset: tuple[str, ...] = (), **standard: str | bool | None
) -> dict[str, str | None]:
    given: dict[str, str | None] = dict.fromkeys(reset)
    for number, pair in enumerate(pairs, 1):
        key, equals, text = pair.partition("=")
        if not equals or not key:  # it may be a password, so it is not quoted
            raise click.UsageError(f"Setting number {number} is not of the form KEY=VALUE.")
        given[key] = text
    given |= {f"@{key}": str(value) for key, value in standard.items() if value is not None}
    piped = [key for key, text in given.items() if text == "-" and key != "@description"]
    if len(piped) > 1:
        raise click.UsageError("Only one value can come from standard input.")
    for key in piped:
        text = (
            click.prompt(key, hide_input=True, err=True)
            if sys.stdin.isatty()
            else _standard_input()
        )
        given[key] = Verbatim(text.removesuffix("\n").removesuffix("\r"))
    return given


def _standard_input() -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")


def _warn_if_incomplete(draft: EntryDraft) -> None:
    if faults := draft.faults():
        listed = " ".join(
            f"{draft.label(key)} ({key.lstrip('@')}): {fault.message}"
            for key, fault in faults.items()
        )
        click.echo(
            arguments.printable(f"Saved, but {draft.entry.name or 'it'} is incomplete. {listed}"),
            err=True,
        )


@click.command("add")
@arguments.environment
@click.argument("kind", type=click.Choice(["target", "source"], case_sensitive=False))
@click.argument("name")
@click.argument("type_name", metavar="TYPE")
@_pairs
@_standard_options
def add(
    folder: Path, kind: str, name: str, type_name: str, pairs: tuple[str, ...], **standard: Any
) -> None:
    """Add a target or a source. KEY=- reads the value from standard input."""
    given = _given(pairs, **standard)
    setup = LoadedEnvironment.load(folder)
    entry = entries.new_entry(
        setup, entries.find_type(setup, kind, type_name), read_document(folder).free(name)
    )
    draft = EntryDraft(setup, entry)
    enter_all(draft, given)
    entries.add(setup, entry, draft.edits)
    _warn_if_incomplete(draft)


def _save(
    setup: LoadedEnvironment,
    entry: Entry,
    given: dict[str, str | None],
    moves: Sequence[str] = (),
    drops: Sequence[str] = (),
) -> None:
    draft = EntryDraft(setup, entry)
    moving_values.enter(draft, moves, drops)
    enter_all(draft, given)
    try:
        draft.save()
    except Conflict as error:
        raise Conflict(
            f"{error} Nothing was saved; run the command again to overwrite it."
        ) from None
    _warn_if_incomplete(draft)


@click.command("set")
@arguments.environment
@click.argument("name")
@_pairs
@_standard_options
@_reset
@click.option(
    "--move",
    "moves",
    metavar="OLD=NEW",
    multiple=True,
    help="Give the value of a parameter or TABLE.COLUMN that is gone to a new one.",
)
@click.option(
    "--drop",
    "drops",
    metavar="OLD",
    multiple=True,
    help="Remove the value of a parameter or TABLE.COLUMN that is gone.",
)
def set_values(
    folder: Path,
    name: str,
    pairs: tuple[str, ...],
    reset: tuple[str, ...],
    moves: tuple[str, ...],
    drops: tuple[str, ...],
    **standard: Any,
) -> None:
    """Change settings of a target or a source. KEY=- reads the value from standard input."""
    given, setup = _given(pairs, reset, **standard), LoadedEnvironment.load(folder)
    _save(setup, setup.environment.source_or_target(name), given, moves, drops)


@click.command("configure")
@arguments.environment
@_pairs
@_reset
def configure(folder: Path, pairs: tuple[str, ...], reset: tuple[str, ...]) -> None:
    """Change the environment's own settings, such as colour and timeLimit."""
    given, setup = _given(pairs, reset), LoadedEnvironment.load(folder)
    _save(setup, setup.environment.context.own, given)


@click.command("rename")
@arguments.environment
@click.argument("name")
@click.argument("new_name")
def rename(folder: Path, name: str, new_name: str) -> None:
    """Rename a target or a source."""
    entries.rename(LoadedEnvironment.load(folder), name, new_name)


@click.command("duplicate")
@arguments.environment
@click.argument("name")
@click.argument("new_name")
def duplicate(folder: Path, name: str, new_name: str) -> None:
    """Copy a target or a source. The copy is disabled."""
    entries.duplicate(LoadedEnvironment.load(folder), name, new_name)


@click.command("remove")
@arguments.environment
@click.argument("name")
@arguments.yes
def remove(folder: Path, name: str, yes: bool) -> None:
    """Remove a target or a source, with its secrets and its property table."""
    setup = LoadedEnvironment.load(folder)
    if loss := entries.loss_on_removal(setup, name):
        arguments.confirm(loss, yes)
    entries.remove(setup, name)


@click.command("show")
@arguments.environment
@arguments.as_json
def show(folder: Path, as_json: bool) -> None:
    """Print the saved settings. Secrets are never shown."""
    setup = LoadedEnvironment.load(folder)
    shown = {
        f"{kind}s": [_shown(setup, each) for each in setup.environment.entries(kind)]
        for kind in ("source", "target")
    }
    if as_json:
        arguments.print_json(
            {"name": setup.name, "settings": _shown(setup, setup.environment.context.own), **shown}
        )
        return
    click.echo(f"{setup.name} ({folder})")
    for kind, rows in shown.items():
        for row in rows:
            heading = f"{kind[:-1].title()} {row['name']}: {row['type']}{'' if row['enabled'] else ' (disabled)'}"
            click.echo(f"\n{arguments.printable(heading)}")
            texts = {
                key: text
                for key, text in row.items()
                if isinstance(text, str) and key not in ("name", "type", "class")
            }
            texts = {key: text for key, text in texts.items() if text} | row["parameters"]
            texts |= {
                f"properties {n}": json.dumps(cells, ensure_ascii=False)
                for n, cells in enumerate(row["properties"], 1)
            }
            arguments.print_table(list(texts.items()), indent="  ")


def _shown(setup: LoadedEnvironment, entry: Entry) -> dict[str, Any]:
    settings = secret_fields.masked(setup, entry, setup.settings(entry))
    rows = settings.pop(PROPERTIES, [])
    texts = {
        key: each if isinstance(each, str) else json.dumps(each, ensure_ascii=False)
        for key, each in settings.items()
    }
    attributes = {key[1:]: text for key, text in texts.items() if key.startswith("@")}
    parameters = {key: text for key, text in texts.items() if not key.startswith("@")}
    if not entry.name:
        return attributes | parameters
    found = setup.view.type_of(entry)
    identity = {
        "name": entry.name,
        "type": found.name if found else entry.type,
        "class": entry.class_name,
    }
    standard = {"description": "", **attributes, "enabled": setup.view.is_enabled(entry)}
    return {**identity, **standard, "parameters": parameters, "properties": rows}
