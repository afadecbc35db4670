"""A failure names the author's line, and not one in a library."""

import sys
from traceback import FrameSummary

from admin_gui.packages.locations import package_at
from admin_gui.packages.process import failures
from admin_gui.packages.requirements import libraries


def test_a_line_of_an_installed_requirement_is_passed_over(write, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(failures, "library_folders", list(failures.library_folders))
    own = write("audit.py", '# /// script\n# dependencies = ["tinylib"]\n# ///\n')
    package = package_at(own)
    folder = libraries.record_path(package).with_name("first")
    folder.mkdir(parents=True)
    libraries.record_installation(package, folder, ["tinylib"])
    libraries.provide(package, None, lambda path: None)
    frames = [FrameSummary(str(own), 3, ""), FrameSummary(str(folder / "tinylib.py"), 9, "")]
    assert failures.place(frames) == " at audit.py:3"
