"""Secrets in comments and in a table's further lines stay out of the history, and are not lost."""

import zipfile

import pytest

from admin_gui.environment.history import History

NOTES = (
    "#db.password = hunter1\n"
    "#salt.1=hunter2\n"
    "# was db://ann:hunter3@db\n"
    "db.password=hunter4\n"
    "use.token=false\n"
    "salt.0=hunter5\n"
    "salt.0=\n"
)
COMMENTS = [
    '<Parameter name="password" value="hunter1"/>',
    "<Parameter value='hunter1' name='pin'/>",
    '<Parameter name="token">hunter1</Parameter>',
    '<Row><Cell name="name" value="X-Api-Key"/><Cell name="value" value="hunter1"/></Row>',
    "password: hunter1",
]


def latest(site):
    return History(site.folder).versions()[-1].number


def in_history(site, text):
    return [name for name in site.files_with(text) if name.startswith("history/")]


@pytest.fixture
def noted(site):
    site.table().write_text(NOTES + "field.0=A\n")
    site.type_in("</Context>", "<!-- db://ann:hunter6@db --></Context>")
    site.save({"count": "1"})
    return site


def test_the_history_keeps_no_secret_from_a_note(noted):
    assert in_history(noted, "hunter") == []
    assert in_history(noted, "use.token=false")


@pytest.mark.parametrize("name", [[], ["Audit"]])
def test_a_restore_leaves_each_notes_secret_as_it_is_today(noted, admin, name):
    number = latest(noted)
    noted.table().write_text(NOTES.replace("hunter4", "newer") + "field.0=B\n")
    assert "Secrets to enter" not in admin("restore", "Test", number, *name, "--yes").output
    assert noted.table().read_text() == NOTES.replace("hunter4", "newer") + "field.0=A\n"
    assert "hunter6" in noted.context.read_text()


@pytest.mark.parametrize("number", [2, 3], ids=["before the target", "before the notes"])
def test_a_restore_that_removes_a_note_can_be_undone_with_its_secret(noted, admin, number):
    before = noted.table().read_text(), noted.context.read_text()
    undone = latest(noted)
    admin("restore", "Test", number, "--yes")
    assert noted.files_with("hunter") == []
    admin("restore", "Test", undone, "--yes")
    assert (noted.table().read_text(), noted.context.read_text()) == before
    assert noted.secrets() == set()


def test_a_restore_names_a_line_whose_secret_went_with_its_target(noted, admin):
    number = latest(noted)
    admin("remove", "Test", "Audit")
    printed = admin("restore", "Test", number, "--yes").output
    assert "db.password in Audit.Test.properties" in printed


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16"])
@pytest.mark.parametrize("comment", COMMENTS)
def test_a_setting_that_is_commented_out_is_not_exported_with_its_secret(
    site, admin, tmp_path, comment, encoding
):
    text = site.context.read_text().replace("UTF-8", encoding)
    site.context.write_text(f"{text}<!-- {comment} -->\n", encoding=encoding)
    admin("export", "Test", tmp_path / "test.zip")
    with zipfile.ZipFile(tmp_path / "test.zip") as archive:
        assert comment.replace("hunter1", "********") in archive.read("context.xml").decode(
            encoding
        )
