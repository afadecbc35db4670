"""Input past a limit is refused with a clear message, in a process whose memory is capped.

A seeded fuzz is here too.
"""

import contextlib
import random
import re
import zipfile
from importlib import resources

import pytest
from PIL import Image

from admin_gui.actions.environments import exporting, importing
from admin_gui.environment import registry
from admin_gui.environment.document import Document
from admin_gui.environment.properties import with_rows
from admin_gui.sdk import AdminError, String
from admin_gui.sdk.properties import read_rows
from tests.fixtures import ending, start_admin

CAP = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20,) * 2)"
HEAD = '<Context formatVersion="1" name="Test">'


def capped(*words):
    pytest.importorskip("resource")
    status, errors = ending(start_admin(*words, before=CAP))
    assert len(errors.splitlines()) <= 2, errors
    return status, errors


def sparse(path, size):
    with open(path, "ab") as file:
        file.truncate(size)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("<a>" * 300 + "</a>" * 300, "line 1: Excessive depth"),
        (f'<a b="{"x" * 11_000_000}"/>', "line 1: .*(limit|too long)"),
    ],
    ids=["deep", "long"],
)
def test_context_xml_past_a_limit_of_the_parser(site, body, cause):
    site.context.write_text(f"{HEAD}{body}</Context>")
    status, errors = capped("show", site.folder)
    assert (status, bool(re.search(cause, errors))) == (1, True), errors


@pytest.mark.parametrize(("which", "limit"), [("context", "32 MB"), ("table", "64 MB")])
def test_a_huge_file_is_refused_unread(site, which, limit):
    sparse(site.context if which == "context" else site.table(), 8 * 2**30)
    status, errors = capped("show", site.folder)
    assert (status, limit in errors) == (1, True), errors


def test_a_huge_table_of_another_target_stops_no_save(site):
    site.add("Other")
    sparse(site.table(), 8 * 2**30)
    assert capped("set", site.folder, "Other", "count=3") == (0, "")


@pytest.mark.parametrize(
    ("metadata", "limit"),
    [
        ("[String(f'k{n}') for n in range(50_000)]", "limit of 5,000"),
        (
            "__import__('functools').reduce(lambda inner, _: [Group('g', inner)], "
            "range(5_000), [])",
            "limit of 16",
        ),
    ],
    ids=["many", "deep"],
)
def test_metadata_past_a_limit(site, write, metadata, limit):
    package = write(
        "big.py",
        "from admin_gui.sdk import *\nclass Big(AbstractTarget):\n  def "
        f"getMetadata(self): return {metadata}",
    )
    status, errors = capped("register", site.folder, package)
    assert (status, limit in errors) == (1, True), errors


def test_a_huge_icon_costs_only_the_icon(site, write):
    package = write(
        "big/big.py", "from admin_gui.sdk import AbstractTarget\nclass Big(AbstractTarget): pass"
    )
    Image.new("1", (20_000, 20_000)).save(package.with_name("Big.png"))
    assert capped("register", site.folder, package) == (0, "")
    assert "limit" in site.loaded.view.types[-1].icon_problem


def test_an_archive_that_unpacks_past_the_limit(tmp_path):
    with zipfile.ZipFile(tmp_path / "big.zip", "w") as archive:
        archive.writestr("context.xml", f"{HEAD}</Context>")
        archive.writestr("big", "x")
        archive.filelist[-1].file_size = 2**31 - 1
    status, errors = capped("import", tmp_path / "in", tmp_path / "big.zip", "--yes")
    assert (status, "limit" in errors, (tmp_path / "in").exists()) == (1, True, False)


def mutations(data, pieces, count):
    chance = random.Random(7)
    for _ in range(count):
        changed = bytearray(data)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(changed) + 1)
            changed[at : at + chance.choice([0, 0, 1, 5])] = chance.choice(
                [*pieces, bytes([chance.randrange(256)])]
            )
        yield bytes(changed)


def test_a_mutated_context_xml_is_refused_or_keeps_all_else_through_an_edit(tmp_path):
    data = (resources.files("admin_gui.environments") / "demo" / "context.xml").read_bytes()
    pieces = [
        b"<!-- <a b='>'> -->",
        b"<![CDATA[<x>]]>",
        b"<?pi <y> ?>",
        b"\r",
        b"\r\n",
        b"&amp;",
        b"&#10;",
        b" x='/>'",
        b"",
    ]
    pieces += [b' xmlns:a="u" a:b="c"', b"<Row/>", b"<x></x>", b"\t", "ü".encode(), b' xmlns="u"']
    edited = 0
    for mutated in mutations(data, pieces, 3000):
        try:
            before = (document := Document(mutated, tmp_path)).context()
        except AdminError:
            continue
        if "audit" in before.entries:
            document.update("Audit", {"added": "a\nb<ü😀"})
            before.entries["audit"].settings["added"] = "a\nb<ü😀"
            assert Document(document.to_bytes(), tmp_path).context() == before, mutated
            edited += 1
    assert edited > 300


def test_a_mutated_properties_file_is_refused_or_holds_the_rows_after_a_save(tmp_path):
    path, rows, saved = tmp_path / "t.properties", [{"a": " x\\"}, {"a": "ü"}], 0
    pieces = [
        b"\\",
        b"\\\n",
        b"\r",
        b"\n",
        b"#",
        b"\\u",
        b"=",
        b" ",
        b"\xef\xbb\xbf",
        b"a.1=",
        b"a.01=",
        b"",
    ]
    for mutated in mutations(b"# note\na.0=one\nother : x\na.1=two\n", pieces, 2000):
        path.write_bytes(mutated)
        with contextlib.suppress(AdminError):
            path.write_bytes(with_rows(path, rows, [String("a")]))
            saved += 1
            assert read_rows(path, {"a"}) == rows, mutated
    assert saved > 1000


def test_a_mutated_archive_is_refused_or_imported_whole(site, tmp_path):
    exporting.export(site.loaded, archive := tmp_path / "test.zip")
    data, refused = archive.read_bytes(), 0
    for number, mutated in enumerate(mutations(data, [b"", b"\xff\xff\xff\xff", b"\0\0"], 400)):
        archive.write_bytes(mutated)
        try:
            folder = tmp_path / str(number)
            importing.import_archive(archive, folder, "Copy", hold_packages=True)
        except AdminError:
            refused += 1
            assert not (tmp_path / str(number)).exists()
        else:
            assert (folder / "context.xml").exists()
            registry.forget(folder)
    assert refused > 200
