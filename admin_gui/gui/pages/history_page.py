"""The tab that lists an environment's versions, shows what each changed, and restores one."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit, QSplitter, QStackedWidget

from admin_gui.actions.versions import comparing, restoring, snapshots
from admin_gui.environment.history import History
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.pages.page import Header, Page, PageKind
from admin_gui.gui.theme import icons
from admin_gui.gui.widgets import inputs, layouts, text
from admin_gui.gui.widgets.difference_tree import DifferenceTree
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.model.differences import Difference
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.versions import SavedVersion
from admin_gui.sdk.errors import AdminError

_COLUMNS = [
    ColumnSpec("No.", is_number=True),
    ColumnSpec("When"),
    ColumnSpec("Who", 12),
    ColumnSpec("What"),
]
_WAYS = ("What it changed", "Changed since", "Its files")


class HistoryPage(Page):
    KIND = PageKind.HISTORY

    def __init__(self, context: CommandContext, folder: Path) -> None:
        super().__init__(folder, None)
        self._context = context
        self.title, self.icon = "History", icons.icon("history")
        self._asked: object = None
        self.subject, self.way = inputs.choice("Source or target"), inputs.choice("Show")
        self.way.addItems(_WAYS)
        self.restore_button = inputs.button("Restore…", self._restore)
        self.header = Header(self.subject, self.way, self.restore_button)
        self.listing: RowTable[SavedVersion] = RowTable("Versions", _COLUMNS, self._cells)
        self.listing.empty.say(
            "Nothing has been saved yet", "Each save is kept here, to be compared and restored."
        )
        self.tree, self.files = DifferenceTree(role="page"), inputs.text_view("Files", role="page")
        self.files.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._shown = QStackedWidget()
        self._shown.addWidget(self.tree)
        self._shown.addWidget(self.files)
        splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        splitter.addWidget(self.listing)
        splitter.addWidget(self._shown)
        splitter.setSizes([1000, 1100])
        self.setLayout(layouts.column(self.header, splitter, gap=0, grow=splitter))
        self.setFocusProxy(self.listing)
        for signal in (
            self.listing.current_changed,
            self.subject.currentIndexChanged,
            self.way.currentIndexChanged,
        ):
            signal.connect(self._show_version)
        self.follow(context.workspace.environments[folder])

    def follow(self, environment: ListedEnvironment) -> None:
        self.header.set(environment, self.icon, self.title)
        try:
            versions = History(self.folder).versions()[::-1]
        except AdminError as error:
            versions = []
            self.listing.empty.say("The history cannot be read", str(error))
        is_new = versions[:1] != self.listing.rows[:1]
        self.listing.show_rows(versions)
        self._offer([each.name for each in environment.view.entries()] if environment.view else [])
        if versions and is_new:
            self.listing.table.selectRow(0)
        self._show_version()
        self.changed.emit()

    def _offer(self, names: list[str]) -> None:
        """Those of earlier versions join as they are met, so that one that was deleted can be restored."""
        for name in ["", *names]:
            if self.subject.findData(name) < 0:
                self.subject.addItem(name[:30] or "Everything", name)

    def narrow_to(self, name: str) -> None:
        self.subject.setCurrentIndex(max(0, self.subject.findData(name)))

    def _cells(self, version: SavedVersion) -> list[Cell | str]:
        return [
            str(version.number),
            text.when(version.time).replace("today at ", ""),
            version.account,
            version.summary,
        ]

    def _show_version(self) -> None:
        version, way, name = (
            self.listing.current,
            self.way.currentIndex(),
            self.subject.currentData() or None,
        )
        self.restore_button.setEnabled(version is not None)
        self._shown.setVisible(version is not None)
        self._shown.setCurrentIndex(int(way == 2))
        if version is None:
            return
        asked = self._asked = object()
        earlier = next(
            (each.number for each in self.listing.rows if each.number < version.number), None
        )
        sides = (
            (f"Version {version.number}", "Now")
            if way
            else (f"Version {earlier}" if earlier else "", f"Version {version.number}")
        )

        def work() -> tuple[list[str], list[Difference], str]:
            setup = self._context.workspace.setup(self.folder)
            then = snapshots.of_version(setup, version.number)
            names = [each.name for each in then.setup.environment.entries()]
            if way == 2:
                tables = (
                    f"\n\n# The property table of {n}\n{data.decode(errors='replace')}"
                    for n, data in then.tables.items()
                    if name in (None, n)
                )
                return names, [], then.document().text() + "".join(tables)
            if way == 1:
                return names, comparing.differences(then, snapshots.current(setup), name), ""
            return (
                names,
                comparing.differences(snapshots.of_version(setup, earlier), then, name)
                if earlier
                else [],
                "",
            )

        def done(found: tuple[list[str], list[Difference], str] | Exception) -> None:
            if asked is not self._asked:
                return
            names, differences, content = (
                ([], [], str(found)) if isinstance(found, Exception) else found
            )
            self._offer(names)
            self.files.setPlainText(content)
            note = content or (
                "No differences." if way or earlier else "This is the oldest version that is kept."
            )
            self.tree.show_differences(differences, sides, note)

        self.background.run(work, done, done)

    def _restore(self) -> None:
        context, version = self._context, self.listing.current
        with prompts.reporting(self, "Cannot restore"):
            if version and context.tabs.settle(
                context.tabs.pages(self.folder), "restoring", other_answer=""
            ):
                work = partial(
                    restoring.restore,
                    context.workspace.setup(self.folder),
                    version.number,
                    self.subject.currentData() or None,
                )
                latest = self.listing.rows[0]
                if missing := context.change(self.folder, "Restoring", work):
                    prompts.tell(
                        self,
                        "Secrets to enter",
                        f"The history holds no secrets. Enter these again: {', '.join(missing)}.",
                        "info",
                    )
                done = f"Restored version {version.number}. Secrets keep their present values."
                context.say(
                    done
                    if self.listing.rows[0] != latest
                    else f"Nothing differs from version {version.number}."
                )
