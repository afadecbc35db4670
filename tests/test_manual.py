"""The manual's pages on the program itself: their examples run, their links lead somewhere, and
none is stale.
"""

import configparser
import os
import re
import runpy
import shlex
import shutil
import signal
import subprocess
import sys
import time
from importlib import resources
from pathlib import Path

import pytest
from lxml import etree

from admin_gui import __version__
from admin_gui.actions.environments import lifecycle
from admin_gui.actions.running import steering
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import read_status
from admin_gui.environment.document import Document
from tests.needs import need

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def in_bash(script, folder):
    variables = {**os.environ, "SIGNING_KEY": "not-on-a-command-line"}
    variables["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    command = [need(shutil.which("bash"), "bash"), "-euo", "pipefail", "-c", script]
    ended = subprocess.run(
        command, cwd=folder, env=variables, capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def test_the_examples_of_the_commands_run(tmp_path):
    printed = in_bash(
        "\n".join(re.findall(r"(?m)^\$ (.*)", (ROOT / "docs" / "commands.md").read_text())),
        tmp_path,
    )
    assert "Books: Signing key" in printed
    assert (
        len((tmp_path / "Staging" / "out" / "books" / "audit.csv").read_text().splitlines()) == 39
    )
    assert LoadedEnvironment.load(tmp_path / "Production").environment.entries() == []


def test_the_example_of_context_xml_is_valid():
    (example,) = re.findall(r"(?s)```xml\n(.*?)```", (ROOT / "docs" / "context-xml.md").read_text())
    etree.XMLSchema(
        etree.XML((resources.files("admin_gui.resources") / "context.xsd").read_bytes())
    ).assertValid(etree.XML(example))
    assert Document(example.encode(), Path()).context().entries["audit"].settings["fields"] == [
        {"field": "NAME"}
    ]


def test_the_generated_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "packaging" / "reference.py"))["pages"]().items():
        assert path.read_text("utf-8") == text, "run `make reference`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file_and_a_heading(page):
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text("utf-8")
    for file, heading in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")
    ):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert heading in [
                re.sub(r"[^\w\- ]", "", title).lower().replace(" ", "-") for title in titles
            ]


def test_the_shell_completes_commands_and_environments(tmp_path):
    lifecycle.create(tmp_path / "Staging")
    script = (
        'COMP_WORDS="target-admin {}" COMP_CWORD={} _TARGET_ADMIN_COMPLETE=bash_complete '
        "target-admin"
    )
    assert in_bash(script.format("prom", 1), tmp_path) == "plain,promote\n"
    assert in_bash(script.format("show St", 2), tmp_path) == "plain,Staging\n"


def test_the_desktop_entry_is_installed_with_its_icon_and_removed(admin, user_folders):
    admin("desktop-entry")
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(user_folders / "data" / "applications" / "target-admin.desktop")
    assert __version__ in subprocess.check_output(
        [*shlex.split(entry["Desktop Entry"]["Exec"]), "--version"], text=True
    )
    assert len(list(user_folders.rglob("target-admin.svg"))) == 1
    admin("desktop-entry", "--remove")
    assert not list(user_folders.rglob("target-admin.*"))


@pytest.mark.parametrize("ended_by", ["stop", "SIGTERM"])
def test_the_service_units_command_answers_to_status_and_ends_well(admin, tmp_path, ended_by):
    folder = lifecycle.create(tmp_path / "100% Live")
    unit = admin("service-unit", folder).output
    command = shlex.split(re.search(r"(?m)^ExecStart=(.*)", unit)[1].replace("%%", "%"))
    with subprocess.Popen(command, cwd="/", stdout=subprocess.DEVNULL) as process:
        try:
            while not read_status(folder).is_running:
                assert process.poll() is None
                time.sleep(0.05)
            assert "running" in admin("status", folder).output
            steering.stop(folder) if ended_by == "stop" else process.send_signal(signal.SIGTERM)
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert read_status(folder).state == "Stopped"
