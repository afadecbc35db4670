from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from admin_gui.sdk import Boolean, Choice, Directory, File, Number, String, Table
from admin_gui.sdk.errors import InvalidValue, WrongKind

COLUMNS = [String("name", "Name", required=True), Number("width", "Width", default=8)]


@given(st.integers() | st.decimals(allow_nan=False, allow_infinity=False))
def test_a_number_comes_back_exactly(number):
    value = Number("n").value(Number("n").store(number))
    assert value == number
    assert type(value) is (int if number == int(number) else Decimal)


@given(st.text())
def test_any_text_comes_back_as_typed(text):
    assert String("s", default="other").value(text) == text


@given(st.text() | st.text("0123456789+-.,eE_ "))
def test_any_text_in_a_number_is_exact_or_refused(text):
    try:
        value = Number("n").value(text)
    except InvalidValue as error:
        assert str(error)
    else:
        assert value == (Decimal(text.strip()) if text.strip() else None)


@pytest.mark.parametrize("text", ["1,5", "1 000", "1_000", "NaN", "inf", "0x10", "٣", "1e99999"])
def test_what_is_not_plainly_a_number_is_refused(text):
    with pytest.raises(WrongKind):
        Number("n").value(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [("-1", "at least 0"), ("11", "at most 10"), ("1.5", "whole"), ("1.000", "ambiguous")],
)
def test_a_number_keeps_its_limits(text, words):
    with pytest.raises(InvalidValue, match=words):
        Number("n", minimum=0, maximum=10, whole=True).value(text)


def test_zero_false_and_empty_do_not_turn_into_the_default():
    assert [Number("n", default=5).value(each) for each in (None, "0", "")] == [5, 0, None]
    assert [Boolean("b", default=True).value(each) for each in (None, "false", " True ")] == [
        True,
        False,
        True,
    ]


def test_a_float_default_is_the_number_that_was_written():
    assert Number("n", default=0.1).value(None) == Decimal("0.1")


def test_a_pattern_holds_for_the_whole_text():
    with pytest.raises(InvalidValue, match="pattern"):
        String("s", pattern=r"\d+").value("12a")


def test_a_relative_path_counts_from_the_environment(tmp_path):
    assert Directory("d").value("out/../in", tmp_path) == tmp_path / "in"


def test_a_choice_that_is_no_longer_an_option_is_refused():
    choice = Choice("c", "C", {"csv": "Comma separated"})
    assert choice.value(" CSV") == "csv"
    with pytest.raises(InvalidValue, match='"xml" is not one of the options: csv'):
        choice.value("xml")


def test_secrets_and_paths_belong_to_one_environment():
    given = [
        String("a"),
        String("b", secret=True),
        File("c"),
        Directory("d", per_environment=False),
    ]
    assert [each.per_environment for each in given] == [False, True, True, False]


def test_a_table_types_its_cells_and_names_the_one_at_fault():
    table = Table("t", "T", COLUMNS)
    rows = table.store('[{"name": "a", "width": 0.10000000000000000001}, {"name": "b"}]')
    assert [row["width"] for row in table.value(rows)] == [Decimal("0.10000000000000000001"), 8]
    with pytest.raises(InvalidValue, match="Row 3, Name: Required"):
        table.value([*rows, {}])


@pytest.mark.parametrize("text", ["{", "{}", "[1]", '[{"name": []}]'])
def test_a_table_takes_only_rows(text):
    with pytest.raises(WrongKind):
        Table("t", "T", COLUMNS).store(text)
