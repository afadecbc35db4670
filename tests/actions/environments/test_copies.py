"""What goes along in an export, a promotion and a clone, and how a copy is kept from production."""

import shutil
import zipfile

import pytest

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.environments.problems import problems
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import registry
from admin_gui.model.packages import Package, PackageForm, Scan
from admin_gui.packages.scan import package_files
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host
from tests.fixtures import Site

KEY = "-----BEGIN PRIVATE KEY-----\nnot a real one\n-----END PRIVATE KEY-----\n"
CERTIFICATE = "-----BEGIN CERTIFICATE-----\nnot a real one\n-----END CERTIFICATE-----\n"
MAILER = """
    from pathlib import Path
    from admin_gui.sdk import AbstractTarget, Boolean, Directory, String, Table

    CHOICES = Path(__file__).with_name("choices.txt").read_text()
    SIGNING = Path(__file__).with_name("signing.pem").read_text()

    class Mailer(AbstractTarget):
        package_files = ["templates/*"]

        def getMetadata(self):
            host = String("host", "Host", default="localhost", per_environment=True)
            return [
                Boolean("tls", "Use TLS", per_environment=True),
                Table("relays", "Relays", [String("name", "Name"), host]),
            ]

        def close(self):
            from later import words
"""
LOADED = {
    "mailer.py": MAILER,
    "Mailer.png": "",
    "META-INF/MANIFEST.MF": "Bundle-Version: 2\n",
    "requirements.txt": "# none\n",
    "choices.txt": "a",
    "templates/letter.html": "<p>",
    "later/__init__.py": "",
    "later/words.py": "import deeper",
    "deeper.py": "",
}
NEIGHBOURS = {
    "signing.pem": KEY,
    "templates/id_rsa": KEY,
    "tax-return.pdf": "",
    "backup.zip": "",
    "other.py": "",
    "Holiday.png": "",
    "unrelated/__init__.py": "",
    "later/notes.txt": "",
}


@pytest.fixture
def production(tmp_path):
    return Site(lifecycle.create(tmp_path / "Production"))


@pytest.fixture
def mailer(tmp_path, write):
    """An environment whose package lies among other downloads."""
    for name, text in (LOADED | NEIGHBOURS).items():
        write(f"Downloads/{name}", text)
    site = Site(lifecycle.create(tmp_path / "Test"))
    site.register(tmp_path / "Downloads" / "mailer.py")
    site.add("Mail", type_name="Mailer")
    return site


def exported(admin, site, tmp_path):
    """What the command has printed, and the names in the archive."""
    printed = admin("export", site.folder, tmp_path / "test.zip").output
    with zipfile.ZipFile(tmp_path / "test.zip") as archive:
        return printed, set(archive.namelist()) - {"context.xml"}


def enabled(site):
    return [site.loaded.view.is_enabled(entry) for entry in site.loaded.environment.entries()]


def test_an_export_takes_and_lists_only_what_the_package_loads(mailer, admin, tmp_path):
    printed, names = exported(admin, mailer, tmp_path)
    assert {name.split("/", 2)[2] for name in names} == set(LOADED)
    going, staying = printed.split("Stays behind:")
    assert all(name in going for name in LOADED)
    assert "signing.pem (a key)" in staying


def test_a_promotion_lists_the_files_first_and_takes_no_others(mailer, production, admin, write):
    write("Downloads/mailer.py", MAILER.replace("SIGNING =", "# "))
    preview = admin("promote", "Test", "Production", "Mail", status=1).stdout
    assert {line.split()[0] for line in preview.splitlines() if line.endswith("goes along")} == set(
        LOADED
    )
    admin("promote", "Test", "Production", "Mail", "--yes")
    assert {
        name.split("/", 2)[2] for name in production.files() if name.startswith("packages/")
    } == set(LOADED)


def test_code_that_has_changed_since_the_preview_is_not_promoted(mailer, production, write):
    write("Downloads/mailer.py", MAILER.replace("SIGNING =", "# "))
    bundle = Host().environment(mailer.folder).transfers.pack(["Mail"])
    transfers = Host().environment(production.folder).transfers
    preview = transfers.preview_promotion(bundle)
    write("Downloads/deeper.py", "UNSEEN = 1")
    transfers.promote(bundle, [], preview.token)
    assert production.files_with("UNSEEN") == []


def test_neither_a_key_nor_a_targets_output_leaves_the_environments_folder(
    site, admin, write, tmp_path
):
    going = {"ca.pem": CERTIFICATE, "inbox/a.jsonl": "", "lib/sdk.jar": ""}
    staying = {
        "client.der": "",
        "both.pem": CERTIFICATE + KEY,
        "inbox/forwarded/1.jsonl": "",
        "packages/notes.txt": "",
    }
    for name, text in (
        going | staying | {"hr.db": "", "hr.db-wal": "", "old-output.csv": ""}
    ).items():
        write(f"Test/{name}", text)
    site.add("Feed", {"source": "inbox"}, "Event File", "source")
    site.add(
        "Hook",
        {"caFile": "ca.pem", "certificateFile": "both.pem", "keyFile": "client.der"},
        "Web Service",
    )
    site.add("Books", {"url": "sqlite:///hr.db"}, "Database")
    site.save({"folder": "inbox/forwarded"})
    printed, names = exported(admin, site, tmp_path)
    assert names == {*going, "packages/probe.py"}
    assert "hr.db (a target may write it)" in printed
    assert "client.der (a key)" in admin("clone", "Test", tmp_path / "Clone").output
    assert set(Site(tmp_path / "Clone").files()) == {*names, "context.xml"}


def test_a_project_folder_gives_its_modules_and_not_its_tests_or_builds(write, tmp_path):
    modules = {"src/shop/__init__.py", "src/shop/data/rates.py", "main.py"}
    for name in (
        *modules,
        "tests/test_shop.py",
        "setup.py",
        "dist/shop.whl",
        ".env",
        "dump.sql",
        "scripts/login.py",
    ):
        write(f"project/{name}", "")
    found = package_files.loaded_files(Package(PackageForm.PATH, str(tmp_path / "project")), None)
    assert {path.relative_to(tmp_path / "project").as_posix() for path in found} == modules


def test_the_wheels_and_constraints_that_the_requirements_name_go_along(write, tmp_path):
    named = {"sink.py", "pins.txt", "a-1-py3-none-any.whl", "wheels/b-1-py3-none-any.whl"}
    for name in (*named, "c-1-py3-none-any.whl"):
        write(name, "")
    write("requirements.txt", "-c pins.txt\n-f wheels\na-1-py3-none-any.whl\nb\n")
    found = package_files.loaded_files(Package(PackageForm.PATH, str(tmp_path / "sink.py")), None)
    assert {path.relative_to(tmp_path).as_posix() for path in found} == {*named, "requirements.txt"}


def make_jar(path, members):
    with zipfile.ZipFile(path, "w") as jar:
        for name, content in members.items():
            jar.writestr(name, content)


def test_a_jar_gives_its_class_path_its_icons_and_what_its_manifest_declares(write, tmp_path):
    for name in ("driver.jar", "Sink.gif", "rates.csv", "salaries.csv"):
        write(name, "")
    manifest = "Package-Files: rates.csv\nClass-Path: driver.jar\n"
    make_jar(tmp_path / "sink.jar", {"META-INF/MANIFEST.MF": manifest, "com/acme/Sink.class": ""})
    found = package_files.loaded_files(Package(PackageForm.PATH, str(tmp_path / "sink.jar")), None)
    assert {path.name for path in found} == {"sink.jar", "driver.jar", "Sink.gif", "rates.csv"}


def test_only_the_jars_that_a_jar_uses_go_along(tmp_path):
    names = "\1(Lorg/json/Parser;)V\1\0\7by.name.Codec\1\0\7java/sql/DriverManager"
    used = {
        "sink.jar": {"com/acme/Sink.class": names},
        "json.jar": {"org/json/Parser.class": "\1\0000org/text/Buffer"},
        "text.jar": {"org/text/Buffer.class": ""},
        "codec.jar": {"by/name/Codec.class": ""},
        "driver.jar": {"META-INF/services/java.sql.Driver": "org.db.Driver"},
    }
    unused = {
        "payroll.jar": {"com/acme/Payroll.class": "org/json/Parser"},
        "sink-old.jar": {"com/acme/Sink.class": ""},
    }
    for name, members in (used | unused).items():
        make_jar(tmp_path / name, members)
    package = Package(PackageForm.PATH, str(tmp_path / "sink.jar"))
    scan = Scan(package, stamps={str(tmp_path / name): None for name in used | unused})
    assert {path.name for path in package_files.loaded_files(package, scan)} == set(used)


@pytest.mark.parametrize("declared", ["list(other)", '"rates.csv"', '["/etc/*"]'])
def test_a_declaration_that_cannot_be_followed_is_refused_by_its_file(write, declared):
    path = write("sink.py", f"package_files = {declared}")
    with pytest.raises(AdminError, match=r"sink\.py"):
        package_files.loaded_files(Package(PackageForm.PATH, str(path)), None)


def test_an_imported_archive_is_disabled_until_one_step_enables_all(site, admin, tmp_path):
    site.add("Feed", {"queue": "live"}, "Feed", "source")
    admin("export", "Test", tmp_path / "test.zip")
    there = Site(tmp_path / "there")
    assert "enable-all" in admin("import", there.folder, tmp_path / "test.zip", "--yes").output
    assert enabled(there) == [False, False]
    admin("enable-all", there.folder)
    assert enabled(there) == [True, True]


@pytest.mark.parametrize("original_is_listed", [True, False])
def test_a_copied_folder_is_disabled_when_it_gets_its_name(
    site, admin, tmp_path, original_is_listed
):
    copy = Site(shutil.copytree(site.folder, tmp_path / "Copy"))
    if not original_is_listed:
        registry.forget(site.folder)
    assert "enable-all" in admin("rename-environment", copy.folder, "Copy").output
    assert enabled(copy) == [False]
    assert enabled(site) == [True]


@pytest.mark.local_service("the original is only in this machine's list")
def test_a_copy_that_was_named_by_hand_does_not_start_until_it_has_been_disabled(
    site, admin, tmp_path
):
    copy = Site(shutil.copytree(site.folder, tmp_path / "Copy"))
    copy.type_in('name="Test"', 'name="Copy"')
    assert "rename-environment" in admin("check", copy.folder, status=1).stderr
    admin("rename-environment", copy.folder, "Copy")
    assert enabled(copy) == [False]
    registry.refuse_copy(LoadedEnvironment.load(copy.folder).environment)


def test_an_environment_of_ones_own_stays_enabled_when_it_is_moved_and_renamed(site, tmp_path):
    moved = Site(site.folder.rename(tmp_path / "Moved"))
    lifecycle.rename(moved.folder, "Live")
    assert enabled(moved) == [True]


@pytest.mark.parametrize("settings", [{}, {"url": "sqlite:///hr.db"}], ids=["default", "given"])
def test_a_database_needs_its_url_after_its_first_promotion(site, production, admin, settings):
    site.add("Books", settings, "Database")
    assert (
        "own values in Production for: URL"
        in admin("promote", "Test", "Production", "Books", "--yes").output
    )
    admin("enable-all", "Production")
    assert "URL (url): Required." in admin("check", "Production", status=1).stdout
    production.save({"url": "sqlite:///live.db"}, "Books")
    assert "nothing to promote" in admin("promote", "Test", "Production", "Books").output


def test_no_optional_value_that_stays_behind_falls_back_to_its_default(
    mailer, production, admin, write
):
    write("Downloads/mailer.py", MAILER.replace("SIGNING =", "# "))
    mailer.save({"tls": "true", "relays": [{"name": "main", "host": "test-relay"}]}, "Mail")
    admin("promote", "Test", "Production", "Mail", "--yes")
    admin("enable-all", "Production")
    assert {each.key for each in problems(production.loaded) if each.severity == "error"} == {
        "tls",
        "relays",
    }
    assert (
        "Use TLS (tls): Its value was not promoted."
        in admin("check", "Production", status=1).stdout
    )
    admin("set", "Production", "Mail", 'relays=[{"name": "main"}]', "--reset", "tls")
    assert "nothing to promote" in admin("promote", "Test", "Production", "Mail").output
    admin("check", "Production")
