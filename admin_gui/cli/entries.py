"""Commands on sources and targets, and on the environment's own settings."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from typing import Any

import click

from admin_gui.cli import arguments, calling, streams
from admin_gui.cli.load_hints import print_needed_loads
from admin_gui.model.entries import Entry, Kind, valid_name
from admin_gui.model.hosts import HostPath
from admin_gui.model.saved_settings import Assignments, ShownEntry
from admin_gui.model.standard_settings import DESCRIPTION, PROPERTIES

_pairs = click.argument("pairs", metavar="[KEY=VALUE]...", nargs=-1)
_reset = click.option(
    "--reset", metavar="KEY", multiple=True, help="Put a parameter back to its default."
)


def _standard_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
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
    ]
    for option in options:
        command = option(command)
    return command


def _assignments(
    pairs: tuple[str, ...], reset: tuple[str, ...] = (), **standard: str | bool | None
) -> Assignments:
    values: dict[str, str | None] = dict.fromkeys(reset)
    for number, pair in enumerate(pairs, 1):
        key, equals, text = pair.partition("=")
        if not equals or not key:  # it may be a password, so it is not quoted
            raise click.UsageError(f"Setting number {number} is not of the form KEY=VALUE.")
        values[key] = text
    values |= {f"@{key}": str(value) for key, value in standard.items() if value is not None}
    piped = [key for key, text in values.items() if text == "-" and key != DESCRIPTION.key]
    if len(piped) > 1:
        raise click.UsageError("Only one value can come from standard input.")
    for key in piped:
        values[key] = _from_standard_input(key)
    return Assignments(values, verbatim=piped)


def _from_standard_input(key: str) -> str:
    if streams.is_terminal(sys.stdin):
        return str(click.prompt(key, hide_input=True, err=True))
    text = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")
    return text.removesuffix("\n").removesuffix("\r")


def _warn(name: str, faults: list[str]) -> None:
    if faults:
        warning = f"Saved, but {name or 'it'} is incomplete. {' '.join(faults)}"
        click.echo(arguments.printable(warning), err=True)


@click.command("add")
@arguments.environment
@click.argument("kind", type=click.Choice(["target", "source"], case_sensitive=False))
@click.argument("name")
@click.argument("type_name", metavar="TYPE")
@_pairs
@_standard_options
@arguments.asks_first
@arguments.takes_reason
def add(
    folder: HostPath, kind: str, name: str, type_name: str, pairs: tuple[str, ...], **standard: Any
) -> None:
    """Add a target or a source. KEY=- reads the value from standard input."""
    given = _assignments(pairs, **standard)
    faults = calling.call(
        folder, lambda service: service.settings.add(Kind(kind), name, type_name, given)
    )
    _warn(name, faults)


@click.command("set")
@arguments.environment
@click.argument("name")
@_pairs
@_standard_options
@_reset
@click.option(
    "--also",
    "others",
    metavar="NAME",
    multiple=True,
    help="Make the same changes to this one too. All are saved as one version, or none is.",
)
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
@arguments.asks_first
@arguments.takes_reason
def set_values(
    folder: HostPath,
    name: str,
    pairs: tuple[str, ...],
    reset: tuple[str, ...],
    others: tuple[str, ...],
    moves: tuple[str, ...],
    drops: tuple[str, ...],
    **standard: Any,
) -> None:
    """Change settings of a target or a source. KEY=- reads the value from standard input."""
    names = [name, *others]
    if not all(names):
        valid_name("")  # to the service, the empty name is the environment
    given = _assignments(pairs, reset, **standard)
    given.moves = list(moves)
    given.drops = list(drops)
    outcome = calling.call(folder, lambda service: service.settings.assign_several(names, given))
    for saved_name, own_faults in outcome.faults.items():
        _warn(saved_name, own_faults)
    if outcome.secret_sharers:
        note = f"The secret is shared, and has changed for {', '.join(outcome.secret_sharers)} too."
        click.echo(arguments.printable(note), err=True)
    print_needed_loads(folder)


@click.command("configure")
@arguments.environment
@_pairs
@_reset
@arguments.asks_first
@arguments.takes_reason
def configure(folder: HostPath, pairs: tuple[str, ...], reset: tuple[str, ...]) -> None:
    """Change the environment's own settings, such as colour and timeLimit."""
    given = _assignments(pairs, reset)
    faults = calling.call(folder, lambda service: service.settings.assign("", given))
    _warn("", faults)
    print_needed_loads(folder)


@click.command("rename")
@arguments.environment
@click.argument("name")
@click.argument("new_name")
@arguments.asks_first
@arguments.takes_reason
def rename(folder: HostPath, name: str, new_name: str) -> None:
    """Rename a target or a source."""
    calling.call(folder, lambda service: service.settings.rename(name, new_name))


@click.command("duplicate")
@arguments.environment
@click.argument("name")
@click.argument("new_name")
@arguments.asks_first
@arguments.takes_reason
def duplicate(folder: HostPath, name: str, new_name: str) -> None:
    """Copy a target or a source. The copy is disabled."""
    calling.call(folder, lambda service: service.settings.duplicate(name, new_name))


@click.command("remove")
@arguments.environment
@click.argument("name")
@arguments.asks_first
@arguments.takes_reason
def remove(folder: HostPath, name: str) -> None:
    """Remove a target or a source, with its secrets and its property table."""
    calling.call(folder, lambda service: service.settings.remove(name))


@click.command("show")
@arguments.environment
@arguments.as_json
def show(folder: HostPath, as_json: bool) -> None:
    """Print the saved settings. Secrets are never shown."""
    shown = calling.call(folder, lambda service: service.settings.show())
    sources = [each for each in shown.entries if each.entry.kind == Kind.SOURCE]
    targets = [each for each in shown.entries if each.entry.kind == Kind.TARGET]
    own_texts = _standard_texts(shown.own.entry) | _parameter_texts(shown.own.entry)
    if as_json:
        arguments.print_json(
            {
                "name": shown.name,
                "settings": own_texts,
                "sources": [_as_json(each) for each in sources],
                "targets": [_as_json(each) for each in targets],
            }
        )
        return
    click.echo(f"{shown.name} ({folder})")
    arguments.print_table(list(own_texts.items()), indent="  ")
    for each in (*sources, *targets):
        _print_entry(each)


def _print_entry(shown: ShownEntry) -> None:
    entry = shown.entry
    heading = f"{entry.kind.title()} {entry.name}: {shown.type_name}"
    if not shown.is_enabled:
        heading += " (disabled)"
    click.echo(f"\n{arguments.printable(heading)}")
    standard = {"description": "", **_standard_texts(entry)}
    texts = {key: text for key, text in standard.items() if text and key != "enabled"}
    texts |= _parameter_texts(entry)
    for number, row in enumerate(entry.settings.get(PROPERTIES, []), 1):
        texts[f"properties {number}"] = json.dumps(row, ensure_ascii=False)
    arguments.print_table(list(texts.items()), indent="  ")


def _as_json(shown: ShownEntry) -> dict[str, object]:
    entry = shown.entry
    return {
        "name": entry.name,
        "type": shown.type_name,
        "class": entry.class_name,
        "description": "",
        **_standard_texts(entry),
        "enabled": shown.is_enabled,
        "parameters": _parameter_texts(entry),
        "properties": entry.settings.get(PROPERTIES, []),
    }


def _standard_texts(entry: Entry) -> dict[str, str]:
    keys = [key for key in entry.settings if key.startswith("@") and key != PROPERTIES]
    return {key[1:]: _as_text(entry.settings[key]) for key in keys}


def _parameter_texts(entry: Entry) -> dict[str, str]:
    keys = [key for key in entry.settings if not key.startswith("@")]
    return {key: _as_text(entry.settings[key]) for key in keys}


def _as_text(stored: object) -> str:
    """Returns a stored value as text, which for a table is JSON."""
    return stored if isinstance(stored, str) else json.dumps(stored, ensure_ascii=False)
