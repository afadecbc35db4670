"""Prints differences, and the other lists that several commands share."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

import click

from admin_gui.cli import arguments
from admin_gui.model.differences import Difference


def print_differences(differences: Sequence[Difference], sides: tuple[str, str]) -> None:
    """Prints a table with the two sides as columns, or nothing if nothing differs."""
    if not differences:
        return
    rows = [["", *sides]]
    for subject, group in groupby(differences, lambda each: each.subject):
        rows.append([subject, "", ""])
        for difference in group:
            rows.append([f"  {difference.label}", difference.left, difference.right])
            rows += [[f"    {part.label}", part.left, part.right] for part in difference.parts]
    arguments.print_table(rows)


def print_secrets_to_enter(secrets: Sequence[str]) -> None:
    """Prints the secrets that a restore or an import could not bring, if there are any."""
    if secrets:
        click.echo("Secrets to enter:")
        arguments.print_table([[each] for each in secrets], indent="  ")


def print_files(lines: Sequence[str]) -> None:
    """Prints what is about to be copied."""
    for line in lines:
        click.echo(arguments.printable(line))
