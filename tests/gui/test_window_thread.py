"""The window's thread never touches the disk, so a slow drive cannot freeze the window."""

from msgspec.structs import replace

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.settings import draft_recovery
from admin_gui.model.saved_settings import Assignments
from tests.fixtures import Site
from tests.gui.disk_watch import DiskWatch


def test_the_watch_sees_what_this_thread_reads(tmp_path):
    with DiskWatch(tmp_path) as watch:
        (tmp_path / "absent").exists()
        (tmp_path / "file").write_text("")
    assert len(watch.touches) == 2


def test_the_main_story_touches_no_file_on_the_windows_thread(operator, tmp_path):
    demo = Site(lifecycle.create(tmp_path / "Demo", demo=True))
    lost = demo.draft("Dump", {"@description": "typed before the crash"}).state()
    lost = replace(lost, folder=str(operator.path(demo.folder)))
    draft_recovery.keep("crashed", [lost])
    draft_recovery._locks.pop("crashed").close()

    # The user's own folders lie beside `tmp_path`.
    with DiskWatch(tmp_path.parent) as watch:
        window = operator.start(demo.folder)
        assert operator.tabs() == ["Dump [Demo] *"]
        operator.choose("Add Target", operator.filling("Add", Name="Second"))
        operator.type("Description", "One more")
        operator.choose("Save All")
        operator.choose("Test")
        operator.until(lambda: "Test: " in window.tabs.editor.result.message.text())
        operator.choose("Rename", operator.filling("Rename", Name="Third"))
        operator.choose("Check")
        operator.until(lambda: not window.activity.checks)
        operator.choose("Start")
        operator.until(
            lambda: window.activity.adapter_state(operator.path(demo.folder)) == "Running"
        )
        for title in ("Log", "Problems", "Monitor", "Show context.xml", "History", "Compare"):
            operator.choose(title)
        operator.choose("Stop")
        operator.until(
            lambda: window.activity.adapter_state(operator.path(demo.folder)) == "Stopped"
        )
        operator.select("Third")
        operator.choose("Delete", "Delete")
        tabs = operator.tabs()
        operator.choose("Quit")
        operator.quit()
        operator.start()
        assert operator.tabs() == tabs
    assert watch.touches == []


def test_the_outcome_of_a_call_is_shown_when_it_returns(operator, site):
    window = operator.start(site.folder)
    editor = operator.open("Audit")
    given = Assignments({"count": "3", "description": "New"})
    folder = operator.path(site.folder)
    window.context.call(folder, "Saving", lambda service: service.settings.assign("Audit", given))
    assert window.context.view.entry("Audit").attribute("description") == "New"
    assert editor.form.input("count").text() == "3"
