import os
import py_compile
import tempfile

import pytest

from admin_gui.model.packages import BUILTIN, Package, PackageForm
from admin_gui.packages.loading.check import check
from admin_gui.packages.scan import catalog
from admin_gui.sdk import AdminError
from tests.packages.sources import classes, named_by, reasons, target

METADATA = "Metadata-Version: 2.1\nName: Acme-Targets\nVersion: 4.5\n"


@pytest.fixture
def runs(scan, launch):
    """Scans a package, starts each of its types, and gives the scan."""

    def runs(where):
        found = scan(where)
        startups = check([launch(found.package, name) for name in classes(found)])
        assert [(each.state, each.reason, each.version) for each in startups] == [
            ("Active", "", each.version) for each in found.types
        ]
        return found

    return runs


def test_built_in_types_come_through_the_same_child(scan):
    assert "Console Dump" in [each.name for each in scan(BUILTIN).types]


@pytest.mark.parametrize(
    "name", ["my target (2)", "json", "this", "admin_gui", "PIL", "click", "audit.v2", "Köln"]
)
def test_a_file_of_any_name_loads_and_shadows_nothing(runs, write, name):
    uses = "import json, click, PIL.Image, admin_gui.sdk\njson.dumps, click.echo"
    assert classes(runs(write(f"Ziele für Köln/{name}.py", target(before=uses)))) == [
        f"{name}.Audit"
    ]


def test_siblings_are_found_but_never_in_place_of_pythons_modules(runs, write):
    for name in ("csv", "msvcrt", "PIL", "click"):
        write(f"{name}.py", "raise SystemExit('shadowed')")
    write("words.py", "from more.words import NAME")
    write("more/words.py", "NAME = 'From a sibling'")
    found = runs(
        write("audit.py", named_by("words.NAME", before="import csv, subprocess, click, words"))
    )
    assert found.types[0].name == "From a sibling"


def test_a_file_named_after_a_missing_library_does_not_import_itself(scan, write):
    assert (
        "Install kafka-python."
        in scan(write("kafka.py", target(before="from kafka import Producer"))).error
    )


def test_a_folder_of_modules_skips_tests_setup_and_environments(runs, write):
    for name in (
        "setup",
        "conftest",
        "test_a",
        "tests/__init__",
        ".git/a",
        "env/__init__",
        "__main__",
    ):
        write(f"pack/{name}.py", "raise SystemExit('imported')")
    write("pack/env/pyvenv.cfg", "")
    write("pack/a.py", target("A", before="import b"))
    write("pack/src/deep/__init__.py", target("C"))
    found = runs(write("pack/b.py", target("B")).parent)
    assert classes(found) == ["a.A", "b.B", "deep.C"]
    assert [each for each in found.passed_over if each.is_fault] == []


@pytest.mark.parametrize("name", ["acme", "email", "acme 1.2"])
def test_a_python_package_is_searched_in_depth(runs, write, name):
    write(
        f"{name}/inner/audit.py", target(before="from .. import __version__\nimport email.message")
    )
    found = runs(
        write(f"{name}/__init__.py", "__version__ = '3.1'\nfrom .inner.audit import Audit").parent
    )
    assert (classes(found), found.version) == ([f"{name}.inner.audit.Audit"], "3.1")


def test_a_folder_with_relative_imports_needs_no_init(runs, write):
    write("pack/words.py", "")
    assert classes(runs(write("pack/audit.py", target(before="from . import words")).parent)) == [
        "pack.audit.Audit"
    ]


def test_a_wheel_has_its_data_and_metadata_and_wins_over_an_installed_copy(
    runs, archive, libraries
):
    (libraries / "acme.py").write_text("raise SystemExit('the installed copy')")
    name = "Path(__file__).with_name('name.txt').read_text() + version('acme-targets')"
    uses = "import acme\nfrom pathlib import Path\nfrom importlib.metadata import version"
    files = {
        "acme/__init__.py": "",
        "acme/audit.py": named_by(name, before=uses),
        "acme/name.txt": "Audit ",
    }
    (found,) = runs(
        archive(
            "acme-4.5-py3-none-any.whl", {**files, "acme_targets-4.5.dist-info/METADATA": METADATA}
        )
    ).types
    assert (found.class_name, found.name, found.version) == ("acme.audit.Audit", "Audit 4.5", "4.5")


def test_a_wheel_may_hold_a_namespace_package(runs, archive):
    wheel = archive(
        "a.whl", {"acme/targets/audit.py": target(), "a-4.5.dist-info/METADATA": METADATA}
    )
    assert classes(runs(wheel)) == ["acme.targets.audit.Audit"]


@pytest.mark.parametrize("inside", ["", "project-main/"])
def test_a_zip_file_gives_its_manifest_and_leaves_nothing_behind(
    runs, archive, inside, tmp_path, monkeypatch
):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    manifest = (
        "Bundle-Version: 3.8\r\nBuild-Date: 2022-06-17 \r\n 12:03:18\r\n\r\nName: "
        "x\r\nBundle-Version: 9\r\n"
    )
    files = {"audit.py": target(before="__version__ = '1'"), "META-INF/MANIFEST.MF": manifest}
    (found,) = runs(archive("a.zip", {inside + name: text for name, text in files.items()})).types
    assert (found.class_name, found.version, found.build_date) == (
        "audit.Audit",
        "3.8",
        "2022-06-17 12:03:18",
    )
    assert os.listdir(tmp_path / "temporary") == []


def test_a_traceback_names_the_archive(scan, archive):
    assert 'File "a.zip/audit.py", line 1' in scan(
        archive("a.zip", {"audit.py": "1/0"})
    ).traceback.replace("\\", "/")


@pytest.mark.parametrize(
    ("name", "words"), [("a.zip", "cannot be read as a zip"), ("a.txt", "is not a package")]
)
def test_a_file_that_is_no_package_says_so(scan, write, name, words):
    assert words in scan(write(name, "text")).error


def test_a_folder_with_no_module_says_so(scan, write):
    assert "no Python module" in scan(write("pack/notes.txt", "").parent).error


@pytest.mark.parametrize(
    ("entry", "expected"),
    [("acme", ["acme.audit.Audit", "acme.more.More"]), ("acme.audit:Audit", ["acme.audit.Audit"])],
)
def test_an_installed_distribution_is_found_by_its_entry_point(
    runs, write, libraries, entry, expected
):
    write("libraries/acme/__init__.py", "")
    write("libraries/acme/audit.py", target())
    write("libraries/acme/more.py", target("More"))
    write("libraries/acme_targets-4.5.dist-info/METADATA", METADATA)
    write(
        "libraries/acme_targets-4.5.dist-info/entry_points.txt",
        f"[target_adapter]\nacme = {entry}\n",
    )
    found = runs("acme_targets")
    assert found.package == Package(PackageForm.DISTRIBUTION, "Acme-Targets")
    assert found.package in catalog.installed()
    assert (classes(found), found.version) == (expected, "4.5")
    write("libraries/acme/audit.py", target("Edited"))
    assert not catalog.is_fresh(found)


@pytest.mark.parametrize("text", ["nowhere.py", "pytest", ""])
def test_what_is_neither_a_path_nor_a_distribution_with_targets_is_refused(text):
    with pytest.raises(AdminError, match="no file or folder"):
        catalog.package_at(text)


def test_modules_and_types_of_one_name_in_two_packages_do_not_collide(write):
    for each in "ab":
        write(f"{each}/words.py", f"KEY = {each!r}")
    source = target(body="def getMetadata(self): return [String(words.KEY)]", before="import words")
    scans = catalog.scan(
        [catalog.package_at(write(f"{each}/audit.py", source)) for each in "ab"], 30
    )
    assert [each.types[0].parameters[0].key for each in scans] == ["a", "b"]


def test_compiled_files_are_neither_used_nor_written(scan, write, tmp_path):
    old = write("pack/words.py", "NAME = 'Old'")
    py_compile.compile(old, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    write("pack/words.py", "NAME = 'New'")
    audit = write("pack/audit.py", named_by("words.NAME", before="import words"))
    before = sorted(tmp_path.rglob("*"))
    assert scan(audit).types[0].name == "New"
    assert sorted(tmp_path.rglob("*")) == before


def test_a_read_only_folder_is_scanned(runs, write):
    folder = write("pack/audit.py", target()).parent
    folder.chmod(0o555)
    assert classes(runs(folder)) == ["audit.Audit"]


def test_hooks_name_the_classes_even_of_another_module(runs, write):
    write("other.py", target("Borrowed"))
    hook = "import other\n@hookimpl\ndef target_adapter_targets(): return [other.Borrowed]"
    found = runs(write("audit.py", target(before=hook)))
    assert classes(found) == ["other.Borrowed"]
    assert "not this one" in reasons(found)["audit.Audit"]
