"""An adapter whose state folder is gone does not look stopped and well, even for a moment."""

import shutil
import sys

import pytest

from admin_gui.adapter.status.status_file import sole_charge


@pytest.mark.skipif(sys.platform == "win32", reason="Windows deletes no file that is open")
def test_status_fails_before_the_adapter_has_noticed(site, admin):
    with sole_charge(site.folder, "Test"):
        shutil.rmtree(site.folder / "state")
        assert "was deleted or replaced" in admin("status", site.folder, status=1).stderr


def test_an_adapter_that_has_yet_to_write_its_first_status_is_no_failure(site, admin):
    with sole_charge(site.folder, "Test"):
        admin("status", site.folder)
