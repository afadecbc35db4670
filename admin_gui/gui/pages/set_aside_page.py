"""The tab that lists what has been set aside, to be mended, resent or discarded."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from admin_gui.gui.app.background import LatestJob, unless_unreachable
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.pages.page import Header, Page, PageKind
from admin_gui.gui.pages.set_aside_details import ItemDetails, when
from admin_gui.gui.theme import icons
from admin_gui.gui.widgets import focus, inputs, layouts, text
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.model.hosts import HostPath
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.set_aside import ItemState, SetAsideItem, SetAsideList
from admin_gui.sdk.plurals import counted
from admin_gui.service import Host

_COLUMNS = [
    ColumnSpec("Item", is_number=True),
    ColumnSpec("Source or target", 20),
    ColumnSpec("State"),
    ColumnSpec("When"),
    ColumnSpec("What", 40),
    ColumnSpec("Why"),
]
#: Does something to some items of a source or target, or without ids to all that it can.
Deed = Callable[[str, list[int]], None]


class SetAsidePage(Page):
    """Shows the lists of all sources and targets of an environment."""

    KIND = PageKind.SET_ASIDE

    def __init__(self, context: CommandContext, folder: HostPath) -> None:
        super().__init__(folder, None)
        self._context = context
        self._listing_job = LatestJob(self.background)
        #: The marks at the last reading. The list is read again when they change.
        self._marks: object = None
        #: The source or target whose first item is to be chosen, once the list is here.
        self._wanted_name: str | None = None
        self.title = "Set Aside"
        self.icon = icons.icon("aside")
        self.resend_all = inputs.button("Resend All…", lambda: self._do_to_all(self._resend))
        self.discard_all = inputs.button("Discard All…", lambda: self._do_to_all(self._discard))
        self.accept_all = inputs.button("Accept All…", lambda: self._do_to_all(self._accept))
        self.resend = inputs.button("Resend…", lambda: self._do(self._resend), "primary")
        self.discard = inputs.button("Discard…", lambda: self._do(self._discard))
        self.accept = inputs.button("Accept the Difference…", lambda: self._do(self._accept))
        self.header = Header(self.resend_all, self.discard_all, self.accept_all)
        self.listing: RowTable[SetAsideItem] = RowTable("What is set aside", _COLUMNS, _cells)
        buttons = layouts.row(self.resend, self.discard, self.accept)
        self.details = ItemDetails(folder, self.background, buttons)
        self._lay_out()
        self.buttons_needing_host = [
            self.resend_all,
            self.discard_all,
            self.accept_all,
            self.resend,
            self.discard,
            self.accept,
        ]

        self.listing.current_changed.connect(self._show_item)
        context.workspace.run_states_changed.connect(self._follow_marks)
        context.workspace.figures_changed.connect(self._follow_marks)
        self._show_item()
        self.follow(context.workspace.environments[folder])

    @property
    def has_unsent_text(self) -> bool:
        """Whether a mended line has not reached its host yet."""
        return self.details.has_unsent_text

    def follow(self, environment: ListedEnvironment) -> None:
        """Reads the list again."""
        self.header.set(environment, self.icon, self.title, self.header.subtitle.text)
        self._read()
        self.details.send_later()  # what was typed while its server was unreachable
        self.changed.emit()

    def go_to(self, name: str | None) -> None:
        """Chooses the first item of a source or target."""
        self._wanted_name = name
        self._read()

    def shut(self) -> None:
        """Keeps what has just been typed."""
        self.details.send_later()
        super().shut()

    def _lay_out(self) -> None:
        splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        splitter.addWidget(self.listing)
        splitter.addWidget(self.details)
        splitter.setSizes([1000, 1500])
        self.setLayout(layouts.column(self.header, splitter, gap=0, grow=splitter))
        focus.pass_on(self, self.listing)

    def _follow_marks(self) -> None:
        run_state = self._context.activity.run_states.get(self.folder)
        if run_state is None:
            return
        readings = run_state.overview.readings.values()
        marks = [(each.set_aside, each.worker.state) for each in readings]
        if marks != self._marks:
            self._marks = marks
            self._read()

    def _read(self) -> None:
        service = Host().environment(self.folder)
        self._listing_job.run(
            lambda cancel: service.set_aside.listed(),
            self._show_list,
            unless_unreachable(self._show_unreadable),
        )

    def _show_list(self, listed: SetAsideList) -> None:
        self.listing.empty.say(
            "Nothing is set aside",
            "What a target fails on, or a source cannot read, can be set aside in the Monitor. "
            "It then waits here, to be resent.",
        )
        self.header.subtitle.set(_summary(listed))
        row = self._row_to_choose(listed.items)
        self._wanted_name = None
        self.listing.show_rows(listed.items)
        if listed.items:
            self.listing.table.selectRow(row)
        self._show_item()

    def _row_to_choose(self, items: list[SetAsideItem]) -> int:
        for row, item in enumerate(items):
            if item.name == self._wanted_name and not item.state.is_settled:
                return row
        current = self.listing.current
        for row, item in enumerate(items):
            if current and item.id == current.id:
                return row
        return 0

    def _show_unreadable(self, error: Exception) -> None:
        self._show_list(SetAsideList([]))
        self.listing.empty.say("The list cannot be read", str(error))

    def _show_item(self) -> None:
        item = self.listing.current
        state = item.state if item else None
        self.details.setVisible(item is not None)
        for button in (self.resend, self.discard):
            button.setVisible(state == ItemState.WAITING)
        self.accept.setVisible(state == ItemState.DISCARDED)
        states = [each.state for each in self.listing.rows if item and each.name == item.name]
        for button in (self.resend_all, self.discard_all):
            button.setVisible(states.count(ItemState.WAITING) > 1)
        self.accept_all.setVisible(states.count(ItemState.DISCARDED) > 1)
        if item:
            self.details.show_item(item)
            for button in (self.resend_all, self.discard_all, self.accept_all):
                button.setToolTip(text.tooltip(f"All items of {item.name}"))

    def _do(self, deed: Deed) -> None:
        if self.listing.current:
            self._carry_out(deed, self.listing.current.name, [self.listing.current.id])

    def _do_to_all(self, deed: Deed) -> None:
        if self.listing.current:
            self._carry_out(deed, self.listing.current.name, [])

    def _carry_out(self, deed: Deed, name: str, ids: list[int]) -> None:
        with prompts.reporting(self, "It stays on the list"):
            self.details.send_now()
            deed(name, ids)
        self._read()

    def _resend(self, name: str, ids: list[int]) -> None:
        events = self._context.call(
            self.folder, "Resending", lambda service: service.set_aside.resend(name, ids)
        )
        self._context.say(f"{name}: {counted(events, 'event')} will be resent.")

    def _discard(self, name: str, ids: list[int]) -> None:
        events = self._context.call(
            self.folder, "Discarding", lambda service: service.set_aside.discard(name, ids)
        )
        self._context.say(f"Discarded {counted(events, 'event')} of {name}.")

    def _accept(self, name: str, ids: list[int]) -> None:
        events = self._context.call(
            self.folder, "Accepting", lambda service: service.set_aside.accept(name, ids)
        )
        self._context.say(f"Accepted that {name} lacks {counted(events, 'event')}.")


def _summary(listed: SetAsideList) -> str:
    unsettled = [item for item in listed.items if not item.state.is_settled]
    if not unsettled:
        return "All is settled" if listed.items else ""
    events = counted(sum(item.events for item in unsettled), "event")
    summary = f"{counted(len(unsettled), 'item')} with {events} to settle"
    if listed.left_out:
        summary += f", and {listed.left_out:,} more items that are not shown"
    return summary


def _cells(item: SetAsideItem) -> list[Cell | str]:
    texts = [str(item.id), item.name, item.state, when(item), item.what, item.note or item.reason]
    if item.state.is_settled:
        cells = [Cell(each, colour="muted") for each in texts]
        cells[2] = Cell(item.state, icons.icon("good", "muted"), "muted")
    else:
        cells = [Cell(each) for each in texts]
        cells[2] = Cell(item.state, icons.icon("warning", "warning"), "warning")
    return [*cells]
