"""The tab that lists an environment's versions and operations, and restores a version."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from functools import partial

from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QPlainTextEdit, QSplitter, QStackedWidget

from admin_gui.gui.app.background import LatestJob, unless_unreachable
from admin_gui.gui.app.load_question import ask_about_loads
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.dialogs.csv_file import save_csv
from admin_gui.gui.pages.page import Header, Page, PageKind
from admin_gui.gui.theme import icons
from admin_gui.gui.widgets import focus, inputs, layouts, text
from admin_gui.gui.widgets.difference_tree import NO_DIFFERENCES, DifferenceTree
from admin_gui.gui.widgets.empty_view import EmptyView
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.model import audit, comparison
from admin_gui.model.audit import HistoryItem
from admin_gui.model.differences import Difference
from admin_gui.model.hosts import HostPath
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.operations import Operation, OperationKind
from admin_gui.model.versions import SavedVersion, VersionFiles
from admin_gui.service import EnvironmentService, Host, Request

_COLUMNS = [
    ColumnSpec("No.", is_number=True),
    ColumnSpec("When"),
    ColumnSpec("Who", 12),
    ColumnSpec("What"),
]
_LONGEST_NAME = 30
#: The other operations are about what is set aside.
_ICONS = {
    OperationKind.START: "start",
    OperationKind.STOP: "stop",
    OperationKind.FORCE_STOP: "stop",
    OperationKind.RESTART: "restart",
    OperationKind.RETRY: "restart",
    OperationKind.RELOAD: "load",
    OperationKind.SKIP_LOAD: "load",
    OperationKind.POSITION: "history",
    OperationKind.TRY: "test",
    OperationKind.REPAIR: "repair",
}


class _Aspect(Enum):
    """What is shown of the chosen version, in the order of the list that offers them."""

    ITS_CHANGES = "What it changed"
    LATER_CHANGES = "Changed since"
    FILES = "Its files"


@dataclass
class _Details:
    """One aspect of a version, ready to be shown."""

    #: The version's sources and targets.
    names: list[str] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    sides: tuple[str, str] = ("", "")
    #: The files, or what stands in the place of differences while there are none.
    text: str = NO_DIFFERENCES


class HistoryPage(Page):
    """Shows the history of an environment, or of one source or target."""

    KIND = PageKind.HISTORY

    def __init__(self, context: CommandContext, folder: HostPath) -> None:
        super().__init__(folder, None)
        self._context = context
        self._listing_job = LatestJob(self.background)
        self._details_job = LatestJob(self.background)
        self.title = "History"
        self.icon = icons.icon("history")
        self.subject = inputs.choice("Source or target")
        self.subject.addItem("Everything", "")
        self.aspect = inputs.choice("Show")
        self.aspect.addItems([aspect.value for aspect in _Aspect])
        self.restore_button = inputs.button("Restore…", self._restore)
        self.save_button = inputs.tool_button("Save as CSV…", "save", self._save)
        self.save_button.setToolTip("Save all versions and operations as CSV")
        self.header = Header(self.subject, self.aspect, self.restore_button, self.save_button)
        #: The oldest first.
        self._items: list[HistoryItem] = []
        self.listing: RowTable[HistoryItem] = RowTable("Versions", _COLUMNS, _cells)
        self.operation = EmptyView()
        self.tree = DifferenceTree(role="page")
        self.files = inputs.text_view("Files", role="page")
        self.files.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._details = QStackedWidget()
        self._lay_out()

        self.listing.current_changed.connect(self._show_version)
        self.subject.currentIndexChanged.connect(self._show_rows)
        context.activity.changed.connect(self._read_if_shown)
        context.activity.changed.connect(self._enable_restoring)
        self.aspect.currentIndexChanged.connect(self._show_version)
        self._show_version()
        self.follow(context.workspace.environments[folder])

    def follow(self, environment: ListedEnvironment) -> None:
        """Reads the history again."""
        self.header.set(environment, self.icon, self.title)
        if environment.view:
            self._offer_subjects(entry.name for entry in environment.view.entries())
        self._read()
        self.changed.emit()

    def showEvent(self, event: QShowEvent) -> None:
        """Catches up with the operations, which are not read while the tab is hidden."""
        self._read()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Leaves the lists their room in a small window."""
        self.fit_buttons(self.save_button)

    def narrow_to(self, name: str) -> None:
        """Shows only one source or target, or with the empty name everything."""
        self.subject.setCurrentIndex(max(0, self.subject.findData(name)))

    def _lay_out(self) -> None:
        self._details.addWidget(self.tree)
        self._details.addWidget(self.files)
        self._details.addWidget(self.operation)
        splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        splitter.addWidget(self.listing)
        splitter.addWidget(self._details)
        splitter.setSizes([1200, 1000])
        self.setLayout(layouts.column(self.header, splitter, gap=0, grow=splitter))
        focus.pass_on(self, self.listing)

    def _offer_subjects(self, names: Iterable[str]) -> None:
        """Those of earlier versions join as they are met, so that a removed one can be restored."""
        for name in names:
            if name and self.subject.findData(name) < 0:
                self.subject.addItem(name[:_LONGEST_NAME], name)

    def _read_if_shown(self) -> None:
        if self.isVisible():
            self._read()

    def _read(self) -> None:
        versions = Host().environment(self.folder).versions
        self._listing_job.run(
            lambda cancel: audit.in_order(versions.history(), versions.operations()),
            self._take_items,
            unless_unreachable(self._show_unreadable),
        )

    def _take_items(self, items: list[HistoryItem]) -> None:
        self.listing.empty.say(
            "Nothing has been saved yet",
            "Each save is kept here, to be compared and restored. So is each start and stop.",
        )
        self._items = items
        self._show_rows()

    def _show_rows(self) -> None:
        """The selection stays on its item, unless a version has just been saved."""
        name = self.subject.currentData()
        rows = [item for item in reversed(self._items) if _concerns(item, name)]
        selected = self.listing.current
        has_new_version = _numbers(rows)[:1] != _numbers(self.listing.rows)[:1]
        self.listing.show_rows(rows)
        if selected in rows and not has_new_version:
            self.listing.table.selectRow(rows.index(selected))
        elif rows:
            self.listing.table.selectRow(0)
        self.save_button.setEnabled(bool(self._items))
        self._show_version()

    def _save(self) -> None:
        name = self._context.workspace.environments[self.folder].name
        save_csv(self._context, f"History of {name}", partial(audit.history_csv, self._items))

    def _show_unreadable(self, error: Exception) -> None:
        self._take_items([])
        self.listing.empty.say("The history cannot be read", str(error))

    def _enable_restoring(self) -> None:
        is_reachable = self._context.workspace.outage(self.folder) is None
        is_version = isinstance(self.listing.current, SavedVersion)
        self.restore_button.setEnabled(is_reachable and is_version)

    def _show_version(self) -> None:
        version = self.listing.current
        aspect = list(_Aspect)[self.aspect.currentIndex()]
        self._enable_restoring()
        self.aspect.setEnabled(not isinstance(version, Operation))
        self._details.setVisible(version is not None)
        if isinstance(version, Operation):
            self._details_job.cancel()
            self.operation.say(version.summary, _description(version))
            self._details.setCurrentWidget(self.operation)
            return
        self._details.setCurrentWidget(self.files if aspect is _Aspect.FILES else self.tree)
        if version is None:
            return
        name = self.subject.currentData() or None
        earlier = [number for number in _numbers(self._items) if number < version.number]
        previous = max(earlier, default=None)
        self._details_job.run(
            lambda cancel: _read_details(
                Host(Request(cancel=cancel)).environment(self.folder),
                aspect,
                version.number,
                previous,
                name,
            ),
            self._show_details,
            lambda error: self._show_details(_Details(text=str(error))),
        )

    def _show_details(self, details: _Details) -> None:
        self._offer_subjects(details.names)
        if self._details.currentWidget() is self.files:
            self.files.setPlainText(details.text)
        else:
            self.tree.show_differences(details.differences, details.sides, details.text)

    def _restore(self) -> None:
        with prompts.reporting(self, "Cannot restore"):
            version = self.listing.current
            tabs = self._context.tabs
            if not isinstance(version, SavedVersion):
                return
            if tabs.settle(tabs.pages(self.folder), "restoring", other_answer=""):
                self._restore_version(version.number)

    def _restore_version(self, number: int) -> None:
        name = self.subject.currentData() or None
        restored = self._context.call(
            self.folder, "Restoring", lambda service: service.versions.restore(number, name)
        )
        if restored.secrets_to_enter:
            secrets = ", ".join(restored.secrets_to_enter)
            message = f"The history holds no secrets. Enter these again: {secrets}."
            prompts.tell(self, "Secrets to enter", message, "info")
        if restored.has_changed:
            self._context.say(f"Restored version {number}. Secrets keep their present values.")
            ask_about_loads(self._context.workspace, self, self.folder)
        else:
            self._context.say(f"Nothing differs from version {number}.")


def _numbers(items: Iterable[HistoryItem]) -> list[int]:
    return [item.number for item in items if isinstance(item, SavedVersion)]


def _concerns(item: HistoryItem, name: str) -> bool:
    """A version, and an operation on the whole adapter, concern every source and target."""
    if not name or isinstance(item, SavedVersion):
        return True
    return item.name in ("", name)


def _cells(item: HistoryItem) -> list[Cell | str]:
    what = audit.with_reason(item)
    when_and_who = [text.when(item.time), item.account]
    if isinstance(item, Operation):
        icon = _ICONS.get(item.kind, "aside")
        return ["", *when_and_who, Cell(what, icons.icon(icon))]
    return [str(item.number), *when_and_who, Cell(what, icons.icon("save"))]


def _description(operation: Operation) -> str:
    lines = [f"By {operation.account}, {text.when(operation.time)}."]
    if operation.reason:
        lines.append(f"Reason: {operation.reason}")
    return "\n".join(lines)


def _read_details(
    service: EnvironmentService,
    aspect: _Aspect,
    number: int,
    previous: int | None,
    name: str | None,
) -> _Details:
    then = service.versions.snapshot(number)
    details = _Details(names=[entry.name for entry in then.entries])
    title = f"Version {number}"
    if aspect is _Aspect.FILES:
        details.text = _files_text(service.versions.files(number), name)
    elif aspect is _Aspect.LATER_CHANGES:
        details.sides = (title, "Now")
        details.differences = comparison.differences(then, service.versions.snapshot(), name)
    elif previous is None:
        details.sides = ("", title)
        details.text = "This is the oldest version that is kept."
    else:
        details.sides = (f"Version {previous}", title)
        before = service.versions.snapshot(previous)
        details.differences = comparison.differences(before, then, name)
    return details


def _files_text(files: VersionFiles, only: str | None) -> str:
    parts = [files.context]
    for name, table in files.tables.items():
        if only in (None, name):
            parts.append(f"# The property table of {name}\n{table}")
    return "\n\n".join(parts)
