"""The tab that shows an environment at a glance."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QScrollArea, QStackedWidget

from admin_gui.gui.app.contact_words import age
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.app.repeated_read import RepeatedRead
from admin_gui.gui.commands import entries, running
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.pages.overview.files_panel import FilesPanel
from admin_gui.gui.pages.overview.flow_picture import FlowPicture
from admin_gui.gui.pages.overview.happenings import Happening
from admin_gui.gui.pages.overview.summary import summary
from admin_gui.gui.pages.overview.trend_panel import TrendPanel
from admin_gui.gui.pages.page import Header, Page, PageKind
from admin_gui.gui.theme import icons, style
from admin_gui.gui.tree.environment_health import health_of
from admin_gui.gui.views.trouble_notice import TroubleNotice
from admin_gui.gui.widgets import focus, inputs, labels, layouts
from admin_gui.gui.widgets.empty_view import EmptyView
from admin_gui.gui.widgets.greying import grey_out
from admin_gui.gui.widgets.notice_bar import NoticeBar
from admin_gui.model.hosts import HostPath
from admin_gui.model.journal_use import JournalUse
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.standard_settings import JOURNAL_LIMIT
from admin_gui.service import Host

#: Rates are sampled once a second, so showing them more often would only cost time.
_FIGURES_PAUSE_MS = 1000


class OverviewPage(Page):
    """Shows the worst failure, the flow, the trends and the files. Hidden, it does nothing."""

    KIND = PageKind.OVERVIEW
    FOLDS_VIEWS = True

    def __init__(self, context: CommandContext, folder: HostPath) -> None:
        super().__init__(folder, None)
        self.title = "Overview"
        self.icon = icons.icon("overview")
        self._context = context
        self._node = Node(NodeKind.ENVIRONMENT, folder)
        self._journal_read = RepeatedRead(
            self.background, partial(_read_journal_use, folder), self._show_use, self._show_error
        )
        self._figures_pause = QTimer(self, singleShot=True, interval=_FIGURES_PAUSE_MS)
        self._figures_pause.timeout.connect(self.refresh)
        self.state = labels.ElidedLabel()
        self._start_button = inputs.button("Start the Adapter", self._start, "primary")
        self.header = Header(self.state, self._start_button)
        self._start_button.hide()
        self.trouble = TroubleNotice(context)
        self.flow = FlowPicture(context, folder)
        self.flow.journal.clicked.connect(self._edit_journal_limit)
        self.trends = TrendPanel(self.background, folder)
        self.trends.day_read.connect(self._show_past_lag)
        self.past_lag = NoticeBar()
        self.files = FilesPanel()
        self._arrange()
        context.activity.changed.connect(self._catch_up)
        context.activity.counted.connect(self._refresh_soon)
        context.activity.verify_advanced.connect(self._refresh_soon)
        context.workspace.validity_changed.connect(self.refresh)
        context.workspace.problems_changed.connect(self.refresh)
        self.follow(context.workspace.environments[folder])

    def _arrange(self) -> None:
        parts = (self.flow, self.trends, self.files, layouts.STRETCH)
        body = layouts.column(*parts, margins=style.LARGE, gap=style.LARGE)
        self.scroller = labels.named(QScrollArea(), "Overview", widgetResizable=True)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        content = layouts.frame(body)
        # In a narrow window its parts are squeezed, and not cut off.
        content.setMinimumWidth(1)
        self.scroller.setWidget(content)
        bars = (self.header, self.trouble, self.past_lag)
        self._unread = EmptyView()
        self._unread.say("Nothing to show yet", "Its flow appears once the server answers.")
        self._body = QStackedWidget()
        self._body.addWidget(self.scroller)
        self._body.addWidget(self._unread)
        self.setLayout(layouts.column(*bars, self._body, gap=0, grow=self._body))
        focus.pass_on(self, self.scroller)

    def follow(self, environment: ListedEnvironment) -> None:
        """Shows the environment's name, colour, sources and targets as they are now."""
        self.header.set(environment, self.icon, self.title)
        self.refresh()
        self.changed.emit()

    def show_outdated(self, is_outdated: bool) -> None:
        """Leaves the header its colours, since that tells of the outage."""
        grey_out(self.scroller, is_outdated)

    def showEvent(self, event: QShowEvent) -> None:
        """Catches up, since nothing is read while the tab is hidden."""
        self._catch_up()

    def hideEvent(self, event: QHideEvent) -> None:
        """Drops what was about to be shown."""
        self._figures_pause.stop()

    def focusNextPrevChild(self, is_next: bool) -> bool:
        """Scrolls to what the Tab key has reached."""
        has_moved = super().focusNextPrevChild(is_next)
        focused = self.focusWidget()
        if focused and self.scroller.isAncestorOf(focused):
            self.scroller.ensureWidgetVisible(focused)
        return has_moved

    def refresh(self) -> None:
        """Shows the latest states and figures."""
        environment = self._context.workspace.environments.get(self.folder)
        if environment is None or not self.isVisible():
            return
        health = health_of(self._context, environment)
        standing = health.badge
        self.state.set(standing.word, standing.icon, standing.colour)
        run_state = self._context.activity.run_states.get(self.folder)
        self.flow.setVisible(environment.view is not None and run_state is not None)
        self._body.setCurrentWidget(self._unread if environment.is_unread else self.scroller)
        if environment.view is None or run_state is None:
            self._show_unread(environment.error)
            return
        overview = run_state.overview
        readings = list(overview.readings.values())
        is_at_rest = not run_state.may_be_running and self.folder not in self._context.activity.busy
        self.flow.show_readings(readings)
        self.trends.offer(list(overview.readings))
        outage = self._context.workspace.outage(self.folder)
        if outage:
            self._show_unread("")
            self.header.subtitle.set(age(outage))
            if overview.status.started:
                self.flow.journal.show_outage()
            return
        self._start_button.setVisible(is_at_rest and bool(readings))
        self.header.subtitle.set(summary(overview, health.causes))
        self.trouble.show_worst(self.folder, readings)
        if run_state.may_be_running:
            self._journal_read.soon()

    def _show_unread(self, error: str) -> None:
        """Shows an environment that has not been read yet, or for this error cannot be."""
        self.header.subtitle.set("")
        self._start_button.hide()
        if error:
            show_file = partial(entries.show_context.run, self._context)
            self.trouble.say("error", error, {"Show context.xml": show_file})
        else:
            self.trouble.hide()

    def _refresh_soon(self) -> None:
        if self.isVisible() and not self._figures_pause.isActive():
            self._figures_pause.start()

    def _catch_up(self) -> None:
        """Follows a change of state, which the journal and the trends have a part in."""
        if not self.isVisible():
            return
        self.refresh()
        if self._context.workspace.outage(self.folder):
            return
        run_state = self._context.activity.run_states.get(self.folder)
        # An environment that has never run has nothing to read, and need not load SQLite.
        if run_state and run_state.overview.status.started:
            self._context.activity.wants_figures = True
            self._journal_read.now()
            self.trends.follow(run_state.overview.status)

    def _show_past_lag(self, lag: Happening | None) -> None:
        if lag is None:
            self.past_lag.hide()
        else:
            self.past_lag.say("history", lag.text, {"Show": partial(self._zoom_to, lag)})

    def _zoom_to(self, happening: Happening) -> None:
        self.trends.zoom_to(happening)
        self.scroller.verticalScrollBar().setValue(self.trends.y() - style.SMALL)

    def _show_use(self, use: JournalUse) -> None:
        run_state = self._context.activity.run_states.get(self.folder)
        is_running = run_state is not None and run_state.may_be_running
        self.flow.journal.show_use(use, is_running=is_running)
        self.files.show_use(use)

    def _show_error(self, error: Exception) -> None:
        self.flow.journal.show_error(error)

    def _start(self) -> None:
        self._context.workspace.select(self._node)
        running.start.run(self._context)

    def _edit_journal_limit(self) -> None:
        with prompts.reporting(self, "Cannot open the settings"):
            self._context.tabs.edit(self.folder, "").form.focus_field(JOURNAL_LIMIT.key)


def _read_journal_use(folder: HostPath) -> JournalUse:
    return Host().environment(folder).observing.journal_use()
