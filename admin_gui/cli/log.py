"""The `log` command."""

from __future__ import annotations

import contextlib

import click

from admin_gui.cli import arguments, calling
from admin_gui.model.hosts import HostPath
from admin_gui.model.log import LogFilter, LogLevel, LogStretch

#: So many lines are asked for at a time.
_STEP = 5_000
#: With --follow, so many earlier lines are printed first.
_LINES_BEFORE_FOLLOWING = 20


@click.command("log")
@arguments.environment
@click.option("--follow", "-f", is_flag=True, help="Go on printing new lines, until Ctrl+C.")
@click.option(
    "--lines",
    "-n",
    "count",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Only the last N lines. Default: all, or {_LINES_BEFORE_FOLLOWING} with --follow.",
)
@click.option(
    "--level",
    type=click.Choice([level.lower() for level in LogLevel], case_sensitive=False),
    default=LogLevel.DEBUG.lower(),
    help="Only lines that are at least so grave.",
)
def log(folder: HostPath, follow: bool, count: int | None, level: str) -> None:
    """Print the adapter's log, the oldest line first."""
    wanted = LogFilter(LogLevel(level.upper()))
    if follow and count is None:
        count = _LINES_BEFORE_FOLLOWING
    stretch = _print_last(folder, wanted, count) if count else _print_all(folder, wanted)
    if follow:
        with contextlib.suppress(KeyboardInterrupt):
            while True:
                stretch = _print_after(folder, wanted, stretch, wait=True)


def _print_all(folder: HostPath, wanted: LogFilter) -> LogStretch:
    stretch = LogStretch(is_all=False)
    while not stretch.is_all:
        stretch = _print_after(folder, wanted, stretch, wait=False)
    return stretch


def _print_last(folder: HostPath, wanted: LogFilter, count: int) -> LogStretch:
    stretch = calling.call(
        folder, lambda service: service.observing.log_before(None, wanted, count)
    )
    _print(stretch)
    return stretch


def _print_after(
    folder: HostPath, wanted: LogFilter, last: LogStretch, *, wait: bool
) -> LogStretch:
    stretch = calling.call(
        folder,
        lambda service: service.observing.log_after(last.end, wanted, _STEP, last.files, wait),
    )
    _print(stretch)
    return stretch


def _print(stretch: LogStretch) -> None:
    click.echo("".join(f"{line.text}\n" for line in stretch.lines), nl=False)
