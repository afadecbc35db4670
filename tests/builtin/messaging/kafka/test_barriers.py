"""The alignment, under every order in which partitions can be fetched."""

import json
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from admin_gui.builtin.kafka.barriers import HEADER, Barrier, BarrierAlignment, advanced

PARTITIONS = 3


@dataclass
class Message:
    number: int
    place: int
    #: How many barriers were begun before it.
    era: int = 0
    given_headers: list | None = None
    is_end: bool = False

    def topic(self):
        return "F"

    def partition(self):
        return self.number

    def offset(self):
        return self.place

    def timestamp(self):
        return 1, self.era

    def headers(self):
        return self.given_headers

    def error(self):
        return self.is_end


def written(writes):
    """A number is a record for that partition; a set is a barrier, of which a crash may have left
    only those copies.
    """
    logs = [[] for _ in range(PARTITIONS)]
    era = 0
    for write in writes:
        if isinstance(write, int):
            logs[write].append(Message(write, len(logs[write]), era))
            continue
        era += 1
        barrier = Barrier(str(era), "here", "F", [len(log) for log in logs])
        for number in write:
            logs[number].append(Message(number, len(logs[number]), era, barrier.headers()))
        if len(write) < PARTITIONS:  # the next worker sends it again
            era += 1
            barrier = Barrier(str(era), "here", "F", [len(log) for log in logs])
            for number, log in enumerate(logs):
                log.append(Message(number, len(log), era, barrier.headers()))
    return logs, era


def read(logs, positions, random, limit, cluster):
    """Until all is read, or `limit` messages are in the journal. Returns those passed on, and the
    positions.
    """
    alignment = BarrierAlignment(cluster, positions)
    passed = []
    starts = [
        positions.get("F", {}).get("next", {}).get(str(number), 0) for number in range(PARTITIONS)
    ]
    alignment.reached |= {("F", number): start for number, start in enumerate(starts)}
    left = [
        [*log[starts[number] :], Message(number, len(log), is_end=True)]
        for number, log in enumerate(logs)
    ]
    while any(left):
        assert not alignment.has_read_all
        arrived = [
            log.pop(0)
            for log in random.choices([log for log in left if log], k=random.randint(1, 5))
            if log
        ]
        before = alignment.positions
        released, repeats = alignment.release(arrived)
        passed += [
            message for index, message in enumerate(released[:limit]) if index not in repeats
        ]
        if len(released) > limit:
            return passed, json.loads(json.dumps(advanced(before, released[:limit])))
        limit -= len(released)
    assert alignment.has_read_all
    return passed, alignment.positions


NUMBERS = st.integers(0, PARTITIONS - 1)


@pytest.mark.parametrize("cluster", ["here", "a mirror"])
@settings(max_examples=300)
@given(
    st.lists(NUMBERS | st.sets(NUMBERS, min_size=1), max_size=30), st.integers(0, 30), st.randoms()
)
def test_each_barrier_passes_once_between_what_was_written_before_and_after(
    cluster, writes, crash_after, random
):
    logs, eras = written(writes)
    passed, positions = read(logs, {}, random, crash_after, cluster)
    passed += read(logs, positions, random, 1000, cluster)[0]
    order = [(message.era, not message.given_headers) for message in passed]
    assert order == sorted(order)
    assert [era for era, is_record in order if not is_record] == list(range(1, eras + 1))
    for number, log in enumerate(logs):
        records = [message for message in log if not message.given_headers]
        assert [
            each for each in passed if each.number == number and not each.given_headers
        ] == records


def test_a_malformed_barrier_holds_nothing_back():
    arrived = [Message(1, 0, 0, [(HEADER, b"\xff")]), Message(1, 1)]
    assert BarrierAlignment("here", {}).release(arrived) == (arrived, [])


def test_in_a_mirror_a_later_record_stands_for_a_copy_that_retention_has_deleted():
    alignment = BarrierAlignment("a mirror", {})
    alignment.reached |= {("F", 0): 0, ("F", 1): 7}
    copy = Message(0, 0, 1, Barrier("1", "here", "F", [50, 50]).headers())
    later = Message(1, 7, 2)
    assert alignment.release([copy]) == ([], [])
    assert alignment.release([later]) == ([later, copy], [])
