"""Shows hits: as the rows of a list, and one of them in full."""

from __future__ import annotations

from collections import Counter

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QSplitter, QTabBar, QWidget

from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import focus, inputs, labels, layouts
from admin_gui.gui.widgets.record_tree import RecordTree
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable, row_height
from admin_gui.model.search import (
    Delivery,
    FoundEvent,
    FoundRecord,
    Outcome,
    key_text,
    time_text,
)

_HIT_COLUMNS = [
    ColumnSpec("Time", gap=style.LARGE),
    ColumnSpec("Operation", 16, gap=style.LARGE),
    ColumnSpec("File", 18, gap=style.LARGE),
    ColumnSpec("Key", 22, gap=style.LARGE),
    ColumnSpec("Targets", 12),
]
_DELIVERY_COLUMNS = [
    ColumnSpec("Target", 16, gap=style.LARGE),
    ColumnSpec("Outcome", gap=style.LARGE),
    ColumnSpec("When", 42, gap=style.LARGE),
    ColumnSpec("Why", 12),
]
#: By operation, the icon and its colour.
_OPERATION_ICONS = {
    "insert": ("add", "good"),
    "update": ("edit", "accent"),
    "delete": ("remove", "error"),
    "populate": ("down", "muted"),
}
_OTHER_ICON = ("info", "muted")
#: The same by outcome. The one that needs the most attention comes first.
_OUTCOME_ICONS = {
    Outcome.SET_ASIDE: ("warning", "warning"),
    Outcome.WAITING: ("waiting", "muted"),
    Outcome.DELIVERED: ("good", "good"),
    Outcome.LOADED: ("down", "good"),
    Outcome.LEFT_OUT: ("disabled", "muted"),
    Outcome.NOT_RECORDED: ("info", "muted"),
}


def _hit_cells(found: FoundRecord) -> list[Cell | str]:
    key = key_text(found.key)
    if not isinstance(found, FoundEvent):
        return ["Now", Cell("record", icons.icon("file", "accent")), found.file, key, ""]
    line = found.line
    icon = icons.icon(*_OPERATION_ICONS.get(line.op, _OTHER_ICON))
    operation = Cell(line.command or line.op, icon)
    return [time_text(found.time), operation, found.file, key, _summary_cell(found)]


def _summary_cell(event: FoundEvent) -> Cell:
    counts = Counter(delivery.outcome for delivery in event.deliveries)
    outcomes = [outcome for outcome in _OUTCOME_ICONS if counts[outcome]]
    if not outcomes:
        return Cell("")
    words = ", ".join(f"{counts[outcome]} {outcome}" for outcome in outcomes)
    return Cell(words, icons.icon(*_OUTCOME_ICONS[outcomes[0]]))


def _rank_of_outcome(delivery: Delivery) -> int:
    return list(_OUTCOME_ICONS).index(delivery.outcome)


def _delivery_cells(delivery: Delivery) -> list[Cell | str]:
    outcome = Cell(delivery.outcome.capitalize(), icons.icon(*_OUTCOME_ICONS[delivery.outcome]))
    return [delivery.target, outcome, delivery.when, delivery.reason]


class HitPanes(QWidget):
    """Shows the list of hits, with the chosen one's record and what each target did with it.

    Where there is no room for the three panes side by side, each has a tab.
    """

    def __init__(self) -> None:
        super().__init__()
        self._shown: FoundRecord | None = None
        self._is_narrow = False
        self.listing: RowTable[FoundRecord] = RowTable("Hits", _HIT_COLUMNS, _hit_cells)
        self.deliveries: RowTable[Delivery] = RowTable(
            "Deliveries", _DELIVERY_COLUMNS, _delivery_cells
        )
        self.deliveries.empty.say("", "Choose an event to see what each target did with it.")
        self.record = RecordTree()
        self.caption = labels.ElidedLabel("muted")
        self.caption.give_way()
        self.follow_button = inputs.tool_button("Follow Record", "history")
        self.follow_button.setToolTip("Find this record and all of its events (Enter)")
        bar = layouts.bar(self.caption, self.follow_button, grow=self.caption)
        self._record_pane = layouts.frame(layouts.column(bar, self.record, gap=0))
        focus.pass_on(self._record_pane, self.record)

        self._lists = _splitter(Qt.Orientation.Vertical, self.listing, self.deliveries)
        self._lists.setStretchFactor(0, 1)
        sides = _splitter(Qt.Orientation.Horizontal, self._lists, self._record_pane)
        sides.setSizes([1150, 850])
        self._panes: list[QWidget] = [self.listing, self._record_pane, self.deliveries]
        self.tabs = labels.named(QTabBar(), "Panes", expanding=False, drawBase=False)
        for title in ("List", "Record", "Targets"):
            self.tabs.addTab(title)
        self.tabs.currentChanged.connect(self._arrange)
        self.setLayout(layouts.column(self.tabs, sides, gap=0, grow=sides))
        self._arrange()

    def show_chosen(self) -> None:
        """Shows the hit that is chosen in the list, if there is one."""
        found = self.listing.current
        self.follow_button.setEnabled(bool(found and found.key))
        self.caption.set(_caption(found) if found else "")
        # Drawing the same record again would scroll it back.
        if found is None or self._shown is None or found.text != self._shown.text:
            self.record.show_line(found.line if found else None)
        self._shown = found
        deliveries = found.deliveries if isinstance(found, FoundEvent) else ()
        is_resize_due = len(deliveries) != len(self.deliveries.rows)
        self.deliveries.show_rows(sorted(deliveries, key=_rank_of_outcome))
        self._arrange()
        if is_resize_due:
            self._fit_deliveries()

    def set_narrow(self, is_narrow: bool) -> None:
        """Puts the panes into tabs, or side by side."""
        self._is_narrow = is_narrow
        self._arrange()

    def go_to_list(self) -> None:
        """Shows the list, and gives it the keyboard."""
        self._go_to(0)

    def go_to_next_pane(self) -> None:
        """Gives the keyboard to the next pane that has something to show."""
        panes = self._panes if self.deliveries.rows else self._panes[:-1]
        focused = QApplication.focusWidget() or self
        current = next((n for n, pane in enumerate(panes) if pane.isAncestorOf(focused)), -1)
        self._go_to((current + 1) % len(panes))

    def _go_to(self, index: int) -> None:
        self.tabs.setCurrentIndex(index)
        self._panes[index].setFocus()

    def _arrange(self) -> None:
        has_hits = bool(self.listing.rows)
        shown: list[QWidget] = [self.listing]
        if has_hits and self._is_narrow:
            shown = [self._panes[self.tabs.currentIndex()]]
        elif has_hits:
            shown = self._panes if self.deliveries.rows else self._panes[:-1]
        self.tabs.setVisible(has_hits and self._is_narrow)
        for pane in self._panes:
            pane.setVisible(pane in shown)
        self._lists.setVisible(shown != [self._record_pane])

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Shares the new height between the list and the deliveries."""
        super().resizeEvent(event)
        self._fit_deliveries()

    def _fit_deliveries(self) -> None:
        """Gives the deliveries the room that they need, up to half."""
        heading = self.deliveries.table.horizontalHeader().sizeHint().height()
        needed = heading + row_height(self) * len(self.deliveries.rows) + style.TIGHT
        height = min(needed, self.height() // 2)
        self._lists.setSizes([self.height() - height, height])


def _splitter(orientation: Qt.Orientation, *panes: QWidget) -> QSplitter:
    splitter = QSplitter(orientation, handleWidth=1, childrenCollapsible=False)
    for pane in panes:
        splitter.addWidget(pane)
    return splitter


def _caption(found: FoundRecord) -> str:
    if not isinstance(found, FoundEvent):
        return f"Present record, from {found.source}"
    parts = [f"Event {found.number + 1:,} from {found.source}"]
    if found.line.tx:
        parts.append(f"transaction {found.line.tx}")
    if found.time != found.read_time:
        parts.append(f"read {time_text(found.read_time)}")
    return ", ".join(parts)
