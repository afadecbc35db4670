"""The examples of the authors' manual run as they are printed.

A Python block that opens with `# name.py`, or a block with a path after its language, is a file. A
`console` block has commands after `$ `, each followed by lines that its output must hold. A command
may end in `< FILE`. A `pycon` block is a doctest.
"""

import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from admin_gui import sdk
from admin_gui.actions.go_etl.job_urls import TRANSLATIONS
from admin_gui.sdk import testing
from tests.packages.requirements import wheels

DOCS = Path(__file__).parents[1] / "docs"
PAGES = ["writing-a-target.md", "writing-a-source.md", "sdk.md", "go-etl.md"]
PROGRAMS = {
    "target-admin": [sys.executable, "-m", "admin_gui"],
    "python": [sys.executable],
    "cat": ["cat"],
}
#: Stands in for the library that the guide's package requires, as the tests reach no index.
TOMLI_W = """
def dumps(table):
    return "".join(f'{key} = "{value}"\\n' for key, value in table.items())
"""


def text_of(page):
    return (DOCS / page).read_text(encoding="utf-8")


def blocks(page):
    return re.findall(r"(?ms)^```(\w+) ?(\S*)\n(.*?)^```$", text_of(page))


def run(command, folder):
    command, _, input_name = command.partition(" < ")
    typed = (folder / input_name).read_text(encoding="utf-8") if input_name else ""
    program, *words = shlex.split(command)
    return subprocess.run(
        [*PROGRAMS[program], *words], cwd=folder, input=typed, capture_output=True, text=True
    )


@pytest.mark.parametrize("page", ["writing-a-target.md", "writing-a-source.md", "go-etl.md"])
def test_the_commands_of_a_page_print_what_it_shows(page, tmp_path, write, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    wheels.wheel(tmp_path / "wheels", "tomli_w", "1.0", source=TOMLI_W)
    monkeypatch.setenv("PIP_FIND_LINKS", (tmp_path / "wheels").as_uri())
    for language, path, body in blocks(page):
        if language != "console":
            write(path or re.match(r"# (\S+\.py)\n", body)[1], body)
            continue
        for command, *shown in (each.splitlines() for each in re.split(r"(?m)^\$ ", body)[1:]):
            done = run(command, tmp_path)
            assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
            assert [line for line in shown if line not in done.stdout] == [], (
                f"{command}\n{done.stdout}"
            )


def test_the_session_in_the_reference_is_real():
    (session,) = (body for language, _, body in blocks("sdk.md") if language == "pycon")
    result = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(session, {}, "sdk.md", None, 0)
    )
    assert result.attempted and not result.failed


def test_the_reference_names_all_that_the_sdk_offers():
    classes = [sdk.AbstractTarget, sdk.AbstractReader, sdk.Event, sdk.ReadContext]
    names = {
        *sdk.__all__,
        *testing.__all__,
        *(name for each in classes for name in dir(each) if name[0] != "_"),
    }
    names |= {
        name
        for each in (sdk.Command, sdk.LicenseDetails, sdk.Messages, sdk.Step)
        for name in each._fields
    }
    assert (
        names - set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text_of("sdk.md")))))
        == set()
    )


def test_each_writers_url_becomes_what_the_page_says():
    rows = re.findall(
        r"(?m)^\| `(\w+writer)` \| `(.+?)` \| (?:`(.+)`|the same) \|$", text_of("go-etl.md")
    )
    assert {kind: wanted or url for kind, url, wanted in rows} == {
        kind: TRANSLATIONS[kind](url, "").url for kind, url, _ in rows
    }
    assert len(rows) == len(TRANSLATIONS)


@pytest.mark.parametrize("page", PAGES)
def test_each_link_to_a_heading_leads_somewhere(page):
    for other, anchor in re.findall(r"\]\(([\w.-]*)#([\w-]+)\)", text_of(page)):
        headings = re.findall(r"(?m)^#+ (.*)", text_of(other or page))
        assert anchor in [
            re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
        ]
