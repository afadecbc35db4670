"""context.xml as people write it by hand, and what a save leaves of that."""

import codecs
import shutil
from importlib import resources

import pytest
from lxml import etree

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.settings import entries
from admin_gui.environment.files import stamp
from admin_gui.environment.folder import Environment
from admin_gui.sdk.errors import AdminError

BY_HAND = """<?xml version="1.0" encoding="{encoding}"?>
<!-- Köln -->
<Context name='Test' formatVersion='1' owner="ops">
\t<Later kind="unknown"><![CDATA[a < b]]></Later>
\t<Target type="probe"
\t        name="Audit" ticket="17">
\t\t<Parameter value=" 10 " name="count" /> <!-- ten -->
\t\t<Parameter name="flag" value="True"/>
\t\t<Parameter name="retired" value="kept"/>
\t\t<Parameter name="text" value="Größe"/>
\t</Target>
\t<Package path="packages/probe.py"/>
</Context>
<!-- the end -->
"""


@pytest.mark.parametrize(
    ("declared", "codec", "bom", "line_end"),
    [
        ("UTF-8", "utf-8", b"", "\n"),
        ("UTF-8", "utf-8", codecs.BOM_UTF8, "\r\n"),
        ("UTF-16", "utf-16-le", codecs.BOM_UTF16_LE, "\r\n"),
        ("UTF-16", "utf-16-be", codecs.BOM_UTF16_BE, "\n"),
        ("UTF-16", "utf-16-be", b"", "\n"),
        ("ISO-8859-1", "latin-1", b"", "\n"),
    ],
)
def test_a_save_changes_only_the_edited_value_in_any_encoding(site, declared, codec, bom, line_end):
    def encoded(text):
        return bom + text.format(encoding=declared).replace("\n", line_end).encode(
            codec, "xmlcharrefreplace"
        )

    site.context.write_bytes(encoded(BY_HAND))
    assert site.values().items() >= {"count": 10, "flag": True, "text": "Größe"}.items()
    site.save({"text": "ü😀"})
    assert site.context.read_bytes() == encoded(BY_HAND.replace("Größe", "ü😀"))
    assert site.values()["text"] == "ü😀"


def test_no_change_is_no_write(site):
    site.context.write_text(BY_HAND.format(encoding="UTF-8"), encoding="utf-8")
    before = stamp(site.context)
    draft = site.draft(edits={"text": "Größe"})
    assert not draft.is_dirty
    draft.save()
    entries.set_enabled(site.loaded, ["Audit"], True)
    entries.rename(site.loaded, "Audit", "Audit")
    site.register(site.package)
    assert stamp(site.context) == before


def test_a_key_typed_in_another_letter_case_is_read_and_edited_in_place(site):
    site.write_body(
        '<Target name="Audit" type="Probe"><Parameter name="COUNT">\n 7\n</Parameter></Target>'
    )
    assert site.values()["count"] == 7
    site.save({"count": "8"})
    assert '<Parameter name="COUNT" value="8"/></Target>' in site.context.read_text()


def test_editing_a_table_leaves_the_other_cells_as_they_were_typed(site):
    rows = '<Row><Cell name="user">ann</Cell></Row><Row><Cell name="user">bob</Cell></Row>'
    site.write_body(
        f'<Target name="Audit" type="Probe"><Parameter name="logins">{rows}</Parameter></Target>'
    )
    site.save({"logins": [{"user": "ann"}, {"user": "eve"}]})
    assert rows.replace(">bob</Cell>", ' value="eve"/>') in site.context.read_text()


def test_the_comment_of_a_removed_line_does_not_join_the_line_above(site):
    site.write_body(
        '<Target name="A" type="Probe"/>\n  <Target name="B" type="Probe"/> <!-- about B -->'
    )
    site.remove("B")
    assert '<Target name="A" type="Probe"/>\n  <!-- about B -->\n' in site.context.read_text()


OURS = '<Context formatVersion="1" name="Test">\n{}</Context>'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1"),
        (OURS.format("<Target name='A'>\n"), "line 3: Opening and ending tag mismatch"),
        (OURS.format("<Target name='A'/>\n<Source name='a'/>"), 'line 3: source "a" appears twice'),
        (OURS.format("<Target/>"), "line 2: <Target> needs name"),
        (OURS.format("<target name='A'/>"), 'write "Target"'),
        (OURS.format("<Target name='A' Enabled='false'/>"), 'write "enabled"'),
        (
            OURS.format("<Target name='A'><Parameter name='x'/><Parameter name='x'/></Target>"),
            '"x" appears twice',
        ),
        ('<Context formatVersion="2" name="Test"/>', "newer version"),
        ('<Context formatVersion="0" name="Test"/>', "is unknown"),
        ("<project/>", "Not an environment of ours"),
    ],
)
def test_a_file_that_cannot_be_read_says_why_and_is_never_overwritten(site, text, message):
    draft = site.draft(edits={"text": "mine"})
    site.context.write_text(text)
    with pytest.raises(AdminError, match=message):
        draft.save()
    assert site.context.read_text() == text
    assert draft.edits == {"text": "mine"}


def test_a_tomcat_file_is_refused_and_its_folder_untouched(samples, tmp_path, admin):
    originals = sorted((samples / "context-xml").iterdir())
    assert originals
    for original in originals:
        folder = tmp_path / original.stem
        folder.mkdir()
        shutil.copy(original, folder / "context.xml")
        for command, *rest in (
            ["show"],
            ["init"],
            ["check"],
            ["add", "target", "A", "Console Dump"],
            ["remove", "A"],
        ):
            assert "Not an environment of ours" in admin(command, folder, *rest, status=1).stderr
        assert {path.name: path.read_bytes() for path in folder.iterdir()} == {
            "context.xml": original.read_bytes()
        }


def test_an_external_entity_is_not_fetched(site, write):
    outside = write("outside.txt", "private")
    body = OURS.format("<Target name='A'><Parameter name='text'>&x;</Parameter></Target>")
    site.context.write_text(f'<!DOCTYPE Context [<!ENTITY x SYSTEM "{outside.as_uri()}">]>\n{body}')
    with pytest.raises(AdminError, match="entities are not read"):
        Environment.load(site.folder)


def test_nested_entities_are_not_expanded(site):
    nested = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    site.context.write_text(
        f'<!DOCTYPE Context [<!ENTITY e0 "ha">{nested}]><Context formatVersion="1" name="&e9;"/>'
    )
    with pytest.raises(AdminError, match="entit"):
        Environment.load(site.folder)


@pytest.fixture(scope="module")
def schema():
    return etree.XMLSchema(
        etree.fromstring((resources.files("admin_gui.resources") / "context.xsd").read_bytes())
    )


def test_what_we_write_is_valid_against_the_schema(site, schema, tmp_path):
    site.add("Employees", {"queue": "q"}, "Feed", "source")
    site.save(
        {
            "@source": "Employees",
            "@description": "a\nb",
            "password": "p",
            "logins": [{"user": "a"}, {}],
        }
    )
    site.save({"@timeLimit": "30", "@colour": "red"}, "")
    entries.duplicate(site.loaded, "Audit", "Copy")
    others = lifecycle.create(tmp_path / "Demo", demo=True), lifecycle.create(tmp_path / "Empty")
    for folder in (site.folder, lifecycle.clone(site.folder, tmp_path / "Clone", "Clone"), *others):
        assert schema.validate(etree.parse(folder / "context.xml")), schema.error_log


@pytest.mark.parametrize(
    "body",
    ["<Target/>", "<Target name='A' enabled='maybe'/>", "<Target name='A'/><Source name='A'/>"],
)
def test_the_schema_refuses_a_faulty_entry(schema, body):
    assert not schema.validate(etree.fromstring(OURS.format(body)))
