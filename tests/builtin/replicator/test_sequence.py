import gzip
import json

import pytest

from admin_gui.builtin.replicator.decoder import MessageDecoder
from admin_gui.builtin.replicator.errors import BadDefinition
from admin_gui.builtin.replicator.file_layouts import FileLayouts
from admin_gui.builtin.replicator.state import DecoderState, StopPlace
from tests.builtin.replicator import employees
from tests.builtin.replicator.building import COMMITTED, MAINFRAME, Builder, with_descriptor
from tests.builtin.replicator.reading import Reading

BAD_DIGIT = b"\x40" * 6


def note(change, isn, build=MAINFRAME, **more):
    return build.record(change, isn, A=build.text("TEXT", 4) + build.packed(isn, 2), **more)


def inserts(*isns, build=MAINFRAME):
    return build.transaction(isns[0], *(note("I", isn, build) for isn in isns))


def test_real_records_arrive_equal(tmp_path, adabas, records, build):
    row = employees.layout_row(tmp_path, adabas / "EmployeeX.systrans")
    images = [build.record("R", each["ISN"], A=employees.image(each, build)) for each in records]
    reading = Reading(tmp_path, layouts=[row])
    assert reading.more(build.message(*build.transaction(0, *images))).records == records


def test_a_source_goes_on_with_its_field_table_after_a_kill_at_every_element(
    tmp_path, records, build
):
    images = [
        build.record("I", each["ISN"], A=employees.table_image(each, build)) for each in records
    ]
    reading = Reading(tmp_path).more(build.message(employees.field_table(build)))
    for message in build.split(7, build.transaction(7, *images), first_message=2):
        assert not reading.events
        reading.more(message)
    assert reading.records == [employees.with_date(each) for each in records]
    assert not reading.warnings


def test_each_kind_of_change_has_its_images(reading):
    build = MAINFRAME
    old = build.text("OLD", 4) + build.packed(0, 2)
    changes = [note("U", 1, B=old), build.record("D", 2, B=old), build.record("D", 3, K=b"?")]
    reading.more(build.message(*build.transaction(1, *changes, build.record("D", 4))))
    assert reading.story == ["update 1", "delete 2", "delete 3", "delete 4"]
    assert reading.records[1:3] == [{"ISN": 2, "AA": "OLD", "AB": 0}, {"ISN": 3}]
    update = reading.events[0]
    assert update.before == {"ISN": 1, "AA": "OLD", "AB": 0}
    assert (update.file_name, update.subscription, update.origin) == ("NOTES", "SUB1", "12/11")
    assert (update.time, list(update.key)) == (COMMITTED, ["ISN"])


def test_before_and_key_images_may_have_buffers_of_their_own(reading):
    build = MAINFRAME
    reading.parameters["layouts"][0] |= {"beforeBuffer": "AB.", "keyBuffer": "AA,1."}
    changes = [build.record("D", 1, B=build.packed(5, 2)), build.record("D", 2, K=b"\xd2")]
    reading.more(build.message(*build.transaction(1, *changes)))
    assert reading.records == [{"ISN": 1, "AB": 5}, {"ISN": 2, "AA": "K"}]


def test_the_closest_row_counts(reading):
    row = reading.parameters["layouts"][0]
    reading.parameters["layouts"] += [{**row, "name": "OTHER", "dbid": 13}]
    reading.parameters["layouts"] += [{**row, "name": "MINE", "subscription": "sub1"}]
    assert reading.more(MAINFRAME.message(*inserts(1))).events[0].file_name == "MINE"


def test_a_table_may_have_counts_indicators_and_entries_that_are_not_passed_on(tmp_path, build):
    entries = [
        build.entry("AA", "S-AMOUNT", 0x82, 2, kind=0x08),
        build.entry("AA", "AMOUNT", 0x03, 2, scale=1),
        build.entry("AB", "HIDDEN", 0x01, 1, handling=0x01),
        build.entry("AC", "ALIAS", 0x01, 1, redefines="AB"),
        build.entry("GB", "GROUP", 0, kind=0x01),
        build.entry("GB", "C-GROUP", 0x02, 1, kind=0x05),
        build.entry("BA", "ONE", 0x02, 1, kind=0x01, outer=2, group="GB", handling=0x02),
        build.entry("BB", "TWO", 0x02, 1, kind=0x01, outer=2, group="GB", handling=0x02),
        build.entry("MF", "MANY", 0x02, 1, kind=0x02, outer=3, handling=0x10),
    ]
    start = b"\xff\xff\0\0?\1\1\0\2\0"
    changes = [build.record("R", 1, A=start + b"\1\7"), build.record("I", 1, A=start + b"\7\0\0")]
    message = build.message(build.field_table("T", entries), *build.transaction(1, *changes))
    expected = {"ISN": 1, "AMOUNT": None, "GROUP": [{"ONE": 1, "TWO": 2}], "MANY": [7]}
    assert Reading(tmp_path).more(message).records == [expected, expected]


def _framed(name, build):
    first = build.message(*inserts(1, 2, build=build))
    second = build.message(*inserts(3, build=build), number=2)
    segments = [with_descriptor(first[:90], 1), with_descriptor(first[90:99], 3)]
    segments += [with_descriptor(first[99:], 2), with_descriptor(second)]
    no_ends = inserts(1, 2, build=build)[:-1] + inserts(3, build=build)[:-1]
    extract = [build.element("URBU", 80, {8: ("01", 2)}), *no_ends]
    elements = [build.text("NOSPRE", 6), first[:64], *inserts(1, 2, build=build), second]
    return {
        "end to end": first + second,
        "segments": b"".join(segments),
        "blocks": with_descriptor(segments[0]) + with_descriptor(b"".join(segments[1:])),
        "ADARIS": b"".join(map(with_descriptor, elements)),
        "ADARPE": b"".join(map(with_descriptor, extract)),
        "ADARPE, fixed": b"".join(element.ljust(160, b"\0") for element in extract),
    }[name]


@pytest.mark.parametrize(
    "framing", ["end to end", "segments", "blocks", "ADARIS", "ADARPE", "ADARPE, fixed"]
)
def test_a_capture_is_read_as_it_grows(reading, build, framing):
    if framing.startswith("ADARPE") and build.is_ebcdic:
        build = MAINFRAME  # without a header, EBCDIC is big-endian
    capture = _framed(framing, build)
    reading.more(capture[:3])
    for start in range(3, len(capture), 97):
        assert not reading.more(capture[start : start + 97]).stop
    assert reading.story == ["insert 1", "insert 2", "insert 3"]


def test_a_rotated_capture_is_known_by_its_content(reading):
    messages = MAINFRAME.split(2, inserts(2, 3), first_message=2)
    reading.more(MAINFRAME.message(*inserts(1)), *messages[:3])
    rotated = reading.path.read_bytes() + messages[3]
    reading.path.with_name("capture.bin.1.gz").write_bytes(gzip.compress(rotated))
    reading.path.unlink()
    assert reading.more(*messages[4:]).story == ["insert 1", "insert 2", "insert 3"]


def test_a_transaction_that_is_cut_off_is_dropped_with_a_warning(reading):
    cut = inserts(1, 2)[:3]
    reading.more(MAINFRAME.message(*cut))
    reading.more(MAINFRAME.message(*cut), MAINFRAME.message(*inserts(1, 2)))
    assert reading.story == ["insert 1", "insert 2"]
    assert [" was cut off " in warning for warning in reading.warnings] == [True, True]


def test_a_cut_off_transaction_takes_no_earlier_one_of_its_number_along(reading):
    build = MAINFRAME
    first = build.transaction(0, note("R", 1), note("R", 2))
    cut = [build.start(0, 1, goes_on=True), *note("R", 3)]
    reading.more(build.message(*first[:3]))
    rest = build.message(build.continuation(0), *first[3:])
    reading.more(rest, build.message(*cut), build.message(*inserts(9)))
    assert reading.story == ["populate 1", "populate 2", "insert 9"]


def test_a_stream_that_is_read_anew_after_a_stop_leaves_nothing_out():
    build = MAINFRAME
    stopping = build.message(build.status("INIT"), build.status("CMPL"))
    decoder = MessageDecoder(FileLayouts(), DecoderState(stop=StopPlace.of(stopping, 192)))
    decoder.take(build.message(build.status("STRT")))
    decoder.take(stopping)
    assert [json.loads(line)["state"] for line in decoder.decoded.lines] == ["INIT", "CMPL"]


def test_a_file_that_was_skipped_is_read_by_the_field_table_from_that_time(tmp_path):
    build = MAINFRAME
    table = build.field_table("NOTES", [build.entry("AA", "TEXT", 0x01, 6)])
    reading = Reading(tmp_path, layouts=[{"fnr": 11, "skip": True}])
    reading.more(build.message(table, *inserts(1)))
    reading.parameters["layouts"] = []
    assert reading.more(build.message(*inserts(2))).story == ["insert 2"]


def test_a_status_with_no_subscription_names_the_file_of_one(reading):
    reading.parameters["layouts"][0]["subscription"] = "SUB1"
    reading.more(MAINFRAME.message(Builder(subscription="").utility(b"\x48")))
    assert reading.events[0].file_name == "NOTES"


@pytest.mark.parametrize(
    ("fdt", "fault"),
    [("1,AB\n2,AA,4,A", "AB is a group in only one"), ("1,ZZ,4,A", "none of the FDT's fields")],
)
def test_the_ddm_of_another_file_is_refused(reading, adabas, fdt, fault):
    row = reading.parameters["layouts"][0]
    row["fdt"].write_text(fdt)
    row["ddm"] = adabas / "VEHICLES.NSD"
    with pytest.raises(BadDefinition, match=fault):
        reading.more()


def test_an_emptied_file_is_refreshed_under_the_name_of_each_subscription(reading):
    rows = reading.parameters["layouts"]
    rows.append({"fnr": 11, "name": "COPIES", "subscription": "SUB2"})
    reading.more(MAINFRAME.message(Builder(subscription="").utility(b"\x48")))
    assert [event.file_name for event in reading.events] == ["COPIES", "NOTES"]


def test_an_emptied_file_with_no_layout_stops_until_it_has_a_name(reading):
    reading.more(MAINFRAME.message(MAINFRAME.utility(b"\x48", fnr=12), *inserts(1)))
    assert "(12/12): a utility has emptied the file. The file has no layout." in reading.stop
    reading.parameters["layouts"].append({"fnr": 12, "name": "CARS"})
    assert reading.more().story == ["refresh", "insert 1"]


@pytest.mark.parametrize("framed", [bytes, with_descriptor])
def test_a_capture_that_is_read_as_json_stops_until_the_format_is_set(reading, framed):
    reading.parameters["format"] = "json"
    reading.more(framed(MAINFRAME.message(*inserts(1))))
    assert reading.stop.startswith("capture.bin: It holds the Event Replicator's")
    reading.parameters["format"] = "replicator"
    assert reading.more().story == ["insert 1"]


def test_a_file_with_no_layout_stops_until_it_is_skipped(reading):
    other = MAINFRAME.transaction(2, note("I", 2), note("I", 9, fnr=12), note("I", 3))
    reading.more(MAINFRAME.message(*inserts(1), *other))
    assert "ISN 9 of file 12 of database 12. The file has no layout." in reading.stop
    assert reading.more().story == ["insert 1"]
    reading.parameters["layouts"].append({"fnr": 12, "skip": True})
    assert reading.more().story == ["insert 1", "insert 2", "insert 3"]


def _faults(build=MAINFRAME):
    def message(*records):
        return build.message(*build.transaction(5, *records))

    whole = inserts(5, 6)
    return {
        "is no packed number": message(build.record("I", 5, A=BAD_DIGIT)),
        "response code 113": message(build.record("U", 5, response=113)),
        "has no after image": message(build.record("I", 5)),
        "kind of change 'X'": message(note("X", 5)),
        "announces 1 images, and has 0": message(note("I", 5)[:1]),
        "announces 2 records, and ends after 0": build.message(whole[0], whole[-1]),
        "whose start has not come": build.message(build.continuation(5), *whole[1:]),
        "version '02'": build.message(*whole, version="02"),
        "URBU has the version '07'": build.element("URBU", 80, {8: ("07", 2)}),
        "No element of the replicator": build.message(build.element("URBX", 8, {})),
        "4E 4F 54 20": b"NOT A MESSAGE AT ALL",
        "field table of file 12/11": build.message(build.field_table("T", [])),
        "'LOST'": build.message(build.status("LOST")),
        "'DCMP' for NOTES (12/11)": build.message(build.status("DCMP", fnr=11)),
        "names no file": build.message(build.utility(b"\x48", fnr=0)),
    }


@pytest.mark.parametrize("fault", _faults())
def test_a_stop_repeats_and_skips_nothing_and_can_be_set_aside(reading, fault):
    reading.more(MAINFRAME.message(*inserts(1)), _faults()[fault], MAINFRAME.message(*inserts(9)))
    assert reading.stop.startswith("capture.bin, message 2, byte ")
    assert fault in reading.more().stop
    lost = ["lost"] if fault.startswith(("'LOST'", "'DCMP'")) else []
    assert reading.story == ["insert 1", *lost]
    assert reading.set_aside().story == ["insert 1", *lost, "insert 9"]


def test_a_capture_that_ends_within_a_message_stops_until_it_is_whole(reading):
    reading.parameters["follow"] = False
    message = MAINFRAME.message(*inserts(1))
    assert "announces 328 bytes, and the message has 300" in reading.more(message[:300]).stop
    assert reading.more(message[300:]).story == ["insert 1"]


def test_statuses_become_commands_and_warnings(reading, build):
    codes = ("STRT", "HRBT", "WHAT", "INIT", "CMPL", "DEAC", "SAVS")
    statuses = [build.status(code, fnr=11) for code in codes]
    statuses += [build.utility(b"\x48"), build.utility(b"\x44"), build.utility(b"\x4a")]
    reading.more(build.message(*statuses, build.status("C5DA", data=build.text("HELLO", 5))))
    assert reading.story == [*["initialState"] * 2, "utility", "refresh", "drop", "message"]
    assert reading.events[3].file_name == "NOTES"
    assert reading.events[-1].value == "HELLO"
    assert [warning.split("'")[1] for warning in reading.warnings] == ["DEAC", "SAVS"]


def test_a_gap_in_the_numbers_of_messages_is_a_loss(reading):
    reading.more(MAINFRAME.message(number=4), MAINFRAME.message(MAINFRAME.status("TERM"), number=5))
    reading.more(MAINFRAME.message(number=7), MAINFRAME.message(number=9))
    assert "message 9 follows its message 7" in reading.stop
    reading.more(MAINFRAME.message(*inserts(1), number=10))
    assert reading.story == ["lost"]
    assert reading.set_aside().story == ["lost", "insert 1"]


def test_the_message_after_a_gap_is_kept_when_the_gap_is_set_aside(reading):
    reading.more(MAINFRAME.message(number=1), MAINFRAME.message(*inserts(1), number=3))
    assert reading.set_aside().story == ["lost", "insert 1"]


def test_a_message_that_was_set_aside_leaves_no_gap(reading):
    unknown = MAINFRAME.message(number=2, version="02")
    reading.more(MAINFRAME.message(number=1), unknown, MAINFRAME.message(*inserts(1), number=3))
    assert reading.set_aside().story == ["insert 1"]


def test_an_extract_without_its_head_loses_nothing_after_messages(reading):
    elements = [MAINFRAME.message(*inserts(1)), *inserts(2)[:-1], *inserts(3, 4)[:-1]]
    reading.more(*map(with_descriptor, elements))
    assert reading.story == ["insert 1", "insert 2", "insert 3", "insert 4"]


def test_the_newer_of_a_field_table_and_a_format_buffer_counts(reading):
    build = MAINFRAME
    entries = [build.entry("AA", "TEXT", 0x01, 4), build.entry("AB", "NUMBER", 0x03, 2)]
    table = build.field_table("NOTES", entries)
    reading.more(build.message(table))
    reading.more(build.message(*inserts(1)))
    reading.parameters["layouts"][0]["buffer"] = "AA,4,AB."
    reading.more(build.message(*inserts(2)))
    reading.more(build.message(table))
    reading.more(build.message(*inserts(3)))
    assert [list(record)[1] for record in reading.records] == ["TEXT", "AA", "TEXT"]
