"""The source and the target `Message Queue` on a real RabbitMQ."""

import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from admin_gui.builtin.message_queue.redelivery import digest_of, find_repeats
from admin_gui.builtin.message_queue.source import MessageQueueSource
from admin_gui.builtin.message_queue.target import MessageQueue
from admin_gui.sdk import AdminError, LoginRefused, PositionNeeded, Resume
from admin_gui.sdk.testing import Harness, sample_events
from tests.builtin.messaging.adapters import insert, inserts, until
from tests.builtin.messaging.reading import opened


@pytest.fixture
def queue(rabbitmq):
    return rabbitmq.settings()


@pytest.fixture
def send(queue, tmp_path):
    def send(events=(), checking=False, **settings):
        with Harness(MessageQueue, queue | settings, tmp_path, checking=checking) as harness:
            if not checking:
                harness.feed(events)

    return send


def taken(rabbitmq, queue):
    return [json.loads(body) for body in rabbitmq.take(queue["destination"])]


def test_the_target_delivers_in_order(rabbitmq, queue, send):
    events = [*sample_events(), *map(insert, range(2500))]
    send(events)
    assert taken(rabbitmq, queue) == events


def test_neither_test_nor_an_unfinished_batch_leaves_a_message(rabbitmq, queue, send, tmp_path):
    send(checking=True)
    with Harness(MessageQueue, queue, tmp_path) as harness:
        harness.feed(map(insert, range(500)), flush=False)
    assert taken(rabbitmq, queue) == []


def test_a_wrong_virtual_host_is_not_blamed_on_the_password(send):
    for virtual_host, shown in (("nowhere", "nowhere"), (None, "127.0.0.1")):
        with pytest.raises(
            AdminError, match=rf"Virtual host '{shown}' access denied.*\(virtualHost\)"
        ) as caught:
            send(virtualHost=virtual_host)
        assert "password" not in str(caught.value)


def test_a_wrong_password_is_a_refused_login(send):
    with pytest.raises(LoginRefused, match="Access refused for user 'operator'"):
        send(password="wrong")


@pytest.mark.parametrize("checking", [True, False])
def test_a_queue_without_rights_is_named(send, checking, monkeypatch):
    monkeypatch.setattr("admin_gui.builtin.message_queue.target._LATE_REFUSAL_SECONDS", 300)
    with pytest.raises(AdminError, match=r"access to queue 'closed\.x' .* refused"):
        send(map(insert, range(1000)), checking, destination="/queue/closed.x")


def test_nothing_is_sent_to_a_missing_queue_that_the_broker_will_not_make(rabbitmq, queue, send):
    existing_only = f"/amq{queue['destination']}"
    with pytest.raises(AdminError, match="no queue"):
        send([insert(1)], destination=existing_only)
    send([insert(2)])
    send([insert(3)], destination=existing_only)
    assert taken(rabbitmq, queue) == [insert(2), insert(3)]


def test_the_source_refuses_an_exchange_which_keeps_nothing(adapter, queue):
    site = adapter().source("Message Queue", queue | {"destination": "/exchange/x"}).to_notes()
    assert "Name a queue" in site.run(status=1)


@pytest.mark.parametrize("acknowledged", [0, 3, 6])
def test_what_the_journal_holds_is_dropped_though_its_ids_are_new(rabbitmq, queue, acknowledged):
    rabbitmq.put(queue["destination"], inserts(range(10)))
    with opened(MessageQueueSource, queue) as reading:
        reading.take(10)
        if acknowledged:
            reading.source.acknowledge(reading.offsets[acknowledged - 1])
    with opened(MessageQueueSource, queue, reading.offsets[5]) as again:
        assert again.take(10 - acknowledged) == [b""] * (6 - acknowledged) + inserts(range(6, 10))
    with opened(MessageQueueSource, queue, again.offset) as last:
        assert last.take(10 - acknowledged) == [b""] * (10 - acknowledged)


def test_equal_events_of_our_own_target_are_told_apart(queue, send):
    send([insert(1)] * 6)
    with opened(MessageQueueSource, queue) as reading:
        reading.take(6)
        reading.source.acknowledge(reading.offsets[1])
    with opened(MessageQueueSource, queue, reading.offsets[3]) as again:
        assert [bool(body) for body in again.take(4)] == [False, False, True, True]


@given(st.lists(st.sampled_from([b"a", b"b", b"c", b"d"]), min_size=2, max_size=12), st.data())
def test_only_an_exact_repeat_of_the_journals_end_is_ever_dropped(bodies, data):
    frames = [SimpleNamespace(headers={"redelivered": "true"}, body=body) for body in bodies]
    stored = data.draw(st.integers(1, len(frames) - 1))
    acknowledged = data.draw(st.integers(0, stored))
    digests = [digest_of(frame) for frame in frames[:stored]]
    dropped, is_certain = find_repeats(digests, frames[acknowledged:], may_wait=False)
    assert bodies[acknowledged : acknowledged + dropped] == bodies[stored - dropped : stored]
    if acknowledged < stored and is_certain:
        assert dropped == stored - acknowledged


@pytest.mark.parametrize(("resume", "count"), [(Resume.OLDEST, 4), (Resume.NOW, 1)])
def test_equal_messages_with_no_id_stop_the_source_until_the_operator_chooses(
    rabbitmq, queue, resume, count
):
    rabbitmq.put(queue["destination"], inserts([1, 1, 1, 2]))
    with opened(MessageQueueSource, queue) as reading:
        reading.take(4)
    offset = reading.offsets[2]
    with (
        pytest.raises(PositionNeeded, match="begins with 3 messages"),
        opened(MessageQueueSource, queue, offset) as again,
    ):
        again.take(4)
    with opened(MessageQueueSource, queue, offset, resume) as answered:
        assert sum(map(bool, answered.take(4))) == count


def test_one_adapter_feeds_another_once_though_the_source_is_killed(adapter, queue, send):
    send(map(insert, range(5000)))
    site = adapter().source("Message Queue", queue).to_notes()
    with site:
        until(site.numbers)
        site.kill("In")
        send([insert(5000)])
        until(lambda: site.numbers()[-1] == 5000)
    assert site.numbers() == list(range(5001))
