import contextlib
import json
import socket
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from admin_gui.actions.running import positions, steering
from admin_gui.adapter.status.status_file import read_status
from admin_gui.builtin.message_queue import message_ids
from admin_gui.builtin.message_queue.message_ids import EarlierIds, MessageIds
from admin_gui.builtin.message_queue.source import MessageQueueSource
from admin_gui.builtin.message_queue.stomp_socket import StompSocket
from admin_gui.sdk.testing import sample_events
from tests.builtin.messaging.adapters import insert, inserts, until
from tests.builtin.messaging.message_queue.activemq import PASSWORD
from tests.builtin.messaging.reading import opened
from tests.fixtures import agreeing, ending, start_admin


@pytest.fixture
def site(adapter, queue):
    return adapter().source("Message Queue", queue).to_notes()


def test_one_adapter_feeds_another_with_typed_values_and_transactions(adapter, queue, site):
    events = [*sample_events(), {"op": "command", "command": "refresh", "file": "EMPLOYEES"}]
    adapter().from_file(events).target("Message Queue", queue).run()
    site.run()
    direct = adapter().from_file(events).to_notes()
    direct.run()
    assert site.notes() == direct.notes()
    assert site.notes()[1][2]["BIRTH"] == "datetime.date(1965, 2, 27)"


def test_until_idle_reads_many_windows_and_leaves_the_queue_empty(activemq, queue, site):
    activemq.put(queue["destination"], inserts(range(5500)))
    site.run()
    assert site.numbers() == list(range(5500))
    assert activemq.depth(queue["destination"]) == 0


def test_until_idle_waits_while_the_broker_holds_messages_back(activemq, queue, site):
    activemq.put(queue["destination"], inserts([1]))
    with opened(MessageQueueSource, queue) as other:
        other.take(1)
        process = start_admin("run", site.folder, "--until-idle")
        until(lambda: read_status(site.folder).workers and site.worker("In").state == "Active")
        time.sleep(3.5)  # longer than the adapter waits for a source that says nothing
    assert ending(process) == (0, "")
    assert site.numbers() == [1]


def test_nothing_is_acknowledged_beyond_the_offset(activemq, queue):
    activemq.put(queue["destination"], inserts(range(10)))
    with opened(MessageQueueSource, queue) as reading:
        reading.take(10)
        reading.source.acknowledge(reading.offsets[3])
    assert activemq.take(queue["destination"]) == inserts(range(4, 10))


def test_what_the_journal_holds_is_not_read_twice_after_a_crash_before_the_acknowledgement(
    activemq, queue
):
    activemq.put(queue["destination"], inserts(range(10)))
    with opened(MessageQueueSource, queue) as reading:
        reading.take(10)
    with opened(MessageQueueSource, queue, reading.offsets[5]) as reading:
        assert reading.take(10) == [b""] * 6 + inserts(range(6, 10))


def test_an_unreadable_message_waits_in_its_place_until_it_is_set_aside(activemq, queue, site):
    activemq.put(queue["destination"], [*inserts([1, 2]), b"<order/>", *inserts([3, 4])])
    assert "message ID:" in site.run(1)
    assert site.worker("In").event == "<order/>"
    for _ in range(12):  # more often than a JMS client lets a message come again
        with opened(MessageQueueSource, queue) as reading:
            assert reading.take(3) == [b"<order/>", *inserts([3, 4])]
    assert (site.numbers(), activemq.depth("/queue/ActiveMQ.DLQ")) == ([1, 2], 0)
    kept = agreeing(lambda consent: positions.set_aside(site.folder, "In", consent=consent))
    site.run()
    assert (site.numbers(), activemq.depth(queue["destination"])) == ([1, 2, 3, 4], 0)
    assert [path.read_text() for path in kept.iterdir()] == ["<order/>\n"]


def test_java_text_arrives_whole_and_a_map_message_is_not_passed_over(activemq, queue, site):
    activemq.jms(
        "text",
        queue["destination"],
        json.dumps(insert(1, NAME="Köln 😀 한"), ensure_ascii=False, indent=1),
    )
    activemq.jms("map", queue["destination"])
    assert "neither a TextMessage nor a BytesMessage" in site.run(1)
    assert (site.notes()[0][2]["NAME"], activemq.depth(queue["destination"])) == ("Köln 😀 한", 1)


def test_test_consumes_nothing_and_explains_missing_rights(activemq, queue, site):
    activemq.put(queue["destination"], inserts([1]))
    assert site.check("In")["state"] == "Active"
    with activemq.client() as (connection, frames):
        connection.subscribe(queue["destination"], "all")
        assert "redelivered" not in frames.get(timeout=30).headers
    site.save({"destination": "/queue/closed.reading"}, "In")
    assert "not authorized to read" in site.check("In")["reason"]
    site.save({"username": "operator", "password": PASSWORD}, "In")
    assert site.check("In")["state"] == "Active"
    site.save({"destination": "/topic/open.news"}, "In")
    assert "Name a queue" in site.check("In")["reason"]


def test_each_event_arrives_once_though_the_worker_and_the_broker_are_killed(
    activemq, certificates, adapter, queue
):
    tls = {
        "tls": True,
        "host": "localhost",
        "port": activemq.tls_port,
        "caFile": certificates / "ca.pem",
    }
    site = adapter().source("Message Queue", queue | tls).to_notes()
    activemq.put(queue["destination"], inserts(range(10_000)))
    with site:
        until(site.numbers)
        site.kill("In")
        count = len(site.numbers())
        until(lambda: len(site.numbers()) > count or count == 10_000)
        activemq.kill()
        until(lambda: "was lost" in site.log())
        activemq.start()
        activemq.put(queue["destination"], inserts([10_000]))
        steering.retry(site.folder, "In")
        until(lambda: site.numbers()[-1] == 10_000)
    assert site.numbers() == list(range(10_001))


def test_a_frame_behind_two_heart_beats_is_handed_over_apart_from_them():
    ours, theirs = socket.socketpair()
    with theirs, contextlib.closing(StompSocket(ours, bool)) as wire:
        theirs.sendall(b"\n\nMESSAGE\n\n{}\0")
        assert [wire.recv(1024) for _ in range(3)] == [b"\n", b"\n", b"MESSAGE\n\n{}\0"]


IDS = st.builds(
    "{}{}".format,
    st.sampled_from(["ID:a:", "ID:a:0", "ID:b:1", ""]),
    st.integers(0, 12) | st.text("0x٣"),
)


@given(st.lists(IDS), st.lists(IDS))
def test_exactly_the_ids_that_were_added_are_recognised(added, others):
    ids = MessageIds()
    for each in added:
        ids.add(each)
    earlier = EarlierIds(json.loads(json.dumps(ids.runs())))
    assert [each in earlier for each in added + others] == [
        each in added for each in added + others
    ]


def test_the_remembered_ids_are_bounded_and_a_producers_own_take_one_run():
    ids = MessageIds()
    for number in range(1, 10_000):
        ids.add(f"ID:steady:{number}")
        ids.add(f"ID:{number}:1")
    assert len(ids.runs()) == message_ids.MAX_RUNS
    assert ("ID:steady:", 1, 9999) in ids.runs()
