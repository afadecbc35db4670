"""The life of a source in the adapter."""

import pytest

from admin_gui.actions.running import positions
from tests.adapter.lines import as_lines, insert, inserts
from tests.fixtures import agreeing


@pytest.fixture
def counting(bare_plant):
    bare_plant.source("In", "Counter")
    bare_plant.target()
    return bare_plant


def test_a_reader_is_opened_read_to_its_end_acknowledged_and_closed(counting):
    counting.run()
    calls = counting.calls("In")
    assert (calls[0], calls[-2:]) == (["open", "numbers", "3"], [["acknowledge", 9], ["close"]])
    assert counting.worker("In").state == "Ended"
    counting.save({"last": "5"}, "In")
    counting.run()
    assert counting.numbers() == [0, 1, 2, 3, 4]


def test_an_error_in_the_context_at_open_stops_the_source_and_everything_is_closed(counting):
    counting.trouble("In", at="open", do="refuse")
    assert "In: The counter is locked." in counting.run(status=1)
    assert (counting.story("In"), counting.story()) == (["open numbers", "close"], ["close"])


def test_an_error_in_the_context_at_read_delivers_what_came_before_and_passes_over_nothing(
    counting,
):
    counting.trouble("In", at="read 2", do="refuse", once=True)
    assert "In: Cannot read 2." in counting.run(status=1)
    assert (counting.numbers(), counting.story("In")[-1]) == ([0, 1], "close")
    counting.run()
    assert counting.numbers() == [0, 1, 2]


@pytest.mark.parametrize("how", ["raise", "die"])
def test_a_reader_that_fails_goes_on_from_its_offset_even_if_it_had_changed_that_in_place(
    counting, how
):
    counting.trouble("In", at="read 1", do=how, once=True)
    counting.run()
    assert counting.numbers() == [0, 1, 2]


def test_a_source_that_only_returns_empty_messages_is_idle_and_writes_nothing_more(bare_plant):
    bare_plant.source("In", "Poller")
    bare_plant.target()
    bare_plant.run()
    assert bare_plant.story("In") == ["acknowledge"]


@pytest.mark.usefixtures("patient_adapter")
def test_a_reader_that_never_returns_is_ended_by_a_stop(counting):
    counting.type_in('name="Test"', 'name="Test" timeLimit="1"')
    counting.trouble("In", at="read 1", do="hang")
    counting.start()
    counting.until(lambda: counting.numbers() == [0] and "held" in counting.story("In"))
    counting.stop()
    assert "timed out" in counting.worker("In").error


def test_a_bad_line_stops_the_source_with_its_place_until_it_is_mended(plant):
    plant.target()
    plant.feed(insert(0), b"\n", b'{"op":"insert",}\n', insert(2))
    assert "In: events.jsonl, line 3: It is not valid JSON: trailing comma" in plant.run(status=1)
    assert (plant.numbers(), plant.worker("In").event) == ([0], '{"op":"insert",}')
    assert "line 3" in plant.run(status=1)
    mended = plant.folder / "mended"
    mended.write_bytes(as_lines(insert(0), b"\n", insert(1), insert(2)))
    mended.replace(plant.events)
    plant.run()
    assert plant.numbers() == [0, 1, 2]


def test_a_bad_line_is_set_aside_while_stopped_and_while_running_and_only_that_one(plant, admin):
    plant.target()
    plant.feed(b"first\n", insert(0), b"first\n", insert(1))
    plant.run(status=1)
    admin("set-aside", plant.folder, "in")
    plant.start()
    plant.until(
        lambda: "line 3" in plant.worker("In").error and plant.worker("In").state == "Failed"
    )
    folder = agreeing(lambda consent: positions.set_aside(plant.folder, "In", consent=consent))
    plant.until(lambda: plant.numbers() == [0, 1])
    assert [path.read_bytes() for path in folder.iterdir()] == [b"first\n"] * 2
    assert "is not stuck" in admin("set-aside", plant.folder, "In", status=1).stderr


def test_a_file_that_was_empty_and_is_rotated_twice_while_stopped_loses_nothing(plant):
    plant.target()
    plant.run()
    plant.feed(insert(0))
    plant.events.rename(f"{plant.events}.2")
    plant.feed(insert(1), path=f"{plant.events}.1")
    plant.feed(
        b"\xef\xbb\xbf", as_lines(insert(2), b"\n", insert(3)).replace(b"\n", b"\r\n").strip()
    )
    plant.run()
    assert plant.numbers() == [0, 1, 2, 3]


def test_a_missing_file_is_named_and_taken_up_when_it_comes(plant):
    plant.target()
    plant.events.unlink()
    plant.start()
    assert "There is no file or folder" in plant.worker("In").error
    plant.feed(*inserts(2))
    plant.until(lambda: plant.numbers() == [0, 1] and plant.worker("In").state == "Active")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (
            b'{"op":"insert","file":"A","data":{"a":"%s"}}' % (b"x" * 2**20),
            "longer than the limit of 64 MB",
        ),
        (b'{"op":"insert","file":"A","data":' + b'{"a":' * 200_000, "nests deeper than the limit"),
    ],
    ids=["size", "nesting"],
)
def test_an_event_beyond_a_limit_is_refused_within_bounded_memory(plant, line, cause):
    pytest.importorskip("resource")
    plant.target()
    plant.feed(insert(0), *[line] * (300 if "longer" in cause else 1))
    plant.feed(b"\n")
    errors = plant.run(
        status=1, before="import resource; resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))"
    )
    plant.events.unlink()
    assert ("line 2" in errors, cause in errors, plant.numbers()) == (True, True, [0]), errors
