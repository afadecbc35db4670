"""What a command gets and prints is the same on every system."""

import os
import subprocess
import sys

from lxml import etree

from admin_gui.environment.history import History


def run(*arguments, **variables):
    command = [sys.executable, "-m", "admin_gui", *map(str, arguments)]
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, env=os.environ | variables
    )


def test_redirected_output_is_utf_8_with_its_own_line_ends(site):
    site.save({"text": "Köln 東京"})
    number = len(History(site.folder).versions())
    printed = run("history", site.folder, number, PYTHONIOENCODING="cp1252").stdout
    assert printed == site.context.read_bytes()
    assert "Köln 東京" in etree.fromstring(printed).xpath("//@value")


def test_an_argument_stays_text(site):
    text = "$PATH %PATH% ${PATH} ~ *"
    assert run("set", site.folder, "Audit", f"text={text}").returncode == 0
    assert site.values()["text"] == text


def test_a_script_with_no_input_is_told_to_say_yes(site):
    assert run("configure", site.folder, "protected=true").returncode == 0
    ended = run("deregister", site.folder, site.package)
    assert ended.returncode == 1
    assert b"--yes" in ended.stderr
