"""Follows docs/tutorial.md through the window, step by step.

With TUTORIAL_PICTURES set to a folder, it saves the tutorial's pictures there. That is how
packaging/screenshots.py makes them.
"""

import os
import re
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication

from admin_gui.actions.running import steering
from admin_gui.environment import registry
from admin_gui.model.status import WorkerState
from tests.fixtures import agreeing
from tests.gui.operator import plain

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"
PICTURE_FOLDER = os.environ.get("TUTORIAL_PICTURES")
#: Long enough for the Overview's curves to have a shape.
SETTLING_MS = 4000
LAST_PARAMETER = '            Boolean("initialState", "Write the initial state", default=True),\n'
DELETE_METHOD = "    def delete(self, event: Event) -> None:\n        self.keep(event)\n"


@pytest.fixture(autouse=True)
def stop_adapters():
    yield
    for folder in registry.listed():
        agreeing(lambda consent, folder=folder: steering.stop(folder, consent=consent))


def photograph(operator, widget, name):
    """Saves a picture of a widget, if pictures are wanted."""
    if PICTURE_FOLDER:
        operator.qtbot.wait(SETTLING_MS)
        widget.grab().save(str(Path(PICTURE_FOLDER) / f"tutorial-{name}.png"))


def choose(operator, menu_title, item, *answers):
    """Picks an item, which must be in the menu where the tutorial says that it is."""
    assert f"**{menu_title} > {item}**" in TUTORIAL.read_text("utf-8")
    menus = {plain(each.text()): each.menu() for each in operator.window.menuBar().actions()}
    assert operator.action(item) in menus[menu_title].actions()
    operator.choose(item, *answers)


def wait_until_active(operator, name):
    """Waits until a source or target of the selected environment is Active."""
    folder = operator.window.context.folder
    operator.until(lambda: operator.window.activity.state(folder, name) == WorkerState.ACTIVE)


def wait_for_text(operator, file, text):
    operator.until(lambda: file.exists() and text.encode() in file.read_bytes())


def start_the_demo(operator):
    operator.select("Demo")
    operator.press("Start")
    wait_until_active(operator, "Warehouse")
    photograph(operator, operator.window, "demo")


def create_the_package(operator, parent_folder):
    def answer(dialog):
        operator.type("Name", "Archive", dialog)
        operator.type("Create in", "/home/adapter", dialog)
        photograph(operator, dialog, "package")
        operator.filling("Create", **{"Create in": parent_folder})(dialog)

    choose(operator, "File", "New Target Package", answer, "Close")


def add_the_target(operator):
    def answer(dialog):
        types = operator.field("Type", dialog)
        (archive,) = types.findItems("Archive", Qt.MatchFlag.MatchExactly)
        types.setCurrentItem(archive)
        operator.type("Name", "Changes", dialog)
        photograph(operator, dialog, "add")
        operator.press("Add", dialog)

    operator.until(lambda: "Archive" in operator.rows())
    operator.press("Add Target", None, answer)


def change_the_code(operator, file):
    page = TUTORIAL.read_text("utf-8")
    new_parameter, new_method = re.findall(r"(?ms)^```python\n(.*?)^```$", page)
    code = file.read_text("utf-8")
    assert LAST_PARAMETER in code
    assert DELETE_METHOD in code
    code = code.replace(LAST_PARAMETER, LAST_PARAMETER + new_parameter)
    code = code.replace(DELETE_METHOD, new_method)
    file.write_text(code, "utf-8")
    operator.field("Write deletes")


def start_the_target(operator):
    editor = operator.window.tabs.editor
    operator.field("Write deletes").click()
    editor.test_button.click()  # its title depends on the window's width
    operator.until(lambda: editor.result.message.text().startswith("Test: Active."))
    photograph(operator, operator.window, "editor")
    operator.press("Save")
    operator.press("Start It")
    wait_until_active(operator, "Changes")


def create_staging(operator):
    choose(operator, "File", "New Environment", operator.filling("Create", Name="Staging"))


def promote_to_staging(operator):
    def answer(dialog):
        assert dialog.to.currentText() == "Staging"
        (fleet,) = dialog.entries.findItems("Fleet", Qt.MatchFlag.MatchExactly)
        fleet.setCheckState(Qt.CheckState.Checked)
        operator.until(dialog.main.isEnabled)
        photograph(operator, dialog, "promote")
        operator.press("Promote", dialog)

    operator.select("Changes")
    choose(operator, "Environment", "Promote", answer)


def start_staging(operator):
    operator.window.tree.collapse(operator.index_of("Demo"))
    operator.open("Changes")
    assert operator.field("Output file").text() == ""
    operator.type("Output file", "out/staging.jsonl")
    operator.press("Save")
    choose(operator, "Environment", "Enable All", "Enable All")
    operator.press("Start")
    wait_until_active(operator, "Changes")
    photograph(operator, operator.window, "staging")


def stop(operator, environment_name):
    operator.select(environment_name)
    operator.press("Stop")
    operator.until(lambda: operator.badge(environment_name).word == "Stopped")


@pytest.mark.local_service(reason="the tutorial stays on one computer")
def test_the_tutorial_leads_from_the_demo_to_an_active_target_in_staging(operator, tmp_path):
    if PICTURE_FOLDER:
        QApplication.setStyle("Fusion")
        QApplication.setFont(QFont(["Inter", QApplication.font().family()], 10))
    window = operator.start(keep_overview=True)
    window.resize(1280, 780)
    start_the_demo(operator)
    create_the_package(operator, tmp_path)
    add_the_target(operator)
    change_the_code(operator, tmp_path / "Archive" / "archive.py")
    start_the_target(operator)
    demo_output = window.context.folder / "out" / "archive.jsonl"
    wait_for_text(operator, demo_output, "EMPLOYEES")

    create_staging(operator)
    promote_to_staging(operator)
    start_staging(operator)
    assert window.context.view.name == "Staging"
    wait_for_text(operator, window.context.folder / "out" / "staging.jsonl", "VEHICLES")

    stop(operator, "Staging")
    stop(operator, "Demo")
    assert b'"op":"delete"' not in demo_output.read_bytes()
