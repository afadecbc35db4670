"""What is sent to brokers that the tests cannot start, as a stand-in sees it."""

import pytest

from admin_gui.builtin.message_queue import session
from admin_gui.builtin.message_queue.source import MessageQueueSource
from admin_gui.builtin.message_queue.target import MessageQueue
from admin_gui.sdk import AdminError, LoginRefused
from admin_gui.sdk.testing import Harness
from tests.builtin.messaging.adapters import insert
from tests.builtin.messaging.reading import opened
from tests.builtin.messaging.stand_ins import stomp_broker

ARTEMIS = "CONNECTED\nversion:1.2\nserver:ActiveMQ-Artemis/2.40.0 ActiveMQ Artemis Messaging Engine"


def settings_for(broker, **more):
    return {"host": "127.0.0.1", "port": broker.port, "destination": "/queue/x", **more}


def header_values(broker, command, name):
    return [headers.get(name) for each, headers in broker.seen if each == command]


@pytest.mark.parametrize(
    ("settings", "ran_before", "routing"),
    [
        ({}, False, "ANYCAST"),
        ({}, True, "ANYCAST"),
        ({"destination": "orders"}, False, "ANYCAST"),
        ({"destination": "orders"}, True, None),
        ({"destination": "orders", "routing": "MULTICAST"}, False, "MULTICAST"),
        ({"destination": "/topic/x"}, False, "MULTICAST"),
    ],
)
def test_artemis_is_told_whether_a_destination_is_a_queue(
    tmp_path, monkeypatch, settings, ran_before, routing
):
    monkeypatch.setattr(MessageQueue, "ran_before_upgrade", ran_before)
    with (
        stomp_broker(ARTEMIS) as broker,
        Harness(MessageQueue, settings_for(broker, **settings), tmp_path) as harness,
    ):
        harness.feed([insert(1), insert(2)])
    assert header_values(broker, "SEND", "destination-type") == [routing, routing]


def test_the_source_subscribes_to_artemis_as_to_a_queue():
    with stomp_broker(ARTEMIS) as broker, opened(MessageQueueSource, settings_for(broker)):
        assert header_values(broker, "SUBSCRIBE", "subscription-type") == ["ANYCAST"]


def test_a_confirmed_commit_is_not_enough_from_a_broker_that_confirms_each_message(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(session, "CONFIRM_SECONDS", 0)
    with (
        stomp_broker("CONNECTED\nserver:RabbitMQ/4.1.0", unconfirmed="SEND") as broker,
        Harness(MessageQueue, settings_for(broker), tmp_path) as harness,
        pytest.raises(AdminError, match="has not confirmed 2 messages"),
    ):
        harness.feed([insert(1), insert(2)])


def test_a_broker_that_is_busy_has_not_refused_the_login(tmp_path):
    with (
        stomp_broker("ERROR\nmessage:Connection refused: node connection limit reached") as broker,
        pytest.raises(AdminError, match="limit reached") as caught,
        Harness(MessageQueue, settings_for(broker), tmp_path),
    ):
        pass
    assert not isinstance(caught.value, LoginRefused)
