import contextlib
import json
import socket

import pytest
from confluent_kafka import KafkaError, murmur2

from admin_gui.builtin.kafka.cluster import Cluster
from admin_gui.builtin.kafka.configuration import configuration
from admin_gui.builtin.kafka.source import KafkaSource
from admin_gui.builtin.kafka.target import Kafka
from admin_gui.sdk import AdminError, Permanent, RecordRejected, read_events
from admin_gui.sdk.metadata import typed_values
from admin_gui.sdk.testing import Harness, TargetConformance, sample_events
from tests.builtin.messaging.adapters import insert, until
from tests.builtin.messaging.certificates import KEY_PASSWORD
from tests.builtin.messaging.kafka.mock_kafka import PRODUCE, TlsFront
from tests.builtin.messaging.reading import opened


def values(kafka, topic="F"):
    return [json.loads(message.value()) for message in kafka.messages(topic)]


def table(settings):
    return [{"name": name, "value": value} for name, value in settings.items()]


class TestConformance(TargetConformance):
    target_class = Kafka

    @pytest.fixture
    def parameters(self, kafka):
        self.kafka = kafka
        return {"servers": kafka.servers}

    def read_back(self, harness):
        return [each["data"] for each in values(self.kafka, "EMPLOYEES") if "data" in each]


@pytest.fixture
def send(kafka, tmp_path):
    def send(events=(), checking=False, **settings):
        with Harness(
            Kafka, {"servers": kafka.servers} | settings, tmp_path, checking=checking
        ) as harness:
            if not checking:
                harness.feed(events)

    return send


def test_records_are_keyed_and_carry_no_transaction(kafka, send):
    send(sample_events(), topic="hr.{subscription}.{file}")
    messages = [
        (json.loads(each.key()), json.loads(each.value()))
        for each in kafka.messages("hr.EMPL.EMPLOYEES")
    ]
    records = [(key, value) for key, value in messages if value["op"] != "create"]
    assert len(records) == 6
    assert all(
        key == {"ISN": value["data"]["ISN"]} and value["key"] == ["ISN"] for key, value in records
    )
    assert not any("tx" in value or value["op"] == "commit" for _, value in messages)


def test_every_partition_begins_with_the_create_after_each_start(kafka, tmp_path):
    create, record, *_ = sample_events()
    with Harness(Kafka, {"servers": kafka.servers}, tmp_path) as harness:
        _, event = read_events([create, record])
        harness.target.populate(event)
        harness.target.flush("")
    first = {
        each.partition(): json.loads(each.value()) for each in reversed(kafka.messages("EMPLOYEES"))
    }
    assert first == dict.fromkeys(range(4), create)


def test_one_key_is_one_however_it_is_spelt(kafka, send):
    line = '{"op":"insert","file":"F","key":["A","B"],"data":%s}\n'
    send(
        line % '{"A":1.50,"B":"ö"}' + line % r'{"B":"\u00f6","A":1.5}' + line % '{"A":100.0,"B":""}'
    )
    assert {each.key().decode() for each in kafka.messages("F")} == {
        '{"A":1.5,"B":"ö"}',
        '{"A":100,"B":""}',
    }


def test_a_key_of_a_declared_type_is_its_value_and_not_its_text(kafka, send):
    create = {
        "op": "create",
        "file": "F",
        "key": ["AT"],
        "fields": [{"name": "AT", "type": "timestamp"}],
    }
    times = ["2026-06-17T12:03:18Z", "2026-06-17T12:03:18.000+00:00"]
    send([create, *({"op": "insert", "file": "F", "data": {"AT": time}} for time in times)])
    assert [each.key() for each in kafka.messages("F") if not each.headers()] == [
        b'{"AT":"2026-06-17T12:03:18Z"}'
    ] * 2


def test_a_change_of_key_is_a_delete_of_the_old_and_an_insert_of_the_new(kafka, send):
    send(
        [
            {
                "op": "update",
                "file": "F",
                "data": {"ISN": 2, "N": "b"},
                "before": {"ISN": 1, "N": "a"},
            }
        ]
    )
    assert {each.key(): json.loads(each.value()) for each in kafka.messages("F")} == {
        b'{"ISN":1}': {"op": "delete", "file": "F", "key": ["ISN"], "data": {"ISN": 1, "N": "a"}},
        b'{"ISN":2}': {"op": "insert", "file": "F", "key": ["ISN"], "data": {"ISN": 2, "N": "b"}},
    }


def test_records_with_no_key_keep_their_order(kafka, send):
    send(
        [{"op": "insert", "file": "F", "data": {"N": number}} for number in range(50)], batchSize=5
    )
    assert [
        (each.partition(), json.loads(each.value())["data"]["N"]) for each in kafka.messages("F")
    ] == [(0, number) for number in range(50)]


def test_files_that_share_a_topic_share_no_key(kafka, send):
    send([insert(1, "A"), insert(1, "B")], topic="all")
    send([insert(1, "A B"), insert(1, "A/B"), insert(1, "A_B")])
    assert [len({each.key() for each in kafka.messages(topic)}) for topic in ("all", "A_B")] == [
        2,
        3,
    ]


def test_a_full_send_buffer_is_waited_for(kafka, send):
    send(map(insert, range(300)), settings=table({"queue.buffering.max.messages": "50"}))
    assert sorted(each["data"]["ISN"] for each in values(kafka)) == list(range(300))


def test_a_command_over_the_size_limit_is_never_set_aside_unasked(send):
    command = {"op": "command", "command": "message", "file": "F", "value": "x" * 1_100_000}
    with pytest.raises(Permanent, match=r"Raise message\.max\.bytes") as caught:
        send([command])
    assert not isinstance(caught.value, RecordRejected)


def test_a_message_over_the_size_limit_waits_for_the_operator(kafka, send):
    with pytest.raises(RecordRejected, match=r"Raise message\.max\.bytes"):
        send([large := insert(1, TEXT="x" * 1_100_000)])
    send([large], settings=table({"message.max.bytes": "2000000"}))
    assert len(values(kafka)) == 1


def test_flush_fails_when_the_broker_refuses_a_message(kafka, send):
    kafka.refuse(PRODUCE, KafkaError.TOPIC_AUTHORIZATION_FAILED)
    with pytest.raises(AdminError, match=r"not taken a message for F: .*authorization failed"):
        send([insert(1)])


def never_confirm(kafka):
    """The client tries again after this error, for as long as a message may wait."""
    for _ in range(1000):
        kafka.refuse(PRODUCE, KafkaError.NOT_ENOUGH_REPLICAS)


def test_flush_fails_when_no_confirmation_comes(kafka, send):
    never_confirm(kafka)
    with pytest.raises(AdminError, match="not taken a message for F"):
        send([insert(1)], settings=table({"message.timeout.ms": "500"}))


@pytest.mark.parametrize("buffer", ["1", "100"], ids=["for room", "for the flush"])
def test_the_wait_ends_even_if_the_client_never_fails_a_message(kafka, send, monkeypatch, buffer):
    never_confirm(kafka)
    monkeypatch.setattr("admin_gui.builtin.kafka.target.GRACE_SECONDS", -600)
    settings = {"message.timeout.ms": "600000", "queue.buffering.max.messages": buffer}
    with pytest.raises(AdminError, match="has not confirmed the batch"):
        send([insert(1), insert(2)], settings=table(settings))


def test_keys_go_to_the_partitions_of_javas_client(kafka, send):
    kafka.create("F", 4)
    send(map(insert, range(20)))
    messages = kafka.messages("F")
    assert [each.partition() for each in messages] == [murmur2(each.key(), 4) for each in messages]


def test_keys_keep_their_partitions_until_a_barrier_has_ordered_the_new_ones(
    kafka, tmp_path, monkeypatch
):
    kafka.create("F", 4)
    counts = [2]  # at first, and then 4
    monkeypatch.setattr(Cluster, "partition_count", lambda *_, **__: counts.pop() if counts else 4)
    for _ in range(2):
        with Harness(Kafka, {"servers": kafka.servers}, tmp_path) as harness:
            harness.feed(map(insert, range(10)))
            harness.feed(map(insert, range(10, 20)))
    with opened(KafkaSource, {"servers": kafka.servers, "topic": "F"}) as reading:
        lines = [json.loads(body) for body in reading.take(44) if body]
    assert [line.get("command") for line in lines] == [None] * 20 + ["partitions"] + [None] * 20


def test_test_creates_no_topic(kafka, send):
    send(checking=True, topic="new")
    assert kafka.topics() == {}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"topic": "{table}"}, r"Topic \(topic\)"),
        ({"settings": table({"topic.acks": "0"})}, "Row 1: remove topic.acks"),
        ({"settings": table({"partitioner": "random"})}, "change their order"),
        ({"settings": table({"lingering": "5"})}, 'No such configuration property: "lingering"'),
        ({"settings": table({"error_cb": "5"})}, "refuses the settings"),
        ({"username": "operator", "password": "words"}, "SASL.* Check the user name"),
    ],
)
def test_test_explains_a_wrong_setting(send, settings, cause):
    with pytest.raises(AdminError, match=cause):
        send(checking=True, **settings)


def test_test_explains_a_closed_port(send):
    with (
        socket.socket() as reserved,
        pytest.raises(AdminError, match=r"Cannot reach Kafka .*Connection refused"),
    ):
        reserved.bind(("127.0.0.1", 0))
        send(checking=True, servers=f"127.0.0.1:{reserved.getsockname()[1]}")


def test_the_fields_and_the_table_reach_the_client():
    rows = [
        {"name": "enable.idempotence", "value": "false"},
        {"name": "sasl.oauthbearer.config", "secret": " s "},
    ]
    stored = {
        "servers": "s",
        "username": "u",
        "password": "p",
        "mechanism": "SCRAM-SHA-512",
        "tls": "true",
    }
    found = configuration(
        typed_values(Kafka().getMetadata(), stored | {"settings": rows}, None), {}
    )
    wanted = {
        "security.protocol": "sasl_ssl",
        "sasl.mechanism": "SCRAM-SHA-512",
        "sasl.password": "p",
    }
    assert (
        found.items() >= (wanted | {"max.in.flight": 1, "sasl.oauthbearer.config": " s "}).items()
    )


def test_tls_verifies_the_certificate_and_the_host_name(kafka, certificates, send):
    with contextlib.closing(TlsFront(kafka, certificates)) as front:
        tls = {"tls": True, "servers": f"localhost:{front.port}", "caFile": certificates / "ca.pem"}
        send([insert(1)], **tls)
        for wrong in ({"caFile": None}, {"servers": f"127.0.0.1:{front.port}"}):
            with pytest.raises(
                AdminError, match=r"certificate verify failed.* Check the CA certificate"
            ):
                send(**tls | wrong)
            send([insert(2)], **tls | wrong, tlsVerify=False)


def test_a_client_certificate_is_shown_to_a_broker_that_asks(kafka, certificates, send):
    with contextlib.closing(TlsFront(kafka, certificates, is_mutual=True)) as front:
        tls = {"tls": True, "servers": f"localhost:{front.port}", "caFile": certificates / "ca.pem"}
        own = {
            "certificateFile": certificates / "client.pem",
            "keyFile": certificates / "client.key",
        }
        send([insert(1)], **tls, **own, keyPassword=KEY_PASSWORD)
        with pytest.raises(AdminError, match="Cannot reach Kafka"):
            send(**tls)


def test_nothing_is_lost_when_the_worker_is_killed_and_the_brokers_stop(kafka, adapter):
    site = (
        adapter()
        .from_file(map(insert, range(10_000)))
        .target("Kafka", {"servers": kafka.servers, "batchSize": 100})
    )
    kafka.delay(-1, 20)
    with site:
        until(lambda: kafka.topics() and values(kafka))
        site.kill("Out")
        kafka.set_up(False)
        site.append(map(insert, range(10_000, 12_000)))
        until(lambda: "Connection refused" in site.log() or "Disconnected" in site.log())
        kafka.set_up(True)
        kafka.delay(-1, 0)
        until(lambda: len(values(kafka)) >= 12_000)
    site.run()
    numbers = [each["data"]["ISN"] for each in values(kafka)]
    assert set(numbers) == set(range(12_000))
    assert len(numbers) <= 12_000 + 2 * 100
