"""The tab that lists every environment with its state, the worst first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent

from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands import navigation
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.pages.page import NO_ENVIRONMENT, Page, PageKind
from admin_gui.gui.theme import icons
from admin_gui.gui.tree.environment_health import EnvironmentHealth, HealthGrade, health_of_all
from admin_gui.gui.tree.tree_rows import environment_icon
from admin_gui.gui.widgets import focus, inputs, layouts
from admin_gui.gui.widgets.headline import Headline
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.model.contact import ContactState
from admin_gui.model.entries import Kind
from admin_gui.model.readings import Reading, duration
from admin_gui.model.status import LIVE, WorkerState
from admin_gui.sdk.plurals import counted

#: The changes of many environments come together, and are shown together.
_DELAY_MS = 250


def _enabled_targets(readings: list[Reading]) -> list[Reading]:
    targets = [each for each in readings if each.entry.kind == Kind.TARGET]
    return [each for each in targets if each.worker.state != WorkerState.DISABLED]


def _active_targets(health: EnvironmentHealth) -> int:
    targets = _enabled_targets(health.readings)
    return sum(each.worker.state == WorkerState.ACTIVE for each in targets)


def _rate(health: EnvironmentHealth) -> int:
    return sum(each.rate for each in health.readings if each.entry.kind == Kind.SOURCE)


def _lag(health: EnvironmentHealth) -> float:
    """Returns how many seconds the slowest target is behind."""
    behind = _enabled_targets([each for each in health.readings if each.lag_events])
    return max((each.lag_seconds for each in behind), default=0)


def _worst_first(health: EnvironmentHealth) -> tuple[HealthGrade, int]:
    # By whole minutes, or the rows of a healthy site would change places all the time.
    return health.grade, -int(_lag(health) // 60)


#: Each column, with what it is sorted by.
_COLUMNS: dict[ColumnSpec, Callable[[EnvironmentHealth], Any]] = {
    ColumnSpec("Environment", 24, gap=36): lambda health: health.environment.name.casefold(),
    ColumnSpec("State", gap=36): _worst_first,
    ColumnSpec("Targets active", is_number=True, gap=36): _active_targets,
    ColumnSpec("Events/s", is_number=True, least=7, gap=36): _rate,
    ColumnSpec("Lag", is_number=True, least=6, gap=36): _lag,
    ColumnSpec("Why", 60): lambda health: (not health.causes, health.causes),
}
_STATE_COLUMN = 1
#: Targets active and Events/s give way to Why on a narrow page.
_COLUMNS_THAT_GIVE_WAY = (2, 3)


class AllEnvironmentsPage(Page):
    """Shows which environments need the operator. A row leads to its environment's Overview."""

    KIND = PageKind.ALL_ENVIRONMENTS
    FOLDS_VIEWS = True

    def __init__(self, context: CommandContext) -> None:
        super().__init__(NO_ENVIRONMENT, None)
        self._context = context
        self._is_filling = False
        self.title = "All Environments"
        self.icon = icons.icon("contents")
        self.open_button = inputs.button("Open the Worst", self._open_worst, "primary")
        self.headline = Headline(self.open_button)
        self.listing: RowTable[EnvironmentHealth] = RowTable(self.title, list(_COLUMNS), _cells)
        self.listing.empty.say("No environments yet", "Create one with File > New Environment.")
        self._headings = self.listing.table.horizontalHeader()
        self._headings.setSortIndicatorShown(True)
        self._headings.setSortIndicator(_STATE_COLUMN, Qt.SortOrder.AscendingOrder)
        self.setLayout(layouts.column(self.headline, self.listing, gap=0, grow=self.listing))
        focus.pass_on(self, self.listing)

        self._soon = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._soon.timeout.connect(self._refresh)
        self._headings.sortIndicatorChanged.connect(self._refresh)
        self.listing.activated.connect(self._open)
        self.listing.current_changed.connect(self._select_current)
        context.workspace.selection_changed.connect(self._mark_selected)
        context.activity.changed.connect(self._refresh_soon)
        context.activity.counted.connect(self._refresh_soon)
        context.workspace.problems_changed.connect(self._refresh_soon)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        """Has the figures of every environment read, for as long as it is in sight."""
        self._context.workspace.follow_all_figures(True)
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        """Spares the environments that nobody looks at."""
        self._context.workspace.follow_all_figures(False)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Leaves the causes their room in a small window."""
        for column in _COLUMNS_THAT_GIVE_WAY:
            self.listing.table.setColumnHidden(column, self.is_narrow)

    def _refresh_soon(self) -> None:
        if self.isVisible() and not self._soon.isActive():
            self._soon.start()

    def _refresh(self) -> None:
        rows = health_of_all(self._context)
        rows.sort(key=lambda health: health.environment.name.casefold())
        self._show_headline(sorted(rows, key=_worst_first))
        sort_key = list(_COLUMNS.values())[self._headings.sortIndicatorSection()]
        is_descending = self._headings.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        rows.sort(key=sort_key, reverse=is_descending)
        self._is_filling = True
        self.listing.show_rows(rows)
        self._is_filling = False
        self._mark_selected()

    def _show_headline(self, worst_first: list[EnvironmentHealth]) -> None:
        needy = [health for health in worst_first if health.grade.needs_operator]
        total = counted(len(worst_first), "environment")
        self.open_button.setVisible(bool(needy))
        if needy:
            worst = needy[0]
            colour = "error" if worst.grade == HealthGrade.FAILURE else "warning"
            verb = "needs" if len(needy) == 1 else "need"
            cause = next(iter(worst.causes), worst.badge.word)
            detail = f"{worst.environment.title} · {cause}"
            self.headline.say(colour, colour, f"{len(needy):,} of {total} {verb} you", detail)
        elif any(health.badge.word in ("", ContactState.CONNECTING) for health in worst_first):
            self.headline.say("waiting", "muted", f"Looking at {total}…", "")
        else:
            states = Counter(health.badge.word.lower() for health in worst_first)
            detail = ", ".join(f"{count:,} {state}" for state, count in states.most_common())
            if any(health.grade == HealthGrade.WELL for health in worst_first):
                self.headline.say("good", "good", "No environment needs you", detail)
            else:
                self.headline.say("stopped", "muted", "No environment is running", detail)

    def _mark_selected(self) -> None:
        """Keeps the selection on its environment while the rows change places."""
        selected = self._context.workspace.current
        folders = [health.environment.folder for health in self.listing.rows]
        if selected is None or selected.folder not in folders:
            return
        row = folders.index(selected.folder)
        table = self.listing.table
        if row != table.currentIndex().row():
            # The worst are at the top, which must stay in sight.
            table.setAutoScroll(False)
            table.selectRow(row)
            table.setAutoScroll(True)

    def _select_current(self) -> None:
        health = self.listing.current
        selected = self._context.workspace.current
        if health is None or self._is_filling:
            return
        if selected is None or selected.folder != health.environment.folder:
            self._context.workspace.select(Node(NodeKind.ENVIRONMENT, health.environment.folder))

    def _open_worst(self) -> None:
        self._open(min(self.listing.rows, key=_worst_first))

    def _open(self, health: EnvironmentHealth) -> None:
        self._context.workspace.select(Node(NodeKind.ENVIRONMENT, health.environment.folder))
        navigation.open_selected.run(self._context)


def _cells(health: EnvironmentHealth) -> list[Cell | str]:
    environment = health.environment
    badge = health.badge
    name = Cell(environment.title, environment_icon(environment))
    state = Cell(badge.word, icons.icon(badge.icon or "waiting", badge.colour), badge.colour)
    return [name, state, *_figures(health), _why(health)]


def _figures(health: EnvironmentHealth) -> list[str]:
    if not any(reading.worker.state in LIVE for reading in health.readings):
        return ["", "", ""]
    active = f"{_active_targets(health):,} of {len(_enabled_targets(health.readings)):,}"
    return [active, f"{_rate(health):,}", duration(_lag(health))]


def _why(health: EnvironmentHealth) -> str:
    if len(health.causes) <= 1:
        return "".join(health.causes)
    return f"{health.causes[0]} (and {len(health.causes) - 1:,} more)"
