"""The result of Verify Data as a document that the operator can save."""

from __future__ import annotations

import csv
import html
import io
import json
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from admin_gui.model.moments import moment_text
from admin_gui.model.verification import (
    DamagedRecord,
    FileComparison,
    ReportFormat,
    Verification,
)
from admin_gui.sdk.spreadsheet_text import guarded

FILE_HEADINGS = ("File", "Result", "Expected", "Missing", "Extra", "Different", "Note")
EXAMPLE_HEADINGS = ("File", "Record", "Difference", "Field", "Expected", "Found")
_NO_VALUE = "(no value)"
_STYLE = (
    "body{font-family:sans-serif;margin:2em}"
    "table{border-collapse:collapse;margin:1em 0}"
    "th,td{border:1px solid #bbb;padding:.3em .7em;text-align:left;white-space:pre-wrap}"
    "th{background:#eee}"
)

_Row = Sequence[str | int]


def report(result: Verification, form: ReportFormat) -> bytes:
    """Returns the content of a report's file."""
    writers = {ReportFormat.HTML: _as_html, ReportFormat.CSV: _as_csv, ReportFormat.JSON: _as_json}
    # A spreadsheet takes a file for UTF-8 only if it begins with the mark.
    encoding = "utf-8-sig" if form == ReportFormat.CSV else "utf-8"
    return writers[form](result).encode(encoding, errors="backslashreplace")


def plain_files(result: Verification) -> list[dict[str, object]]:
    """Returns each file's comparison as the data that the command prints as JSON."""
    return [msgspec.to_builtins(file) | {"outcome": file.outcome} for file in result.files]


def file_rows(result: Verification) -> Iterator[_Row]:
    """Yields a row for each file, under `FILE_HEADINGS`."""
    for file in result.files:
        counts = (file.expected, file.missing, file.extra, file.different)
        yield (file.file, file.outcome, *counts, file.note)


def example_rows(file: FileComparison, examples: Iterable[DamagedRecord]) -> Iterator[_Row]:
    """Yields a row for each record or each of its fields, under `EXAMPLE_HEADINGS`."""
    for record in examples:
        place = (file.file, record.key_text, record.kind)
        if not record.fields:
            yield (*place, "", "", "")
        for field in record.fields:
            yield (*place, field.field, _shown(field.expected), _shown(field.found))


def cell_text(cell: str | int) -> str:
    """Returns a row's cell as a person reads it."""
    return f"{cell:,}" if isinstance(cell, int) else cell


def _shown(value: str | None) -> str:
    return _NO_VALUE if value is None else value


def _all_example_rows(result: Verification) -> list[_Row]:
    return [row for file in result.files for row in example_rows(file, file.examples)]


def _facts(result: Verification) -> list[_Row]:
    facts: list[_Row] = [
        ("Environment", result.environment_name),
        ("Target", result.target),
        ("Verified", moment_text(result.time)),
        ("Files", "All" if result.is_of_all_files else "Only those below"),
        ("Result", result.summary),
    ]
    listed = sum(len(file.examples) for file in result.files)
    damaged = sum(file.damaged for file in result.files)
    if listed < damaged:
        facts.append(("Examples", f"{listed:,} of the {damaged:,} records are listed."))
    return facts


def _as_json(result: Verification) -> str:
    content = {
        "environment": result.environment_name,
        "target": result.target,
        "time": moment_text(result.time),
        "all_files": result.is_of_all_files,
        "outcome": result.outcome,
        "summary": result.summary,
        "files": plain_files(result),
    }
    return json.dumps(content, indent=2) + "\n"


def _as_csv(result: Verification) -> str:
    rows = [*_facts(result), (), FILE_HEADINGS, *file_rows(result)]
    examples = _all_example_rows(result)
    if examples:
        rows += [(), EXAMPLE_HEADINGS, *examples]
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_spreadsheet_cell(cell) for cell in row] for row in rows)
    return text.getvalue()


def _spreadsheet_cell(cell: str | int) -> str | int:
    if isinstance(cell, str):
        return guarded(cell)
    return cell


def _as_html(result: Verification) -> str:
    title = html.escape(f"Verify Data: {result.target}")
    parts = [
        "<!DOCTYPE html>",
        '<html lang="en"><meta charset="utf-8">',
        f"<title>{title}</title><style>{_STYLE}</style>",
        f"<h1>{title}</h1>",
        _html_table((), _facts(result)),
        "<h2>Files</h2>",
        _html_table(FILE_HEADINGS, file_rows(result)),
    ]
    examples = _all_example_rows(result)
    if examples:
        parts += ["<h2>Differences</h2>", _html_table(EXAMPLE_HEADINGS, examples)]
    return "\n".join([*parts, "</html>\n"])


def _html_table(headings: _Row, rows: Iterable[_Row]) -> str:
    lines = ["<table>"]
    if headings:
        lines.append(_html_row("th", headings))
    lines += [_html_row("td", row) for row in rows]
    return "\n".join([*lines, "</table>"])


def _html_row(tag: str, row: _Row) -> str:
    texts = [html.escape(cell_text(cell)) for cell in row]
    return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"
