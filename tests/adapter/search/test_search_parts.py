"""The sieve, the typed words and the delivery times, on seeded random input."""

import json
import random
from types import SimpleNamespace

import pytest

from admin_gui.adapter.search import delivery_times, sieve
from admin_gui.adapter.search.matching import WantedValue, has_values
from admin_gui.model.search import FieldValue
from admin_gui.model.search_words import read_values, values_text
from admin_gui.sdk.event_format import decode_line
from admin_gui.sdk.field import Field
from admin_gui.sdk.schema import Schema

CHARACTERS = 'aZ ß"\\/=ü\n\t]😀.\x01'
#: A field's type, what one types, and ways in which a source may spell that value.
SPELLINGS = [
    ("integer", "04711", ["4711"]),
    ("integer", "0", ["0", "-0"]),
    ("decimal", "-0.5", ["-0.50", '"-.5"', "-5E-1"]),
    ("decimal", "1e3", ["1000", "1000.00", '"+1000"', "0.1e4"]),
    ("decimal", "nan", ['"NaN"']),
    ("float", "0.1", ["0.1", "0.10000000000000001", "1e-1"]),
    ("boolean", "TRUE", ["true"]),
    ("date", "20260617", ['"2026-06-17"']),
    ("time", "12:03", ['"12:03:00"']),
    ("timestamp", "2026-06-17 23:30Z", ['"2026-06-18T01:30:00+02:00"']),
    ("timestamp", "2026-06-17 23:30", ['"2026-06-17T23:30:00+02:00"']),
    ("bytes", "/w==", ['"/w=="', '"\\/w=="']),
    ("string", "null", ["null", '"null"']),
    (None, "4711", ['"4711"', "4711.0", "4.711E+3", "[1, 4711]"]),
]


def random_text(chance):
    return "".join(chance.choices(CHARACTERS, k=chance.randint(1, 6)))


def spelt(text, chance):
    """Returns a text as JSON, with some of its characters escaped for no reason."""
    parts = []
    for character in text:
        ways = [json.dumps(character, ensure_ascii=each)[1:-1] for each in (True, False)]
        if ord(character) < 0x10000:
            ways.append(f"\\u{ord(character):04X}")
        parts.append(chance.choice(ways))
    return '"' + "".join(parts) + '"'


def is_found(name_json, value_json, written, schema):
    text = f'{{"op":"insert","file":"F","data":{{{name_json} : {value_json}}}}}'.encode()
    other = b'{"op":"commit"}'
    wanted = WantedValue(written)
    starts = sieve.for_value(wanted).line_starts(b"\n".join([other, text, other]))
    return len(other) + 1 in starts and has_values(decode_line(text), schema, [wanted])


@pytest.mark.parametrize(("kind", "typed", "spellings"), SPELLINGS)
def test_a_value_is_found_however_it_is_spelt(kind, typed, spellings):
    schema = Schema([Field(name="A", type=kind)] if kind else None)
    for spelling in spellings:
        assert is_found('"A"', spelling, FieldValue("a", typed), schema), spelling


def test_any_text_is_found_under_any_name_however_it_is_escaped():
    chance = random.Random(13)
    for _ in range(500):
        name = random_text(chance)
        value = random_text(chance)
        written = FieldValue(name.upper(), value)
        assert is_found(spelt(name, chance), spelt(value, chance), written, Schema()), written


def test_the_sieve_holds_back_other_numbers():
    data = b'{"ISN":47110}\n{"ISN":14711}\n{"OTHER":4711}'
    assert sieve.for_value(WantedValue(FieldValue("ISN", "4711"))).line_starts(data) == []


@pytest.mark.parametrize(
    ("line", "passes"),
    [
        (b'{"op":"command","command":"refresh"}', True),
        (b'{"op":"update","data":{"ISN":1},"unchanged":["LAND"]}', True),
        (b'{"op":"update","data":{"ISN":1},"unch\\u0061nged":["LAND"]}', True),
        (b'{"op":"insert","data":{"ISN":1,"LAND":"England"}}', False),
        (b'{"op":"insert","data":{"ISN":1,"brand":"arranged"}}', False),
    ],
)
def test_a_sieve_that_passes_commands_holds_back_words_that_end_alike(line, passes):
    for_name = sieve.for_value(WantedValue(FieldValue("NAME", "SMITH")))
    wider = for_name.also_passing(sieve.Members.COMMAND_OR_UNCHANGED)
    assert wider.may_match(line) == passes


def test_typed_values_may_have_blanks_and_quotes():
    assert read_values(' 7  NAME = VAN DYK "a b"="x y=z" CITY=') == (
        FieldValue("", "7"),
        FieldValue("NAME", "VAN DYK"),
        FieldValue("a b", "x y=z"),
        FieldValue("CITY", ""),
    )


def test_any_values_are_read_as_they_were_written_and_any_text_is_read():
    chance = random.Random(13)
    for _ in range(500):
        values = tuple(FieldValue(random_text(chance), random_text(chance)) for _ in range(2))
        assert read_values(values_text(values)) == values
        assert read_values("a" + random_text(chance) + random_text(chance))


def test_delivery_times_take_bounded_room_and_stay_true(tmp_path, monkeypatch):
    clock = SimpleNamespace(time=lambda: now)
    monkeypatch.setattr(delivery_times, "time", clock)
    monkeypatch.setattr(delivery_times, "MAX_STEPS", 40)
    (tmp_path / "state").mkdir()
    target = SimpleNamespace(id=1)
    now = 0
    writer = delivery_times.StepWriter(tmp_path, target, 0)
    for now in range(1, 501):
        writer.see(now)

    assert (tmp_path / "state" / "delivery-times" / "1").stat().st_size <= 40 * 32
    times = delivery_times.DeliveryTimes(tmp_path, target)
    for number in range(500):
        step = times.step_over(number, since=0)
        assert step.earliest <= number < step.latest
    assert times.step_over(499, since=0) == (499, 500, 499, 500)
    assert times.step_over(500, since=0) is None
