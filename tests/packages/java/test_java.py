"""Jars are registered, scanned and checked, and say what they lack."""

import io
import shutil
import struct
from functools import cache
from pathlib import Path

import pytest
from PIL import Image

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.running import checking
from admin_gui.environment import user_folders
from admin_gui.model.packages import JavaSettings
from admin_gui.packages.java import rows
from admin_gui.packages.java.settings import jvm_options
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError, FaultyMetadata
from tests.fixtures import Site
from tests.packages.java import jars
from tests.packages.sources import classes, reasons


@cache
def family():
    return jars.compiled(
        "acme",
        [
            "public abstract class Base extends AbstractTarget {}",
            "public class PlainHTTPTarget extends Base { static final long BIG = 1L << "
            "40; static double d = 0.1; }",
            "public class Named extends Base { public String getTargetTypeName() { "
            'return "Für Köln"; } }',
            "public class Picky extends Base { public Picky(int size) {} }",
            "public class Odd extends Base { public Object[][] getMetadata() { return "
            'new Object[][] {{"a"}}; } }',
            "public class Leaver extends Base { static { System.exit(4); } }",
            "class Hidden extends Base {}",
            'public class Other { static { System.getProperties().put(null, ""); } }',
        ],
    )


def only(*names):
    return {f"acme/{name}.class": family()[f"acme/{name}.class"] for name in names}


def png():
    Image.new("RGB", (16, 16), "red").save(data := io.BytesIO(), "PNG")
    return data.getvalue()


@pytest.fixture
def site(tmp_path):
    site = Site(lifecycle.create(tmp_path / "Test"))
    jars.sdk_jar(site.folder / "lib")
    return site


@pytest.fixture
def look(site):
    return lambda path: catalog.scan([site.loaded.own(catalog.package_at(path))], 60)[0]


@pytest.fixture
def plain_jar(tmp_path):
    return jars.write_jar(tmp_path / "jars" / "plain.jar", only("Base", "PlainHTTPTarget"))


def test_only_the_concrete_public_targets_of_a_jar_are_types(look, tmp_path):
    folder = tmp_path / "Ziele für Köln"
    files = family() | {
        "icons/Named.png": png(),
        "META-INF/versions/9/acme/Named.class": family()["acme/Named.class"],
    }
    found = look(
        jars.write_jar(
            folder / "my target (2).jar", files, Bundle_Version="3.8", Build_Date="2022-06-17"
        )
    )
    assert classes(found) == ["acme.Named", "acme.PlainHTTPTarget"]
    assert [
        (each.name, each.version, each.build_date, bool(each.icon)) for each in found.types
    ] == [
        ("Für Köln", "3.8", "2022-06-17", True),
        ("Plain HTTP Target", "3.8", "2022-06-17", False),
    ]
    why = reasons(found)
    assert set(why) == {"acme.Base", "acme.Hidden", "acme.Picky", "acme.Odd", "acme.Leaver"}
    assert "no public constructor without arguments" in why["acme.Picky"]
    assert why["acme.Odd"].startswith(
        "Odd.getMetadata, row 1: expected {key, title, ParameterType}"
    )
    assert why["acme.Leaver"] == "The constructor ended the process with exit status 4."


def test_a_base_class_may_lie_in_a_jar_beside_and_its_coming_renews_the_scan(look, tmp_path):
    jar = jars.write_jar(
        tmp_path / "jars" / "a.jar",
        only("PlainHTTPTarget"),
        Implementation_Title="From the Manifest",
    )
    assert "acme.Base. Put the jar that has it beside" in (lacking := look(jar)).error
    jars.write_jar(jar.with_name("base.jar"), only("Base", "Named"))
    jar.with_name("PlainHTTPTarget.png").write_bytes(png())
    assert not catalog.is_fresh(lacking)
    found = look(jar)
    assert [(each.name, bool(each.icon)) for each in found.types] == [("From the Manifest", True)]
    jar.with_name("Audit.Test.properties").touch()
    assert catalog.remembered(found.package)
    jars.write_jar(jar.with_name("base.jar"), only("Base"))
    assert not catalog.remembered(found.package)


@pytest.mark.both_services
def test_a_missing_sdk_jar_is_named_with_its_folder_until_it_is_there(site, look, plain_jar, admin):
    shutil.rmtree(site.folder / "lib")
    said = admin("register", site.folder, plain_jar, status=1).stderr
    assert f"Put the vendor's SDK jar, target-adapter-sdk.jar, in {site.folder / 'lib'}." in said
    jars.sdk_jar(site.folder / "lib")
    assert classes(look(plain_jar)) == ["acme.PlainHTTPTarget"]


@pytest.mark.both_services
def test_each_environment_scans_a_jar_with_its_own_java_settings(site, plain_jar, admin, tmp_path):
    site.register(plain_jar)
    site.add("Plain", type_name="Plain HTTP Target")
    site.type_in("<Package", '<Parameter name="javaHome" value="nowhere"/><Package')
    assert f"There is no Java in {site.folder / 'nowhere'}." in site.loaded.view.why_missing(
        site.entry("Plain")
    )
    site.type_in('name="javaHome" value="nowhere"', 'name="javaOptions" value="-Xnonsense"')
    assert "know each of the JVM options" in site.loaded.view.why_missing(site.entry("Plain"))
    site.type_in('name="javaOptions" value="-Xnonsense"', 'name="javaLibraries" value="elsewhere"')
    assert f"in {site.folder / 'elsewhere'}." in site.loaded.view.why_missing(site.entry("Plain"))
    admin("deregister", site.folder, plain_jar)
    assert not site.loaded.packages


def test_a_class_file_that_is_too_new_names_the_java_that_it_needs(look, tmp_path):
    files = {
        name: data[:6] + struct.pack(">H", 44 + 99) + data[8:]
        for name, data in only("Base", "Named").items()
    }
    why = reasons(look(jars.write_jar(tmp_path / "new.jar", files)))["acme.Named"]
    assert "acme.Named needs Java 99, but " in why
    assert "Install Java 99 or later" in why


def test_what_is_no_jar_or_has_no_target_says_so(look, write, tmp_path):
    assert "cannot be read as a jar" in look(write("a/text.jar", "words")).error
    files = only("Other") | {
        "acme/Cut.class": family()["acme/Named.class"][:40],
        "Empty.class": b"",
    }
    assert (
        look(jars.write_jar(tmp_path / "none.jar", files)).error
        == "No class of none.jar implements IUserTarget."
    )


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("raise ImportError", "The library that runs Java is missing. Install JPype1."),
        ("def getDefaultJVMPath(): raise ValueError", "Java was not found. Install a Java runtime"),
    ],
)
def test_without_jpype_or_java_it_says_what_to_install(
    look, plain_jar, libraries, monkeypatch, source, words
):
    (libraries / "jpype.py").write_text(source)
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("JAVA_HOME", raising=False)
    assert look(plain_jar).error.startswith(words)


@pytest.fixture
def recorder(site, tmp_path):
    site.register(jars.recorder_jar(tmp_path / "jars" / "recorder.jar"))
    site.add("Audit", type_name="Recorder")
    return lambda **edits: checking.test(
        site.loaded, site.entry(), site.loaded.settings(site.entry()) | edits
    )


def test_rows_become_parameters_and_their_values_reach_java_as_text(site, recorder, monkeypatch):
    found = site.loaded.view.type_of(site.entry())
    outline = [
        (each.kind, [inner.key for inner in getattr(each, "parameters", ())])
        for each in found.parameters
    ]
    assert outline == [
        *((kind, []) for kind in ("string", "number", "choice", "table")),
        ("group", ["file"]),
        ("directory", []),
        ("group", ["loud", "password"]),
    ]
    assert [(each.key, each.kind) for each in found.columns] == [
        ("field", "string"),
        ("way", "choice"),
    ]
    site.save(
        {"count": "-23", "logins": [{"user": "ann"}], "folder": "out", "password": "it's two words"}
    )
    assert not site.files_with("two words")
    home = Path(shutil.which("java")).resolve().parents[1]
    settings = {"javaOptions": "-Xmx64m -Dit='a b'${secret:Audit.password}", "javaHome": home}
    site.type_in(
        "<Package",
        "".join(f'<Parameter name="{k}" value="{v}"/>' for k, v in settings.items()) + "<Package",
    )
    monkeypatch.setenv("LANG", "C")
    startup = recorder(**{"@properties": [{"field": "C:\\new Köln", "way": "b"}]})
    assert (startup.state, startup.output) == ("Active", "Grüße 😀 ********\n"), startup
    assert (site.folder / "Audit.txt").read_text("utf-8").splitlines() == [
        f"parameters {{count=-23, folder={site.folder / 'out'}, logins.user.0=ann, loud=false, "
        "password=it's two words} {field.0=C:\\new Köln, way.0=b} a bit's two words",
        "close",
    ]
    assert not site.table().exists()
    cache = user_folders.cache_folder()
    assert not [path for path in cache.rglob("*.scan") if b"two words" in path.read_bytes()]


def test_what_java_throws_or_lacks_is_told_with_its_line_and_stack(site, recorder):
    startup = recorder(mode="throw in setParameter")
    assert (
        startup.reason
        == "setParameter failed at Recorder.java:4: IllegalStateException: Köln is closed"
    )
    assert "at acme.Recorder.setParameter(" in startup.traceback
    assert "Caused by: java.io.IOException: why" in startup.traceback
    assert (
        f"log4j-api and log4j-core in {site.folder / 'lib'}."
        in recorder(mode="log in setParameter").reason
    )


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ([None], "row 1: expected"),
        ([["a", "A", "Date"]], "Date is no"),
        ([["a", "A", "Combo", "x"]], "a list or"),
    ],
)
def test_a_faulty_row_is_named(given, words):
    with pytest.raises(FaultyMetadata, match=words):
        rows.layout(given, "T.getMetadata")


def test_a_column_of_the_property_table_is_never_a_secret():
    assert not rows.layout([["password", "Password", "String"]], "", has_secrets=False)[0].secret


def test_jvm_options_are_split_at_spaces_outside_quotes(monkeypatch):
    monkeypatch.setenv("SIZE", "1 g")
    options = r'-Da=C:\new  "-Db=x y" -Dc=${env:SIZE} -Dd=${secret:my key}'
    assert jvm_options(JavaSettings(options=options)) == [r"-Da=C:\new", "-Db=x y", "-Dc=1 g"]
    for text, words in {
        '-Da="b': "a quote is not closed",
        "-cp lib": "does not start with a hyphen",
    }.items():
        with pytest.raises(AdminError, match=words):
            jvm_options(JavaSettings(options=text))


def test_a_changed_library_jar_must_be_accepted_in_a_protected_environment(site, recorder, admin):
    admin("configure", site.folder, "protected=true")
    jars.write_jar(site.folder / "lib" / "newcomer.jar", {"note.txt": b""})
    (scan,) = (site.loaded.scans[package] for package in site.loaded.packages)
    assert scan.is_withheld
    assert "lib/newcomer.jar" in scan.error
