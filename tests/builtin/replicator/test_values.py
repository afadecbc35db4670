import struct
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest

from admin_gui.sdk import OutOfRange
from tests.builtin.replicator.building import COMBINATIONS, MAINFRAME
from tests.builtin.replicator.employees import ddm_text
from tests.builtin.replicator.reading import Reading

LITTLE_ASCII = COMBINATIONS[-1]


@pytest.fixture
def read(tmp_path):
    """Returns a record without its ISN, or why the source has stopped."""

    def read(fdt, buffer, image, *, build=MAINFRAME, coding=None, natural=None, **parameters):
        row = {"fnr": 11, "fdt": tmp_path / "f.fdt", "buffer": buffer}
        row["fdt"].write_text(fdt.replace(" ", "\n"))
        if natural:
            row["ddm"] = tmp_path / "f.NSD"
            row["ddm"].write_text(ddm_text("F", 11, [("", 1, "AA", "AA", *natural)]))
        reading = Reading(tmp_path, layouts=[row], **parameters)
        elements = build.transaction(1, build.record("I", 1, A=image), coding=coding)
        reading.more(build.message(*elements))
        return reading.stop or {k: v for k, v in reading.records[0].items() if k != "ISN"}

    return read


def test_numbers_keep_their_signs_and_digits(read, build):
    image = build.packed(-(10**28), 15) + build.unpacked(-42, 3) + build.binary(-2, 2)
    image += build.binary(2**64 - 1, 8) + build.binary(70_000, 3) + b"\1\2"
    fdt = "1,AA,15,P 1,AB,3,U 1,AC,2,F 1,AD,8,B 1,AE,3,B 1,AF,2,B,HF"
    found = read(fdt, "AA-AF.", image, build=build)
    assert list(found.values()) == [-(10**28), -42, -2, 2**64 - 1, 70_000, 258]


@pytest.mark.parametrize(
    ("field", "natural", "image", "expected"),
    [
        ("4,P", ("P", "5.2"), "0012345d", Decimal("-123.45")),
        ("1,P", ("P", "0.7"), "1c", Decimal("0.0000001")),
        ("4,P", ("D", 6), "0716942f", date(1962, 12, 4)),
        ("4,P", ("D", 6), "0000000f", None),
        ("7,P", ("T", 12), "0619438320015c", datetime(1962, 12, 4, 12, 0, 1, 500_000)),
        ("7,P", ("T", 12), "0000000432000c", OutOfRange("0000-01-02T12:00:00")),
        ("1,B", ("L", 1), "01", True),
        ("5,P,DT=E(DATE)", None, "020260617c", date(2026, 6, 17)),
        ("4,P,DT=E(TIME)", None, "0120318c", time(12, 3, 18)),
        ("8,P,DT=E(DATETIME)", None, "020260617120318c", datetime(2026, 6, 17, 12, 3, 18)),
        (
            "11,P,DT=E(TIMESTAMP)",
            None,
            "020260617120318000007c",
            datetime(2026, 6, 17, 12, 3, 18, 7),
        ),
        ("4,F,DT=E(UNIXTIME)", None, "00015180", datetime(1970, 1, 2, tzinfo=UTC)),
        ("4,F,DT=E(XTIMESTAMP)", None, "000f4240", datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC)),
        ("4,G", None, "c276a000", -118.625),
        ("8,G", None, "4110000000000000", 1.0),
        ("9,B", None, "010203040506070809", bytes(range(1, 10))),
        ("2,A,NV", None, "00ff", b"\0\xff"),
        ("4,W", None, "d0af2020", "Я"),
        ("0,A", None, "03c1c2", "AB"),
        ("0,A,LA", None, "0003c1", "A"),
        ("0,P", None, "01", 0),
    ],
)
def test_each_format_gives_its_value(read, field, natural, image, expected):
    assert read(f"1,AA,{field}", "AA.", bytes.fromhex(image), natural=natural) == {"AA": expected}


def test_the_data_has_its_own_coding(read):
    image = struct.pack("<d", float("-inf")) + "é€".encode("cp1252") + "Я ".encode("utf-16-le")
    found = read("1,AA,8,G 1,AB,2,A 1,AC,4,W", "AA-AC.", image, coding=(9, 1252, 4095))
    assert found == {"AA": float("-inf"), "AB": "é€", "AC": "Я"}


@pytest.mark.parametrize(("page", "text"), [(37, "[¤"), (273, "¬¤"), (1047, "Ý¤"), (1141, "¬€")])
def test_the_sources_code_page_serves_where_messages_name_none(read, page, text):
    assert read("1,AA,2,A", "AA.", b"\xba\x9f", coding=(0, 0, 0), codePage=page) == {"AA": text}


def test_no_code_page_is_guessed(read):
    assert "(codePage)" in read("1,AA,1,A", "AA.", b"\xc1", coding=(0, 0, 0))


def test_zero_bytes_at_the_end_of_a_range_are_no_occurrence(read):
    found = read("1,GB,PE 2,BA,1,A,NV 2,BB,1,B", "GB1-3.", b"\0\0\1\0\0\0")
    assert found == {"GB": [{"BA": b"\0", "BB": 0}, {"BA": b"\1", "BB": 0}]}


GROUPS = "1,MF,1,A,MU 1,GB,PE 2,BA,1,A 2,CB,1,A,MU 1,NN,1,A,NC"


@pytest.mark.parametrize(
    ("buffer", "image", "expected"),
    [
        ("MF1-4.", b"a b ", {"MF": ["a", "", "b"]}),
        ("MFC,MF1-3.", b"\2a  ", {"MF": ["a", ""]}),
        ("MF1-2,MFC,2,B.", b"ab\1\0", {"MF": ["a"]}),
        ("MF,MF.", b"ab", {"MF": ["a", "b"]}),
        ("MF2.", b"b", {"MF": [None, "b"]}),
        ("MFC,MF1-N,NN.", b"\2abc", {"MF": ["a", "b"], "NN": "c"}),
        ("MFC,MF1-N.", b"\0", {"MF": []}),
        ("BA1-3,CB1-3(1).", b"a   b ", {"GB": [{"BA": "a", "CB": []}, {"BA": "", "CB": ["b"]}]}),
        ("GBC,CB1-NC,CB1-N(1-N).", b"\2\1\2abc", {"GB": [{"CB": ["a"]}, {"CB": ["b", "c"]}]}),
        ("GBC,BA1-N.", b"\0", {"GB": []}),
        ("NNS,NN.", b"\xff\xff ", {"NN": None}),
        ("NNS,NN.", b"\0\0 ", {"NN": ""}),
        ("NNL,2X,'a,b',NN,*.", b"\2\0\0\0  a,bxy", {"NN": "xy"}),
    ],
)
def test_occurrences_follow_their_counts(read, buffer, image, expected):
    assert read(GROUPS, buffer, image, build=LITTLE_ASCII) == expected


@pytest.mark.parametrize(
    ("fdt", "buffer", "image", "fault"),
    [
        ("1,AA,2,P", "AA.", "1a3c", "field AA is no packed number"),
        ("1,AA,2,P", "AA.", "1234", "Its bytes: 12 34."),
        ("1,AA,2,U", "AA.", "40f1", "field AA is no unpacked number"),
        ("1,AA,5,P,DT=E(DATE)", "AA.", "020261317c", "field AA is no date"),
        ("1,AA,1,W", "AA.", "ff", "no text in its code page"),
        ("1,AA,2,A", "AA.", "c1", "has 1 bytes, fewer than the layout. It ends in the field AA"),
        ("1,AA,2,A", "AA.", "c1c2c3", "has 3 bytes, and the layout 2. Left after AA: C3."),
        ("1,AA,0,A", "AA.", "00", "does not count itself"),
        (GROUPS, "MFC,MF1-2.", "03c1c2", "count of MF is 3, but the layout's range ends at 2"),
        (GROUPS, "GBC,BA1.", "02c1", "count of GB is 2"),
        (GROUPS, "CB1C,CB1(1).", "02c1", "count of CB [1] is 2"),
        (GROUPS, "NNS,NN.", "0007c1", "neither 0 nor -1"),
    ],
)
def test_a_bad_image_stops_with_place_file_field_and_bytes(read, fdt, buffer, image, fault):
    stop = read(fdt, buffer, bytes.fromhex(image))
    assert stop.startswith("capture.bin, message 1, byte 256: ISN 1 of FILE11 (file 11 of")
    assert fault in stop
