"""The .properties file of a property table, as we, Java and people read and write it."""

import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from admin_gui.environment.properties import with_rows
from admin_gui.sdk import String
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.properties import read_rows
from tests.needs import need

AWKWARD = [
    "C:\\new\\table",
    " a = b # c",
    "Köln",
    "😀",
    "two\nlines\r\n",
    "",
    "\\",
    "\\u0041",
    "\0",
    "\ufeff",
    "!\f\t ",
]
COLUMNS = [String("field"), String("a b.c=#")]
TEXTS = st.text() | st.text(" \t\f\r\n\\=:#!u0\x85\u2028é😀")
TABLES = st.lists(st.fixed_dictionaries({column.key: TEXTS for column in COLUMNS}), max_size=4)

READ_ALL = """
import java.io.*;
import java.util.*;

public class ReadAll {
    public static void main(String[] paths) throws IOException {
        for (String path : paths) {
            Properties properties = new Properties();
            properties.load(new FileInputStream(path));
            properties.forEach((key, value) -> System.out.print(hex(key) + "=" + hex(value) + " "));
            System.out.println();
        }
    }

    static String hex(Object text) {
        StringBuilder out = new StringBuilder();
        text.toString().chars().forEach(unit -> out.append(String.format("%04x", unit)));
        return out.toString();
    }
}
"""


def save(path, rows, columns=COLUMNS):
    path.write_bytes(with_rows(path, rows, columns))


@given(TABLES)
def test_any_table_is_read_back_whatever_the_file_held(tmp_path, rows):
    save(tmp_path / "t.properties", rows)
    assert read_rows(tmp_path / "t.properties", [column.key for column in COLUMNS]) == rows


def test_java_reads_the_same_text(tmp_path, write):
    java = need(shutil.which("java"), "java")
    tables = [[{column.key: text for column in COLUMNS} for text in AWKWARD]]

    @settings(max_examples=150)
    @given(TABLES)
    def gather(rows):
        tables.append(rows)

    gather()
    paths = [tmp_path / f"{number}.properties" for number in range(len(tables))]
    for path, rows in zip(paths, tables, strict=True):
        save(path, rows)
    command = [java, "-XX:TieredStopAtLevel=1", write("ReadAll.java", READ_ALL), *paths]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    for line, rows in zip(lines, tables, strict=True):
        read = dict(
            [bytes.fromhex(part).decode("utf-16-be") for part in pair.split("=")]
            for pair in line.split()
        )
        assert read == {
            f"{key}.{number}": text for number, row in enumerate(rows) for key, text in row.items()
        }


def test_saving_a_table_into_a_real_file_keeps_every_line(site, samples):
    originals = sorted((samples / "properties").iterdir())
    assert originals
    rows = [{"field": text, "mask": "true", "salt": ""} for text in AWKWARD]
    for original in originals:
        site.table().write_bytes(original.read_bytes())
        assert site.rows() == []
        site.save({"@properties": rows})
        assert site.table().read_bytes().startswith(original.read_bytes()), original.name
        assert site.rows() == rows


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_untouched_lines_keep_their_bytes(tmp_path, encoding, line_end):
    def encoded(text):
        return text.replace("\n", line_end).encode(encoding)

    text = (
        "# Größe\nfield.0=overruled\nfield.0 : Kö\\\n   ln\nother=1\nfield.1=old\n! end\nlast=\\\n"
    )
    path = tmp_path / "t.properties"
    path.write_bytes(encoded(text))
    assert read_rows(path, ["field"]) == [{"field": "Köln"}, {"field": "old"}]
    save(path, [{"field": "Köln"}, {"field": "new"}, {"field": "more"}], COLUMNS[:1])
    assert path.read_bytes() == encoded(text.replace("=old", "=new") + "\nfield.2=more\n")


def test_rows_numbered_with_gaps_are_read_in_order_and_saved_from_zero(write):
    path = write("t.properties", "field.10=b\nfield.2=a\n")
    save(path, read_rows(path, ["field"]), COLUMNS[:1])
    assert path.read_text() == "field.0=a\nfield.1=b\n"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a=1\nfield.0=C:\\users\n", "line 2.*backslash twice"),
        (b"a=1\rfield.0=C:\\users\r", "line 2.*backslash twice"),
        ("field.0=a".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_file_that_java_cannot_read_says_why_and_is_not_overwritten(site, data, message):
    draft = site.draft(edits={"@properties": [{"field": "NAME"}]})
    site.table().write_bytes(data)
    with pytest.raises(AdminError, match=message):
        draft.save()
    assert site.table().read_bytes() == data


def test_the_file_lies_beside_the_package_with_a_line_for_each_cell(site):
    site.save({"@properties": [{"field": "NAME"}]})
    assert (
        site.package.with_name("Audit.Test.properties").read_text()
        == "field.0=NAME\nmask.0=false\nsalt.0=\n"
    )
    assert site.files_with("NAME", history=False) == ["packages/Audit.Test.properties"]
