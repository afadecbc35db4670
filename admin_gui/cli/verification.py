"""The `verify` command."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from admin_gui.cli import arguments, calling, streams
from admin_gui.model import verification_report as reports
from admin_gui.model.hosts import HostPath
from admin_gui.model.verification import (
    Damage,
    FileComparison,
    ReportFormat,
    Verification,
    VerifyOutcome,
    VerifyProgress,
)
from admin_gui.sdk.errors import AdminError
from admin_gui.service import EnvironmentService

#: So many records of a file are printed for each kind of damage.
_PRINTED_EXAMPLES = 10
_CLEAR_LINE = "\r\x1b[K"


@click.command("verify")
@arguments.environment
@click.argument("name")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option("--repair", is_flag=True, help="Write the records that differ, and verify again.")
@click.option(
    "--report",
    type=arguments.LocalPath(dir_okay=False),
    help="Save the result in this file, whose name ends in .html, .csv or .json.",
)
@arguments.as_json
@arguments.asks_first
@arguments.takes_reason
def verify(
    folder: HostPath,
    name: str,
    files: tuple[str, ...],
    repair: bool,
    report: Path | None,
    as_json: bool,
) -> None:
    """Compare a target with the kept records. The status is 1 unless all is equal."""
    if report:
        _format_of(report)  # a slip must not cost a long comparison
    result = _with_progress(folder, lambda service: service.verification.verify(name, files))
    if repair and result.outcome == VerifyOutcome.DIFFERENT:
        if not as_json:
            _print_result(result)
        result = _with_progress(folder, lambda service: service.verification.repair(name, files))
        if not as_json:
            click.echo("\nAfter the repair:")
    if as_json:
        arguments.print_json(reports.plain_files(result))
    else:
        _print_result(result)
    if report:
        report.write_bytes(reports.report(result, _format_of(report)))
    verdict = f"{result.target}: {result.summary}"
    if result.outcome != VerifyOutcome.EQUAL:
        raise AdminError(verdict)
    if not as_json:
        click.echo(arguments.printable(verdict))


def _format_of(report: Path) -> ReportFormat:
    if not report.parent.is_dir():
        raise click.BadParameter(f"There is no folder {report.parent}.", param_hint="--report")
    try:
        return ReportFormat(report.suffix.lower().removeprefix("."))
    except ValueError:
        message = "The name must end in .html, .csv or .json."
        raise click.BadParameter(message, param_hint="--report") from None


def _with_progress(
    folder: HostPath, work: Callable[[EnvironmentService], Verification]
) -> Verification:
    if not streams.is_terminal(sys.stderr):
        return calling.call(folder, work)
    try:
        return calling.call(folder, work, _show_progress)
    finally:
        click.echo(_CLEAR_LINE, nl=False, err=True)


def _show_progress(progress: VerifyProgress) -> None:
    click.echo(_CLEAR_LINE + arguments.printable(progress.text), nl=False, err=True)


def _print_result(result: Verification) -> None:
    if not result.files:
        return
    _print_rows([reports.FILE_HEADINGS, *reports.file_rows(result)])
    for file in result.files:
        if file.examples:
            _print_examples(file)


def _print_examples(file: FileComparison) -> None:
    shown = []
    for kind in (Damage.DIFFERENT, Damage.MISSING, Damage.EXTRA):
        shown += [record for record in file.examples if record.kind == kind][:_PRINTED_EXAMPLES]
    click.echo()
    _print_rows([reports.EXAMPLE_HEADINGS, *reports.example_rows(file, shown)])
    if len(shown) < file.damaged:
        click.echo(f"And {file.damaged - len(shown):,} more. --report and --json list more.")


def _print_rows(rows: Sequence[Sequence[str | int]]) -> None:
    arguments.print_table([[reports.cell_text(cell) for cell in row] for row in rows])
