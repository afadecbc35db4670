"""A package's requirements are read, and on consent installed for it alone."""

import hashlib
import json
import threading

import pytest

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.packages import requirements, rescanning
from admin_gui.environment import user_folders
from admin_gui.model.errors import Cancelled
from admin_gui.model.packages import PackageForm
from admin_gui.packages import trust
from admin_gui.packages.requirements import libraries
from admin_gui.packages.requirements.parsing import declared
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError
from tests.fixtures import Site, ending, start_admin
from tests.packages.requirements import wheels
from tests.packages.requirements.wheels import block, user_of, wheel
from tests.packages.sources import reasons, target


@pytest.fixture
def shelf(tmp_path, monkeypatch):
    return wheels.shelf(tmp_path / "shelf", monkeypatch)


@pytest.fixture
def site(tmp_path, shelf):
    return Site(lifecycle.create(tmp_path / "Test"))


def lines(path):
    return declared(path, None, lambda _: None).lines


def installed_folders():
    return [path for path in user_folders.data_folder().glob("libraries/*/*") if path.is_dir()]


def test_a_script_block_is_read_without_the_sdk_and_other_platforms(write):
    path = write(
        "a.py",
        """
        # /// script
        # requires-python = ">=3.11"
        #
        # dependencies = [
        #   "Target_Adapter.Admin[all]>=0.1", "tinylib>=1",
        #   "other; sys_platform == 'zos'",
        # ]
        # ///
        # An ordinary comment.
        """,
    )
    write("requirements.txt", "neighbours")
    assert lines(path) == ["tinylib>=1"]
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert lines(path) == ["tinylib>=1"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_requirements_file_keeps_its_options_hashes_and_includes(write, tmp_path, encoding):
    text = (
        "# Köln\n-e .\n--no-index\n-f wheels\na==1 \\\n  --hash=sha256:00 # why\n-r "
        "more/b.txt\n./c-1-py3-none-any.whl"
    )
    (tmp_path / "requirements.txt").write_text(text, encoding)
    write("more/b.txt", "b\ntarget-adapter-admin")
    assert lines(write("a.py", "")) == [
        "--no-index",
        f"-f {tmp_path / 'wheels'}",
        "a==1 --hash=sha256:00",
        "b",
        f"c @ {(tmp_path / 'c-1-py3-none-any.whl').as_uri()}",
    ]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("requirements.txt", "a\nb c", "requirements.txt, line 2: 'b c' is not a requirement"),
        ("requirements.txt", "--target /etc", "line 1: --target cannot be used here"),
        ("requirements.txt", "-r requirements.txt", "include each other"),
        ("requirements.txt", "-r gone.txt", "Cannot read .*gone.txt"),
        (
            "a.py",
            "\n# /// script\n# dependencies = [\n# ///\n",
            "a.py, the script block in line 1: it is not TOML",
        ),
        ("a.py", block("--pre"), "dependencies must be a list of requirements"),
        (
            "a.py",
            '# /// script\n# dependencies = ["a @ file:///x\\n--pre"]\n# ///',
            "a control character",
        ),
    ],
)
def test_a_faulty_declaration_is_named(write, name, text, words):
    path = write("a.py", "")
    write(name, text)
    with pytest.raises(AdminError, match=words):
        lines(path)


def test_a_scan_tells_what_is_unmet_in_each_form(scan, write, archive, tmp_path):
    write("folder/requirements.txt", "tinylib\nclick>=8\nclick[none]\npytest[dev]\nmsgspec<0.1")
    folder = scan(write("folder/audit.py", target()).parent)
    assert folder.unmet_requirements == ["tinylib", "pytest[dev]", "msgspec<0.1"]
    assert "Choose Install Requirements" in folder.types[0].missing_library
    zipped = scan(archive("a.zip", {"top/audit.py": user_of(), "top/requirements.txt": "tinylib"}))
    assert (
        "No module named 'tinylib'. It requires tinylib, which is not installed. Choose Install"
        in zipped.error
    )
    needs = ["tinylib<2", "target-adapter-admin", "docs; extra == 'docs'"]
    assert scan(wheel(tmp_path, "audit", "1", *needs, source=target())).requirements == [
        "tinylib<2"
    ]


def test_nothing_is_installed_without_consent(site, write, admin):
    path = write("audit.py", block("tinylib") + user_of())
    assert "requires tinylib" in admin("register", site.folder, path, status=1).stderr
    assert "Add --yes" in admin("install", site.folder, path, status=1).stderr
    assert not site.loaded.packages
    assert not installed_folders()


def test_two_packages_run_on_different_versions_ahead_of_the_programs_own(
    site, shelf, write, admin
):
    wheel(shelf, "msgspec", "0.0.1", "tinylib==1.0")
    saying = "\n    def insert(self, event): print('got', event.data['ISN'], 'with', lib.VERSION)\n"
    for name, library, version in [
        ("Old", "tinylib", "1.0"),
        ("New", "tinylib", "2.0"),
        ("Own", "msgspec", "0.0.1"),
    ]:
        path = write(f"{name}.py", block(f"{library}=={version}") + user_of(library, name) + saying)
        assert (
            f"Successfully installed {library}-{version}"
            in admin("register", site.folder, path, "--yes").stdout
        )
        site.add(name, type_name=f"{name} {version}")
    (site.folder / "in.jsonl").write_text(
        json.dumps({"op": "insert", "file": "F", "data": {"ISN": 7}}) + "\n"
    )
    site.add("In", {"source": "in.jsonl"}, "Event File", "source")
    assert ending(start_admin("run", site.folder, "--until-idle"))[0] == 0
    log = (site.folder / "logs" / "sqlrep.log").read_text()
    assert all(
        each in log
        for each in ["[Old] got 7 with 1.0", "[New] got 7 with 2.0", "[Own] got 7 with 0.0.1"]
    )


@pytest.mark.both_services
def test_a_package_does_not_run_on_a_version_that_it_has_ruled_out(site, write, admin):
    said = admin("register", site.folder, write("audit.py", block("click<1") + target())).stdout
    assert "Requirements: It requires click<1" in said
    site.add("Audit", type_name="Audit")
    assert "target-admin install DIR" in admin("check", site.folder, status=1).output


def test_a_requirements_file_that_only_lies_beside_it_stops_no_package(site, write, admin):
    write("requirements.txt", "tinylib")
    admin("register", site.folder, write("audit.py", target()))
    site.add("Audit", type_name="Audit")
    assert "Active" in admin("check", site.folder).stdout


def test_a_failed_or_cancelled_installation_leaves_the_last_one_in_force(
    site, shelf, write, admin, scan
):
    digest = hashlib.sha256((shelf / "tinylib-1.0-py3-none-any.whl").read_bytes()).hexdigest()
    listing, path = (
        write("requirements.txt", f"tinylib==1.0 --hash=sha256:{digest}"),
        write("audit.py", user_of()),
    )
    site.register(path)
    lacking = scan(path)
    admin("install", site.folder, "audit.py", "--yes")
    assert not catalog.is_fresh(lacking)
    assert "has all that it requires" in admin("install", site.folder, "audit.py").stdout
    before = installed_folders()

    listing.write_text("tinylib==2.0\nabsent")
    said = admin("install", site.folder, path, "--yes", status=1).stderr
    assert "Nothing was installed for audit.py. pip says: Could not find a version" in said
    listing.write_text("tinylib==2.0")
    cancel = threading.Event()
    with pytest.raises(Cancelled):
        requirements.install(site.loaded, scan(path), lambda line: cancel.set(), cancel)
    assert installed_folders() == before
    assert [each.name for each in scan(path).types] == ["Audit 1.0"]
    assert "tinylib==2.0" in reasons(scan(path))["Requirements"]

    admin("install", site.folder, path, "--yes")
    assert [
        each.name for each in site.loaded.view.types if each.package.form == PackageForm.PATH
    ] == ["Audit 2.0"]


def test_a_password_in_an_index_address_is_not_shown():
    assert libraries.shown(
        ["-i https://ann:swordfish@index.example/simple", "a --hash=sha256:00"]
    ) == ("-i https://ann:********@index.example/simple, a")


@pytest.mark.both_services
def test_a_withheld_package_is_run_only_by_registering_it(site, write, admin, tmp_path):
    path = write("packages/audit.py", target())
    site.register(path)
    trust.distrust(site.folder, [str(path)])
    path.write_text(
        block("tinylib") + target(before=f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    )
    with pytest.raises(AdminError, match="has not been accepted"):
        rescanning.rescan(site.loaded, catalog.package_at(path))
    assert "has not been accepted" in admin("install", site.folder, path, "--yes", status=1).stderr
    assert not (tmp_path / "ran").exists()
    admin("register", site.folder, path)
    assert (tmp_path / "ran").exists()
