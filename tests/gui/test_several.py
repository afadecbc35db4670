"""Several targets are selected, and edited, tested or switched together."""

import pytest
from PySide6.QtCore import Qt

from admin_gui.environment.history import History
from admin_gui.model.entry_draft import EntryDraft
from admin_gui.model.shared_draft import SharedDraft
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host

NAMES = ["Audit", "Billing", "Claims"]


@pytest.fixture
def three(site):
    site.save({"password": "old-a", "count": "1"})
    site.add("Billing", {"password": "old-b", "count": "2", "flag": "false"})
    site.add("Claims", {"count": "2"})
    return site


def click(operator, name, modifier=Qt.KeyboardModifier.NoModifier):
    tree = operator.window.tree
    position = tree.visualRect(operator.index_of(name)).center()
    operator.qtbot.mouseClick(tree.viewport(), Qt.MouseButton.LeftButton, modifier, position)


def select_all_three(operator, site):
    operator.start(site.folder)
    click(operator, "Audit")
    click(operator, "Claims", Qt.KeyboardModifier.ShiftModifier)


def selected_names(operator):
    return sorted(index.data() for index in operator.window.tree.selectedIndexes())


def shared_draft(site, names=NAMES):
    on_disk = Host().environment(site.folder).settings.open_several(list(map(site.entry, names)))
    return SharedDraft([EntryDraft(each) for each in on_disk])


def test_one_password_is_rotated_on_all_as_one_version_with_one_question(operator, three):
    three.save({"@protected": "true"}, name="")
    versions = len(History(three.folder).versions())
    select_all_three(operator, three)
    operator.choose("Edit Selected", operator.filling("Save", Password="fresh"), "Save")
    assert [three.values(name)["password"] for name in NAMES] == ["fresh"] * 3
    assert [three.values(name)["count"] for name in NAMES] == [1, 2, 2]
    assert len(History(three.folder).versions()) == versions + 1
    assert not three.files_with("fresh")


def test_the_selection_outlasts_a_save_and_keeps_commands_for_one_away(operator, three):
    select_all_three(operator, three)
    click(operator, "Billing", Qt.KeyboardModifier.ControlModifier)
    assert not operator.action("Delete").isEnabled()
    operator.choose("Disable Selected")
    assert three.loaded.view.disabled_names == ["Audit", "Claims"]
    assert selected_names(operator) == ["Audit", "Claims"]
    click(operator, "Audit")
    assert operator.action("Delete").isEnabled()


def test_only_the_selected_targets_are_tested(operator, three):
    operator.start(three.folder)
    click(operator, "Audit")
    click(operator, "Claims", Qt.KeyboardModifier.ControlModifier)
    operator.choose("Test Selected")
    operator.until(lambda: not operator.window.activity.checks)
    assert sorted(path.stem for path in three.folder.parent.glob("*.got")) == ["Audit", "Claims"]


def test_what_differs_is_marked_with_its_values(three):
    parameters = shared_draft(three).parameters
    assert parameters["text"].label == "Text"
    assert parameters["count"].label == "Count (differs)"
    assert '"2" in 2, "1" in 1' in parameters["count"].help
    assert '"Yes" in 2, "No" in 1' in parameters["flag"].help


def test_a_differing_field_that_is_emptied_again_changes_nothing(three):
    draft = shared_draft(three)
    draft.set("count", draft.enter("count", "7"))
    draft.set("count", draft.enter("count", ""))
    assert draft.states() == []


def test_a_conflict_in_one_target_saves_none(three):
    draft = shared_draft(three)
    draft.set("text", "mine")
    three.save({"text": "theirs"}, name="Claims")
    with pytest.raises(AdminError, match="changed Text of Claims"):
        Host().environment(three.folder).settings.save_several(draft.states())
    assert three.values("Audit")["text"] == "plain"


def test_a_command_sets_several_as_one_version(admin, three):
    versions = len(History(three.folder).versions())
    others = ["--also", "Billing", "--also", "claims"]
    admin("set", three.folder, "Audit", *others, "password=-", input="fresh\n")
    assert [three.values(name)["password"] for name in NAMES] == ["fresh"] * 3
    assert len(History(three.folder).versions()) == versions + 1


def test_a_command_that_names_an_unknown_target_sets_none(admin, three):
    admin("set", three.folder, "Audit", "--also", "Nobody", "text=new", status=1)
    assert three.values("Audit")["text"] == "plain"


def test_commands_start_and_stop_several(admin, three):
    observing = Host().environment(three.folder).observing
    try:
        admin("start", three.folder, "Audit", "Claims")
        status = observing.overview().status
        assert [name for name in NAMES if status.is_live(name)] == ["Audit", "Claims"]
        admin("stop", three.folder, "Audit", "Claims")
        status = observing.overview().status
        assert not any(map(status.is_live, NAMES))
    finally:
        admin("stop", three.folder)


def test_differing_values_are_reset_in_all(operator, three):
    def reset_count(dialog):
        operator.press("Reset All", dialog.form.input("count").parent())
        operator.press("Save", dialog)

    select_all_three(operator, three)
    operator.choose("Edit Selected", reset_count)
    assert [three.values(name)["count"] for name in NAMES] == [10] * 3


def test_keep_each_takes_a_reset_back(operator, three):
    def reset_and_keep(dialog):
        row = dialog.form.input("count").parent()
        operator.press("Reset All", row)
        operator.press("Keep Each", row)
        assert not dialog.main.isEnabled()
        operator.press("Cancel", dialog)

    select_all_three(operator, three)
    operator.choose("Edit Selected", reset_and_keep)


def test_all_can_be_given_the_secret_of_the_first(three):
    draft = shared_draft(three)
    draft.set("password", three.entry("Audit").settings["password"])
    Host().environment(three.folder).settings.save_several(draft.states())
    assert [three.values(name)["password"] for name in NAMES] == ["old-a"] * 3


def test_a_rotation_names_the_other_targets_that_it_reaches_and_reaches_no_more(three):
    shared = three.entry("Audit").settings["password"]
    three.save({"password": shared}, name="Claims")
    three.add("Sharing", {"password": shared})
    three.add("Apart", {"password": "old-a"})
    draft = shared_draft(three)
    draft.set("password", "fresh")
    assert draft.secret_sharers() == ["Sharing"]
    Host().environment(three.folder).settings.save_several(draft.states())
    assert [three.values(name)["password"] for name in [*NAMES, "Sharing"]] == ["fresh"] * 4
    assert three.values("Apart")["password"] == "old-a"


def test_differing_addresses_are_not_offered_in_parts(site):
    site.add("One", {"url": "sqlite:///one.db"}, "Database")
    site.add("Two", {"url": "sqlite:///two.db"}, "Database")
    assert shared_draft(site, ["One", "Two"]).parameters["url"].kind == "string"


def test_a_command_names_the_other_targets_that_share_the_secret(admin, three):
    three.add("Sharing", {"password": three.entry("Audit").settings["password"]})
    result = admin("set", three.folder, "Audit", "--also", "Billing", "password=-", input="fresh\n")
    assert "has changed for Sharing too." in result.stderr


def test_a_command_names_those_that_share_the_password_in_a_url(admin, site):
    site.add("One", {"url": "postgresql://me:old@db1/hr"}, "Database")
    site.add("Two", {"url": site.entry("One").settings["url"]}, "Database")
    result = admin("set", site.folder, "One", "url=postgresql://me:fresh@db1/hr")
    assert site.values("Two")["url"] == "postgresql://me:fresh@db1/hr"
    assert "has changed for Two too." in result.stderr
