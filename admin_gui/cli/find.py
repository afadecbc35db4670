"""The `find` command."""

from __future__ import annotations

import click

from admin_gui.cli import arguments, calling
from admin_gui.model import search_output, search_words
from admin_gui.model.hosts import HostPath
from admin_gui.model.search import (
    EventHits,
    FieldValue,
    FoundEvent,
    FoundRecord,
    Query,
    RecordHits,
    key_text,
    time_text,
)
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import RECORD_OPERATIONS
from admin_gui.sdk.plurals import counted


def _read_values(
    context: click.Context, argument: click.Parameter, words: tuple[str, ...]
) -> tuple[FieldValue, ...]:
    values = []
    for word in words:
        field, equals, value = word.partition("=")
        if not equals or not field.strip():
            raise click.BadParameter(f'"{word:.80}" is not FIELD=VALUE, such as ISN=4711.')
        values.append(FieldValue(field.strip(), value))
    return tuple(values)


def _read_time(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    try:
        return search_words.read_time(text or "", is_end=option.name == "until")
    except AdminError as error:
        raise click.BadParameter(str(error)) from None


@click.command("find")
@arguments.environment
@click.argument("file")
@click.argument("values", metavar="[FIELD=VALUE]...", nargs=-1, callback=_read_values)
@click.option(
    "--since",
    metavar="TIME",
    callback=_read_time,
    help="Only events from then on, such as 2026-06-17 or 2026-06-17T14:30.",
)
@click.option("--until", metavar="TIME", callback=_read_time, help="Only events up to then.")
@click.option(
    "--op",
    "operations",
    type=click.Choice(RECORD_OPERATIONS, case_sensitive=False),
    multiple=True,
    help="Only events with this operation. It may be repeated.",
)
@arguments.as_json
def find(
    folder: HostPath,
    file: str,
    values: tuple[FieldValue, ...],
    since: float | None,
    until: float | None,
    operations: tuple[str, ...],
    as_json: bool,
) -> None:
    """Print a file's present records that have these values, and their events.

    Each event comes with what each target did with it. FILE may be ORIGIN:FILE.
    """
    if since is not None and until is not None and since > until:
        raise click.UsageError("--since is later than --until, so no event could match.")
    query = Query(file, values, operations or RECORD_OPERATIONS, since, until)
    printer = _JsonPrinter() if as_json else _TextPrinter()
    records_end = calling.call(folder, lambda service: service.search.records(query), printer.take)
    printer.end_records()
    within = records_end.events_within
    events_end = calling.call(
        folder, lambda service: service.search.events(query, within=within), printer.take
    )
    printer.end_events()
    notes = list(records_end.warnings)
    if events_end.reach.trimmed or not as_json:
        notes.append(events_end.reach.text)
    for note in notes:
        click.echo(arguments.printable(note), err=as_json)


class _JsonPrinter:
    """Prints one JSON object bit by bit, with a record or an event on each line."""

    def __init__(self) -> None:
        #: What has yet to be printed before the next hit. An error before that prints nothing.
        self._opening = b'{"records": ['
        self._separator = b"\n"

    def take(self, hits: RecordHits | EventHits) -> None:
        """Prints some hits."""
        if isinstance(hits, RecordHits):
            texts = [bytes(record.line.data) for record in hits.records]
        else:
            texts = [search_output.event_json(event) for event in hits.events]
        if texts:
            click.echo(self._opening + self._separator + b",\n".join(texts), nl=False)
            self._opening = b""
            self._separator = b",\n"

    def end_records(self) -> None:
        """Goes on to the events."""
        self._opening += b'\n], "events": ['
        self._separator = b"\n"

    def end_events(self) -> None:
        """Ends the object."""
        click.echo(self._opening + b"\n]}")


class _TextPrinter:
    """Prints the hits for a person."""

    def __init__(self) -> None:
        self._records = 0
        self._events = 0

    def take(self, hits: RecordHits | EventHits) -> None:
        """Prints some hits."""
        if isinstance(hits, RecordHits):
            self._records += len(hits.records)
            lines = [line for record in hits.records for line in _record_lines(record)]
        else:
            self._events += len(hits.events)
            lines = [line for event in hits.events for line in _event_lines(event)]
        click.echo("".join(f"{arguments.printable(line)}\n" for line in lines), nl=False)

    def end_records(self) -> None:
        """Does nothing, since each hit says what it is."""

    def end_events(self) -> None:
        """Prints the counts."""
        click.echo(f"{counted(self._records, 'present record')}, {counted(self._events, 'event')}.")


def _record_lines(record: FoundRecord) -> list[str]:
    return [
        f"Present record  {record.file}  {key_text(record.key)}",
        f"  {bytes(record.line.data).decode()}",
        "",
    ]


def _event_lines(event: FoundEvent) -> list[str]:
    line = event.line
    heading = f"{time_text(event.time)}  {line.op}  {event.file}  {key_text(event.key)}"
    if line.tx:
        heading += f"  transaction {line.tx}"
    lines = [heading]
    if line.before:
        lines.append(f"  before: {bytes(line.before).decode()}")
    lines.append(f"  data:   {bytes(line.data).decode()}")
    for delivery in event.deliveries:
        lines.append(f"  {delivery.target}: {search_output.delivery_text(delivery)}")
    return [*lines, ""]
