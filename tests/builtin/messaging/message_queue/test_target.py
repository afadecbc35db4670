import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from admin_gui.builtin.message_queue import session
from admin_gui.builtin.message_queue.stomp_socket import StompSocket
from admin_gui.builtin.message_queue.target import MessageQueue
from admin_gui.sdk import AdminError, Event
from admin_gui.sdk.testing import Harness, TargetConformance, sample_events
from tests.builtin.messaging.adapters import insert, until
from tests.builtin.messaging.certificates import KEY_PASSWORD
from tests.builtin.messaging.message_queue.activemq import PASSWORD


def taken(activemq, queue):
    return [json.loads(body) for body in activemq.take(queue["destination"])]


class TestConformance(TargetConformance):
    target_class = MessageQueue

    @pytest.fixture
    def parameters(self, activemq, queue):
        self.activemq = activemq
        return queue

    def read_back(self, harness):
        return [each["data"] for each in taken(self.activemq, harness.parameters) if "data" in each]


@pytest.fixture
def send(queue, tmp_path):
    def send(events=(), checking=False, **settings):
        with Harness(MessageQueue, queue | settings, tmp_path, checking=checking) as harness:
            if not checking:
                harness.feed(events)

    return send


def test_the_queue_holds_the_events_as_they_came(activemq, queue, send):
    send(sample_events(), batchSize=2)
    assert taken(activemq, queue) == sample_events()


@pytest.mark.parametrize("kind", ["queue", "topic"])
def test_a_jms_consumer_gets_persistent_text_with_every_character(activemq, queue, send, kind):
    destination = queue["destination"].replace("queue", kind)
    event = insert(1, NAME="Köln 😀 \0 한")
    activemq.jms("listen", destination)
    send([event], destination=destination)
    is_persistent, source, text = activemq.jms_receive(destination)
    assert (is_persistent, source, json.loads(text)) == (True, "Employees", event)


def test_nothing_of_a_batch_is_on_the_queue_before_its_flush(activemq, queue, tmp_path):
    with Harness(MessageQueue, queue, tmp_path) as harness:
        harness.feed(map(insert, range(50)), flush=False)
    assert activemq.depth(queue["destination"]) == 0


def test_a_create_that_a_new_target_is_given_again_gets_its_commit(activemq, queue, tmp_path):
    with Harness(MessageQueue, queue, tmp_path) as harness:
        harness.target.create(Event("create", "F", transaction_id="5"))
        harness.target.commit(None)
        harness.target.flush("")
    assert [(each["op"], each["tx"]) for each in taken(activemq, queue)] == [
        ("create", "5"),
        ("commit", "5"),
    ]


def test_a_key_that_no_create_names_travels_with_the_record(activemq, queue, send):
    send([event := {"op": "insert", "file": "F", "key": ["id"], "data": {"id": 1}}])
    assert taken(activemq, queue) == [event]


def transaction(file, size):
    return [
        *({**insert(number, file), "tx": "7"} for number in range(size)),
        {"op": "commit", "tx": "7"},
    ]


def files_by_transaction(notes):
    return "".join("|" if note[0] == "commit" else note[1] for note in notes).split("|")[:-1]


def test_two_sources_transactions_of_one_id_stay_apart(adapter, queue):
    first = adapter().from_file(transaction("A", 3), "A").from_file(transaction("B", 2), "B")
    first.target("Message Queue", queue).run()
    second = adapter().source("Message Queue", queue).to_notes()
    second.run()
    assert sorted(files_by_transaction(second.notes())) == ["AAA", "BB"]


def test_two_targets_transactions_of_one_id_stay_apart_on_one_queue(activemq, queue, send):
    senders = [
        threading.Thread(target=send, args=[transaction(file, 50) * 30], kwargs={"batchSize": 1})
        for file in "AB"
    ]
    for sender in senders:
        sender.start()
    for sender in senders:
        sender.join()
    notes = [[each["op"], each.get("file")] for each in taken(activemq, queue)]
    assert sorted(files_by_transaction(notes)) == ["A" * 50] * 30 + ["B" * 50] * 30


def test_a_login_opens_a_closed_queue(send):
    closed = {"destination": "/queue/closed.sending"}
    send([insert(1)], username="operator", password=PASSWORD, **closed)
    with pytest.raises(AdminError, match=r"refused the login: .*password is invalid"):
        send(username="operator", password="wrong", **closed)
    with pytest.raises(AdminError, match=r"take it back: .* not authorized to write"):
        send(checking=True, **closed)
    with pytest.raises(AdminError, match="not authorized to write"):
        send([insert(1)], **closed)


@pytest.mark.parametrize("key", ["username", "password", "destination", "virtualHost"])
def test_a_line_break_cannot_add_a_header(send, key):
    with pytest.raises(AdminError, match=f"The {key} holds a line break"):
        send(**{key: "a\nclient-id:b"})


@pytest.fixture
def tls(activemq, certificates):
    return {
        "tls": True,
        "host": "localhost",
        "port": activemq.tls_port,
        "caFile": certificates / "ca.pem",
    }


def test_tls_carries_a_message_larger_than_any_buffer(activemq, queue, send, tls):
    events = [insert(1, TEXT="x" * 12_000_000), *map(insert, range(2, 500))]
    send(events, **tls)
    assert taken(activemq, queue) == events


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            {"caFile": None},
            "Agree on TLS: The certificate .* is not trusted: unable to get local issuer",
        ),
        ({"host": "127.0.0.1"}, "Agree on TLS: .* not trusted: IP address mismatch"),
        ({"caFile": "missing.pem"}, r"CA certificate \(caFile\): cannot use .*missing.pem"),
        ({"tls": False}, "Log in: .* does it ask for TLS"),
    ],
)
def test_test_explains_why_tls_failed(send, tls, change, cause):
    with pytest.raises(AdminError, match=cause):
        send(checking=True, **tls | change)


def test_verification_can_be_switched_off(activemq, queue, send, tls):
    send([insert(1)], **tls | {"caFile": None, "host": "127.0.0.1", "tlsVerify": False})
    assert activemq.depth(queue["destination"]) == 1


def test_a_client_certificate_is_shown_to_a_broker_that_asks(activemq, certificates, send, tls):
    tls["port"] = activemq.mutual_port
    own = {"certificateFile": certificates / "client.pem", "keyFile": certificates / "client.key"}
    send([insert(1)], **tls, **own, keyPassword=KEY_PASSWORD)
    with pytest.raises(AdminError, match="and the key password"):
        send(**tls, **own)
    with pytest.raises(AdminError, match="ask for a client certificate"):
        send(**tls)


def test_test_explains_a_port_that_is_closed_silent_or_another_protocols(
    activemq, send, monkeypatch
):
    with pytest.raises(AdminError, match="the broker's STOMP port"):
        send(port=activemq.jms_port)
    monkeypatch.setattr(session, "STEP_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(AdminError, match=r"Cannot reach 127.0.0.1:\d+: Connection refused"):
            send(port=reserved.getsockname()[1], checking=True)
        reserved.listen()
        with pytest.raises(AdminError, match="does not answer"):
            send(port=reserved.getsockname()[1])


def test_a_quiet_connection_sends_heart_beats(monkeypatch):
    monkeypatch.setattr("admin_gui.builtin.message_queue.stomp_socket.BEAT_SECONDS", 0)
    ours, brokers = socket.socketpair()
    with ours, brokers, ThreadPoolExecutor() as pool:
        quiet = StompSocket(ours, lambda: None)
        quiet.is_beating = True
        received = pool.submit(quiet.recv, 100)
        assert [brokers.recv(1) for _ in range(3)] == [b"\n"] * 3
        brokers.sendall(b"frame")
        assert received.result() == b"frame"


def test_missing_heart_beats_find_a_frozen_broker(activemq, queue, tmp_path):
    broker = psutil.Process(activemq.process.pid)
    with Harness(MessageQueue, queue, tmp_path) as harness:
        harness.feed([insert(1)])
        connection = harness.target._session._stomp_socket
        assert (connection.is_beating, connection.patience) == (True, 30)
        broker.suspend()
        connection.patience = 1
        try:
            with pytest.raises(AdminError, match="no heart-beat"):
                harness.feed([insert(2, TEXT="x" * 30_000_000)])
        finally:
            broker.resume()


def test_nothing_is_lost_when_the_worker_and_then_the_broker_are_killed(
    activemq, adapter, queue, tls
):
    site = (
        adapter()
        .from_file(map(insert, range(3000)))
        .target("Message Queue", queue | tls | {"batchSize": 50})
    )
    with site:
        until(lambda: activemq.depth(queue["destination"]))
        site.kill("Out")
        site.append(map(insert, range(3000, 6000)))
        until(lambda: activemq.depth(queue["destination"]) > 3100)
        activemq.kill()
        site.append([insert(6000)])
        activemq.start()
    site.run()
    numbers = [each["data"]["ISN"] for each in taken(activemq, queue)]
    assert list(dict.fromkeys(numbers)) == list(range(6001))
    assert len(numbers) <= 6001 + 2 * 50
