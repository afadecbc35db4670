"""Writes the pages of docs/ that follow from the code: the built-in types, and the table of
commands.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import click

from admin_gui.cli import commands
from admin_gui.model import standard_settings as settings
from admin_gui.model.packages import BUILTIN
from admin_gui.packages.scan import catalog
from admin_gui.sdk.metadata import flatten
from admin_gui.sdk.parameters import Layout, Parameter, String

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- What follows is written by `make reference`. -->\n"


def _cell(text: str) -> str:
    return re.sub(r"([|<*])", r"\\\1", " ".join(text.split()))


def _takes(parameter: Parameter) -> str:
    conditions = [
        f"with `{key}` " + " or ".join(map(String(key).store, wanted))
        for key, wanted in parameter.visible_when.items()
    ]
    return "; ".join(
        [
            parameter.reference_words(),
            *["required"] * parameter.required,
            *["per environment"] * parameter.per_environment,
            *conditions,
        ]
    )


def _table(layout: Layout) -> Iterator[str]:
    if parameters := list(flatten(layout)):
        yield "| key | label | takes | default | |\n|---|---|---|---|---|"
        for each in parameters:
            default = f"`{each.default}`" if each.default and isinstance(each.default, str) else ""
            cells = (
                f"`{each.key.lstrip('@')}`",
                _cell(each.label),
                _takes(each),
                default,
                _cell(each.help or ""),
            )
            yield f"| {' | '.join(cells)} |"
    else:
        yield "It has no parameters."


def types() -> Iterator[str]:
    yield "## Standard settings\n\nEvery source has these:\n"
    yield from _table([settings.DESCRIPTION, settings.running_group("source", [])])
    yield "\nEvery target has these:\n"
    yield from _table([settings.DESCRIPTION, settings.running_group("target", [])])
    yield "\nAn environment has these, set in Environment > Settings or with `configure`:\n"
    yield from _table(settings.ENVIRONMENT)
    for found in sorted(
        catalog.scan([BUILTIN], 120)[0].types, key=lambda each: (each.kind, each.name)
    ):
        yield f"\n## {found.name} ({found.kind})\n\n{found.summary}\n"
        yield from _table(found.parameters)


def command_table() -> Iterator[str]:
    yield "| command | does | options |\n|---|---|---|"
    root = click.Context(commands)
    for name in commands.list_commands(root):
        command = commands.get_command(root, name)
        assert command is not None
        words = " ".join([name, *command.collect_usage_pieces(click.Context(command))[1:]]).replace(
            "|", "\\|"
        )
        options = (
            "/".join([each.opts[0], *each.secondary_opts])
            for each in command.params
            if isinstance(each, click.Option)
        )
        summary = (command.help or "").strip().partition("\n\n")[0]
        yield f"| `{words}` | {_cell(summary)} | {' '.join(f'`{each}`' for each in options)} |"


def pages() -> dict[Path, str]:
    """Each page keeps what stands above its mark."""
    made = {DOCS / "types.md": types(), DOCS / "commands.md": command_table()}
    return {
        path: path.read_text("utf-8").partition(MARK)[0] + MARK + "\n" + "\n".join(lines) + "\n"
        for path, lines in made.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8", newline="\n")
