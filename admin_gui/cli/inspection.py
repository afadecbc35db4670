"""The `inspect` and `format-buffer` commands."""

from __future__ import annotations

from pathlib import Path

import click
import msgspec

from admin_gui.cli import arguments, calling
from admin_gui.model.hosts import HostPath, ServerPath, is_url
from admin_gui.model.inspection_words import totals_text
from admin_gui.sdk.inspection import (
    Definitions,
    ElementRange,
    InspectedElement,
    InspectedElements,
    InspectedField,
    InspectionTotals,
)
from admin_gui.service.chosen_capture import ChosenCapture

#: The bytes of a longer field go on in further lines.
_DIGITS_A_LINE = 40


def _file(text: str) -> HostPath:
    """Reads the path of a file on this machine, or the URL of one on a server."""
    if is_url(text):
        return ServerPath.from_url(text)
    return Path(text).resolve()


@click.command("inspect")
@click.argument("file", type=_file)
@click.option(
    "--fdt", type=_file, metavar="PATH", help="The file's FDT, as text or as FNDEF cards."
)
@click.option(
    "--ddm", type=_file, metavar="PATH", help="Its DDM, as a source or in a SYSTRANS file."
)
@click.option("--buffer", default="", metavar="TEXT", help="The subscription's format buffer.")
@click.option("--before-buffer", default="", metavar="TEXT", help="That of before images.")
@click.option("--key-buffer", default="", metavar="TEXT", help="That of key images.")
@click.option(
    "--fnr",
    type=click.IntRange(1, 65535),
    metavar="NUMBER",
    help="The file that these describe. Without it, they are tried on every file.",
)
@click.option(
    "--code-page",
    type=click.IntRange(1),
    metavar="NUMBER",
    help="Of the data's text, where the messages name none.",
)
@click.option(
    "--first",
    type=click.IntRange(1),
    default=1,
    metavar="NUMBER",
    help="Begin to print at this element.",
)
@click.option("--count", type=click.IntRange(1), metavar="NUMBER", help="Stop after so many.")
@click.option("--headers", is_flag=True, help="Also print the fields of each element's header.")
@arguments.as_json
def inspect(
    file: HostPath,
    fdt: HostPath | None,
    ddm: HostPath | None,
    buffer: str,
    before_buffer: str,
    key_buffer: str,
    fnr: int | None,
    code_page: int | None,
    first: int,
    count: int | None,
    headers: bool,
    as_json: bool,
) -> None:
    """Print the elements of a capture of the replicator's messages.

    With definitions, or a field table in the capture, each field's bytes stand beside its value.
    Each file may be on a server, as an ssh:// URL.
    The exit status is 1 if a source would stop at one of the elements.
    """
    definitions = Definitions(
        buffer=buffer,
        before_buffer=before_buffer,
        key_buffer=key_buffer,
        file_number=fnr,
    )
    capture = ChosenCapture(file, fdt, ddm, definitions, code_page)
    wanted = ElementRange(first, count, reads_to_end=False)
    printer = _JsonPrinter() if as_json else _TextPrinter(headers)

    def print_elements(progress: InspectedElements | InspectionTotals) -> None:
        if isinstance(progress, InspectedElements):
            printer.take(progress.elements)

    totals = calling.call_host(lambda host: capture.inspect(wanted, host.request), print_elements)
    printer.end(totals)
    if totals.problems:
        raise click.exceptions.Exit(1)


@click.command("format-buffer")
@click.argument("fdt", type=_file)
@click.option(
    "--occurrences",
    type=click.IntRange(1, 65534),
    default=10,
    show_default=True,
    metavar="NUMBER",
    help="How many to ask for, of each multiple field and periodic group.",
)
def format_buffer(fdt: HostPath, occurrences: int) -> None:
    """Print a format buffer that spells out every field of an FDT, with counts."""
    buffer = calling.call_host(lambda host: host.at(fdt).captures.explicit_buffer(fdt, occurrences))
    click.echo(buffer)


class _JsonPrinter:
    """Prints one JSON object bit by bit, with an element on each line."""

    def __init__(self) -> None:
        self._has_begun = False

    def take(self, elements: list[InspectedElement]) -> None:
        """Prints some elements."""
        for element in elements:
            opening = b",\n" if self._has_begun else b'{"elements": [\n'
            self._has_begun = True
            click.echo(opening + msgspec.json.encode(element), nl=False)

    def end(self, totals: InspectionTotals) -> None:
        """Ends the object with the totals."""
        opening = b"" if self._has_begun else b'{"elements": ['
        figures = msgspec.json.encode(msgspec.structs.asdict(totals))
        click.echo(opening + b'\n], "totals": ' + figures + b"}")


class _TextPrinter:
    """Prints the elements for a person."""

    def __init__(self, shows_headers: bool) -> None:
        self._shows_headers = shows_headers

    def take(self, elements: list[InspectedElement]) -> None:
        """Prints some elements."""
        for element in elements:
            place = f"{element.number:>5}  byte {element.offset:<8}"
            click.echo(arguments.printable(f"{place} {element.tag:4}  {element.summary}"))
            if self._shows_headers:
                _print_fields(element.header)
            _print_fields(element.data)
            if element.problem:
                click.echo(arguments.printable(f"       Problem: {element.problem}"))

    def end(self, totals: InspectionTotals) -> None:
        """Prints the totals."""
        click.echo(totals_text(totals))
        if totals.unread_images:
            click.echo("For the values of images, give --fdt, --ddm and --buffer.")


def _print_fields(fields: list[InspectedField]) -> None:
    rows = []
    for field in fields:
        first_digits = field.bytes[:_DIGITS_A_LINE]
        rows.append([f"{field.offset:>5}", field.name, field.format, first_digits, field.value])
        for start in range(_DIGITS_A_LINE, len(field.bytes), _DIGITS_A_LINE):
            rows.append(["", "", "", field.bytes[start : start + _DIGITS_A_LINE], ""])
    arguments.print_table(rows, indent=" " * 7)
