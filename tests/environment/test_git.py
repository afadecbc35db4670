"""An environment's folder that someone keeps in Git."""

import shutil
import subprocess

from admin_gui.environment.folder import CONTEXT, logs_folder, state_folder
from tests.needs import need


def test_git_passes_over_the_folders_that_hold_records(tmp_path):
    git = need(shutil.which("git"), "git")
    (tmp_path / CONTEXT).write_text("<Context/>")
    (tmp_path / ".gitignore").write_text("*.bak\n")
    (tmp_path / "state").mkdir()  # as version 1 left it
    (state_folder(tmp_path) / "journal.db").write_text("records")
    (logs_folder(tmp_path) / "sqlrep.log").write_text("records")
    subprocess.run([git, "init", "-q"], cwd=tmp_path, check=True)
    untracked = [git, "ls-files", "--others", "--exclude-standard"]
    assert subprocess.check_output(untracked, cwd=tmp_path, text=True).split() == [
        ".gitignore",
        CONTEXT,
    ]
