"""The longest stall of the event loop in the Data tab, with 300 files and 2,000 fields in one."""

import json
import subprocess
import sys

from admin_gui import process_tuning
from tests.benchmarks.timing import report, scratch_user
from tests.benchmarks.window_scale import Stalls, wait

FILES = 300
WIDE_FIELDS = 2_000
OTHER_FIELDS = 20
RECORDS = 20
WIDE = "A-WIDE"


def _events(file, field_count):
    names = [f"FIELD-{number}" for number in range(field_count)]
    fields = [{"name": name, "type": "integer"} for name in ("ISN", *names)]
    yield {"op": "create", "file": file, "key": ["ISN"], "fields": fields}
    for isn in range(1, RECORDS + 1):
        yield {"op": "insert", "file": file, "data": {"ISN": isn, **dict.fromkeys(names, isn)}}


def _admin(*words):
    command = [sys.executable, "-m", "admin_gui", *map(str, words)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def _make_environment(folder):
    _admin("init", folder)
    field_counts = {WIDE: WIDE_FIELDS} | {f"FILE-{n}": OTHER_FIELDS for n in range(1, FILES)}
    with open(folder / "events.jsonl", "w") as lines:
        for file, field_count in field_counts.items():
            lines.writelines(f"{json.dumps(event)}\n" for event in _events(file, field_count))
    _admin("add", folder, "source", "In", "Event File", "source=events.jsonl")
    _admin("run", folder, "--until-idle")
    _admin("add", folder, "target", "Store", "Database", "url=sqlite:///store.db")


def measure():
    """Returns a row for each kind of work."""
    with scratch_user() as root:
        folder = root / "Wide"
        _make_environment(folder)
        found = _in_the_window(folder)
    return [
        (f"The Data tab, longest stall: {work}", took, 0.05, "limit", "within it")
        for work, took in found.items()
    ]


def _in_the_window(folder):
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from admin_gui.gui.app.start import open_window
    from admin_gui.model.editor_layout import EditorTab

    process_tuning.tune_window_process()
    application = QApplication([])
    window = open_window(folder)
    window.resize(1400, 900)
    process_tuning.keep_existing_objects()
    wait(2000)
    form = window.tabs.edit(folder, "Store").form
    wait(500)
    stalls = Stalls()

    def during(*steps):
        return stalls.during(*steps, until=lambda: form.data_tab.is_up_to_date)

    def keys(widget, text):
        return [lambda key=key: QTest.keyClicks(widget, key) for key in text]

    def untick(row):
        return lambda: row.setCheckState(0, Qt.CheckState.Unchecked)

    found = {"open": during(lambda: form.show_tab(EditorTab.DATA))}
    tab = form.data_tab
    tree = tab.tree
    wide = tree.topLevelItem(0)
    assert tree.topLevelItemCount() == FILES
    assert wide.childCount() == WIDE_FIELDS + 1
    scroll = tree.verticalScrollBar().setValue
    found["scroll"] = during(*(lambda row=row: scroll(row) for row in (500, 2200, 0)))
    found["untick fields"] = during(*(untick(wide.child(number)) for number in range(100, 130)))
    found["rename"] = during(lambda: tree.renamed.emit(wide.child(2).place, "OTHER"))
    found["type a condition"] = during(*keys(tab.condition, "FIELD-19 > 10"))
    assert tab.verdict.text() == f"Matching: 10 of {RECORDS} kept records."
    found["untick a file"] = during(untick(tree.topLevelItem(5)))
    found["undo"] = during(form.undo_stack.undo, form.undo_stack.redo)
    found["find"] = during(*(lambda text=text: tree.set_filter(text) for text in ("1", "199", "")))
    found["another file"] = during(
        lambda: tree.setCurrentItem(tree.topLevelItem(9)), lambda: tree.setCurrentItem(wide)
    )
    found["tables"] = during(lambda: tab.outcome.bar.setCurrentIndex(1))
    tab.outcome.bar.setCurrentIndex(0)
    found["leave out later fields"] = during(tab.later_fields.click)
    found["edit, with 2,000 fields listed"] = during(
        untick(wide.child(7)),
        lambda: tree.renamed.emit(wide.child(3).place, "THIRD"),
        *keys(tab.condition, "0"),
    )
    window.tabs.discard(window.tabs.editor)
    window.close()
    application.processEvents()
    return found


if __name__ == "__main__":
    report(measure())
