"""A jar is registered, edited and checked in the window as any other package is."""

from PIL import Image

from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.packages.process import process_tree
from tests.fixtures import add_unchecked
from tests.packages.java import jars


def test_a_jar_gets_its_tree_entry_icon_editor_and_check(operator, opened, tmp_path, monkeypatch):
    jars.sdk_jar(opened / "lib")
    jar = jars.recorder_jar(tmp_path / "jars" / "recorder.jar", Bundle_Version="3.8")
    Image.new("RGB", (16, 16), "red").save(jar.with_name("Recorder.gif"))
    operator.choose("Register Package", operator.picking(jar))
    assert (
        operator.window.workspace.selected.package
        in operator.window.workspace.view(operator.path(opened)).packages
    )
    assert (
        operator.select("Recorder").icon.pixmap(16).toImage().pixelColor(8, 8).name() == "#ff0000"
    )

    add_unchecked(LoadedEnvironment.load(opened), "target", "Recorder", "From Java")
    operator.open("From Java")
    operator.type("Count", "12")
    operator.choose("Save")
    assert "Active" in operator.check()["From Java"]
    assert "count=12" in (opened / "From Java.txt").read_text()

    operator.quit()
    monkeypatch.setattr(process_tree.ProcessTree, "__init__", None)
    operator.start(opened)
    operator.open("From Java")
    assert operator.field("Count").text() == "12"
