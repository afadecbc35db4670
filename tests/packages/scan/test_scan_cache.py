import os
import subprocess
import sys

import msgspec
import pytest

import admin_gui
from admin_gui.model.packages import Package, PackageForm
from admin_gui.packages.scan import catalog
from tests.packages.sources import classes, named_by, target


@pytest.fixture
def counted(write, tmp_path):
    """A package, and how often it has been imported."""
    tally = tmp_path / "tally"
    path = write(
        "pack/audit.py", target(before=f"with open({str(tally)!r}, 'a') as file: file.write('x')")
    )
    return path, lambda: len(tally.read_text())


def test_an_unchanged_package_is_imported_once_unless_forced(scan, counted, write):
    path, imports = counted
    first = scan(path)
    write("pack/Audit.Demo.properties", "field.0=NAME")
    assert msgspec.to_builtins(scan(path).types[0]) == msgspec.to_builtins(first.types[0])
    assert imports() == 1
    scan(path, force=True)
    assert imports() == 2


def test_a_replaced_package_is_used_even_with_the_same_size_and_time(scan, write):
    path = write("audit.py", named_by("'Old'"))
    then = path.stat()
    assert scan(path).types[0].name == "Old"
    os.utime(write("audit.py", named_by("'New'")), ns=(then.st_atime_ns, then.st_mtime_ns))
    assert scan(path).types[0].name == "New"


def test_a_replaced_archive_is_used(scan, archive):
    for name in ("Old", "New"):
        assert classes(scan(archive("a.zip", {"audit.py": target(name)}))) == [f"audit.{name}"]


@pytest.mark.parametrize(
    "changed", ["words.py", "choices.txt", "Audit.gif", "META-INF/MANIFEST.MF"]
)
def test_a_change_to_what_the_package_uses_renews_it(scan, write, changed):
    write("words.py", "")
    write("choices.txt", "")
    found = scan(
        write(
            "audit.py", target(before="import words\nopen(__file__[:-8] + 'choices.txt').close()")
        )
    )
    assert catalog.is_fresh(found)
    write(changed, "# new")
    assert not catalog.is_fresh(found)
    assert catalog.remembered(found.package) is None


def test_a_new_module_in_a_folder_renews_it(scan, write):
    folder = write("pack/__init__.py", "").parent
    write("pack/inner/notes.txt", "")
    assert classes(scan(folder)) == []
    write("pack/inner/audit.py", target())
    assert classes(scan(folder)) == ["pack.inner.audit.Audit"]


@pytest.mark.parametrize(
    "supplied", ["pack/words.py", "pack/words/__init__.py", "libraries/words.py"]
)
def test_a_failure_is_remembered_until_what_was_missing_is_there(scan, write, libraries, supplied):
    failed = scan(write("pack/audit.py", target(before="import words")))
    assert catalog.remembered(failed.package).error == failed.error != ""
    write(supplied, "")
    assert classes(scan(failed.package)) == ["audit.Audit"]


def test_a_time_out_is_tried_again_with_a_higher_limit(scan, write, monkeypatch):
    path = write(
        "audit.py", target(before="import os, time; time.sleep(int(os.environ['IMPORT_SECONDS']))")
    )
    monkeypatch.setenv("IMPORT_SECONDS", "600")
    assert "timed out" in scan(path, 0.2).error
    monkeypatch.setenv("IMPORT_SECONDS", "0")
    assert classes(scan(path, 30)) == ["audit.Audit"]


def test_a_new_version_of_the_program_forgets(scan, write, monkeypatch):
    package = scan(write("audit.py", target())).package
    monkeypatch.setattr(admin_gui, "__version__", "99")
    assert catalog.remembered(package) is None


def test_a_package_that_is_gone_says_what_is_missing_until_it_is_back(scan, write):
    path = write("audit.py", target())
    package = scan(path).package
    path.unlink()
    gone = catalog.remembered(package)
    assert f"{path} is missing" in gone.error
    assert catalog.is_fresh(gone)
    write("audit.py", target())
    assert not catalog.is_fresh(gone)


def test_a_distribution_that_is_gone_says_so():
    assert (
        '"acme" is missing' in catalog.remembered(Package(PackageForm.DISTRIBUTION, "acme")).error
    )


def test_a_damaged_or_unwritable_cache_is_harmless(scan, write, tmp_path, monkeypatch):
    monkeypatch.setenv("TARGET_ADMIN_HOME", str(tmp_path))
    path = write("audit.py", target())
    scan(path)
    (file,) = (tmp_path / "cache").rglob("*.scan")
    for damaged in (
        b"",
        b"\xff\0",
        file.read_bytes()[:-9],
        file.read_bytes().replace(b"audit.Audit", b"audit.Audiz"),
    ):
        file.write_bytes(damaged)
        assert classes(scan(path)) == ["audit.Audit"]
    monkeypatch.setenv("TARGET_ADMIN_HOME", str(path))
    assert classes(scan(path)) == ["audit.Audit"]


def test_a_warm_start_imports_nothing_heavy(scan, write):
    path = write("audit.py", target())
    scan(path)
    code = """if True:
        import sys
        from admin_gui.packages.scan import catalog
        assert catalog.scan([catalog.package_at(sys.argv[1])], 30)[0].types
        print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert not {
        "audit",
        "subprocess",
        "psutil",
        "pluggy",
        "PIL",
        "importlib.metadata",
    } & set(loaded)
