"""How long an editor takes to open, against guidata, magicgui and pyqtgraph's ParameterTree.

Run `python tests/benchmarks/editor.py` with the `benchmark` extra installed. Each contender has a
process of its own, imports what it needs, and opens the form several times; the median counts. A
time runs from the description of the fields to the end of the first paint, in a window of the same
size. Ours is styled by the theme, the peers are not.
"""

from __future__ import annotations

import gc
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager

PEERS = ("guidata", "magicgui", "pyqtgraph")
KINDS = ("string", "number", "boolean", "choice", "file")
OPTIONS = ["one", "two", "three"]
GROUP = 10
WINDOW = (900, 700)
REPEATS = 5
ROUNDS = 3
ROWS = 10_000


def groups(count):
    """Returns the title and the fields of each group, for a form of so many fields."""
    fields = [(f"key{n}", f"Setting {n}", KINDS[n % len(KINDS)]) for n in range(count)]
    return [(f"Group {n // GROUP}", fields[n : n + GROUP]) for n in range(0, count, GROUP)]


def ours():
    """Returns the function that builds our form."""
    from PySide6.QtWidgets import QApplication

    from admin_gui.gui.form.form import Form
    from admin_gui.gui.theme import style
    from admin_gui.model.draft import Draft
    from admin_gui.sdk import Boolean, Choice, File, Group, Number, String

    style.apply(QApplication.instance(), "light")
    make = {
        "string": lambda key, label: String(key, label, default="text"),
        "number": lambda key, label: Number(key, label, default=5, whole=True),
        "boolean": lambda key, label: Boolean(key, label, default=True),
        "choice": lambda key, label: Choice(key, label, OPTIONS, default="two"),
        "file": lambda key, label: File(key, label, default="a.txt"),
    }

    def build(described):
        layout = [
            Group(title, [make[kind](key, label) for key, label, kind in fields])
            for title, fields in described
        ]
        return Form(Draft(layout, {}))

    return build


def scrolling(widget):
    """Returns a scroll area around the widget."""
    from PySide6.QtWidgets import QScrollArea

    area = QScrollArea(widgetResizable=True)
    area.setWidget(widget)
    return area


def guidata():
    """Returns the function that builds guidata's form."""
    import guidata.dataset as data
    from guidata.dataset.qtwidgets import DataSetEditGroupBox

    make = {
        "string": lambda label: data.StringItem(label, default="text"),
        "number": lambda label: data.IntItem(label, default=5),
        "boolean": lambda label: data.BoolItem(label, default=True),
        "choice": lambda label: data.ChoiceItem(label, OPTIONS, default=1),
        "file": lambda label: data.FileOpenItem(label, default=__file__),
    }

    def build(described):
        items = {}
        for number, (title, fields) in enumerate(described):
            items[f"begin{number}"] = data.BeginGroup(title)
            items.update({key: make[kind](label) for key, label, kind in fields})
            items[f"end{number}"] = data.EndGroup(title)
        return scrolling(
            DataSetEditGroupBox("", type("Settings", (data.DataSet,), items), show_button=False)
        )

    return build


def magicgui():
    """Returns the function that builds magicgui's form."""
    from magicgui import widgets

    make = {
        "string": lambda **names: widgets.LineEdit(value="text", **names),
        "number": lambda **names: widgets.SpinBox(value=5, **names),
        "boolean": lambda **names: widgets.CheckBox(value=True, **names),
        "choice": lambda **names: widgets.ComboBox(choices=OPTIONS, value="two", **names),
        "file": lambda **names: widgets.FileEdit(value="a.txt", **names),
    }

    def build(described):
        boxes = [
            widgets.Container(
                widgets=[make[kind](name=key, label=label) for key, label, kind in fields],
                label=title,
            )
            for title, fields in described
        ]
        container = widgets.Container(widgets=boxes)
        area = scrolling(container.native)
        area.container = container
        return area

    return build


def pyqtgraph():
    """Returns the function that builds pyqtgraph's form."""
    from pyqtgraph.parametertree import Parameter, ParameterTree

    make = {
        "string": {"type": "str", "value": "text"},
        "number": {"type": "int", "value": 5},
        "boolean": {"type": "bool", "value": True},
        "choice": {"type": "list", "limits": OPTIONS, "value": "two"},
        "file": {"type": "file", "value": "a.txt"},
    }

    def build(described):
        children = [
            {
                "name": title,
                "type": "group",
                "children": [{"name": k, "title": t, **make[kind]} for k, t, kind in each],
            }
            for title, each in described
        ]
        tree = ParameterTree()
        tree.setParameters(
            Parameter.create(name="all", type="group", children=children), showTop=False
        )
        return tree

    return build


CONTENDERS = {"ours": ours, "guidata": guidata, "magicgui": magicgui, "pyqtgraph": pyqtgraph}


def show(area):
    """Returns when the scroll area's first paint has ended."""
    from PySide6.QtCore import QEvent, QObject
    from PySide6.QtWidgets import QApplication

    class Watch(QObject):
        painted = False

        def eventFilter(self, watched, event):
            self.painted |= event.type() == QEvent.Type.Paint
            return False

    watch = Watch()
    content = area.widget() if hasattr(area, "widget") else area.viewport()
    content.installEventFilter(watch)
    area.resize(*WINDOW)
    area.show()
    while not watch.painted:
        QApplication.processEvents()


def time_opening(contender, count):
    """Returns the seconds to the first paint, and until every widget exists."""
    from PySide6.QtCore import QEvent
    from PySide6.QtWidgets import QApplication

    build = CONTENDERS[contender]()
    painted = []
    whole = []
    for _ in range(REPEATS):
        gc.collect()
        start = time.perf_counter()
        area = build(groups(count))
        show(area)
        painted.append(time.perf_counter() - start)
        while not getattr(area, "is_complete", True):
            QApplication.processEvents()
        whole.append(time.perf_counter() - start)
        area.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return {
        "first": painted[0],
        "painted": statistics.median(painted),
        "whole": statistics.median(whole),
    }


def time_table():
    """Returns how long each step keeps the event loop from running, its paint included."""
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from admin_gui.gui.form.form import Form
    from admin_gui.model.draft import Draft
    from admin_gui.model.standard_settings import PROPERTIES
    from admin_gui.sdk import Boolean, Choice, File, Number, String, Table

    show(ours()(groups(5)))
    columns = [String("s"), Number("n"), Boolean("b"), Choice("c", "c", OPTIONS), File("f")]
    rows = [
        {"s": f"FIELD-{n}", "n": str(n), "b": "true", "c": "two", "f": f"in/{n}.txt"}
        for n in range(ROWS)
    ]
    QApplication.clipboard().setText(
        "".join(f"NEW-{n}\t{n}.5\tFALSE\tone\tout/{n}.txt\r\n" for n in range(ROWS))
    )
    stalls = {}

    @contextmanager
    def step(name):
        start = time.perf_counter()
        yield
        QApplication.processEvents()
        stalls[name] = max(stalls.get(name, 0), time.perf_counter() - start)

    layout = [Table(PROPERTIES, "Properties", columns)]
    with step("open"):
        form = Form(Draft(layout, {PROPERTIES: rows}))
        show(form)
    view = form.input(PROPERTIES)
    for position in range(0, ROWS, 500):
        with step("scroll"):
            view.verticalScrollBar().setValue(position)
    form.focus_field(PROPERTIES, (ROWS // 2, "s"))
    for letter in "typing":
        with step("type"):
            QTest.keyClick(form.focusWidget(), letter)
    form.commit()
    for name, key in [("select all", "A"), ("paste", "V"), ("copy", "C"), ("undo", "Z")]:
        with step(name):
            QTest.keySequence(view, f"Ctrl+{key}")
    assert form.undo_stack.count() == 2
    return stalls


def in_a_process(*arguments):
    """Returns the figures of one run in a new process."""
    environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "QT_API": "pyside6"}
    command = [sys.executable, __file__, *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    if done.returncode:
        raise RuntimeError(f"{arguments} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def best(runs):
    """Returns the lowest of each figure, since whatever else the machine does only adds to it."""
    return {name: min(run[name] for run in runs) for name in runs[0]}


def compare_opening(count, target):
    """Yields a row for each figure of a form with so many fields, against the fastest peer."""
    runs = {name: [] for name in CONTENDERS}
    for _ in range(ROUNDS):
        for name in CONTENDERS:
            runs[name].append(in_a_process(name, count))
    times = {name: best(runs[name]) for name in CONTENDERS}
    for figure, until, wanted in (
        ("painted", "to the first paint", target),
        ("whole", "until every widget exists", "none"),
        ("first", "to the first paint, the first time in a process", "none"),
    ):
        peer_seconds, peer = min((times[peer][figure], peer) for peer in PEERS)
        work = f"Open an editor of {count} fields, {until}"
        yield work, times["ours"][figure], peer_seconds, peer, wanted


def measure() -> list[tuple[str, float, float, str, str]]:
    """Returns rows of the work, our seconds, the peer's seconds, its name and the target."""
    missing = [peer for peer in PEERS if not importlib.util.find_spec(peer)]
    if missing:
        raise SystemExit(f"Missing {', '.join(missing)}. Run: pip install -e '.[benchmark]'")
    rows = [*compare_opening(30, "faster"), *compare_opening(300, "4x faster")]
    stalls = best([in_a_process("table") for _ in range(ROUNDS)])
    for name, seconds in stalls.items():
        work = f"A table of {ROWS:,} rows by 5 columns: {name}"
        rows.append((work, seconds, 0.1, "limit", "no stall over 100 ms"))
    return rows


def print_comparison():
    """Measures everything, and prints a line for each figure."""
    for work, seconds, peer_seconds, peer, target in measure():
        times = f"{seconds * 1e3:6.1f} ms  {peer:9} {peer_seconds * 1e3:6.1f} ms"
        print(f"{work:78} {times}  {peer_seconds / seconds:5.1f}x  {target}")


def print_one_run(arguments):
    """Times `table`, or a contender and a number of fields, and prints the figures as JSON."""
    from PySide6.QtWidgets import QApplication

    application = QApplication([])
    if arguments == ["table"]:
        figures = time_table()
    else:
        contender, count = arguments
        figures = time_opening(contender, int(count))
    print(json.dumps(figures))
    application.clipboard().clear()


if __name__ == "__main__":
    if sys.argv[1:]:
        print_one_run(sys.argv[1:])
    else:
        print_comparison()
