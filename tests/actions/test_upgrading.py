"""What an action on the journal says while an adapter of an older version runs."""

import pytest

from admin_gui.actions.records import reloading, upgrading
from admin_gui.model.status import AdapterState, Status
from admin_gui.sdk.errors import AdminError


def test_a_refused_reload_names_the_command_that_finishes_the_upgrade(site, monkeypatch):
    older_status = Status(AdapterState.RUNNING, version=1)
    monkeypatch.setattr(upgrading, "read_status", lambda folder: older_status)
    with pytest.raises(AdminError) as raised:
        reloading.reload(site.folder, "Audit")
    assert raised.value.command == "target-admin restart DIR"
