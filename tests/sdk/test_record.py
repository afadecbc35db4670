from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from admin_gui.sdk import AdabasObject


def test_the_dump_has_a_level_for_each_group():
    income = [AdabasObject(SALARY=Decimal("1.50"), BONUS=[7]), AdabasObject(SALARY=None)]
    record = AdabasObject(
        ISN=1, LANG=["ENG"], FULL_NAME=AdabasObject(NAME="OKAFOR"), INCOME=income, EMPTY=[]
    )
    assert str(record).splitlines() == [
        "1 ISN {class int}: 1",
        "1 LANG",
        "1 [0] {class str}: ENG",
        "1 FULL_NAME:",
        "2 NAME {class str}: OKAFOR",
        "1 INCOME[0]:",
        "2 SALARY {class Decimal}: 1.50",
        "2 BONUS",
        "2 [0] {class int}: 7",
        "1 INCOME[1]:",
        "2 SALARY {class NoneType}: None",
        "1 EMPTY",
    ]


@given(st.dictionaries(st.text("ABC_", min_size=1), st.integers()))
def test_the_dump_has_each_field_in_order(fields):
    assert str(AdabasObject(fields)).splitlines() == [
        f"1 {key} {{class int}}: {each}" for key, each in fields.items()
    ]
