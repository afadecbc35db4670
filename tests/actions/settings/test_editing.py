"""From an editor's draft to the files, and on to the target."""

import json
from decimal import Decimal

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from admin_gui.actions.environments.problems import problems
from admin_gui.actions.running import checking
from admin_gui.model.references import REFERENCE, Verbatim
from admin_gui.sdk.errors import AdminError

PIECES = [
    "${",
    "}",
    "$",
    "://",
    "a",
    ":",
    "@",
    ";pwd=",
    "?password=",
    "&",
    "<",
    '"',
    " ",
    "\r",
    "\n",
    "\t",
    "\0",
    "\ud800",
]
TEXTS = (st.text() | st.lists(st.sampled_from(PIECES)).map("".join)).filter(
    lambda text: not REFERENCE.search(text)
)
AWKWARD = " <b>R&D</b> \"'\r\n\tC:\\new\\table a = b # c Köln 😀 ]]> $HOME "


@pytest.mark.parametrize(
    ("key", "label", "stored", "got"),
    [
        ("text", "Text", lambda text: text, lambda site: site.values()["text"]),
        ("password", "Password", Verbatim, lambda site: site.values()["password"]),
        (
            "logins",
            "Logins",
            lambda text: [{"user": text}],
            lambda site: site.values()["logins"][0]["user"],
        ),
        (
            "@properties",
            "Properties",
            lambda text: [{"field": text}],
            lambda site: site.rows()[0]["field"],
        ),
    ],
    ids=["string", "secret", "table", "property table"],
)
@given(text=TEXTS)
@example(text=AWKWARD)
@example(text="a://a:a@a?password=a;pwd={a}")
def test_any_text_reaches_the_target_or_is_refused_by_its_fields_name(
    site, key, label, stored, got, text
):
    draft, before = site.draft(edits={key: stored(text)}), site.files()
    draft.save()
    if refusals := draft.refusals():
        assert refusals[key].startswith(f"{label}: ")
        assert not text.isprintable()
        assert site.files() == before
    else:
        assert got(site) == text


def test_awkward_text_reaches_a_target_in_a_real_child(site):
    row = {"field": AWKWARD + "\0", "mask": "true", "salt": AWKWARD}
    site.save(
        {
            "text": AWKWARD,
            "password": AWKWARD + "\0",
            "count": "9007199254740993",
            "@properties": [row],
        }
    )
    assert [each.state for each in checking.check(site.folder)] == ["Active"]
    got = json.loads((site.folder.parent / "Audit.got").read_text())
    assert (
        got["parameters"].items()
        >= {"text": AWKWARD, "password": AWKWARD + "\0", "count": 2**53 + 1}.items()
    )
    assert got["properties"] == [{**row, "mask": True}]


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("count", "9007199254740993", 9007199254740993),
        ("count", "-23", -23),
        ("count", "0.000001", Decimal("0.000001")),
        ("count", "0", 0),
        ("flag", "false", False),
        ("count", "", None),
        ("text", "", ""),
    ],
)
def test_a_value_is_exact_and_stays_distinct_from_the_default(site, key, text, value):
    default = site.values()[key]
    site.save({key: text})
    assert (site.draft().get(key), repr(site.values()[key])) == (text, repr(value))
    site.save({key: None})
    assert (site.draft().get(key), site.values()[key]) == (None, default)


@pytest.mark.parametrize(
    ("key", "text", "label"), [("text", "a\0b", "Text"), ("count", "1,5", "Count")]
)
def test_a_refused_value_stays_in_the_editor_and_the_rest_is_saved(site, key, text, label):
    draft = site.draft(edits={key: text, "mode": "fast"})
    draft.save()
    assert draft.refusals()[key].startswith(f"{label}: ")
    assert draft.edits == {key: text}
    assert site.entry().settings == {"mode": "fast"}


def test_adding_with_a_value_that_xml_cannot_hold_names_the_field(site):
    with pytest.raises(AdminError, match="Address"):
        site.add("Other", {"url": "\0"})


def test_a_choice_that_is_no_longer_offered_is_kept_and_flagged(site):
    site.save({"mode": "fast"})
    site.type_in("fast", "turbo")
    site.save({"text": "new"})
    assert site.entry().settings["mode"] == "turbo"
    assert [
        (each.name, each.key) for each in problems(site.loaded) if each.severity == "error"
    ] == [("Audit", "mode")]


def test_a_path_inside_the_folder_is_stored_relative(site, tmp_path):
    (tmp_path / "link").symlink_to(site.folder)
    homes = [site.folder / "a", tmp_path / "link" / "b", site.folder / "~", tmp_path / "outside"]
    site.save(
        {"folder": str(site.folder / "out"), "logins": [{"home": str(home)} for home in homes]}
    )
    settings = site.entry().settings
    assert settings["folder"] == "out"
    assert [row["home"] for row in settings["logins"]] == [
        "a",
        "b",
        "./~",
        str(tmp_path / "outside"),
    ]
    assert site.values()["logins"][2]["home"] == site.folder / "~"


def test_two_writers_of_different_settings_both_keep_theirs(site):
    site.add("Other")
    drafts = [
        site.draft(edits={"text": "a"}),
        site.draft(edits={"count": "1"}),
        site.draft("Other", {"text": "b"}),
    ]
    for draft in drafts:
        draft.save()
    assert (site.entry().settings, site.entry("Other").settings) == (
        {"text": "a", "count": "1"},
        {"text": "b"},
    )


@pytest.mark.parametrize("keep_mine", [True, False])
@pytest.mark.parametrize("key", ["text", "password", "@properties"])
def test_on_the_same_setting_the_user_chooses(site, key, keep_mine):
    def stored(text):
        return [{"field": text}] if key == "@properties" else text

    site.save({key: stored("first")})
    mine = site.draft(edits={key: stored("mine"), "count": "1"})
    site.save({key: stored("theirs")})
    before = site.files()
    assert not mine.save()
    assert mine.conflicts == {key}
    assert site.files() == before
    mine.resolve(keep_mine=keep_mine)
    mine.save()
    assert (site.rows()[0]["field"] if key == "@properties" else site.values()[key]) == [
        "theirs",
        "mine",
    ][keep_mine]
    assert site.values()["count"] == 1


def test_the_same_edit_by_two_writers_is_no_conflict(site):
    mine = site.draft(edits={"text": "same"})
    site.save({"text": "same"})
    mine.save()
    assert not mine.is_dirty


def test_saving_a_target_that_was_removed_meanwhile_puts_it_back(site):
    site.save({"count": "3", "@properties": [{"field": "NAME"}]})
    draft = site.draft(edits={"text": "mine"})
    site.remove("Audit")
    draft.save()
    assert site.entry().settings == {"count": "3", "text": "mine"}
    assert site.rows()[0]["field"] == "NAME"
