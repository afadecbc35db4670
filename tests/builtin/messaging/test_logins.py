"""Passwords without TLS, and logins that are refused. Every server is on loopback, and only passes
for another.
"""

import contextlib

import pytest

from admin_gui.builtin.connections import plain_login
from admin_gui.builtin.kafka.configuration import hosts_of
from admin_gui.builtin.kafka.source import KafkaSource
from admin_gui.builtin.kafka.target import Kafka
from admin_gui.builtin.message_queue.source import MessageQueueSource
from admin_gui.builtin.message_queue.target import MessageQueue
from admin_gui.builtin.web_service.target import WebService
from admin_gui.sdk import AdminError, LoginRefused
from admin_gui.sdk.component import Component
from admin_gui.sdk.testing import Harness
from tests.builtin.messaging.adapters import insert
from tests.builtin.messaging.reading import opened
from tests.builtin.messaging.stand_ins import refusing_kafka, stomp_broker
from tests.builtin.web_service.web_receiver import Receiver

LOGIN = {"username": "operator", "password": "open-sesame"}
REFUSAL = r"Secrets would travel to 127\.0\.0\.1 unencrypted.*\(allowPlain\)"


@pytest.fixture
def elsewhere(monkeypatch):
    monkeypatch.setattr(plain_login, "is_this_machine", lambda host: False)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def warnings_after_upgrade(monkeypatch):
    warnings = []
    monkeypatch.setattr(Component, "ran_before_upgrade", True)
    monkeypatch.setattr(Component, "warn", lambda self, text: warnings.append(text))
    return warnings


@pytest.fixture
def start(tmp_path):
    def start(kind, settings, events=()):
        if kind in (KafkaSource, MessageQueueSource):
            with opened(kind, settings):
                return
        with Harness(kind, settings, tmp_path) as harness:
            harness.feed(events)

    return start


@pytest.fixture
def broker():
    with stomp_broker("CONNECTED\nserver:ActiveMQ/5.17.2") as broker:
        broker.settings = {"host": "127.0.0.1", "port": broker.port, "destination": "/queue/x"}
        yield broker


@pytest.fixture
def cluster():
    with refusing_kafka() as cluster:
        cluster.settings = {"servers": f"127.0.0.1:{cluster.port}", "topic": "F"}
        yield cluster


@pytest.fixture
def receiver():
    with contextlib.closing(Receiver()) as receiver:
        receiver.url = receiver.url.replace("localhost", "127.0.0.1")
        yield receiver


def test_only_a_loopback_name_is_this_machine():
    names = [
        "localhost",
        "LocalHost",
        "127.0.0.1",
        "127.8.9.1",
        "::1",
        "localhost.example",
        "127.0.0.1.example",
        "mq",
    ]
    assert [name for name in names if plain_login.is_this_machine(name)] == names[:5]


def test_every_host_in_a_list_of_kafka_servers_is_found():
    assert hosts_of("localhost:9092, SASL_PLAINTEXT://b:1,[::1]:9092 c") == [
        "localhost",
        "b",
        "::1",
        "c",
    ]


@pytest.mark.parametrize("kind", [MessageQueue, MessageQueueSource])
def test_a_queues_password_goes_elsewhere_without_tls_only_on_request(
    kind, start, broker, elsewhere
):
    with pytest.raises(AdminError, match=REFUSAL):
        start(kind, broker.settings | LOGIN)
    assert broker.seen == []
    start(kind, broker.settings | LOGIN | {"allowPlain": True})
    assert broker.seen[0][1]["passcode"] == "open-sesame"


def test_a_queue_without_a_login_needs_no_permission(start, broker, elsewhere):
    start(MessageQueue, broker.settings)
    assert broker.seen[0][0] == "CONNECT"


def test_one_that_ran_so_before_the_upgrade_goes_on_with_a_warning(
    start, broker, elsewhere, warnings_after_upgrade
):
    start(MessageQueue, broker.settings | LOGIN)
    assert broker.seen[0][1]["passcode"] == "open-sesame"
    [warning] = warnings_after_upgrade
    assert "allowPlain" in warning


@pytest.mark.parametrize("kind", [Kafka, KafkaSource])
def test_kafkas_plain_password_goes_elsewhere_without_tls_only_on_request(
    kind, start, cluster, elsewhere
):
    with pytest.raises(AdminError, match=REFUSAL):
        start(kind, cluster.settings | LOGIN)
    assert cluster.seen == []
    with pytest.raises(LoginRefused):
        start(kind, cluster.settings | LOGIN | {"allowPlain": True})
    assert b"open-sesame" in cluster.seen[0]


@pytest.mark.parametrize(
    ("fields", "rows"),
    [
        (LOGIN | {"tls": True}, {"security.protocol": "SASL_PLAINTEXT"}),
        (LOGIN | {"mechanism": "SCRAM-SHA-256"}, {"sasl.mechanisms": "PLAIN"}),
        ({}, {"security.protocol": "sasl_plaintext", "sasl.mechanism": "OAUTHBEARER"}),
        ({"tls": True}, {"sasl.oauthbearer.token.endpoint.url": "http://127.0.0.1:{port}/token"}),
    ],
)
def test_kafkas_further_settings_are_no_way_around_the_rule(
    start, cluster, elsewhere, fields, rows
):
    table = [
        {"name": name, "value": value.format(port=cluster.port)} for name, value in rows.items()
    ]
    with pytest.raises(AdminError, match=REFUSAL):
        start(Kafka, cluster.settings | fields | {"settings": table})


def test_scram_needs_no_permission_since_it_does_not_send_the_password(start, cluster, elsewhere):
    with pytest.raises(LoginRefused):
        start(Kafka, cluster.settings | LOGIN | {"mechanism": "SCRAM-SHA-512"})
    assert b"open-sesame" not in cluster.seen[0]


def test_kafka_names_a_refused_login_and_does_not_hammer_the_broker(start, cluster):
    with pytest.raises(LoginRefused, match="Invalid username or password"):
        start(Kafka, cluster.settings | LOGIN)
    assert len(cluster.seen) <= 3


def test_activemq_refuses_a_wrong_password_as_a_login(start, queue):
    with pytest.raises(LoginRefused):
        start(MessageQueueSource, queue | LOGIN)


def test_a_web_secret_that_only_its_name_gives_away_is_guarded_too(start, receiver, elsewhere):
    in_header = {"url": receiver.url, "headers": [{"name": "X-Api-Key", "value": "open-sesame"}]}
    in_query = {"url": f"{receiver.url}?access_token=open-sesame"}
    for settings in (in_header, in_query):
        with pytest.raises(AdminError, match=REFUSAL):
            start(WebService, settings)
    assert receiver.seen == []


def test_the_upgrade_lets_a_web_service_send_only_what_version_1_sent(
    start, receiver, elsewhere, warnings_after_upgrade
):
    with pytest.raises(AdminError, match=REFUSAL):
        start(WebService, {"url": receiver.url, "token": "open-sesame"})
    start(WebService, {"url": f"{receiver.url}?access_token=open-sesame"}, [insert(1)])
    assert receiver.numbers() == [1]
    assert len(warnings_after_upgrade) == 1
