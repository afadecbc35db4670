"""While a question waits for its answer, others can save, and a yes covers only what was shown."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from admin_gui.actions.environments import accepting
from admin_gui.actions.versions import restoring
from admin_gui.model.consent import NO_CONSENT, ConsentNeeded, Question

pty = pytest.importorskip("pty")


@pytest.fixture
def protected(site):
    site.save({"@protected": "true"}, "")
    return site


@pytest.fixture
def prompting():
    """`prompting(*arguments)` runs a command on a terminal until it asks.

    It returns a function that answers yes, and no to a second question.
    """
    keyboard, terminal = pty.openpty()
    processes = []

    def prompting(*arguments):
        command = [sys.executable, "-m", "admin_gui", *map(str, arguments)]
        process = subprocess.Popen(
            command, stdin=terminal, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        processes.append(process)
        printed = b""
        while b"[y/N]" not in printed:
            more = process.stdout.read1()
            assert more, printed
            printed += more

        def agree():
            os.write(keyboard, b"y\nn\n")
            rest = process.communicate(timeout=120)[0]
            return process.returncode, (printed + rest).decode()

        return agree

    yield prompting
    for process in processes:
        process.kill()
        process.wait()
    os.close(keyboard)
    os.close(terminal)


def test_an_open_prompt_holds_no_lock_and_its_yes_does_not_cover_a_later_change(
    protected, admin, prompting
):
    agree = prompting("set", "Test", "Audit", "count=3")
    admin("set", "Test", "Audit", "text=theirs", "--yes")
    status, printed = agree()
    assert status == 1
    assert printed.count("[y/N]") == 2
    assert protected.values().items() >= {"count": 10, "text": "theirs"}.items()


def test_a_yes_saves_when_nothing_has_changed_meanwhile(protected, prompting):
    status, _ = prompting("set", "Test", "Audit", "count=3")()
    assert status == 0
    assert protected.values()["count"] == 3


def test_an_export_lists_the_files_before_it_says_that_it_has_written(site, admin, tmp_path):
    printed = admin("export", site.folder, tmp_path / "test.zip").stdout
    assert "packages/probe.py" in printed.partition("Exported")[0]
    assert (tmp_path / "test.zip").exists()


def test_a_question_can_be_about_a_path_that_is_not_utf_8():
    with pytest.raises(ConsentNeeded):
        NO_CONSENT.require(Question("Sure?", ["Yes"]), Path("b\udcffd"))


def first_yes(action):
    with pytest.raises(ConsentNeeded) as raised:
        action(NO_CONSENT)
    return NO_CONSENT.adding(raised.value.tokens[0])


def test_a_restore_does_not_undo_what_was_saved_while_it_asked(site):
    site.save({"count": "3"})
    yes = first_yes(lambda consent: restoring.restore(site.loaded, 3, consent=consent))
    site.save({"text": "theirs"})
    with pytest.raises(ConsentNeeded):
        restoring.restore(site.loaded, 3, consent=yes)
    assert site.values()["text"] == "theirs"


def test_code_that_changes_while_its_acceptance_is_asked_stays_withheld(protected):
    def change_the_code():
        protected.package.write_text(protected.package.read_text() + "# more\n")

    change_the_code()
    yes = first_yes(lambda consent: accepting.accept(protected.loaded, consent=consent))
    change_the_code()
    with pytest.raises(ConsentNeeded):
        accepting.accept(protected.loaded, consent=yes)
    assert protected.loaded.view.withheld_packages
