"""A restore that removes a target asks about its undelivered events, as Remove does."""

import pytest

from admin_gui.environment.history import History
from admin_gui.model.consent import NO_CONSENT, ConsentNeeded
from admin_gui.service import Host, Request
from tests.adapter.lines import insert


@pytest.mark.parametrize("name", [None, "Held"])
def test_a_restore_asks_before_it_loses_events(plant, admin, name):
    plant.target()
    number = History(plant.folder).versions()[-1].number
    plant.target("Held")
    plant.run()
    admin("set", plant.folder, "Held", "--disable")
    plant.feed(insert(1), insert(2))
    plant.run()

    def restore(consent):
        return Host(Request(consent)).environment(plant.folder).versions.restore(number, name)

    with pytest.raises(ConsentNeeded) as first:
        restore(NO_CONSENT)
    with pytest.raises(ConsentNeeded, match="2 events have not been delivered to Held"):
        restore(NO_CONSENT.adding(first.value.tokens[0]))
    assert plant.entry("Held")
