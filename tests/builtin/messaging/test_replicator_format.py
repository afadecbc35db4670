"""The replicator's binary messages through each transport that has a broker."""

import uuid
from typing import NamedTuple

import pytest

from admin_gui.service import Host
from tests.builtin.inspection import staff
from tests.builtin.messaging.adapters import until
from tests.builtin.messaging.jms.client_jars import copy_client
from tests.builtin.replicator.building import MAINFRAME

#: What a transport for JSON would change: halves of a surrogate pair, a NUL and line ends.
FRAGILE = b"\xed\xa0\xbd\xed\xb8\x80\x00\xff\x0a\x0d\x0a\x00\x0d\x0a\x0d\x0a"
TABLE = MAINFRAME.field_table("RAW", [MAINFRAME.entry("AA", "DATA", 0x42, len(FRAGILE))])


class Transport(NamedTuple):
    type_name: str
    settings: dict
    put: object


@pytest.fixture
def site(adapter):
    return adapter().to_notes()


@pytest.fixture(params=["Message Queue", "JMS", "Kafka"])
def transport(request, site):
    if request.param == "Kafka":
        kafka = request.getfixturevalue("kafka")
        kafka.create("F")
        settings = {"servers": kafka.servers, "topic": "F", "format": "replicator"}
        return Transport("Kafka", settings, lambda bodies: kafka.put("F", bodies))
    activemq = request.getfixturevalue("activemq")
    name = f"open.{uuid.uuid4().hex}"
    settings = {"host": "127.0.0.1", "port": activemq.port, "destination": f"/queue/{name}"}
    if request.param == "JMS":
        pytest.importorskip("jpype")
        copy_client(site.folder / "lib")
        url = f"tcp://127.0.0.1:{activemq.jms_port}"
        settings = {"provider": "activemq", "url": url, "queue": name}
    settings["format"] = "replicator"
    return Transport(
        request.param, settings, lambda bodies: activemq.put_bytes(f"/queue/{name}", bodies)
    )


def split_transaction(number, isns, first_message):
    records = [MAINFRAME.record("I", isn, A=FRAGILE) for isn in isns]
    return MAINFRAME.split(number, MAINFRAME.transaction(number, *records), first_message)


def inserted(site):
    return [note[2] for note in site.notes() if note[0] == "insert"]


def test_bytes_and_field_tables_outlast_restarts_within_a_transaction(site, transport):
    messages = [MAINFRAME.message(TABLE), *split_transaction(1, range(1, 301), 2)]
    site.source(transport.type_name, transport.settings)
    # It ends between a record and its image.
    transport.put(messages[:5])
    site.run()
    with site:
        transport.put(messages[5:-1])
        site.kill("In")
        transport.put(messages[-1:])
        until(lambda: len(inserted(site)) >= 300)
    assert inserted(site) == [{"ISN": isn, "DATA": repr(FRAGILE)} for isn in range(1, 301)]


def test_a_file_with_no_layout_stops_the_source_until_it_has_one(site, transport):
    transport.put(staff.messages())
    site.source(transport.type_name, transport.settings)
    assert "The file has no layout" in site.run(status=1)
    site.save({"layouts": [staff.LAYOUT]}, "In")
    site.run()
    changes = [note for note in site.notes() if note[0] in ("populate", "insert", "delete")]
    assert [note[2]["ISN"] for note in changes] == [1, 2, 3, 4, 5, 2]
    assert changes[1][2]["NAME"] == "Weißhaupt"


def test_try_shows_the_first_records_and_takes_none(site, transport):
    transport.put(staff.messages())
    site.source(transport.type_name, transport.settings | {"layouts": [staff.LAYOUT]})
    shown = Host().environment(site.folder).trials.first_events("In")
    assert shown.reason == ""
    records = [event.content for event in shown.events if event.operation == "populate"]
    assert "1971-03-09" in records[0]
    site.run()
    assert [note[0] for note in site.notes()].count("populate") == 4


def test_kafka_refuses_messages_whose_order_it_does_not_keep(site, kafka):
    kafka.create("F")
    kafka.put("F", [MAINFRAME.message(TABLE)], partition=2)
    site.source("Kafka", {"servers": kafka.servers, "topic": "F", "format": "replicator"}).run()
    kafka.put("F", split_transaction(1, [1], 2), partition=0)
    assert "lie in F, partition 0 and F, partition 2" in site.run(status=1)
    assert inserted(site) == []


@pytest.mark.parametrize("transport", ["JMS"], indirect=True)
def test_jms_refuses_a_text_since_its_bytes_were_converted(site, transport, activemq):
    activemq.jms("text", f"/queue/{transport.settings['queue']}", "URBH")
    site.source("JMS", transport.settings)
    assert "which is a TextMessage" in site.run(status=1)
