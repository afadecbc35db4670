"""A service that takes each idempotency key once gets each event once, whatever fails."""

import contextlib
import tempfile
import threading
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from admin_gui.builtin.web_service import delivery
from admin_gui.builtin.web_service.target import WebService
from admin_gui.sdk import AdminError
from admin_gui.sdk.testing import Harness
from tests.builtin.messaging.adapters import Adapter, insert, until
from tests.builtin.web_service.web_receiver import HANG_UP, Receiver


@pytest.fixture
def receiver():
    with contextlib.closing(Receiver()) as receiver:
        yield receiver


@pytest.fixture
def no_retries():
    with mock.patch.object(delivery, "PAUSES", ()):
        yield


def transaction(tx, count):
    """A single event has no id, so that it is the very twin of others."""
    events = [{**insert(number), "tx": str(tx)} for number in range(count)]
    return [*events, {"op": "commit", "tx": str(tx)}] if count > 1 else [insert(0)]


@given(
    sizes=st.lists(st.sampled_from([1, 1, 2, 5, 40]), min_size=1, max_size=12),
    script=st.lists(st.sampled_from([None, None, HANG_UP, 503, 401, 422]), max_size=8),
    batches=st.randoms(use_true_random=False),
)
def test_each_event_arrives_once_however_the_batches_fall_after_failures(
    receiver, no_retries, sizes, script, batches
):
    def answer(seen):
        answer = script.pop(0) if script else None
        return None if answer == 422 and seen.key in receiver.taken else answer

    receiver.answer = answer
    receiver.taken = {}
    events = [transaction(tx, count) for tx, count in enumerate(sizes)]
    done = 0
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch("admin_gui.builtin.web_service.endpoint.tls_context"),
    ):
        while done < len(events):
            with (
                contextlib.suppress(AdminError),
                Harness(WebService, {"url": receiver.url, "requestSize": 1}, folder) as h,
            ):
                assert h.stored_position == (f"j:1:{done}" if done else None)
                while done < len(events):
                    end = batches.randint(done + 1, len(events))
                    h.feed([event for each in events[done:end] for event in each], flush=False)
                    h.target.flush(f"j:1:{end}")
                    done = end
    found = [
        {name: value for name, value in event.items() if name != "key"}
        for event in receiver.events()
    ]
    assert found == [event for each in events for event in each]


def test_equal_events_at_another_time_or_in_a_try_get_other_keys(receiver, tmp_path):
    harness = Harness(WebService, {"url": receiver.url}, tmp_path)
    for harness.trying in (False, False, True, True):
        with harness:
            harness.feed([insert(1)])
    assert receiver.numbers() == [1] * 4


def test_a_kept_request_gives_way_when_other_events_come(receiver, tmp_path, no_retries):
    receiver.script = [503]
    harness = Harness(WebService, {"url": receiver.url}, tmp_path)
    with pytest.raises(AdminError), harness:
        harness.feed(map(insert, [1, 2, 3]))
    with harness:
        harness.feed(map(insert, [1, 3]))
    assert receiver.numbers() == [1, 3]


def test_a_smaller_batch_size_breaks_up_a_request_that_keeps_failing(
    receiver, tmp_path, no_retries
):
    receiver.answer = lambda seen: 500 if b'"ISN":3' in seen.body else None
    for size in (10, 1):
        with (
            pytest.raises(AdminError),
            Harness(WebService, {"url": receiver.url, "batchSize": size}, tmp_path) as h,
        ):
            h.feed(map(insert, [1, 2, 3]))
    assert receiver.numbers() == [1, 2]


def test_a_worker_that_is_killed_before_the_answer_sends_the_same_request_again(receiver, tmp_path):
    killed = threading.Event()
    receiver.answer = lambda seen: killed.wait(90) and None if len(receiver.posts()) == 2 else None
    with (
        Adapter(tmp_path / "Site")
        .from_file(map(insert, range(3000)))
        .target("Web Service", {"url": receiver.url}) as a
    ):
        until(lambda: len(receiver.posts()) == 2)
        a.kill("Out")
        until(lambda: 2999 in receiver.numbers())
        killed.set()
    _, lost, again, *_ = receiver.posts()
    assert (again.key, again.body) == (lost.key, lost.body)
    assert receiver.numbers() == list(range(3000))


def test_a_service_that_stops_and_starts_again_gets_each_event_once(receiver, tmp_path):
    adapter = Adapter(tmp_path / "Site").from_file(map(insert, range(5000)))
    with adapter.target(
        "Web Service", {"url": receiver.url, "batchSize": 50, "batchTimeout": "0.1"}
    ):
        until(receiver.posts)
        receiver.close()
        adapter.append(map(insert, range(5000, 5100)))
        assert "No answer" in until(lambda: adapter.worker("Out").error)
        receiver.start()
        until(lambda: 5099 in receiver.numbers())
    assert receiver.numbers() == list(range(5100))


def test_a_rejected_event_is_found_and_can_be_set_aside(receiver, tmp_path, admin):
    receiver.answer = lambda seen: (
        (422, {}, b"not 13") if any(each["data"]["ISN"] == 13 for each in seen.events) else None
    )
    adapter = (
        Adapter(tmp_path / "Site")
        .from_file(map(insert, range(40)))
        .target("Web Service", {"url": receiver.url})
    )
    assert "not 13" in adapter.run(status=1)
    assert receiver.numbers() == list(range(13))
    admin("set-aside", adapter.folder, "Out")
    adapter.run()
    assert receiver.numbers() == [number for number in range(40) if number != 13]


def test_a_stop_is_heard_during_a_long_retry_after_and_no_secret_is_kept(receiver, tmp_path):
    receiver.script = [(429, {"Retry-After": "3600"}, b"slow down, open-sesame")]
    adapter = Adapter(tmp_path / "Site").from_file([insert(1)])
    with adapter.target(
        "Web Service", {"url": receiver.url, "token": "open-sesame", "batchTimeout": 0}
    ):
        until(lambda: "Waiting 3600" in adapter.log())
    assert (adapter.worker("Out").state, adapter.worker("Out").error) == ("Stopped", "")
    adapter.run()
    assert (len({post.key for post in receiver.posts()}), receiver.numbers()) == (1, [1])
    assert adapter.files_with("open-sesame") == []
