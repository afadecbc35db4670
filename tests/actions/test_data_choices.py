"""An edit in the Data tab changes what is about its file or field, and keeps all else."""

import pytest

from admin_gui.model.data_choices import DataChoices, RowState
from admin_gui.model.source_files import SourceField, SourceFile
from admin_gui.sdk.errors import AdminError

NAME = SourceField("NAME", "NAME")
SALARY = SourceField("SALARY", "INCOME.SALARY")
INCOME = SourceField("INCOME", "INCOME", is_multiple=True, members=[SALARY])
STAFF = SourceFile("STAFF", ["12/11"], [NAME, INCOME])
CARS = SourceFile("CARS", [], [SourceField("NAME", "NAME")])
OTHERS = {"file": "STAFF", "field": "*", "as": "omit"}


def choices(**settings):
    return DataChoices({f"@{key}": stored for key, stored in settings.items()}, [CARS, STAFF])


def test_unticking_one_of_every_file_lists_the_others():
    assert choices().tick_file(CARS, False) == {"@files": "STAFF"}


def test_a_file_that_is_not_known_yet_and_an_origin_stay():
    edits = choices(files="LATER; 12/11:staff").tick_file(CARS, True)
    assert edits == {"@files": "LATER, 12/11:staff, CARS"}


def test_a_file_that_is_not_known_yet_stays_beside_every_file():
    assert choices(files="LATER, CARS").tick_every_file(True) == {"@files": "*, LATER"}


def test_ticking_a_field_keeps_the_other_names_to_leave_out():
    assert choices(omit="salary, LATER").tick_field(STAFF, SALARY, True) == {"@omit": "LATER"}


def test_ticking_a_field_lets_no_namesake_out():
    with pytest.raises(AdminError, match="about other fields too"):
        choices(omit="NAME").tick_field(STAFF, NAME, True)


def test_a_member_is_left_out_with_its_group():
    assert not choices(omit="STAFF.INCOME").state_of(STAFF, SALARY).is_ticked


def test_a_new_name_keeps_the_conversion_and_the_other_rows():
    later = {"file": "LATER", "name": "SOON"}
    rows = [{"file": "staff", "field": "name", "as": "mask"}, later]
    renamed = {"file": "STAFF", "field": "NAME", "name": "SURNAME", "as": "mask"}
    assert choices(mapping=rows).rename(STAFF, NAME, "SURNAME") == {"@mapping": [renamed, later]}


def test_its_own_name_takes_a_new_name_back():
    rows = [{"file": "STAFF", "name": "PEOPLE"}]
    assert choices(mapping=rows).rename(STAFF, None, "STAFF") == {"@mapping": None}


def test_two_conversions_are_two_rows():
    rows = choices().convert(STAFF, NAME, "columns:2, mask")["@mapping"]
    assert [row["as"] for row in rows] == ["columns:2", "mask"]
    assert choices(mapping=rows).state_of(STAFF, NAME) == RowState(True, "", "columns:2, mask")


def test_a_row_for_one_origin_is_not_overwritten():
    rows = [{"file": "12/11:STAFF", "name": "PEOPLE"}]
    with pytest.raises(AdminError, match="a row for just 12/11:STAFF"):
        choices(mapping=rows).rename(STAFF, None, "OTHERS")


def test_an_emptied_condition_removes_only_its_own_row():
    rows = [{"file": "LATER", "where": "A = 1"}, {"file": "STAFF", "where": "NAME = 'X'"}]
    assert choices(filter=rows).set_condition(STAFF, " ") == {"@filter": rows[:1]}


def test_leaving_out_later_fields_lists_those_that_are_given():
    rows = choices(omit="STAFF.NAME").leave_out_later_fields(STAFF, True)["@mapping"]
    assert rows == [OTHERS, {"file": "STAFF", "field": "INCOME.SALARY"}]


def test_taking_later_fields_again_lets_no_known_field_out():
    listed = choices(mapping=[OTHERS, {"file": "STAFF", "field": "INCOME"}])
    assert listed.state_of(STAFF, SALARY).is_ticked
    assert listed.leave_out_later_fields(STAFF, False) == {"@mapping": None, "@omit": "STAFF.NAME"}


def test_a_field_that_has_appeared_later_is_listed_by_its_tick():
    rows = choices(mapping=[OTHERS]).tick_field(STAFF, NAME, True)["@mapping"]
    assert rows == [OTHERS, {"file": "STAFF", "field": "NAME"}]


def test_renaming_a_field_that_has_appeared_later_does_not_let_it_out():
    assert choices(mapping=[OTHERS]).rename(STAFF, NAME, "SURNAME")["@omit"] == "STAFF.NAME"
