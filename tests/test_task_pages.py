"""The commands of the manual's task pages print what the pages show.

A `console` block has commands after `$ `, each followed by lines that its output must hold. A
command must end with status 1 if one of those lines begins with `Error:`, and else with 0.
"""

import os
import re
import shlex
import sqlite3
import textwrap
from contextlib import closing
from pathlib import Path

import pytest

from admin_gui.actions.running import steering
from admin_gui.adapter.status.status_file import read_status

DOCS = Path(__file__).parents[1] / "docs"
LOCAL_PAGES = [
    "connect-the-replicator.md",
    "add-a-target.md",
    "prove-and-repair.md",
    "when-a-target-fails.md",
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder. An adapter that a failed test leaves running in it is stopped."""
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    for context in tmp_path.glob("*/context.xml"):
        if read_status(context.parent).is_running:
            steering.stop(context.parent)


def examples(text):
    """Yields the words of each command, and the lines that are shown after it."""
    for block in re.findall(r"(?ms)^ *```console\n(.*?)^ *```$", text):
        for example in re.split(r"(?m)^\$ ", textwrap.dedent(block))[1:]:
            command, *shown = example.splitlines()
            yield shlex.split(command), shown


def follow(text, admin, folder):
    """Does what the page's commands do, with no need for a shell or for SQLite's program."""
    for words, shown in examples(text):
        # `run` moves this process into the environment's folder.
        os.chdir(folder)
        match words:
            case ["sqlite3", database, statement]:
                with closing(sqlite3.connect(database, isolation_level=None)) as connection:
                    connection.execute(statement)
            case ["echo", line, ">>", path]:
                with open(path, "a", encoding="utf-8") as file:
                    print(line, file=file)
            case ["target-admin", *arguments]:
                fails = any(line.startswith("Error:") for line in shown)
                output = admin(*arguments, status=int(fails)).output
                assert [line for line in shown if line not in output] == [], output
            case _:
                pytest.fail(f"cannot run {words}")


@pytest.mark.parametrize("page", LOCAL_PAGES)
def test_the_commands_of_a_task_print_what_its_page_shows(page, admin, folder):
    follow((DOCS / page).read_text("utf-8"), admin, folder)


def test_the_commands_for_a_server_print_what_the_page_shows(admin, remote, folder):
    text = (DOCS / "run-on-a-server.md").read_text("utf-8")
    on_stand_in = text.replace("prod1/srv", f"prod.invalid{folder.as_posix()}")
    assert on_stand_in != text
    follow(on_stand_in, admin, folder)
