"""A reload goes through a broker to a second adapter."""

import pytest

from tests.builtin.messaging.adapters import insert


@pytest.mark.parametrize("broker", ["Kafka", "Message Queue"])
def test_a_reload_adds_the_present_records_to_what_a_broker_has(request, adapter, admin, broker):
    if broker == "Kafka":
        settings = {"servers": request.getfixturevalue("kafka").servers, "topic": "F"}
    else:
        settings = request.getfixturevalue("queue")
    first = adapter().from_file([insert(1), insert(2), {**insert(1), "op": "delete"}])
    first.target(broker, settings).run()
    admin("reload", first.folder, "Out", "--yes")
    first.run()
    second = adapter().source(broker, settings).to_notes()
    second.run()
    assert [note[2] for note in second.notes() if note[0] == "populate"] == [{"ISN": 2}]
