"""The tab that shows what a target holds, and whether that is what it should hold."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSplitter

from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.app.repeated_read import RepeatedRead
from admin_gui.gui.commands import running, target_data
from admin_gui.gui.commands.command import WindowCommand
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.pages.contents import standing
from admin_gui.gui.pages.contents.difference_table import DifferenceRow, DifferenceTable
from admin_gui.gui.pages.contents.facts import TargetFacts, read_facts
from admin_gui.gui.pages.contents.file_table import FileRow, FileTable
from admin_gui.gui.pages.contents.selection_bar import SelectionBar, flat_button
from admin_gui.gui.pages.contents.standing import Standing
from admin_gui.gui.pages.page import Header, Page, PageKind
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import focus, inputs, layouts
from admin_gui.gui.widgets.headline import Headline
from admin_gui.gui.widgets.notice_bar import NoticeBar
from admin_gui.gui.widgets.row_table import row_height
from admin_gui.model.hosts import HostPath
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.readings import Reading
from admin_gui.model.verification import VerifyProgress

#: The page's commands, each with what does the same for some files.
_FOR_FILES: dict[WindowCommand, Callable[[CommandContext, Sequence[str]], None]] = {
    target_data.reload: target_data.reload_files,
    target_data.verify: target_data.verify_files,
    target_data.repair: target_data.repair_files,
    target_data.save_report: target_data.save_report_of,
}
#: Above the differences, the files get the room of at most so many rows.
_MOST_FILE_ROWS = 5
#: What the main button says, where a command's words in the menu would not do on this page.
_STEP_LABELS = {target_data.cancel_verify: "Cancel", running.start_one: "Start It"}


class ContentsPage(Page):
    """Says how a target stands, above its files and the records that differ."""

    KIND = PageKind.CONTENTS

    def __init__(self, context: CommandContext, folder: HostPath, name: str) -> None:
        super().__init__(folder, name)
        self.title = f"Contents of {name}"
        self.icon = icons.icon("contents")
        self._context = context
        self._target = name
        self._facts: TargetFacts | None = None
        #: Why the facts cannot be read, if they cannot.
        self._error = ""
        #: What the facts were last read for.
        self._basis: object = None
        self._step: WindowCommand | None = None
        self._facts_read = RepeatedRead(
            self.background, partial(read_facts, folder, name), self._take_facts, self._take_error
        )
        self._make_top()
        self._make_tables()
        parts = (self.header, self.headline, self.remarks, self._splitter)
        self.setLayout(layouts.column(*parts, gap=0, grow=self._splitter))
        focus.pass_on(self, self.main_button)
        self.buttons_needing_host = [
            self.main_button,
            *self._buttons.values(),
            *self.selection_bar.buttons.values(),
        ]

        context.activity.wants_figures = True
        context.activity.changed.connect(self._refresh)
        context.activity.counted.connect(self._follow_figures)
        context.activity.verify_advanced.connect(self._refresh)
        self.follow(context.workspace.environments[folder])

    def _make_top(self) -> None:
        self._buttons = {each: flat_button(each, partial(self._run, each)) for each in _FOR_FILES}
        self.header = Header(*self._buttons.values())
        self.main_button = inputs.button("", self._take_step)
        self.headline = Headline(self.main_button)
        self.remarks = NoticeBar()

    def _make_tables(self) -> None:
        self.files = FileTable()
        self.files.selection_changed.connect(self._follow_selection)
        inputs.on_key(self.files.table, "Esc", self.files.table.clearSelection)
        actions = {each: partial(self._run_on_selection, each) for each in _FOR_FILES}
        self.selection_bar = SelectionBar(actions, self.files.table.clearSelection)
        self.differences = DifferenceTable()
        self.differences.listing.activated.connect(self._show_record)
        self.differences.hide()
        self._splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=1)
        self._splitter.setChildrenCollapsible(False)
        files = layouts.column(self.files, self.selection_bar, gap=0, grow=self.files)
        self._splitter.addWidget(layouts.frame(files))
        self._splitter.addWidget(self.differences)
        self._splitter.setStretchFactor(1, 1)

    @property
    def node(self) -> Node:
        """The row of its target."""
        return Node(NodeKind.ENTRY, self.folder, self._target)

    def follow(self, environment: ListedEnvironment) -> None:
        """Shows the target as it is saved now, or closes if it is gone."""
        view = environment.view
        if view and not any(entry.name == self._target for entry in view.entries()):
            self.finished.emit()
            return
        self.header.set(environment, self.icon, self._target, "Contents")
        self._basis = None
        self._refresh()
        self.changed.emit()

    def showEvent(self, event: QShowEvent) -> None:
        """Catches up, since nothing is read while the tab is hidden."""
        self._basis = None
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Leaves the names their room in a small window."""
        self.fit_buttons(*self._buttons.values(), *self.selection_bar.buttons.values())

    def _take_facts(self, facts: TargetFacts) -> None:
        self._facts = facts
        self._error = ""
        self._refresh()

    def _take_error(self, error: Exception) -> None:
        self._facts = None
        self._error = str(error)
        self._refresh()

    def _follow_figures(self) -> None:
        if self.isVisible():
            self._refresh()
            self._facts_read.soon()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        reading = self._context.activity.reading(self.folder, self._target)
        self._read_facts_if_outdated(reading)
        self._show_standing(self._standing(reading))
        self._explain_emptiness()
        if reading:
            self.files.show_files(self._facts, reading)
        if reading and reading.holdings.remarks:
            self.remarks.say("info", " ".join(reading.holdings.remarks))
        else:
            self.remarks.hide()
        self._follow_selection()

    def _follow_selection(self) -> None:
        self._show_buttons()
        self._show_differences()

    def _read_facts_if_outdated(self, reading: Reading | None) -> None:
        basis: object = ()
        if reading:
            verification = replace(reading.verification, progress=None)
            basis = (verification, reading.holdings.load is None, reading.holdings.needs)
        if basis != self._basis:
            self._basis = basis
            self._facts_read.now()

    def _standing(self, reading: Reading | None) -> Standing:
        progress = self._verify_progress()
        if progress:
            is_ours = (self.folder, self._target) in self._context.activity.verifies
            return standing.of_verify(progress, can_cancel=is_ours)
        if self._error:
            return Standing("error", "error", "Its contents cannot be read", self._error)
        if reading is None:
            return Standing("waiting", "muted", "Reading…")
        return standing.of_target(reading, self._facts)

    def _verify_progress(self) -> VerifyProgress | None:
        return self._context.activity.verify_progress(self.folder, self._target)

    def _show_standing(self, shown: Standing) -> None:
        self.headline.say(shown.icon, shown.colour, shown.title, shown.detail)
        self.headline.show_share(shown.share)
        self._step = shown.step
        self.main_button.setVisible(shown.step is not None)
        if shown.step:
            self.main_button.setText(_STEP_LABELS.get(shown.step, shown.step.label))
            is_cancel = shown.step == target_data.cancel_verify
            style.set_role(self.main_button, "" if is_cancel else "primary")

    def _explain_emptiness(self) -> None:
        if self._facts is None:
            self.files.empty.say("", "")
        else:
            advice = "Each file appears here once the target has been given it."
            self.files.empty.say("No files yet", advice)

    def _show_buttons(self) -> None:
        selected = self.files.selected
        for command, button in self._buttons.items():
            button.setVisible(command != self._step and self._applies(command, self.files.rows))
            self.selection_bar.buttons[command].setVisible(self._applies(command, selected))
        is_a_part = len(selected) < len(self.files.rows)
        self.selection_bar.show_selection([row.name for row in selected if is_a_part])

    def _applies(self, command: WindowCommand, rows: Sequence[FileRow]) -> bool:
        """Tells whether a command can do anything for these files."""
        if command == target_data.save_report:
            return any(row.comparison for row in rows)
        is_verifying = self._verify_progress() is not None
        is_loading = any(row.progress for row in self.files.rows)
        if self._facts is None or not rows or is_verifying or is_loading:
            return False
        if command == target_data.verify:
            return not self._facts.obstacle
        if command == target_data.repair:
            return any(row.is_damaged for row in rows)
        return True

    def _show_differences(self) -> None:
        rows = self.files.rows
        is_damaged = any(row.is_damaged for row in rows)
        chosen = self.files.selected or rows
        self.differences.show_differences([row.comparison for row in chosen if row.comparison])
        if is_damaged and self.differences.isHidden():
            self.differences.show()
            self._make_room_for_differences()
        self.differences.setVisible(is_damaged)

    def _make_room_for_differences(self) -> None:
        shown_rows = min(len(self.files.rows), _MOST_FILE_ROWS)
        wanted = (shown_rows + 2) * row_height(self) + style.MEDIUM
        room = self._splitter.height()
        height = min(wanted, room // 2)
        self._splitter.setSizes([height, room - height])
        self.files.scroll_to_damage()

    def _take_step(self) -> None:
        if self._step:
            self._run(self._step)

    def _run(self, command: WindowCommand) -> None:
        self._context.workspace.select(self.node)
        command.run(self._context)

    def _run_on_selection(self, command: WindowCommand) -> None:
        self._context.workspace.select(self.node)
        with prompts.reporting(self, command.title):
            _FOR_FILES[command](self._context, [row.name for row in self.files.selected])

    def _show_record(self, row: DifferenceRow) -> None:
        running.show_record(self._context, self.folder, row.file, row.record.key)
