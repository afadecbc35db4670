import json
import re

import pytest

from admin_gui.sdk import Boolean, Choice, Directory, File, Group, Number, String, Table
from admin_gui.sdk.errors import FaultyMetadata, InvalidValue
from admin_gui.sdk.metadata import describe, flatten, rebuild, typed_values, verified

LAYOUT = [
    Boolean("mail", "Mail"),
    Group(
        "Mail",
        [
            Choice(
                "login", "Login", ["none", "plain"], default="plain", visible_when={"mail": True}
            ),
            Group(
                "Login",
                [
                    String(
                        "password",
                        "Password",
                        secret=True,
                        required=True,
                        visible_when={"login": "plain"},
                    )
                ],
            ),
        ],
    ),
    Number("size", "Size", default=0, minimum=0, maximum=1.5, help="In MB."),
    Table("rows", "Rows", [File("file"), Directory("folder")], default=[{"file": "a"}]),
]


def endless_group():
    group = Group("G", [])
    group.parameters.append(group)
    return group


@pytest.mark.parametrize(
    ("returned", "words"),
    [
        ({"a": 1}, "expected a list of parameters, not dict"),
        (["a"], "expected a parameter"),
        ([String("a"), Group("G", [Number("a")])], 'the key "a" appears twice'),
        ([String("")], "the key ''"),
        ([String("a", 5)], "the label 5"),
        (
            [Number("a", default=0, minimum=1)],
            "\"a\": the default '0' is not allowed. Must be at least 1.",
        ),
        ([Number("a", minimum=1, maximum=0)], '"a": the minimum is above the maximum'),
        ([Number("a", minimum="few")], '"a": the minimum and the maximum must be numbers'),
        ([Number("a", maximum=float("nan"))], '"a": the minimum and the maximum must be numbers'),
        ([Boolean("a", default="perhaps")], '"a": the default'),
        ([String("a", pattern="(")], '"a": the pattern'),
        ([String("a", pattern=re.compile("a"))], '"a": the pattern'),
        ([String("a", secret=True, default="x")], '"a": a secret cannot have a default'),
        ([Choice("a", "A", [])], '"a": a choice needs an option'),
        ([Choice("a", "A", ["x"], default="y")], '"a": the default'),
        ([Table("a", "A", [])], '"a": a table needs a column'),
        ([Table("a", "A", [Group("G", [])])], "a column cannot be a group"),
        ([Table("a", "A", [String("c", visible_when={"z": 1})])], '"c": visible_when names "z"'),
        ([String("a", visible_when={"b": True})], '"a": visible_when names "b"'),
        ([endless_group()], "nest deeper"),
    ],
)
def test_faulty_metadata_names_the_class_and_the_key(returned, words):
    with pytest.raises(FaultyMetadata, match=rf"^Audit\.getMetadata: .*{re.escape(words)}"):
        verified(returned, "Audit.getMetadata")


def test_a_table_whose_default_is_not_rows_names_its_key():
    with pytest.raises(FaultyMetadata, match='"a": the default'):
        Table("a", "A", [String("c")], default=["x"])


def test_metadata_survives_json():
    described = describe(verified(LAYOUT, "Audit.getMetadata"))
    rebuilt = rebuild(json.loads(json.dumps(described)))
    assert describe(rebuilt) == described
    assert [type(each) for each in flatten(rebuilt)] == [Boolean, Choice, String, Number, Table]


def test_values_are_flattened_with_defaults_filled_in(tmp_path):
    rows = [{"file": tmp_path / "a", "folder": None}]
    expected = {"mail": False, "login": "plain", "password": None, "size": 0, "rows": rows}
    assert typed_values(LAYOUT, {"unknown": "kept out"}, tmp_path) == expected


def test_a_field_is_required_only_while_it_shows():
    assert typed_values(LAYOUT, {"mail": "true", "login": "none"}, None)["password"] is None
    with pytest.raises(
        InvalidValue, match=r"Password \(password\): Required\. Size \(size\): Must be at most 1\.5"
    ):
        typed_values(LAYOUT, {"mail": "true", "size": "2"}, None)


def test_conditions_that_name_each_other_are_decided():
    layout = [
        Boolean("a", visible_when={"b": False}),
        String("b", required=True, visible_when={"a": True}),
    ]
    assert typed_values(layout, {}, None) == {"a": False, "b": None}
