"""The `log` command."""

import subprocess
import sys

from admin_gui.adapter.log import log_file
from admin_gui.environment.folder import log_path


def say(site, text, level="INFO"):
    log_file.append(site.folder, log_file.lines(level, "Audit", text))


def messages(output):
    return [line.partition("] ")[2] for line in output.splitlines()]


def test_it_prints_all_files_in_order_or_the_last_or_the_gravest_lines(site, admin, monkeypatch):
    monkeypatch.setattr(log_file, "ROLL_BYTES", 200_000)
    lines = [f"line {number}" for number in range(12_000)]
    for start in range(0, len(lines), 3_000):
        say(site, "\n".join(lines[start : start + 3_000]))
    say(site, "trouble", "ERROR")
    assert messages(admin("log", site.folder).stdout) == [*lines, "trouble"]
    assert messages(admin("log", site.folder, "-n", "2").stdout) == [lines[-1], "trouble"]
    assert messages(admin("log", site.folder, "--level", "warning").stdout) == ["trouble"]


def test_it_prints_nothing_that_a_terminal_would_obey(site, admin):
    log_file.append(site.folder, "\x1b[2J\n")
    assert admin("log", site.folder).stdout == "\\x1b[2J\n"


def test_a_log_that_cannot_be_read_is_an_error_and_not_empty(site, admin):
    log_path(site.folder).mkdir(parents=True)
    assert "Cannot read" in admin("log", site.folder, status=1).stderr


def test_following_prints_new_lines_as_they_come(site):
    say(site, "old")
    code = "from admin_gui.cli import main; main()"
    command = [sys.executable, "-c", code, "log", site.folder, "--follow"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert messages(process.stdout.readline()) == ["old"]
            say(site, "new")
            assert messages(process.stdout.readline()) == ["new"]
        finally:
            process.terminate()
