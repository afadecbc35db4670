"""Prints differences, and asks an action's questions on the terminal."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import click

from admin_gui.cli import arguments

if TYPE_CHECKING:
    from admin_gui.actions.consent import Question
    from admin_gui.model.differences import Difference


def print_differences(differences: Sequence[Difference], sides: tuple[str, str]) -> None:
    rows = [["", *sides]]
    for subject, group in groupby(differences, lambda each: each.subject):
        rows.append([subject, "", ""])
        for each in group:
            rows.append([f"  {each.label}", each.left, each.right])
            rows += [[f"    {label}", left, right] for label, left, right in each.parts]
    if differences:
        arguments.print_table(rows)


def answer(question: Question, agreed: bool) -> None:
    if agreed:
        print_differences(question.differences, question.sides)
        return
    with question.while_waiting():
        print_differences(question.differences, question.sides)
        arguments.confirm(str(question), agreed=False)


def plain(differences: Sequence[Difference]) -> list[dict[str, object]]:
    return [
        {
            "kind": each.kind,
            "name": each.name,
            "key": each.key.lstrip("@"),
            "label": each.label,
            "left": each.left,
            "right": each.right,
            "parts": each.parts,
        }
        for each in differences
    ]


def print_secrets_to_enter(secrets: Sequence[str]) -> None:
    if secrets:
        click.echo("Secrets to enter:")
        arguments.print_table([[each] for each in secrets], indent="  ")
